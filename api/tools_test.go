package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// startRail serves the rail example, with some more files in its package.
func startRail(t testing.TB, more map[string]string, web ...api.Config) *server {
	s, folder := start(t, service.Config{}, web...), t.TempDir()
	extra := fstest.MapFS{}
	for name, text := range more {
		extra[name] = &fstest.MapFile{Data: []byte(text)}
	}
	check(t, os.CopyFS(folder, os.DirFS("../examples/rail")))
	check(t, os.CopyFS(folder, extra))
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(ontology.Read(folder))(t)}))(t)
	s.expect(http.StatusOK, turtle("POST", "/load", string(must(os.ReadFile(folder+"/data/freight.ttl"))(t))))
	return s
}

func (s *server) withRole(role string) string {
	return s.token(dataset.Grant{Actor: role, Roles: []string{role}, Attributes: map[string]json.RawMessage{"delayLimit": []byte("4")}})
}

func toolCall(name, arguments string) request {
	return request{method: "POST", path: d + "/tools/" + name, contentType: "application/json", body: arguments}
}

func (s *server) toolNames(token, params string) (names []string) {
	for _, tool := range decode[wire.ToolList](s.t, s.expect(http.StatusOK, request{path: d + "/tools" + params, token: token}).body).Tools {
		names = append(names, tool.Name)
	}
	return names
}

const flagWagon = `"object_id": "wag-301", "idempotency_key": "k", "params": {"defect": "A cracked wheel."}}`

func TestAnActorHasOnlyItsOwnTools(t *testing.T) {
	s := startRail(t, nil)
	dispatcher, inspector := s.withRole("dispatcher"), s.withRole("inspector")
	readOnly := s.token(dataset.Grant{Actor: "trainee", Roles: []string{"dispatcher"}, ReadOnly: true})
	for _, c := range []struct{ who, token, params, writing string }{
		{"a dispatcher", dispatcher, "", "propose_action wagon_flag_wagon shipment_reroute_shipment"},
		{"a dispatcher, narrowed", dispatcher, "?toolset=read,dispatch", "wagon_flag_wagon shipment_reroute_shipment"},
		{"an inspector", inspector, "", "wagon_flag_wagon"},
		{"an inspector who asks for more", inspector, "?toolset=read,act,dispatch", ""},
		{"a read-only dispatcher", readOnly, "", ""},
	} {
		names := s.toolNames(c.token, c.params)
		equal(t, c.who+" reads", slices.Contains(names, "get_object"), true)
		names = slices.DeleteFunc(names, func(name string) bool { return !tools.Writes(name) })
		equal(t, c.who, strings.Join(names, " "), c.writing)
	}
	s.fails(http.StatusForbidden, fault.Forbidden, toolCall("propose_action", `{"action_type": "flag_wagon", `+flagWagon).as(inspector))
	s.fails(http.StatusForbidden, fault.Forbidden, toolCall("propose_action", `{"action_type": "flag_wagon", `+flagWagon).as(readOnly))
	s.fails(http.StatusNotFound, fault.NotFound, toolCall("wagon_flag_wagon", "{"+flagWagon).as(readOnly))
	s.fails(http.StatusNotFound, fault.NotFound, toolCall("shipment_reroute_shipment", "{}").as(inspector))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("wagon_flag_wagon", `{"action_type": "reroute_shipment", `+flagWagon).as(inspector))
	contains(t, s.expect(http.StatusOK, toolCall("wagon_flag_wagon", "{"+flagWagon).as(inspector)).body, `"state":"succeeded"`)

	described := decode[tools.Ontology](t, s.expect(http.StatusOK, toolCall("describe_ontology", "").as(inspector)).body)
	equal(t, "types and actions described", fmt.Sprintf("%d %d %s", len(described.Types), len(described.Actions), described.Version), "2 1 1")
}

