package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An aggregate numbers its groups by hash. If the rows of each group come together, it holds only the groups of one
// batch, and gives each as soon as the next has begun.
type aggregate struct {
	step         *plan.Aggregate
	out          output
	seed         *Batch
	keys         [][]graph.ID
	groups       rowSet
	grouping     grouping
	numbers      []int32 // of the group of each row in a batch
	accumulators []*expr.Accumulator
	distinct     []*distinctValues // by accumulator; nil without DISTINCT
}

func (rt *runtime) newAggregate(step *plan.Aggregate, next operator, wanted demand) (operator, demand) {
	a := &aggregate{step: step, keys: rt.columns(len(step.Keys)), groups: newRowSet(len(step.Keys))}
	fixed := wanted.live.Intersect(step.Fixed)
	rt.initColumns(&a.out, next, fixed.Without(step.Adds), wanted.live.Intersect(step.Adds))
	before, takesRepeats := demand{live: fixed.Union(algebra.SetOf(step.Keys...)).Clone(), ignoresRepeats: true}, true
	if len(step.Keys) == 1 && !slices.ContainsFunc(step.Aggregates, func(function algebra.Aggregate) bool { return function.Distinct }) {
		a.grouping.by, before.grouping = step.Keys[0], &a.grouping
	}
	for _, function := range step.Aggregates {
		distinct, fed := rt.newDistinctValues(function, step.Scope)
		accumulator, err := rt.env.Accumulator(fed)
		rt.fail(err)
		a.accumulators, a.distinct = append(a.accumulators, accumulator), append(a.distinct, distinct)
		before.ignoresRepeats = before.ignoresRepeats && !step.Volatile && ignoresRepeats(function)
		takesRepeats = takesRepeats && !step.Volatile && (function.Func != algebra.GroupConcat || function.Distinct)
		if function.Expr != nil {
			before.live.AddAll(algebra.ExprVars(function.Expr))
		} else if function.Distinct {
			before.live.AddAll(algebra.SetOf(step.Scope...))
		}
	}
	if takesRepeats && !before.ignoresRepeats {
		before.live.Add(rt.repeats)
	}
	return a, before
}

func ignoresRepeats(function algebra.Aggregate) bool {
	return function.Distinct || function.Func == algebra.Min || function.Func == algebra.Max || function.Func == algebra.Sample
}

func (a *aggregate) start(seed *Batch) {
	a.seed = seed
	a.out.begin(seed)
	a.groups.clear()
	for i, accumulator := range a.accumulators {
		if accumulator.Reset(); a.distinct[i] != nil {
			a.distinct[i].seen.clear()
		}
	}
}

func (a *aggregate) push(in *Batch) error {
	rows, rt := expr.Rows{Columns: in.cols, N: in.n}, a.out.rt
	if in.cols[rt.repeats] != nil {
		rows.Repeats = in.column(rt.repeats)
	}
	if len(a.keys) > 0 {
		rows.Groups = rt.atLeastRows(&a.numbers, in.n)
		if err := a.number(in, rows.Groups); err != nil {
			return err
		}
	}
	for i, accumulator := range a.accumulators {
		fed, err := a.distinct[i].firsts(rt, in, rows)
		if err == nil && fed.N > 0 {
			err = accumulator.Add(fed)
		}
		if err != nil {
			return err
		}
	}
	last := a.groups.n - 1
	if !a.grouping.granted || last == 0 {
		return nil
	}
	err := a.give(last)
	for _, accumulator := range a.accumulators {
		accumulator.KeepOnly(last)
	}
	a.groups.cells, a.groups.n = append(a.groups.cells[:0], a.groups.cells[last]), 1
	return err
}

