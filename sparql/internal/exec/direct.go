package exec

import (
	"math"

	"github.com/onticdb/ontic/graph"
)

// maxKeySpread bounds the IDs between a directTable's least and greatest key, for each of its quads.
// A table of few quads may span more, up to minKeySpan.
const maxKeySpread, minKeySpan = 32, 1 << 16

// A directTable holds a pattern's matches for lookup by subject or by object. The dictionary numbers
// terms densely, so an array indexed by the key's ID can stand in for a hash table.
type directTable struct {
	least graph.ID
	// The matches of key least+i are those from starts[i] up to starts[i+1].
	starts []int32
	others []graph.ID // nil if no scan reads them; ascending for each key
}

type directKey struct {
	pattern    graph.Quad
	order      graph.Order
	withOthers bool
}

// A keyRange is a stretch of IDs that includes all the keys of a scan.
type keyRange struct {
	least    graph.ID
	span     int
	measured bool
	// unsuitable says that the keys are too far apart, or that there is no memory to spare.
	unsuitable bool
}

// useDirectTable reports whether the scan has a table, which it finds or builds when the time comes.
func (s *scan) useDirectTable() bool {
	if s.direct != nil || s.keys.unsuitable || !s.merge.possible {
		return s.direct != nil
	}
	rt, key := s.out.rt, directKey{s.step.Constants(), s.merge.order, s.readsOther()}
	if s.direct = rt.tables.directTable(key); s.direct != nil || !s.worthDirectTable() {
		return s.direct != nil
	}
	if bytes := 4*s.keys.span + 8*s.step.Count; !rt.canSpare(bytes) || rt.env.Reserve(bytes) != nil {
		s.keys.unsuitable = true
		return false
	}
	s.direct = s.buildDirectTable(key)
	rt.tables.direct.Store(key, s.direct)
	return true
}

func (s *scan) worthDirectTable() bool {
	worth := func() bool { return s.worthTable((s.step.Count + s.keys.span/4) / copiedPerSeek) }
	if !s.keys.measured && worth() {
		s.keys = s.measureKeys()
	}
	return !s.keys.unsuitable && worth()
}

func (s *scan) measureKeys() keyRange {
	cursor, pattern := s.reader.use(s.merge.order), s.step.Constants()
	keys := s.out.rt.arena.keyBuffer()
	cursor.Seek(pattern)
	if cursor.Read(s.merge.columns(keys, nil), 1) == 0 {
		return keyRange{measured: true}
	}
	for span := s.step.Count; span <= max(maxKeySpread*s.step.Count, minKeySpan); span += span/2 + 1 {
		cursor.SeekRange(pattern, keys[0]+graph.ID(span), math.MaxUint64)
		if cursor.Bound() == 0 {
			return keyRange{least: keys[0], span: span, measured: true}
		}
	}
	return keyRange{measured: true, unsuitable: true}
}

func (s *scan) buildDirectTable(key directKey) *directTable {
	rt, m, cursor := s.out.rt, &s.merge, s.reader.use(key.order)
	least, span := s.keys.least, s.keys.span
	t := &directTable{least: least, starts: make([]int32, span+1)}
	if key.withOthers {
		t.others = make([]graph.ID, s.step.Count)
	}
	cursor.Seek(key.pattern)
	keys := rt.arena.keyBuffer()
	for total, n := 0, maxBatch; n == maxBatch; total += n {
		var others []graph.ID
		if key.withOthers {
			others = t.others[total:]
		}
		n = cursor.Read(m.columns(keys, others), min(maxBatch, s.step.Count-total))
		for _, id := range keys[:n] {
			t.starts[id-least+1]++
		}
	}
	for i := range span {
		t.starts[i+1] += t.starts[i]
	}
	return t
}

// find gives each key its range in others.
func (t *directTable) find(keys []graph.ID, matches []matchRange) {
	last := uint64(len(t.starts) - 1)
	for row, key := range keys {
		at := min(uint64(key-t.least), last)
		matches[row] = rangeOf(uint32(t.starts[at]), uint32(t.starts[min(at+1, last)]))
	}
}
