package reason

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// Inference can go on for ever only by making new terms. So those are bounded by a base plus a multiple of the
// graph's size: in number, in bytes, and in the rounds that make any.
const (
	baseNewTerms, newTermsPerQuad     = 250_000, 10
	baseNewTermBytes, newBytesPerQuad = 256 << 20, 1 << 10
	baseNewTermRounds                 = 20_000
)

// An opaque rule concludes everything about a focus node again in each round, so reaching those bounds would take it
// quadratic time. After some rounds that make new terms, the conclusions of further ones are therefore bounded too.
const (
	earlyRounds                                 = 1000
	baseLateConclusions, lateConclusionsPerQuad = 5_000_000, 100
)

const (
	// Triples are read in batches, of which each core takes chunks.
	batchSize, chunkSize = 1 << 16, 1 << 10
)

// An inference is the work on the inferred graph in one transaction. It goes in rounds. Each applies rules to
// the triples that are new to them, on the snapshot that the round before left.
type inference struct {
	*job
	txn   *graph.Txn
	graph graph.ID // None until the transaction has the term
	// levels has the strata that are finished.
	levels  *levels
	workers []*worker
	marks   *classMarks // nil unless many triples are new

	// storing guards the transaction, and the rest, during a round.
	storing sync.Mutex
	// log has all that has been added. Joins have been applied to it up to joined, and opaque rules up to applied.
	log             []addition
	joined, applied int
	// interned says that terms have been given IDs since the round began, and newValueOf is the predicate of
	// some new term.
	interned                         bool
	newValueOf                       graph.ID
	termsLeft, bytesLeft, roundsLeft int
	earlyRoundsLeft, conclusionsLeft int
}

// An addition is some triples that were stored together, with the method that has no more to infer from them.
type addition struct {
	triples iter.Seq[graph.Quad]
	origin  method
}

func (r *Reasoner) newInference(ctx context.Context, txn *graph.Txn) *inference {
	in := &inference{job: r.program().newJob(ctx), txn: txn}
	in.graph, _ = txn.Snapshot().Lookup(rdf.IRI(Graph))
	return in
}

// start begins the work, or begins it again.
func (in *inference) start(fromScratch bool) {
	now := in.txn.Snapshot()
	size := now.Size()
	in.termsLeft, in.bytesLeft, in.roundsLeft = baseNewTerms+newTermsPerQuad*size, baseNewTermBytes+newBytesPerQuad*size, baseNewTermRounds+size
	in.earlyRoundsLeft, in.conclusionsLeft = earlyRounds, baseLateConclusions+lateConclusionsPerQuad*size
	in.levels = &levels{job: in.job, exact: fromScratch}
	in.workers = []*worker{{solver: in.newSolver(now, now, nil, in.levels), in: in}}
	in.log, in.joined, in.applied = nil, 0, 0
}

func (in *inference) mayRunInParallel() bool {
	return in.trace == nil && (in.levels.exact || in.settled)
}

func (in *inference) recompute() error {
	if in.trace != nil {
		in.trace.Everything = true
		return nil
	}
	in.clear()
	in.start(true)
	if in.model.RDFS || in.model.OWL {
		// With the hierarchies closed first, the data is read once for all that they give.
		ofSchema := func(r *rule) bool { return r.ofSchema }
		in.round(ofSchema, byJoin, func(w *worker) {
			for _, r := range in.rules {
				if r.ofSchema {
					w.applyAll(r, w.frameOf(r), w.emit)
				}
			}
		})
		in.saturate(ofSchema)
	}
	for stratum := 0; stratum < in.strata && !in.failed(); stratum++ {
		in.log, in.joined, in.applied = nil, 0, 0
		in.marks = newClassMarks(in.txn.Snapshot().Size())
		in.round(only(stratum), byJoin, in.applyToEverything)
		in.saturate(upTo(stratum))
		in.levels.states = append(in.levels.states, in.txn.Snapshot())
	}
	return in.err()
}

func only(stratum int) func(*rule) bool { return func(r *rule) bool { return r.stratum == stratum } }

func upTo(stratum int) func(*rule) bool { return func(r *rule) bool { return r.stratum <= stratum } }

// clear empties the inferred graph.
func (in *inference) clear() {
	if in.graph == graph.None {
		return
	}
	for batch := range batches(in.txn.Snapshot().Match(graph.Quad{G: in.graph}), in.maxDerived) {
		in.txn.DeleteMany(batch, in.graph)
	}
}

