package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

func TestLintFindsRulesThatCannotTakeEffect(t *testing.T) {
	for rego, want := range map[string]string{
		"ontic.read\nhidden contains 1":                                "2: the rule hidden has no effect: no rule uses it, and package ontic.read is asked only for allow, hide, graphs",
		"ontic.approval\nneeds_approval contains \"X\"":                "2: the rule needs_approval has no effect: no rule uses it, and package ontic.approval is asked only for allow, deny",
		"action\ndeny contains \"X\"\nspare := 1":                      "2: the rule deny has no effect: no rule uses it, and package action is not under ontic",
		"ontic.action\ndeny if input.params.n > 5":                     `2: deny must be a set, or the policy fails: write "deny contains ..."`,
		"ontic.action\ndeny contains \"X\" if input.param.n > 5":       "2: input.param is never defined here: input has action, actor, context, match, object, params, stage",
		"ontic.action\ndeny contains \"X\" if input.object.held":       "2: input.object.held is never defined here: input.object has id, links, properties, type, version",
		"ontic.action\ndeny contains \"X\" if input.action == \"a\"":   `2: input.action == "a" can never hold: the input has another type there`,
		"ontic.audit\nimport input.actor\nallow if \"a\" in actor.rol": "3: input.actor.rol is never defined here: input.actor has attributes, id, roles",
		"ontic.tools\ntoolsets contains input.params.x":                "2: input.params is never defined here: input has actor",
		"ontic.approval\n" + `default allow := false
			allow if { near(input.requester); input.verb == "approve"; input.object.links.a.id == input.context.b[0] }
			near(other) if other.attributes.region == input.actor.attributes.region
			deny contains "X" if { some role in input.actor.roles; role == input.params.role; input.match.confidence < 1 }
			test_denies if not allow`: "",
	} {
		pkg, err := policytest.Package(ontology.Report, "package "+rego)
		require.NoError(t, err)
		warnings, err := policy.Lint(pkg)
		require.NoError(t, err)
		require.Equal(t, want, strings.TrimPrefix(strings.Join(warnings, "\n"), "policies/p.rego:"), rego)
	}
}
