package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
)

func (r request) param(text string) request {
	if !strings.Contains(r.path, "?") {
		r.path += "?"
	}
	return r.with(text)
}

func posted(form string) request {
	return request{method: "POST", path: d + "/sparql", contentType: "application/x-www-form-urlencoded", body: form}
}

// state is all that a write to the dataset could change.
func (s *server) state() string {
	s.t.Helper()
	return s.expect(http.StatusOK, request{path: "/v1/datasets"}).body + s.expect(http.StatusOK, request{path: d + "/prefixes"}).body
}

// without returns a JSON object with its keys sorted and the named ones left out at every depth.
func without(t *testing.T, body string, keys ...string) string {
	t.Helper()
	var drop func(map[string]any)
	drop = func(object map[string]any) {
		for _, key := range keys {
			delete(object, key)
		}
		for _, value := range object {
			if inner, ok := value.(map[string]any); ok {
				drop(inner)
			}
		}
	}
	object := decode[map[string]any](t, body)
	drop(object)
	text, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryWriteCanBePreviewed(t *testing.T) {
	const order = `PREFIX new: <urn:new:> <urn:id:n> a <urn:shop:Order> ; <urn:shop:region> "KR" ; <urn:shop:customer> <urn:id:c0> .`
	const clearTotals = "DELETE WHERE { ?s <urn:shop:total> ?o }"
	const edit = `{"properties": {"region": "KR"}, "links": {"customer": "c0"}}`
	// What only a commit has differs between a preview and its write.
	committed := regexp.MustCompile(`"commit":\{[^}]*\},"changed":\w+,|,"dryRun":true`)
	for _, restricted := range []bool{false, true} {
		s, token := shop(t, 4)
		if !restricted {
			token = s.admin
		}
		for _, r := range []request{
			update(clearTotals), update("INSERT DATA { <urn:id:o0> <urn:shop:region> 'KR'@ko }"),
			turtle("PUT", "/data?graph=urn:g", order), {method: "DELETE", path: d + "/data?graph=urn:g"}, {method: "DELETE", path: d + "/data?graph=urn:g"},
			turtle("POST", "/data", order), turtle("POST", "/load?replace&graph=urn:h", order),
			objectCall("PUT", "Order/p", edit), objectCall("PATCH", "Order/p", `{"properties": {"number": 1}}`),
			objectCall("PATCH", "Order/p", `{"links": {"customer": null}}`), objectCall("DELETE", "Order/p", ""),
			{method: "POST", path: d + "/objects", body: `{"edits": [{"op": "delete", "type": "Order", "id": "o0"}]}`},
		} {
			before := s.state()
			preview := s.do(r.param("dry-run").as(token))
			equal(t, "the state after "+r.path, s.state(), before)
			equal(t, "location", preview.Header.Get("Location"), "")
			answer := s.do(r.as(token))
			equal(t, r.method+" "+r.path, without(t, committed.ReplaceAllString(preview.body, ""), "sample", "preview"), without(t, committed.ReplaceAllString(answer.body, "")))
			if answer.StatusCode >= http.StatusBadRequest {
				equal(t, "status", preview.StatusCode, answer.StatusCode)
				continue
			}
			equal(t, "status", preview.StatusCode, http.StatusOK)
			contains(t, preview.body, `"changed":false`)
			contains(t, preview.body, `"dryRun":true`)
			contains(t, preview.body, `"sample":`)
			equal(t, "the write changed something", s.state() != before, true)
		}
	}
}

func TestPreviewsOfLargeClearsFormsAndNewDatasets(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/load", numbers(5000)))
	before := s.state()
	for _, r := range []request{update("CLEAR ALL").param("dry-run=true"), posted("update=CLEAR+ALL&dry-run=1")} {
		equal(t, "removed", decode[dataset.Result](t, s.expect(http.StatusOK, r).body).Removed, 5000)
	}
	load := request{method: "POST", path: "/v1/datasets/new/load?dry-run", contentType: "text/turtle", body: numbers(2)}
	equal(t, "added", decode[dataset.Result](t, s.expect(http.StatusOK, load).body).Added, 2)
	equal(t, "state", s.state(), before)
}

func TestSPARQLRefusesASafeguardThatItWouldIgnore(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { <urn:s> <urn:p> 1 }")
	before := s.state()
	for _, param := range []string{
		"dry_run", "dryRun=true", "DRY-RUN", "dry-rn", "dry-run=maybe", "dry-run=false&dry-run", "as-of=0", "asOf=0", "if-match=0", "if_commit=0",
		"version=3", "read-only", "readOnly=true", "graph=urn:g", "default-graph-uri=urn:g", "using_graph_uri=urn:g",
	} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments, update("CLEAR ALL").param(param))
		s.fails(http.StatusBadRequest, fault.InvalidArguments, posted("update=CLEAR+ALL&"+param))
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, update("CLEAR ALL").header("X-Dry-Run", "true"))
	equal(t, "state", s.state(), before)

	ask := "query=" + url.QueryEscape("ASK {}")
	for _, param := range []string{"asOf=0", "as_of=0", "as-of=1&as-of=0", "minCommit=9", "using-graph-uri=urn:g"} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments, query("ASK {}").with(param))
		s.fails(http.StatusBadRequest, fault.InvalidArguments, posted(ask+"&"+param))
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, posted(ask).header("If-Match", `"0"`))
	const usual = "format=json&output=json&results=json&infer=true&queryLn=SPARQL&version=1.2&_=1&_=2"
	s.expect(http.StatusOK, posted(ask+"&"+usual))
	s.expect(http.StatusOK, update("CLEAR ALL").param(usual))
}

