package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/policy"
)

func TestAMissingAttributeIsNoPermission(t *testing.T) {
	const allowed, denied, failed = "allow []", "deny [X]", "deny [POLICY_ERROR]"
	const unallowed = "deny [NO_RULE]"
	for _, c := range []struct{ rules, missing, low, high string }{
		{`deny contains "X" if input.cost > LIMIT`, denied, denied, allowed},
		{`deny contains "X" if not input.cost <= LIMIT`, denied, denied, allowed},
		{`deny contains "X" if LIMIT != 100`, denied, denied, allowed},
		{`deny contains "X" if not LIMIT == 100`, denied, denied, allowed},
		{`deny contains "X" if not LIMIT != 1`, denied, denied, allowed},
		{`deny contains "X" if not LIMIT == input.actor.attributes.other`, denied, denied, denied},
		{`deny contains "X" if not LIMIT in {100}`, denied, denied, allowed},
		{`deny contains "X" if not is_number(LIMIT)`, denied, allowed, allowed},
		{`needs_approval contains "X" if input.cost > LIMIT`, "needs_approval [X]", "needs_approval [X]", allowed},
		{`deny contains sprintf("%v", [LIMIT]) if input.cost > LIMIT`, "deny [null]", "deny [1]", allowed},
		{`deny contains "X" if { limit := LIMIT; input.cost > limit }`, denied, denied, allowed},
		{`deny contains "X" if { all := input.actor.attributes; input.cost > all.limit }`, denied, denied, allowed},
		{`limit := LIMIT | deny contains "X" if input.cost > limit`, denied, denied, allowed},
		{`import input.actor | deny contains "X" if input.cost > actor.attributes.limit`, denied, denied, allowed},
		{`over if input.cost > LIMIT | deny contains "X" if over`, denied, denied, allowed},
		{`reasons contains "X" if input.cost > LIMIT | deny contains r if some r in reasons`, denied, denied, allowed},
		{`over if input.cost > LIMIT | allow if not over`, unallowed, unallowed, allowed},
		{`import future.keywords.not | over if input.cost > LIMIT | allow if not over`, unallowed, unallowed, allowed},
		{`default fine := true | fine := false if input.cost > LIMIT | allow if fine`, unallowed, unallowed, allowed},
		{`faults contains 1 if input.cost > LIMIT | allow if count(faults) == 0`, unallowed, unallowed, allowed},
		{`deny contains "X" if { most := LIMIT * 2; input.cost > most }`, failed, denied, allowed},
		{`over(a, b) if a > b | deny contains "X" if over(input.cost, LIMIT)`, failed, denied, allowed},
		{`over if input.cost > LIMIT | allow if over | deny contains "X" if over`, failed, denied, unallowed},

		// These keep Rego's meaning.
		{`deny contains "X" if LIMIT == 1`, allowed, denied, allowed},
		{`deny contains "X" if { LIMIT; input.cost > LIMIT }`, allowed, denied, allowed},
		{`deny contains "X" if { is_number(LIMIT); input.cost > LIMIT }`, allowed, denied, allowed},
		{`deny contains "X" if LIMIT != null`, allowed, denied, denied},
		{`allow if input.cost < LIMIT`, unallowed, unallowed, allowed},
		{`within if input.cost < LIMIT | deny contains "X" if not within`, denied, denied, allowed},
		{`rights contains 1 if input.cost < LIMIT | deny contains "X" if count(rights) == 0`, denied, denied, allowed},
		{`rights contains 1 if input.cost < LIMIT | deny contains "X" if count(rights) < 1`, denied, denied, allowed},
	} {
		rego := "package ontic.action\n" + strings.NewReplacer("LIMIT", "input.actor.attributes.limit", " | ", "\n").Replace(c.rules)
		if !strings.Contains(rego, "allow") {
			rego += "\nallow := true"
		}
		bundle := mustCompile(t, rego)
		for limit, want := range map[string]string{"": c.missing, "1": c.low, "100": c.high} {
			actor := &policy.Actor{ID: "ann"}
			if limit != "" {
				actor.Attributes = map[string]json.RawMessage{"limit": []byte(limit)}
			}
			d := bundle.Decide(t.Context(), policy.Action, actor, map[string]any{"cost": 10})
			require.Equal(t, want, fmt.Sprint(d.Outcome, " ", d.Reasons), "%s with the limit %q: %v", c.rules, limit, d.Cause)
		}
	}
}

func TestAHideRuleHoldsForAnActorWithoutTheAttribute(t *testing.T) {
	const all = "package ontic.read\n" + `allow contains {"type": "*"}` + "\n"
	open, bundle := mustCompile(t, all), mustCompile(t, all+`hide contains {"type": "Order"} if input.actor.attributes.clearance < 3`)
	hidden := func(attributes map[string]json.RawMessage) bool {
		gains, err := policy.Gains(t.Context(), bundle, open, &policy.Actor{ID: "ann", Attributes: attributes})
		require.NoError(t, err)
		return len(gains) > 0
	}
	require.True(t, hidden(nil))
	require.False(t, hidden(map[string]json.RawMessage{"clearance": []byte("3")}))
}
