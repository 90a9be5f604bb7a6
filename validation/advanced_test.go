package validation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

const functions = `PREFIX sparql: <http://www.w3.org/ns/sparql#>
	:minus a sh:SPARQLFunction ; sh:parameter [ sh:path :b ] , [ sh:path :a ] ; sh:select "SELECT ($a - $b AS ?r) {}" .
	:reversed a sh:SPARQLFunction ; sh:parameter [ sh:path :b ; sh:order 1 ] , [ sh:path :a ; sh:order 2 ] ; sh:select "SELECT (:minus($a, $b) AS ?r) {}" .
	:greet a sh:SPARQLFunction ; sh:parameter [ sh:path :name ; sh:optional true ] ; sh:select "SELECT (COALESCE($name, 'nobody') AS ?r) {}" .
	:isCheap a sh:SPARQLFunction ; sh:parameter [ sh:path :line ] ; sh:ask "ASK { $line :price ?p FILTER (?p < 5) }" .
	:factorial a sh:SPARQLFunction ; sh:parameter [ sh:path :n ] ; sh:select "SELECT (IF($n = 0, 1, $n * :factorial($n - 1)) AS ?r) {}" .
`

const order = `:o :line :k , :l , :m ; :gift :m . :k :price 3 ; :name "b" . :l :price 3 ; :name "c" . :m :price 10 ; :name "a" .`

func TestNodeExpressions(t *testing.T) {
	const lines, prices = "[ sh:path :line ]", "[ sh:path :price ; sh:nodes [ sh:path :line ] ]"
	for expression, want := range map[string]string{
		"[ sh:sum " + prices + " ]":                                                                           "16",
		"[ sh:sum [ sh:distinct " + prices + " ] ]":                                                           "13",
		"[ sh:sum [ sh:path :none ] ]":                                                                        "0",
		"[ sh:sum " + lines + " ]":                                                                            "",
		"[ sh:count " + prices + " ]":                                                                         "3",
		"[ sh:min " + prices + " ] , [ sh:max " + prices + " ]":                                               "10 3",
		"[ sh:exists " + lines + " ] , [ sh:exists [ sh:path :none ] ]":                                       "false true",
		"[ sh:nodes " + lines + " ; sh:minus [ sh:path :gift ] ]":                                             "k l",
		"[ sh:if [ sh:exists [ sh:path :gift ] ] ; sh:then 1 ; sh:else 2 ]":                                   "1",
		"[ sh:if false ; sh:then 1 ]":                                                                         "",
		"[ sh:groupConcat [ sh:path ( :line :name ) ] ; sh:separator '+' ]":                                   "a+b+c",
		"[ sh:limit 1 ; sh:nodes [ sh:orderBy [ sh:path :name ] ; sh:nodes " + lines + " ] ]":                 "m",
		"[ sh:offset 1 ; sh:nodes [ sh:orderBy [ sh:path :name ] ; sh:desc true ; sh:nodes " + lines + " ] ]": "k m",
		"[ sh:select 'SELECT ?n { $this :name ?n }' ; sh:nodes [ sh:path :gift ] ]":                           "a",
		"[ sh:ask 'ASK { $this :gift ?g }' ]":                                                                 "true",
		"[ :minus ( " + prices + " 1 ) ]":                                                                     "2 9",
		"[ :reversed ( 1 5 ) ] , [ :minus ( 1 [ sh:path :none ] ) ]":                                          "4",
		"[ :greet ( [ sh:path :none ] ) ] , [ :greet () ]":                                                    "nobody",
		"[ :isCheap ( [ sh:path :gift ] ) ] , [ :factorial ( 5 ) ]":                                           "120 false",
		"[ sh:sum [ sparql:multiply ( " + prices + " 2 ) ] ]":                                                 "32",
		"[ sparql:ucase ( [ sparql:concat ( 'a' [ xsd:string ( 1 ) ] ) ] ) ]":                                 "A1",
	} {
		model := shacltest.Compile(t, functions+"[] sh:targetNode :o ; sh:property [ sh:path :derived ; sh:values "+expression+" ] .", false)
		data, err := reason.New(model).Closure(t.Context(), shacltest.Snapshot(t, order))
		require.NoError(t, err, expression)
		var got []string
		for q := range data.Match(graph.Quad{G: graph.AnyNamedGraph}) {
			got = append(got, strings.TrimPrefix(data.Term(q.O).Value(), "http://example.org/"))
		}
		slices.Sort(got)
		require.Equal(t, want, strings.Join(got, " "), expression)
	}
}

