package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A solution has a term for each variable of the query, zero if unbound.
type solution []rdf.Term

func (s solution) key() string {
	var key strings.Builder
	for _, t := range s {
		key.WriteString(t.Key() + "\x00")
	}
	return key.String()
}

func (s solution) with(v algebra.Var, t rdf.Term) solution {
	extended := slices.Clone(s)
	extended[v] = t
	return extended
}

func compatible(a, b solution) bool {
	for v, t := range a {
		if !t.IsZero() && !b[v].IsZero() && t != b[v] {
			return false
		}
	}
	return true
}

func merge(a, b solution) solution {
	merged := slices.Clone(a)
	for v, t := range b {
		if !t.IsZero() {
			merged[v] = t
		}
	}
	return merged
}

// A noVerdict is the panic by which the evaluator gives up on a query.
type noVerdict string

const (
	tooCostly noVerdict = "too costly"
	ambiguous noVerdict = "more than one right answer"
)

// naive evaluates the algebra bottom-up on terms, as section 18 defines it. It shares no code with the
// planner, the executor or the expression evaluator.
type naive struct {
	vars   algebra.Vars
	named  map[rdf.Term]*tripleSet
	fuel   *int
	remote *naive // what every SERVICE reaches

	active *tripleSet
	outer  solution // the solution for which an EXISTS is being evaluated; every solution extends it
}

const maxSolutions = 30_000

func (n naive) spend(steps int) {
	if *n.fuel -= steps; *n.fuel < 0 {
		panic(tooCostly)
	}
}

func (n naive) keep(rows []solution, row solution) []solution {
	n.spend(20)
	if len(rows) > maxSolutions {
		panic(tooCostly)
	}
	return append(rows, row)
}

func (n naive) eval(pattern algebra.Pattern) (rows []solution) {
	switch p := pattern.(type) {
	case *algebra.BGP:
		return n.bgp(p)
	case *algebra.PathPattern:
		return n.path(p)
	case *algebra.Join:
		rows = n.eval(p.Inputs[0])
		for _, input := range p.Inputs[1:] {
			rows = n.join(rows, n.eval(input))
		}
		return rows
	case *algebra.Union:
		for _, input := range p.Inputs {
			rows = append(rows, n.eval(input)...)
		}
		return rows
	case *algebra.LeftJoin:
		return n.leftJoin(p)
	case *algebra.Lateral:
		for _, left := range n.eval(p.Left) {
			inner := n
			inner.outer = left
			for _, row := range inner.eval(p.Right) {
				rows = n.keep(rows, row)
			}
		}
		return rows
	case *algebra.Minus:
		right := n.eval(p.Right)
		return slices.DeleteFunc(n.eval(p.Left), func(row solution) bool { return n.subtracts(right, row) })
	case *algebra.Filter:
		return n.filter(n.eval(p.Input), p.Expr)
	case *algebra.Extend:
		return n.extend(p)
	case *algebra.Graph:
		return n.graph(p)
	case *algebra.Service:
		return n.service(p)
	case *algebra.Values:
		return n.values(p)
	case *algebra.Group:
		return n.group(p)
	case *algebra.Slice:
		return n.slice(p)
	case *algebra.Project, *algebra.Distinct, *algebra.OrderBy:
		return slices.Concat(n.ordered(p)...)
	default:
		panic(fmt.Sprintf("the naive evaluator has no %T", p))
	}
}

func (n naive) bgp(p *algebra.BGP) []solution {
	rows := []solution{n.outer}
	for _, t := range p.Triples {
		var next []solution
		for _, row := range rows {
			candidates := n.active.candidates(termOf(t.S, row), termOf(t.P, row), termOf(t.O, row))
			n.spend(5 * len(candidates))
			for _, q := range candidates {
				if bound := slices.Clone(row); unifyTriple(bound, t, q.S, q.P, q.O) {
					next = n.keep(next, bound)
				}
			}
		}
		rows = next
	}
	return rows
}

func termOf(node algebra.Node, row solution) rdf.Term {
	if node.IsVar() {
		return row[node.Var]
	}
	return node.Term
}

func unifyTriple(row solution, t algebra.TriplePattern, s, p, o rdf.Term) bool {
	return unify(row, t.S, s) && unify(row, t.P, p) && unify(row, t.O, o)
}

func unify(row solution, node algebra.Node, t rdf.Term) bool {
	if node.Kind == algebra.KindTriple {
		s, p, o := t.Triple()
		return t.IsTriple() && unifyTriple(row, *node.Triple, s, p, o)
	}
	if node.IsVar() && row[node.Var].IsZero() {
		row[node.Var] = t
	}
	return termOf(node, row) == t
}

func (n naive) join(left, right []solution) (rows []solution) {
	n.spend(len(left) * len(right))
	for _, a := range left {
		for _, b := range right {
			if compatible(a, b) {
				rows = n.keep(rows, merge(a, b))
			}
		}
	}
	return rows
}

func (n naive) filter(rows []solution, condition algebra.Expr) []solution {
	return slices.DeleteFunc(rows, func(row solution) bool {
		return condition != nil && truth(n.expr(condition, row)) != yes
	})
}

func (n naive) leftJoin(p *algebra.LeftJoin) (rows []solution) {
	right := n.eval(p.Right)
	for _, row := range n.eval(p.Left) {
		matches := n.filter(n.join([]solution{row}, right), p.Expr)
		if len(matches) == 0 {
			matches = []solution{row}
		}
		rows = append(rows, matches...)
	}
	return rows
}

// subtracts reports whether MINUS removes row. SPARQL 1.1 and 1.2 disagree on whether the variables
// from outside an EXISTS count as shared.
func (n naive) subtracts(right []solution, row solution) bool {
	n.spend(len(right))
	sharesOuter := false
	for _, other := range right {
		if !compatible(row, other) {
			continue
		}
		for v, t := range row {
			if !t.IsZero() && t == other[v] {
				if n.outer[v].IsZero() {
					return true
				}
				sharesOuter = true
			}
		}
	}
	if sharesOuter {
		panic(ambiguous)
	}
	return false
}

func (n naive) extend(p *algebra.Extend) (rows []solution) {
	if !n.outer[p.Var].IsZero() {
		panic(ambiguous)
	}
	for _, row := range n.eval(p.Input) {
		rows = n.keep(rows, row.with(p.Var, n.expr(p.Expr, row)))
	}
	return rows
}

func (n naive) graph(p *algebra.Graph) (rows []solution) {
	for _, name := range slices.SortedFunc(maps.Keys(n.named), compareOrder) {
		if named := slices.Clone(n.outer); unify(named, p.Name, name) {
			n.active = n.named[name]
			rows = append(rows, n.join(n.eval(p.Input), []solution{named})...)
		}
	}
	return rows
}

func (n naive) service(p *algebra.Service) []solution {
	if slices.ContainsFunc(n.outer, func(t rdf.Term) bool { return !t.IsZero() }) {
		panic(ambiguous) // no specification says what an endpoint sees of an EXISTS around it
	}
	n.active, n.named = n.remote.active, n.remote.named
	return n.eval(p.Input)
}

func (n naive) values(p *algebra.Values) (rows []solution) {
	for _, terms := range p.Rows {
		row := make(solution, len(n.vars))
		for i, v := range p.Vars {
			row[v] = terms[i]
		}
		rows = append(rows, row)
	}
	return n.join(rows, []solution{n.outer})
}
