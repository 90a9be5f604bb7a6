package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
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
	step    *plan.Join
	decided *matchSet

	build pipeline
	seed  Batch
	// filling is the table that build is filling.
	filling *hashTable
	// anyRow says that the table need only show whether there is a row.
	anyRow bool

	params    []graph.ID
	seen      rowSet       // the values of the parameters for which there is a table
	tables    []*hashTable // by number in seen
	keptCells int
}

func (rt *runtime) newJoin(step *plan.Join, next operator, wanted demand) (operator, demand) {
	j := &join{step: step, decided: wanted.decided, seen: newRowSet(len(step.Params)), params: rt.ids(len(step.Params))}
	rt.initOutput(&j.out, &step.Header, next, wanted.live)
	j.once = wanted.ignoresRepeats && len(j.out.fresh) == 0
	columns, all := step.Columns, algebra.SetOf(step.Columns...)
	if step.Values == nil {
		stored := all.Intersect(wanted.live.Union(step.Possible))
		columns, j.seed = rt.list(stored), rt.newRow()
		j.anyRow = wanted.ignoresRepeats && stored.IsEmpty()
		rt.build(&j.build, step.Build, (*tableFiller)(j), demand{live: stored, ignoresRepeats: wanted.ignoresRepeats})
	}
	j.prepare(columns, step.Keys, step.Possible)
	if !step.Overlap.IsEmpty() {
		j.overlap = j.positions(rt.list(step.Overlap))
	}
	for _, param := range step.Params {
		all.Add(param.From)
	}
	return j, wanted.reading(all)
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
			t, err = j.tableFor(in, row)
		}
		if err == nil {
			err = j.probe(t, row)
		}
		if err != nil {
			return err
		}
	}
	return j.out.flush()
}

func (j *join) tableFor(in *Batch, row int) (*hashTable, error) {
	for i, param := range j.step.Params {
		j.params[i] = in.At(param.From, row)
	}
	if number := j.seen.find(j.params); number >= 0 {
		return j.tables[number], nil
	}
	if j.keptCells > maxKeptCells {
		j.forgetTables()
	}
	t := &hashTable{table: table{width: len(j.columns)}}
	if err := j.fill(t); err != nil {
		return nil, err
	}
	if _, _, err := j.seen.insert(j.out.rt.env, j.params); err != nil {
		return nil, err
	}
	j.tables = append(j.tables, t)
	j.keptCells += len(t.cells) + t.n + tableOverhead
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
		return j.index(t)
	}
	rt := j.out.rt
	for i, param := range j.step.Params {
		rt.setCell(&j.seed, param.Var, j.params[i])
		rt.setCell(&j.seed, param.From, j.params[i])
	}
	j.filling = t
	if err := j.build.run(&j.seed); err != nil {
		return err
	}
	return j.index(t)
}

// tableFiller is the operator at the end of a join's own pipeline.
type tableFiller join

func (f *tableFiller) push(in *Batch) error {
	if err := f.filling.addBatch(f.out.rt.env, in, f.columns); err != nil || !f.anyRow {
		return err
	}
	return &f.build.stop
}
