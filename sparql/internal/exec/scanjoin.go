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
	mergedPerSeek, copiedPerSeek, hashedPerSeek = 16, 12, 2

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
	keys, others []graph.ID // read from the index
}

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

// startMerge reports whether to merge this batch, and if so leaves the cursor at the start.
func (s *scan) startMerge(in *Batch) bool {
	if !s.merge.possible || in.n < minMergeRows {
		return false
	}
	keys := in.column(s.vars[s.merge.key])
	if !slices.IsSorted(keys) {
		return false
	}
	cursor := s.reader.use(s.merge.order)
	cursor.SeekRange(s.step.Constants(), keys[0], keys[in.n-1])
	return cursor.Bound() <= in.n*mergedPerSeek
}

func (s *scan) mergeBatch(in *Batch) error {
	m, rt := &s.merge, s.out.rt
	if s.readsOther() {
		rt.atLeast(&m.others, maxBatch)
	}
	columns := m.columns(rt.atLeast(&m.keys, maxBatch), m.others)
	for first := 0; ; {
		n := s.reader.cursor.Read(columns, maxBatch)
		var err error
		if first, err = s.mergeChunk(in, first, n); err != nil {
			return err
		}
		if n < maxBatch {
			return s.out.flush()
		}
	}
}

// mergeChunk joins n quads with the input from its row first on, and returns the row to go on from.
func (s *scan) mergeChunk(in *Batch, first, n int) (int, error) {
	m, out := &s.merge, &s.out
	keys, written := in.column(s.vars[m.key]), s.writes[m.other]
	var compared []graph.ID
	if m.comparesBoth {
		compared = in.column(s.vars[m.other])
	}
	for i, key := range m.keys[:n] {
		for first < len(keys) && keys[first] < key {
			first++
		}
		row := first
		for ; row < len(keys) && keys[row] == key; row++ {
			if compared != nil && compared[row] != m.others[i] {
				continue
			}
			if written >= 0 {
				out.values[written][out.n] = m.others[i]
			}
			if err := out.add(row); err != nil {
				return 0, err
			}
		}
		if s.once && compared == nil {
			first = row
		}
	}
	return first, nil
}

// worthTable reports whether the seeks made so far, or those that the planner expects, cost more
// than a table of all matches, which costs breakEven seeks.
// An estimate is trusted only once an eighth of that has been spent.
func (s *scan) worthTable(breakEven int) bool {
	expected := s.seeks > breakEven/8 && s.step.RowsIn > float64(2*breakEven)
	return (s.seeks > breakEven || expected) && s.step.Count <= maxTableQuads
}

func (s *scan) worthHashing() bool {
	return s.worthTable(s.step.Count/hashedPerSeek) && s.step.Certain.Intersects(s.step.Adds) && s.out.rt.canSpare(s.step.Count*hashedQuadBytes)
}

// canSpare reports whether memory may be spent on speed alone, and counts it as spent.
func (rt *runtime) canSpare(bytes int) bool {
	if int64(bytes) > rt.options.SpareBytes {
		return false
	}
	rt.options.SpareBytes -= int64(bytes)
	return true
}

func (s *scan) switchToHash(in *Batch) error {
	rt, alone := s.out.rt, *s.step
	alone.Possible, alone.Certain = algebra.VarSet{}, algebra.VarSet{}
	// Hidden quads bear on the choice of method, so rows that are counted must not depend on it.
	alone.Narrowed = alone.Narrowed && rt.options.Actuals == nil
	join := &plan.Join{
		Header:  s.step.Header,
		Columns: s.step.Adds.Slice(),
		Keys:    s.step.Certain.Intersect(s.step.Adds),
		Build:   []plan.Step{&alone},
	}
	s.hashed, _ = rt.newJoin(join, s.out.next, s.wanted)
	if rt.err != nil {
		return rt.err
	}
	return s.hashed.push(in)
}
