package objects

import (
	"iter"

	"github.com/onticdb/ontic/graph"
)

// Rebind moves the matcher to another snapshot, in which the filter's terms have the same IDs. Nobody may
// use it meanwhile.
func (m *Matcher) Rebind(data *graph.Snapshot) {
	m.data = data
	for i := range m.operands {
		m.operands[i].Rebind(data)
	}
}

// Affected returns every node on which the matcher disagrees with the same filter's matcher for an earlier
// snapshot, given the quads that only one of the snapshots has. It may return others too, and repeat them.
//
// It walks back from each changed quad along the links that the filter follows, and no further from a
// linked object that meets its part of the filter as it did before.
func (m *Matcher) Affected(earlier *Matcher, changed iter.Seq[graph.Quad]) iter.Seq[graph.ID] {
	return func(yield func(graph.ID) bool) { m.visitAffected(earlier, changed, yield) }
}

func (m *Matcher) visitAffected(earlier *Matcher, changed iter.Seq[graph.Quad], yield func(graph.ID) bool) bool {
	if m.kind != someValue {
		for i := range m.operands {
			if !m.operands[i].visitAffected(&earlier.operands[i], changed, yield) {
				return false
			}
		}
		return true
	}
	for q := range changed {
		if (q.P == m.predicate || q.P == earlier.predicate) && !yield(m.field.ownerOf(q)) {
			return false
		}
	}
	// A link that only the earlier snapshot has is among the changed quads.
	var walked map[graph.ID]bool
	test, earlierTest := &m.operands[0], &earlier.operands[0]
	return m.predicate == graph.None || test.visitAffected(earlierTest, changed, func(value graph.ID) bool {
		if walked[value] {
			return true
		}
		if walked == nil {
			walked = map[graph.ID]bool{}
		}
		walked[value] = true
		links := m.field.quad(graph.None, m.predicate, value)
		// Without a link that both snapshots have, the earlier one may be unable to decode the value.
		if !earlier.data.Has(m.field.quad(graph.None, earlier.predicate, value)) || test.Matches(value) == earlierTest.Matches(value) {
			return true
		}
		for q := range m.data.Match(links) {
			if !yield(m.field.ownerOf(q)) {
				return false
			}
		}
		return true
	})
}
