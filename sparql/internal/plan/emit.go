package plan

import (
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// join appends the steps that join the pipeline's rows with the solutions of n, and keep those
// that pass some conditions.
func (p *planner) join(line *pipeline, n *node, conditions []*condition) {
	if p.stopped() {
		return
	}
	g, isGroup := n.operator.(*group)
	if isGroup && p.takesRows(line, n, g, conditions) {
		p.joinGroup(line, n, g, conditions)
		return
	}
	switch m, isModifier := n.operator.(*modifier); {
	case isModifier && line.atSeed && line.narrowed.SubsetOf(m.partitions):
		p.applyModifier(line, n, m)
	case isModifier || isGroup:
		p.joinTable(line, n, algebra.VarSet{})
	default:
		p.joinPart(line, n)
	}
	for _, c := range conditions {
		p.applyFilter(line, c)
	}
}

// takesRows reports whether a group should be evaluated on the pipeline's rows, and not alone.
func (p *planner) takesRows(line *pipeline, n *node, g *group, conditions []*condition) bool {
	switch {
	case line.atSeed && line.narrowed.IsEmpty():
		return true
	case g.volatile || g.sensitive.Intersects(line.possible.Without(line.fixed)):
		return false
	case soleNode(n) != n:
		return true
	default:
		return n.mentioned.Intersects(line.possible) || !n.graphs.IsEmpty() || p.joinsByValue(line, g, conditions)
	}
}

func (p *planner) joinPart(line *pipeline, n *node) {
	s := p.summarise(n)
	rows, _ := line.estimateJoin(n)
	switch operator := n.operator.(type) {
	case *Closure:
		operator.Params = line.paramsOf(n)
		// One walk from a constant serves every row, but may be far longer than a few from the rows.
		fromConstant := s.cost < line.rows*s.seeks
		operator.Backward = operator.S.IsVar() && !operator.O.IsVar() && fromConstant || !operator.S.IsVar() && operator.O.IsVar() && !fromConstant
		line.add(operator, n.possible, rows)
	case *union:
		step := &Union{Branches: make([][]Step, len(operator.branches))}
		for i, branch := range operator.branches {
			fork := line.fork()
			p.join(fork, branch, nil)
			step.Branches[i] = fork.steps
		}
		line.add(step, n.possible, rows)
	case *values:
		line.add(&Join{Columns: operator.columns, Keys: line.hashKeys(n), Values: &operator.table}, n.possible, rows)
	case *alias:
		if line.certain.Has(operator.a) {
			line.require(operator.b, operator.a)
		} else {
			line.require(operator.a, operator.b)
		}
	case *tripleTerm:
		line.joinTripleTerm(operator)
	case *valueJoin:
		build := p.seed(nil)
		p.join(build, operator.input, nil)
		line.add(&Join{Columns: n.possible.Slice(), Build: build.steps, ByValue: &operator.by}, n.possible, rows)
	case Step:
		line.add(operator, n.possible.Union(n.graphs), rows)
	}
	line.absorb(n, rows)
}

// joinTripleTerm appends the steps that take a triple term apart, or put it together.
func (line *pipeline) joinTripleTerm(term *tripleTerm) {
	if !line.certain.Has(term.whole) {
		line.require(term.whole, &algebra.Call{Func: algebra.FuncTriple, Args: term.parts[:]})
		return
	}
	for i, accessor := range [3]algebra.Func{algebra.FuncSubject, algebra.FuncPredicate, algebra.FuncObject} {
		actual := &algebra.Call{Func: accessor, Args: []algebra.Expr{term.whole}}
		if v, ok := term.parts[i].(algebra.Var); ok {
			line.require(v, actual)
			continue
		}
		same := &algebra.Call{Func: algebra.FuncSameTerm, Args: []algebra.Expr{actual, term.parts[i]}}
		line.add(&Filter{Expr: same}, algebra.VarSet{}, line.rows)
	}
}

// joinTable evaluates n alone, and joins its solutions by hash.
func (p *planner) joinTable(line *pipeline, n *node, overlap algebra.VarSet) {
	step := &Join{Columns: n.possible.Slice(), Keys: line.hashKeys(n), Params: line.paramsOf(n), Overlap: overlap}
	s := p.summarise(n)
	for v := range n.graphs.Union(s.endpoints.Intersect(line.possible).Without(line.fixed)).All() {
		step.Params = append(step.Params, Param{Var: v, From: v})
	}
	build := p.seed(step.Params)
	if keys, cost := line.narrowing(n); cost < s.cost && isModifier(n) {
		build.narrowed = keys.Without(build.possible)
		build.bind(build.narrowed, build.narrowed)
		for v := range build.narrowed.All() {
			step.Params = append(step.Params, Param{Var: v, From: v})
		}
	}
	p.join(build, n, nil)
	step.Build = build.steps
	rows, _ := line.estimateJoin(n)
	line.add(step, n.possible, rows)
	line.absorb(n, rows)
}

func isModifier(n *node) bool {
	_, ok := n.operator.(*modifier)
	return ok
}

// hashKeys chooses the variables on which to hash a join with n. A row that leaves one of them
// unbound has to be compared with every other, so those that are always bound are preferred.
func (line *pipeline) hashKeys(n *node) algebra.VarSet {
	if keys := line.certain.Intersect(n.certain).Without(line.fixed); !keys.IsEmpty() {
		return keys
	}
	return line.possible.Intersect(n.possible)
}

func (p *planner) applyModifier(line *pipeline, n *node, m *modifier) {
	seed := line.estimate
	p.join(line, m.input, nil)
	p.evaluateExists(line, m.exists)
	rows := modifiedRows(m.step, line.rows, line.domainOf)
	switch step := m.step.(type) {
	case *Aggregate:
		step.Fixed = seed.possible
		p.bindArguments(line, step)
	default:
		line.add(step, algebra.VarSet{}, rows)
		return
	}
	line.add(m.step, n.possible, rows)
	line.possible, line.certain = seed.possible.Union(n.possible), seed.certain.Union(n.certain)
}

// minBoundArguments is the fewest rows for which the arguments of aggregates get steps of their own.
const minBoundArguments = 1 << 12

// bindArguments has those arguments that read text, and give a number or a truth value, evaluated by steps before an
// aggregate. Such steps can run in parallel, and their results take no memory.
func (p *planner) bindArguments(line *pipeline, step *Aggregate) {
	for i := range step.Aggregates {
		if argument := &step.Aggregates[i].Expr; line.rows >= minBoundArguments && !step.Volatile && measuresText(*argument) {
			v := p.newVar()
			line.add(&Extend{Var: v, Expr: *argument}, algebra.SetOf(v), line.rows)
			*argument = v
		}
	}
}

func measuresText(e algebra.Expr) bool {
	call, ok := e.(*algebra.Call)
	if !ok {
		return false
	}
	switch call.Func {
	case algebra.FuncStrLen, algebra.FuncRegex, algebra.FuncContains, algebra.FuncStrStarts, algebra.FuncStrEnds:
		return true
	case algebra.FuncCustom:
		return call.IRI == vocab.XSDInteger && len(call.Args) == 1 && measuresText(call.Args[0])
	case algebra.FuncIf:
		isConstant := func(e algebra.Expr) bool { _, ok := e.(*algebra.Constant); return ok }
		return measuresText(call.Args[0]) && isConstant(call.Args[1]) && isConstant(call.Args[2])
	default:
		return false
	}
}
