package shapes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func compile(t *testing.T, turtle string) (*Model, error) {
	t.Helper()
	const prologue = `@prefix : <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
		@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
		@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .`
	reader := rdfio.NewReader(strings.NewReader(prologue+turtle), rdfio.Turtle, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		t.Fatalf("%v in %s", err, turtle)
	}
	return Compile(quads, Options{Prefixes: reader.Prefixes(), Rules: true})
}

func TestErrorsNameTheShapeAndTheFault(t *testing.T) {
	const s = ":S sh:targetClass :C ; "
	for turtle, want := range map[string]string{
		s + `sh:property [ sh:path :p ; sh:minCount "1" ] .`:                              `shape [ sh:path :p ] in :S: sh:minCount must be an integer that is not negative, not "1"`,
		s + `sh:property [ sh:path :p ; sh:maxCount -1 ] .`:                               "sh:maxCount must be an integer that is not negative",
		s + `sh:property [ sh:path :p ; sh:maxCount 1, 2 ] .`:                             "sh:maxCount has 2 values",
		s + `sh:property [ sh:path :p ; sh:mincount 1 ] .`:                                "in :S: sh:mincount is not a SHACL term; did you mean sh:minCount?",
		s + `sh:property [ sh:paht :p ] .`:                                                "did you mean sh:path?",
		s + `sh:property [ sh:minCount 1 ] .`:                                             "shape :S: the value of sh:property, a blank node, has no sh:path",
		s + `sh:property :Absent .`:                                                       "shape :S: the value of sh:property, :Absent, is not defined",
		s + `sh:minCount 1 .`:                                                             "shape :S: sh:minCount is allowed only in a shape with a sh:path",
		s + `sh:nodeKind sh:URI .`:                                                        "sh:nodeKind must be sh:IRI, ",
		s + `sh:datatype "xsd:string" .`:                                                  "sh:datatype must be an IRI",
		s + `sh:minInclusive "x"^^xsd:integer .`:                                          "sh:minInclusive must be a well-formed literal",
		s + `sh:pattern "(" .`:                                                            `shape :S: sh:pattern "("`,
		s + `sh:in :a .`:                                                                  "sh:in must be a well-formed list",
		s + `sh:in _:l . _:l rdf:first 1 ; rdf:rest _:l .`:                                "sh:in must be a well-formed list",
		s + `sh:or ( 1 ) .`:                                                               "each member of sh:or must be an IRI or a blank node",
		s + `sh:closed "true" .`:                                                          "sh:closed must be true or false",
		s + `sh:path () .`:                                                                "a list of paths is empty",
		s + `sh:path _:p . _:p sh:inversePath _:p .`:                                      "contains itself",
		s + `sh:severity sh:Warnign .`:                                                    "did you mean sh:Warning?",
		s + `sh:severity sh:Error .`:                                                      "sh:Error is not a severity",
		s + `sh:memberShape :T .`:                                                         "shape :S: sh:memberShape is not implemented",
		s + `sh:js [] .`:                                                                  "sh:js is not implemented",
		s + `sh:sparql [ sh:select "SELECT $this {" ] .`:                                  "shape :S: sh:sparql: sh:select: ",
		s + `sh:sparql [ sh:select "ASK {}" ] .`:                                          "another form of query",
		s + `sh:sparql [ sh:select "SELECT * { $this $PATH 1 }" ] .`:                      "$PATH is allowed only",
		s + `sh:sparql [ sh:select "SELECT * { FILTER (:f(1)) }" ] .`:                     "the function :f is not implemented",
		s + `sh:sparql [ sh:select "SELECT * FROM :g {}" ] .`:                             "FROM is not allowed",
		s + `sh:rule [ a sh:JSRule ] .`:                                                   "only triple rules and rules with sh:construct",
		s + `sh:rule [ sh:subject sh:this ; sh:predicate :p ] .`:                          "sh:object is missing",
		s + `sh:rule [ sh:subject sh:this ; sh:predicate :p ; sh:object [ :f ( 1 ) ] ] .`: ":f",
		s + `:x 1 . :K a sh:ConstraintComponent ; sh:parameter [ sh:path :x ] ; sh:validator [ a sh:JSValidator ] .`: "component :K: only validators",
		`:S sh:targetclass :C .`:                                    "shape :S: sh:targetclass is not a SHACL term; did you mean sh:targetClass?",
		`:S a sh:Nodeshape , owl:Class .`:                           "did you mean sh:NodeShape?",
		`:S <https://www.w3.org/ns/shacl#targetClass> :C .`:         "did you mean <http://www.w3.org/ns/shacl#targetClass>?",
		`:S <http://www.w3.org/ns/shacl/targetClass> :C .`:          "did you mean <http://www.w3.org/ns/shacl#targetClass>?",
		`:S sh:targetWhere [] .`:                                    "sh:targetWhere is not implemented",
		`:S sh:target [ a :Custom ] .`:                              "shape :S: sh:target: only targets",
		`:S sh:target [ sh:select "SELECT ?x { ?x ?y ?z }" ] .`:     "must select ?this",
		`:G sh:entailment <http://www.w3.org/ns/entailment/RDFS> .`: "turn RDFS inference on",
	} {
		if _, err := compile(t, turtle); !fault.Is(err, fault.InvalidArguments) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", turtle, err, want)
		}
	}
}

