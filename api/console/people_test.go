package console_test

// These stories are about who is signed in.

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func (b *tab) signIn(origin, actor, fragment string) {
	b.t.Helper()
	b.open(origin + "/" + fragment)
	b.enter("[name=token]", secretOf(actor)+kb.Enter)
	b.see(".identity strong", actor)
}

// needTwoApprovers installs the example again with that change, and adds an approver.
func (s *server) needTwoApprovers(name, limit string) {
	folder := impatientExample(s.t)
	contract := filepath.Join(folder, "actions", "expedite_shipment.yaml")
	text, err := os.ReadFile(contract)
	check(s.t, err)
	changed := strings.NewReplacer("  expires: 24h", "  approvers: 2", "version: 1\n", "version: 2\n").Replace(string(text))
	check(s.t, os.WriteFile(contract, []byte(changed), 0o600))
	pkg, err := ontology.Read(folder)
	check(s.t, err)
	_, err = s.catalog.Apply(s.t.Context(), "commerce", dataset.Apply{Package: pkg})
	check(s.t, err)
	s.addApprover(name, limit)
}

func (s *server) addApprover(name, limit string) {
	attributes := map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(limit)}
	_, err := s.catalog.Tokens.Put(s.t.Context(), name, secretOf(name), dataset.Grant{Actor: name, Roles: []string{"approver"}, Attributes: attributes})
	check(s.t, err)
}

func twoPeople(first *tab) {
	first.needTwoApprovers("second", "100")
	second := &tab{first.server, openChromiumTab(first.chromium().browser, first.t)}
	first.expedite("next_day", "The carrier missed the pickup.")

	first.addApprover("junior", "10")
	first.signIn(first.url, "junior", "#/commerce/approvals")
	first.see(".decision", "does not let you approve this: over approval limit")
	first.see("button", "Reject")
	first.seeNo("button", "Approve")
	first.click("[aria-label='Sign out']", "")
	first.enter("[name=token]", secretOf("approver")+kb.Enter)

	second.signIn(first.url, "second", "#/commerce/approvals")
	second.enter("[name=comment]", "Fine by me")
	first.click("button", "Approve")
	first.see(".decision", "You have approved this")
	first.seeNo("button", "Approve")
	second.see(".requests", "1 of 2 approvals")
	equal(first.t, "purchases after one approval", len(first.carrier.Ledger()), 0)
	second.click("button", "Approve and run")
	first.see(".card > header .badge", "Succeeded")
	first.see("dd", "Fine by me")
	equal(first.t, "purchases", len(first.carrier.Ledger()), 1)

	second.visit("#/commerce/approvals?state=mine")
	second.see("h2", "You have proposed nothing")
}

func sessionEnds(b *tab) {
	b.signIn(b.url, "engineer", "#/commerce/objects/Order/ord-7310")
	b.click("button", "Edit")
	b.enter("[name=total]", "777.00")
	old, err := b.catalog.Tokens.Authenticate(secretOf("engineer"))
	check(b.t, err)
	_, err = b.catalog.Tokens.Put(b.t.Context(), "next", "the-next-secret", old.Grant)
	check(b.t, err)
	check(b.t, b.catalog.Tokens.Revoke(b.t.Context(), old.ID))
	b.see(".alarm", "Your session has ended")
	b.press(kb.Enter)
	b.click("dialog button", "Sign in again")
	b.enter("[name=token]", "the-next-secret"+kb.Enter)
	b.seeNo("main, dialog, .alarm", "session has ended")
	b.click("dialog button", "Save")
	b.see("dd", "777.00")
}

// A provider is an OpenID Connect issuer on loopback, at which ana is always signed in.
type provider struct {
	url string
	key *ecdsa.PrivateKey

	mutex      sync.Mutex
	challenges map[string]string // by code
	refresh    string            // the one refresh token that is good
	renewals   int
	denies     bool
}

