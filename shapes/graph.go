package shapes

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// shapesGraph indexes the triples of a shapes graph by subject, in the order given, so that a
// model does not depend on the order of a map.
type shapesGraph struct {
	subjects   []rdf.Term
	predicates map[rdf.Term][]rdf.Term
	objects    map[[2]rdf.Term][]rdf.Term
	triples    []rdf.Quad
}

func newShapesGraph(quads []rdf.Quad) *shapesGraph {
	g := &shapesGraph{predicates: map[rdf.Term][]rdf.Term{}, objects: make(map[[2]rdf.Term][]rdf.Term, len(quads)/2)}
	seen := make(map[[3]rdf.Term]struct{}, len(quads))
	for _, q := range quads {
		seen[[3]rdf.Term{q.S, q.P, q.O}] = struct{}{}
		if len(seen) == len(g.triples) {
			continue // The triple is a repeat.
		}
		g.triples = append(g.triples, rdf.Quad{S: q.S, P: q.P, O: q.O})
		key := [2]rdf.Term{q.S, q.P}
		objects := g.objects[key]
		if objects == nil {
			if g.predicates[q.S] == nil {
				g.subjects = append(g.subjects, q.S)
			}
			g.predicates[q.S] = append(g.predicates[q.S], q.P)
		}
		g.objects[key] = append(objects, q.O)
	}
	return g
}

func (g *shapesGraph) values(subject, predicate rdf.Term) []rdf.Term {
	return g.objects[[2]rdf.Term{subject, predicate}]
}

func (g *shapesGraph) has(subject, predicate rdf.Term) bool {
	return len(g.values(subject, predicate)) > 0
}

// reachable returns the start nodes and all that next leads to from them, breadth first.
func reachable[T comparable](start []T, next func(T) []T) []T {
	reached, seen := slices.Clone(start), map[T]bool{}
	for _, node := range start {
		seen[node] = true
	}
	for i := 0; i < len(reached); i++ {
		for _, node := range next(reached[i]) {
			if !seen[node] {
				seen[node] = true
				reached = append(reached, node)
			}
		}
	}
	return reached
}

// closure returns the start nodes and all that a predicate leads to from them.
func (g *shapesGraph) closure(start []rdf.Term, predicate rdf.Term) []rdf.Term {
	return reachable(start, func(node rdf.Term) []rdf.Term { return g.values(node, predicate) })
}

// isInstance reports whether node is a SHACL instance of any of the classes.
func (g *shapesGraph) isInstance(node rdf.Term, classes ...rdf.Term) bool {
	types := g.closure(g.values(node, vocab.RDFType), vocab.RDFSSubClassOf)
	return slices.ContainsFunc(types, func(t rdf.Term) bool { return slices.Contains(classes, t) })
}

// optional returns the value of a property that may have one at most, or the zero Term.
func (c *compiler) optional(subject, predicate rdf.Term) (rdf.Term, error) {
	switch values := c.values(subject, predicate); len(values) {
	case 0:
		return rdf.Term{}, nil
	case 1:
		return values[0], nil
	default:
		return rdf.Term{}, fmt.Errorf("%s has %d values, and may have only one", c.name(predicate), len(values))
	}
}

// required returns the value of a property that must have exactly one.
func (c *compiler) required(subject, predicate rdf.Term) (rdf.Term, error) {
	if !c.has(subject, predicate) {
		return rdf.Term{}, fmt.Errorf("%s is missing", c.name(predicate))
	}
	return c.optional(subject, predicate)
}

// flag reads a boolean property. SHACL gives a meaning to the term true alone, so "1"^^xsd:boolean
// is well-formed and leaves the flag off.
func (c *compiler) flag(subject, predicate rdf.Term) (bool, error) {
	value, err := c.optional(subject, predicate)
	if err != nil || value.IsZero() {
		return false, err
	}
	return value.Value() == "true", c.expect(predicate, value, aBoolean)
}

// list returns the members of a SHACL list.
func (c *compiler) list(predicate, head rdf.Term) ([]rdf.Term, error) {
	var members []rdf.Term
	seen := map[rdf.Term]bool{}
	for cell := head; cell != vocab.RDFNil; {
		first, rest := c.values(cell, vocab.RDFFirst), c.values(cell, vocab.RDFRest)
		if len(first) != 1 || len(rest) != 1 || seen[cell] {
			return nil, fmt.Errorf("%s must be a well-formed list, written ( ... ), not %s", c.name(predicate), c.name(head))
		}
		seen[cell] = true
		members, cell = append(members, first[0]), rest[0]
	}
	return members, nil
}
