package commit

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
)

// An inference is what a change does to the inferred graph, in a form that can be repeated on a later
// state and brought up to date there.
type inference struct {
	id uint64
	// first has what was inferred at first, unless the job's load holds that by now. The amendments
	// come after it.
	first      *edits
	amendments []amendment
	// closed is the change, and all that follows from it, on the state of the last update.
	closed *graph.Snapshot
}

// An amendment says whether an inferred quad is there after the change.
type amendment struct {
	quad    rdf.Quad
	present bool
}

func (in *inference) amendmentCount() int {
	if in == nil {
		return 0
	}
	return len(in.amendments)
}

func (e *Evaluation) needsInference() bool {
	if e.replacesOntology() {
		return e.Schema.Infers() || e.installed != nil && e.installed.Infers()
	}
	return e.changesJudgedData() && (e.Schema.Infers() || e.loadHasInferences())
}

// loadHasInferences reports whether the caller's load has a supplement of what was inferred from it.
func (e *Evaluation) loadHasInferences() bool {
	return e.change.Load != nil && e.Load != nil && e.Load.HasSupplement()
}

// stratifiedKey is a record that says that the inferred graph was made with the strata of today's reasoner. The first
// release ordered rules that negate in another way, and drew new names at random. What it stored stays as it is until
// the next change, which infers everything once.
const stratifiedKey = "inference/stratified"

// renewsInference reports whether the inferred graph may be the first release's, and records that it will not be.
func (e *Evaluation) renewsInference() (bool, error) {
	if !e.Schema.DependsOnStrata() {
		return false, nil
	}
	record, err := e.Records.Get(stratifiedKey)
	if record != nil || err != nil {
		return false, err
	}
	e.Put(stratifiedKey, []byte{1})
	return true, nil
}

func (e *Evaluation) inferAnew() (*inference, error) {
	renews, err := e.renewsInference()
	switch {
	case err != nil:
	case e.replacesOntology() && e.change.Ontology.Migrate != nil && e.Load == nil: // The edit has seen to it.
	case renews, e.replacesOntology(), e.loadHasInferences(), e.Load != nil && e.change.Load == nil:
		// What the load has of the inferred graph may be out of date.
		err = e.Schema.InferAll(e.Context, e.Data)
	default:
		err = e.Schema.Infer(e.Context, e.Data, e.Before, e.Changes()...)
	}
	in := &inference{id: newName()}
	if err == nil && e.Outside() {
		in.first = new(editsOf(e.Data))
		in.closed = in.first.terms
	}
	return in, err
}

func (e *Evaluation) repeatInference(in *inference) error {
	in.first.repeat(e.Data, true)
	for _, a := range in.amendments {
		set(e.Data, a.quad, a.present)
	}
	return nil
}

// updateInference makes the others' changes on top of this one, and infers from them there. That costs
// what they affect, however large this change is. The transaction's inferred graph then takes the result,
// wherever that or the others' own inference has changed anything.
func (e *Evaluation) updateInference(earlier *inference, changed []rdf.Quad) (*inference, error) {
	txn, now := earlier.closed.Begin(), e.Data.Snapshot()
	for _, q := range changed {
		if q.G != InferredGraph {
			set(txn, q, holds(now, q))
		}
	}
	if err := e.Schema.Infer(e.Context, txn, earlier.closed, txn.Changes()); err != nil {
		return nil, err
	}
	changes := txn.Changes()
	in := &inference{id: earlier.id, first: earlier.first, amendments: slices.Clip(earlier.amendments), closed: txn.Snapshot()}
	for _, q := range slices.AppendSeq(changed, decode(in.closed, validation.Changed(changes))) {
		if q.G != InferredGraph {
			continue
		}
		a := amendment{q, holds(in.closed, q)}
		if set(e.Data, q, a.present) {
			in.amendments = append(in.amendments, a)
		}
	}
	return in, nil
}

func holds(data *graph.Snapshot, q rdf.Quad) bool {
	s, subjectKnown := data.Lookup(q.S)
	p, predicateKnown := data.Lookup(q.P)
	o, objectKnown := data.Lookup(q.O)
	g, graphKnown := LookUpGraph(data, q.G)
	return subjectKnown && predicateKnown && objectKnown && graphKnown && data.Has(graph.Quad{S: s, P: p, O: o, G: g})
}
