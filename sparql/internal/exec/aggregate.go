package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An aggregate numbers its groups by hash, or by counting if the rows of each come together. It gives them at the end of
// each segment. The rows of groups that do not fit are set aside, and grouped after the others.
type aggregate struct {
	step         *plan.Aggregate
	out          output
	seed         *Batch
	groups       hybridSet
	segments     segments
	numbers      []int32 // of the group of each row in a batch
	accumulators []*expr.Accumulator
	distinct     []*distinctValues // by accumulator; nil without DISTINCT
	// vars are the keys, and then the other variables that are read.
	vars    []algebra.Var
	columns [][]graph.ID
	// known is the rows whose groups are in memory, once some are not.
	known selector
	// setAside is rows that are read back.
	setAside Batch
}

func (rt *runtime) newAggregate(step *plan.Aggregate, next operator, wanted demand) (operator, demand) {
	a := &aggregate{step: step, groups: hybridSet{rowSet: newRowSet(len(step.Keys))}}
	fixed := wanted.live.Intersect(step.Fixed)
	rt.initColumns(&a.out, next, fixed.Without(step.Adds), wanted.live.Intersect(step.Adds))
	before, takesRepeats := demand{live: fixed.Union(algebra.SetOf(step.Keys...)).Clone(), ignoresRepeats: true}, true
	if len(step.Keys) > 0 {
		a.segments.keys, before.grouping = step.Keys, &a.segments.grouping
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
	if len(step.Keys) > 0 {
		read := rt.among(before.live, step.Possible)
		a.vars = append(slices.Clip(step.Keys), rt.list(read.Without(algebra.SetOf(step.Keys...)))...)
		a.columns, a.known = rt.columns(len(a.vars)), selector{rt: rt, chosen: rt.newSelection(read)}
	}
	return a, before
}

func ignoresRepeats(function algebra.Aggregate) bool {
	return function.Distinct || function.Func == algebra.Min || function.Func == algebra.Max || function.Func == algebra.Sample
}

func (a *aggregate) start(seed *Batch) {
	a.seed = seed
	a.out.begin(seed)
	a.resetStates()
	a.groups.reset(a.out.rt.env)
	a.segments.start()
}

func (a *aggregate) hasSegments() bool { return a.segments.isGranted() }

// count returns the number of groups in memory.
func (a *aggregate) count() int {
	if a.groups.width == 0 {
		return 1
	}
	return a.groups.n
}

func (a *aggregate) resetStates() {
	for i, accumulator := range a.accumulators {
		if accumulator.Reset(a.count()); a.distinct[i] != nil {
			a.distinct[i].seen.reset(a.out.rt.env)
		}
	}
}

func (a *aggregate) push(in *Batch) error { return a.segments.push(a.out.rt, in, a.vars, a) }

func (a *aggregate) feed(in *Batch) (err error) {
	rt, rows := a.out.rt, expr.Rows{}
	if a.groups.width > 0 {
		rows.Groups = rt.atLeastRows(&a.numbers, in.n)
		if a.segments.granted && a.groups.width == 1 {
			err = a.numberInOrder(in, rows.Groups)
		} else {
			in, err = a.numberByHash(in, rows.Groups)
		}
		if in == nil || err != nil {
			return err
		}
		rows.Groups = rows.Groups[:in.n]
	}
	if rows.Columns, rows.N = in.cols, in.n; in.cols[rt.repeats] != nil {
		rows.Repeats = in.column(rt.repeats)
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
	return nil
}

// numberByHash returns the rows whose groups are in memory, or nil if there are none, and notes the group of each.
func (a *aggregate) numberByHash(in *Batch, numbers []int32) (*Batch, error) {
	var states footprint
	for _, accumulator := range a.accumulators {
		states.held += accumulator.Bytes()
		states.more += accumulator.Growth(a.groups.n + in.n)
	}
	rt := a.out.rt
	isFull, err := a.groups.number(rt.env, in.columnsOf(a.columns, a.vars), numbers, states)
	for _, accumulator := range a.accumulators {
		accumulator.MakeRoom(a.groups.n)
	}
	if !isFull || err != nil {
		return in, err
	}
	rows := a.known.buffer(in)
	for row, number := range numbers {
		if number >= 0 {
			numbers[len(rows)], rows = number, append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	a.known.chosen.choose(rt, in, rows)
	return &a.known.chosen.Batch, nil
}

// numberInOrder notes the group of each row, when the rows of each come together.
func (a *aggregate) numberInOrder(in *Batch, numbers []int32) error {
	env, groups := a.out.rt.env, &a.groups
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
	if err := a.endSegment(); err != nil {
		return err
	}
	return a.out.flush()
}

func (a *aggregate) endSegment() error {
	rt := a.out.rt
	defer a.groups.reset(rt.env)
	replay := func(columns [][]graph.ID, n int) error { return a.feed(a.setAside.of(rt, a.vars, columns, n)) }
	return a.groups.drain(rt, replay, a.giveAll)
}

// giveAll adds the groups that are in memory to the output, and forgets their states.
func (a *aggregate) giveAll() error {
	defer a.resetStates()
	for i, accumulator := range a.accumulators {
		if err := a.distinct[i].finish(a.out.rt, accumulator); err != nil {
			return err
		}
	}
	for out, group, count := &a.out, 0, a.count(); group < count; {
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
		dst[i] = a.groups.cells[(first+i)*a.groups.width+column]
	}
}

// distinctValues keeps from an aggregate with DISTINCT the values that their group has had.
type distinctValues struct {
	argument *expr.Expr // nil for COUNT(DISTINCT *), which compares scope
	scope    []algebra.Var
	seen     distinctRows // of a group and the values
	columns  [][]graph.ID

	groups, values []graph.ID
	chosenGroups   []int32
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
	d.seen, d.columns = newDistinctRows(width, function.Func == algebra.GroupConcat), rt.columns(width)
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
	rows, err := d.seen.firsts(rt, d.columns, in.n)
	if fed = (expr.Rows{Columns: d.columns, N: len(rows)}); all.Groups != nil {
		fed.Groups = rt.atLeastRows(&d.chosenGroups, len(rows))
		for i, row := range rows {
			fed.Groups[i] = all.Groups[row]
		}
	}
	if d.argument != nil {
		compact(d.values, rows)
	}
	return fed, err
}

// finish feeds the values that did not fit in memory.
func (d *distinctValues) finish(rt *runtime, accumulator *expr.Accumulator) error {
	if d == nil {
		return nil
	}
	return d.seen.finish(rt, func(columns [][]graph.ID, n int) error {
		groups := rt.atLeastRows(&d.chosenGroups, n)
		for row := range groups {
			groups[row] = int32(columns[0][row])
		}
		return accumulator.Add(expr.Rows{Columns: columns, N: n, Groups: groups})
	})
}