// number notes the group of each row.
func (a *aggregate) number(in *Batch, numbers []int32) error {
	env, groups := a.out.rt.env, &a.groups
	if !a.grouping.granted {
		return groups.number(env, in.columnsOf(a.keys, a.step.Keys), numbers)
	}
	if err := grow(env, &groups.cells, in.n); err != nil {
		return err
	}
	keys, at, last := groups.cells[:groups.n+in.n], groups.n-1, graph.None
	if at >= 0 {
		last = keys[at]
	}
	for row, key := range in.column(a.step.Keys[0]) {
		if key != last {
			at++
		}
		keys[at], numbers[row], last = key, int32(at), key
	}
	groups.cells, groups.n = keys[:at+1], at+1
	return nil
}

func (a *aggregate) finish() error {
	count := a.groups.n
	if len(a.keys) == 0 {
		count = 1
	}
	if err := a.give(count); err != nil {
		return err
	}
	return a.out.flush()
}

// give adds the first groups to the output.
func (a *aggregate) give(count int) error {
	for out, group := &a.out, 0; group < count; {
		n := min(count-group, out.room())
		for i, v := range out.fresh {
			a.fill(out.values[i][out.n:][:n], v, group)
		}
		if err := out.addRun(0, n); err != nil {
			return err
		}
		group += n
	}
	return nil
}

// fill writes the values of a variable in the groups from one on.
func (a *aggregate) fill(dst []graph.ID, v algebra.Var, first int) {
	column := slices.Index(a.step.Keys, v)
	if column < 0 {
		i := slices.IndexFunc(a.step.Aggregates, func(function algebra.Aggregate) bool { return function.Var == v })
		a.accumulators[i].Results(first, dst)
		return
	}
	for i := range dst {
		dst[i] = a.groups.cells[(first+i)*len(a.keys)+column]
	}
}

// distinctValues keeps from an aggregate with DISTINCT the values that their group has had.
type distinctValues struct {
	argument *expr.Expr // nil for COUNT(DISTINCT *), which compares scope
	scope    []algebra.Var
	seen     rowSet // of a group and the values
	columns  [][]graph.ID

	groups, values     []graph.ID
	rows, chosenGroups []int32
}

// newDistinctValues returns nil if an aggregate needs none, and the aggregate of the rows that it leaves.
func (rt *runtime) newDistinctValues(function algebra.Aggregate, scope []algebra.Var) (*distinctValues, algebra.Aggregate) {
	if !function.Distinct || ignoresRepeats(algebra.Aggregate{Func: function.Func}) {
		return nil, function
	}
	d, width := &distinctValues{scope: scope}, 1+len(scope)
	if function.Expr != nil {
		d.argument, width, function.Expr = rt.compile(function.Expr), 2, algebra.Var(1)
	}
	d.seen, d.columns = newRowSet(width), rt.columns(width)
	return d, function
}

// firsts returns the rows to feed, which without DISTINCT are all.
func (d *distinctValues) firsts(rt *runtime, in *Batch, all expr.Rows) (fed expr.Rows, _ error) {
	if d == nil {
		return all, nil
	}
	d.columns[0] = unboundColumn[:in.n]
	if all.Groups != nil {
		d.columns[0] = rt.atLeast(&d.groups, in.n)
		for row, group := range all.Groups {
			d.groups[row] = graph.ID(group)
		}
	}
	if d.argument == nil {
		in.columnsOf(d.columns[1:], d.scope)
	} else {
		d.columns[1] = rt.atLeast(&d.values, in.n)
		if err := d.argument.Eval(in.cols, in.n, d.values); err != nil {
			return fed, err
		}
	}
	rows, err := d.seen.firsts(rt.env, d.columns, rt.atLeastRows(&d.rows, in.n))
	if fed = (expr.Rows{Columns: d.columns, N: len(rows)}); all.Groups != nil {
		fed.Groups = rt.atLeastRows(&d.chosenGroups, len(rows))
	}
	for i, row := range rows {
		if d.argument != nil {
			d.values[i] = d.values[row]
		}
		if all.Groups != nil {
			fed.Groups[i] = all.Groups[row]
		}
	}
	return fed, err
}
