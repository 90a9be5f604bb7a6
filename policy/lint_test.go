package policy_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

const (
	wardShapes = `PREFIX : <urn:ward:> PREFIX sh: <http://www.w3.org/ns/shacl#>
:S sh:targetClass :Bed ; sh:property [ sh:path :ward ], [ sh:path :note ], [ sh:path :next ; sh:class :Bed ] .`
	wardContract = `name: assign_bed
version: 1
targets: [Bed]
input: {type: object, properties: {days: {type: integer}, who: {type: object, properties: {name: {type: string}}}, extra: {type: object}}}
reads: [":ward", ":next"]
modifies: {Bed: [note]}
context: SELECT (3 AS ?cost) {}
effects: INSERT { $this :note "taken" } WHERE {}`
)

// wardPackage has a file a.rego, b.rego and so on for each part of some Rego between "---".
func wardPackage(t *testing.T, rego string, otherFiles ...string) *ontology.Package {
	t.Helper()
	files := fstest.MapFS{"shapes.ttl": {Data: []byte(wardShapes)}, "actions/assign.yaml": {Data: []byte(wardContract)}}
	for i, text := range strings.Split(rego, "\n---\n") {
		if text != "" {
			files[fmt.Sprintf("policies/%c.rego", 'a'+i)] = &fstest.MapFile{Data: []byte("package " + text)}
		}
	}
	for _, name := range otherFiles {
		files[name] = &fstest.MapFile{Data: []byte("package ontic.read")}
	}
	pkg, err := ontology.ReadFS(files)
	require.NoError(t, err)
	return pkg
}

