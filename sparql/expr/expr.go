package expr

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Expr is a compiled expression.
type Expr struct {
	env  *Env
	root node
	row  row
	// reading is the source, or nil if that needs no more than the IDs of its variables. read lists those once they are prefetched.
	reading algebra.Expr
	read    []algebra.Var
	// prefetched is the size of the last batch that took the general path, and [Env.termsRead] before it.
	prefetched struct{ rows, termsRead int }
	keys       arena // the text of sort keys
	// known is the column of the batch whose sort keys are being made, as far as it is decided.
	known []graph.ID
	// encoded is the last sort key that was appended, which is that of encodedID unless that is None.
	encoded    []byte
	encodedID  graph.ID
	open       []int32
	summaries  summaryColumn
	rankColumn scratch[rank]
	key        []byte
	all        []int32 // 0, 1, 2 and so on
}

// row is the solution under evaluation, in its batch.
type row struct {
	columns [][]graph.ID
	n       int // in the batch
	index   int
}

// column returns nil for a variable that is unbound throughout the batch.
func (r *row) column(v algebra.Var) []graph.ID {
	if int(v) >= len(r.columns) || len(r.columns[v]) == 0 {
		return nil
	}
	return r.columns[v]
}

func (r *row) get(v algebra.Var) graph.ID {
	if column := r.column(v); column != nil {
		return column[r.index]
	}
	return graph.None
}

// node is an operator with its operands. The value that eval returns holds until its next call.
type node interface{ eval(r *row) *value }

// Compile prepares an expression. It fails on a function that is not known, and on EXISTS, which
// the caller replaces with a variable.
func (e *Env) Compile(x algebra.Expr) (*Expr, error) {
	compiled, err := e.compile(x)
	if err != nil {
		return nil, err
	}
	prepared := &Expr{env: e, root: e.memoized(compiled)}
	if _, isVariable := x.(algebra.Var); isVariable || compiled.cost > readsID {
		prepared.reading = x
	}
	return prepared, e.err
}

// Filter returns the numbers of the rows, among the first n, whose effective boolean value is
// true. It reuses the memory of selection.
func (x *Expr) Filter(columns [][]graph.ID, n int, selection []int32) ([]int32, error) {
	selection = append(selection[:0], x.begin(columns, n)...)
	selection = x.narrow(x.root, selection)
	return selection, x.env.err
}

// Eval sets dst[:n] to the expression's value in each row, or None where that is an error.
func (x *Expr) Eval(columns [][]graph.ID, n int, dst []graph.ID) error {
	rows := x.begin(columns, n)
	if root, ok := x.root.(*memo); ok {
		root.makeIDs = true
	}
	known := x.row.ids(x.root, rows)
	var texts []graph.Text
	if c, isCall := withoutMemo(x.root).(*call); isCall && known == nil && n >= minColumnRows && c.name != algebra.FuncStr {
		texts = c.texts(&x.row, rows)
	}
	if known == nil && texts == nil {
		x.prefetch()
	}
	for i := 0; i < n && x.env.err == nil; i++ {
		id := graph.None
		if known != nil {
			id = known[i]
		}
		if texts != nil && texts[i].Head != "" {
			x.key = append(append(x.key[:0], texts[i].Head...), texts[i].Value...)
			id = x.env.ID(rdf.Borrow(x.key))
		} else if id == graph.None {
			if v := x.at(i); v != nil {
				id = v.asID()
			}
		}
		dst[i] = id
	}
	return x.env.err
}

// begin starts on a batch, and returns the numbers of its rows.
func (x *Expr) begin(columns [][]graph.ID, n int) []int32 {
	x.row.columns, x.row.n = columns, n
	for x.all = slices.Grow(x.all, max(n-len(x.all), 0)); len(x.all) < n; {
		x.all = append(x.all, int32(len(x.all)))
	}
	return x.all[:n]
}

// prefetch comes before the general path reads the terms of a whole batch, one after another. It does nothing if few
// have been read since the last batch, as when a memo has most results.
func (x *Expr) prefetch() {
	if x.reading == nil || x.row.n < minColumnRows {
		return
	}
	read, rows := x.env.termsRead-x.prefetched.termsRead, x.prefetched.rows
	if x.prefetched.termsRead, x.prefetched.rows = x.env.termsRead, x.row.n; read < rows/2 {
		return
	} else if x.read == nil {
		x.read = algebra.ExprVars(x.reading).Slice()
	}
	for _, v := range x.read {
		if column := x.row.column(v); column != nil && column[0].InDictionary() {
			x.env.snapshot.Prefetch(column[:x.row.n])
		}
	}
}

func (x *Expr) at(index int) *value {
	x.row.index = index
	return x.root.eval(&x.row)
}