func TestShapesThatDoNotRunAreNotChecked(t *testing.T) {
	model, err := compile(t, `:Unused sh:pattern "(" . :Off sh:targetClass :C ; sh:deactivated true ; sh:minCount "x" ; sh:mincount 1 .`)
	if err != nil || len(model.Shapes) != 1 || model.Shapes[0].Targets != nil {
		t.Errorf("got %+v, %v", model, err)
	}
}

func TestWarnings(t *testing.T) {
	model, err := compile(t, `
		:S sh:targetClass :C ; sh:shape :T ; sh:node :Undefined .
		:O owl:imports :Absent , <http://example.org/present#> , sh: . :present a owl:Ontology .`)
	want := []string{
		"sh:shape is not a SHACL term and has no effect; did you mean sh:node?",
		"owl:imports <http://example.org/Absent> is not among the local files, and imports are never fetched",
	}
	if err != nil || !slices.Equal(model.Warnings, want) || len(model.Unchecked) != 1 {
		t.Errorf("got %+v, %v", model, err)
	}
}

func TestNestingIsBounded(t *testing.T) {
	nested := func(depth int, last string) string {
		turtle := ":S1 sh:targetNode :a ."
		for i := 1; i < depth; i++ {
			turtle += fmt.Sprintf(":S%d sh:node :S%d .\n", i, i+1)
		}
		return turtle + fmt.Sprintf(":S%d %s .", depth, last)
	}
	if _, err := compile(t, nested(MaxNesting, "sh:class :C")); err != nil {
		t.Error(err)
	}
	if _, err := compile(t, nested(MaxNesting+1, "sh:class :C")); err == nil || !strings.Contains(err.Error(), "nested more than") {
		t.Errorf("got %v", err)
	}
	if model, err := compile(t, nested(2*MaxNesting, "sh:node :S1")); err != nil || model.Shapes[0].Cycle == 0 {
		t.Errorf("a long cycle: %v", err)
	}
}

func TestEveryErrorIsListed(t *testing.T) {
	_, err := compile(t, `:S sh:targetClass :C ; sh:pattern "(" ; sh:nodeKind 1 ;
		sh:property [ sh:path 1 ; sh:minCount 1 ; sh:maxcount 1 ], [ sh:paht :p ; sh:minCount 1 ] . :T sh:targetclass :C .
		:U sh:target [ sh:select "SELECT ?this (COUNT(*) AS ?n) { ?this ?p ?o }" ] .`)
	for _, want := range []string{"the shapes have 7 errors", "sh:pattern", "sh:nodeKind", "sh:path is ill-formed", "sh:maxcount", "sh:paht", "sh:targetclass", "?this must be in GROUP BY"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
