package shapes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

func ex(name string) rdf.Term { return rdf.IRI("http://example.org/" + name) }

func mustCompile(t *testing.T, turtle string) *Model {
	t.Helper()
	model, err := compile(t, turtle)
	require.NoError(t, err, turtle)
	for i, shape := range model.Shapes {
		require.Equal(t, i, shape.Index)
	}
	return model
}

func nodesOf(shapes []*Shape) (nodes []rdf.Term) {
	for _, shape := range shapes {
		nodes = append(nodes, shape.Node)
	}
	return nodes
}

func TestTheModelHoldsTheShapesThatCanRun(t *testing.T) {
	model := mustCompile(t, `
		:Unused sh:class :C .
		:S sh:targetClass :C ; sh:node :T ; sh:property [ sh:path :p ; sh:severity sh:Warning ; sh:message "late", "spät"@de ] .
		:T sh:class :D .`)
	require.Len(t, model.Shapes, 3)
	s, referred, property := model.Shapes[0], model.Shapes[1], model.Shapes[2]
	require.Equal(t, []*Shape{property}, s.Properties())
	require.Equal(t, []rdf.Term{ex("S"), ex("T"), ex("S")}, []rdf.Term{s.Owner, referred.Owner, property.Owner})
	require.Nil(t, s.Path)
	require.Equal(t, vocab.SHViolation, s.Severity)
	require.Equal(t, vocab.SHWarning, property.Severity)
	require.Equal(t, []rdf.Term{rdf.String("late"), rdf.LangString("spät", "de", rdf.NoDirection)}, property.Messages)
	require.Empty(t, model.Triples, "no query reads $shapesGraph")
}

func TestTargets(t *testing.T) {
	model := mustCompile(t, `:S a sh:NodeShape, owl:Class ;
		sh:targetNode "x" ; sh:targetClass :C ; sh:targetSubjectsOf :p ; sh:targetObjectsOf :q ; sh:target :byKind .
		:byKind a :ByKind ; :kind :K .
		:ByKind sh:parameter [ sh:path :kind ] ; sh:select "SELECT ?this { ?this :kind $kind }" .`)
	targets := model.Shapes[0].Targets
	require.Len(t, targets, 6)
	require.Equal(t, []Target{
		{Kind: TargetClass, Term: ex("S")}, {Kind: TargetNode, Term: rdf.String("x")}, {Kind: TargetClass, Term: ex("C")},
		{Kind: TargetSubjectsOf, Term: ex("p")}, {Kind: TargetObjectsOf, Term: ex("q")},
	}, targets[:5])
	require.Equal(t, TargetSPARQL, targets[5].Kind)
	require.Equal(t, []Argument{{"kind", ex("K")}}, targets[5].Query.Arguments)
}

func TestCoreConstraints(t *testing.T) {
	type compiled struct {
		kind          Kind
		component     string
		count         int
		terms, shapes []rdf.Term
	}
	for turtle, want := range map[string][]compiled{
		`sh:class :C, :D`: {{kind: Class, component: "Class"}, {kind: Class, component: "Class"}},
		`sh:minCount 2`:   {{kind: MinCount, component: "MinCount", count: 2}},
		`sh:maxLength "3"^^xsd:nonNegativeInteger`: {{kind: MaxLength, component: "MaxLength", count: 3}},
		`sh:maxCount 99999999999999999999`:         {{kind: MaxCount, component: "MaxCount", count: 1<<31 - 1}},
		`sh:in ( :a "b" )`:                         {{kind: In, component: "In", terms: []rdf.Term{ex("a"), rdf.String("b")}}},
		`sh:xone ( :A :B )`:                        {{kind: Xone, component: "Xone", shapes: []rdf.Term{ex("A"), ex("B")}}},
		`sh:uniqueLang false`:                      nil,
		`sh:closed "1"^^xsd:boolean`:               nil,
		`sh:qualifiedMinCount 1`:                   nil,
		`sh:closed true ; sh:ignoredProperties ( :q ) ; sh:property :P . :P sh:path :r`: {
			{kind: Closed, component: "Closed", terms: []rdf.Term{ex("q"), ex("r")}},
			{kind: Property, component: "Property", shapes: []rdf.Term{ex("P")}},
		},
	} {
		var got []compiled
		for _, c := range mustCompile(t, ":S sh:targetClass :C ; sh:path :p ; "+turtle+" .").Shapes[0].Constraints {
			component := strings.TrimSuffix(localName(c.Component), "ConstraintComponent")
			got = append(got, compiled{c.Kind, component, c.Count, c.Terms, nodesOf(c.Shapes)})
		}
		require.Equal(t, want, got, turtle)
	}
}

func TestOnlyDisjointQualifiedShapesHaveSiblings(t *testing.T) {
	properties := mustCompile(t, `:Hand sh:targetClass :C ; sh:property
		[ sh:path :digit ; sh:qualifiedValueShape :Thumb ; sh:qualifiedMaxCount 1 ; sh:qualifiedValueShapesDisjoint true ] ,
		[ sh:path :digit ; sh:qualifiedValueShape :Finger ; sh:qualifiedMinCount 4 ] .`).Shapes[0].Properties()
	thumb, finger := properties[0].Constraints[0], properties[1].Constraints[0]
	require.Equal(t, []rdf.Term{ex("Finger")}, nodesOf(thumb.Siblings))
	require.Empty(t, finger.Siblings)
	require.True(t, thumb.Negates())
	require.False(t, finger.Negates())
}

