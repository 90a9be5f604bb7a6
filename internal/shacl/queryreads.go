package shacl

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// anchors gives, for some variables, a state that holds the variable's value in every solution that
// can bear on the answer.
type anchors map[algebra.Var]nfa.State

// queryReads adds the reads of a query to an automaton. A pattern that is connected to a pre-bound
// variable continues the route to that variable. Any other lies beyond a jump, and a change to it
// has every target checked.
type queryReads struct {
	*ReadAutomaton
	origin nfa.State
	vars   algebra.Vars
	// starts are the states whose terms the query has not found in the graph: pre-bound values and constants.
	starts *[]nfa.State
}

// addQuery returns the anchors of the query's solutions.
func (a *ReadAutomaton) addQuery(origin nfa.State, q *shapes.Query, preBound map[string]nfa.State) anchors {
	fixed := anchors{}
	for name, at := range preBound {
		if v, used := q.Parsed.Vars.Lookup(name); used {
			fixed[v] = at
		}
	}
	starts := slices.Sorted(maps.Values(fixed))
	return queryReads{a, origin, q.Parsed.Vars, &starts}.add(q.Parsed.Pattern, fixed, fixed)
}

// add adds the reads of a pattern. The fixed anchors are pre-bound, and so hold everywhere. The
// joined ones include them, and otherwise hold only for what is joined directly with the pattern:
// the right side of an OPTIONAL, say, is evaluated against its left side alone.
func (q queryReads) add(p algebra.Pattern, fixed, joined anchors) anchors {
	switch p := p.(type) {
	case *algebra.BGP, *algebra.PathPattern, *algebra.Join:
		return q.addJoin(p, fixed, joined)
	case *algebra.Union:
		return q.addUnion(p, fixed, joined)
	case *algebra.Values:
		return joined
	case *algebra.Graph:
		if !readsShapesGraph(p, q.vars) {
			// Whether a graph exists depends on every triple.
			q.Step(q.anywhere(), nfa.Forward, rdf.Term{})
		}
		return joined
	case *algebra.Slice, *algebra.Group:
		// Which solutions these give depends on solutions that the join would drop.
		return union(joined, q.addOperator(p, fixed, fixed))
	default:
		return union(joined, q.addOperator(p, fixed, joined))
	}
}

func readsShapesGraph(p *algebra.Graph, vars algebra.Vars) bool {
	return p.Name.IsVar() && vars[p.Name.Var].Name == shapes.ShapesGraph
}

// addOperator adds an operator whose other inputs and expressions see only its first input.
func (q queryReads) addOperator(p algebra.Pattern, fixed, joined anchors) anchors {
	inputs := algebra.Inputs(p)
	visible := only(q.add(inputs[0], fixed, joined), fixed, algebra.Certain(inputs[0]))
	inExpressions := visible
	for _, right := range inputs[1:] {
		inExpressions = union(visible, only(q.add(right, fixed, visible), nil, algebra.Certain(right)))
	}
	for _, e := range algebra.Exprs(p) {
		algebra.WalkExpr(e, func(e algebra.Expr) bool {
			if exists, ok := e.(*algebra.Exists); ok {
				q.add(exists.Pattern, fixed, inExpressions)
			} else if call, ok := e.(*algebra.Call); ok {
				q.addCall(call, inExpressions)
			}
			return true
		})
	}
	return only(visible, fixed, algebra.Certain(p))
}

// only returns the fixed anchors and those of some variables.
func only(all, fixed anchors, vars algebra.VarSet) anchors {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(v algebra.Var, _ nfa.State) bool { return !vars.Has(v) })
	return union(kept, fixed)
}

func union(a, b anchors) anchors {
	both := anchors{}
	maps.Copy(both, b)
	maps.Copy(both, a)
	return both
}

func (q queryReads) addUnion(p *algebra.Union, fixed, joined anchors) anchors {
	branches := map[algebra.Var][]nfa.State{}
	for _, input := range p.Inputs {
		for v, at := range q.add(input, fixed, joined) {
			branches[v] = append(branches[v], at)
		}
	}
	found := anchors{}
	for v, states := range branches {
		if _, known := joined[v]; !known && len(states) == len(p.Inputs) {
			found[v] = q.Merge(states...)
		}
	}
	return union(joined, found)
}

// addJoin adds the patterns of a conjunction, each as soon as one of its ends is anchored.
func (q queryReads) addJoin(p algebra.Pattern, fixed, joined anchors) anchors {
	links, others := conjuncts(p)
	links, known := q.foldClassTests(links), union(joined, nil)
	if slices.ContainsFunc(links, func(l *algebra.PathPattern) bool { return asksForNode(l, links, fixed) }) {
		defer q.addNodeTests()
	}
	for len(links)+len(others) > 0 {
		next := slices.IndexFunc(links, func(l *algebra.PathPattern) bool { return known.has(l.S) || known.has(l.O) })
		if next < 0 && len(others) > 0 {
			known, others = q.add(others[0], fixed, known), others[1:]
			continue
		}
		next = max(next, 0)
		q.addLink(links[next], known)
		links = slices.Delete(links, next, next+1)
	}
	return known
}

