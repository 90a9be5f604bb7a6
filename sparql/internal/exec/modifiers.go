package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

type distinct struct {
	selector
	vars []algebra.Var
	key  []graph.ID
	seen rowSet
}

func (rt *runtime) newDistinct(step *plan.Distinct, next operator, wanted demand) (operator, demand) {
	d := &distinct{rt.newSelector(&step.Header, next, wanted.live), step.Vars, rt.ids(len(step.Vars)), newRowSet(len(step.Vars))}
	return d, demand{live: wanted.live.Union(algebra.SetOf(step.Vars...)), ignoresRepeats: true}
}

func (d *distinct) start(*Batch) { d.seen.clear() }

func (d *distinct) finish() error { return nil }

func (d *distinct) push(in *Batch) error {
	rows := d.buffer(in)
	for row := range in.n {
		in.readRow(d.key, d.vars, row)
		_, added, err := d.seen.insert(d.rt.env, d.key)
		if err != nil {
			return err
		}
		if added {
			rows = append(rows, int32(row))
		}
	}
	return d.pass(in, rows)
}

type slice struct {
	selector
	step       *plan.Slice
	stop       *stopSignal
	skip, left int
}

func (rt *runtime) newSlice(step *plan.Slice, next operator, wanted demand, stop *stopSignal) (operator, demand) {
	return &slice{selector: rt.newSelector(&step.Header, next, wanted.live), step: step, stop: stop}, demand{live: wanted.live}
}

func (s *slice) start(*Batch) { s.skip, s.left = s.step.Offset, s.step.Limit }

func (s *slice) finish() error { return nil }

func (s *slice) push(in *Batch) error {
	first := min(s.skip, in.n)
	count := in.n - first
	s.skip -= first
	if s.step.Limit != algebra.NoLimit {
		count = min(count, s.left)
		s.left -= count
	}
	rows := s.buffer(in)[:count]
	for i := range rows {
		rows[i] = int32(first + i)
	}
	if err := s.pass(in, rows); err != nil || s.left != 0 {
		return err
	}
	return s.stop
}

type aggregate struct {
	step         *plan.Aggregate
	out          output
	seed         *Batch
	key          []graph.ID
	groups       rowSet
	numbers      []int32 // of the group of each row in a batch
	accumulators []*expr.Accumulator
}

func (rt *runtime) newAggregate(step *plan.Aggregate, next operator, wanted demand) (operator, demand) {
	a := &aggregate{step: step, key: rt.ids(len(step.Keys)), groups: newRowSet(len(step.Keys))}
	fixed := wanted.live.Intersect(step.Fixed)
	rt.initColumns(&a.out, next, fixed.Without(step.Adds), wanted.live.Intersect(step.Adds))
	before := demand{live: fixed.Union(algebra.SetOf(step.Keys...)), ignoresRepeats: true}
	for _, function := range step.Aggregates {
		accumulator, err := rt.env.Accumulator(function, step.Scope)
		rt.fail(err)
		a.accumulators = append(a.accumulators, accumulator)
		before.ignoresRepeats = before.ignoresRepeats && ignoresRepeats(function)
		if function.Expr != nil {
			before.live.AddAll(algebra.ExprVars(function.Expr))
		} else if function.Distinct {
			before.live.AddAll(algebra.SetOf(step.Scope...))
		}
	}
	return a, before
}

func ignoresRepeats(function algebra.Aggregate) bool {
	_, isVar := function.Expr.(algebra.Var)
	return isVar && (function.Distinct || function.Func == algebra.Min || function.Func == algebra.Max || function.Func == algebra.Sample)
}

func (a *aggregate) start(seed *Batch) {
	a.seed = seed
	a.groups.clear()
	for _, accumulator := range a.accumulators {
		accumulator.Reset()
	}
}

func (a *aggregate) push(in *Batch) error {
	numbers, err := a.number(in)
	if err != nil {
		return err
	}
	for _, accumulator := range a.accumulators {
		if err := accumulator.Add(in.cols, in.n, numbers); err != nil {
			return err
		}
	}
	return nil
}

// number returns the group of each row, or nil if there is only one group.
func (a *aggregate) number(in *Batch) ([]int32, error) {
	if len(a.key) == 0 {
		return nil, nil
	}
	rt := a.out.rt
	if len(a.numbers) < in.n {
		a.numbers = rt.rowNumbers(batchSize(in.n))
	}
	number := -1
	for row := range in.n {
		in.readRow(a.key, a.step.Keys, row)
		// The rows of a group often come together.
		if number < 0 || !slices.Equal(a.key, a.groups.row(number)) {
			var err error
			if number, _, err = a.groups.insert(rt.env, a.key); err != nil {
				return nil, err
			}
		}
		a.numbers[row] = int32(number)
	}
	return a.numbers[:in.n], nil
}

func (a *aggregate) finish() error {
	out, count := &a.out, a.groups.n
	if len(a.key) == 0 {
		count = 1
	}
	out.begin(a.seed)
	for group := range count {
		for i, v := range out.fresh {
			out.values[i][out.n] = a.valueOf(v, group)
		}
		if err := out.add(0); err != nil {
			return err
		}
	}
	return out.flush()
}

func (a *aggregate) valueOf(v algebra.Var, group int) graph.ID {
	if column := slices.Index(a.step.Keys, v); column >= 0 {
		return a.groups.row(group)[column]
	}
	i := slices.IndexFunc(a.step.Aggregates, func(function algebra.Aggregate) bool { return function.Var == v })
	return a.accumulators[i].Result(group)
}
