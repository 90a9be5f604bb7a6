package exec

import (
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// distinctRows finds the first row for each key. It tells them as they come for as long as the keys fit in memory,
// and gives the others at the end.
type distinctRows struct {
	seen hybridSet
	// ordered says that the others too must be in their order of arrival, for which each row gets a serial number.
	ordered bool
	serial  graph.ID
	serials []graph.ID
	columns [][]graph.ID
	rows    []int32
}

func newDistinctRows(keys int, ordered bool) distinctRows {
	return distinctRows{seen: hybridSet{rowSet: newRowSet(keys)}, ordered: ordered}
}

// firsts returns those of n rows that are known to be the first with their key, which is in the first columns.
func (d *distinctRows) firsts(rt *runtime, columns [][]graph.ID, n int) ([]int32, error) {
	if d.ordered {
		serials := rt.atLeast(&d.serials, n)
		for row := range serials {
			serials[row] = d.serial + graph.ID(row)
		}
		d.serial, d.columns = d.serial+graph.ID(n), append(append(d.columns[:0], columns...), serials)
		columns = d.columns
	}
	return d.insert(rt, columns, n)
}

func (d *distinctRows) insert(rt *runtime, columns [][]graph.ID, n int) ([]int32, error) {
	numbers, next, kept := rt.atLeastRows(&d.rows, n), int32(d.seen.n), 0
	if _, err := d.seen.number(rt.env, columns, numbers, footprint{}); err != nil {
		return nil, err
	}
	for row, number := range numbers {
		if numbers[kept] = int32(row); number == next {
			kept, next = kept+1, next+1
		}
	}
	return numbers[:kept], nil
}

// finish gives emit the first rows that firsts has not told, and makes ready for another input.
func (d *distinctRows) finish(rt *runtime, emit func(columns [][]graph.ID, n int) error) error {
	defer d.reset(rt.env)
	if d.seen.overflow == nil {
		return nil
	} else if !d.ordered {
		return d.drain(rt, emit)
	}
	sorter, width := rt.newSorter(), d.seen.overflow.width-1
	defer sorter.Close()
	key, values := make([]byte, 8), make([]graph.ID, width)
	err := d.drain(rt, func(columns [][]graph.ID, n int) error {
		for row, serial := range columns[width][:n] {
			binary.BigEndian.PutUint64(key, uint64(serial))
			for i := range values {
				values[i] = columns[i][row]
			}
			if err := sorter.Add(key, spill.Bytes(values)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	d.reset(rt.env)
	return readSorted(rt, sorter, width, emit)
}

func (d *distinctRows) drain(rt *runtime, emit func(columns [][]graph.ID, n int) error) error {
	replay := func(columns [][]graph.ID, n int) error {
		rows, err := d.insert(rt, columns, n)
		if len(rows) == 0 {
			return err
		}
		for _, column := range columns {
			compact(column, rows)
		}
		return emit(columns, len(rows))
	}
	return d.seen.drain(rt, replay, func() error { return nil })
}

func (d *distinctRows) reset(env *expr.Env) { d.seen.reset(env) }

// compact moves some rows of a column, which are in ascending order, to its start.
func compact[T any](column []T, rows []int32) {
	for i, row := range rows {
		column[i] = column[row]
	}
}

// readSorted gives emit the values of a sorter's records, which are rows of some width, a batch at a time.
func readSorted(rt *runtime, sorter *spill.Sorter, width int, emit func(columns [][]graph.ID, n int) error) error {
	var cells []graph.ID
	if err := grow(rt.env, &cells, width*maxBatch); err != nil {
		return err
	}
	defer free(rt.env, &cells)
	columns := slices.Collect(slices.Chunk(cells[:width*maxBatch], maxBatch))
	for n := maxBatch; n == maxBatch; {
		for n = 0; n < maxBatch && sorter.Next(); n++ {
			setRow(columns, n, sorter.Value())
		}
		if err := sorter.Err(); err != nil || n == 0 {
			return err
		} else if err := emit(columns, n); err != nil {
			return err
		}
	}
	return nil
}

// setRow writes the IDs that [spill.Bytes] has made bytes of.
func setRow(columns [][]graph.ID, row int, record []byte) {
	for i, column := range columns {
		column[row] = graph.ID(binary.NativeEndian.Uint64(record[8*i:]))
	}
}

type distinct struct {
	selector
	// vars are those that are compared, and then the others that are carried.
	vars     []algebra.Var
	columns  [][]graph.ID
	seen     distinctRows
	segments segments
	// following, unless nil, is the wish of a later GROUP BY or DISTINCT, which may inherit this one's grant.
	following *grouping
	// late is rows that were set aside.
	late Batch
}

func (rt *runtime) newDistinct(step *plan.Distinct, next operator, wanted demand) (operator, demand) {
	d := &distinct{selector: rt.newSelector(&step.Header, next, wanted.live), seen: newDistinctRows(len(step.Vars), step.Ordered)}
	compared := algebra.SetOf(step.Vars...)
	d.vars = append(slices.Clip(step.Vars), rt.list(wanted.live.Intersect(step.Possible).Without(compared))...)
	d.columns = rt.columns(len(d.vars))
	before := demand{live: wanted.live.Union(compared), ignoresRepeats: true}
	d.segments.keys, before.grouping = step.Vars, &d.segments.grouping
	if d.following = wanted.grouping; d.following != nil {
		d.following.source = &d.segments.grouping
	}
	return d, before
}

func (d *distinct) start(*Batch) {
	d.seen.reset(d.rt.env)
	d.segments.start()
	// A segment can have several values of its key, whose rows would come back from disk mixed.
	if d.following != nil && d.following.canInherit() {
		d.seen.ordered = true
	}
}

func (d *distinct) hasSegments() bool { return d.segments.isGranted() }

func (d *distinct) push(in *Batch) error {
	if !d.segments.granted || len(d.segments.keys) > 1 {
		return d.segments.push(d.rt, in, d.vars, d)
	}
	rows, kept, last := d.buffer(in)[:in.n], 0, d.segments.last
	for row, value := range in.column(d.vars[0]) {
		if rows[kept] = int32(row); value != last {
			kept++
		}
		last = value
	}
	d.segments.last = last
	return d.pass(in, rows[:kept])
}

func (d *distinct) feed(in *Batch) error {
	rows, err := d.seen.firsts(d.rt, in.columnsOf(d.columns, d.vars), in.n)
	if err != nil {
		return err
	}
	return d.pass(in, rows)
}

func (d *distinct) finish() error { return d.endSegment() }

func (d *distinct) endSegment() error {
	return d.seen.finish(d.rt, func(columns [][]graph.ID, n int) error {
		return d.next.push(d.late.of(d.rt, d.vars, columns, n))
	})
}
