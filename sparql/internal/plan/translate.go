package plan

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

// translate rewrites a pattern, whose active graph is source, into a node.
func (p *planner) translate(pattern algebra.Pattern, source Source) *node {
	if p.stopped() {
		return p.emptyGroup()
	}
	switch pattern := pattern.(type) {
	case *algebra.BGP:
		return p.basicPattern(pattern, source)
	case *algebra.PathPattern:
		n := p.emptyGroup()
		p.addPath(n, p.operand(n, pattern.S), pattern.Path, p.operand(n, pattern.O), source)
		return n
	case *algebra.Join:
		n := p.translate(pattern.Inputs[0], source)
		for _, input := range pattern.Inputs[1:] {
			n = p.merge(n, p.translate(input, source))
		}
		return n
	case *algebra.Union:
		branches := make([]*node, len(pattern.Inputs))
		for i, input := range pattern.Inputs {
			branches[i] = p.translate(input, source)
		}
		return p.union(branches)
	case *algebra.LeftJoin:
		return p.optional(pattern, source)
	case *algebra.Minus:
		return p.minus(p.translate(pattern.Left, source), p.translate(pattern.Right, source))
	case *algebra.Lateral:
		return p.lateral(pattern, source)
	case *algebra.Filter:
		if distributed := distribute(pattern); distributed != nil {
			return p.translate(distributed, source)
		}
		return p.filter(p.translate(pattern.Input, source), pattern.Expr, algebra.VarSet{}, source)
	case *algebra.Extend:
		input := p.translate(pattern.Input, source)
		p.findLanguageVars(pattern)
		value := p.condition(pattern.Expr, input, source)
		op := tailOp{kind: tailBind, conditions: []*condition{value}, target: pattern.Var, adds: algebra.SetOf(pattern.Var)}
		return p.appendTail(input, op, value.vars.Union(op.adds))
	case *algebra.Graph:
		return p.namedGraph(pattern)
	case *algebra.Values:
		return p.inlineData(pattern)
	case *algebra.Service:
		if isSearch(pattern) {
			return p.textSearch(pattern, source)
		}
		return p.service(pattern)
	case *algebra.Project:
		// What a subquery does not project has a number of its own, so there is nothing to hide.
		return p.translate(pattern.Input, source)
	case *algebra.Reduced:
		return p.translate(pattern.Input, source)
	case *algebra.Group:
		return p.aggregation(pattern, source)
	case *algebra.OrderBy:
		return p.ordering(pattern, source)
	case *algebra.Distinct:
		return p.distinct(pattern, source)
	case *algebra.Slice:
		return p.slice(pattern, source)
	default:
		panic(fmt.Sprintf("plan: unknown pattern %T", pattern))
	}
}

// distribute returns a filtered union as a union of filtered branches, each of which can then use its indexes for
// the filter. It returns nil for any other filter.
func distribute(filter *algebra.Filter) *algebra.Union {
	const mostBranches = 8
	union, ok := filter.Input.(*algebra.Union)
	if !ok || len(union.Inputs) > mostBranches || slices.ContainsFunc(union.Inputs, func(branch algebra.Pattern) bool {
		_, isBasic := branch.(*algebra.BGP)
		return !isBasic
	}) {
		return nil
	}
	algebra.WalkExpr(filter.Expr, func(e algebra.Expr) bool {
		_, exists := e.(*algebra.Exists)
		ok = ok && !exists
		return ok
	})
	if !ok {
		return nil
	}
	distributed := &algebra.Union{}
	for _, branch := range union.Inputs {
		distributed.Inputs = append(distributed.Inputs, &algebra.Filter{Input: branch, Expr: filter.Expr})
	}
	return distributed
}

func (p *planner) basicPattern(pattern *algebra.BGP, source Source) *node {
	n := p.newNode(&group{parts: make([]*node, 0, len(pattern.Triples))}, algebra.VarSet{})
	scans := make([]Scan, len(pattern.Triples))
	for i := range pattern.Triples {
		triple := &pattern.Triples[i]
		scans[i].Source = source
		scans[i].Pattern = [3]Operand{p.operand(n, triple.S), p.operand(n, triple.P), p.operand(n, triple.O)}
		n.addPart(p.matcher(&scans[i], source, scans[i].Pattern[:]...))
	}
	return n
}

// matcher returns the node of a operator that matches operands against the graph.
func (p *planner) matcher(operator operator, source Source, operands ...Operand) *node {
	var vars algebra.VarSet
	for _, operand := range operands {
		if operand.IsVar() {
			vars.Add(operand.Var)
		}
	}
	n := p.newNode(operator, vars)
	if source.Var != NoVar {
		n.graphs = algebra.SetOf(source.Var)
	}
	return n
}

// operand resolves one position of a pattern. A triple term with variables becomes a new variable,
// and a part of the group into that relates the two.
func (p *planner) operand(into *node, position algebra.Node) Operand {
	switch position.Kind {
	case algebra.KindVar:
		return variable(position.Var)
	case algebra.KindTriple:
		term := &tripleTerm{whole: p.newVar()}
		for i, part := range [3]algebra.Node{position.Triple.S, position.Triple.P, position.Triple.O} {
			if part.IsTerm() {
				term.parts[i] = &algebra.Constant{Term: part.Term}
				continue
			}
			v := p.operand(into, part).Var
			term.parts[i] = v
			term.vars.Add(v)
		}
		into.addPart(p.newNode(term, term.vars.Union(algebra.SetOf(term.whole))))
		return variable(term.whole)
	default:
		return constant(p.id(position.Term))
	}
}

