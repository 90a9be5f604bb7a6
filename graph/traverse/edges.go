package traverse

import (
	"github.com/cayleygraph/cayley/graph/refs"
	"github.com/cayleygraph/cayley/query/path"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/cayleystore"
	"github.com/onticdb/ontic/rdf"
)

// An edge says which quads a move may use. Nil predicates or labels allow any.
type edge struct {
	predicates, labels       []quad.Value
	predicateTags, labelTags []string
	reverse                  bool
}

func (e edge) reversed() edge {
	e.reverse = !e.reverse
	return e
}

func valuesOf(terms []rdf.Term) []quad.Value {
	values := make([]quad.Value, len(terms))
	for i, term := range terms {
		values[i] = cayleystore.ToValue(term)
	}
	return values
}

// extend adds the move to a Cayley path.
func (e edge) extend(p *path.Path) *path.Path {
	if e.labels != nil {
		p = p.LabelContextWithTags(e.labelTags, e.labels)
	}
	var via any
	if e.predicates != nil {
		via = e.predicates
	}
	if e.reverse {
		return p.InWithTags(e.predicateTags, via)
	}
	return p.OutWithTags(e.predicateTags, via)
}

func (r *traversal) pathAt(node graph.ID) *path.Path {
	return path.StartPathNodes(r.store, cayleystore.Node(node))
}

// walk yields the nodes that a Cayley path reaches, with its tags added to those of from.
func (r *traversal) walk(p *path.Path, from row) rows {
	return func(yield func(row) bool) {
		scanner := p.BuildIterator(r.ctx).Iterate()
		defer scanner.Close()
		tags := map[string]refs.Ref{}
		for r.ok() && scanner.Next(r.ctx) {
			node, isNode := scanner.Result().(cayleystore.Node) // the default graph's label is none
			reached := row{graph.ID(node), from.tags}
			scanner.TagResults(tags)
			for name, ref := range tags {
				if tagged, ok := ref.(cayleystore.Node); ok {
					reached = reached.tagged(graph.ID(tagged), name)
				}
			}
			if isNode && !yield(reached) {
				return
			}
		}
		r.fail(scanner.Err())
	}
}

// move yields a row for each quad that leads on from a row. Without labels, a triple that several
// graphs hold is one edge, as it is to SPARQL.
func (r *traversal) move(from row, e edge) rows {
	if len(e.predicates) == 1 && e.labels == nil && len(e.predicateTags) == 0 {
		return r.follow(from, e.predicates[0], e.reverse)
	}
	store := r.store
	if e.labels == nil {
		store = r.union
	}
	return r.walk(e.extend(path.StartPathNodes(store, cayleystore.Node(from.node))), from)
}

// follow is the usual move, by one predicate in any graph. Making a Cayley iterator for each row would cost many
// times what its one seek does.
func (r *traversal) follow(from row, predicate quad.Value, reverse bool) rows {
	pattern := graph.Quad{S: from.node, P: r.predicateID(predicate), G: graph.UnionGraph}
	if pattern.P == graph.None {
		return nothing
	} else if reverse {
		pattern.S, pattern.O = graph.None, from.node
	}
	return func(yield func(row) bool) {
		for q := range r.snapshot.Match(pattern) {
			if reverse {
				q.O = q.S
			}
			if !r.ok() || !yield(row{q.O, from.tags}) {
				return
			}
		}
	}
}

// predicateID returns None for what is no stored IRI.
func (r *traversal) predicateID(predicate quad.Value) graph.ID {
	iri, isIRI := predicate.(quad.IRI)
	id, known := r.predicates[iri]
	if isIRI && !known {
		id, _ = r.snapshot.Lookup(rdf.IRI(string(iri)))
		r.predicates[iri] = id
	}
	return id
}

func (r *traversal) allNodes() rows { return r.walk(path.StartPath(r.store), row{}) }

// nodes yields those of the terms that some quad uses.
func (r *traversal) nodes(terms []rdf.Term) rows {
	if len(terms) == 0 {
		return nothing
	}
	return r.walk(path.StartPath(r.store, valuesOf(terms)...), row{})
}

// A condition is what a node must be: one of terms unless that is nil, and passing every test.
type condition struct {
	terms []rdf.Term
	tests []func(rdf.Term) bool
}

func (r *traversal) matcher(c condition) func(row) bool {
	allowed := map[graph.ID]bool{}
	for _, term := range c.terms {
		if id, ok := r.snapshot.Lookup(term); ok {
			allowed[id] = true
		}
	}
	return func(w row) bool {
		if c.terms != nil && !allowed[w.node] {
			return false
		}
		for _, test := range c.tests {
			if !r.ok() || !test(r.snapshot.Term(w.node)) {
				return false
			}
		}
		return true
	}
}

// having keeps the rows from which an edge leads to a node that meets a condition.
func (r *traversal) having(in rows, e edge, c condition) rows {
	matches := r.matcher(c)
	return r.filter(in, func(w row) bool { return !isEmpty(r.filter(r.move(w, e), matches)) })
}

// origins yields, from an index, each node from which an edge leads to one of targets, or anywhere
// if that is nil.
func (r *traversal) origins(e edge, targets []rdf.Term) rows {
	back := edge{predicates: e.predicates, labels: e.labels, reverse: !e.reverse}
	if targets == nil {
		return r.unique(r.walk(back.extend(path.StartPath(r.store)), row{}))
	}
	return r.unique(r.expand(r.nodes(targets), func(w row) rows { return r.move(w, back) }))
}
