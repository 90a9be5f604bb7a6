package expr

import (
	"slices"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/slab"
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
	fold     fold
	// readsValues says that the fold uses [feed.values].
	readsValues bool
	out         value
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
	// values are the argument's, as far as they are decided. known is its IDs likewise, or nil.
	values numbers
	known  []graph.ID
}

func (f *feed) id(row int) graph.ID {
	if f.known == nil {
		return graph.None
	}
	return f.known[row]
}

// fold is a set function's state for every group.
type fold interface {
	// addAll takes each row in turn. It evaluates the argument only where IDs do not suffice. Their groups have room.
	addAll(f *feed)
	// result returns nil for an error, and otherwise out.
	result(group int32, out *value) *value
	// growth returns the bytes that the states of so many groups would add, and makeRoom adds them.
	growth(groups int) int
	makeRoom(groups int)
	// reset empties the groups, of which there are so many. It returns the bytes that it keeps for the next.
	reset(groups int) int
}

// Accumulator prepares an aggregate. For DISTINCT, its caller leaves out the rows that repeat a value.
func (e *Env) Accumulator(aggregate algebra.Aggregate) (*Accumulator, error) {
	a := &Accumulator{account: account{env: e}, out: value{env: e}}
	switch aggregate.Func {
	case algebra.Count:
		a.fold = &counts{groupStates[int64]{account: &a.account}}
	case algebra.Sum, algebra.Avg:
		a.readsValues = true
		a.fold = &sums{groupStates: groupStates[sum]{account: &a.account}, average: aggregate.Func == algebra.Avg}
	case algebra.GroupConcat:
		a.fold = &concatenations{groupStates: groupStates[concatenation]{account: &a.account}, separator: aggregate.Separator}
	case algebra.StdevSample, algebra.StdevPopulation, algebra.VarianceSample, algebra.VariancePopulation:
		a.fold = &spreads{groupStates[spread]{account: &a.account}, aggregate.Func}
	case algebra.Median, algebra.Mode:
		a.fold = &distributions{groupStates: groupStates[distribution]{account: &a.account}, median: aggregate.Func == algebra.Median}
	case algebra.Sample:
		a.fold = &samples{groupStates[graph.ID]{account: &a.account}}
	default:
		a.readsValues = true
		a.fold = &extremes{groupStates: groupStates[extreme]{account: &a.account}, greatest: aggregate.Func == algebra.Max, held: value{env: e}}
	}
	var err error
	if aggregate.Expr != nil {
		a.argument, err = e.Compile(aggregate.Expr)
	}
	return a, err
}

// Add feeds some rows. GROUP_CONCAT takes no repeats.
func (a *Accumulator) Add(rows Rows) error {
	env, f := a.account.env, feed{Rows: rows, argument: a.argument}
	if a.argument != nil {
		x := a.argument
		all := x.begin(rows.Columns, rows.N)
		if v, isVariable := x.root.(*variable); isVariable {
			if f.known = x.row.column(v.number); a.readsValues {
				f.values = x.row.numbers(v, all)
			}
		} else {
			f.values = x.row.numbers(x.root, all)
			f.known = f.values.ids
		}
	}
	if a.fold.makeRoom(1); rows.Groups != nil && rows.N > 0 {
		a.fold.makeRoom(int(slices.Max(rows.Groups[:rows.N])) + 1)
	}
	a.fold.addAll(&f)
	return env.err
}

// Bytes returns the memory that the groups hold.
func (a *Accumulator) Bytes() int { return a.account.bytes }

// Growth returns the bytes that MakeRoom would take.
func (a *Accumulator) Growth(groups int) int { return a.fold.growth(groups) }

// MakeRoom takes the memory for so many groups now, and not as they are fed.
func (a *Accumulator) MakeRoom(groups int) { a.fold.makeRoom(groups) }

// Results fills dst with the aggregates of the groups from one on, and None for those that are an error. A group
// that was never fed is empty. Each group can be asked for once, in ascending order.
func (a *Accumulator) Results(first int, dst []graph.ID) {
	for i := range dst {
		dst[i] = graph.None
		if v := a.fold.result(int32(first+i), &a.out); v != nil {
			dst[i] = v.asID()
		}
	}
}

// Reset forgets the groups, of which there are so many, and returns most of their memory to the budget.
func (a *Accumulator) Reset(groups int) { a.account.charge(a.fold.reset(groups) - a.account.bytes) }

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
		g.makeRoom(int(group) + 1)
	}
	return &g.states[group]
}

func (g *groupStates[T]) growth(groups int) int {
	if groups <= len(g.states) {
		return 0
	}
	return max(groups-len(g.states), len(g.states)) * sizeOf[T]()
}

func (g *groupStates[T]) makeRoom(groups int) {
	if bytes := g.growth(groups); bytes > 0 {
		states := slab.NewTable[T](len(g.states) + bytes/sizeOf[T]())
		copy(states, g.states)
		g.states = states
		g.account.charge(bytes)
	}
}

func (g *groupStates[T]) reset(groups int) int {
	const keptStates = 2 << 10
	if len(g.states) > keptStates {
		g.states = nil
	}
	clear(g.states[:min(groups, len(g.states))])
	return len(g.states) * sizeOf[T]()
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
