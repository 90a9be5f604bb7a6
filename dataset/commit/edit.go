package commit

import (
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
)

// The graphs that a dataset keeps for itself. They can be read like any other, but not written.
var (
	OntologyGraph = rdf.IRI(ontology.GraphIRI)
	InferredGraph = rdf.IRI(reason.Graph)
)

// Protected reports whether a graph is one that the dataset keeps for itself.
func Protected(name rdf.Term) bool { return name == OntologyGraph || name == InferredGraph }

// edit runs the change's Edit on a transaction. It refuses changes to protected graphs, and quads that
// RDF does not allow.
func (e *Evaluation) edit(txn *graph.Txn) error {
	if err := e.change.Edit(e, txn); err != nil {
		return err
	}
	data, changes := txn.Snapshot(), txn.Changes()
	allowed := graph.DefaultGraph
	for _, quads := range []iter.Seq[graph.Quad]{changes.Added(), changes.Removed()} {
		for q := range quads {
			if !WellFormed(q.S.Kind(), q.P.Kind(), q.O.Kind(), q.G.Kind()) {
				return ErrIllFormed(data.Decode(q))
			}
			if q.G != allowed && q.G != graph.DefaultGraph {
				if err := CheckWritable(data.Term(q.G)); err != nil {
					return err
				}
				allowed = q.G
			}
		}
	}
	return nil
}

// WellFormed reports whether RDF allows a quad with terms of these kinds.
func WellFormed(s, p, o, g rdf.Kind) bool {
	return (s == rdf.KindIRI || s == rdf.KindBlank) && p == rdf.KindIRI && o != rdf.KindNone &&
		(g == rdf.KindNone || g == rdf.KindIRI || g == rdf.KindBlank)
}

// ErrIllFormed returns the refusal of a quad that is not well-formed.
func ErrIllFormed(q rdf.Quad) error {
	return fault.New(fault.InvalidArguments, "RDF does not allow the quad %v %v %v %v", q.S, q.P, q.O, q.G)
}

// CheckWritable refuses a protected graph.
func CheckWritable(name rdf.Term) error {
	if Protected(name) {
		return fault.New(fault.Forbidden, "the graph %v cannot be written: it follows from the installed ontology", name)
	}
	return nil
}

// ClearGraph removes every quad of a graph. The zero Term is the default graph.
func ClearGraph(txn *graph.Txn, name rdf.Term) {
	data := txn.Snapshot()
	if id, known := LookUpGraph(data, name); known {
		for q := range data.Match(graph.Quad{G: id}) {
			txn.Delete(q)
		}
	}
}

// LookUpGraph returns the ID of a graph's name, if the data has that term.
func LookUpGraph(data *graph.Snapshot, name rdf.Term) (id graph.ID, known bool) {
	if name.IsZero() {
		return graph.DefaultGraph, true
	}
	return data.Lookup(name)
}
