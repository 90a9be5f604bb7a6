package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A browserSession is the two halves that signing in gives.
type browserSession struct {
	key    string
	cookie *http.Cookie
}

func (s *server) signIn(r request) browserSession {
	s.t.Helper()
	answer := s.expect(http.StatusOK, r)
	cookies := answer.Cookies()
	return browserSession{decode[wire.SessionKey](s.t, answer.body).Key, cookies[len(cookies)-1]}
}

func (b browserSession) sends(r request) request {
	return r.header("Authorization", "Session "+b.key).header("Cookie", b.cookie.Name+"="+b.cookie.Value)
}

var (
	signIn = request{method: "POST", path: "/v1/session"}
	whoAmI = request{path: "/v1/session"}
)

func TestASessionNeedsBothItsHalves(t *testing.T) {
	s := start(t, service.Config{}, api.Config{PublicURL: "https://ontic.example"})
	session, other := s.signIn(signIn), s.signIn(signIn)
	if c := session.cookie; !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteStrictMode || strings.Contains(c.Value+session.key, s.admin) {
		t.Errorf("the cookie is not guarded: %s", c)
	}
	write := update("INSERT DATA { <urn:s> <urn:p> 1 }").as(anonymous)
	for name, r := range map[string]request{
		"the cookie alone": write.header("Cookie", session.cookie.Name+"="+session.cookie.Value),
		"the key alone":    write.header("Authorization", "Session "+session.key),
		"another's cookie": browserSession{session.key, &http.Cookie{Name: session.cookie.Name, Value: other.cookie.Value}}.sends(write),
		"a cut cookie":     browserSession{session.key, &http.Cookie{Name: session.cookie.Name, Value: session.cookie.Value[:8]}}.sends(write),
	} {
		equal(t, name, s.do(r).StatusCode, http.StatusUnauthorized)
	}
	equal(t, "size", s.size(), 0)
	s.expect(http.StatusOK, session.sends(write))
	s.fails(http.StatusForbidden, fault.Forbidden, session.sends(signIn))

	ended := s.expect(http.StatusNoContent, session.sends(request{method: "DELETE", path: "/v1/session"})).Cookies()
	equal(t, "the cookie is removed", len(ended) == 1 && ended[0].Name == session.cookie.Name && ended[0].MaxAge < 0, true)
}

func TestASessionEndsWithItsToken(t *testing.T) {
	s := start(t, service.Config{})
	token := must(s.client().CreateToken(t.Context(), dataset.Grant{Actor: "reader"}))(t)
	session := s.signIn(signIn.as(token.Secret))
	equal(t, "actor", decode[wire.Session](t, s.expect(http.StatusOK, session.sends(whoAmI)).body).Actor, "reader")
	s.expect(http.StatusForbidden, session.sends(update("CLEAR ALL")))

	check(t, s.client().RevokeToken(t.Context(), token.ID))
	refusal := s.expect(http.StatusUnauthorized, session.sends(whoAmI))
	equal(t, "a challenge that opens no dialog", strings.Join(refusal.Header.Values("WWW-Authenticate"), ", "), `Bearer realm="ontic"`)
}

func TestOnlyTheDemosActorsCanSwitch(t *testing.T) {
	become := request{method: "POST", path: "/v1/session/demo?actor=second"}
	start(t, service.Config{}).expect(http.StatusNotFound, become)

	cast := []wire.DemoActor{{Actor: "first", Secret: "secret-1"}, {Actor: "second", Secret: "secret-2"}}
	s := start(t, service.Config{Demo: cast})
	for _, a := range cast {
		must(s.catalog.Tokens.Put(t.Context(), a.Actor, a.Secret, dataset.Grant{Actor: a.Actor}))(t)
	}
	namesake := s.token(dataset.Grant{Actor: "first"})
	s.expect(http.StatusUnauthorized, become.as(anonymous))
	s.expect(http.StatusForbidden, become.as(namesake))
	s.expect(http.StatusNotFound, request{method: "POST", path: "/v1/session/demo?actor=root", token: "secret-1"})
	equal(t, "actors offered to another token", len(decode[wire.Session](t, s.expect(http.StatusOK, whoAmI.as(namesake)).body).Demo), 0)

	described := s.expect(http.StatusOK, s.signIn(become.as("secret-1")).sends(whoAmI)).body
	equal(t, "actor", decode[wire.Session](t, described).Actor, "second")
	equal(t, "a secret is shown", strings.Contains(described, "secret-"), false)
}

func TestPagesAreConfined(t *testing.T) {
	s := start(t, service.Config{})
	page := s.expect(http.StatusOK, request{path: "/", token: anonymous})
	contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	s.expect(http.StatusNotModified, request{path: "/", token: anonymous}.header("If-None-Match", page.Header.Get("Etag")))
	contains(t, s.expect(http.StatusOK, request{path: "/console/main.js", token: anonymous}).Header.Get("Content-Type"), "text/javascript")
	for _, path := range []string{"/console/", "/console/lib", "/console/../console.go", "/console/missing.js"} {
		s.expect(http.StatusNotFound, request{path: path, token: anonymous})
	}
	xml := s.expect(http.StatusOK, query("CONSTRUCT WHERE { ?s ?p ?o }").header("Accept", "application/rdf+xml"))
	contains(t, xml.Header.Get("Content-Security-Policy"), "sandbox")
}
