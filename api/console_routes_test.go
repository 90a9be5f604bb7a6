package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func TestANodesStatementsAreBoundedAndCounted(t *testing.T) {
	s := start(t, service.Config{})
	var many strings.Builder
	for i := range 130 {
		fmt.Fprintf(&many, "<urn:n%d> <urn:to> <urn:a> . ", i)
	}
	s.expect(http.StatusOK, update("INSERT DATA { "+many.String()+" <urn:a> <urn:self> <urn:a> . GRAPH <urn:g> { <urn:a> <urn:part> [ <urn:size> 3 ] } }"))
	about := func(term string) wire.NodeStatements {
		return decode[wire.NodeStatements](t, s.expect(http.StatusOK, request{path: d + "/node/statements?term=" + url.QueryEscape(term)}).body)
	}
	found := about("<urn:a>")
	equal(t, "listed", len(found.Statements), 102)
	equal(t, "omitted", fmt.Sprint(found.Omitted), "[{<urn:to> true 30}]")
	equal(t, "the graph", found.Statements[1].Graph, "<urn:g>")
	equal(t, "those of a blank node", len(about(found.Statements[1].Object).Statements), 2)
	equal(t, "those of an unknown node", len(about("<urn:none>").Statements), 0)
	for _, bad := range []string{"", "<", "urn:a", "<a b>", `"text"`, "_:"} {
		s.expect(http.StatusBadRequest, request{path: d + "/node/statements?term=" + url.QueryEscape(bad)})
	}
}

func TestCommitsArePagedBackwards(t *testing.T) {
	s := start(t, service.Config{})
	var last string
	for i := range 5 {
		last = decode[wire.Result](t, s.expect(http.StatusOK, update(fmt.Sprintf("INSERT DATA { <urn:a> <urn:p> %d }", i))).body).Commit.ID
	}
	var pages [][]uint64
	for until := last; until != ""; {
		page := decode[wire.CommitList](t, s.expect(http.StatusOK, request{path: d + "/commits?limit=2&until=" + until}).body)
		var numbers []uint64
		for _, commit := range page.Commits {
			numbers = append(numbers, commit.Number)
		}
		pages, until = append(pages, numbers), page.Earlier
	}
	equal(t, "pages", fmt.Sprint(pages), "[[4 5] [2 3] [1]]")
	s.expect(http.StatusBadRequest, request{path: d + "/commits?after=" + last + "&until=" + last})
}

func TestSigningInThroughAProviderNeedsAClient(t *testing.T) {
	p := startProvider(t)
	post := func(path, body string) request {
		return request{method: "POST", path: "/v1/session/" + path, contentType: "application/json", body: body, token: anonymous}
	}
	options := request{path: "/v1/session/options", token: anonymous}
	without := start(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic"}})
	equal(t, "the issuer on offer", decode[wire.SignInOptions](t, without.expect(http.StatusOK, options).body).Issuer, "")
	without.expect(http.StatusNotFound, post("authorization", ""))

	s := start(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic", ClientID: "console"}})
	equal(t, "the issuer on offer", decode[wire.SignInOptions](t, s.expect(http.StatusOK, options).body).Issuer, p.url)
	begun := decode[wire.Authorization](t, s.expect(http.StatusOK, post("authorization", "")).body)
	contains(t, begun.URL, "redirect_uri="+url.QueryEscape(s.url+"/"))
	equal(t, "the URL has the verifier", strings.Contains(begun.URL, begun.Verifier), false)
	s.expect(http.StatusBadRequest, post("code", `{"code": "c"}`))
	s.expect(http.StatusUnauthorized, post("renewal", "").header("Authorization", "Session guess"))
}

func TestACodeIsRedeemedWithTheClientsSecretForATokenThatIsAccepted(t *testing.T) {
	t.Setenv("CONSOLE_SECRET", "s3cret")
	p := provider{t: t, key: newKey(t)}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	routes := http.NewServeMux()
	routes.Handle("/", keys)
	// The code names the audience of the ID token. The access token is opaque.
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := r.BasicAuth(); secret != "s3cret" || r.FormValue("code") == "spent" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
			return
		}
		fmt.Fprintf(w, `{"token_type": "Bearer", "access_token": "opaque", "id_token": %q}`, p.sign(jwtClaims{"aud": r.FormValue("code")}))
	})
	issuer := httptest.NewServer(routes)
	defer issuer.Close()
	p.url = issuer.URL
	keys.SetIssuer(p.url)
	s := start(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic", ClientID: "ontic", ClientSecretEnv: "CONSOLE_SECRET"}})
	redeem := func(code string) request {
		return request{method: "POST", path: "/v1/session/code", contentType: "application/json", body: `{"code": "` + code + `", "verifier": "v"}`, token: anonymous}
	}
	session := s.signIn(redeem("ontic"))
	equal(t, "actor", decode[wire.Session](t, s.expect(http.StatusOK, session.sends(whoAmI)).body).Actor, "ana")
	contains(t, s.expect(http.StatusUnauthorized, redeem("mail")).body, "audience")
	contains(t, s.expect(http.StatusUnauthorized, redeem("spent")).body, "invalid_grant")
}
