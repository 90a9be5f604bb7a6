package reason

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
)

func TestInference(t *testing.T) {
	type step struct {
		deleted, inserted string
		want              []string
	}
	tests := []struct {
		name, rules string
		rdfs        bool
		steps       []step
	}{
		{
			name:  "triples that support only each other go together",
			rules: `[] sh:targetSubjectsOf :knows ; sh:rule [ sh:subject [ sh:path :knows ] ; sh:predicate :knows ; sh:object sh:this ] .`,
			steps: []step{
				{"", ":a :knows :b .", []string{":b :knows :a"}},
				{"", ":b :knows :a .", nil},
				{":a :knows :b .", "", []string{":a :knows :b"}},
				{":b :knows :a .", "", nil},
			},
		},
		{
			name: "a triple stays while any support does", rdfs: true,
			steps: []step{
				{"", ":p rdfs:domain :C . :C rdfs:subClassOf :D . :a :p 1 , 2 .", []string{":a rdf:type :C", ":a rdf:type :D"}},
				{":a :p 1 .", "", []string{":a rdf:type :C", ":a rdf:type :D"}},
				{":C rdfs:subClassOf :D .", "", []string{":a rdf:type :C"}},
				{":a :p 2 .", "", nil},
			},
		},
		{
			name: "a sum waits for the rule that it sums",
			rules: `[] sh:targetSubjectsOf :line ; sh:rule [ sh:construct """CONSTRUCT { $this :total ?t }
					WHERE { SELECT $this (SUM(?c) AS ?t) { $this :line/:cost ?c } GROUP BY $this }""" ] .
				[] sh:targetSubjectsOf :price ; sh:rule [ sh:construct "CONSTRUCT { $this :cost ?c } WHERE { $this :price ?p BIND (2 * ?p AS ?c) }" ] .`,
			steps: []step{
				{"", ":o :line :k , :l . :k :price 1 .", []string{`:k :cost "2"^^xsd:integer`, `:o :total "2"^^xsd:integer`}},
				{"", ":l :price 2 .", []string{`:k :cost "2"^^xsd:integer`, `:l :cost "4"^^xsd:integer`, `:o :total "6"^^xsd:integer`}},
			},
		},
		{
			name: "a default gives way to a value",
			rules: `[] sh:targetClass :C ;
				sh:rule [ sh:order 2 ; sh:construct "CONSTRUCT { $this :size :small } WHERE { FILTER NOT EXISTS { $this :size ?s } }" ] ,
					[ sh:order 1 ; sh:condition [ sh:class :Big ] ; sh:subject sh:this ; sh:predicate :size ; sh:object :large ] .`,
			steps: []step{
				{"", ":a a :C .", []string{":a :size :small"}},
				{"", ":a a :Big .", []string{":a :size :large"}},
				{":a a :Big .", ":a :size :medium .", nil},
			},
		},
	}
	for _, test := range tests {
		r, data := reasoner(t, test.rules, test.rdfs), shacltest.Snapshot(t, ":x :y :z .")
		for _, s := range test.steps {
			txn := shacltest.Edit(t, data, s.deleted, s.inserted)
			err := r.Infer(t.Context(), txn, data, validation.Changed(txn.Changes()))
			data = must(txn.Snapshot(), err)(t)
			expectLines(t, test.name, inferredTriples(r, data), s.want...)
		}
	}
}

