package traverse

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// eachRow is the transform that replaces every row by what next finds along the route.
func (t route) eachRow(next func(r *traversal, from row, e edge) rows) transform {
	return func(r *traversal, in rows) rows {
		return t.withEdge(r, func(e edge) rows {
			return r.expand(in, func(from row) rows { return next(r, from, e) })
		})
	}
}

func (t route) origins(targets []rdf.Term) func(*traversal) rows {
	return func(r *traversal) rows { return t.withEdge(r, func(e edge) rows { return r.origins(e, targets) }) }
}

func moveStep(t route) step {
	return step{forward: t.eachRow((*traversal).move), backward: t.reversed().eachRow((*traversal).move), candidates: t.origins(nil), size: t.size()}
}

func bothStep(t route) step {
	s := symmetric(t.eachRow(func(r *traversal, from row, e edge) rows {
		return concat(r.move(from, e.reversed()), r.move(from, e))
	}))
	s.size = t.size()
	return s
}

func hasStep(t route, c condition) step {
	s := symmetric(func(r *traversal, in rows) rows {
		return t.withEdge(r, func(e edge) rows { return r.having(in, e, c) })
	})
	s.candidates, s.size = t.origins(c.terms), t.size()+len(c.tests)
	return s
}

// saveStep stays at each node, and tags what the route leads to with names.
func saveStep(t route, optional bool, names ...string) step {
	s := symmetric(t.eachRow(func(r *traversal, from row, e edge) rows {
		if optional && isEmpty(r.move(from, e)) {
			return only(from)
		}
		return r.expand(r.move(from, e), func(to row) rows { return only(row{from.node, to.tags}.tagged(to.node, names...)) })
	}))
	s.size = t.size()
	if !optional {
		s.candidates = t.origins(nil)
	}
	return s
}

func conditionStep(c condition) step {
	s := symmetric(func(r *traversal, in rows) rows { return r.filter(in, r.matcher(c)) })
	s.size = len(c.tests)
	if c.terms != nil {
		s.candidates = func(r *traversal) rows { return r.unique(r.nodes(c.terms)) }
	}
	return s
}

func tagStep(names []string) step {
	s := symmetric(func(r *traversal, in rows) rows {
		return r.expand(in, func(w row) rows { return only(w.tagged(w.node, names...)) })
	})
	s.size = len(names)
	return s
}

// backStep drops the rows that lack the tag.
func backStep(name string) step {
	return step{forward: func(r *traversal, in rows) rows {
		return r.expand(in, func(w row) rows {
			if node, ok := w.lookup(name); ok {
				return only(row{node, w.tags})
			}
			return nothing
		})
	}}
}

// predicatesStep yields once each predicate that the route could take from the rows.
func predicatesStep(t route) step {
	t.edge.predicateTags = []string{"id"} // which no script can use
	predicates := t.eachRow(func(r *traversal, from row, e edge) rows {
		return r.expand(r.move(from, e), func(to row) rows {
			predicate, _ := to.lookup("id")
			return only(row{predicate, from.tags})
		})
	})
	return step{size: t.size(), forward: func(r *traversal, in rows) rows { return r.unique(predicates(r, in)) }}
}

// labelsStep yields once each graph in which a row's node is a subject or an object.
func labelsStep() step {
	return step{forward: func(r *traversal, in rows) rows {
		return r.unique(r.expand(in, func(w row) rows { return r.walk(r.pathAt(w.node).Labels(), w) }))
	}}
}

func pageStep(skip, limit int) step {
	return step{forward: func(_ *traversal, in rows) rows { return page(in, skip, limit) }}
}

func unionStep(other chain) step {
	return step{size: other.size, forward: func(r *traversal, in rows) rows { return concat(in, other.evaluate(r)) }}
}

// joinStep replaces each row by what combine makes of it and the other chain's rows at its node.
func joinStep(other chain, combine func(w row, matches []*tag) rows) step {
	s := symmetric(func(r *traversal, in rows) rows {
		return func(yield func(row) bool) {
			found, memory := map[graph.ID][]*tag{}, memoryHold{traversal: r}
			defer memory.release()
			for w := range other.evaluate(r) {
				if (w.tags != nil || len(found[w.node]) == 0) && memory.hold(w.entries()) {
					found[w.node] = append(found[w.node], w.tags)
				}
			}
			r.expand(in, func(w row) rows { return combine(w, found[w.node]) })(yield)
		}
	})
	s.size = other.size
	return s
}

func intersect(w row, matches []*tag) rows {
	return func(yield func(row) bool) {
		for _, tags := range matches {
			if !yield(w.withTagsOf(tags)) {
				return
			}
		}
	}
}

func except(w row, matches []*tag) rows {
	if len(matches) > 0 {
		return nothing
	}
	return only(w)
}

func followStep(morphism chain) step {
	s := step{forward: morphism.forward, size: morphism.size}
	if !morphism.oneWay {
		s.backward = morphism.backward
	}
	return s
}

// recursiveStep repeats a step breadth first, and yields each node when it is first reached.
func recursiveStep(once step, limit int, depthTags []string) step {
	s := step{forward: repeat(once.forward, limit, depthTags), size: once.size + len(depthTags)}
	if once.backward != nil {
		s.backward = repeat(once.backward, limit, depthTags)
	}
	return s
}

func repeat(once transform, limit int, depthTags []string) transform {
	return func(r *traversal, in rows) rows {
		return func(yield func(row) bool) {
			seen, memory := map[graph.ID]bool{}, memoryHold{traversal: r}
			defer memory.release()
			for frontier, depth := in, 1; limit == noLimit || depth <= limit; depth++ {
				var reached []row
				depthID, _ := graph.IntegerID(int64(depth))
				for w := range r.filter(once(r, frontier), func(w row) bool { return !seen[w.node] }) {
					w = w.compacted()
					seen[w.node], reached = true, append(reached, w)
					if !memory.hold(w.entries()) || !yield(w.tagged(depthID, depthTags...)) {
						return
					}
				}
				if len(reached) == 0 {
					return
				}
				frontier = slices.Values(reached)
			}
		}
	}
}

// order sorts by the N-Triples text of the nodes.
func order(r *traversal, in rows) rows {
	type keyed struct {
		row
		key string
	}
	return func(yield func(row) bool) {
		var sorted []keyed
		memory := memoryHold{traversal: r}
		defer memory.release()
		for w := range in {
			key := r.snapshot.Term(w.node).String()
			sorted = append(sorted, keyed{w, key})
			if !memory.hold(w.entries() + len(key)/entryBytes) {
				return
			}
		}
		slices.SortStableFunc(sorted, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
		for _, k := range sorted {
			if !r.ok() || !yield(k.row) {
				return
			}
		}
	}
}
