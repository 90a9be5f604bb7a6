package validation

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/validation/report"
)

func TestResults(t *testing.T) {
	tests := []struct {
		name, shapes, data string
		want               []string
	}{
		{
			"an owl:Class is its own target", ":C a owl:Class, sh:NodeShape ; sh:nodeKind sh:BlankNode .", ":a a :D . :D rdfs:subClassOf :C .",
			[]string{":a :a: must be of kind sh:BlankNode"},
		},
		{
			"a triple in two graphs is one value", "[] sh:targetClass :C ; sh:property [ sh:path :p ; sh:maxCount 1 ] .",
			":a :p 1 . :g { :a a :C ; :p 1 } :h { :b a :C ; :p 1 } :b :p 2 .",
			[]string{":b: must have at most 1 value, and has 2"},
		},
		{
			"bounds compare by value", "[] sh:targetObjectsOf :p ; sh:maxExclusive 2 .", `:a :p 1, 1.5, "01"^^xsd:int, 2.0, 2e0, "1" .`,
			[]string{
				`"1" "1": must be less than "2"^^xsd:integer`, `"2.0"^^xsd:decimal "2.0"^^xsd:decimal: must be less than "2"^^xsd:integer`,
				`"2e0"^^xsd:double "2e0"^^xsd:double: must be less than "2"^^xsd:integer`,
			},
		},
		{
			"one fault brings down a whole cycle", ":S sh:targetClass :C ; sh:class :C ; sh:property [ sh:path :next ; sh:node :S ] .",
			":a a :C ; :next :b . :b a :C ; :next :a , :stray . :c a :C ; :next :c .",
			[]string{":a :b: must conform to :S", ":b :a: must conform to :S", ":b :stray: must conform to :S"},
		},
		{
			"negation is fine on data without a cycle", ":Wins sh:targetSubjectsOf :move ; sh:not [ sh:path :move ; sh:node :Wins ] .",
			":a :move :b . :b :move :c . :c :move :d .",
			[]string{":b :b: must not conform to [ sh:path :move ]"},
		},
		{
			"messages take values from the solution",
			`[] sh:targetNode :a ; sh:sparql [ sh:message "{$this} owes {?n}, {?none}" ; sh:select "SELECT $this ?n { $this :owes ?n }" ] .`, ":a :owes 5 .",
			[]string{":a :a: :a owes 5, {?none}"},
		},
		{
			"a target type has parameters",
			`:Having a sh:SPARQLTargetType ; sh:parameter [ sh:path :value_ ] ; sh:select "SELECT ?this { ?this :p $value_ }" .
			[] sh:target [ a :Having ; :value_ 1 ] ; sh:class :C .`, ":a :p 1 . :b :p 2 .",
			[]string{":a :a: must be an instance of :C"},
		},
		{
			"the shapes graph stays out of the data graph",
			`:S sh:targetNode :a ; :limit 1 ; sh:sparql [ sh:message "over" ; sh:select """SELECT $this ?value {
				GRAPH $shapesGraph { $currentShape :limit ?limit } $this :p ?value FILTER (?value > ?limit) FILTER NOT EXISTS { ?s :limit ?o } }""" ] .`,
			":a :p 1 , 2 . :g { :a :p 3 }",
			[]string{`:a "2"^^xsd:integer: over`, `:a "3"^^xsd:integer: over`},
		},
	}
	for _, test := range tests {
		v := validator(t, test.shapes)
		expectLines(t, test.name, lines(v, must(v.Validate(t.Context(), shacltest.Snapshot(t, test.data)))(t).Results), test.want...)
	}
}

func TestFailures(t *testing.T) {
	for shapes, want := range map[string]string{
		":S sh:targetNode :a ; sh:not [ sh:path :p ; sh:node :S ] .":                                          "depends on itself",
		`:S sh:targetNode :a ; sh:sparql [ sh:select "SELECT $this ?failure { BIND (true AS ?failure) }" ] .`: "a query of :S reported ?failure for :a",
	} {
		_, err := validator(t, shapes).Validate(t.Context(), shacltest.Snapshot(t, ":a :p :b . :b :p :a ."))
		if !fault.Is(err, fault.InvalidArguments) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", shapes, err, want)
		}
	}
}

func TestNothingCheckedIsSaid(t *testing.T) {
	for shapes, want := range map[string]string{
		"[] sh:targetClass :C ; sh:class :D .": "no node of the data is the target",
		":S a sh:NodeShape ; sh:class :D .":    "no active shape has both a target and a constraint",
	} {
		r := must(validator(t, shapes).Validate(t.Context(), shacltest.Snapshot(t, ":a a :E .")))(t)
		if r.FocusNodes != 0 || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], want) {
			t.Errorf("%s: %d focus nodes, notes %q", shapes, r.FocusNodes, r.Notes)
		}
	}
}

func TestLongChainsNeedNoStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	data := shacltest.Chain(50_000)
	for shapes, want := range map[string]string{
		":S sh:targetNode :n0 ; sh:property [ sh:path :next ; sh:minCount 1 ; sh:node :S ] .":               ":n0 :n1: must conform to :S",
		":P sh:targetNode :n0 ; sh:path :next ; sh:minCount 1 ; sh:property :P .":                           ":n50000: must have at least 1 value, and has 0",
		"[] sh:targetNode :n0 ; sh:path [ sh:zeroOrMorePath [ sh:oneOrMorePath :next ] ] ; sh:maxCount 1 .": ":n0: must have at most 1 value, and has 50001",
	} {
		v := validator(t, shapes)
		expectLines(t, shapes, lines(v, must(v.Validate(t.Context(), data))(t).Results), want)
	}
}

func TestSharedShapesAreCheckedOnce(t *testing.T) {
	shapes := ":S0 sh:targetNode :a . :S60 sh:class :C ."
	for i := range 60 {
		shapes += fmt.Sprintf(":S%d sh:or ( :S%d :S%d ) .\n", i, i+1, i+1)
	}
	if r := must(validator(t, shapes).Validate(t.Context(), graph.Empty()))(t); r.Violations() != 1 {
		t.Errorf("got %s", r.Summary())
	}
}

