package contracts_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
)

const (
	doorShapes = `PREFIX d: <https://example.org/door#> PREFIX sh: <http://www.w3.org/ns/shacl#>
d:Shape sh:targetClass d:Door ; sh:property [ sh:path d:colour ], [ sh:path d:locked ], [ sh:path d:code ] .
d:Coded sh:property [ sh:path d:code ; sh:minCount 1 ] .`
	paint = `name: paint
version: 1
targets: [Door]
input: {type: object, required: [colour], properties: {colour: {type: string}, note: {type: string}}}
reads: [d:colour, d:locked]
modifies: {Door: [colour]}
preconditions:
  - {name: unlocked, ask: 'ASK { $this d:locked false }'}
context: SELECT (3 AS ?cost) {}
approval: {when: cost > actor.limit}
effects: INSERT { $this d:colour $colour } WHERE {}
`
)

func compile(t *testing.T, contract string) (*contracts.Set, error) {
	t.Helper()
	pkg, err := ontology.ReadFS(fstest.MapFS{
		"ontic.yaml": {Data: []byte("name: doors")}, "shapes.ttl": {Data: []byte(doorShapes)}, "actions/paint.YAML": {Data: []byte(contract)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return contracts.Compile(pkg)
}

func TestIllFormedContractsAreRefused(t *testing.T) {
	const ask = "ASK { $this d:locked false }"
	for _, c := range []struct{ old, new, want string }{
		{"preconditions:", "precondition:", `unknown key "precondition"`},
		{"name: unlocked,", "name: unlocked, mesage: x,", `unknown key "mesage"`},
		{"targets: [Door]", "targets: [Dor]", "no object type"},
		{"note: {type: string}", "note: {$ref: 'other.json'}", "only to its own parts"},
		{"note:", "this:", "the name this is taken"},
		{ask, "ASK { $this d:code 1 }", "not listed under reads"},
		{ask, "ASK { FILTER EXISTS { $this d:locked/d:code 1 } }", "not listed under reads"},
		{ask, "ASK { $this ?p false }", "any predicate"},
		{ask, "ASK { $this !d:locked false }", "any predicate"},
		{ask, "ASK { SERVICE <urn:x> {} }", "SERVICE"},
		{ask, "ASK { FILTER NOT EXISTS { $this d:locked true } }", "a fact is missing"},
		{ask, "ASK { { SELECT ?v { $this d:locked ?v } ORDER BY DESC(?v) LIMIT 1 } FILTER(!?v) }", "a fact is missing"},
		{ask, "ASK { $target d:locked false }", "$target is not bound"},
		{ask, "ASK { $this d:colour $note }", "may have no single value"},
		{"ask: '" + ask + "'", "shape: d:Coded, known: []", "not listed under reads"},
		{"ask: '" + ask + "'", "shape: d:Typo, known: []", "no shape d:Typo"},
		{"cost > actor", "price > actor", "price is not a context column"},
		{"d:colour $colour", "d:locked true", "not listed under modifies"},
		{"WHERE {}", "WHERE { BIND(RAND() AS ?x) }", "random values"},
		{"INSERT { $this d:colour $colour } WHERE {}", "CLEAR ALL", "only DELETE and INSERT"},
		{"effects:", "calls: [{service: s, operation: ../x}]\neffects:", `not "../x"`},
	} {
		_, err := compile(t, strings.Replace(paint, c.old, c.new, 1))
		if !fault.Is(err, fault.InvalidArguments) || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "actions/paint.YAML: ") {
			t.Errorf("%s: want an error with %q, got %v", c.new, c.want, err)
		}
	}
}

func TestApprovalIsNeededUnlessTheRuleIsKnownToBeFalse(t *testing.T) {
	limits := []string{"2.5", "3.0", "1e1", `"10"`, "null", ""}
	for operator, want := range map[string]string{">": "YNNYYY", ">=": "YYNYYY", "<": "NNYYYY", "<=": "NYYYYY", "==": "NYNYYY", "!=": "YNYYYY"} {
		set, err := compile(t, "\ufeff"+strings.NewReplacer(" > ", " "+operator+" ", "\n", "\r\n").Replace(paint))
		if err != nil {
			t.Fatal(err)
		}
		for i, limit := range limits {
			facts := &contracts.ApprovalFacts{
				Context: contracts.Context{"cost": json.RawMessage("3")}, Attributes: map[string]json.RawMessage{"limit": json.RawMessage(limit)},
			}
			if needed := len(set.All()[0].NeedsApproval(facts, false)) > 0; needed != (want[i] == 'Y') {
				t.Errorf("3 %s %s: approval needed is %t", operator, limit, needed)
			}
		}
	}
}
