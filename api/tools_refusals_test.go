package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestAHiddenFieldIsUnknownOnEveryRoute(t *testing.T) {
	s, lead := shop(t, 4)
	asking := func(field string) []request {
		return []request{
			objectCall("GET", "Customer?filter="+url.QueryEscape(`{"`+field+`": "secret"}`), ""),
			objectCall("GET", "Order?order_by=customer."+field, ""),
			objectCall("GET", "Customer/c0?fields="+field, ""),
			objectCall("GET", "Order?fields=customer."+field, ""),
			objectCall("PATCH", "Customer/c0", `{"properties": {"`+field+`": null}}`),
			objectCall("PUT", "Customer/c9", `{"properties": {"`+field+`": "new"}}`),
			{path: d + "/aggregates/Customer?aggregates=count(" + field + ")"},
			toolCall("search_objects", `{"object_type": "Customer", "text": "secret", "search_fields": ["`+field+`"]}`),
			toolCall("aggregate_objects", `{"object_type": "Order", "group_by": ["customer.`+field+`"]}`),
		}
	}
	unknown := asking("riskFlogs")
	for i, hidden := range asking("riskFlags") {
		want := strings.Replace(s.expect(http.StatusBadRequest, unknown[i].as(lead)).body, "riskFlogs", "riskFlags", 1)
		equal(t, hidden.path, s.expect(http.StatusBadRequest, hidden.as(lead)).body, want)
	}
}

func TestToolsRefuseRepeatedKeysAndUndeclaredParams(t *testing.T) {
	const open = "name: note_wagon\nversion: 1\ntargets: [Wagon]\ntoolsets: [dispatch]\ninput: {type: object, properties: {text: {type: string}}}\n" +
		"modifies: {Wagon: [defect]}\neffects: INSERT { $this r:defect \"Noted.\" } WHERE {}"
	s := startRail(t, map[string]string{"actions/note.yaml": open})
	dispatcher := s.withRole("dispatcher")
	for _, c := range []struct{ tool, arguments, want string }{
		{"search_objects", `{"object_type": "Route", "object_type": "Wagon"}`, `"object_type" is repeated`},
		{"search_objects", `{"object_type": "Wagon", "order_by": [{"field": "status", "field": "defect"}]}`, `"field" is repeated`},
		{"wagon_flag_wagon", `{"dry_run": true, "dry_run": false, ` + flagWagon, `"dry_run" is repeated`},
		{"wagon_note_wagon", `{"object_id": "wag-301", "dry_run": true, "params": {"txet": "a"}}`, `'txet' not allowed`},
	} {
		contains(t, s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall(c.tool, c.arguments).as(dispatcher)).Message, c.want)
		message := `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + c.tool + `", "arguments": ` + c.arguments + `}}`
		overMCP := request{method: "POST", path: d + "/mcp", contentType: "application/json", body: message}
		contains(t, s.do(overMCP.header("Accept", "application/json, text/event-stream").as(dispatcher)).body, c.want[strings.LastIndexByte(c.want, ' '):])
	}
	contains(t, s.expect(http.StatusOK, request{path: d + "/tools"}.as(dispatcher)).body,
		`"params":{"additionalProperties":false,"properties":{"text":{"type":"string"}},"type":"object"}`)
}
