package expr

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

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

// fold is a set function's state for every group.
type fold interface {
	// add takes a value, or nil for an error.
	add(group int32, v *value)
	// result returns nil for an error, and otherwise out.
	result(group int32, out *value) *value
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
		a.fold = &concatenations{groupStates[concatenation]{account: &a.account}, aggregate.Separator}
	case algebra.Sample:
		a.fold, a.distinct = &samples{groupStates[graph.ID]{account: &a.account}}, false
	default:
		a.fold, a.distinct = &extremes{groupStates[extreme]{account: &a.account}, aggregate.Func == algebra.Max}, false
	}
	var err error
	if aggregate.Expr != nil {
		a.argument, err = e.Compile(aggregate.Expr)
	}
	return a, err
}

// Add feeds the first n rows of a batch, row i to groups[i]. With nil groups, all go to group 0.
func (a *Accumulator) Add(columns [][]graph.ID, n int, groups []int32) error {
	env := a.account.env
	if counter, ok := a.fold.(*counts); ok && a.countDirectly(counter, &row{columns: columns}, n, groups) {
		return env.err
	}
	a.argument.row.columns = columns
	for i := 0; i < n && env.err == nil; i++ {
		group, v := groupOf(groups, i), a.argument.at(i)
		if !a.distinct || v == nil || a.isNewValue(group, v.asID()) {
			a.fold.add(group, v)
		}
	}
	return env.err
}

func groupOf(groups []int32, row int) int32 {
	if groups == nil {
		return 0
	}
	return groups[row]
}

// countDirectly counts rows or a plain variable without evaluating, and reports whether it could.
func (a *Accumulator) countDirectly(counter *counts, r *row, n int, groups []int32) bool {
	if a.argument == nil {
		a.countRows(counter, r, n, groups)
		return true
	}
	counted, ok := a.argument.root.(*variable)
	if !ok {
		return false
	}
	column := r.column(counted.number)
	for i, id := range column[:min(n, len(column))] {
		if group := groupOf(groups, i); id != graph.None && (!a.distinct || a.isNewValue(group, id)) {
			*counter.at(group)++
		}
	}
	return true
}

func (a *Accumulator) countRows(counter *counts, r *row, n int, groups []int32) {
	if groups == nil && !a.distinct {
		*counter.at(0) += int64(n)
		return
	}
	for r.index = 0; r.index < n; r.index++ {
		if group := groupOf(groups, r.index); !a.distinct || a.isNewRow(group, r) {
			*counter.at(group)++
		}
	}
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

// Result returns a group's aggregate, or None if that is an error. A group that was never fed is
// empty.
func (a *Accumulator) Result(group int) graph.ID {
	if v := a.fold.result(int32(group), &a.out); v != nil {
		return v.asID()
	}
	return graph.None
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

func (g *groupStates[T]) reset() { g.states = nil }

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
