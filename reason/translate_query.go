package reason

import (
	"maps"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A queryTranslator translates the patterns of one query, or of a negation within it.
type queryTranslator struct {
	*translator
	query *algebra.Query
	slots map[algebra.Var]slot
	// given has the variables that have a value everywhere: the pre-bound ones, and those around an EXISTS.
	given algebra.VarSet
}

func (t *translator) translatorOf(query *shapes.Query) *queryTranslator {
	q := &queryTranslator{translator: t, query: query.Parsed, slots: map[algebra.Var]slot{}}
	if len(query.Calls) > 0 { // A function may read the data.
		t.fail()
	}
	for _, argument := range query.Arguments {
		if v, used := q.query.Vars.Lookup(argument.Name); used && argument.Value.IsZero() {
			t.fail()
		} else if used {
			q.slots[v] = t.constant(argument.Value)
			q.given.Add(v)
		}
	}
	if v, used := q.query.Vars.Lookup(shapes.This); used {
		q.slots[v] = t.this
	}
	return q
}

// selecting translates a SPARQL target.
func (t *translator) selecting(query *shapes.Query) []branch {
	pattern := query.Parsed.Pattern
	if distinct, ok := pattern.(*algebra.Distinct); ok {
		pattern = distinct.Input
	}
	project, ok := pattern.(*algebra.Project)
	if !ok {
		return t.fail()
	}
	this, _ := query.Parsed.Vars.Lookup(shapes.This)
	branches := t.translatorOf(query).pattern(project.Input)
	for _, b := range branches {
		if !b.scope.Has(this) || slices.ContainsFunc(b.goals, func(g *goal) bool { return g.mayFail }) {
			return t.fail()
		}
	}
	return branches
}

func (t *translator) construct(query *shapes.Query) (bodies []body) {
	q := t.translatorOf(query)
	if this, used := q.query.Vars.Lookup(shapes.This); used {
		q.given.Add(this)
	}
	for _, b := range q.pattern(q.query.Pattern) {
		blanks := map[rdf.Term]slot{}
		position := func(n algebra.Node) slot {
			if _, made := blanks[n.Term]; !made && n.Term.IsBlank() {
				blanks[n.Term] = t.variable()
				b.goals = append(slices.Clip(b.goals), q.computed(blanks[n.Term], b.scope, func(f *instantiation) rdf.Term { return f.term(n) }))
			}
			if n.Term.IsBlank() {
				return blanks[n.Term]
			}
			return q.node(n, nil)
		}
		var heads []atom
		for i := range q.query.Template {
			var used algebra.VarSet
			triple := &q.query.Template[i]
			used.AddTriple(triple)
			if used.SubsetOf(b.scope.Union(q.given)) {
				heads = append(heads, atom{position(triple.S), position(triple.P), position(triple.O)})
			}
		}
		if len(heads) > 0 {
			bodies = append(bodies, body{b.goals, heads})
		}
	}
	return bodies
}

// computed returns the goal that binds a slot to a term which is named after the solution so far.
func (q *queryTranslator) computed(into slot, scope algebra.VarSet, name func(*instantiation) rdf.Term) *goal {
	vars := slices.DeleteFunc(scope.Union(q.given).Slice(), func(v algebra.Var) bool { return q.query.Vars[v].Name == "" })
	needs := []slot{q.this}
	for _, v := range vars {
		needs = append(needs, q.slots[v])
	}
	source, count := q.source, len(q.query.Vars)
	return &goal{kind: bindGoal, into: into, needs: needs, value: func(s *solver, f frame) graph.ID {
		solution := &instantiation{source: source, this: s.term(f[needs[0]]), values: make([]rdf.Term, count)}
		for i, v := range vars {
			if id := f[needs[i+1]]; id != noValue {
				solution.values[v] = s.term(id)
			}
		}
		return s.idOfValue(name(solution))
	}}
}

// node adds a variable to scope, unless that is nil.
func (q *queryTranslator) node(n algebra.Node, scope *algebra.VarSet) slot {
	if n.Kind == algebra.KindTriple {
		q.fail()
	}
	if !n.IsVar() {
		return q.constant(n.Term)
	}
	if _, known := q.slots[n.Var]; !known {
		q.slots[n.Var] = q.variable()
	}
	if scope != nil {
		scope.Add(n.Var)
	}
	return q.slots[n.Var]
}

func (q *queryTranslator) pattern(p algebra.Pattern) (branches []branch) {
	var b branch
	switch p := p.(type) {
	case *algebra.BGP:
		for _, t := range p.Triples {
			b.goals = append(b.goals, match(q.node(t.S, &b.scope), q.node(t.P, &b.scope), q.node(t.O, &b.scope)))
		}
		return []branch{b}
	case *algebra.PathPattern:
		branches = q.path(q.node(p.S, &b.scope), p.Path, q.node(p.O, &b.scope))
		return q.both(branches, []branch{b})
	case *algebra.Join:
		branches = always()
		for _, input := range p.Inputs {
			branches = q.both(branches, q.pattern(input))
		}
	case *algebra.Union:
		for _, input := range p.Inputs {
			branches = append(branches, q.pattern(input)...)
		}
	case *algebra.Values:
		return q.values(p)
	case *algebra.Filter:
		return q.filter(q.pattern(p.Input), p.Expr)
	case *algebra.Extend:
		for _, b := range q.pattern(p.Input) {
			bind, named := q.expression(p.Expr, b.scope)
			b.scope = b.scope.Clone()
			into := q.node(algebra.VarNode(p.Var), &b.scope)
			b.goals = slices.Concat(b.goals, named, []*goal{{kind: bindGoal, into: into, needs: bind.slots, value: bind.value, mayFail: true}})
			branches = append(branches, b)
		}
	case *algebra.Minus:
		for _, b := range q.pattern(p.Left) {
			branches = append(branches, q.minus(b, p.Right))
		}
	default:
		return q.fail()
	}
	return branches
}

func (q *queryTranslator) values(p *algebra.Values) (branches []branch) {
	for _, row := range p.Rows {
		var b branch
		for i, term := range row {
			if !term.IsZero() {
				b.goals = append(b.goals, q.equal(q.node(algebra.VarNode(p.Vars[i]), &b.scope), term))
			}
		}
		branches = append(branches, b)
	}
	return branches
}

// within returns the translator of a pattern that shares only some variables with what is around it.
func (q *queryTranslator) within(shared, given algebra.VarSet) *queryTranslator {
	inner := &queryTranslator{translator: q.translator, query: q.query, slots: maps.Clone(q.slots), given: given}
	maps.DeleteFunc(inner.slots, func(v algebra.Var, _ slot) bool { return !shared.Has(v) })
	return inner
}

func (q *queryTranslator) minus(left branch, right algebra.Pattern) branch {
	if algebra.Mentioned(right).Intersects(q.given) {
		q.fail()
	}
	first := len(q.constants)
	subtracted := q.within(left.scope, algebra.VarSet{}).pattern(right)
	subtracted = slices.DeleteFunc(subtracted, func(b branch) bool { return !b.scope.Intersects(left.scope) })
	left.goals = slices.Concat(left.goals, q.none(subtracted, first))
	return left
}

func (q *queryTranslator) filter(inputs []branch, condition algebra.Expr) (branches []branch) {
	if call, ok := condition.(*algebra.Call); ok && call.Func == algebra.FuncAnd {
		for _, part := range call.Args {
			inputs = q.filter(inputs, part)
		}
		return inputs
	}
	exists := asExists(condition)
	for _, b := range inputs {
		var tests []branch
		if exists == nil {
			test, named := q.expression(condition, b.scope)
			tests = all(append(named, &goal{kind: testGoal, needs: test.slots, test: test.holds})...)
		} else {
			tests = q.existence(exists, b.scope.Union(q.given))
		}
		branches = append(branches, q.both([]branch{b}, tests)...)
	}
	return branches
}

func asExists(e algebra.Expr) *algebra.Exists {
	if call, ok := e.(*algebra.Call); ok && call.Func == algebra.FuncNot {
		if negated := asExists(call.Args[0]); negated != nil {
			return &algebra.Exists{Pattern: negated.Pattern, Not: !negated.Not}
		}
	}
	exists, _ := e.(*algebra.Exists)
	return exists
}

func (q *queryTranslator) existence(exists *algebra.Exists, around algebra.VarSet) []branch {
	first := len(q.constants)
	branches := q.within(around, around).pattern(exists.Pattern)
	if exists.Not {
		return all(q.none(branches, first)...)
	}
	for i := range branches {
		branches[i].scope = algebra.VarSet{}
	}
	return branches
}

// expression translates an expression on the variables in a scope. A call that would give a new name each time
// becomes a variable, which one of the returned goals binds to a name that is the same for the same solution.
func (q *queryTranslator) expression(e algebra.Expr, scope algebra.VarSet) (_ *expression, named []*goal) {
	x := &expression{base: q.query.Base}
	for v := range algebra.ExprVars(e).Intersect(scope.Union(q.given)).All() {
		x.vars, x.slots = append(x.vars, v), append(x.slots, q.slots[v])
	}
	var rewrite func(algebra.Expr) algebra.Expr
	rewrite = func(e algebra.Expr) algebra.Expr {
		call, isCall := e.(*algebra.Call)
		if _, isExists := e.(*algebra.Exists); isExists {
			q.fail()
		}
		if !isCall {
			return e
		}
		if name := namingFunctions[call.Func]; name != nil && len(call.Args) == 0 {
			v, into := algebra.Var(len(q.query.Vars)+len(named)), q.variable()
			label := rdf.String(strconv.Itoa(q.names))
			q.names++
			named = append(named, q.computed(into, scope, func(f *instantiation) rdf.Term { return name(f.digest(label)) }))
			x.vars, x.slots = append(x.vars, v), append(x.slots, into)
			return v
		}
		if call.Func.IsVolatile() || call.Func == algebra.FuncNow {
			q.fail()
		}
		rewritten := *call
		rewritten.Args = make([]algebra.Expr, len(call.Args))
		for i, argument := range call.Args {
			rewritten.Args[i] = rewrite(argument)
		}
		return &rewritten
	}
	x.source = rewrite(e)
	return x, named
}
