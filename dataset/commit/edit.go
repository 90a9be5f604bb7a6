package commit

import (
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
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

// A madeChange is all that an edit has done, in a form that can be repeated on a later state.
type madeChange struct {
	// id is set when it is first needed. making tells this making of the edit from all others.
	id     string
	making uint64
	// edits is empty, and staged is set, once the job's load holds them.
	edits  edits
	staged bool

	objects          []objects.Edited
	deleted          []rdf.Term
	setsIncarnations bool
	confinement      *confinement
}

// makeEdit makes the change's edits to the quads, and those of its ontology.
func (e *Evaluation) makeEdit() (made *madeChange, err error) {
	made = &madeChange{making: newName()}
	switch {
	case e.change.Ontology != nil:
		err = e.editForOntology(e.change.Ontology)
	case e.Visible != nil && !e.change.Trusted:
		made.confinement, err = e.editThroughView()
	default:
		err = e.edit(e.Data)
	}
	if err == nil && e.Outside() {
		made.edits, made.objects, made.deleted, made.setsIncarnations = editsOf(e.Data), e.Objects, e.deletedTerms(), e.SetsIncarnations
		made.id = e.identify()
	}
	return made, err
}

func (e *Evaluation) repeatEdit(made *madeChange) error {
	if made.staged {
		if err := e.SetLoad(); err != nil {
			return err
		}
	}
	made.edits.repeat(e.Data, false)
	e.Objects, e.SetsIncarnations = made.objects, made.setsIncarnations
	for _, node := range made.deleted {
		e.Deleted = append(e.Deleted, e.Data.Intern(node))
	}
	return nil
}

func (e *Evaluation) deletedTerms() (deleted []rdf.Term) {
	for _, node := range e.Deleted {
		deleted = append(deleted, e.Data.Snapshot().Term(node))
	}
	return deleted
}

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
