package api_test

import (
	"net/http"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func TestATokenForTheAdvertisedResourceOpensThatAlone(t *testing.T) {
	const metadata = "/.well-known/oauth-protected-resource"
	p, ping := startProvider(t), mcpMessage(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
	for _, publicURL := range []string{"", "https://ontic.example"} {
		s := start(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic"}}, api.Config{PublicURL: publicURL})
		tokenFor := func(path string) string {
			described := decode[wire.ResourceMetadata](t, s.expect(http.StatusOK, request{path: metadata + path, token: anonymous}).body)
			return p.sign(jwtClaims{"aud": []string{"mail", described.Resource}})
		}
		s.expect(http.StatusOK, ping.as(tokenFor(d+"/mcp")))
		s.expect(http.StatusUnauthorized, request{path: d, token: tokenFor(d + "/mcp")})
		s.expect(http.StatusUnauthorized, ping.as(tokenFor("/v1/datasets/other/mcp")))
		s.expect(http.StatusOK, ping.as(tokenFor("")))
		s.expect(http.StatusOK, request{path: d, token: tokenFor("")})
		s.expect(http.StatusOK, ping.as(p.sign(nil)))
		s.expect(http.StatusUnauthorized, ping.as(p.sign(jwtClaims{"aud": nil})))

		for _, host := range []string{"mail.example", "localhost:1"} {
			replayed := s.build(t.Context(), request{path: d, token: p.sign(jwtClaims{"aud": "http://" + host})})
			replayed.Host = host
			answer, err := s.http.Do(replayed)
			check(t, err)
			check(t, answer.Body.Close())
			equal(t, "status for a token of "+host+", under that Host", answer.StatusCode, http.StatusUnauthorized)
		}
	}
}

func TestScopesAreAdvertised(t *testing.T) {
	for _, c := range []struct {
		scopes            []string
		listed, challenge string
	}{{nil, `["openid"]`, "openid"}, {[]string{"api://ontic/use", "offline_access"}, `["api://ontic/use","offline_access"]`, "api://ontic/use offline_access"}} {
		s := start(t, service.Config{OIDC: &service.OIDC{Issuer: "https://127.0.0.1:1", Audience: "ontic", Scopes: c.scopes}})
		contains(t, s.expect(http.StatusOK, request{path: "/.well-known/oauth-protected-resource" + d + "/mcp"}).body, `"scopes_supported":`+c.listed)
		contains(t, s.expect(http.StatusUnauthorized, mcpMessage("{}").as(anonymous)).Header.Get("WWW-Authenticate"), `scope="`+c.challenge+`"`)
	}
}
