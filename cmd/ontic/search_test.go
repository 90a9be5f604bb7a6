package main

import (
	"fmt"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
)

func TestSearchTools(t *testing.T) {
	d := startDemo(t)
	lead := d.overREST(d.token("lead", "support-lead", "KR", 25))
	find := func(text string) []objects.Object {
		return ask[objects.Page](lead, "search_objects", fmt.Sprintf(`{"object_type": "Customer", "text": %q}`, text)).Objects
	}
	expect(t, "found by a typo", find("hanuelbit")[0].ID, "cus-1042")
	expect(t, "found by a hidden property", len(find("chargeback")), 0)
	lead.refused(fault.InvalidArguments, "search_objects", `{"object_type": "Customer", "vector": "[1]"}`)

	resolve := func(text string) objects.Resolution {
		return ask[objects.Resolution](lead, "resolve_entity", fmt.Sprintf(`{"object_type": "Order", "text": %q}`, text))
	}
	expect(t, "a number", resolve("order 4821").Object.ID, "ord-4821")
	expect(t, "a region", resolve("KR").Status, objects.Ambiguous)
	expect(t, "an order abroad", resolve("order 7310").Status, objects.Unresolved)

	for mention, want := range map[string]policy.Outcome{
		"": policy.Allow, "ord-4821": policy.Allow, "order 4821": policy.Allow,
		"KR": policy.NeedsApproval, "order 4852": policy.NeedsApproval, "the late one": policy.NeedsApproval,
	} {
		proposal := fmt.Sprintf(`{"dry_run": true, "mention": %q, %s`, mention, expedite("ord-4821", 1, "two_day", "key")[1:])
		expect(t, "the decision for "+mention, ask[actions.Request](lead, "propose_action", proposal).Decision.Outcome, want)
	}
	lead.refused(fault.InvalidArguments, "propose_action", `{"match_confidence": 1, `+expedite("ord-4821", 1, "two_day", "key")[1:])
	lead.refused(fault.NotFound, "propose_action", `{"mention": "7310", `+expedite("ord-7310", 1, "two_day", "key")[1:])
}
