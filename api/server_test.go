package api_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A server is the real one, on loopback, with an empty dataset named "d".
type server struct {
	t       testing.TB
	url     string
	admin   string
	catalog *dataset.Catalog
	http    *http.Client
	stop    func()
}

const d = "/v1/datasets/d"

func start(t testing.TB, config service.Config, web ...api.Config) *server {
	t.Helper()
	s := serve(t, config, web...)
	s.expect(http.StatusCreated, request{method: "PUT", path: d})
	return s
}

// serve starts a server that has no dataset. It takes at most one configuration for HTTP.
func serve(t testing.TB, config service.Config, web ...api.Config) *server {
	t.Helper()
	catalog := must(dataset.Open(t.TempDir(), dataset.Config{}))(t)
	t.Cleanup(func() { check(t, catalog.Close()) })
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	node := must(service.New(catalog, config, log))(t)
	handler := must(api.New(node, append(web, api.Config{})[0], log))(t)
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		served <- node.Run(ctx, func(ctx context.Context) error { return handler.Serve(ctx, listener) })
	}()

	s := &server{t: t, url: "http://" + listener.Addr().String(), catalog: catalog, http: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	s.stop = sync.OnceFunc(func() {
		s.http.CloseIdleConnections()
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	s.admin = s.token(dataset.Grant{Actor: "root", Roles: []string{wire.RoleAdmin}})
	return s
}

// in returns the server for use in a subtest.
func (s *server) in(t testing.TB) *server {
	sub := *s
	sub.t = t
	return &sub
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is missing from:\n%s", want, text)
	}
}

func (s *server) token(grant dataset.Grant) string {
	secret, _, err := s.catalog.Tokens.Create(s.t.Context(), grant)
	check(s.t, err)
	return secret
}

func (s *server) client() *client.Client {
	c := must(client.New(s.url, s.admin))(s.t)
	s.t.Cleanup(c.Close)
	return c
}

const anonymous = "none"

type headers = map[string]string

type request struct {
	method, path      string
	contentType, body string
	token             string // by default the admin's
	headers           headers
}

type response struct {
	*http.Response
	body string
}

func (s *server) build(ctx context.Context, r request) *http.Request {
	s.t.Helper()
	built := must(http.NewRequestWithContext(ctx, cmp.Or(r.method, "GET"), s.url+r.path, strings.NewReader(r.body)))(s.t)
	if r.token != anonymous {
		built.Header.Set("Authorization", "Bearer "+cmp.Or(r.token, s.admin))
	}
	if r.contentType != "" {
		built.Header.Set("Content-Type", r.contentType)
	}
	for name, value := range r.headers {
		built.Header.Set(name, value)
	}
	return built
}

// open returns the response without reading its body.
func (s *server) open(r request) response {
	s.t.Helper()
	answer, err := s.http.Do(s.build(s.t.Context(), r))
	check(s.t, err)
	s.t.Cleanup(func() { _ = answer.Body.Close() })
	return response{Response: answer}
}

func (s *server) do(r request) response {
	s.t.Helper()
	answer := s.open(r)
	answer.body = string(must(io.ReadAll(answer.Body))(s.t))
	s.holdToOpenAPI(r, answer)
	return answer
}

func (s *server) expect(status int, r request) response {
	s.t.Helper()
	answer := s.do(r)
	if answer.StatusCode != status {
		s.t.Fatalf("%s %s: status %d, want %d: %.500s", r.method, r.path, answer.StatusCode, status, answer.body)
	}
	return answer
}

// fails requires an error in the one shape that all errors have.
func (s *server) fails(status int, code fault.Code, r request) fault.Error {
	s.t.Helper()
	answer := s.expect(status, r)
	equal(s.t, "fields of "+answer.body, len(decode[map[string]json.RawMessage](s.t, answer.body)), 4)
	failure := decode[fault.Error](s.t, answer.body)
	equal(s.t, "code of "+answer.body, failure.Code, code)
	return failure
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func query(text string) request {
	return request{path: d + "/sparql?query=" + url.QueryEscape(text), headers: headers{"Accept": "text/csv"}}
}

func update(text string) request {
	return request{method: "POST", path: d + "/sparql", contentType: wire.UpdateType, body: text}
}

func turtle(method, path, body string) request {
	return request{method: method, path: d + path, contentType: "text/turtle", body: body}
}

func (r request) as(token string) request {
	r.token = token
	return r
}

func (r request) with(params string) request {
	r.path += "&" + params
	return r
}

func (r request) header(name, value string) request {
	all := headers{name: value}
	for other, value := range r.headers {
		all[other] = cmp.Or(all[other], value)
	}
	r.headers = all
	return r
}

// rows returns the CSV rows of an answer, without the header, joined by spaces.
func (s *server) rows(r request) string {
	s.t.Helper()
	return strings.Join(strings.Split(strings.TrimSpace(s.expect(http.StatusOK, r).body), "\r\n")[1:], " ")
}

func (s *server) commit(text string) dataset.Result {
	s.t.Helper()
	return decode[dataset.Result](s.t, s.expect(http.StatusOK, update(text)).body)
}

func (s *server) size() int {
	s.t.Helper()
	return decode[dataset.Info](s.t, s.expect(http.StatusOK, request{path: d}).body).Quads
}

// numbers is a document of n triples.
func numbers(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "<urn:s:%d> <urn:p> %d .\n", i, i)
	}
	return text.String()
}

