package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// The positions of a quad.
const (
	subject = iota
	predicate
	object
	graphName
)

// A scan joins rows with a triple pattern. It chooses its method as it runs, from real counts: a
// merge for a batch whose keys are close together in the index, a seek for each row otherwise, and a
// table of all matches once the seeks have cost about as much as building one (scanjoin.go). The first
// scan of a pipeline chooses the order in which it reads (leading.go).
type scan struct {
	step   *plan.Scan
	out    output
	reader reader
	wanted demand

	vars   [4]algebra.Var // by position; plan.NoVar for a constant
	writes [4]int         // by position: which of out.values it fills, or -1
	// once says that one match for a row is as good as many.
	once      bool
	selective bool
	// counts says that one row stands for all of a row's matches, whose number goes into the last of out.values.
	counts bool

	lead   leadingState
	pieces *pieces // nil unless it leads, and may run in pieces

	merge mergeState
	seeks int
	// Once either table is set, the scan seeks no more.
	direct *directTable
	hashed operator
	keys   keyRange
}

func (rt *runtime) newScan(step *plan.Scan, next operator, wanted demand) (operator, demand) {
	isJoin := step.Certain.Intersects(step.Adds) && !step.Selective()
	isUnread := !wanted.live.Intersects(step.Adds.Without(step.Certain))
	s := rt.scanOf(step, next, wanted, isJoin && isUnread && rt.takesRepeats(wanted) && !wanted.ignoresRepeats)
	s.planMerge()
	return s, wanted.reading(step.Adds)
}

func (rt *runtime) scanOf(step *plan.Scan, next operator, wanted demand, counts bool) *scan {
	s := &scan{step: step, reader: reader{rt: rt, source: &step.Source}, wanted: wanted, selective: step.Selective(), counts: counts}
	if counts {
		rt.initCountingOutput(&s.out, &step.Header, next, wanted.live)
	} else {
		rt.initOutput(&s.out, &step.Header, next, wanted.live)
	}
	s.vars = [4]algebra.Var{step.Pattern[subject].Var, step.Pattern[predicate].Var, step.Pattern[object].Var, step.Source.Var}
	for position, v := range s.vars {
		s.writes[position] = slices.Index(s.out.fresh, v)
	}
	s.once = wanted.ignoresRepeats && len(s.out.fresh) == 0
	return s
}

func (s *scan) push(in *Batch) error {
	if s.hashed != nil {
		return s.hashed.push(in)
	}
	s.out.begin(in)
	if s.lead.chosen {
		return s.readAll(in)
	} else if s.direct == nil && s.mergeBatch(in) {
		return s.joinMatches(in, s.merge.others)
	}
	if s.seeks += in.n; s.seeks > minSeeksBeforeTable {
		if s.useDirectTable() {
			s.direct.find(in.column(s.vars[s.merge.key]), s.matchesFor(in))
			return s.joinMatches(in, s.direct.others)
		}
		if s.worthHashing() {
			return s.switchToHash(in)
		}
	}
	each := s.seekEach
	if s.counts {
		each = s.countEach
	}
	if err := each(in); err != nil {
		return err
	}
	return s.out.flush()
}

func (s *scan) countEach(in *Batch) error {
	var previous graph.Quad
	out, matches := &s.out, 0
	for row, repeats := range in.column(out.rt.repeats) {
		if pattern := s.pattern(in, row); pattern != previous {
			if err := s.yieldIfFiltered(); err != nil {
				return err
			}
			previous, matches = pattern, s.reader.count(pattern)
			if s.reader.cursor.MayRepeat() && matches > maxBatch { // They may have been read, to count each once.
				if err := out.rt.check(); err != nil {
					return err
				}
			}
		}
		if matches == 0 {
			continue
		}
		var excess uint64
		out.values[0][out.n], excess = multiply(repeats, uint64(matches))
		if excess != 0 {
			return checkExcess(excess)
		} else if err := out.add(row); err != nil {
			return err
		}
	}
	return nil
}

// yieldIfFiltered comes before a seek, which under a filter can be a long scan.
func (s *scan) yieldIfFiltered() error {
	if rt := s.out.rt; rt.snapshot.IsFiltered() {
		return rt.env.Yield()
	}
	return nil
}

func (s *scan) seekEach(in *Batch) error {
	var previous graph.Quad
	start, end, flushes := 0, 0, -1
	for row := range in.n {
		if s.wanted.decided.has(in, row) {
			continue
		}
		pattern := s.pattern(in, row)
		if pattern == previous && flushes == s.out.flushes && end-start < s.out.room() {
			s.repeat(row, start, end)
			continue
		}
		previous, start, flushes = pattern, s.out.n, s.out.flushes
		if err := s.yieldIfFiltered(); err != nil {
			return err
		}
		if err := s.seekRow(pattern, in, row); err != nil {
			return err
		}
		end = s.out.n
	}
	return nil
}

// seekRow adds the matches of one row. Unless the row narrows them itself, it reads only the spans.
func (s *scan) seekRow(pattern graph.Quad, in *Batch, row int) error {
	if !s.step.Narrowed || pattern.S != graph.None || pattern.O != graph.None {
		s.reader.seek(pattern)
		return s.addMatches(in, row)
	}
	for _, span := range s.step.Spans {
		s.reader.seekSpan(pattern, graph.POS, span)
		if err := s.addMatches(in, row); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) pattern(in *Batch, row int) graph.Quad {
	return graph.Quad{
		S: valueOf(s.step.Pattern[subject], in, row),
		P: valueOf(s.step.Pattern[predicate], in, row),
		O: valueOf(s.step.Pattern[object], in, row),
		G: s.reader.graphOf(in, row),
	}
}

func valueOf(operand plan.Operand, in *Batch, row int) graph.ID {
	if operand.IsVar() {
		return in.At(operand.Var, row)
	}
	return operand.ID
}

// repeat gives a row the matches that are in the output between two positions.
func (s *scan) repeat(row, start, end int) {
	out := &s.out
	for ; start < end; start++ {
		for _, column := range out.values {
			column[out.n] = column[start]
		}
		out.rows[out.n] = int32(row)
		out.n++
	}
}

func (s *scan) addMatches(in *Batch, row int) error {
	if s.selective {
		return s.addSelected(row)
	}
	for {
		limit := s.out.room()
		if s.once {
			limit = 1
		}
		columns := graph.Columns{S: s.target(subject), P: s.target(predicate), O: s.target(object), G: s.target(graphName)}
		n := s.reader.cursor.Read(columns, limit)
		if err := s.out.addRun(row, n); err != nil || n < limit || s.once || s.wanted.decided.has(in, row) {
			return err
		}
	}
}

// target returns where the next values of a position go, or nil if they are not wanted.
func (s *scan) target(position int) []graph.ID {
	if s.writes[position] < 0 {
		return nil
	}
	return s.out.values[s.writes[position]][s.out.n:]
}

func (s *scan) addSelected(row int) error {
	return s.reader.each(func(quad graph.Quad) error {
		values := [4]graph.ID{quad.S, quad.P, quad.O, quad.G}
		if !s.consistent(values) {
			return nil
		}
		for position, column := range s.writes {
			if column >= 0 {
				s.out.values[column][s.out.n] = values[position]
			}
		}
		return s.out.add(row)
	})
}

// consistent reports whether a variable that occurs twice has one value.
func (s *scan) consistent(values [4]graph.ID) bool {
	agree := func(a, b int) bool {
		return s.vars[a] == plan.NoVar || s.vars[a] != s.vars[b] || values[a] == values[b]
	}
	return agree(subject, predicate) && agree(subject, object) && agree(predicate, object)
}
