package conformance

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// ordered returns the solutions in tiers. The tiers have an order; the solutions within one do not.
func (n naive) ordered(pattern algebra.Pattern) (tiers [][]solution) {
	switch p := pattern.(type) {
	case *algebra.OrderBy:
		return n.sort(n.eval(p.Input), p.Keys)
	case *algebra.Project:
		tiers = n.ordered(p.Input)
		for _, tier := range tiers {
			for i, row := range tier {
				tier[i] = n.project(row, p.Vars)
			}
		}
		return tiers
	case *algebra.Distinct:
		seen := map[string]bool{}
		for _, tier := range n.ordered(p.Input) {
			tiers = append(tiers, withoutSeen(tier, seen, solution.key))
		}
		return tiers
	default:
		return [][]solution{n.eval(p)}
	}
}

func withoutSeen[T any](items []T, seen map[string]bool, key func(T) string) []T {
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}

func (n naive) project(row solution, vars []algebra.Var) solution {
	projected := slices.Clone(n.outer)
	for _, v := range vars {
		projected[v] = row[v]
	}
	return projected
}

func (n naive) sort(rows []solution, keys []algebra.OrderKey) (tiers [][]solution) {
	type keyed struct {
		row  solution
		keys []rdf.Term
	}
	n.spend(200 * len(rows))
	list := make([]keyed, len(rows))
	for i, row := range rows {
		list[i].row = row
		for _, key := range keys {
			list[i].keys = append(list[i].keys, n.expr(key.Expr, row))
		}
	}
	compare := func(a, b keyed) int {
		for i, key := range keys {
			if order := compareOrder(a.keys[i], b.keys[i]); order != 0 && key.Descending {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return 0
	}
	slices.SortFunc(list, compare)
	for i, item := range list {
		if i == 0 || compare(list[i-1], item) != 0 {
			tiers = append(tiers, nil)
		}
		tiers[len(tiers)-1] = append(tiers[len(tiers)-1], item.row)
	}
	return tiers
}

// window returns the part of n solutions that a slice keeps.
func window(p *algebra.Slice, n int) (from, to int) {
	from = min(p.Offset, n)
	if p.Limit == algebra.NoLimit {
		return from, n
	}
	return from, from + min(p.Limit, n-from)
}

func (n naive) slice(p *algebra.Slice) []solution {
	tiers := n.ordered(p.Input)
	rows := slices.Concat(tiers...)
	from, to := window(p, len(rows))
	start := 0
	for _, tier := range tiers {
		end := start + len(tier)
		cut := from < to && (start < from && from < end || start < to && to < end)
		if cut && slices.ContainsFunc(tier, func(row solution) bool { return !slices.Equal(row, tier[0]) }) {
			panic(ambiguous)
		}
		start = end
	}
	return rows[from:to]
}

func (n naive) group(p *algebra.Group) (rows []solution) {
	members := map[string][]solution{}
	if len(p.Keys) == 0 {
		rows, members[n.outer.key()] = append(rows, slices.Clone(n.outer)), nil
	}
	for _, row := range n.eval(p.Input) {
		key := n.project(row, p.Keys)
		if _, seen := members[key.key()]; !seen {
			rows = append(rows, key)
		}
		members[key.key()] = append(members[key.key()], row)
	}
	for _, row := range rows {
		group := members[row.key()]
		for _, aggregate := range p.Aggregates {
			row[aggregate.Var] = n.aggregate(aggregate, group)
		}
	}
	return rows
}

func (n naive) aggregate(a algebra.Aggregate, group []solution) rdf.Term {
	var values []rdf.Term
	for _, row := range group {
		if a.Expr != nil {
			values = append(values, n.expr(a.Expr, row))
		} else {
			values = append(values, rdf.String(n.namedOnly(row).key()))
		}
	}
	if a.Distinct {
		values = withoutSeen(values, map[string]bool{}, rdf.Term.Key)
	}
	switch a.Func {
	case algebra.Count:
		return integer(len(slices.DeleteFunc(values, rdf.Term.IsZero)))
	case algebra.Sum:
		return sum(values)
	case algebra.Avg:
		if len(values) == 0 {
			return integer(0)
		}
		return arithmetic(algebra.FuncDivide, sum(values), integer(len(values)))
	case algebra.Sample:
		return theOnly(slices.DeleteFunc(values, rdf.Term.IsZero))
	case algebra.GroupConcat:
		return concatenate(values, a.Separator)
	default:
		return extreme(values, a.Func)
	}
}

func (n naive) namedOnly(row solution) solution {
	named := slices.Clone(row)
	for v, info := range n.vars {
		if info.Name == "" {
			named[v] = rdf.Term{}
		}
	}
	return named
}

func sum(values []rdf.Term) rdf.Term {
	total := integer(0)
	for _, value := range values {
		total = arithmetic(algebra.FuncAdd, total, value)
	}
	return total
}

func extreme(values []rdf.Term, f algebra.AggregateFunc) rdf.Term {
	if len(values) == 0 {
		return rdf.Term{}
	}
	best := slices.MinFunc(values, compareOrder)
	if f == algebra.Max {
		best = slices.MaxFunc(values, compareOrder)
	}
	return theOnly(slices.DeleteFunc(values, func(t rdf.Term) bool { return compareOrder(t, best) != 0 }))
}

// concatenate gives the values in some order, so generated queries use only the result's length.
func concatenate(values []rdf.Term, separator string) rdf.Term {
	var text string
	for i, value := range values {
		if !value.IsIRI() && !value.IsLiteral() {
			return rdf.Term{}
		}
		if i > 0 {
			text += separator
		}
		text += value.Value()
	}
	return rdf.String(text)
}

// theOnly stands for a free choice among values.
func theOnly(values []rdf.Term) rdf.Term {
	switch len(slices.Compact(values)) {
	case 0:
		return rdf.Term{}
	case 1:
		return values[0]
	default:
		panic(ambiguous)
	}
}
