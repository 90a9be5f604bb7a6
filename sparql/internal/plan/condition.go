package plan

import (
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A condition is an expression in which each EXISTS is replaced by a variable, so that it can be
// evaluated for a whole batch beforehand.
type condition struct {
	expr   algebra.Expr
	exists []existsTest
	// vars has the variables of the original expression, those inside EXISTS included.
	vars     algebra.VarSet
	graphs   algebra.VarSet
	volatile bool
	bounded  *Scan // one whose object it compares with a constant, or nil
}

type existsTest struct {
	pattern *node
	not     bool
	result  algebra.Var
}

// condition prepares an expression over the solutions of input.
func (p *planner) condition(e algebra.Expr, input *node, source Source) *condition {
	c := &condition{}
	c.expr = p.hoistExists(e, c, input, source)
	p.Volatile = p.Volatile || c.volatile
	return c
}

// hoistExists returns e without EXISTS, and records in c what e uses.
func (p *planner) hoistExists(e algebra.Expr, c *condition, input *node, source Source) algebra.Expr {
	switch e := p.foldLanguage(e).(type) {
	case algebra.Var:
		c.vars.Add(e)
	case *algebra.Exists:
		test := existsTest{pattern: p.existsPattern(e.Pattern, input.certain, source), not: e.Not, result: p.newVar()}
		c.exists = append(c.exists, test)
		c.vars.AddAll(test.pattern.mentioned)
		c.graphs.AddAll(test.pattern.graphs)
		return test.result
	case *algebra.Call:
		c.volatile = c.volatile || p.Env.IsVolatile(e)
		call := e
		for i, arg := range e.Args {
			if hoisted := p.hoistExists(arg, c, input, source); hoisted != arg {
				if call == e {
					call = &algebra.Call{Func: e.Func, IRI: e.IRI, Args: slices.Clone(e.Args)}
				}
				call.Args[i] = hoisted
			}
		}
		return call
	}
	return e
}

func (p *planner) existsPattern(pattern algebra.Pattern, outer algebra.VarSet, source Source) *node {
	p.existsDepth++
	defer func() { p.existsDepth-- }()
	if filter, ok := pattern.(*algebra.Filter); ok {
		return p.filter(p.translate(filter.Input, source), filter.Expr, outer, source)
	}
	return p.translate(pattern, source)
}

// conjuncts yields the operands of a chain of &&: a filter passes exactly when they all do.
func conjuncts(e algebra.Expr) iter.Seq[algebra.Expr] {
	return func(yield func(algebra.Expr) bool) { yieldConjuncts(e, yield) }
}

func yieldConjuncts(e algebra.Expr, yield func(algebra.Expr) bool) bool {
	call, ok := e.(*algebra.Call)
	if !ok || call.Func != algebra.FuncAnd {
		return e == nil || yield(e)
	}
	for _, arg := range call.Args {
		if !yieldConjuncts(arg, yield) {
			return false
		}
	}
	return true
}

// filter applies e to the solutions of n. The variables in outer are fixed by an EXISTS around them.
func (p *planner) filter(n *node, e algebra.Expr, outer algebra.VarSet, source Source) *node {
	for conjunct := range conjuncts(e) {
		if part := p.filterAsPart(conjunct, n, outer, source); part != nil {
			n = p.merge(n, part)
		} else {
			n = p.appendFilter(n, p.condition(conjunct, n, source))
		}
	}
	return n
}

// filterAsPart returns a node whose join with n has the effect of the filter e, or nil. A join can
// use the indexes. The variables in outer are bound in every row that the filter sees.
func (p *planner) filterAsPart(e algebra.Expr, n *node, outer algebra.VarSet, source Source) *node {
	if exists, ok := e.(*algebra.Exists); ok && outer.IsEmpty() {
		return p.semiJoin(exists, n, source)
	}
	call, ok := e.(*algebra.Call)
	if !ok || p.foldLanguage(e) != e {
		return nil
	}
	if a, b, ok := twoVariables(call); ok {
		if !n.certain.Has(a) {
			a, b = b, a
		}
		bound := a != b && n.certain.Has(a) && (n.certain.Has(b) || outer.Has(b))
		if bound && (call.Func == algebra.FuncSameTerm || p.equalsOnlyItself(a, n) || p.equalsOnlyItself(b, n)) {
			p.closeLoops(n, a, b)
			return p.alias(a, b)
		}
		return nil
	}
	choice := oneOf{v: NoVar}
	if !choice.add(call) || !n.certain.Has(choice.v) || p.isLanguage(choice.v) {
		return nil
	}
	cells := sortedIDs(p.Env, choice.terms)
	return p.newNode(&values{[]algebra.Var{choice.v}, Values{cells, len(cells)}}, algebra.SetOf(choice.v))
}

// closeLoops rewrites a triple pattern of n from one variable to another that must be the same term. With one variable
// at both ends the index can find its matches, and the alias then binds the other.
func (p *planner) closeLoops(n *node, a, b algebra.Var) {
	g, ok := n.operator.(*group)
	if !ok || len(g.parts) != 1 || len(g.tail)+len(g.filters) > 0 || g.parts[0].summarised {
		return
	}
	part := g.parts[0]
	if scan, ok := part.operator.(*Scan); ok && !scan.Pattern[1].IsVar() && part.possible.Len() == 2 && part.possible.Has(a) && part.possible.Has(b) {
		scan.Pattern[2] = scan.Pattern[0]
		part.possible = algebra.SetOf(scan.Pattern[0].Var)
		part.certain, part.mentioned = part.possible, part.possible
	}
}

// semiJoin returns the distinct values that an EXISTS of one triple pattern allows, if its matches are far fewer than
// those of every pattern of n. The join can then start from them.
func (p *planner) semiJoin(exists *algebra.Exists, n *node, source Source) *node {
	const minRatio = 16
	inner, isBasic := exists.Pattern.(*algebra.BGP)
	g, isGroup := n.operator.(*group)
	if exists.Not || !isBasic || len(inner.Triples) != 1 || !isGroup || len(g.parts) != 1 || p.existsDepth > 0 || len(p.PreBound) > 0 || source.Var != NoVar {
		return nil
	}
	outer, isScan := g.parts[0].operator.(*Scan)
	triple, scan, shared := &inner.Triples[0], &Scan{Source: source}, algebra.VarSet{}
	own := map[algebra.Var]algebra.Var{}
	for i, position := range [...]algebra.Node{triple.S, triple.P, triple.O} {
		switch v := position.Var; {
		case position.IsTerm():
			scan.Pattern[i] = constant(p.id(position.Term))
		case !position.IsVar() || n.possible.Has(v) && !n.certain.Has(v):
			return nil
		case n.certain.Has(v):
			scan.Pattern[i] = variable(v)
			shared.Add(v)
		default: // It is out of scope after the filter, where its name may be another's.
			if _, renamed := own[v]; !renamed {
				own[v] = p.newVar()
			}
			scan.Pattern[i] = variable(own[v])
		}
	}
	if !isScan || shared.IsEmpty() || p.Statistics.Estimate(scan.Constants())*minRatio >= p.Statistics.Estimate(outer.Constants()) {
		return nil
	}
	return p.modify(p.matcher(scan, source, scan.Pattern[:]...), &Distinct{Vars: shared.Slice()}, nil)
}

func twoVariables(call *algebra.Call) (a, b algebra.Var, ok bool) {
	if call.Func != algebra.FuncEqual && call.Func != algebra.FuncSameTerm {
		return 0, 0, false
	}
	a, isVarA := call.Args[0].(algebra.Var)
	b, isVarB := call.Args[1].(algebra.Var)
	return a, b, isVarA && isVarB
}

// oneOf is a test that a variable is one of some terms.
type oneOf struct {
	v     algebra.Var
	terms []rdf.Term
}

// add widens the test by "|| e", and reports whether it can.
func (o *oneOf) add(e algebra.Expr) bool {
	call, ok := e.(*algebra.Call)
	if !ok {
		return false
	}
	switch call.Func {
	case algebra.FuncOr:
		return !slices.ContainsFunc(call.Args, func(arg algebra.Expr) bool { return !o.add(arg) })
	case algebra.FuncIn:
		return len(call.Args) > 1 &&
			!slices.ContainsFunc(call.Args[1:], func(arg algebra.Expr) bool { return !o.addTerm(call.Args[0], arg, false) })
	case algebra.FuncEqual, algebra.FuncSameTerm:
		exact := call.Func == algebra.FuncSameTerm
		return o.addTerm(call.Args[0], call.Args[1], exact) || o.addTerm(call.Args[1], call.Args[0], exact)
	default:
		return false
	}
}

func (o *oneOf) addTerm(left, right algebra.Expr, exact bool) bool {
	v, isVar := left.(algebra.Var)
	c, isConstant := right.(*algebra.Constant)
	if !isVar || !isConstant || o.v != NoVar && o.v != v {
		return false
	}
	if kinds := identityKinds(); !exact && !slices.Contains(kinds[:], c.Term.Kind()) {
		return false
	}
	o.v, o.terms = v, append(o.terms, c.Term)
	return true
}

// identityKinds returns the kinds of term that are = only to themselves, unlike 1 and 1.0.
func identityKinds() [4]rdf.Kind {
	return [...]rdf.Kind{rdf.KindIRI, rdf.KindBlank, rdf.KindString, rdf.KindLangString}
}

// equalsOnlyItself reports whether a triple pattern of n confines v to identityKinds.
func (p *planner) equalsOnlyItself(v algebra.Var, n *node) bool {
	switch operator := n.operator.(type) {
	case *group:
		return slices.ContainsFunc(operator.parts, func(part *node) bool { return p.equalsOnlyItself(v, part) })
	case *Scan:
		switch variable(v) {
		case operator.Pattern[0], operator.Pattern[1]:
			return true
		case operator.Pattern[2]:
			return !operator.Pattern[1].IsVar() && p.objectsEqualOnlyThemselves(graph.Quad{P: operator.Pattern[1].ID, G: operator.Source.Graph})
		}
	}
	return false
}

func (p *planner) objectsEqualOnlyThemselves(pattern graph.Quad) bool {
	cursor := p.Statistics.Cursor(graph.POS)
	cursor.Seek(pattern)
	others := cursor.Count()
	for _, kind := range identityKinds() {
		lo, hi := graph.KindRange(kind)
		cursor.SeekRange(pattern, lo, hi)
		others -= cursor.Count()
	}
	return others == 0
}

// selectivity guesses the share of rows that a filter keeps, and its cost for each row.
func (c *condition) selectivity() (share, cost float64) {
	if len(c.exists) > 0 {
		return 0.5, 2 * seekCost
	}
	if c.bounded != nil && c.bounded.Narrowed { // the scan's estimate has allowed for it
		return 1, compareCost
	}
	call, ok := c.expr.(*algebra.Call)
	if !ok {
		return 0.5, compareCost
	}
	switch call.Func {
	case algebra.FuncNotEqual, algebra.FuncNotIn:
		return 0.95, compareCost
	case algebra.FuncEqual, algebra.FuncSameTerm, algebra.FuncIn:
		return 0.1, compareCost
	case algebra.FuncLess, algebra.FuncLessOrEqual, algebra.FuncGreater, algebra.FuncGreaterOrEqual:
		return 0.4, compareCost
	case algebra.FuncRegex, algebra.FuncContains, algebra.FuncStrStarts, algebra.FuncStrEnds:
		return 0.1, decodeCost
	default:
		return 0.5, decodeCost
	}
}
