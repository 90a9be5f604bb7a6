package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// startCommerce serves the commerce example, and returns the token of a support lead in Korea.
func startCommerce(t testing.TB) (s *server, lead string) {
	s = start(t, service.Config{})
	must(s.catalog.Load(t.Context(), "d", dataset.Load{Documents: slices.Values([]dataset.Document{commerce.Data})}))(t)
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(commerce.Package())(t)}))(t)
	attributes := map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte("25")}
	return s, s.token(dataset.Grant{Actor: "lead", Roles: []string{"support-lead"}, Attributes: attributes})
}

func TestTheExamplesToolListIsSmall(t *testing.T) {
	s, lead := startCommerce(t)
	for _, token := range []string{lead, s.admin} {
		size := len(s.expect(http.StatusOK, mcpMessage(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).as(token)).body)
		if t.Log(size, "bytes"); size >= 16_000 {
			t.Error("the list is too large")
		}
	}
}

const weighWagon = `name: record_the_weight_that_the_weighbridge_has_measured
version: 1
targets: [Wagon]
toolsets: [dispatch]
input:
  type: object
  required: [axles]
  properties:
    axles: {type: array, items: {$ref: "#/$defs/axle"}}
    scale: {enum: [north, south]}
  $defs:
    axle: {type: object, properties: {tonnes: {type: integer}}}
modifies: {Wagon: [defect]}
effects: INSERT { $this r:defect "Weighed." } WHERE {}`

func TestEveryProviderCanTakeTheTools(t *testing.T) {
	s := startRail(t, map[string]string{
		"actions/weigh.yaml":  weighWagon,
		"policies/weigh.rego": "package ontic.action\nallow if startswith(input.action.name, \"record_\")",
	})
	dispatcher := s.withRole("dispatcher")
	var weigh string
	for dialect, refused := range map[string]string{
		"":              `"\$\w+":|"(oneOf|allOf|const)":|"enum":\[[^]]*\]}`,
		"openai-strict": `"additionalProperties":[^f]|"minLength":|"nullable":`,
		"gemini":        `"additionalProperties":|"type":\[`,
	} {
		for _, tool := range decode[wire.ToolList](t, s.expect(http.StatusOK, request{path: d + "/tools?schemas=" + dialect, token: dispatcher}).body).Tools {
			equal(t, dialect+" "+tool.Name+" has", regexp.MustCompile(refused).FindString(string(tool.InputSchema)), "")
			equal(t, tool.Name+" fits a prefix", len(tool.Name) <= 40, true)
			top := decode[struct {
				Required   []string
				Properties map[string]json.RawMessage
			}](t, string(tool.InputSchema))
			equal(t, dialect+" "+tool.Name+" requires all", dialect != "openai-strict" || len(top.Required) == len(top.Properties), true)
			if strings.HasPrefix(tool.Action, "record_") {
				weigh = tool.Name
			}
		}
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + "/tools?schemas=other"})

	const strictly = `"object_id": "wag-301", "idempotency_key": "", "dry_run": "true", "read_at": null, "params": `
	for tool, arguments := range map[string]string{
		weigh:            `{` + strictly + `{"axles": [{"tonnes": 20.0}], "scale": null}}`,
		"propose_action": `{"action_type": "record_the_weight_that_the_weighbridge_has_measured", ` + strictly + `"{\"axles\": [{\"tonnes\": \"20\"}]}"}`,
	} {
		answer := decode[wire.ActionRequest](t, s.expect(http.StatusOK, toolCall(tool, arguments).as(dispatcher)).body)
		equal(t, tool, fmt.Sprintf("%s %s", answer.State, answer.Params), `proposed {"axles":[{"tonnes":20}]}`)
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("wagon_flag_wagon", `{"dry_run": "", `+flagWagon).as(dispatcher))
}