func TestToolsAreBounded(t *testing.T) {
	contract, more := string(must(os.ReadFile("../examples/rail/actions/flag_wagon.yaml"))(t)), map[string]string{}
	for i := range 30 {
		more[fmt.Sprintf("actions/%d.yaml", i)] = strings.Replace(contract, "flag_wagon", fmt.Sprint("flag_", i), 1)
	}
	more["policies/flags.rego"] = `package ontic.action
		allow if startswith(input.action.name, "flag_")`
	s := startRail(t, more)
	dispatcher := s.withRole("dispatcher")
	names := s.toolNames(dispatcher, "")
	equal(t, "tools", len(names), tools.MaxTools)
	equal(t, "the rest can be proposed", slices.Contains(names, "propose_action"), true)
	described := decode[tools.Ontology](t, s.expect(http.StatusOK, toolCall("describe_ontology", "{}").as(dispatcher)).body)
	equal(t, "actions described", len(described.Actions), 32)
}

func TestBadArgumentsSayWhatToFix(t *testing.T) {
	s := startRail(t, nil)
	for arguments, want := range map[string]string{
		``:                         "missing object_type",
		`{"object_type":null}`:     "missing object_type",
		`[]`:                       "must be a JSON object",
		`{"object_type": `:         "not JSON",
		`{"type": "Wagon"}`:        `no argument "type"; search_objects takes object_type (required)`,
		`{"Object_Type": "Wagon"}`: `no argument "Object_Type"`,
		`{"object_type": 7}`:       "object_type must be a string",
		`{"object_type": "Wagon", "limit": "ten"}`: "limit must be a whole number",
		`{"object_type": "Wagon", "limit": -1}`:    "from 1 to 50",
		`{"object_type": "Wagons"}`:                "Wagon",
		strings.Repeat("[", 1<<20):                 "not JSON",
	} {
		contains(t, s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("search_objects", arguments)).Message, want)
	}
	s.expect(http.StatusOK, toolCall("search_objects", `{"object_type": "Wagon", "filter": null, "order_by": null, "fields": null, "limit": null, "cursor": null}`))
}

func mcpMessage(body string) request {
	return request{method: "POST", path: d + "/mcp", contentType: "application/json", body: body}.header("Accept", "application/json, text/event-stream")
}

func TestMCPOverHTTP(t *testing.T) {
	const listed = "https://app.example.org"
	s := startRail(t, nil, api.Config{CORS: api.CORS{Origins: []string{listed}}})
	list := mcpMessage(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)
	for _, origin := range []string{listed, s.url} {
		answer := s.expect(http.StatusOK, list.header("Origin", origin))
		contains(t, answer.body, `"cacheScope":"private"`)
		equal(t, "session", answer.Header.Get("Mcp-Session-Id"), "")
	}
	for _, origin := range []string{"https://other.example.org", "null", "http:", "http://127.0.0.1", s.url + "0"} {
		s.fails(http.StatusForbidden, fault.Forbidden, list.header("Origin", origin))
	}
	rebound := s.build(t.Context(), list.header("Origin", "http://other.example.org"))
	rebound.Host = "other.example.org"
	answer, err := s.http.Do(rebound)
	check(t, err)
	check(t, answer.Body.Close())
	equal(t, "status for another host's name", answer.StatusCode, http.StatusForbidden)
	s.expect(http.StatusMethodNotAllowed, request{path: d + "/mcp"})

	const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call"%s}`
	contains(t, s.do(mcpMessage(fmt.Sprintf(call, `, "params": {"name": "missing"}`))).body, `"code":-32602`)
	contains(t, s.do(mcpMessage(fmt.Sprintf(call, `, "params": {"name": "get_object"}`))).body, `"isError":true`)
	for _, params := range []string{"", `, "params": null`, `, "params": ` + strings.Repeat("[", 3<<20)} {
		if answer := s.do(mcpMessage(fmt.Sprintf(call, params))); answer.StatusCode != http.StatusBadRequest {
			contains(t, answer.body, `"error"`)
		}
	}
}

func TestOAuthDiscovery(t *testing.T) {
	const issuer = "https://127.0.0.1:1"
	s := start(t, service.Config{OIDC: &service.OIDC{Issuer: issuer, Audience: "ontic"}}, api.Config{PublicURL: "https://ontic.example"})
	const metadata = "/.well-known/oauth-protected-resource" + d + "/mcp"
	challenge := s.expect(http.StatusUnauthorized, mcpMessage("{}").as(anonymous)).Header.Get("WWW-Authenticate")
	contains(t, challenge, `resource_metadata="https://ontic.example`+metadata+`"`)
	document := s.expect(http.StatusOK, request{path: metadata, token: anonymous}).body
	contains(t, document, `"resource":"https://ontic.example`+d+`/mcp"`)
	contains(t, document, `"authorization_servers":["`+issuer+`"]`)
}

