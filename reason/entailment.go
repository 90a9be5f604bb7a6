package reason

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An Entailment tells which triples of a snapshot follow from some of them, or by some of the rules. Read policies
// use it to keep inference from showing what they hide. It is for one goroutine.
type Entailment struct {
	prover *prover
}

// maxVerdicts bounds what an Entailment remembers between questions.
const maxVerdicts = 1 << 20

// FromTriples returns what RDFS and OWL, as far as they are on, entail from the triples that pass a test.
func (r *Reasoner) FromTriples(data *graph.Snapshot, isGiven func(graph.Quad) bool) *Entailment {
	p := r.program().newJob(context.Background()).newProver(data, data, func(r *rule) bool { return r.shape.IsZero() }, nil)
	p.isGiven = isGiven
	return &Entailment{p}
}

// WithoutEquality returns what all the rules entail from the asserted triples if owl:sameAs merges nothing.
func (r *Reasoner) WithoutEquality(data *graph.Snapshot) *Entailment {
	j := r.program().newJob(context.Background())
	below := &levels{job: j, states: []*graph.Snapshot{data}, withoutEquality: true}
	return &Entailment{below.prover(j.strata-1, data)}
}

// Merges reports whether owl:sameAs has any effect on a snapshot.
func (r *Reasoner) Merges(data *graph.Snapshot) bool {
	if !r.owl {
		return false
	}
	sameAs, known := data.Lookup(vocab.OWLSameAs)
	return known && data.Has(graph.Quad{P: sameAs, G: graph.UnionGraph})
}

// Holds reports whether the snapshot has a triple, and it follows. If that cannot be found out, it does not.
func (e *Entailment) Holds(t graph.Quad) bool {
	p := e.prover
	if len(p.verdicts) > maxVerdicts {
		p.verdicts, p.open = map[graph.Quad]bool{}, nil
	}
	t = withoutGraph(t)
	return p.has(t) && p.proves(t) && !p.failed()
}

// Differences returns the triples that hold in just one of two entailments of the same kind. The snapshot of the second
// derives from that of the first. Changed must have the triples that only one has, or takes as given. If the rules
// negate, some differences may be missed.
func Differences(ctx context.Context, before, after *Entailment, changed []graph.Quad) ([]graph.Quad, error) {
	j := after.prover.newJob(ctx)
	searchers := make([]*solver, 2)
	for i, e := range [...]*Entailment{before, after} {
		searchers[i] = j.newSolver(e.prover.data, after.prover.data, e.prover.wants, e.prover.levels)
		searchers[i].ignoresNegation = true
	}
	differing := follow(distinct(changed), func(t graph.Quad) bool { return searchers[0].alive() && before.Holds(t) != after.Holds(t) }, searchers...)
	return differing, j.err()
}
