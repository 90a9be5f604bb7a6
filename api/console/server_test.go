package console_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	commercePath = "/v1/datasets/commerce"
	prefixes     = `PREFIX c: <https://example.org/commerce/ns#> PREFIX id: <https://example.org/commerce/id/>
		PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
		PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
`
)

// A server is the real one on loopback, with the commerce example, its carrier and three actors.
type server struct {
	t       *testing.T
	url     string
	dir     string
	catalog *dataset.Catalog
	carrier *carrier.Carrier
	// stop ends the server before its test does.
	stop func()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func secretOf(actor string) string { return "secret-of-" + actor }

func startServer(t *testing.T) *server { return startWith(t, service.Config{}, api.Config{}) }

func startWith(t *testing.T, config service.Config, web api.Config) *server {
	s := openServer(t, dataset.Config{})
	config.Demo = s.installExample()
	s.serve(config, web)
	return s
}

func openServer(t *testing.T, config dataset.Config) *server {
	dir := t.TempDir()
	catalog, err := dataset.Open(dir, config)
	check(t, err)
	s := &server{t: t, dir: dir, catalog: catalog, carrier: carrier.New()}
	s.stop = sync.OnceFunc(func() { check(t, catalog.Close()) })
	t.Cleanup(s.stop)
	return s
}

func (s *server) serve(config service.Config, web api.Config) {
	t := s.t
	mock := httptest.NewServer(s.carrier)
	t.Cleanup(mock.Close)
	config.Services = map[string]actions.HTTPService{carrier.Service: {URL: mock.URL}}
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	node, err := service.New(s.catalog, config, log)
	check(t, err)
	handler, err := api.New(node, web, log)
	check(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	s.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error)
	go func() {
		served <- node.Run(ctx, func(ctx context.Context) error { return handler.Serve(ctx, listener) })
	}()
	closeCatalog := s.stop
	s.stop = sync.OnceFunc(func() {
		cancel()
		check(t, <-served)
		closeCatalog()
	})
	t.Cleanup(s.stop)
}

// impatientExample returns a copy of the commerce package in which a silent carrier soon makes an outcome unknown.
func impatientExample(t *testing.T) (folder string) {
	folder = t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("../../examples/commerce")))
	contract := filepath.Join(folder, "actions", "expedite_shipment.yaml")
	text, err := os.ReadFile(contract)
	check(t, err)
	check(t, os.WriteFile(contract, append(text, "retries: {unknownAfter: 300ms}\n"...), 0o600))
	return folder
}

func (s *server) installExample() (cast []wire.DemoActor) {
	ctx := s.t.Context()
	pkg, err := ontology.Read(impatientExample(s.t))
	check(s.t, err)
	_, err = s.catalog.Load(ctx, "commerce", dataset.Load{Documents: slices.Values([]dataset.Document{commerce.Data})})
	check(s.t, err)
	_, err = s.catalog.Apply(ctx, "commerce", dataset.Apply{Package: pkg})
	check(s.t, err)
	for _, a := range []struct{ actor, role, limit string }{{"engineer", wire.RoleAdmin, "0"}, {"lead", "support-lead", "25"}, {"approver", "approver", "100"}} {
		attributes := map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(a.limit)}
		_, err := s.catalog.Tokens.Put(ctx, a.actor, secretOf(a.actor), dataset.Grant{Actor: a.actor, Roles: []string{a.role}, Attributes: attributes})
		check(s.t, err)
		cast = append(cast, wire.DemoActor{Actor: a.actor, Secret: secretOf(a.actor)})
	}
	return cast
}

// call makes a request outside the browser, as an actor, and requires it to succeed.
func (s *server) call(actor, method, path, contentType, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	request.Header.Set("Content-Type", contentType)
	return s.send(actor, request)
}

func (s *server) send(actor string, request *http.Request) string {
	s.t.Helper()
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+secretOf(actor))
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(s.t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s: %s", request.Method, request.URL.Path, response.Status, answer)
	}
	return string(answer)
}

// holds reports whether the commerce dataset matches a pattern.
func (s *server) holds(pattern string) bool {
	s.t.Helper()
	return strings.Contains(s.call("engineer", "POST", commercePath+"/sparql", wire.QueryType, prefixes+"ASK {"+pattern+"}"), "true")
}

// expedite proposes an upgrade of the late order as the support lead.
func (s *server) expedite(service, reason string) {
	s.t.Helper()
	s.call("lead", "POST", commercePath+"/requests", "application/json", `{"action_type": "expedite_shipment", "object_id": "ord-4821",
		"idempotency_key": "`+service+`", "params": {"orderId": "ord-4821", "orderVersion": 1, "targetService": "`+service+`", "reason": `+quote(reason)+`}}`)
}