func TestOpenAPIHasEachToolsSchemas(t *testing.T) {
	type body struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
	type operation struct {
		OperationID string
		RequestBody body
		Responses   map[string]body
	}
	text := serve(t, service.Config{}).expect(http.StatusOK, request{path: "/openapi.json"}).body
	byID := map[string]operation{}
	for path, operations := range decode[struct {
		Paths map[string]map[string]operation
	}](t, text).Paths {
		for _, o := range operations {
			if _, taken := byID[o.OperationID]; taken {
				t.Errorf("%s repeats the operationId %s", path, o.OperationID)
			}
			byID[o.OperationID] = o
		}
	}
	for _, tool := range tools.Builtins() {
		o := byID[tool.Name]
		equal(t, tool.Name+" input", string(o.RequestBody.Content["application/json"].Schema), string(tool.InputSchema))
		equal(t, tool.Name+" output", string(o.Responses["2XX"].Content["application/json"].Schema), string(tool.OutputSchema))
	}
}

func TestProposingWithoutTheToolIsAudited(t *testing.T) {
	s := startRail(t, nil)
	attempt := toolCall("propose_action", `{"action_type": "flag_wagon", `+flagWagon)
	attempt.token = s.withRole("inspector")
	s.expect(http.StatusForbidden, attempt)
	log := s.expect(http.StatusOK, request{path: d + "/audit?kind=refusal&actor=inspector&object=wag-301"}).body
	if !strings.Contains(log, `"error":"FORBIDDEN"`) {
		t.Errorf("the log lacks the refusal: %s", log)
	}
}

func TestMalformedProposalsAreAudited(t *testing.T) {
	s := startRail(t, nil)
	for _, c := range []struct{ tool, role, start string }{
		{"propose_action", "admin", `{"action_type": "flag_wagon", `}, {"wagon_flag_wagon", "inspector", "{"},
	} {
		start, token := c.start, s.withRole(c.role)
		for _, arguments := range []string{start + `"approved": true, ` + flagWagon, start + `"dry_run": "no", ` + flagWagon, start + `"object_id": "wag-301"}`, start} {
			s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall(c.tool, arguments).as(token))
		}
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("get_object", `{"object_id": "wag-301"}`))
	refusals := func(filter string) int {
		return strings.Count(s.expect(http.StatusOK, request{path: d + "/audit?kind=refusal" + filter}).body, `"error":"INVALID_ARGUMENTS"`)
	}
	equal(t, "refusals", refusals(""), 8)
	equal(t, "those that can be read as far as the object", refusals("&action=flag_wagon&object=wag-301"), 6)
}

func TestJSONBodiesAsClientsSendThem(t *testing.T) {
	s := startRail(t, nil)
	s.expect(http.StatusOK, toolCall("get_object", "\ufeff"+`{"object_type": "Wagon", "object_id": "wag-301"}`+"\r\n"))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("search_objects", `{"object_type": "Wagon", "text": "caf`+"\xe9"+`"}`))
	s.expect(http.StatusOK, request{method: "PUT", path: d + "/controls/stage", contentType: "application/json", body: "\ufeff" + `{"stage": "shadow"}`})
	for _, accept := range []string{"", "application/json"} {
		ping := request{method: "POST", path: d + "/mcp", contentType: "application/json", body: `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`}
		s.expect(http.StatusOK, ping.header("Accept", accept))
	}
	if answer := s.expect(http.StatusBadRequest, mcpMessage(`{"jsonrpc":`)).body; !strings.Contains(answer, "-32700") {
		t.Errorf("want a JSON-RPC parse error, got %s", answer)
	}
}

func TestOnlyADryRunMayLackAKey(t *testing.T) {
	s := startRail(t, nil)
	keyless := toolCall("wagon_flag_wagon", `{`+strings.Replace(flagWagon, `"idempotency_key": "k"`, `"dry_run": true`, 1))
	keyless.token = s.withRole("inspector")
	contains(t, s.expect(http.StatusOK, keyless).body, `"state":"proposed"`)
	keyless.body = strings.Replace(keyless.body, "true", "false", 1)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, keyless)
}