func TestArgumentsAsClientsSendThem(t *testing.T) {
	s, lead := startCommerce(t)
	search := func(arguments string) string {
		return s.expect(http.StatusOK, toolCall("search_objects", `{"object_type": "Order", `+arguments+`}`).as(lead)).body
	}
	want := search(`"limit": 2, "fields": ["customer.tier"], "filter": {"total": {"gt": 100}}`)
	contains(t, want, `"properties":{"tier":"gold"}`)
	for _, arguments := range []string{
		`"limit": 2.0, "fields": "customer.tier", "filter": {"total": {"gt": 100}}, "vector": [ ], "text": "", "order_by": [], "search_fields": ""`,
		`"limit": "2", "fields": "[\"customer.tier\"]", "filter": "{\"total\": {\"gt\": 100}}", "vector": "[]", "cursor": ""`,
	} {
		equal(t, arguments, search(arguments), want)
	}
	for _, arguments := range []string{`"limit": 2.5`, `"filter": "{\"region\": \"KR\", \"region\": \"US\"}"`, `"filter": "gold"`} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("search_objects", `{"object_type": "Order", `+arguments+`}`).as(lead))
	}
}

func TestDescriptionsLeaveOutActionsThatCanNeverBeTaken(t *testing.T) {
	s := startRail(t, map[string]string{
		"actions/weigh.yaml": weighWagon,
		"policies/weigh.rego": `package ontic.action
			default weighs := false
			weighs if "weigher" in input.actor.roles
			allow if { weighs; startswith(input.action.name, "record_"); count(input.params.axles) < 9 }
			deny contains "SUSPENDED" if "suspended" in input.actor.roles`,
	})
	for roles, want := range map[string]string{
		"dispatcher":           "flag_wagon reroute_shipment",
		"dispatcher weigher":   "flag_wagon record_the_weight_that_the_weighbridge_has_measured reroute_shipment",
		"dispatcher suspended": "",
	} {
		token := s.token(dataset.Grant{Actor: "a", Roles: strings.Fields(roles), Attributes: map[string]json.RawMessage{"delayLimit": []byte("4")}})
		described := decode[tools.Ontology](t, s.expect(http.StatusOK, toolCall("describe_ontology", "").as(token)).body)
		var names []string
		for _, action := range described.Actions {
			names = append(names, action.Name)
		}
		equal(t, roles, strings.Join(names, " "), want)
		equal(t, "the last type", described.Types[len(described.Types)-1].Name, "ActionRequest")
	}
}

func TestPathsHintsAndCandidatesObeyTheReadPolicy(t *testing.T) {
	s, lead := startCommerce(t)
	s.expect(http.StatusOK, request{method: "POST", path: d + "/objects", contentType: "application/json", body: `{"edits": [
		{"type": "Customer", "id": "twin-1", "properties": {"name": "Yun Twin", "region": "KR", "tier": "gold", "riskFlags": ["chargeback"]}},
		{"type": "Customer", "id": "twin-2", "properties": {"name": "Yun Twin", "region": "KR", "tier": "silver"}},
		{"type": "Customer", "id": "twin-3", "properties": {"name": "Far Away", "region": "US", "tier": "gold"}}]}`})
	for _, c := range []struct{ tool, arguments, shown, hidden string }{
		{"resolve_entity", `{"object_type": "Customer", "text": "Yun Twin"}`, `"tier":"silver"`, "chargeback"},
		{"search_objects", `{"object_type": "Customer", "filter": {"name": ["far away", "yun twin"]}}`, "Yun Twin", "Far Away"},
		{"search_objects", `{"object_type": "Customer", "filter": {"id": ["TWIN-1", "TWIN-3"]}}`, "twin-1", "twin-3"},
		{"search_objects", `{"object_type": "Order", "fields": ["customer.customerOf.total"], "limit": 50}`, "ord-4821", "ord-7310"},
	} {
		contains(t, s.expect(http.StatusOK, toolCall(c.tool, c.arguments)).body, c.hidden)
		answer := s.expect(http.StatusOK, toolCall(c.tool, c.arguments).as(lead)).body
		contains(t, answer, c.shown)
		equal(t, c.arguments+" shows "+c.hidden, strings.Contains(answer, c.hidden), false)
	}
}
