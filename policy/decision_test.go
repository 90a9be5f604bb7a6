package policy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

func compile(rego string) (*policy.Bundle, error) {
	pkg, err := policytest.Package(ontology.Report, rego)
	if err != nil {
		return nil, err
	}
	return policy.Compile(pkg)
}

// mustCompile leaves out the checks of a new policy, so that tests of evaluation can make up their input.
func mustCompile(t testing.TB, rego string) *policy.Bundle {
	t.Helper()
	pkg, err := policytest.Package(ontology.Report, rego)
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := policy.CompileStored(pkg)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

const actionRego = `package ontic.action
allow if "lead" in input.actor.roles
deny contains "WRONG_REGION" if not input.region == input.actor.attributes.region
needs_approval contains "OVER_LIMIT" if not within_limit
within_limit if input.cost <= input.actor.attributes.limit
deny contains "NEVER" if 1 / input.divisor == 2
deny contains input.code
`

func TestDecisions(t *testing.T) {
	type facts = map[string]any
	bundle, lead := mustCompile(t, actionRego), korean("lead")
	for _, c := range []struct {
		actor *policy.Actor
		facts facts
		want  string
	}{
		{lead, facts{"region": "KR", "cost": 18}, "allow []"},
		{lead, facts{"region": json.RawMessage(`"KR"`), "cost": json.Number("25.01")}, "needs_approval [OVER_LIMIT]"},
		{lead, facts{"region": "KR"}, "needs_approval [OVER_LIMIT]"},
		{lead, facts{"region": "US", "cost": 42}, "deny [WRONG_REGION]"},
		{korean(policy.RoleAdmin), facts{"region": "KR", "cost": 1, "actor": lead}, "deny [NO_RULE]"},
		{lead, facts{"region": "KR", "cost": 1, "divisor": 0}, "deny [POLICY_ERROR]"},
		{lead, facts{"region": "KR", "cost": 1, "code": 7}, "deny [POLICY_ERROR]"},
		{lead, facts{"region": "KR", "cost": make(chan int)}, "deny [POLICY_ERROR]"},
	} {
		d := bundle.Decide(t.Context(), policy.Action, c.actor, c.facts)
		if got := fmt.Sprint(d.Outcome, " ", d.Reasons); got != c.want || d.PolicyVersion != bundle.Version() {
			t.Errorf("%v: got %s (%v), want %s", c.facts, got, d.Cause, c.want)
		}
	}
	for reason, b := range map[string]*policy.Bundle{policy.ReasonNoRule: bundle, policy.ReasonNoPolicy: mustCompile(t, "")} {
		if d := b.Decide(t.Context(), policy.Approval, lead, nil); d.Outcome != policy.Deny || d.Reasons[0] != reason {
			t.Errorf("got %v, want a denial for %s", d, reason)
		}
	}
	if bundle.Version() == mustCompile(t, actionRego+"\n# changed").Version() {
		t.Error("the version does not follow the Rego")
	}
}

func TestADecisionEndsAtItsDeadline(t *testing.T) {
	bundle := mustCompile(t, `package ontic.action
allow := true
deny contains "X" if { some a in input.n; some b in input.n; some c in input.n; a + b + c < 0 }`)
	d := bundle.Decide(t.Context(), policy.Action, korean(), map[string]any{"n": make([]int, 5000)})
	if d.Outcome != policy.Deny || d.Reasons[0] != policy.ReasonError {
		t.Errorf("got %v", d)
	}
}

func TestANumberThatRegoCannotHoldIsDenied(t *testing.T) {
	bundle := mustCompile(t, "package ontic.action\nallow := true\ndeny contains \"X\" if input.n.cost > 25")
	for _, number := range []string{"1e99999", "1e-9999999", "1e999999999999"} {
		d := bundle.Decide(t.Context(), policy.Action, korean(), map[string]any{"n": json.RawMessage(`{"cost": ` + number + "}")})
		if d.Outcome != policy.Deny || d.Reasons[0] != policy.ReasonError {
			t.Errorf("%s: got %v", number, d)
		}
	}
}

func TestToolsets(t *testing.T) {
	names, defined, err := mustCompile(t, "package ontic.tools\ntoolsets contains role if some role in input.actor.roles").Toolsets(t.Context(), korean("b", "a"))
	if err != nil || !defined || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("got %v, %t, %v", names, defined, err)
	}
	if _, defined, _ := mustCompile(t, actionRego).Toolsets(t.Context(), korean()); defined {
		t.Error("a policy without the rule assigns toolsets")
	}
}