func TestAPolicyWithAPartThatHasNoEffectIsRefused(t *testing.T) {
	const (
		deny           = "ontic.action\ndeny contains \"X\" if "
		approve        = "ontic.approval\nallow if "
		noApproverRole = "input.approvers[_].role is never defined here: input.approvers[_] has attributes, id, roles"
		noRole         = "input.actor.role is never defined here: input.actor has attributes, id, roles"
	)
	for rego, want := range map[string]string{
		"ontic.read\nhidden contains 1":                 "a:2: the rule hidden has no effect: no rule uses it, and package ontic.read is asked only for allow, hide, graphs; correct its name, use it or remove it",
		"ontic.approval\nneeds_approval contains \"X\"": "a:2: the rule needs_approval has no effect: no rule uses it, and package ontic.approval is asked only for allow, deny, allow_hidden_changes; correct its name, use it or remove it",
		"action\ndeny contains \"X\"\nspare := 1":       `a:2: the rule deny has no effect in package action: write "package ontic.action"`,
		"ontc.read\nhide contains 1\ntest_a if hide":    `a:2: the rule hide has no effect in package ontc.read: write "package ontic.read"`,
		"ontc.reads\nhide contains 1":                   "a:2: the rule hide has no effect: no rule uses it, and package ontc.reads is not asked; correct the package, or use, rename or remove the rule",
		"ontic.read_test\nhide contains 1":              "a:2: the rule hide has no effect: no rule uses it, and package ontic.read_test is not asked; correct the package, or use, rename or remove the rule",
		"ontic.action\ndeny if input.params.days > 5":   `a:2: deny must be a set, or the policy fails: write "deny contains ..."`,
		"ontic.action\nallow contains true":             `a:2: allow must be true or false, or it allows nothing: write "allow if ..."`,

		deny + "input.param.n > 5":                        "a:2: input.param is never defined here: input has action, actor, context, match, object, params, stage",
		deny + "input.object.held":                        "a:2: input.object.held is never defined here: input.object has id, links, properties, type, version",
		deny + `input.action == "a"`:                      `a:2: input.action == "a" can never hold: the input has another type there`,
		deny + "input.actor.roles.intern":                 "a:2: input.actor.roles.intern is never defined here: input.actor.roles is an array",
		"ontic.tools\ntoolsets contains input.params.x":   "a:2: input.params is never defined here: input has actor",
		"ontic.audit\nallow if input.event.actor.id":      "a:2: input.event.actor.id is never defined here: input.event.actor has no members",
		deny + "input.params.day > 5":                     "a:2: input.params.day is never defined here: input.params has days, extra, who",
		deny + "input.params.who.nam":                     "a:2: input.params.who.nam is never defined here: input.params.who has name",
		deny + "input.context.price > 5":                  "a:2: input.context.price is never defined here: input.context has cost",
		deny + "input.object.properties.note":             "a:2: input.object.properties.note is never defined here: input.object.properties has ward, as it holds only the fields that a contract lists under reads",
		deny + "input.object.links.next.id":               "a:2: input.object.links.next.id is never defined here: input.object.links.next has no members",
		deny + `input.action.name == "assign_bd"`:         `a:2: input.action.name is never "assign_bd": choose from assign_bed`,
		deny + `input.object.type in {"bed"}`:             `a:2: input.object.type is never "bed": choose from Bed`,
		"ontic.approval\nallow if input.verb != \"deny\"": `a:2: input.verb is never "deny": choose from approve, reject, settle`,

		deny + "not input.actor.role":                                                     "a:2: " + noRole,
		deny + `object.get(input, ["actor", "role"], "") == "a"`:                          "a:2: " + noRole,
		deny + "{ me := input.actor; me.role }":                                           "a:2: " + noRole,
		deny + "count([r | some r in input.actor.role]) > 0":                              "a:2: " + noRole,
		deny + "{ every r in input.actor.role { r == 1 } }":                               "a:2: " + noRole,
		deny + "{ every r in [1] { r == input.actor.role } }":                             "a:2: " + noRole,
		deny + "me.role\nme := input.actor":                                               "a:2: " + noRole,
		deny + "f(input.actor)\nf(x) if x.role":                                           "a:3: " + noRole,
		deny + "f(input).role\nf(x) := x.actor":                                           "a:2: " + noRole,
		deny + "f\nf := 1 if false\nelse := input.actor.role":                             "a:4: " + noRole,
		"ontic.audit\nimport input.actor as me\nallow if \"a\" in me.role":                "a:3: " + noRole,
		deny + "data.lib.intern\n---\nlib\nintern if input.actor.role == \"intern\"":      "b:2: " + noRole,
		"ontic.read\nimport data.lib\ngraphs contains lib.g\n---\nlib\ng := input.params": "b:2: input.params is never defined here: input has actor",

		approve + "{ some a in input.approvers; a.role }":     "a:2: " + noApproverRole,
		approve + "{ every a in input.approvers { a.role } }": "a:2: " + noApproverRole,
		approve + "input.approvers[0].role":                   "a:2: " + noApproverRole,
		approve + `input.approvers[_] == "kim"`:               `a:2: input.approvers[_] == "kim" can never hold: the input has another type there`,

		deny + "data.lib.intren\n---\nlib\nintern := true": "a:2: data.lib.intren is never defined: no rule of the policy has that name",
		deny + "data.blocked[input.actor.id]":              "a:2: data.blocked is never defined: no rule of the policy has that name",
		"ontic.read\nhidden contains 1\ngraphs contains input.actor.role": "a:2: the rule hidden has no effect: no rule uses it, and package " +
			"ontic.read is asked only for allow, hide, graphs; correct its name, use it or remove it\na:3: " + noRole,
	} {
		pkg := wardPackage(t, rego)
		_, err := policy.Compile(pkg)
		if !fault.Is(err, fault.SyntaxError) {
			t.Errorf("%s: got %v", rego, err)
		} else if got := regexp.MustCompile(`policies/(.)\.rego(:\d+):\d+`).ReplaceAllString(err.Error(), "$1$2"); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", rego, got, want)
		}
		_, err = policy.CompileStored(pkg)
		require.NoError(t, err, rego)
	}
}

