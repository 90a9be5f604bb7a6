package exec

import (
	"bytes"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A sorter is a stable sort. It turns the keys of each row into bytes, for a [spill.Sorter]. With a limit that
// is small it keeps only the best rows (topk.go), for as long as those fit in memory.
type sorter struct {
	step  *plan.Sort
	out   output
	seed  *Batch
	exprs []*expr.Expr

	best *topK // nil without such a limit
	// all is nil until it is needed. From then on it has every row that may be given.
	all   *spill.Sorter
	count int // of its rows
	// cutoff, unless nil, is the key of the last row that is wanted among those so far.
	cutoff []byte
	key    []byte
	row    []graph.ID
}

func (rt *runtime) newSorter() *spill.Sorter {
	sorter := spill.NewSorter(rt.ctx, rt.env)
	sorter.Parallel = rt.options.Parallelism != Serial
	return sorter
}

func (rt *runtime) newSort(step *plan.Sort, next operator, wanted demand) (operator, demand) {
	s := &sorter{step: step}
	live := wanted.live.Intersect(step.Possible)
	rt.initColumns(&s.out, next, algebra.VarSet{}, live)
	s.row = rt.ids(len(s.out.fresh))
	for _, key := range step.Keys {
		s.exprs = append(s.exprs, rt.compile(key.Expr))
		live = live.Union(algebra.ExprVars(key.Expr))
	}
	// A topK rules most rows out at a glance, but is slower to sort the others.
	const fewRows, smallPart = 4096, 16
	if step.Limit != algebra.NoLimit && step.Limit <= max(fewRows, int(min(step.RowsIn, math.MaxInt32))/smallPart) {
		s.best = rt.newTopK(step, s.exprs, s.out.fresh, live)
	}
	return s, demand{live: live, ignoresRepeats: wanted.ignoresRepeats && step.Limit == algebra.NoLimit}
}

func (s *sorter) start(seed *Batch) {
	s.seed = seed
	s.reset()
}

func (s *sorter) reset() {
	s.all.Close()
	if s.all, s.count, s.cutoff = nil, 0, nil; s.best != nil {
		s.best.reset()
	}
}

func (s *sorter) push(in *Batch) error {
	if s.all == nil {
		if s.best != nil && s.best.hasRoom(in.n) {
			return s.best.push(in)
		} else if err := s.startSorting(); err != nil {
			return err
		}
	}
	for _, x := range s.exprs {
		x.BeginSortKeys(in.cols, in.n)
	}
	env := s.out.rt.env
	for row := 0; row < in.n && env.Err() == nil; row++ {
		s.key = s.key[:0]
		for i, x := range s.exprs {
			s.key = x.AppendSortKey(s.key, row, s.step.Keys[i].Descending)
		}
		if s.cutoff != nil && bytes.Compare(s.key, s.cutoff) >= 0 {
			continue
		}
		in.readRow(s.row, s.out.fresh, row)
		if err := s.add(s.key, spill.Bytes(s.row)); err != nil {
			return err
		}
	}
	if limit := s.step.Limit; limit != algebra.NoLimit && s.count > 4*limit && env.Err() == nil {
		return s.prune()
	}
	return env.Err()
}

func (s *sorter) add(key, row []byte) error {
	s.count++
	return s.all.Add(key, row)
}

// prune drops the rows past the limit.
func (s *sorter) prune() error {
	old := s.all
	defer old.Close()
	for s.all, s.count = s.out.rt.newSorter(), 0; s.count < s.step.Limit && old.Next(); {
		if err := s.add(old.Key(), old.Value()); err != nil {
			return err
		}
	}
	s.cutoff = slices.Clone(old.Key())
	return old.Err()
}

// startSorting makes the sorter of all rows, and moves the best so far to it.
func (s *sorter) startSorting() error {
	s.all = s.out.rt.newSorter()
	if s.best == nil {
		return nil
	}
	for row := range s.best.rows.n {
		s.key = s.key[:0]
		for i, keys := range s.best.keys {
			s.key = keys[row].AppendBytes(s.key, s.step.Keys[i].Descending)
		}
		if err := s.add(s.key, spill.Bytes(s.best.rows.row(row))); err != nil {
			return err
		}
	}
	s.best.reset()
	return nil
}

func (s *sorter) finish() error {
	defer s.reset()
	s.out.begin(s.seed)
	var err error
	if s.all != nil {
		err = s.giveSorted()
	} else if s.best != nil {
		err = s.giveBest()
	}
	if err != nil {
		return err
	}
	return s.out.flush()
}

func (s *sorter) giveSorted() error {
	for left := s.step.Limit; left != 0 && s.all.Next(); left-- {
		setRow(s.out.values, s.out.n, s.all.Value())
		if err := s.give(); err != nil {
			return err
		}
	}
	return s.all.Err()
}

func (s *sorter) giveBest() error {
	if err := s.best.sort(); err != nil {
		return err
	}
	for _, row := range s.best.order[:min(s.best.rows.n, s.step.Limit)] {
		for i, value := range s.best.rows.row(int(row)) {
			s.out.values[i][s.out.n] = value
		}
		if err := s.give(); err != nil {
			return err
		}
	}
	return nil
}

// give completes a row of the output.
func (s *sorter) give() error {
	out := &s.out
	if out.n == maxBatch-1 { // A long answer is about to be decoded in no order of its IDs.
		for _, column := range out.values {
			out.rt.snapshot.Prefetch(column)
		}
	}
	return out.add(0)
}
