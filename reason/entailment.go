package reason

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An Entailment tells which triples of a snapshot follow from some of them, or by some of the rules. Read policies
// use it to keep inference from showing what they hide. It is for one goroutine.
type Entailment struct {
	prover *prover
	// merged, unless nil, has all the inferred triples that may rest on owl:sameAs, so the others need no proof. It is
	// looked for when the prover has taken nextSearch steps, unless that is 0.
	merged     map[graph.Quad]bool
	nextSearch int
}

// maxVerdicts bounds what an Entailment remembers between questions.
const maxVerdicts = 1 << 20

// FromTriples returns what RDFS and OWL, as far as they are on, entail from the triples that pass a test.
func (r *Reasoner) FromTriples(data *graph.Snapshot, isGiven func(graph.Quad) bool) *Entailment {
	p := r.program().newJob(context.Background()).newProver(data, data, func(r *rule) bool { return r.shape.IsZero() }, nil)
	p.isGiven = isGiven
	return &Entailment{prover: p}
}

// WithoutEquality returns what all the rules entail from the asserted triples if owl:sameAs merges nothing.
func (r *Reasoner) WithoutEquality(data *graph.Snapshot) *Entailment {
	j := r.program().newJob(context.Background())
	below := &levels{job: j, states: []*graph.Snapshot{data}, withoutEquality: true}
	e := &Entailment{prover: below.prover(j.strata-1, data)}
	// What an opaque rule makes of the triples that it negates does not show in its premises.
	if !slices.ContainsFunc(j.opaque, func(r *rule) bool { return r.negates }) {
		e.nextSearch = j.firstMergedSearch
	}
	return e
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
	if e.nextSearch > 0 && p.ticks >= e.nextSearch {
		e.findMerged()
	}
	t = withoutGraph(t)
	return p.has(t) && (e.merged != nil && !e.merged[t] || p.proves(t)) && !p.failed()
}

// findMerged follows the consequences of owl:sameAs. Those are mostly few, and a scan would otherwise prove each triple that it
// meets. They may also be most of the graph, so the search takes only a part of the steps that proofs have taken so far.
func (e *Entailment) findMerged() {
	const growth = 4
	p := e.prover
	s := p.newJob(p.ctx).newSolver(p.data, p.terms, upTo(p.strata), p.levels)
	s.ignoresNegation, s.budget = true, max(p.ticks/growth, 1)
	// Each rule of equality concludes a triple about a node that has owl:sameAs.
	var mentions []graph.Quad
	seen := map[graph.ID]bool{}
	for equality := range s.matching(graph.Quad{P: s.sameAs}) {
		for _, node := range [...]graph.ID{equality.S, equality.O} {
			if seen[node] {
				continue
			}
			seen[node] = true
			for _, pattern := range [...]graph.Quad{{S: node}, {P: node}, {O: node}} {
				mentions = slices.AppendSeq(mentions, s.matching(pattern))
			}
		}
	}
	merged := map[graph.Quad]bool{}
	for _, t := range follow(distinct(mentions), func(t graph.Quad) bool { return s.alive() && !p.isGiven(t) }, s) {
		merged[t] = true
	}
	if e.nextSearch *= growth; !s.failed() {
		e.merged, e.nextSearch = merged, 0
	}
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