func TestABadPolicyIsLocated(t *testing.T) {
	for rego, want := range map[string]string{
		"package ontic.action\nallow if { )":                                                "unexpected",
		"package ontic.action\nallow if http.send({})":                                      "http.send is not allowed",
		"package ontic.action\nallow if time.now_ns() > 0":                                  "time.now_ns is not allowed",
		"package ontic.action\nallow if crypto.x509.parse_and_verify_certificates(\"\")":    "is not allowed",
		"package ontic.action\nallow if x > 1":                                              "unsafe",
		"\npackage ontic.actions":                                                           "never asked",
		"package ontic.read\nallow contains {\"type\": \"Ordr\", \"filter\": input.actor}":  "Order",
		"package ontic.read\nhide contains {\"type\": \"Customer\", \"property\": \"rsk\"}": "risk",
		"package ontic.read\nhide contains {\"type\": \"*\", \"property\": \"ex:risk\"}":    "full IRI",
	} {
		_, err := compile(rego)
		if !fault.Is(err, fault.SyntaxError) || !strings.HasPrefix(err.Error(), "policies/p.rego:2:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want line 2 and %q", rego, err, want)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	bundle, actor, facts := mustCompile(b, actionRego), korean("lead"), map[string]any{"region": "KR", "cost": 18}
	b.ReportAllocs()
	b.Run("kept", func(b *testing.B) {
		for b.Loop() {
			bundle.Decide(b.Context(), policy.Action, actor, facts)
		}
	})
	b.Run("afresh", func(b *testing.B) {
		for b.Loop() {
			bundle.DecideAfresh(b.Context(), policy.Action, actor, facts)
		}
	})
}

func TestBuiltinsSeeTheWholeInputAsJSON(t *testing.T) {
	bundle := mustCompile(t, "package ontic.action\ndeny contains json.marshal(input)")
	actor := &policy.Actor{ID: "a", Roles: []string{"r"}, Attributes: map[string]json.RawMessage{"sites": []byte(`["x"]`)}}
	d := bundle.Decide(t.Context(), policy.Action, actor, map[string]any{"context": map[string]any{"tags": []any{json.RawMessage("1.5")}}})
	const want = `{"actor":{"attributes":{"sites":["x"]},"id":"a","roles":["r"]},"context":{"tags":[1.5]}}`
	if !slices.Equal(d.Reasons, []string{want}) {
		t.Errorf("got %v (%v), want %s", d.Reasons, d.Cause, want)
	}
}

func TestObjectBuiltinsWorkOnTheInput(t *testing.T) {
	facts := map[string]any{"o": map[string]any{"a": 1, "in": map[string]any{"b": json.RawMessage(`"x"`)}}}
	for _, test := range []string{
		`input.o == {"a": 1, "in": {"b": "x"}}`,
		`input.o["in"] in {{"b": "x"}}`,
		`object.union(input.o, {"in": {"c": 2}})["in"] == {"b": "x", "c": 2}`,
		`object.union_n([input.o, {"in": {"c": 2}}])["in"] == {"b": "x", "c": 2}`,
		`object.filter(input.o, ["a"]) == object.remove(input.o, ["in"])`,
		`object.get(input, ["o", "in", "b"], "") == "x"`,
		`object.subset(input.o, {"in": {"b": "x"}})`,
		`object.keys(input.o) == {name | some name, _ in input.o}`,
		`count([path | walk(input.o, [path, _])]) == 4`,
		`sprintf("%v", [input.o["in"]]) == "{\"b\": \"x\"}"`,
	} {
		if d := mustCompile(t, "package ontic.action\nallow if "+test).Decide(t.Context(), policy.Action, korean("lead"), facts); d.Outcome != policy.Allow {
			t.Errorf("%s: got %v (%v)", test, d.Reasons, d.Cause)
		}
	}
}