func TestExpressionConstraintsAndAnnotations(t *testing.T) {
	model := shacltest.Compile(t, functions+`
		:A sh:targetNode :o ; sh:path :line ; sh:expression [ :isCheap ( sh:this ) ; sh:message "too dear" ] .
		:B sh:targetNode :o ; sh:sparql [ sh:select "SELECT $this ?value ?price { $this :line ?value . ?value :price ?price FILTER (!:isCheap(?value)) }" ;
			sh:resultAnnotation [ sh:annotationProperty :price ] , [ sh:annotationProperty :team ; sh:annotationValue "sales" ] ] .`, false)
	found, err := validation.New(model).Validate(t.Context(), shacltest.Snapshot(t, order))
	require.NoError(t, err)
	encoded, err := found.MarshalJSON()
	require.NoError(t, err)
	found = new(report.Report)
	require.NoError(t, found.UnmarshalJSON(encoded))
	require.Len(t, found.Results, 2)
	first, second := found.Results[0], found.Results[1]
	require.Equal(t, []string{"too dear", "http://example.org/m", "http://www.w3.org/ns/shacl#ExpressionConstraintComponent", "10", "sales"},
		[]string{first.Message, first.Value.Value(), first.Component.Value(), second.Annotations[0].Value.Value(), second.Annotations[1].Value.Value()})
}

func TestFaultyAdvancedFeatures(t *testing.T) {
	for shape, want := range map[string]string{
		"sh:expression [ :unknown ( 1 ) ]":                    "unknown",
		"sh:expression [ :minus ( 1 2 3 ) ]":                  "takes 2 arguments, not 3",
		"sh:expression [ sparql:strlen ( 1 2 ) ]":             "not a SPARQL function of 2 arguments",
		"sh:expression [ :name 'x' ]":                         "not a node expression",
		"sh:expression [ sh:path :p ; sh:count 1 ]":           "has both",
		"sh:expression [ sh:limit -1 ]":                       "sh:limit",
		"sh:expression [ sh:select 'SELECT * { ?a :p ?b }' ]": "exactly one variable",
		"sh:expression [ sh:exists [ sh:filterShape :S ] ]":   "leads back",
		"sh:property [ sh:path ( :p :q ) ; sh:values 1 ]":     "sh:values",
	} {
		quads, prefixes := shacltest.Parse(t, functions+":S sh:targetNode :o ; "+shape+" .")
		_, err := shapes.Compile(quads, shapes.Options{Prefixes: prefixes, Rules: true})
		require.ErrorContains(t, err, want, shape)
	}
	endless := shacltest.Compile(t, functions+":S sh:targetNode :o ; sh:expression [ :factorial ( -1 ) ] .", false)
	_, err := validation.New(endless).Validate(t.Context(), graph.Empty())
	require.True(t, fault.Is(err, fault.LimitExceeded), err)
	require.Less(t, len(err.Error()), 300)
}

func TestIdleAxioms(t *testing.T) {
	quads, prefixes := shacltest.Parse(t, `:p owl:inverseOf :q ; rdfs:domain :A ; a owl:ReflexiveProperty .
		:A rdfs:subClassOf :B , [ owl:onProperty :p ; owl:allValuesFrom [ owl:unionOf ( :B :C ) ] ] , [ owl:onProperty :p ; owl:maxCardinality 1 ] .
		:B owl:equivalentClass [ owl:onProperty :p ; owl:someValuesFrom :C ] ; rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 10 ] .`)
	off := shapes.IdleAxioms(quads, shapes.Options{Prefixes: prefixes})
	require.Len(t, off, 2)
	require.Contains(t, off[0], "RDFS is off: rdfs:domain (:p);")
	require.Contains(t, off[1], "owl:equivalentClass (:B), owl:inverseOf (:p), owl:onProperty (4), owl:unionOf (1);")
	require.Equal(t, []string{"these parts of axioms are outside OWL 2 RL, and have no effect: owl:ReflexiveProperty (:p), " +
		"owl:maxCardinality above 1 (:B), owl:someValuesFrom as a superclass (:B), owl:unionOf as a superclass (:A)"},
		shapes.IdleAxioms(quads, shapes.Options{Prefixes: prefixes, OWL: true}))
}
