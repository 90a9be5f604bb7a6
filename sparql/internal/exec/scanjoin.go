package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

const (
	minMergeRows = 16
	// One seek costs about as much as merging past this many quads, or putting them in a table.
	mergedPerSeek, copiedPerSeek, hashedPerSeek = 32, 24, 2
	// maxMergedQuads bounds the part of the index that one batch is merged with.
	maxMergedQuads = mergedPerSeek * maxBatch

	minSeeksBeforeTable = 128
	// Above this a scan keeps seeking, which needs no memory.
	maxTableQuads = 1 << 22
	// hashedQuadBytes bounds the memory that one quad takes in a hash table.
	hashedQuadBytes = 128
)

// mergeState describes a merge with the index on the subject or the object. The other of the two is
// a constant, is bound by the input and compared, or is given by the index.
type mergeState struct {
	possible     bool
	order        graph.Order
	key, other   int // positions
	comparesBoth bool
	others       []graph.ID // read from the index
	matches      []graph.ID // a matchRange for each row of the batch
	// unmatched says that no row of the batch has a match, and so that matches has not been filled.
	unmatched bool
}

// A matchRange is where the matches of a row are in a column, from its high half up to its low half.
type matchRange = graph.ID

func rangeOf(start, end uint32) matchRange { return matchRange(start)<<32 | matchRange(end) }

func boundsOf(r matchRange) (start, end int) { return int(r >> 32), int(uint32(r)) }

func (s *scan) planMerge() {
	step := s.step
	if s.selective || step.Pattern[predicate].IsVar() || step.Source.Var != plan.NoVar {
		return
	}
	certain := func(position int) bool { return s.vars[position] != plan.NoVar && step.Certain.Has(s.vars[position]) }
	m := mergeState{key: subject, other: object, order: graph.PSO}
	if !certain(subject) {
		m.key, m.other, m.order = object, subject, graph.POS
	}
	other := step.Pattern[m.other]
	if !other.IsVar() {
		// The constant must come before the key.
		m.order = graph.OrderFor(m.other == subject, true, m.other == object)
	}
	m.comparesBoth = certain(m.other)
	m.possible = certain(m.key) && (m.comparesBoth || !other.IsVar() || !step.Possible.Has(other.Var))
	s.merge = m
}

func (s *scan) readsOther() bool { return s.merge.comparesBoth || s.writes[s.merge.other] >= 0 }

func (m *mergeState) columns(keys, others []graph.ID) graph.Columns {
	if m.key == object {
		return graph.Columns{S: others, O: keys}
	}
	return graph.Columns{S: keys, O: others}
}

func (s *scan) matchesFor(in *Batch) []matchRange { return s.out.rt.atLeast(&s.merge.matches, in.n) }

// mergeBatch finds the matches of each row in the stretch of the index from the batch's least key to its greatest,
// or reports that this would not pay.
func (s *scan) mergeBatch(in *Batch) bool {
	m, rt := &s.merge, s.out.rt
	if !m.possible || in.n < minMergeRows {
		return false
	}
	keys := in.column(s.vars[m.key])
	least, most, sorted := extentOf(keys)
	if !sorted && most-least >= windowSize {
		return false
	}
	cursor := s.reader.use(m.order)
	cursor.SeekRange(s.step.Constants(), least, most)
	if cursor.Bound() == 0 {
		m.unmatched = true
		return true
	} else if cursor.Bound() > in.n*mergedPerSeek {
		return false
	}
	if s.readsOther() && len(m.others) < cursor.Bound() {
		if cursor.Bound() <= maxBatch {
			m.others = rt.ids(batchSize(cursor.Bound()))
		} else if column := rt.mergeColumn(); column != nil {
			m.others = column
		} else {
			return false
		}
	}
	indexed := rt.arena.keyBuffer()
	indexed = indexed[:cursor.Read(m.columns(indexed, m.others), cursor.Bound())]
	if most-least < windowSize {
		rt.arena.matchWindow().find(indexed, keys, least, s.matchesFor(in))
	} else {
		findSorted(indexed, keys, s.matchesFor(in))
	}
	return true
}

func extentOf(keys []graph.ID) (least, most graph.ID, sorted bool) {
	if slices.IsSorted(keys) {
		return keys[0], keys[len(keys)-1], true
	}
	return slices.Min(keys), slices.Max(keys), false
}

const windowSize = 1 << 16

// A window finds keys by their distance from the least, with no branch that depends on the data. It is all zero
// between uses. A slot holds the two ends of a key's range, in its halves.
type window [windowSize]uint32

func (a *arena) keyBuffer() []graph.ID {
	if a.mergeKeys == nil {
		a.mergeKeys = make([]graph.ID, maxMergedQuads)
	}
	return a.mergeKeys
}

func (a *arena) matchWindow() *window {
	if a.window == nil {
		a.window = new(window)
	}
	return a.window
}

