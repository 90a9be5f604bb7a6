package console_test

// These stories put something between the browser and the server, or give it several servers.

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func proxyTo(t *testing.T, address string) http.Handler {
	target, err := url.Parse(address)
	check(t, err)
	transport := &http.Transport{DisableKeepAlives: true}
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0)}
}

func behindProxy(t *testing.T, browser driver) {
	p, front := startProvider(t), httptest.NewUnstartedServer(nil)
	public := "https://" + front.Listener.Addr().String() + "/ontic"
	b := &tab{startWith(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic", ClientID: "console"}}, api.Config{PublicURL: public}), browser}
	front.Config.Handler, front.Config.ErrorLog, front.EnableHTTP2 = http.StripPrefix("/ontic", proxyTo(t, b.url)), log.New(io.Discard, "", 0), true
	front.StartTLS()
	defer front.Close()

	b.signIn(public, "engineer", "#/commerce/load")
	b.load("more.ttl", "<urn:a> <urn:b> 'through the proxy' .", "Load")
	b.see(".notice", "1 statement added")
	b.visit("#/commerce/query?q=" + url.QueryEscape("SELECT * { <urn:a> ?p ?o }"))
	b.click("button", "Run")
	b.see("td", "through the proxy")

	stored, err := chromedp.Call(b.chromium().ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{public}})
	check(t, err)
	equal(t, "the session has one cookie, for HTTPS only", len(stored.Cookies) == 1 && stored.Cookies[0].Secure, true)

	b.click("[aria-label='Sign out']", "")
	b.click("button", "Sign in with")
	b.see(".identity strong", "ana")
	equal(t, "the page", evaluate[string](b, "location.origin + location.pathname"), public+"/")
}

func slowUpload(b *tab) {
	// The proxy takes the beginning of each load, and the rest only once it is let go on.
	proceed, direct := make(chan struct{}), proxyTo(b.t, b.url)
	release := sync.OnceFunc(func() { close(proceed) })
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/load") {
			beginning, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20)) // The server finds out if it breaks off.
			<-proceed
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(beginning), r.Body))
		}
		direct.ServeHTTP(w, r)
	}))
	defer front.Close()
	defer release()
	padding := strings.Repeat("# "+strings.Repeat("-", 997)+"\n", 24_000) // more than the sockets hold
	progress := find("form .row", "of 24 MB")

	b.signIn(front.URL, "engineer", "#/commerce/load")
	b.load("stopped.ttl", "<urn:stopped> <urn:p> 1 .\n"+padding, "Load")
	b.awaitEvenIfBusy(progress)
	evaluate[bool](b, find("button", "Stop")+".click(), true")
	b.see(".notice", "Stopped")

	b.click("[aria-label='Remove stopped.ttl']", "")
	b.load("slow.ttl", "<urn:slow> <urn:p> 1 .\n"+padding, "Load")
	b.awaitEvenIfBusy(progress)
	b.visit("#/commerce/quality")
	b.see("h1", "Quality")
	release()
	b.see(".toast", "Your load: Committed: 1 statement added")
	equal(b.t, "the load that went on", b.holds("<urn:slow> ?p ?o"), true)
	equal(b.t, "the load that was stopped", b.holds("<urn:stopped> ?p ?o"), false)
}

func startCluster(t *testing.T) (servers []*server) {
	var authority rafttest.Cluster
	var roster []dataset.Member
	for n := range 3 {
		roster = append(roster, dataset.Member{Name: fmt.Sprint("n", n+1), Raft: rafttest.FreeAddress(t)})
	}
	for _, member := range roster {
		settings := &cluster.Settings{Credentials: authority.Credentials(t, member.Name), Members: func() []dataset.Member { return roster }}
		s := openServer(t, dataset.Config{Cluster: settings})
		s.serve(service.Config{}, api.Config{})
		servers = append(servers, s)
	}
	for _, s := range servers {
		rafttest.Retry(t, s.catalog.Cluster.Ready)
	}
	rafttest.Retry(t, func() error {
		_, err := servers[0].catalog.Tokens.Put(t.Context(), "engineer", secretOf("engineer"), dataset.Grant{Actor: "engineer", Roles: []string{wire.RoleAdmin}})
		return err
	})
	return servers
}

func onCluster(t *testing.T, browser driver) {
	servers := startCluster(t)
	b := &tab{servers[0], browser}
	b.plant(0)
	// The balancer gives each request to the next member that is up.
	var turn, up atomic.Int64
	up.Store(3)
	members := []http.Handler{proxyTo(t, servers[0].url), proxyTo(t, servers[1].url), proxyTo(t, servers[2].url)}
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { members[turn.Add(1)%up.Load()].ServeHTTP(w, r) }))
	defer balancer.Close()

	b.signIn(balancer.URL, "engineer", "#/plant/objects/Pump/"+url.PathEscape(pump))
	b.click("button", "Edit")
	b.enter("[name=maker]", "Acme"+kb.Enter)
	b.see("dd", "Acme")
	b.visit("#/plant/operations/cluster")
	b.see("tr", "n3Ready")

	up.Store(2)
	servers[2].stop()
	b.see("tr", "n3Unreachable")
	b.see(".badge", "n3: down")
}