func TestNoRouteThatChangesAnythingIgnoresASafeguard(t *testing.T) {
	s := startRail(t, nil)
	before := s.state() + s.expect(http.StatusOK, request{path: "/v1/tokens"}).body
	paths := decode[struct {
		Paths map[string]map[string]json.RawMessage
	}](t, s.expect(http.StatusOK, request{path: "/openapi.json"}).body).Paths
	fill := strings.NewReplacer("{dataset}", "d", "{type}", "Wagon", "{id}", "wag-301", "{name}", "x", "{path}", "x")
	conditional := regexp.MustCompile(`/(sparql|load|data|data/x|ontology|rollback|revert|patch|objects|wag-301)$`)
	for path, operations := range paths {
		for method, operation := range operations {
			if method == "get" {
				continue
			}
			r := request{method: strings.ToUpper(method), path: fill.Replace(path)}
			refused := func(r request, want string) {
				t.Helper()
				contains(t, s.fails(http.StatusBadRequest, fault.InvalidArguments, r).Message, want)
			}
			for _, name := range []string{"dry_run", "read-only", "if-match"} {
				refused(r.param(name), name)
			}
			refused(r.header("Dry-Run", "true"), "Dry-Run")
			if !strings.Contains(string(operation), `"name":"dry-run"`) {
				refused(r.param("dry-run"), "dry-run")
			}
			if !conditional.MatchString(r.path) || !strings.HasPrefix(r.path, d) {
				refused(r.header("If-Match", `"1"`), "If-Match")
				refused(r.header("If-None-Match", `"1"`), "If-None-Match")
			}
			if r.body = `{"dry_run": true}`; !strings.Contains(string(operation), "requestBody") && r.path != "/v1/session" {
				refused(r, "a body")
			}
		}
	}
	equal(t, "state", s.state()+s.expect(http.StatusOK, request{path: "/v1/tokens"}).body, before)
}

func TestBothVersionsOfAnObjectWriteMustHold(t *testing.T) {
	s, _ := shop(t, 1)
	patch := func(version string, header ...string) request {
		return objectCall("PATCH", "Order/o0", `{"version": `+version+`, "properties": {"number": 7}}`, header...)
	}
	for _, r := range []request{
		patch("9", "If-Match", "*"), patch("9", "If-Match", `"1"`), patch("1", "If-Match", `"9"`), patch("0", "If-Match", "*"),
		objectCall("GET", "Order/o0", "", "If-Match", `"9"`),
	} {
		s.fails(http.StatusConflict, fault.StaleVersion, r)
	}
	s.expect(http.StatusOK, objectCall("GET", "Order/o0", "", "If-Match", `"1"`))
	s.expect(http.StatusOK, patch("1", "If-Match", "*"))
}

func TestNoKeyOfABodyOverrulesAnother(t *testing.T) {
	s := startRail(t, nil)
	post := func(path, body string) request {
		return request{method: "POST", path: path, contentType: "application/json", body: body}
	}
	const proposal = `"action_type": "flag_wagon", "object_id": "wag-301", "idempotency_key": "k", "params": {"defect": "A cracked wheel."}`
	mcp := func(params string) request {
		return post(d+"/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "propose_action", `+params+`}}`)
	}
	before := s.state()
	for _, c := range []struct {
		key string
		r   request
	}{
		{"READONLY", post("/v1/tokens", `{"actor": "a", "readOnly": true, "READONLY": false}`)},
		{"readOnly", post("/v1/tokens", `{"actor": "a", "readOnly": true, "readOnly": false}`)},
		{"limit", post("/v1/tokens", `{"actor": "a", "attributes": {"x": {"limit": 1, "limit": 9}}}`)},
		{"AnonymousRead", request{method: "PATCH", path: d, body: `{"AnonymousRead": true}`}},
		{"defect", objectCall("PATCH", "Wagon/wag-301", `{"properties": {"defect": "a", "defect": "b"}}`)},
		{"dry_run", toolCall("propose_action", `{"dry_run": true, "dry_run": false, `+proposal+`}`)},
		{"DRY_RUN", toolCall("propose_action", `{"DRY_RUN": true, `+proposal+`}`)},
		{"query", post(d+"/graphql", `{"query": "{}", "query": "{}"}`)},
		{"dry_run", mcp(`"arguments": {"dry_run": true, "dry_run": false, ` + proposal + `}`)},
		{"dry_run", mcp(`"dry_run": true, "arguments": {` + proposal + `}`)},
		{"Arguments", mcp(`"Arguments": {}, "arguments": {` + proposal + `}`)},
	} {
		contains(t, s.fails(http.StatusBadRequest, fault.InvalidArguments, c.r).Message, `"`+c.key+`"`)
	}
	equal(t, "state", s.state(), before)
	equal(t, "tokens", len(s.catalog.Tokens.List()), 1)
}

func TestAnEmptyValueLiftsNoLimit(t *testing.T) {
	s := startRail(t, nil)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "POST", path: "/v1/tokens", body: `{"actor": "a", "datasets": []}`})
	_, err := s.client().CreateToken(t.Context(), dataset.Grant{Actor: "a", Datasets: []string{}})
	equal(t, "refused through the client", fault.Is(err, fault.InvalidArguments), true)

	retain := request{method: "PUT", path: d + "/controls/retention", body: `{"keepArgumentsSeconds": 60}`}
	s.expect(http.StatusOK, retain)
	retain.body = "{}"
	s.fails(http.StatusBadRequest, fault.InvalidArguments, retain)
	contains(t, s.expect(http.StatusOK, request{path: d + "/controls"}).body, `"keepArgumentsSeconds":60`)
}