func TestOpenRoutesAndErrorShape(t *testing.T) {
	s := start(t, service.Config{})
	for _, path := range []string{"/healthz?probe=1", "/readyz", "/openapi.json"} {
		s.expect(http.StatusOK, request{path: path, token: anonymous})
	}
	s.fails(http.StatusNotFound, fault.NotFound, request{path: "/v2"})
	s.fails(http.StatusNotFound, fault.NotFound, request{path: "/v1/datasets/missing/sparql?query=ASK{}"})
	s.fails(http.StatusMethodNotAllowed, fault.InvalidArguments, request{method: "DELETE", path: d + "/sparql"})
	s.fails(http.StatusNotAcceptable, fault.InvalidArguments, query("ASK {}").header("Accept", "image/png"))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + "/commits?afterr=1"})
	syntax := s.fails(http.StatusBadRequest, fault.SyntaxError, query("ASK {\n  ?s }"))
	contains(t, string(syntax.Details), `"line":2,"column":6`)
}

func TestDatasetLifeCycle(t *testing.T) {
	s := start(t, service.Config{})
	options := func(r response) dataset.Options { return decode[dataset.Info](t, r.body).Options }
	s.expect(http.StatusOK, request{method: "PUT", path: d, body: `{"unionDefaultGraph": true}`})
	equal(t, "options", options(s.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"anonymousRead": true}`})),
		dataset.Options{UnionDefaultGraph: true, AnonymousRead: true})
	equal(t, "a bare PUT keeps options", options(s.expect(http.StatusOK, request{method: "PUT", path: d})).UnionDefaultGraph, true)
	s.commit("INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 1 } }")
	equal(t, "union", s.rows(query("SELECT ?o { ?s ?p ?o }")), "1")

	s.fails(http.StatusConflict, fault.AlreadyExists, request{method: "PUT", path: d}.header("If-None-Match", "*"))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "PUT", path: d, body: `{"anonymous": true}`})
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "PUT", path: "/v1/datasets/..%2Fx"})
	s.expect(http.StatusNoContent, request{method: "DELETE", path: d})
	s.fails(http.StatusNotFound, fault.NotFound, request{path: d})
	s.fails(http.StatusNotFound, fault.NotFound, request{method: "PATCH", path: d, body: "{}"})
}

func TestTheDefaultGraphIsTheUnionUnlessTheBodySaysOtherwise(t *testing.T) {
	s := start(t, service.Config{})
	for i, c := range []struct {
		body string
		want dataset.Options
	}{
		{``, dataset.Options{UnionDefaultGraph: true}},
		{`{"reportOnly": true}`, dataset.Options{UnionDefaultGraph: true, ReportOnly: true}},
		{`{"unionDefaultGraph": false}`, dataset.Options{}},
		{`{"strictDefaultGraph": true}`, dataset.Options{StrictDefaultGraph: true}},
	} {
		path := d + strconv.Itoa(i)
		equal(t, c.body, decode[dataset.Info](t, s.expect(http.StatusCreated, request{method: "PUT", path: path, body: c.body}).body).Options, c.want)
		c.want.AnonymousRead = true
		changed := s.expect(http.StatusOK, request{method: "PATCH", path: path, body: `{"anonymousRead": true}`})
		equal(t, c.body+" after another change", decode[dataset.Info](t, changed.body).Options, c.want)
	}
}

func TestTheGraphsOfOneKindOfOperationAreRefusedWithTheOther(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { GRAPH <urn:h> { <urn:s> <urn:p> 1 } }")
	for _, parameter := range []string{"default-graph-uri", "named-graph-uri"} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments,
			request{method: "POST", path: d + "/sparql?" + parameter + "=urn:g", contentType: wire.UpdateType, body: "DELETE WHERE { ?s ?p ?o }"})
	}
	for _, parameter := range []string{"using-graph-uri", "using-named-graph-uri"} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments,
			request{method: "POST", path: d + "/sparql?" + parameter + "=urn:g", contentType: wire.QueryType, body: "ASK { ?s ?p ?o }"})
	}
	equal(t, "rows", s.rows(query("SELECT ?o { ?s ?p ?o }")), "1")
}

func TestASlowChangeOfOptionsUndoesNoOther(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"anonymousRead": true}`})
	const body = `{"unionDefaultGraph": true}`
	slow := s.dial("PATCH %s HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", d, s.admin, len(body))
	answers := bufio.NewReader(slow)
	equal(t, "status", statusFrom(t, answers), http.StatusContinue)
	s.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"anonymousRead": false}`})
	must(io.WriteString(slow, body))(t)
	equal(t, "status", statusFrom(t, answers), http.StatusOK)
	equal(t, "options", must(s.catalog.Get("d"))(t).Options(), dataset.Options{UnionDefaultGraph: true})
}

func BenchmarkRequest(b *testing.B) {
	s := start(b, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/data?default", numbers(1000)))
	form := "query=" + url.QueryEscape("SELECT ?o { <urn:s:7> <urn:p> ?o }")
	for name, r := range map[string]request{
		"empty": {path: "/healthz"},
		"point": {method: "POST", path: d + "/sparql", contentType: "application/x-www-form-urlencoded", body: form},
	} {
		b.Run(name, func(b *testing.B) {
			s := s.in(b)
			b.ReportAllocs()
			for b.Loop() {
				answer := must(s.http.Do(s.build(context.Background(), r)))(b) //nolint:bodyclose // closed below
				must(io.Copy(io.Discard, answer.Body))(b)
				check(b, answer.Body.Close())
			}
		})
	}
}

func TestAnEscapedNameIsTheSameName(t *testing.T) {
	s := start(t, service.Config{})
	equal(t, "description", s.expect(http.StatusOK, request{path: "/v1/datasets/%64"}).body, s.expect(http.StatusOK, request{path: d}).body)
}
