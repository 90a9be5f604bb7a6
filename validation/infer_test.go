package validation

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/shapes"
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
		v, data := validator(t, test.rules, test.rdfs), snapshot(t, ":x :y :z .")
		for _, s := range test.steps {
			txn := edit(t, data, s.deleted, s.inserted)
			err := v.Infer(t.Context(), txn, data, Changed(txn.Changes()))
			data = must(txn.Snapshot(), err)(t)
			expectLines(t, test.name, inferredTriples(v, data), s.want...)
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
		v := validator(t, `[] sh:targetSubjectsOf :p ; sh:rule [ sh:construct "`+rule+`" ] .`, rdfs)
		before := edit(t, inferAll(t, v, snapshot(t, ":a :p :b . :c :p :d .")), "", "<"+InferredGraph+"> { :c :q :planted }").Snapshot()
		txn := edit(t, before, ":a :p :b .", ":e :p :f .")
		err := v.Infer(t.Context(), txn, before, Changed(txn.Changes()))
		if got := inferredTriples(v, must(txn.Snapshot(), err)(t)); len(got) != 3 || !slices.Contains(got, ":c :q :planted") {
			t.Errorf("%s: got %q", rule, got)
		}
	}
}

func TestRulesAreOffByDefault(t *testing.T) {
	const rules = "[] sh:targetNode :a ; sh:rule [ sh:subject sh:this ; sh:predicate :p ; sh:object :b ] ."
	quads, _ := parse(t, rules)
	on, off := validator(t, rules, false), New(must(shapes.Compile(quads, shapes.Options{}))(t))
	data := inferAll(t, on, graph.Empty())
	if data.Len() != 1 || off.Infers() || inferAll(t, off, data).Len() != 0 {
		t.Errorf("with rules on %d triples; with rules off %d", data.Len(), inferAll(t, off, data).Len())
	}
}

func TestEndlessRulesAreRefused(t *testing.T) {
	for _, construct := range []string{
		"CONSTRUCT { ?o :p [] } WHERE { $this :p ?o }",
		"CONSTRUCT { $this :p ?m } WHERE { $this :p ?n BIND (?n + 1 AS ?m) }",
	} {
		v := validator(t, `[] sh:targetSubjectsOf :p ; sh:rule [ sh:construct "`+construct+`" ] .`, false)
		if err := v.InferAll(t.Context(), snapshot(t, ":a :p :b , 1 .").Begin()); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", construct, err)
		}
	}
}

func TestALongDerivationIsNotEndless(t *testing.T) {
	v := validator(t, `[] sh:targetClass :C ; sh:rule [ sh:subject [ sh:path :next ] ; sh:predicate rdf:type ; sh:object :C ] .`, false)
	const length = 3 * maxInventingRounds
	if got := len(inferredTriples(v, inferAll(t, v, edit(t, chain(length), "", ":n0 a :C .").Snapshot()))); got != length {
		t.Errorf("inferred %d triples, want %d", got, length)
	}
}

func TestBrickRules(t *testing.T) {
	run := published(t, "brick", "soda-with-ontology")
	quads, prefixes := readFiles(t, run.Shapes...)
	v := New(must(shapes.Compile(quads, shapes.Options{Prefixes: prefixes, Rules: true}))(t))
	data, _ := readFiles(t, run.Data...)
	inferred := inferredTriples(v, inferAll(t, v, graph.FromQuads(data)))
	for _, want := range []string{"brick:hasTag tag:AHU", "rdf:type rec:Building", "brick:isFedBy"} {
		if !slices.ContainsFunc(inferred, func(triple string) bool { return strings.Contains(triple, want) }) {
			t.Errorf("none of %d inferred triples has %q", len(inferred), want)
		}
	}
}
