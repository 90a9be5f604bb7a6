package shacl

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
)

// defaultGraphCopy names the default graph where it has to be merged with named ones.
const defaultGraphCopy = "urn:ontic:default"

// addShapesGraph derives a snapshot that has the shapes in a graph of their own, and the options
// under which a query's default graph is still just the data graph.
func (e *Evaluation) addShapesGraph() {
	name, txn := rdf.IRI(shapes.ShapesGraphIRI), e.data.Begin()
	installed := true // the data graph has the shapes anyway, as a dataset's does
	for _, t := range e.Model.Triples {
		q := graph.Quad{S: txn.Intern(t.S), P: txn.Intern(t.P), O: txn.Intern(t.O), G: graph.UnionGraph}
		installed = installed && e.data.Has(q)
		q.G = txn.Intern(name)
		txn.Insert(q)
	}
	e.shapesOptions = sparql.Options{UnionDefaultGraph: true}
	if !installed {
		var named []rdf.Term
		for id := range e.data.Graphs() {
			named = append(named, e.data.Term(id))
		}
		e.shapesOptions = sparql.Options{DefaultGraphs: mergeable(txn, named), NamedGraphs: append(slices.Clip(named), name)}
	}
	e.shapesData = txn.Snapshot()
}

// mergeable returns the names whose merge is the data graph. A query can merge only named graphs,
// so beside those the default graph is copied to one.
func mergeable(txn *graph.Txn, named []rdf.Term) []rdf.Term {
	if len(named) == 0 {
		return []rdf.Term{{}}
	}
	name := rdf.IRI(defaultGraphCopy)
	id := txn.Intern(name)
	for q := range txn.Snapshot().Match(graph.Quad{G: graph.DefaultGraph}) {
		q.G = id
		txn.Insert(q)
	}
	return append(slices.Clip(named), name)
}
