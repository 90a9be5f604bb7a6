package api_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func newKey(t *testing.T) *ecdsa.PrivateKey {
	return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
}

type jwtClaims = map[string]any

// A provider is an OIDC issuer on loopback.
type provider struct {
	t   *testing.T
	url string
	key *ecdsa.PrivateKey
}

func startProvider(t *testing.T) provider {
	key := newKey(t)
	handler := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256},
	}
	issuer := httptest.NewServer(handler)
	t.Cleanup(issuer.Close)
	handler.SetIssuer(issuer.URL)
	return provider{t, issuer.URL, key}
}

func (p provider) sign(changes jwtClaims) string {
	claims := jwtClaims{"iss": p.url, "aud": "ontic", "sub": "ana", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	return oidctest.SignIDToken(p.key, "k", oidc.ES256, string(must(json.Marshal(claims))(p.t)))
}

func TestJWTsAreCheckedAndMapped(t *testing.T) {
	p := startProvider(t)
	s := start(t, service.Config{OIDC: &service.OIDC{
		Issuer: p.url, Audience: "ontic", RolesClaim: "realm.roles", Roles: map[string][]string{"etl": {wire.RoleWriter}}, Datasets: []string{"d"},
	}})
	stranger := provider{t, p.url, newKey(t)}
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(p.sign(nil), ".")[1] + "."
	for name, jwt := range map[string]string{
		"another issuer":   p.sign(jwtClaims{"iss": p.url + "/other"}),
		"another audience": p.sign(jwtClaims{"aud": "mail"}),
		"expired":          p.sign(jwtClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"not yet valid":    p.sign(jwtClaims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"no actor":         p.sign(jwtClaims{"sub": ""}),
		"ill-formed roles": p.sign(jwtClaims{"realm": jwtClaims{"roles": 3}}),
		"another key":      stranger.sign(nil),
		"unsigned":         unsigned,
	} {
		t.Run(name, func(t *testing.T) { s.in(t).expect(http.StatusUnauthorized, request{path: d, token: jwt}) })
	}

	insert := func(roles ...string) request {
		return request{
			method: "POST", path: d + "/sparql", contentType: wire.UpdateType, body: "INSERT DATA { <urn:a> <urn:b> 1 }",
			token: p.sign(jwtClaims{"realm": jwtClaims{"roles": roles}}),
		}
	}
	s.expect(http.StatusOK, request{path: d, token: p.sign(nil)})
	s.expect(http.StatusForbidden, request{path: "/v1/datasets/other", token: p.sign(nil)})
	s.expect(http.StatusForbidden, insert(wire.RoleAdmin, wire.RoleWriter))
	staff := p.sign(jwtClaims{"realm": jwtClaims{"roles": []string{"operator"}}})
	s.expect(http.StatusForbidden, request{method: "PUT", path: d + "/controls/suspension", contentType: "application/json", body: `{"owner": "ana"}`, token: staff})
	contains(t, s.expect(http.StatusOK, insert("etl")).body, `"actor":"ana"`)
	s.expect(http.StatusOK, request{path: d})
}

func TestAnIssuerThatFailsIsRetryable(t *testing.T) {
	withoutKeys, routes := &oidctest.Server{Algorithms: []string{oidc.ES256}}, http.NewServeMux()
	routes.Handle("/.well-known/", withoutKeys)
	broken := httptest.NewServer(routes)
	defer broken.Close()
	withoutKeys.SetIssuer(broken.URL)
	for _, issuer := range []string{broken.URL, broken.URL + "/undiscoverable"} {
		s := start(t, service.Config{OIDC: &service.OIDC{Issuer: issuer, Audience: "ontic"}})
		s.expect(http.StatusServiceUnavailable, request{path: d, token: provider{t, issuer, newKey(t)}.sign(nil)})
	}
}

func TestIdentitySettingsAreChecked(t *testing.T) {
	for want, config := range map[string]interface{ Check() error }{
		"not an https URL": service.Config{OIDC: &service.OIDC{Issuer: "http://id.example", Audience: "ontic"}},
		"oidc.datasets":    service.Config{OIDC: &service.OIDC{Issuer: "https://id.example", Audience: "ontic", Datasets: []string{}}},
		"oidc.audience":    service.Config{OIDC: &service.OIDC{Issuer: "https://id.example"}},
		"oidc.scopes":      service.Config{OIDC: &service.OIDC{Issuer: "https://id.example", Audience: "ontic", Scopes: []string{"a b"}}},
		"keyFile":          api.Config{TLS: &api.TLS{CertFile: "cert.pem"}},
		"not negative":     service.Config{RateLimit: service.RateLimit{Actors: map[string]service.Rate{"a": {PerSecond: -1}}}},
	} {
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRateLimitCountsAnActorOverAllItsTokens(t *testing.T) {
	s := start(t, service.Config{RateLimit: service.RateLimit{Rate: service.Rate{PerSecond: 0.001, Burst: 2}, Actors: map[string]service.Rate{"batch": {}}}})
	as := func(actor string) request { return request{path: d, token: s.token(dataset.Grant{Actor: actor})} }
	s.expect(http.StatusOK, as("agent"))
	s.expect(http.StatusOK, as("agent"))
	s.expect(http.StatusOK, as("other"))
	refused := s.expect(http.StatusTooManyRequests, as("agent"))
	contains(t, refused.body, `"code":"LIMIT_EXCEEDED"`)
	contains(t, refused.body, `"retryable":true`)
	if wait := must(time.ParseDuration(refused.Header.Get("Retry-After") + "s"))(t); wait < 900*time.Second || wait > 1000*time.Second {
		t.Errorf("Retry-After is %s, and a request is earned every 1000 s", wait)
	}
	for range 5 {
		s.expect(http.StatusOK, as("batch"))
		s.expect(http.StatusOK, request{path: d})
		s.expect(http.StatusOK, request{path: "/healthz", token: anonymous})
	}
}

// writeCertificate writes a self-signed certificate for loopback, and returns it.
func writeCertificate(t *testing.T, files api.TLS, modified time.Time) []byte {
	key := newKey(t)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)})
	check(t, os.WriteFile(files.CertFile, certificate, 0o600))
	check(t, os.WriteFile(files.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))(t)}), 0o600))
	check(t, os.Chtimes(files.CertFile, modified, modified))
	return certificate
}