// batches yields triples in slices, each of which is valid until the next.
func batches(quads iter.Seq[graph.Quad], size int) iter.Seq[[]graph.Quad] {
	return func(yield func([]graph.Quad) bool) {
		var batch []graph.Quad
		for q := range quads {
			if batch = append(batch, withoutGraph(q)); len(batch) < size {
				continue
			}
			if !yield(batch) {
				return
			}
			batch = batch[:0]
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

func (in *inference) applyToEverything(w *worker) {
	anyPremise := false
	for _, r := range in.rules {
		switch {
		case !w.wants(r):
		case r.initialGoal() == nil:
			w.applyAll(r, w.frameOf(r), w.emit)
		default:
			anyPremise = true
		}
	}
	if anyPremise {
		in.deriveFrom(initial, addition{triples: w.data.Match(graph.Quad{G: graph.UnionGraph})})
	}
	for _, r := range in.opaque {
		if w.wants(r) {
			w.applyOpaque(r, w.data, nil, w.emit)
		}
	}
}

func (in *inference) deriveFrom(d direction, added addition) {
	for batch := range batches(added.triples, batchSize) {
		if in.marks == nil && len(batch) == batchSize {
			in.marks = newClassMarks(in.workers[0].data.Size())
		}
		in.forEach(len(batch), chunkSize, func(w *worker, i int) {
			w.inBulk = d == initial || len(batch) > chunkSize
			w.derive(d, batch[i], added.origin)
		})
		if in.failed() {
			return
		}
	}
}

// saturate applies some rules until nothing new follows. The methods wait until the joins have no more to add,
// which spares them most of their rounds.
func (in *inference) saturate(wants func(*rule) bool) {
	for !in.failed() {
		if added := in.log[in.joined:]; len(added) > 0 {
			in.joined = len(in.log)
			in.round(wants, byJoin, func(*worker) {
				for _, a := range added {
					in.deriveFrom(forward, a)
				}
			})
		} else if triples := in.takeDeferred(byEquality); len(triples) > 0 {
			in.roundOfEquality(wants, triples)
		} else if edges := in.takeDeferred(byClosure); len(edges) > 0 {
			in.round(wants, byClosure, func(*worker) { in.closeTransitively(edges) })
		} else if added := in.log[in.applied:]; len(added) > 0 && slices.ContainsFunc(in.opaque, wants) {
			in.applied = len(in.log)
			in.round(wants, byJoin, func(w *worker) { w.applyOpaqueRules(w.data, triplesOf(added), w.emit) })
		} else {
			break
		}
	}
	in.applied, in.marks = len(in.log), nil
}

func (in *inference) roundOfEquality(wants func(*rule) bool, triples []graph.Quad) {
	first, complete := len(in.log), false
	in.round(wants, byEquality, func(w *worker) { complete = w.equate(triples) })
	for i := first; i < len(in.log) && !complete; i++ {
		in.log[i].origin = byJoin
	}
}

func triplesOf(additions []addition) iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		for _, a := range additions {
			for q := range a.triples {
				if !yield(withoutGraph(q)) {
					return
				}
			}
		}
	}
}

func (in *inference) takeDeferred(m method) (triples []graph.Quad) {
	for _, w := range in.workers {
		triples, w.deferred[m] = append(triples, w.deferred[m]...), nil
	}
	return triples
}

// round runs some work on the present state, and stores what the workers emit.
func (in *inference) round(wants func(*rule) bool, origin method, work func(first *worker)) {
	now, first := in.txn.Snapshot(), len(in.log)
	for _, w := range in.workers {
		if in.interned {
			w.forgetIDs()
		}
		w.open(now, now, wants)
	}
	in.interned, in.newValueOf = false, graph.None
	work(in.workers[0])
	derived := in.workers[0].derived
	for _, w := range in.workers[1:] {
		derived, w.derived = append(derived, w.derived...), w.derived[:0]
	}
	in.store(derived)
	in.workers[0].derived = derived[:0]
	for i := first; i < len(in.log); i++ {
		in.log[i].origin = origin
	}
	if in.newValueOf != graph.None {
		in.roundsLeft, in.earlyRoundsLeft = in.roundsLeft-1, in.earlyRoundsLeft-1
	}
}

// store adds those of some triples that are new, which it overwrites. They may have local IDs.
func (in *inference) store(triples []graph.Quad) {
	in.storing.Lock()
	defer in.storing.Unlock()
	if len(triples) == 0 || in.failed() {
		return
	}
	in.giveIDs(triples)
	if in.failed() {
		return
	}
	if in.trace != nil {
		for _, t := range triples {
			in.trace.AddTriple(in.txn.Snapshot(), t)
		}
	}
	added := in.txn.InsertMissing(triples, in.graphID())
	if count, _ := added.Counts(); count > 0 {
		in.log = append(in.log, addition{triples: added.Added()})
	}
}

func (in *inference) graphID() graph.ID {
	if in.graph == graph.None {
		in.graph, in.interned = in.txn.Intern(rdf.IRI(Graph)), true
	}
	return in.graph
}

// giveIDs replaces local IDs, and counts the new terms against their bounds.
func (in *inference) giveIDs(triples []graph.Quad) {
	now, given := in.txn.Snapshot(), map[graph.ID]graph.ID{}
	for i := range triples {
		t := &triples[i]
		for _, id := range [...]*graph.ID{&t.P, &t.S, &t.O} {
			if id.InDictionary() || id.IsInline() && !in.computes {
				continue
			}
			if given[*id] == graph.None {
				given[*id] = in.giveID(now, *id, t.P)
			}
			*id = given[*id]
		}
	}
	if in.newValueOf == graph.None {
		return
	}
	if in.earlyRoundsLeft < 0 {
		in.conclusionsLeft -= len(triples)
	}
	if min(in.termsLeft, in.bytesLeft, in.roundsLeft, in.conclusionsLeft) < 0 {
		in.fail(fault.New(fault.LimitExceeded, "the rules do not come to an end: they keep inferring new values of %s",
			in.name(in.termIn(in.txn.Snapshot(), in.newValueOf))))
	}
}

func (in *inference) giveID(now *graph.Snapshot, id, predicate graph.ID) graph.ID {
	if id.IsInline() && now.Estimate(graph.Quad{O: id, G: graph.UnionGraph}) > 0 {
		return id
	}
	in.termsLeft, in.newValueOf = in.termsLeft-1, predicate
	if id.IsInline() {
		return id
	}
	term := in.termIn(now, id)
	in.bytesLeft, in.interned = in.bytesLeft-len(term.Key()), true
	return in.txn.Intern(term)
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
