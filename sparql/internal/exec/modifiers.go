package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

type distinct struct {
	selector
	vars     []algebra.Var
	columns  [][]graph.ID
	seen     rowSet
	grouping grouping
	last     graph.ID // if the grouping is granted
}

func (rt *runtime) newDistinct(step *plan.Distinct, next operator, wanted demand) (operator, demand) {
	d := &distinct{selector: rt.newSelector(&step.Header, next, wanted.live), vars: step.Vars, columns: rt.columns(len(step.Vars)), seen: newRowSet(len(step.Vars))}
	before := demand{live: wanted.live.Union(algebra.SetOf(step.Vars...)), ignoresRepeats: true}
	if len(d.vars) == 1 {
		d.grouping.by, before.grouping = d.vars[0], &d.grouping
	}
	return d, before
}

func (d *distinct) start(*Batch) {
	d.seen.clear()
	d.last = graph.None
}

func (d *distinct) finish() error { return nil }

func (d *distinct) push(in *Batch) error {
	rows, kept := d.buffer(in)[:in.n], 0
	if d.grouping.granted {
		last := d.last
		for row, value := range in.column(d.vars[0]) {
			if rows[kept] = int32(row); value != last {
				kept++
			}
			last = value
		}
		d.last = last
		return d.pass(in, rows[:kept])
	}
	rows, err := d.seen.firsts(d.rt.env, in.columnsOf(d.columns, d.vars), rows)
	if err != nil {
		return err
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
