package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

const (
	minBatch = 32
	maxBatch = 1024
)

// A Batch is some solutions, by column. It belongs to the operator that made it, and is valid and
// read-only until the call that received it returns.
type Batch struct {
	cols [][]graph.ID // by variable; nil if unbound in every row
	n    int
}

// Len returns the number of solutions.
func (b *Batch) Len() int { return b.n }

// At returns the value of a variable in one solution, or graph.None.
func (b *Batch) At(v algebra.Var, row int) graph.ID {
	if column := b.cols[v]; column != nil {
		return column[row]
	}
	return graph.None
}

// Read-only columns: no values, and the tags 1, 2, 3 and so on.
var (
	unboundColumn [maxBatch]graph.ID
	tagColumn     = func() (tags [maxBatch]graph.ID) {
		for i := range tags {
			tags[i] = graph.ID(i + 1)
		}
		return tags
	}()
)

func (b *Batch) column(v algebra.Var) []graph.ID {
	if column := b.cols[v]; column != nil {
		return column[:b.n]
	}
	return unboundColumn[:b.n]
}

// columnsOf sets dst to the columns of vars.
func (b *Batch) columnsOf(dst [][]graph.ID, vars []algebra.Var) [][]graph.ID {
	for i, v := range vars {
		dst[i] = b.column(v)
	}
	return dst
}

// readRow copies the values of vars in one row to dst.
func (b *Batch) readRow(dst []graph.ID, vars []algebra.Var, row int) {
	for i, v := range vars {
		dst[i] = b.At(v, row)
	}
}

// share makes b a view of some columns of in.
func (b *Batch) share(in *Batch, vars []algebra.Var) {
	for _, v := range vars {
		b.cols[v] = in.cols[v]
	}
	b.n = in.n
}

// of makes b the first n rows of some columns, one for each of vars, and returns it.
func (b *Batch) of(rt *runtime, vars []algebra.Var, columns [][]graph.ID, n int) *Batch {
	if b.cols == nil {
		b.cols = rt.columns(rt.width)
	}
	for i, v := range vars {
		b.cols[v] = columns[i][:n]
	}
	b.n = n
	return b
}

// between makes b a view of some columns of in, from one row up to another, and returns it.
func (b *Batch) between(rt *runtime, in *Batch, vars []algebra.Var, from, to int) *Batch {
	if b.cols == nil {
		b.cols = rt.columns(rt.width)
	}
	for _, v := range vars {
		if b.cols[v] = in.cols[v]; b.cols[v] != nil {
			b.cols[v] = b.cols[v][from:to]
		}
	}
	b.n = to - from
	return b
}

// newRow returns a batch of one row that binds nothing.
func (rt *runtime) newRow() Batch { return Batch{cols: rt.columns(rt.width), n: 1} }

func (rt *runtime) setCell(row *Batch, v algebra.Var, value graph.ID) {
	if row.cols[v] == nil {
		row.cols[v] = rt.ids(1)
	}
	row.cols[v][0] = value
}

// A selection is a batch made of chosen rows of another.
type selection struct {
	Batch
	vars    []algebra.Var
	buffers [][]graph.ID // by position in vars
}

func (rt *runtime) newSelection(vars algebra.VarSet) selection {
	list := rt.list(vars)
	return selection{Batch: Batch{cols: rt.columns(rt.width)}, vars: list, buffers: rt.columns(len(list))}
}

// choose fills the selection with some rows of in, of which there is at least one. Consecutive rows
// are not copied.
func (s *selection) choose(rt *runtime, in *Batch, rows []int32) {
	s.n = len(rows)
	checked, consecutive := false, false
	for i, v := range s.vars {
		from := in.cols[v]
		if from != nil && !checked {
			checked, consecutive = true, areConsecutive(rows)
		}
		switch {
		case from == nil:
			s.cols[v] = nil
		case consecutive:
			s.cols[v] = from[rows[0]:][:len(rows)]
		default:
			to := rt.atLeast(&s.buffers[i], len(rows))
			for j, row := range rows {
				to[j] = from[row]
			}
			s.cols[v] = to
		}
	}
}

func areConsecutive(rows []int32) bool {
	first := rows[0]
	if rows[len(rows)-1] != first+int32(len(rows)-1) {
		return false
	}
	for i, row := range rows {
		if row != first+int32(i) {
			return false
		}
	}
	return true
}
