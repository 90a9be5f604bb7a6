// Package shapes compiles a SHACL shapes graph into a checked model.
//
// [Compile] returns a [Model] of the shapes that can run: the active shapes with a target, and those
// that they refer to. Each [Shape] has a [Target], [Constraint] and [Rule] for each that it declares.
// The model is made of terms, belongs to no store, and is not changed after Compile. Packages
// validation and reason evaluate it.
package shapes

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// Options are the choices that a shapes graph cannot make for itself.
type Options struct {
	// Prefixes are those of the source files. They shorten names in messages, and serve a query
	// whose sh:prefixes leaves one undeclared.
	Prefixes *rdf.Prefixes
	// Rules turns on sh:rule.
	Rules bool
	// RDFS turns on inference from subclasses, subproperties, domains and ranges.
	RDFS bool
	// OWL turns on inference by OWL 2 RL, and its checks of consistency.
	OWL bool
	// IgnoreUnknownTerms passes over a misspelt SHACL term with a warning, as other validators do in silence.
	IgnoreUnknownTerms bool
	// AsPublished passes over the slips that widely published shapes are known to have, with a warning. It is for a
	// single validation, whose report shows the warning. A dataset would go on accepting writes with nobody told.
	AsPublished bool
}

// Model is a compiled shapes graph.
type Model struct {
	Options
	Shapes []*Shape
	// Triples is the shapes graph, kept only if a query reads it through $shapesGraph.
	Triples []rdf.Quad
	// Superclasses is the rdfs:subClassOf relation between the IRIs of the shapes graph.
	Superclasses map[rdf.Term][]rdf.Term
	// Axioms are the triples of the shapes graph that RDFS or OWL gives a meaning, and those of its lists.
	Axioms []rdf.Quad
	// Functions has each sh:SPARQLFunction by its IRI.
	Functions map[rdf.Term]*Function
	// Warnings name what the shapes graph says to no effect, and the imports that it lacks.
	Warnings []string
	// Unchecked names what the shapes ask for that cannot be checked. Unless it is empty, no data can
	// be said to conform.
	Unchecked []string
	// RulesNotRun counts the active rules that are left out because Options.Rules is off.
	RulesNotRun int
}

// Shape is a node shape or a property shape. A deactivated shape has no targets, constraints or
// rules, so every node conforms to it.
type Shape struct {
	Index int // in Model.Shapes
	Node  rdf.Term
	// Owner is the nearest shape with an IRI that leads to this one. It stands in for a blank node
	// in messages, and is the zero Term if there is none.
	Owner       rdf.Term
	Path        *Path // nil for a node shape
	Severity    rdf.Term
	Messages    []rdf.Term
	Targets     []Target
	Constraints []*Constraint
	Rules       []*Rule
	// Cycle is the same nonzero number for shapes that lead to one another, and zero for a shape
	// that does not lead to itself.
	Cycle int

	unchecked []string // this shape's part of Model.Unchecked
}

// Properties returns the values of the shape's sh:property.
func (s *Shape) Properties() []*Shape {
	var properties []*Shape
	for _, constraint := range s.Constraints {
		if constraint.Kind == Property {
			properties = append(properties, constraint.Shapes[0])
		}
	}
	return properties
}

// references returns the shapes that the shape's constraints refer to.
func (s *Shape) references() (referred []*Shape) {
	for _, constraint := range s.Constraints {
		referred = append(append(referred, constraint.Shapes...), constraint.Siblings...)
		referred = append(referred, constraint.Expression.shapes()...)
	}
	return referred
}

// TargetKind is the way in which a target selects focus nodes.
type TargetKind uint8

// The kinds of target.
const (
	TargetNode TargetKind = iota
	TargetClass
	TargetSubjectsOf
	TargetObjectsOf
	TargetSPARQL
)

// Target selects focus nodes.
type Target struct {
	Kind  TargetKind
	Term  rdf.Term // the node, class or predicate
	Query *Query   // TargetSPARQL: selects ?this
	// Needs, if set, is a predicate, and perhaps an object, without which the query selects nothing.
	Needs [2]rdf.Term
}

// Kind is a constraint component, with all those that SPARQL defines as one.
type Kind uint8

// The kinds of constraint.
const (
	Class Kind = iota
	Datatype
	NodeKind
	MinCount
	MaxCount
	MinExclusive
	MinInclusive
	MaxExclusive
	MaxInclusive
	MinLength
	MaxLength
	Pattern
	LanguageIn
	UniqueLang
	Equals
	Disjoint
	LessThan
	LessThanOrEquals
	Not
	And
	Or
	Xone
	Node
	Property
	QualifiedMinCount
	QualifiedMaxCount
	Closed
	HasValue
	In
	SPARQL
	Satisfies // sh:expression
	// Undefined is a sh:property whose shape is not defined. Its term, if it has one, is the missing import that may
	// define it. A node that reaches it cannot be judged.
	Undefined
)

// Constraint is one use of a constraint component in a shape.
type Constraint struct {
	Kind      Kind
	Component rdf.Term
	// Parameter is the value of the component's main parameter.
	Parameter rdf.Term
	// Count is the bound of a count or of a length.
	Count int
	// Terms are the members of sh:in or sh:languageIn, the predicates that sh:closed allows, or an expression's messages.
	Terms []rdf.Term
	// Shapes are those against which value nodes are checked.
	Shapes []*Shape
	// Siblings are the shapes to which a qualified value must not conform.
	Siblings   []*Shape
	Regexp     *xsd.Regexp
	Query      *Query
	Expression *Expression
}

// Negates reports whether a value node that comes to conform to one of c.Shapes can break the
// constraint. That is always so for c.Siblings.
func (c *Constraint) Negates() bool {
	return c.Kind == Not || c.Kind == Xone || c.Kind == QualifiedMaxCount
}
