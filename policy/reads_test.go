package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/onticdb/ontic/policy"
)

// Each of these reads the input in a way of its own, and tells what it found.
var readingRules = []string{
	`deny contains json.marshal(input.a)`,
	`deny contains json.marshal(input.a.b)`,
	`deny contains json.marshal([input.a.a, input.b.b])`,
	`deny contains json.marshal(input.a[0])`,
	`deny contains json.marshal(input["a"][input.b])`,
	`deny contains json.marshal(input[input.b].a)`,
	`deny contains json.marshal(object.get(input, ["a", "b"], 0))`,
	`deny contains json.marshal(x.a) if x := input`,
	`deny contains json.marshal(v) if some v in input.b`,
	`deny contains "absent" if not input.a.a`,
	`deny contains $"{input.b.a}"`,
	`deny contains "all" if every v in input.a { v == input.b }`,
	`deny contains json.marshal({k: 1 | input.a[k]})`,
	`deny contains json.marshal([input.actor.attributes, input.a.b])`,
	"import input.a as first\ndeny contains json.marshal(first.b)",
	"import input as whole\ndeny contains json.marshal(whole.b)",
	"deny contains json.marshal(f(1))\nf(n) := 0 if n == 2\nelse := input.b",
	"deny contains json.marshal(x) if x := inner with input.c as input.a\ninner := input.c.a",
}

// randomValue returns one of few values, in the forms that callers pass.
func randomValue(r *rand.Rand, depth int) any {
	switch n := r.IntN(8); {
	case n < 4 && depth > 0:
		object := randomObject(r, depth-1)
		if text, err := json.Marshal(object); n == 0 && err == nil {
			return json.RawMessage(text)
		}
		return object
	case n == 4 && depth > 0:
		return []any{randomValue(r, 0)}
	default:
		return []any{"a", "b", "1", 1, json.Number("1.5"), false, nil}[r.IntN(7)]
	}
}

func randomObject(r *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for _, name := range []string{"a", "b"} {
		if r.IntN(4) > 0 {
			object[name] = randomValue(r, depth)
		}
	}
	return object
}

func TestKeptDecisionsEqualFreshOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 11))
	for _, rule := range readingRules {
		bundle := mustCompile(t, "package ontic.action\n"+rule)
		for range 300 {
			actor, facts := korean(), randomObject(r, 1)
			actor.Attributes["level"] = fmt.Append(nil, r.IntN(2))
			kept := bundle.Decide(t.Context(), policy.Action, actor, facts)
			if fresh := bundle.DecideAfresh(t.Context(), policy.Action, actor, facts); fmt.Sprint(kept) != fmt.Sprint(fresh) {
				t.Fatalf("%s\non %v: got %v, want %v", rule, facts, kept, fresh)
			}
			if other := bundle.Decide(t.Context(), policy.Approval, actor, facts); other.Reasons[0] != policy.ReasonNoRule {
				t.Fatalf("another question got %v", other)
			}
		}
	}
}

func TestWhatNoRuleMayReadChangesNoDecision(t *testing.T) {
	r, dropped := rand.New(rand.NewPCG(7, 3)), 0
	for _, rule := range readingRules {
		bundle := mustCompile(t, "package ontic.action\n"+rule)
		for range 50 {
			whole, part, other := randomObject(r, 1), map[string]any{}, randomValue(r, 1)
			for name, value := range whole {
				if bundle.MayRead("a", name) {
					part[name] = value
				} else {
					dropped++
				}
			}
			want := bundle.DecideAfresh(t.Context(), policy.Action, korean(), map[string]any{"a": whole, "b": other})
			got := bundle.DecideAfresh(t.Context(), policy.Action, korean(), map[string]any{"a": part, "b": other})
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%s\non %v: got %v from %v, want %v", rule, whole, got, part, want)
			}
		}
	}
	if dropped == 0 {
		t.Error("every rule may read everything")
	}
}
