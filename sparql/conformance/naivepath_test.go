package conformance

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A tripleSet is one graph.
type tripleSet struct {
	triples []rdf.Quad
	nodes   []rdf.Term
	having  map[rdf.Term][]rdf.Quad // the triples that have a term in any position
}

// unionOf returns the distinct triples of the graphs that pass a test.
func unionOf(quads []rdf.Quad, includes func(graph rdf.Term) bool) *tripleSet {
	set, seen := &tripleSet{having: map[rdf.Term][]rdf.Quad{}}, map[rdf.Quad]bool{}
	for _, q := range quads {
		triple := rdf.Quad{S: q.S, P: q.P, O: q.O}
		if !includes(q.G) || seen[triple] {
			continue
		}
		seen[triple] = true
		set.triples, set.nodes = append(set.triples, triple), append(set.nodes, q.S, q.O)
		for _, t := range withoutSeen([]rdf.Term{q.S, q.P, q.O}, map[string]bool{}, rdf.Term.Key) {
			set.having[t] = append(set.having[t], triple)
		}
	}
	set.nodes = withoutSeen(set.nodes, map[string]bool{}, rdf.Term.Key)
	return set
}

// candidates returns at least the triples that have all of the non-zero terms.
func (s *tripleSet) candidates(terms ...rdf.Term) []rdf.Quad {
	fewest := s.triples
	for _, t := range terms {
		if !t.IsZero() && len(s.having[t]) < len(fewest) {
			fewest = s.having[t]
		}
	}
	return fewest
}

type route struct{ from, to rdf.Term }

func (n naive) path(p *algebra.PathPattern) (rows []solution) {
	for _, r := range n.routes(termOf(p.S, n.outer), p.Path, termOf(p.O, n.outer)) {
		if row := slices.Clone(n.outer); unify(row, p.S, r.from) && unify(row, p.O, r.to) {
			rows = n.keep(rows, row)
		}
	}
	return rows
}

// routes evaluates a path between two ends, each a term or, if zero, a variable (section 18.4).
func (n naive) routes(from rdf.Term, path algebra.Path, to rdf.Term) (found []route) {
	switch p := path.(type) {
	case *algebra.Link:
		found = n.edges(from, to, func(predicate rdf.Term) bool { return predicate == p.IRI })
	case *algebra.NegatedSet:
		found = n.edges(from, to, func(predicate rdf.Term) bool { return !slices.Contains(p.IRIs, predicate) })
	case *algebra.Inverse:
		found = reversed(n.routes(to, p.Path, from))
	case *algebra.Alternative:
		for _, alternative := range p.Paths {
			found = append(found, n.routes(from, alternative, to)...)
		}
	case *algebra.Sequence:
		found = n.sequence(from, p.Steps, to)
	case *algebra.ZeroOrOne:
		found = n.repeat(from, p.Path, to, true, false)
	case *algebra.ZeroOrMore:
		found = n.repeat(from, p.Path, to, true, true)
	case *algebra.OneOrMore:
		found = n.repeat(from, p.Path, to, false, true)
	}
	n.spend(10 * len(found))
	return slices.DeleteFunc(found, func(r route) bool { return !from.IsZero() && r.from != from || !to.IsZero() && r.to != to })
}

func (n naive) edges(from, to rdf.Term, follows func(predicate rdf.Term) bool) (found []route) {
	candidates := n.active.candidates(from, to)
	n.spend(len(candidates))
	for _, q := range candidates {
		if follows(q.P) {
			found = append(found, route{q.S, q.O})
		}
	}
	return found
}

func reversed(routes []route) []route {
	for i, r := range routes {
		routes[i] = route{r.to, r.from}
	}
	return routes
}

func (n naive) sequence(from rdf.Term, steps []algebra.Path, to rdf.Term) (found []route) {
	if len(steps) == 1 {
		return n.routes(from, steps[0], to)
	}
	onwards := map[rdf.Term][]rdf.Term{}
	for _, r := range n.sequence(rdf.Term{}, steps[1:], to) {
		onwards[r.from] = append(onwards[r.from], r.to)
	}
	for _, first := range n.routes(from, steps[0], rdf.Term{}) {
		n.spend(20 * len(onwards[first.to]))
		for _, end := range onwards[first.to] {
			found = append(found, route{first.from, end})
		}
	}
	return found
}

func (n naive) repeat(from rdf.Term, step algebra.Path, to rdf.Term, zero, many bool) (found []route) {
	if from.IsZero() && !to.IsZero() {
		return reversed(n.repeat(to, &algebra.Inverse{Path: step}, from, zero, many))
	}
	starts := []rdf.Term{from}
	if from.IsZero() {
		starts = n.active.nodes
	}
	for _, start := range starts {
		reached := map[rdf.Term]bool{start: zero}
		if zero {
			found = append(found, route{start, start})
		}
		for queue := []rdf.Term{start}; len(queue) > 0; queue = queue[1:] {
			for _, r := range n.routes(queue[0], step, rdf.Term{}) {
				if reached[r.to] {
					continue
				}
				reached[r.to], found = true, append(found, route{start, r.to})
				if many {
					queue = append(queue, r.to)
				}
			}
		}
	}
	return found
}
