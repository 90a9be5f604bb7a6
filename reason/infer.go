package reason

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
)

// Inference can go on for ever only by making new terms, so the triples with such terms are bounded:
// in the rounds that have any, and in number by a base plus a multiple of the graph's size.
const (
	maxNewTermRounds    = 1000
	baseNewTermTriples  = 250_000
	newTermTriplesRatio = 10
)

// An inference is the work on the inferred graph in one transaction.
type inference struct {
	*schedule
	ctx   context.Context
	txn   *graph.Txn
	graph graph.ID
	trace *shacl.Trace // or nil
	// roundsLeft and triplesLeft are for triples with new terms.
	roundsLeft, triplesLeft int
}

func (r *Reasoner) newInference(ctx context.Context, txn *graph.Txn) *inference {
	in := &inference{
		schedule: r.schedule(), ctx: ctx, txn: txn,
		roundsLeft: maxNewTermRounds, triplesLeft: baseNewTermTriples + newTermTriplesRatio*txn.Snapshot().Size(),
	}
	in.graph, _ = txn.Snapshot().Lookup(rdf.IRI(Graph))
	return in
}

// begin starts the evaluations of an older state and of the present one.
func (in *inference) begin(older *graph.Snapshot) (before, after *shacl.Evaluation) {
	before, after = in.program.BeginChange(in.ctx, older, in.txn.Snapshot())
	in.trace.Follow(before, after)
	return before, after
}

func (in *inference) recompute() error {
	if in.trace != nil {
		in.trace.Everything = true
		return nil
	}
	if in.graph != graph.None {
		for q := range in.txn.Snapshot().Match(graph.Quad{G: in.graph}) {
			in.txn.Delete(q)
		}
	}
	_, err := in.saturate(in.stages, (*stage).all)
	return err
}

// saturate runs stages until nothing new follows, and returns what they add. A stage's first round
// is given by start, and the others follow from what has been added since its last.
func (in *inference) saturate(stages []*stage, start func(*stage, *shacl.Evaluation) []graph.Quad) ([]graph.Quad, error) {
	var added []graph.Quad
	seen := slices.Repeat([]int{-1}, len(stages)) // how many of added
	previous := make([]*graph.Snapshot, len(stages))
	for {
		i := slices.IndexFunc(seen, func(n int) bool { return n < len(added) })
		if i < 0 {
			return added, nil
		}
		now := in.txn.Snapshot()
		more, err := in.round(cmp.Or(previous[i], now), func(before, after *shacl.Evaluation) []graph.Quad {
			if seen[i] < 0 {
				return start(stages[i], after)
			}
			return stages[i].consequences(after, before, added[seen[i]:])
		})
		if err != nil {
			return nil, err
		}
		seen[i], previous[i], added = len(added), now, append(added, more...)
	}
}

// round inserts what derive finds in the current state, and returns the triples that are new.
func (in *inference) round(older *graph.Snapshot, derive func(before, after *shacl.Evaluation) []graph.Quad) ([]graph.Quad, error) {
	before, after := in.begin(older)
	defer before.End()
	defer after.End()
	derived := distinct(derive(before, after))
	if err := cmp.Or(after.Err(), before.Err()); err != nil {
		return nil, err
	}
	stored := func(id graph.ID) graph.ID {
		if _, local := id.Local(); local {
			return in.txn.Intern(after.Term(id))
		}
		return id
	}
	added := slices.DeleteFunc(derived, func(t graph.Quad) bool { return after.Main.Has(t.S, t.P, t.O) })
	if err := in.limitNewTerms(after, added); err != nil {
		return nil, err
	}
	for i, t := range added {
		if in.graph == graph.None {
			in.graph = in.txn.Intern(rdf.IRI(Graph))
		}
		added[i] = graph.Quad{S: stored(t.S), P: stored(t.P), O: stored(t.O)}
		in.txn.Insert(in.inferred(added[i]))
	}
	return added, nil
}

func (in *inference) inferred(t graph.Quad) graph.Quad {
	t.G = in.graph
	return t
}

// limitNewTerms counts the triples of a round that have a new term against the bounds.
func (in *inference) limitNewTerms(now *shacl.Evaluation, added []graph.Quad) error {
	isNew := func(id graph.ID) bool {
		_, local := id.Local()
		return local || id.IsInline() && !now.Main.Has(graph.None, graph.None, id)
	}
	var predicate graph.ID
	for _, t := range added {
		if isNew(t.S) || isNew(t.P) || isNew(t.O) {
			in.triplesLeft, predicate = in.triplesLeft-1, t.P
		}
	}
	if predicate == graph.None {
		return nil
	}
	if in.roundsLeft--; in.roundsLeft >= 0 && in.triplesLeft >= 0 {
		return nil
	}
	return fault.New(fault.LimitExceeded, "the rules do not come to an end: they keep inferring new values of %s", now.Name(now.Term(predicate)))
}

// distinct returns the distinct triples of some quads, sorted, with no graph.
func distinct(quads []graph.Quad) []graph.Quad {
	for i := range quads {
		quads[i].G = graph.DefaultGraph
	}
	slices.SortFunc(quads, func(a, b graph.Quad) int {
		return cmp.Or(cmp.Compare(a.S, b.S), cmp.Compare(a.P, b.P), cmp.Compare(a.O, b.O))
	})
	return slices.Compact(quads)
}

// concerns reports whether any stage reads or writes one of the triples.
func (in *inference) concerns(older *graph.Snapshot, triples []graph.Quad) (bool, error) {
	before, after := in.begin(older)
	defer before.End()
	defer after.End()
	concerned := slices.ContainsFunc(in.stages, func(s *stage) bool {
		if s.rdfs && entailsWith(before, after, triples) {
			return true
		}
		return !s.roots.Affected(after, before, slices.Values(triples), triples).IsEmpty()
	})
	return concerned, cmp.Or(after.Err(), before.Err())
}
