package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

func TestHidingAPropertyThatTheOntologyLacksIsAnError(t *testing.T) {
	for _, rule := range []string{
		`hide contains {"type": "Customer", "property": "http://example.org/NAME"} if input.actor.attributes.temporary`,
		`hide contains {"type": "*", "property": "http://example.org/NAME"}`,
		`hide contains {"type": t, "property": "http://example.org/NAME"} if { some t in input.actor.attributes.types }`,
		`hide contains {"type": "Customer", "property": p} if { input.actor.attributes.temporary; some p in {"note", "http://example.org/NAME"} }`,
		`hide contains {"type": "Customer", "property": concat("", ["http://example.org/", "NAME"])} if "clerk" in input.actor.roles`,
	} {
		for name, known := range map[string]bool{"risk": true, "score": true, "risks": false} {
			pkg, err := policytest.Package(ontology.Enforce, "package ontic.read\n"+strings.ReplaceAll(rule, "NAME", name))
			if err != nil {
				t.Fatal(err)
			}
			_, err = policy.Compile(pkg)
			if known != (err == nil) || err != nil && !strings.Contains(err.Error(), "p.rego:2:1: hide names <http://example.org/risks>") {
				t.Errorf("%s with %s: %v", rule, name, err)
			}
			if _, err := policy.CompileStored(pkg); err != nil {
				t.Errorf("%s with %s, once installed: %v", rule, name, err)
			}
		}
	}
}

func TestANumberIsNotOrderedAgainstText(t *testing.T) {
	for _, rule := range []string{"allow if 42 <= input.actor.attributes.limit", "allow := input.actor.attributes.limit > 42", "allow if not 42 >= input.actor.attributes.limit"} {
		bundle := mustCompile(t, "package ontic.action\n"+rule)
		for limit, want := range map[string]string{`50`: "", `25`: "NO_RULE", `"25"`: "POLICY_ERROR", `null`: "POLICY_ERROR"} {
			actor := &policy.Actor{Attributes: map[string]json.RawMessage{"limit": []byte(limit)}}
			if got := strings.Join(bundle.Decide(t.Context(), policy.Action, actor, nil).Reasons, " "); got != want {
				t.Errorf("%s with the limit %s: %q, want %q", rule, limit, got, want)
			}
		}
	}
}

func TestAMisspeltIRIThatOnlySomeActorMeetsShowsThemNothing(t *testing.T) {
	pkg, err := policytest.Package(ontology.Enforce, `package ontic.read
secrets := {"http://example.org/risks"}
allow contains {"type": "Customer"}
hide contains {"type": "*", "property": p} if { input.actor.attributes.region == "KR"; some p in secrets }`)
	require.NoError(t, err)
	bundle, err := policy.Compile(pkg)
	require.NoError(t, err)
	if _, err := bundle.View(t.Context(), korean()); err == nil || !strings.Contains(err.Error(), "risks>") {
		t.Errorf("got %v", err)
	}
}

func TestATestDoesNotExcuseAMisspeltRule(t *testing.T) {
	pkg, err := policytest.Package(ontology.Enforce, "package ontic.read\n"+`hidden contains {"type": "Memo"}`+"\ntest_memos if count(hidden) == 1")
	if err == nil {
		_, err = policy.Compile(pkg)
	}
	if err == nil || !strings.Contains(err.Error(), "the rule hidden has no effect") {
		t.Errorf("got %v", err)
	}
}