func TestResultsAreBounded(t *testing.T) {
	shapes := ":P0 sh:targetNode :a . :P40 sh:path :p ; sh:class :C ."
	for i := range 40 {
		shapes += fmt.Sprintf(":P%d sh:path :p ; sh:property :P%d .\n", i, i+1)
	}
	_, err := validator(t, shapes).Validate(t.Context(), shacltest.Snapshot(t, ":a :p :a , :b . :b :p :a , :b ."))
	if !fault.Is(err, fault.LimitExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCancellation(t *testing.T) {
	v, data := validator(t, "[] sh:targetSubjectsOf :next ; sh:class :C ."), shacltest.Chain(10)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, fullErr := v.Validate(ctx, data)
	_, checkErr := v.Check(ctx, changeOf(data, shacltest.Edit(t, data, "", ":a :next :b .")))
	for _, err := range []error{fullErr, checkErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestWhatCountsAsWorse(t *testing.T) {
	v := validator(t, `
		:S sh:targetClass :C ; sh:property [ sh:path :max ; sh:maxCount 1 ] , [ sh:path :min ; sh:minCount 3 ] ,
			[ sh:path :text ; sh:uniqueLang true ] , [ sh:path :number ; sh:datatype xsd:integer ] ,
			[ sh:path :address ; sh:node [ sh:property [ sh:path :city ; sh:minCount 1 ] , [ sh:path :zip ; sh:minCount 1 ] ] ] ,
			[ sh:path :mark ; sh:qualifiedValueShape [ sh:datatype xsd:string ] ; sh:qualifiedMaxCount 1 ] ,
			[ sh:path :note ; sh:maxCount 0 ; sh:severity sh:Warning ] .`)
	before := shacltest.Snapshot(t, `:a a :C ; :max 1, 2, 3 ; :min 1 ; :text "a"@en, "b"@en ; :number "x" ; :address :home ; :mark "A1" . :home :zip 1 .`)
	tests := []struct {
		deleted, inserted string
		want              [3]int // added, updated, removed
		violates          bool
	}{
		{"", ":a :unrelated 1 ; :number 7 ; :mark 7 .", [3]int{0, 0, 0}, false},
		{"", ":a :max 4 .", [3]int{1, 0, 0}, true},
		{":a :max 3 .", ":a :max 4 .", [3]int{1, 0, 0}, true},
		{":a :max 3 .", "", [3]int{0, 1, 0}, false},
		{":a :max 2, 3 .", "", [3]int{0, 0, 1}, false},
		{":a :min 1 .", "", [3]int{1, 0, 0}, true},
		{"", ":a :min 2 .", [3]int{0, 1, 0}, false},
		{"", `:a :text "c"@en .`, [3]int{1, 0, 0}, true},
		{"", `:a :number "y" .`, [3]int{1, 0, 0}, true},
		{":home :zip 1 .", "", [3]int{1, 0, 0}, true},
		{"", `:a :mark "B2" .`, [3]int{1, 0, 0}, true},
		{"", ":a :note 1 .", [3]int{1, 0, 0}, false},
		{":a a :C .", "", [3]int{0, 0, 5}, false},
	}
	for _, test := range tests {
		d := must(v.Check(t.Context(), changeOf(before, shacltest.Edit(t, before, test.deleted, test.inserted))))(t)
		if got := [3]int{len(d.Added), len(d.Updated), len(d.Removed)}; got != test.want || d.Violates() != test.violates {
			t.Errorf("delete %q, insert %q: got %v, violates %v; want %v, %v", test.deleted, test.inserted, got, d.Violates(), test.want, test.violates)
		}
	}
}

func TestAChangeChecksOnlyWhatItCanAffect(t *testing.T) {
	v := validator(t, `
		:S sh:targetSubjectsOf :next ; sh:property [ sh:path ( :next :next ) ; sh:class :C ] ;
			sh:sparql [ sh:select "SELECT $this { $this :next ?n FILTER NOT EXISTS { ?n :colour ?c } }" ] ,
				[ sh:select "SELECT $this { :settings :strict true }" ] ,
				[ sh:select "SELECT $this { ?any a/rdfs:subClassOf* :Alarm }" ] .`)
	before := shacltest.Chain(100)
	for inserted, want := range map[string]int{
		":n50 :unread 1 .": 0, ":n50 a :Other .": 0, ":n50 a :C .": 1, ":n50 :colour 1 .": 1, ":n50 :next :x .": 2, ":settings :strict true .": 100,
		":x a :Alarm .": 100,
	} {
		if d := must(v.Check(t.Context(), changeOf(before, shacltest.Edit(t, before, "", inserted))))(t); d.FocusNodes != want {
			t.Errorf("%s checked %d focus nodes, want %d", inserted, d.FocusNodes, want)
		}
	}
}

func TestATargetThatEntersTheDictionaryIsNoWorse(t *testing.T) {
	v := validator(t, `:S sh:targetNode :a ; sh:path [ sh:zeroOrOnePath :p ] ; sh:maxCount 0 ; sh:disjoint :q .`)
	if d := must(v.Check(t.Context(), changeOf(graph.Empty(), shacltest.Edit(t, graph.Empty(), "", ":a :q :b ."))))(t); d.FocusNodes != 1 || d.Violates() {
		t.Errorf("%d focus nodes give %q", d.FocusNodes, lines(v, d.Added))
	}
}

func TestCausesDoNotDependOnTheOrderOfIDs(t *testing.T) {
	v := validator(t, `:S sh:targetNode :a ; sh:node [ sh:path :p ; sh:class :C ] .`)
	causesIn := func(data string) []report.Result {
		return must(v.Validate(t.Context(), shacltest.Snapshot(t, data)))(t).Results[0].Causes
	}
	if a, b := causesIn(":a :p :x , :y ."), causesIn(":a :p :y , :x ."); len(a) != 2 || !slices.EqualFunc(a, b, sameWords) {
		t.Errorf("got %v and %v", a, b)
	}
}

// Between two variables, a path of length zero matches only at a node of the graph.
func TestAChangeThatMakesATermANodeIsChecked(t *testing.T) {
	for _, pattern := range []string{"$this :p*/:q* ?value", "$this (:p*/:q*)|:r ?value", ":a :p*/:q* ?value", "$this :p? ?x FILTER EXISTS { ?x :q* ?y . ?y :r* ?z }"} {
		v := validator(t, `:S sh:targetNode :a ; sh:sparql [ sh:select "SELECT $this { `+pattern+` }" ] .`)
		for _, triple := range []string{":a :unread :b .", ":b :unread :a ."} {
			if d := must(v.Check(t.Context(), changeOf(graph.Empty(), shacltest.Edit(t, graph.Empty(), "", triple))))(t); len(d.Added) != 1 {
				t.Errorf("under %s, %s adds %d results", pattern, triple, len(d.Added))
			}
		}
	}
}

func TestNothingConformsToAShapeThatCannotBeChecked(t *testing.T) {
	v := validator(t, `:S sh:targetClass :C ; sh:node :Undefined . :T sh:targetClass :C ; sh:class :C .`)
	data := shacltest.Snapshot(t, `:a a :C .`)
	if r := must(v.Validate(t.Context(), data))(t); r.Conforms || len(r.Unchecked) != 1 {
		t.Errorf("got %+v", r)
	}
	node, _ := data.Lookup(v.program.Model.Shapes[0].Targets[0].Term)
	if conforms, err := v.Conforms(t.Context(), data, v.program.Model.Shapes[0], node); conforms || err == nil {
		t.Errorf("got %v, %v", conforms, err)
	}
	if _, err := v.Conforms(t.Context(), data, v.program.Model.Shapes[1], node); err != nil {
		t.Errorf("the other shape: %v", err)
	}
}