// find gives each key its range among the sorted keys of an index. All of both are in the window from least on.
func (w *window) find(indexed, keys []graph.ID, least graph.ID, matches []matchRange) {
	var start uint32
	var previous graph.ID
	for i, key := range indexed {
		if key != previous { // The compiler makes this a conditional move.
			start = uint32(i) << 16
		}
		w[uint16(key-least)], previous = start|uint32(i+1), key
	}
	matches = matches[:len(keys)]
	for row, key := range keys {
		slot := w[uint16(key-least)]
		matches[row] = rangeOf(slot>>16, slot&0xffff)
	}
	if len(indexed) == 0 {
		return
	}
	// Wiping a stretch is several times faster than wiping slots one by one.
	if used := w[uint16(indexed[0]-least) : int(uint16(previous-least))+1]; len(used) < 16*len(indexed) {
		clear(used)
		return
	}
	for _, key := range indexed {
		w[uint16(key-least)] = 0
	}
}

// findSorted is [window.find] for sorted keys that are far apart.
func findSorted(indexed, keys []graph.ID, matches []matchRange) {
	start, end := 0, 0
	for row, key := range keys {
		if row == 0 || key != keys[row-1] {
			for start = end; start < len(indexed) && indexed[start] < key; {
				start++
			}
			for end = start; end < len(indexed) && indexed[end] == key; {
				end++
			}
		}
		matches[row] = rangeOf(uint32(start), uint32(end))
	}
}

// joinMatches gives the rows of a batch with their matches, whose other ends are in a column.
func (s *scan) joinMatches(in *Batch, others []graph.ID) error {
	m := &s.merge
	if m.unmatched {
		m.unmatched = false
		return nil
	}
	matches := m.matches[:in.n]
	if m.comparesBoth {
		narrowToValues(matches, others, in.column(s.vars[m.other]))
	}
	if s.counts || s.once || m.comparesBoth {
		return s.selectMatched(in, matches)
	}
	out, written := &s.out, s.writes[m.other]
	for row, r := range matches {
		start, end := boundsOf(r)
		for start < end && !s.wanted.decided.has(in, row) {
			n := min(end-start, out.room())
			rows := out.rows[out.n:][:n]
			for i := range rows {
				rows[i] = int32(row)
			}
			if written >= 0 {
				values := out.values[written][out.n:][:n]
				for i, value := range others[start : start+n] { //nolint:staticcheck // most runs are too short for copy
					values[i] = value
				}
			}
			if start, out.n = start+n, out.n+n; out.n == len(out.rows) {
				if err := out.flush(); err != nil {
					return err
				}
			}
		}
	}
	return out.flush()
}

// narrowToValues leaves each row only the match that has its own value.
func narrowToValues(matches []matchRange, others, values []graph.ID) {
	const few = 8
	for row, r := range matches {
		start, end := boundsOf(r)
		if end-start > few {
			at, _ := slices.BinarySearch(others[start:end], values[row])
			start, end = start+at, min(start+at+1, end)
		}
		var found uint32
		for _, other := range others[start:end] {
			if other == values[row] {
				found = 1
			}
		}
		matches[row] = rangeOf(0, found)
	}
}

// selectMatched gives each row that has matches once.
func (s *scan) selectMatched(in *Batch, matches []matchRange) error {
	out, kept := &s.out, 0
	rows := out.rows[:len(matches)]
	if !s.counts {
		for row, r := range matches {
			start, end := boundsOf(r)
			rows[kept] = int32(row)
			kept += min(end-start, 1)
		}
		out.n = kept
		return out.flush()
	}
	before, after, excess := in.column(out.rt.repeats), out.values[0][:len(matches)], uint64(0)
	for row, r := range matches {
		start, end := boundsOf(r)
		repeats, over := multiply(before[row], uint64(end-start))
		rows[kept], after[kept], excess = int32(row), repeats, excess|over
		kept += min(end-start, 1)
	}
	if out.n = kept; excess != 0 {
		return checkExcess(excess)
	}
	return out.flush()
}

// worthTable reports whether the seeks made so far, or those that the planner expects, cost more
// than a table of all matches, which costs breakEven seeks.
// An estimate is trusted only once an eighth of that has been spent.
func (s *scan) worthTable(breakEven int) bool {
	expected := s.seeks > breakEven/8 && s.step.RowsIn > float64(2*breakEven)
	return (s.seeks > breakEven || expected) && s.step.Count <= maxTableQuads
}

func (s *scan) worthHashing() bool {
	if s.counts { // A hash join gives a row for each match.
		return s.out.rt.options.Actuals == nil && s.step.Count <= 2*s.step.Distinct[s.merge.key] && s.fitsHash()
	}
	return s.fitsHash()
}

func (s *scan) fitsHash() bool {
	return s.worthTable(s.step.Count/hashedPerSeek) && s.step.Certain.Intersects(s.step.Adds) && s.out.rt.canSpare(s.step.Count*hashedQuadBytes)
}

func (s *scan) switchToHash(in *Batch) error {
	rt, alone := s.out.rt, *s.step
	alone.Possible, alone.Certain = algebra.VarSet{}, algebra.VarSet{}
	// Hidden quads bear on the choice of method, so rows that are counted must not depend on it.
	alone.Narrowed = alone.Narrowed && rt.options.Actuals == nil
	step := &plan.Join{
		Header:  s.step.Header,
		Columns: s.step.Adds.Slice(),
		Keys:    s.step.Certain.Intersect(s.step.Adds),
		Build:   []plan.Step{&alone},
	}
	hashed := rt.joinOf(step, s.out.next, s.wanted)
	if s.hashed, hashed.origin = hashed, s.step; rt.err != nil {
		return rt.err
	}
	return hashed.push(in)
}
