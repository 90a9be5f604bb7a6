package objects

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A Matcher tests single nodes against a filter, for callers that ask too often to plan a query each
// time. It agrees with [View.Search], but does not check types. It is safe for concurrent use.
type Matcher struct {
	*condition
	data      *graph.Snapshot
	operands  []Matcher
	predicate graph.ID   // None if the snapshot lacks it
	ids       []graph.ID // of the terms that the snapshot has, sorted
	value     xsd.Value
	negated   bool // it is under an odd number of negations
}

// Matcher returns the filter's matcher for a snapshot.
func (f *Filter) Matcher(data *graph.Snapshot) *Matcher {
	m := &Matcher{}
	m.bind(f.root, data)
	return m
}

func (m *Matcher) bind(c *condition, data *graph.Snapshot) {
	m.condition, m.data, m.operands = c, data, make([]Matcher, len(c.parts))
	for i, part := range c.parts {
		m.operands[i].negated = m.negated != (c.kind == negation)
		m.operands[i].bind(part, data)
	}
	switch c.kind {
	case someValue:
		m.predicate = lookUp(data, c.field.Predicate)
	case comparison:
		m.value = xsd.Parse(c.terms[0])
	case oneOf:
		for _, t := range c.terms {
			if id, known := data.Lookup(t); known {
				m.ids = append(m.ids, id)
			}
		}
		slices.Sort(m.ids)
	default:
	}
}

// lookUp returns a term's ID, or None. In a pattern that would be a wildcard, so callers check.
func lookUp(data *graph.Snapshot, t rdf.Term) graph.ID {
	id, _ := data.Lookup(t)
	return id
}

// Matches reports whether a node of the snapshot meets the filter.
func (m *Matcher) Matches(node graph.ID) bool {
	switch m.kind {
	case allOf, anyOf:
		decisive := m.kind == anyOf
		for i := range m.operands {
			if m.operands[i].Matches(node) == decisive {
				return decisive
			}
		}
		return !decisive
	case negation:
		return !m.operands[0].Matches(node)
	case someValue:
		return m.predicate != graph.None && m.someValueMatches(node)
	case oneOf:
		_, found := slices.BinarySearch(m.ids, node)
		return found
	case comparison:
		return satisfies(xsd.Compare(xsd.Parse(m.data.Term(node)), m.value), m.operator)
	case ofDatatype:
		t := m.data.Term(node)
		return t.IsLiteral() && slices.Contains(m.terms, t.Datatype())
	default:
		t := m.data.Term(node)
		return (t.IsLiteral() || t.IsIRI()) && m.textMatches(t.Value())
	}
}

func (m *Matcher) someValueMatches(node graph.ID) bool {
	// An object mostly has few values, and the index by predicate, which lists them, is the quicker to
	// search: the same field of other objects lies beside them, and changes to other fields lie elsewhere.
	const fewValues = 8
	test, tried := &m.operands[0], 0
	for q := range m.data.Match(m.field.quad(node, m.predicate, graph.None)) {
		if test.Matches(m.field.valueOf(q)) {
			return true
		}
		if tried++; tried == fewValues && test.kind == oneOf && len(test.ids) == 1 {
			return m.data.Has(m.field.quad(node, m.predicate, test.ids[0]))
		}
	}
	return false
}

// quad returns the pattern that gives an object a value of the field.
func (f *Field) quad(object, predicate, value graph.ID) graph.Quad {
	if f.Inverse {
		object, value = value, object
	}
	return graph.Quad{S: object, P: predicate, O: value, G: graph.UnionGraph}
}

// ownerOf returns the object that a quad of the field describes.
func (f *Field) ownerOf(q graph.Quad) graph.ID {
	if f.Inverse {
		return q.O
	}
	return q.S
}

func (f *Field) valueOf(q graph.Quad) graph.ID {
	if f.Inverse {
		return q.S
	}
	return q.O
}

func (m *Matcher) textMatches(text string) bool {
	switch operand := m.terms[0].Value(); m.operator {
	case algebra.FuncContains:
		return strings.Contains(lower(text), operand)
	case algebra.FuncStrStarts:
		return strings.HasPrefix(lower(text), operand)
	case algebra.FuncStrEnds:
		return strings.HasSuffix(lower(text), operand)
	case algebra.FuncRegex:
		matched, err := m.regexp.Match(text)
		if err != nil { // one that runs out of time must not let the object in
			return m.negated
		}
		return matched
	default:
		return satisfies(xsd.Order(strings.Compare(text, operand)), m.operator)
	}
}

func satisfies(order xsd.Order, operator algebra.Func) bool {
	switch order {
	case xsd.Less:
		return operator == algebra.FuncLess || operator == algebra.FuncLessOrEqual
	case xsd.Greater:
		return operator == algebra.FuncGreater || operator == algebra.FuncGreaterOrEqual
	default:
		return order == xsd.Equal && operator != algebra.FuncLess && operator != algebra.FuncGreater
	}
}

// lower is SPARQL's LCASE, whose full case mapping differs from the simple one for İ alone.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }
