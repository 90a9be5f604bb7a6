package expr

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql/algebra"
)

// MaxCount bounds the solutions that an aggregate counts. They can be so many because they are not all made.
const MaxCount = 1 << 62

// ErrTooManySolutions returns the error of a query that counts too far.
func ErrTooManySolutions() error {
	return fault.New(fault.LimitExceeded, "the query has too many solutions to count")
}

// Accumulator computes one aggregate for many groups, which are numbered densely from 0.
type Accumulator struct {
	account  account
	argument *Expr // nil for COUNT(*)
	distinct bool
	vars     []algebra.Var
	fold     fold
	out      value

	seenValues map[groupValue]struct{}
	seenRows   map[string]struct{}
	rowKey     []byte
}

type groupValue struct {
	group int32
	id    graph.ID
}

// Rows are the input of an aggregate.
type Rows struct {
	Columns [][]graph.ID
	N       int
	// Groups has the group of each row. If it is nil, all are in group 0.
	Groups []int32
	// Repeats, unless nil, says how many more solutions each row stands for. Their sum is less than MaxCount.
	Repeats []graph.ID
}

func (r *Rows) group(row int) int32 {
	if r.Groups == nil {
		return 0
	}
	return r.Groups[row]
}

func (r *Rows) times(row int) int64 {
	if r.Repeats == nil {
		return 1
	}
	return int64(r.Repeats[row]) + 1
}

// A feed is rows with the argument of an aggregate.
type feed struct {
	Rows
	argument *Expr
	// known is the argument's column as far as that is decided, or nil.
	known []graph.ID
}

func (f *feed) id(row int) graph.ID {
	if f.known == nil {
		return graph.None
	}
	return f.known[row]
}

// fold is a set function's state for every group.
type fold interface {
	// add takes a value so many times, or nil for an error.
	add(group int32, v *value, times int64)
	// addAll is add for each row in turn. It evaluates the argument only where IDs do not suffice.
	addAll(f *feed)
	// result returns nil for an error, and otherwise out.
	result(group int32, out *value) *value
	// keepOnly makes a group the first and empties the others. It returns the bytes of the states.
	keepOnly(group int32) int
	reset()
}

// Accumulator prepares an aggregate. vars are the variables that COUNT(DISTINCT *) compares.
func (e *Env) Accumulator(aggregate algebra.Aggregate, vars []algebra.Var) (*Accumulator, error) {
	a := &Accumulator{account: account{env: e}, out: value{env: e}, distinct: aggregate.Distinct, vars: vars}
	switch aggregate.Func {
	case algebra.Count:
		a.fold = &counts{groupStates[int64]{account: &a.account}}
	case algebra.Sum, algebra.Avg:
		a.fold = &sums{groupStates[sum]{account: &a.account}, aggregate.Func == algebra.Avg}
	case algebra.GroupConcat:
		a.fold = &concatenations{groupStates: groupStates[concatenation]{account: &a.account}, separator: aggregate.Separator}
	case algebra.Sample:
		a.fold, a.distinct = &samples{groupStates[graph.ID]{account: &a.account}}, false
	default:
		a.fold, a.distinct = &extremes{groupStates: groupStates[extreme]{account: &a.account}, greatest: aggregate.Func == algebra.Max}, false
	}
	var err error
	if aggregate.Expr != nil {
		a.argument, err = e.Compile(aggregate.Expr)
	}
	return a, err
}

// Add feeds some rows. GROUP_CONCAT takes repeats only with DISTINCT.
func (a *Accumulator) Add(rows Rows) error {
	env, f := a.account.env, feed{Rows: rows, argument: a.argument}
	if a.argument != nil {
		f.known = a.argument.row.ids(a.argument.root, a.argument.begin(rows.Columns, rows.N))
	}
	if !a.distinct {
		a.fold.addAll(&f)
		return env.err
	}
	for r := (row{columns: rows.Columns}); r.index < rows.N && env.err == nil; r.index++ {
		if group := rows.group(r.index); a.argument == nil {
			a.fold.add(group, &a.out, int64(count(a.isNewRow(group, &r))))
		} else if v := a.argument.at(r.index); v == nil || a.isNewValue(group, v.asID()) {
			a.fold.add(group, v, 1)
		}
	}
	return env.err
}

// mapEntryBytes is about what an entry with a 16-byte key costs in a growing map.
const mapEntryBytes = 40

func (a *Accumulator) isNewValue(group int32, id graph.ID) bool {
	if a.seenValues == nil {
		a.seenValues = map[groupValue]struct{}{}
	}
	before := len(a.seenValues)
	a.seenValues[groupValue{group, id}] = struct{}{}
	if len(a.seenValues) == before {
		return false
	}
	a.account.charge(mapEntryBytes)
	return true
}

func (a *Accumulator) isNewRow(group int32, r *row) bool {
	a.rowKey = binary.LittleEndian.AppendUint32(a.rowKey[:0], uint32(group))
	for _, v := range a.vars {
		a.rowKey = binary.LittleEndian.AppendUint64(a.rowKey, uint64(r.get(v)))
	}
	if _, seen := a.seenRows[string(a.rowKey)]; seen {
		return false
	}
	if a.seenRows == nil {
		a.seenRows = map[string]struct{}{}
	}
	a.seenRows[string(a.rowKey)] = struct{}{}
	a.account.charge(mapEntryBytes + len(a.rowKey))
	return true
}

// Results fills dst with the aggregates of the groups from one on, and None for those that are an error. A group
// that was never fed is empty.
func (a *Accumulator) Results(first int, dst []graph.ID) {
	for i := range dst {
		dst[i] = graph.None
		if v := a.fold.result(int32(first+i), &a.out); v != nil {
			dst[i] = v.asID()
		}
	}
}

// KeepOnly makes a group the first, and forgets the others. The aggregate must not have DISTINCT, and the group
// must have begun in the last rows that were fed.
func (a *Accumulator) KeepOnly(group int) {
	a.account.charge(a.fold.keepOnly(int32(group)) - a.account.bytes)
}

// Reset forgets every group and returns their memory to the budget.
func (a *Accumulator) Reset() {
	a.fold.reset()
	a.seenValues, a.seenRows = nil, nil
	a.account.charge(-a.account.bytes)
}

// account is the part of a query's budget that one accumulator or matcher holds.
type account struct {
	env   *Env
	bytes int
}

func (a *account) charge(bytes int) {
	a.bytes += bytes
	a.env.charge(bytes)
}

// groupStates holds a T for each group, zero until the group is fed.
type groupStates[T any] struct {
	account *account
	states  []T
}

func (g *groupStates[T]) at(group int32) *T {
	if int(group) >= len(g.states) {
		g.grow(int(group) + 1)
	}
	return &g.states[group]
}

func (g *groupStates[T]) grow(groups int) {
	before := len(g.states)
	g.states = slices.Grow(g.states, max(groups-before, before))
	g.states = g.states[:cap(g.states)]
	g.account.charge((len(g.states) - before) * sizeOf[T]())
}

func (g *groupStates[T]) keepOnly(group int32) int {
	kept := *g.at(group)
	clear(g.states[:group+1])
	g.states[0] = kept
	return len(g.states) * sizeOf[T]()
}

func (g *groupStates[T]) reset() { g.states = nil }

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