func startProvider(t *testing.T) *provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	p, routes := &provider{key: key, challenges: map[string]string{}}, http.NewServeMux()
	routes.Handle("/", keys)
	routes.HandleFunc("/auth", p.authorize)
	routes.HandleFunc("/token", p.issue)
	issuer := httptest.NewServer(routes)
	t.Cleanup(issuer.Close)
	p.url = issuer.URL
	keys.SetIssuer(p.url)
	return p
}

func (p *provider) locked(run func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	run()
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	answer := url.Values{"state": {r.FormValue("state")}}
	if p.denies || r.FormValue("client_id") != "console" || r.FormValue("code_challenge_method") != "S256" {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		p.challenges[answer.Get("code")] = r.FormValue("code_challenge")
	}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

// issue takes each code and each refresh token once.
func (p *provider) issue(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case p.challenges[r.FormValue("code")] == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
		delete(p.challenges, r.FormValue("code"))
	case p.refresh != "" && r.FormValue("refresh_token") == p.refresh:
		p.renewals++
	default:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	p.refresh = rand.Text()
	claims := fmt.Sprintf(`{"iss": %q, "aud": "ontic", "sub": "ana", "roles": ["staff"], "exp": %d}`, p.url, time.Now().Add(time.Hour).Unix())
	fmt.Fprintf(w, `{"token_type": "Bearer", "access_token": %q, "refresh_token": %q}`, oidctest.SignIDToken(p.key, "k", oidc.ES256, claims), p.refresh)
}

// dropToken takes the JWT's cookie from the browser. The server answers then as it does once the JWT has expired.
func (b *tab) dropToken() {
	ctx := b.chromium().ctx
	stored, err := chromedp.Call(ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{b.url}})
	check(b.t, err)
	for _, cookie := range slices.DeleteFunc(stored.Cookies, func(c *network.Cookie) bool { return strings.HasPrefix(c.Name, "ontic-refresh-") }) {
		_, err := chromedp.Call(ctx, network.DeleteCookies, network.DeleteCookiesParams{Name: cookie.Name, URL: b.url})
		check(b.t, err)
	}
}

func signInThroughProvider(t *testing.T, browser driver) {
	p := startProvider(t)
	settings := &service.OIDC{Issuer: p.url, Audience: "ontic", ClientID: "console", Roles: map[string][]string{"staff": {wire.RoleAdmin}}}
	b := &tab{startWith(t, service.Config{OIDC: settings}, api.Config{}), browser}
	b.open(b.url + "/?code=planted&state=guessed")
	b.see(".notice", "did not begin in this tab")

	p.locked(func() { p.denies = true })
	b.visit("#/commerce/objects/Order/ord-7310")
	b.click("button", "Sign in with 127.0.0.1")
	b.see(".notice", "access_denied")
	p.locked(func() { p.denies = false })
	b.click("button", "Sign in with 127.0.0.1")
	b.see(".identity strong", "ana")
	equal(t, "the address", evaluate[string](b, "location.href"), b.url+"/#/commerce/objects/Order/ord-7310")
	equal(t, "a script can read a JWT", evaluate[bool](b, `(document.cookie + JSON.stringify([localStorage, sessionStorage])).includes('eyJ')`), false)

	b.click("button", "Edit")
	b.see("dialog", "")
	b.dropToken()
	b.enter("[name=total]", "777.00"+kb.Enter)
	b.see("dd", "777.00")
	p.locked(func() { equal(t, "the session was renewed", p.renewals > 0, true) })

	// Once the provider ends the session, another tab signs in, and this one keeps its form.
	b.click("button", "Edit")
	b.enter("[name=total]", "888.00")
	p.locked(func() { p.refresh = "" })
	b.dropToken()
	b.press(kb.Enter)
	b.click("dialog button", "Sign in again")
	b.click("dialog button", "Sign in with 127.0.0.1")
	b.seeNo("dialog", "Sign in again")
	b.click("dialog button", "Save")
	b.see("dd", "888.00")
}
