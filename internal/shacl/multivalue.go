package shacl

import (
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
)

// This file holds the Core constraints that look at more than one value at a time.

func (c *Checker) hasUniqueLanguages(at *shapeCheck, k *constraint) bool {
	byLanguage := map[string][]graph.ID{}
	for _, value := range at.values {
		if value.Kind() == rdf.KindLangString {
			language := strings.Clone(c.borrow(0, value).Language())
			byLanguage[language] = append(byLanguage[language], value)
		}
	}
	unique := true
	for _, language := range slices.Sorted(maps.Keys(byLanguage)) {
		if values := byLanguage[language]; len(values) > 1 {
			unique = c.fail(at, k, failure{counted: values})
		}
	}
	return unique
}

// satisfiesOverlap checks sh:equals and sh:disjoint.
func (c *Checker) satisfiesOverlap(at *shapeCheck, k *constraint) bool {
	others := c.Neighbours(at.node, k.parameter, nfa.Forward)
	satisfied := true
	for _, value := range at.values {
		if contains(others, value) != (k.Kind == shapes.Equals) {
			satisfied = c.fail(at, k, failure{value: value})
		}
	}
	for _, other := range others {
		if k.Kind == shapes.Equals && !contains(at.values, other) {
			satisfied = c.fail(at, k, failure{value: other, other: other})
		}
	}
	return satisfied
}

// satisfiesOrder checks sh:lessThan and sh:lessThanOrEquals.
func (c *Checker) satisfiesOrder(at *shapeCheck, k *constraint) bool {
	others := c.Neighbours(at.node, k.parameter, nfa.Forward)
	satisfied := true
	for _, value := range at.values {
		for i := 0; i < len(others) && (satisfied || at.collect) && c.Alive(); i++ {
			if order := c.compare(value, others[i]); order != xsd.Less && (order != xsd.Equal || k.Kind == shapes.LessThan) {
				satisfied = c.fail(at, k, failure{value: value, other: others[i]})
			}
		}
	}
	return satisfied
}

func (c *Checker) satisfiesQualified(at *shapeCheck, k *constraint) bool {
	var qualified []graph.ID
	for _, value := range at.values {
		if c.conforms(k.shapes[0], value) && c.countConforming(k.siblings, value, 1) == 0 {
			qualified = append(qualified, value)
		}
	}
	if k.Kind == shapes.QualifiedMinCount && len(qualified) >= k.Count || k.Kind == shapes.QualifiedMaxCount && len(qualified) <= k.Count {
		return true
	}
	return c.fail(at, k, failure{counted: qualified})
}

// ConformsToAll reports whether a node conforms to each of the shapes.
func (c *Checker) ConformsToAll(required []*Shape, node graph.ID) bool {
	return !slices.ContainsFunc(required, func(s *Shape) bool { return !c.conforms(s, node) })
}

// countConforming counts the shapes that a node conforms to, and stops at enough.
func (c *Checker) countConforming(candidates []*Shape, node graph.ID, enough int) int {
	n := 0
	for i := 0; i < len(candidates) && n < enough; i++ {
		if c.conforms(candidates[i], node) {
			n++
		}
	}
	return n
}

func (c *Checker) isClosed(at *shapeCheck, k *constraint) bool {
	closed := true
	for _, value := range at.values {
		mark := c.Mark()
		predicates, objects := c.incident(value, nfa.Forward)
		for i, predicate := range predicates {
			if !c.admitsCached(k, predicate) {
				closed = c.fail(at, k, failure{value: objects[i], other: predicate})
			}
		}
		c.Release(mark)
	}
	return closed
}