func TestPaths(t *testing.T) {
	for turtle, want := range map[string]string{
		`:p`:                           ":p",
		`( :p [ sh:inversePath :q ] )`: ":p/^:q",
		`[ sh:inversePath ( :p :q ) ]`: "^(:p/:q)",
		`[ sh:alternativePath ( ( :p :q ) [ sh:zeroOrOnePath :r ] ) ]`: ":p/:q|:r?",
		`[ sh:zeroOrMorePath [ sh:oneOrMorePath :p ] ]`:                "(:p+)*",
	} {
		model := mustCompile(t, ":S sh:targetClass :C ; sh:path "+turtle+" .")
		require.Equal(t, want, model.Shapes[0].Path.Format(model.Prefixes))
	}
}

func TestCyclesAreNumbered(t *testing.T) {
	cycles := map[rdf.Term]int{}
	for _, shape := range mustCompile(t, `:S sh:targetClass :C ; sh:node :A, :Self .
		:A sh:not :B . :B sh:or ( :A :Leaf ) . :Self sh:node :Self . :Leaf sh:class :C .`).Shapes {
		cycles[shape.Node] = shape.Cycle
	}
	require.Zero(t, cycles[ex("S")])
	require.Zero(t, cycles[ex("Leaf")])
	require.NotZero(t, cycles[ex("A")])
	require.Equal(t, cycles[ex("A")], cycles[ex("B")])
	require.NotContains(t, []int{0, cycles[ex("A")]}, cycles[ex("Self")])
}

func TestAComponentGivesAConstraintForEachValue(t *testing.T) {
	const component = `:K a sh:ConstraintComponent ; sh:parameter [ sh:path :bad ] ; sh:message "has {$bad}" ;
		sh:validator [ sh:ask "ASK { FILTER ($value != $bad) }" ] ;
		sh:propertyValidator [ sh:select "SELECT $this { $this $PATH $bad GRAPH $shapesGraph { $currentShape ?p ?o } }" ] .`
	constraints := mustCompile(t, ":S sh:targetClass :C ; :bad :a, :b ."+component).Shapes[0].Constraints
	require.Len(t, constraints, 2)
	for i, value := range []rdf.Term{ex("a"), ex("b")} {
		c := constraints[i]
		require.Equal(t, SPARQL, c.Kind)
		require.Equal(t, ex("K"), c.Component)
		require.Equal(t, algebra.Ask, c.Query.Parsed.Form)
		require.Equal(t, []Argument{{"bad", value}}, c.Query.Arguments)
		require.Equal(t, []rdf.Term{rdf.String("has {$bad}")}, c.Query.Messages)
	}

	model := mustCompile(t, ":S sh:targetClass :C ; sh:path :p ; :bad :a ."+component)
	query := model.Shapes[0].Constraints[0].Query
	require.Contains(t, syntax.FormatQuery(query.Parsed), "?this <http://example.org/p> ?bad")
	require.Equal(t, []Argument{{"bad", ex("a")}, {CurrentShape, ex("S")}, {ShapesGraph, rdf.IRI(ShapesGraphIRI)}}, query.Arguments)
	require.NotEmpty(t, model.Triples)
}

func TestRules(t *testing.T) {
	rules := mustCompile(t, `:S sh:targetClass :C ; sh:order 2 ; sh:rule
		[ sh:order 0.5 ; sh:condition :T ; sh:subject sh:this ; sh:predicate :p ;
			sh:object [ sh:union ( :a [ sh:path :q ] ) ] ] ,
		[ sh:deactivated true ] ,
		[ sh:construct "CONSTRUCT { $this a :D } {}" ] .
		:T sh:class :C .`).Shapes[0].Rules
	require.Len(t, rules, 2)
	require.Equal(t, [2]float64{2, 0.5}, rules[0].Order)
	require.Equal(t, []rdf.Term{ex("T")}, nodesOf(rules[0].Conditions))
	this := &Expression{Kind: FocusExpression}
	require.Equal(t, [3]*Expression{this, {Kind: ConstantExpression, Term: ex("p")}, {Kind: UnionExpression, Operands: []*Expression{
		{Kind: ConstantExpression, Term: ex("a")},
		{Kind: PathExpression, Path: &Path{IRI: ex("q").Value()}, Operands: []*Expression{this}},
	}}}, rules[0].Triple)
	require.Len(t, rules[1].Construct.Parsed.Template, 1)
}

func TestQueriesMustAllowPreBinding(t *testing.T) {
	for pattern, want := range map[string]string{
		"BIND (1 AS $currentShape)":         "the pre-bound variable $currentShape may not be assigned",
		"{ SELECT ?o { $this :p ?o } }":     "a subquery that uses the pre-bound variable $this must select it",
		"{ SELECT ?o { ?s :p ?o } }":        "a subquery in a constraint must select $this",
		"$this :p ?o MINUS { $this :q ?o }": "MINUS is not allowed",
		"VALUES ?o { 1 }":                   "VALUES is not allowed",
		"SERVICE :remote { $this :p ?o }":   "SERVICE is not allowed",
	} {
		_, err := compile(t, fmt.Sprintf(`:S sh:targetClass :C ; sh:sparql [ sh:select "SELECT $this { %s }" ] .`, pattern))
		require.ErrorContains(t, err, "shape :S: sh:sparql: "+want)
	}
}
