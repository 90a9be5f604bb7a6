package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An output collects an operator's rows and pushes them on in batches. A row is a row of the input
// batch, whose live columns are carried over, and values for the variables that the operator binds.
type output struct {
	rt      *runtime
	next    operator
	carried selection
	fresh   []algebra.Var

	in     *Batch
	rows   []int32      // the input row of each output row; its length is the size of a full batch
	values [][]graph.ID // by position in fresh
	n      int
	// flushes tells whether a position in the buffers still holds the same row.
	flushes int
}

// initOutput prepares the output of a step that extends its input rows.
func (rt *runtime) initOutput(o *output, step *plan.Header, next operator, live algebra.VarSet) {
	fresh := live.Intersect(step.Adds).Without(step.Certain)
	rt.initColumns(o, next, rt.among(live, step.Possible).Without(fresh), fresh)
}

func (rt *runtime) initColumns(o *output, next operator, carried, fresh algebra.VarSet) {
	o.rt, o.next, o.carried, o.fresh = rt, next, rt.newSelection(carried), rt.list(fresh)
	o.values = rt.columns(len(o.fresh))
}

// begin starts on an input batch.
func (o *output) begin(in *Batch) {
	o.in, o.n = in, 0
	o.flushes++
	if o.rt.fullBatches && len(o.rows) < maxBatch {
		o.resize(maxBatch)
	} else if len(o.rows) < in.n {
		o.resize(batchSize(in.n))
	}
}

func (o *output) resize(size int) {
	o.rows = o.rt.rowNumbers(size)
	for i := range o.values {
		o.values[i] = o.rt.ids(size)
	}
}

// batchSize returns the smallest size of batch that holds n rows.
func batchSize(n int) int {
	size := minBatch
	for size < n {
		size *= 4
	}
	return min(size, maxBatch)
}

// add completes the row whose values have been written at position n.
func (o *output) add(row int) error {
	o.rows[o.n] = int32(row)
	if o.n++; o.n < len(o.rows) {
		return nil
	}
	return o.flush()
}

// addRun is add for count rows that extend the same input row.
func (o *output) addRun(row, count int) error {
	if slices.ContainsFunc(o.carried.vars, func(v algebra.Var) bool { return o.in.cols[v] != nil }) {
		run := o.rows[o.n : o.n+count]
		for i := range run {
			run[i] = int32(row)
		}
	}
	return o.advance(count)
}

// advance completes count rows, whose input rows have been written too.
func (o *output) advance(count int) error {
	if o.n += count; o.n < len(o.rows) {
		return nil
	}
	return o.flush()
}

// keepValues gives the row at a position the values that an input row has.
func (o *output) keepValues(at, row int) {
	for i, v := range o.fresh {
		o.values[i][at] = o.in.At(v, row)
	}
}

// room returns the number of rows that fit before the next flush, which is at least one.
func (o *output) room() int { return len(o.rows) - o.n }

func (o *output) flush() error {
	n := o.n
	if n == 0 {
		return nil
	}
	o.n = 0
	o.flushes++
	if err := o.rt.check(); err != nil {
		return err
	}
	o.carried.choose(o.rt, o.in, o.rows[:n])
	for i, v := range o.fresh {
		o.carried.cols[v] = o.values[i][:n]
	}
	err := o.next.push(&o.carried.Batch)
	if n == len(o.rows) && n < maxBatch {
		o.resize(batchSize(n + 1))
	}
	return err
}

// A selector passes on some rows of its input unchanged.
type selector struct {
	rt     *runtime
	next   operator
	chosen selection
	rows   []int32
}

func (rt *runtime) newSelector(step *plan.Header, next operator, live algebra.VarSet) selector {
	return selector{rt: rt, next: next, chosen: rt.newSelection(rt.among(live, step.Possible))}
}

// buffer returns an empty list with room for the number of every row of in.
func (s *selector) buffer(in *Batch) []int32 {
	return s.rt.atLeastRows(&s.rows, in.n)[:0]
}

// pass pushes on the chosen rows, which are in ascending order.
func (s *selector) pass(in *Batch, rows []int32) error {
	switch len(rows) {
	case 0:
		return nil
	case in.n:
		return s.next.push(in)
	default:
		s.chosen.choose(s.rt, in, rows)
		return s.next.push(&s.chosen.Batch)
	}
}