// asksForNode reports whether a path may match with length zero at a variable that is not pre-bound, and that no other
// link makes the end of a triple. It then matches only if that term is a node of the graph (SPARQL 18.4).
func asksForNode(link *algebra.PathPattern, links []*algebra.PathPattern, fixed anchors) bool {
	isFree := func(n algebra.Node) bool {
		return n.IsVar() && !fixed.has(n) &&
			!slices.ContainsFunc(links, func(l *algebra.PathPattern) bool { return (l.S == n || l.O == n) && !mayBeEmpty(l.Path) })
	}
	hasSequence := false // whose steps meet at variables of their own
	algebra.WalkPath(link.Path, func(part algebra.Path) {
		_, isSequence := part.(*algebra.Sequence)
		hasSequence = hasSequence || isSequence
	})
	return mayBeEmpty(link.Path) && (hasSequence || isFree(link.S) && isFree(link.O))
}

// addNodeTests reads whether any triple has the terms that the query starts from. Every other term was reached by one.
func (q queryReads) addNodeTests() {
	for _, at := range *q.starts {
		q.Step(at, nfa.Forward, rdf.Term{})
		q.Step(at, nfa.Backward, rdf.Term{})
	}
}

// foldClassTests replaces the two steps of "x rdf:type/rdfs:subClassOf* C" by "x rdf:type C". That counts as a class
// test, which reads the hierarchy too. The steps alone would read every rdf:type.
func (q queryReads) foldClassTests(links []*algebra.PathPattern) []*algebra.PathPattern {
	for _, upward := range slices.Clone(links) {
		repeated, repeats := upward.Path.(*algebra.ZeroOrMore)
		if !repeats || !isLink(repeated.Path, vocab.RDFSSubClassOf) || !upward.O.IsTerm() || !upward.S.IsVar() || q.vars[upward.S.Var].Name != "" {
			continue
		}
		typing := slices.IndexFunc(links, func(l *algebra.PathPattern) bool { return isLink(l.Path, vocab.RDFType) && l.O == upward.S })
		isThird := func(l *algebra.PathPattern) bool {
			return l != upward && (l.S == upward.S || l.O == upward.S && l != links[typing])
		}
		if typing >= 0 && !slices.ContainsFunc(links, isThird) {
			links[typing] = &algebra.PathPattern{S: links[typing].S, Path: links[typing].Path, O: upward.O}
			links = slices.DeleteFunc(links, func(l *algebra.PathPattern) bool { return l == upward })
		}
	}
	return links
}

func isLink(path algebra.Path, predicate rdf.Term) bool {
	link, ok := path.(*algebra.Link)
	return ok && link.IRI == predicate
}

func (a anchors) has(n algebra.Node) bool {
	_, anchored := a[n.Var]
	return anchored && n.IsVar()
}

// conjuncts splits a conjunction into its triple and path patterns, all as paths, and the rest.
func conjuncts(p algebra.Pattern) (links []*algebra.PathPattern, others []algebra.Pattern) {
	algebra.Walk(p, func(p algebra.Pattern) bool {
		switch p := p.(type) {
		case *algebra.Join:
			return true
		case *algebra.PathPattern:
			links = append(links, p)
		case *algebra.BGP:
			for _, t := range p.Triples {
				links = append(links, &algebra.PathPattern{S: t.S, Path: &algebra.Link{IRI: t.P.Term}, O: t.O})
			}
		default:
			others = append(others, p)
		}
		return false
	})
	return links, others
}

func (q queryReads) addLink(link *algebra.PathPattern, known anchors) {
	near, far, direction := link.S, link.O, nfa.Forward
	if !known.has(near) && known.has(far) {
		near, far, direction = far, near, nfa.Backward
	}
	from := known[near.Var]
	if !known.has(near) {
		from = q.anywhere()
		if MatchesEveryNode(link) {
			q.Step(from, nfa.Forward, rdf.Term{})
		} else if mayBeEmpty(link.Path) {
			*q.starts = append(*q.starts, from)
		}
	}
	if isLink(link.Path, vocab.RDFType) && link.O.IsTerm() {
		// A change of this very type is a change of a class test, which is narrower than a read
		// of every rdf:type.
		addState(q.classTests, link.O.Term, from)
		return
	}
	end := q.AddPath(from, link.Path, direction)
	if far.IsVar() && !known.has(far) {
		known[far.Var] = end
	}
}

func (q queryReads) anywhere() nfa.State { return q.Step(q.origin, nfa.Jump, rdf.Term{}) }

// eachPredicate visits the predicates that a pattern reads, with the zero Term for any.
func eachPredicate(p algebra.Pattern, visit func(rdf.Term)) {
	algebra.Walk(p, func(p algebra.Pattern) bool {
		eachOwnPredicate(p, visit)
		return true
	})
}

// eachOwnPredicate visits the predicates that a pattern itself reads, and not those of its inputs.
func eachOwnPredicate(p algebra.Pattern, visit func(rdf.Term)) {
	switch p := p.(type) {
	case *algebra.BGP:
		for _, t := range p.Triples {
			visit(t.P.Term)
		}
	case *algebra.PathPattern:
		EachPathPredicate(p.Path, visit)
	}
}

// EachPathPredicate visits the predicates that a path reads, with the zero Term for any.
func EachPathPredicate(path algebra.Path, visit func(rdf.Term)) {
	algebra.WalkPath(path, func(part algebra.Path) {
		switch part := part.(type) {
		case *algebra.Link:
			visit(part.IRI)
		case *algebra.NegatedSet:
			visit(rdf.Term{})
		}
	})
}
