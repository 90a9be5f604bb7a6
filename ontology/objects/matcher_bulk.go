package objects

import (
	"slices"

	"github.com/onticdb/ontic/graph"
)

// rowsPerSeek is about how many rows of an index can be read for the cost of one seek.
const rowsPerSeek = 16

// Keep returns those of some distinct, ascending nodes that meet the filter, in the same memory. Where
// their IDs are close it reads through the indexes, which is many times faster than Matches.
func (m *Matcher) Keep(nodes []graph.ID) []graph.ID {
	switch {
	case len(nodes) == 0:
		return nodes
	case m.kind == allOf:
		for i := range m.operands {
			nodes = m.operands[i].Keep(nodes)
		}
		return nodes
	case m.kind == anyOf:
		return without(nodes, m.meetingNone(slices.Clone(nodes)))
	case m.kind == negation:
		return m.meetingNone(nodes)
	case m.kind == someValue && m.predicate != graph.None:
		return m.keepByValues(nodes)
	default:
		return m.keepEach(nodes)
	}
}

func (m *Matcher) keepEach(nodes []graph.ID) []graph.ID {
	return slices.DeleteFunc(nodes, func(node graph.ID) bool { return !m.Matches(node) })
}

// meetingNone keeps the nodes that meet none of the operands.
func (m *Matcher) meetingNone(nodes []graph.ID) []graph.ID {
	for i := range m.operands {
		nodes = without(nodes, m.operands[i].Keep(slices.Clone(nodes)))
	}
	return nodes
}

func (m *Matcher) keepByValues(nodes []graph.ID) []graph.ID {
	test, value := &m.operands[0], graph.None
	if test.kind == oneOf && len(test.ids) == 1 {
		value = test.ids[0]
	}
	pattern := m.field.quad(graph.None, m.predicate, value)
	order := graph.PSO // whichever has the nodes after the constants
	if m.field.Inverse == (value == graph.None) {
		order = graph.POS
	}
	cursor := m.data.Cursor(order)
	cursor.SeekRange(pattern, nodes[0], nodes[len(nodes)-1])
	switch {
	case cursor.Bound() > rowsPerSeek*len(nodes):
		return m.keepEach(nodes)
	case value != graph.None:
		return among(nodes, cursor.AppendValues(nil))
	}
	owners, values := make([]graph.ID, cursor.Bound()), make([]graph.ID, cursor.Bound())
	columns := graph.Columns{S: owners, O: values}
	if m.field.Inverse {
		columns.S, columns.O = values, owners
	}
	n := cursor.Read(columns, len(owners))
	return among(nodes, test.ownersOfMatches(owners[:n], values[:n]))
}

// ownersOfMatches keeps the owners whose values meet the filter. It tests no value twice.
func (m *Matcher) ownersOfMatches(owners, values []graph.ID) []graph.ID {
	matches := m.ids
	if m.kind != oneOf {
		matches = slices.Clone(values)
		slices.Sort(matches)
		matches = m.Keep(slices.Compact(matches))
	}
	kept := owners[:0]
	for i, value := range values {
		if _, found := slices.BinarySearch(matches, value); found {
			kept = append(kept, owners[i])
		}
	}
	return kept
}

func among(nodes, others []graph.ID) []graph.ID { return keepByPresence(nodes, others, true) }

func without(nodes, others []graph.ID) []graph.ID { return keepByPresence(nodes, others, false) }

// keepByPresence keeps the nodes that are among the others, or those that are not. Both ascend.
func keepByPresence(nodes, others []graph.ID, present bool) []graph.ID {
	kept := nodes[:0]
	for _, node := range nodes {
		for len(others) > 0 && others[0] < node {
			others = others[1:]
		}
		if (len(others) > 0 && others[0] == node) == present {
			kept = append(kept, node)
		}
	}
	return kept
}
