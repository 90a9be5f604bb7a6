package exec

import (
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// leadingState is how the first scan of a pipeline reads, if its one input row binds none of its variables.
type leadingState struct {
	chosen bool
	order  graph.Order
	key    int // the position by which the rows come
	// byRuns says that only the key is read, and that each value is given once.
	byRuns bool
	values []graph.ID
	ends   []int32
}

// newLeadingScan chooses the order that gives what is wanted with the least work.
func (rt *runtime) newLeadingScan(step *plan.Scan, next operator, wanted demand) *scan {
	order, key, ok := step.NaturalOrder()
	if !ok || step.Possible.Intersects(step.Adds) || step.Count < minBatch {
		wanted.grouping = nil
		general, _ := rt.newScan(step, next, wanted)
		s, _ := general.(*scan)
		return s
	}
	read, g := wanted.live.Intersect(step.Adds), wanted.grouping
	byRuns := read.Len() <= 1 && !step.Selective() && (wanted.ignoresRepeats || rt.takesRepeats(wanted))
	preferred := plan.NoVar
	if byRuns && read.Len() == 1 {
		preferred = read.Slice()[0]
	} else if g != nil && !g.joined && !step.Selective() {
		preferred = g.bestKey(step)
	}
	if other, position, ok := step.OrderBy(preferred); ok && !step.Narrowed {
		order, key = other, position
	}
	byRuns = byRuns && (read.IsEmpty() || read.Has(step.Pattern[key].Var))
	if byRuns && !read.IsEmpty() && step.Distinct[key]*minRunLength > step.Count && (!wanted.ignoresRepeats || g == nil) {
		byRuns = false
	}
	if g != nil && slices.Contains(g.keys, step.Pattern[key].Var) {
		g.granted, g.by = true, step.Pattern[key].Var
	}
	s := rt.scanOf(step, next, wanted, byRuns && !wanted.ignoresRepeats)
	s.lead = leadingState{chosen: true, order: order, key: key, byRuns: byRuns}
	return s
}

// minRunLength is the average number of rows for each value from which it pays to give each once.
const minRunLength = 2

func allIDs() graph.Span { return graph.Span{Hi: math.MaxUint64} }

// readAll gives the matches of a leading scan.
func (s *scan) readAll(seed *Batch) error {
	if s.pieces != nil && (s.writes[s.lead.key] >= 0 || !s.lead.byRuns) {
		return s.pieces.run(s, seed)
	}
	return s.readSpan(seed, allIDs())
}

// readSpan gives the matches of a leading scan whose key is in a span.
func (s *scan) readSpan(seed *Batch, span graph.Span) error {
	spans := []graph.Span{span}
	if s.step.Narrowed {
		spans = s.step.Spans
	} else if s.step.IsLoop() && !s.out.rt.snapshot.IsFiltered() {
		spans = s.spansOfLoops(span)
	}
	s.out.begin(seed)
	for _, part := range spans {
		part = graph.Span{Lo: max(part.Lo, span.Lo), Hi: min(part.Hi, span.Hi)}
		s.reader.seekSpan(s.step.Constants(), s.lead.order, part)
		var err error
		switch {
		case !s.lead.byRuns || s.once:
			err = s.addMatches(seed, 0)
		case s.writes[s.lead.key] < 0:
			err = s.addCount(part)
		default:
			err = s.addRuns(part)
		}
		if err != nil {
			return err
		}
	}
	return s.out.flush()
}

// spansOfLoops narrows a span of subjects to those that may be their own objects. It leaps between the two indexes for
// as long as that skips more quads than it could read in the time.
func (s *scan) spansOfLoops(rest graph.Span) (spans []graph.Span) {
	const quadsPerLeap, freeLeaps = 64, 16
	pattern, subjects, objects := s.step.Constants(), s.reader.use(graph.PSO), s.out.rt.snapshot.Cursor(graph.POS)
	subjects.SeekRange(pattern, rest.Lo, rest.Hi)
	for total, leaps := subjects.Bound(), 0; leaps < freeLeaps+(total-subjects.Bound())/quadsPerLeap && leaps < maxMergedQuads; leaps++ {
		first, found := subjects.Next()
		if found {
			objects.SeekRange(pattern, first.S, rest.Hi)
			if next, more := objects.Next(); !more {
				found = false
			} else if rest.Lo = next.O; next.O == first.S {
				spans, rest.Lo = append(spans, graph.Span{Lo: next.O, Hi: next.O}), next.O+1
			}
		}
		if !found {
			return spans
		}
		subjects.SeekRange(pattern, rest.Lo, rest.Hi)
	}
	return append(spans, rest)
}

// addCount gives one row for all the matches of the last seek.
func (s *scan) addCount(span graph.Span) error {
	var matches int
	if cursor := s.reader.cursor; span == allIDs() {
		matches = s.reader.count(s.step.Constants())
	} else if matches = cursor.Count(); cursor.MayRepeat() {
		matches = cursor.Read(graph.Columns{}, math.MaxInt)
	}
	if matches == 0 {
		return nil
	}
	s.out.values[0][s.out.n] = graph.ID(matches - 1)
	return s.out.add(0)
}

// addRuns gives each value of the key in the last seek once. It reads on while runs are short, and skips the rest
// of a long one.
func (s *scan) addRuns(span graph.Span) error {
	const longRun, shortRead = 96, 128
	rt, l := s.out.rt, &s.lead
	if l.values == nil {
		l.values, l.ends = rt.ids(maxBatch), rt.rowNumbers(maxBatch)
	}
	var columns graph.Columns
	*[...]*[]graph.ID{&columns.S, &columns.P, &columns.O}[l.key] = l.values
	// The run that a read ends with may go on in the next, and is held back until that is known.
	last, length := graph.None, 0
	for size := shortRead; ; {
		n := s.reader.cursor.Read(columns, size)
		if err := rt.check(); err != nil || n == 0 {
			return s.addValue(last, length, err)
		}
		runs := findRuns(l.values[:n], l.ends)
		first := 0
		if l.values[0] == last {
			first, length = 1, length+int(l.ends[0])
		}
		if first < runs {
			if err := s.addValue(last, length, nil); err != nil {
				return err
			} else if err := s.addValues(first, runs-1); err != nil {
				return err
			}
			last, length = l.values[runs-1], n
			if runs > 1 {
				length -= int(l.ends[runs-2])
			}
		}
		if size = min(4*size, maxBatch); length < longRun {
			continue
		}
		if s.counts {
			pattern := s.step.Constants()
			*[...]*graph.ID{&pattern.S, &pattern.P, &pattern.O}[l.key] = last
			length = s.reader.count(pattern)
		}
		s.reader.seekSpan(s.step.Constants(), l.order, graph.Span{Lo: last + 1, Hi: span.Hi})
		size = shortRead
	}
}

// findRuns moves the distinct values of a sorted column to its start, and notes where the run of each ends.
func findRuns(values []graph.ID, ends []int32) (runs int) {
	previous, at := values[0], 0
	for i, value := range values {
		if value != previous { // The compiler makes this a conditional move.
			at++
		}
		values[at], ends[at], previous = value, int32(i+1), value
	}
	return at + 1
}

// addValue gives a value that has so many matches, unless there is none or an error has come before.
func (s *scan) addValue(value graph.ID, matches int, err error) error {
	if err != nil || value == graph.None {
		return err
	}
	out := &s.out
	if out.values[0][out.n] = value; s.counts {
		out.values[1][out.n] = graph.ID(matches - 1)
	}
	return out.add(0)
}

// addValues gives some of the runs that findRuns has found.
func (s *scan) addValues(from, to int) error {
	for out, l := &s.out, &s.lead; from < to; {
		n := min(to-from, out.room())
		copy(out.values[0][out.n:], l.values[from:from+n])
		if s.counts {
			var start int32
			if from > 0 {
				start = l.ends[from-1]
			}
			repeats := out.values[1][out.n:][:n]
			for i, end := range l.ends[from : from+n] {
				repeats[i], start = graph.ID(end-start-1), end
			}
		}
		if err := out.addRun(0, n); err != nil {
			return err
		}
		from += n
	}
	return nil
}
