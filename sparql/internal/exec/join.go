package exec

import (
	"cmp"
	"fmt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A join with parameters keeps the tables for earlier values of them up to about this many cells.
const (
	maxKeptCells  = 1 << 20
	tableOverhead = 128 // in cells
)

// A join joins its input with a table of constants, or with the rows of a pipeline of its own.
type join struct {
	prober
	step *plan.Join
	// origin is the step of the plan that the join is for.
	origin plan.Step
	// bounds, if the join is by value, are its key in the table and the lower and upper bound of that.
	bounds  [3]*expr.Expr
	decided *matchSet

	build pipeline
	seed  Batch
	// filling is the table that build is filling.
	filling *hashTable
	// anyRow says that the table need only show whether there is a row.
	anyRow         bool
	ignoresRepeats bool

	params    []graph.ID
	seen      rowSet       // the values of the parameters for which there is a table
	tables    []*hashTable // by number in seen
	keptCells int
}

func (rt *runtime) newJoin(step *plan.Join, next operator, wanted demand) (operator, demand) {
	read := algebra.SetOf(step.Columns...)
	for _, param := range step.Params {
		read.Add(param.From)
	}
	if step.ByValue != nil {
		read.AddAll(step.ByValue.Needs)
	}
	return rt.joinOf(step, next, wanted), wanted.reading(read)
}

func (rt *runtime) joinOf(step *plan.Join, next operator, wanted demand) *join {
	j := &join{step: step, origin: step, decided: wanted.decided, seen: newRowSet(len(step.Params)), params: rt.ids(len(step.Params))}
	rt.initOutput(&j.out, &step.Header, next, wanted.live)
	j.ignoresRepeats = wanted.ignoresRepeats
	j.once = wanted.ignoresRepeats && len(j.out.fresh) == 0
	columns, all := step.Columns, algebra.SetOf(step.Columns...)
	if step.Values == nil {
		stored := all.Intersect(wanted.live.Union(step.Possible))
		columns, j.seed = rt.list(stored), rt.newRow()
		j.anyRow = wanted.ignoresRepeats && stored.IsEmpty() && step.ByValue == nil
		filled := demand{live: stored, ignoresRepeats: wanted.ignoresRepeats}
		if by := step.ByValue; by != nil {
			filled = filled.reading(algebra.ExprVars(by.Key))
			j.compileBounds(by)
		}
		rt.buildFromSeed(&j.build, step.Build, (*tableFiller)(j), filled)
	}
	j.prepare(columns, step.Keys, step.Possible)
	if !step.Overlap.IsEmpty() {
		j.overlap = j.positions(rt.list(step.Overlap))
	}
	return j
}

func (j *join) compileBounds(by *plan.ByValue) {
	for i, e := range [...]algebra.Expr{by.Key, by.Lower, by.Upper} {
		if e != nil {
			j.bounds[i] = j.out.rt.compile(e)
		}
	}
	if by.Equality {
		j.bounds[2] = j.bounds[1]
	}
}

func (j *join) push(in *Batch) error {
	j.out.begin(in)
	var t *hashTable
	for row := range in.n {
		if j.decided.has(in, row) {
			continue
		}
		var err error
		if t == nil || len(j.params) > 0 {
			if t, err = j.tableFor(in, row); err == nil && len(j.params) == 0 {
				j.prefetch(t)
			}
		}
		if err == nil && t.byValue != nil {
			err = j.probeByValue(t, row)
		} else if err == nil {
			err = j.probe(t, row)
		}
		if err != nil {
			return err
		}
	}
	return j.out.flush()
}

func (j *join) probeByValue(t *hashTable, row int) error {
	least, most := t.byValue.Bounds(j.bounds[1], j.bounds[2], j.out.in.cols, row)
	if t.spilled != nil {
		return cmp.Or(j.probeSpilledBetween(t, row, least, most), j.out.rt.env.Err())
	}
	for _, entry := range t.byValue.Between(least, most) {
		if done, err := j.try(t.row(int(entry.Row)), row, j.shared); done {
			return err
		}
	}
	return j.out.rt.env.Err()
}

// A hashKey names the table of a join without parameters.
type hashKey struct {
	origin         plan.Step
	columns        string
	ignoresRepeats bool
}

// newTable returns the table for the present parameters. Without any, another goroutine may have built it.
func (j *join) newTable() (*hashTable, error) {
	if rt := j.out.rt; len(j.params) == 0 && rt.tables.inParallel.Load() {
		return rt.hashOnce(hashKey{j.origin, fmt.Sprint(j.columns), j.ignoresRepeats}, j.buildTable)
	}
	return j.buildTable()
}

func (j *join) buildTable() (*hashTable, error) {
	t := &hashTable{table: table{width: len(j.columns)}}
	return t, j.fill(t)
}

func (j *join) tableFor(in *Batch, row int) (*hashTable, error) {
	for i, param := range j.step.Params {
		j.params[i] = in.At(param.From, row)
	}
	if number := j.seen.find(j.params); number >= 0 {
		return j.tables[number], nil
	}
	if j.keptCells > maxKeptCells || len(j.tables) > 0 && !j.out.rt.env.Allows(8*j.keptCells, 0) {
		j.forgetTables()
	}
	t, err := j.newTable()
	if err != nil {
		return nil, err
	}
	if _, _, err := j.seen.insert(j.out.rt.env, j.params); err != nil {
		return nil, err
	}
	j.tables = append(j.tables, t)
	j.keptCells += cap(t.cells) + t.indexBytes()/8 + tableOverhead
	if t.spilled != nil { // It holds a file open.
		j.keptCells += maxKeptCells
	}
	return t, nil
}

func (j *join) forgetTables() {
	for _, t := range j.tables {
		t.free(j.out.rt.env)
	}
	j.seen.clear()
	j.tables, j.keptCells = nil, 0
}

func (j *join) fill(t *hashTable) error {
	if values := j.step.Values; values != nil {
		t.cells, t.n = values.Cells, values.Len
		return cmp.Or(j.out.rt.env.Reserve(8*cap(t.cells)), j.index(t))
	}
	rt := j.out.rt
	for i, param := range j.step.Params {
		rt.setCell(&j.seed, param.Var, j.params[i])
		rt.setCell(&j.seed, param.From, j.params[i])
	}
	j.filling = t
	if by := j.step.ByValue; by != nil {
		t.byValue = expr.NewValueIndex(by.Equality)
	}
	if err := j.build.run(&j.seed); err != nil {
		return err
	}
	return j.index(t)
}

// tableFiller is the operator at the end of a join's own pipeline.
type tableFiller join

func (f *tableFiller) push(in *Batch) error {
	if err := f.makeRoom(f.filling, in.n); err != nil {
		return err
	}
	if index := f.filling.byValue; index != nil {
		if err := index.Add(f.bounds[0], in.cols, in.n, f.filling.n); err != nil {
			return err
		}
	}
	if err := f.filling.addBatch(f.out.rt.env, in, f.columns); err != nil || !f.anyRow {
		return err
	}
	return &f.build.stop
}