func TestTLSIsVerifiedAndRenewed(t *testing.T) {
	files := api.TLS{CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	first := writeCertificate(t, files, time.Now().Add(-time.Hour))
	s := serve(t, service.Config{}, api.Config{TLS: &files})
	must(s.catalog.Create(t.Context(), "d", dataset.Options{}))(t)
	address := strings.Replace(s.url, "http:", "https:", 1)
	ask := func(options ...client.Option) (string, error) {
		c := must(client.New(address, s.admin, options...))(t)
		defer c.Close()
		answer, err := c.Dataset("d").Query(t.Context(), client.Query{Text: "SELECT (<x> AS ?iri) {}"})
		if err != nil {
			return "", err
		}
		defer answer.Close()
		text, err := io.ReadAll(answer)
		return string(text), err
	}
	contains(t, must(ask(client.WithCA(first)))(t), address+d+"/x")
	if _, err := ask(); err == nil || !strings.Contains(err.Error(), "not trusted") {
		t.Errorf("a client without the CA got %v", err)
	}
	must(ask(client.WithCA(writeCertificate(t, files, time.Now()))))(t)
}

func TestWrongCredentialsAreLimitedAndLockNobodyOut(t *testing.T) {
	s := start(t, service.Config{})
	guess := request{path: d, token: "guess"}
	for range 1000 {
		s.expect(http.StatusUnauthorized, guess)
	}
	status := http.StatusUnauthorized
	for try := 0; try < 100_000 && status == http.StatusUnauthorized; try++ {
		status = s.do(guess).StatusCode
	}
	equal(t, "status", status, http.StatusTooManyRequests)
	s.expect(http.StatusOK, request{path: d, token: s.token(dataset.Grant{Actor: "agent"})})
	s.expect(http.StatusUnauthorized, request{path: d, token: anonymous})
}