// addPath adds the parts that match a path to a group (section 18.4).
func (p *planner) addPath(into *node, s Operand, path algebra.Path, o Operand, source Source) {
	switch path := path.(type) {
	case *algebra.Link:
		scan := &Scan{Pattern: [3]Operand{s, constant(p.id(path.IRI)), o}, Source: source}
		into.addPart(p.matcher(scan, source, s, o))
	case *algebra.NegatedSet:
		p.addNegatedSet(into, s, path, o, source)
	case *algebra.Inverse:
		p.addPath(into, o, path.Path, s, source)
	case *algebra.Sequence:
		last := len(path.Steps) - 1
		for _, step := range path.Steps[:last] {
			middle := variable(p.newVar())
			p.addPath(into, s, step, middle, source)
			s = middle
		}
		p.addPath(into, s, path.Steps[last], o, source)
	case *algebra.Alternative:
		branches := make([]*node, len(path.Paths))
		for i, branch := range path.Paths {
			branches[i] = p.emptyGroup()
			p.addPath(branches[i], s, branch, o, source)
		}
		into.addPart(p.union(branches))
	default:
		into.addPart(p.matcher(&Closure{S: s, O: o, Path: path, Source: source}, source, s, o))
	}
}

func (p *planner) addNegatedSet(into *node, s Operand, path *algebra.NegatedSet, o Operand, source Source) {
	predicate := p.newVar()
	scan := &Scan{Pattern: [3]Operand{s, variable(predicate), o}, Source: source}
	into.addPart(p.matcher(scan, source, scan.Pattern[:]...))
	allowed := &algebra.Call{Func: algebra.FuncNotIn, Args: []algebra.Expr{predicate}}
	for _, iri := range path.IRIs {
		allowed.Args = append(allowed.Args, &algebra.Constant{Term: iri})
	}
	p.appendFilter(into, p.condition(allowed, into, source))
}

func (p *planner) union(branches []*node) *node {
	n := p.newNode(&union{branches}, branches[0].certain)
	for _, branch := range branches {
		n.possible = n.possible.Union(branch.possible)
		n.certain = n.certain.Intersect(branch.certain)
		n.contain(branch.mentioned, branch.graphs)
	}
	return n
}

func (p *planner) optional(pattern *algebra.LeftJoin, source Source) *node {
	left, right := p.translate(pattern.Left, source), p.translate(pattern.Right, source)
	op := tailOp{kind: tailOptional}
	var touches algebra.VarSet
	for conjunct := range conjuncts(pattern.Expr) {
		if _, isExists := conjunct.(*algebra.Exists); !isExists { // An EXISTS may read the variables of the left too.
			if part := p.filterAsPart(conjunct, right, left.certain, source); part != nil {
				right = p.merge(right, part)
				continue
			}
		}
		c := p.condition(conjunct, left, source)
		if !c.volatile && c.vars.SubsetOf(right.certain) {
			right = p.appendFilter(right, c)
			continue
		}
		op.conditions = append(op.conditions, c)
		touches.AddAll(c.vars)
	}
	op.right, op.adds = right, right.possible
	return p.appendTail(left, op, touches.Union(right.possible))
}

func (p *planner) minus(left, right *node) *node {
	shared := left.possible.Intersect(right.possible)
	if shared.IsEmpty() {
		return left
	}
	op := tailOp{kind: tailMinus, right: right, shared: shared, overlaps: left.certain.Intersects(right.certain)}
	return p.appendTail(left, op, right.possible)
}

func (p *planner) namedGraph(pattern *algebra.Graph) *node {
	if pattern.Name.IsTerm() {
		name := p.id(pattern.Name.Term)
		if !among(p.Dataset.Named, name) || !p.Snapshot.Has(graph.Quad{G: name}) {
			return p.nothing()
		}
		return p.translate(pattern.Input, OneGraph(name))
	}
	source := Source{Graph: graph.AnyNamedGraph, Var: p.newVar(), Among: p.Dataset.Named}
	active := algebra.SetOf(source.Var)
	n, g := p.asGroup(p.translate(pattern.Input, source))
	matchesTriple := func(part *node) bool {
		_, isScan := part.operator.(*Scan)
		return isScan && part.graphs.Has(source.Var)
	}
	needsGraph := func(part *node) bool { return part.graphs.Has(source.Var) && !matchesTriple(part) }
	if !slices.ContainsFunc(g.parts, matchesTriple) || slices.ContainsFunc(g.parts, needsGraph) {
		n.addPart(p.newNode(&Graphs{Source: source}, active))
	}
	n.graphs = n.graphs.Without(active)
	n.possible, n.certain = n.possible.Union(active), n.certain.Union(active)
	return p.merge(n, p.alias(source.Var, pattern.Name.Var))
}

func (p *planner) alias(a, b algebra.Var) *node { return p.newNode(&alias{a, b}, algebra.SetOf(a, b)) }

// nothing returns a node without solutions.
func (p *planner) nothing() *node { return p.newNode(&values{}, algebra.VarSet{}) }

func (p *planner) inlineData(pattern *algebra.Values) *node {
	cells := make([]graph.ID, 0, len(pattern.Rows)*len(pattern.Vars))
	for _, row := range pattern.Rows {
		for _, term := range row {
			cells = append(cells, p.Env.ID(term))
		}
	}
	n := p.newNode(&values{pattern.Vars, Values{cells, len(pattern.Rows)}}, algebra.SetOf(pattern.Vars...))
	n.certain = algebra.Certain(pattern)
	return n
}

// named returns those of vars that the query's text names.
func (p *planner) named(vars algebra.VarSet) algebra.VarSet {
	var named algebra.VarSet
	for v := range vars.All() {
		if p.Vars[v].Name != "" {
			named.Add(v)
		}
	}
	return named
}