// A planted triple that does not follow would be swept away by inferring everything again.
func TestInferenceLeavesAloneWhatAChangeCannotAffect(t *testing.T) {
	for rule, rdfs := range map[string]bool{
		"CONSTRUCT { ?o :q $this } WHERE { $this :p ?o }":                          true,
		"CONSTRUCT { $this :q 0 } WHERE { FILTER NOT EXISTS { $this :q ?any } }":   false,
		"CONSTRUCT { $this :q [] } WHERE { FILTER NOT EXISTS { $this :p/:p ?o } }": false,
	} {
		r := reasoner(t, `[] sh:targetSubjectsOf :p ; sh:rule [ sh:construct "`+rule+`" ] .`, rdfs)
		before := shacltest.Edit(t, inferAll(t, r, shacltest.Snapshot(t, ":a :p :b . :c :p :d .")), "", "<"+Graph+"> { :c :q :planted }").Snapshot()
		txn := shacltest.Edit(t, before, ":a :p :b .", ":e :p :f .")
		err := r.Infer(t.Context(), txn, before, validation.Changed(txn.Changes()))
		if got := inferredTriples(r, must(txn.Snapshot(), err)(t)); len(got) != 3 || !slices.Contains(got, ":c :q :planted") {
			t.Errorf("%s: got %q", rule, got)
		}
	}
}

func TestRulesAreOffByDefault(t *testing.T) {
	const rules = "[] sh:targetNode :a ; sh:rule [ sh:subject sh:this ; sh:predicate :p ; sh:object :b ] ."
	quads, _ := shacltest.Parse(t, rules)
	on, off := reasoner(t, rules, false), New(must(shapes.Compile(quads, shapes.Options{}))(t))
	data := inferAll(t, on, graph.Empty())
	if data.Len() != 1 || off.Infers() || inferAll(t, off, data).Len() != 0 {
		t.Errorf("with rules on %d triples; with rules off %d", data.Len(), inferAll(t, off, data).Len())
	}
}

func TestEndlessRulesAreRefused(t *testing.T) {
	for _, construct := range []string{
		"CONSTRUCT { ?o :p [] } WHERE { $this :p ?o }",
		"CONSTRUCT { $this :p ?m } WHERE { $this :p ?n BIND (?n + 1 AS ?m) }",
		"CONSTRUCT { $this :p ?m , ?m , ?m , ?m } WHERE { $this :p ?n OPTIONAL { $this :opaque ?o } BIND (?n + 1 AS ?m) }",
	} {
		r := reasoner(t, `[] sh:targetSubjectsOf :p ; sh:rule [ sh:construct "`+construct+`" ] .`, false)
		if err := r.InferAll(t.Context(), shacltest.Snapshot(t, ":a :p :b , 1 .").Begin()); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", construct, err)
		}
	}
}

func TestALongDerivationIsNotEndless(t *testing.T) {
	r := reasoner(t, `[] sh:targetClass :C ; sh:rule [ sh:subject [ sh:path :next ] ; sh:predicate rdf:type ; sh:object :C ] .`, false)
	const length = 3000
	if got := len(inferredTriples(r, inferAll(t, r, shacltest.Edit(t, shacltest.Chain(length), "", ":n0 a :C .").Snapshot()))); got != length {
		t.Errorf("inferred %d triples, want %d", got, length)
	}
}

func TestBrickRules(t *testing.T) {
	var expected struct {
		Runs map[string]struct{ Data, Shapes []string }
	}
	t.Chdir(shareddata.Path(t, "real/brick"))
	if err := json.Unmarshal(must(os.ReadFile("expected.json"))(t), &expected); err != nil {
		t.Fatal(err)
	}
	run := expected.Runs["soda-with-ontology"]
	quads, prefixes := shacltest.ReadFiles(t, run.Shapes...)
	r := New(must(shapes.Compile(quads, shapes.Options{Prefixes: prefixes, Rules: true}))(t))
	data, _ := shacltest.ReadFiles(t, run.Data...)
	inferred := inferredTriples(r, inferAll(t, r, graph.FromQuads(data)))
	for _, want := range []string{"brick:hasTag tag:AHU", "rdf:type rec:Building", "brick:isFedBy"} {
		if !slices.ContainsFunc(inferred, func(triple string) bool { return strings.Contains(triple, want) }) {
			t.Errorf("none of %d inferred triples has %q", len(inferred), want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := reasoner(t, "", true).InferAll(ctx, shacltest.Chain(10).Begin()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
