package graph

import (
	"slices"

	"github.com/onticdb/ontic/graph/internal/run"
)

// A merger reads a range of keys from all the sources of an index, in order, summing their weights.
type merger struct {
	sources     []source
	active      []int // the sources that have keys left in the range
	headsLoaded bool  // their heads are loaded
	count       int   // the sum of the weights in the range

	sourceSpace [2]source
	activeSpace [4]int
}

// open replaces the sources by those of an index.
func (m *merger) open(st *state, x index) {
	if m.sources == nil {
		m.sources, m.active = m.sourceSpace[:0], m.activeSpace[:0]
	}
	m.sources, m.active = m.sources[:0], m.active[:0]
	m.include(st, x, None)
}

// include adds the sources of an index with the same key layout, or those of one graph of an index
// that has the graph first.
func (m *merger) include(st *state, x index, graph ID) {
	for _, l := range st.layers {
		for side := range sideCount {
			m.add(keySet{&l.runs[side][x], &l.derived[side][x], l.trees[side][x], uint64(graph)}, x, side, l.negated)
		}
	}
	for side := range sideCount {
		m.add(keySet{tree: st.delta[side][x], graph: uint64(graph)}, x, side, false)
	}
}

// add appends a source, unless it would be empty. Successive states share most of their key sets, so a
// source that is in its place already is kept, with the positions that its seeks have cached.
func (m *merger) add(from keySet, x index, side int, negated bool) {
	size := from.tree.Len()
	if from.run != nil {
		size += from.run.Len()
	}
	if size == 0 {
		return
	}
	n := len(m.sources)
	m.sources = slices.Grow(m.sources, 1)[:n+1]
	s := &m.sources[n]
	if s.keySet != from {
		*s = source{keySet: from, size: size}
		s.reader.Reset(from.run)
	}
	s.weight, s.named = weightOf(side), x.family() != defaultFamily
	if negated {
		s.weight = -s.weight
	}
}

// seek takes bounds as run.Reader.Range does.
func (m *merger) seek(lo, hi *run.Key) {
	m.clear()
	for i := range m.sources {
		s := &m.sources[i]
		if i == 0 { // the largest, which is rarely worth skipping
			s.seek(lo, hi)
			if s.at == s.end {
				continue
			}
		} else if !s.seekOrSkip(lo, hi) {
			continue
		}
		m.active = append(m.active, i)
		m.count += s.weight * (s.end - s.at)
	}
}

func (m *merger) clear() { m.active, m.headsLoaded, m.count = m.active[:0], false, 0 }

// least returns the active source with the least head, and the least head among the others, which
// is nil if there are none.
func (m *merger) least() (first *source, bound *run.Key) {
	for _, i := range m.active {
		s := &m.sources[i]
		if !m.headsLoaded {
			s.head = s.key(s.at)
		}
		switch {
		case first == nil:
			first = s
		case s.head.Less(&first.head):
			first, bound = s, &first.head
		case bound == nil || s.head.Less(bound):
			bound = &s.head
		}
	}
	m.headsLoaded = true
	return first, bound
}

// pop removes the least key from all sources, of which one must be active, and returns its weight.
func (m *merger) pop() (key run.Key, weight int) {
	first, _ := m.least()
	key = first.head
	for slot := len(m.active) - 1; slot >= 0; slot-- {
		s := &m.sources[m.active[slot]]
		for s.at < s.end && s.head == key {
			weight += s.weight
			s.at++
			m.advanced(s)
		}
	}
	return key, weight
}

// advanced restores the merger's invariants after a source's position has moved.
func (m *merger) advanced(s *source) {
	if s.at == s.end {
		m.active = slices.DeleteFunc(m.active, func(i int) bool { return s == &m.sources[i] })
	} else if m.headsLoaded {
		s.head = s.key(s.at)
	}
}

// nextSpan returns the source that comes next, and how many of its keys precede all other sources'.
// With one key or none, pop is the cheaper way on.
func (m *merger) nextSpan() (*source, int) {
	if len(m.active) == 1 {
		s := &m.sources[m.active[0]]
		return s, s.end - s.at
	}
	s, bound := m.least()
	if s.at+1 == s.end {
		return s, 0
	}
	if second := s.key(s.at + 1); !second.Less(bound) {
		return s, 0
	}
	return s, min(s.countBelow(bound), s.end) - s.at
}