func TestAFileInPoliciesThatIsNotReadIsRefused(t *testing.T) {
	for _, rego := range []string{"", "ontic.action\nallow := true"} {
		pkg := wardPackage(t, rego, "policies/read.rego.txt", "policies/README.md")
		_, err := policy.Compile(pkg)
		require.EqualError(t, err, "policies/read.rego.txt: the file is no part of the policy: name it .rego to have it read, .md if it is a note, or move it out of policies/")
		_, err = policy.CompileStored(pkg)
		require.NoError(t, err)
	}
}

func TestHarmlessPoliciesCompile(t *testing.T) {
	for _, rego := range []string{
		`ontic.approval
		default allow := false
		allow if { near(input.requester); input.verb == "approve"; input.object.links.next[0] == input.context.cost }
		near(other) if other.attributes.region == input.actor.attributes.region
		deny contains "X" if { some role in input.actor.roles; role == input.params.extra.role; input.match.confidence < 1 }
		deny contains "Z" if { some earlier in input.approvers; "doctor" in earlier.roles; earlier.attributes.ward == earlier.id }
		deny contains "Y" if input.action.name in {"assign_bed", "long_retired"}
		fixture := {"made": "up"}
		test_denies if not allow with input as fixture with data.other as input.anything
		todo_test_more if false`,
		"ontic.action\nallow if data.lib.who.id\n---\nontic.approval\nallow if data.lib.who.id\n---\nlib\nwho := object.get(input, \"requester\", input.actor)\nspare := input.x",
		"ontic.action\nallow if { named(input.actor); named(input.params.who) }\nnamed(x) if x.id\nnamed(x) if x.name",
		"ontic.approval\nallow if data.lib.lead with input as input.requester\n---\nlib\nlead if \"lead\" in input.roles",
		"ontic.action\nallow if data.lib.on with data.switch as true\n---\nlib\non if data.switch",
		"ontic.action\nallow if data.lib[input.actor.id].ok\n---\nlib.kim\nok := true",
		"ontic.action\nallow if data.shared.action.allow\n---\nshared.action\nallow := true",
		"ontic.action\nallow if { some key, _ in input.params; input.params[key].any }",
		"ontic.action\nallow := true\n---\nontic.action_test\nimport data.ontic.action\ntest_allows if action.allow",
	} {
		_, err := policy.Compile(wardPackage(t, rego))
		require.NoError(t, err, rego)
	}
}

func TestRegoTestsAreRun(t *testing.T) {
	pkg := wardPackage(t, `ontic.action
allow if input.params.days < 5
test_short if allow with input as {"params": {"days": 1}}
test_short if allow with input as {"params": {"days": 9}}
test_cases[name] if { some name, days in {"one": 1, "nine": 9}; allow with input.params.days as days }
test_error if 1 / count([]) == 1
todo_test_later if false
test_slow if { n := split(sprintf("%0900d", [0]), ""); some a in n; some b in n; some c in n; concat(a, [b, c]) == "" }`)
	outcomes, err := policy.RunTests(t.Context(), pkg)
	require.NoError(t, err)
	var got []string
	for _, o := range outcomes {
		got = append(got, fmt.Sprintf("%d %s %t", o.Line, o.Name, o.Failed()))
	}
	require.Equal(t, []string{
		"3 ontic.action.test_short false", "4 ontic.action.test_short#01 true", "5 ontic.action.test_cases true",
		"6 ontic.action.test_error true", "7 ontic.action.todo_test_later false", "8 ontic.action.test_slow true",
	}, got)
	require.Equal(t, "it is not true for nine", outcomes[2].Problem)
	require.Contains(t, outcomes[3].Problem, "divide by zero")

	_, err = policy.RunTests(t.Context(), wardPackage(t, "lib\ntest_clock if time.now_ns() > 0"))
	require.ErrorContains(t, err, "time.now_ns is not allowed")

	// A test replaces the whole input, which must not make every decision depend on all of it.
	bundle, err := policy.Compile(pkg)
	require.NoError(t, err)
	require.True(t, bundle.MayRead("params", "days"))
	require.False(t, bundle.MayRead("object"))
}
