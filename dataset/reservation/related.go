package reservation

import (
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/validation"
)

// A reservation is related to a write in one of three ways:
//
//   - The write changes one of its objects.
//   - The write's inference depends on a triple that it changes. Otherwise the write infers the same
//     with the promised change as without, and so the promised change infers the same after the write.
//   - It changes a triple on a route between the write and a focus node, or one that can be read from
//     such a focus node. Otherwise the two share no focus node, and the write adds none to its own.
//
// So the write changes nothing for any other reservation, and checking it against the related ones
// says what checking it against all would.

const (
	// A write of up to alwaysTraced quads is never checked against all reservations for its size alone, as
	// reading them all makes it conflict with every request that starts or ends meanwhile.
	alwaysTraced = 20_000
	// Checking a write against one reservation costs about as much as tracing this many of its quads.
	quadsPerReservation = 25
)

// Check refuses a transaction that would break the promise of another than holder. Shapes count only
// if they are enforced. It returns the reservations that may share a focus node with the transaction.
func (t *Table) Check(s *schema.Schema, enforced bool, holder string) (rivals Set, err error) {
	if !t.exists {
		return nil, nil
	}
	related, err := t.related(s, enforced, holder)
	if err != nil {
		return nil, fault.Interrupted(err)
	}
	if !enforced {
		s = nil
	}
	if disjoint, err := related.check(t.tx, s); err != nil || disjoint || !enforced {
		return nil, err
	}
	return related, nil
}

// Keep is Check for the change that was promised to a holder. It refuses nothing, and only keeps the
// index up to date.
func (t *Table) Keep(s *schema.Schema, holder string) error {
	if s == nil || !s.Infers() {
		return nil
	}
	_, err := t.related(s, false, holder)
	return fault.Interrupted(err)
}

// related returns the reservations that are related to the transaction, and indexes what they now infer.
func (t *Table) related(s *schema.Schema, enforced bool, holder string) (Set, error) {
	found := t.newSearch(holder)
	changed, err := found.changedQuads()
	if err != nil {
		return nil, err
	}
	if s != nil && s.Infers() && !found.everything {
		if err := found.addReadByInference(s, changed); err != nil {
			return nil, err
		}
	}
	related, err := found.result()
	if err != nil {
		return nil, err
	}
	entailed, err := t.updateEntailed(related, s)
	if err != nil || found.everything {
		return related, err
	}
	if err := found.addHoldersOfSubjects(changed); err != nil {
		return nil, err
	}
	if enforced {
		if err := found.addReadByShapes(s, changed, entailed); err != nil {
			return nil, err
		}
	}
	return found.result()
}

// changedQuads returns the write's quads, unless it is cheaper to check it against all reservations.
func (s *search) changedQuads() (changed []graph.Quad, _ error) {
	limit := alwaysTraced
	for q := range validation.Changed(s.tx.Changes()...) {
		if len(changed) == alwaysTraced {
			holders, err := s.Holders()
			if err != nil {
				return nil, err
			}
			limit = len(holders) * quadsPerReservation
		}
		if s.everything || len(changed) >= limit {
			s.everything = true
			return nil, nil
		}
		changed = append(changed, q)
	}
	return changed, nil
}

func (s *search) addHoldersOfSubjects(changed []graph.Quad) error {
	after, seen := s.tx.Data.Snapshot(), map[graph.ID]bool{}
	for _, q := range changed {
		if seen[q.S] {
			continue
		}
		seen[q.S] = true
		if err := s.addHolderOf(after.Term(q.S)); err != nil {
			return err
		}
	}
	return nil
}

// addReadByInference repeats the write's inference under a trace.
func (s *search) addReadByInference(rules *schema.Schema, changed []graph.Quad) error {
	after, asserted, trace := s.tx.Data.Snapshot(), s.tx.Before.Begin(), s.newTrace()
	for _, id := range changed {
		q := after.Decode(id)
		trace.Add(q.S, q.P, q.O)
		if q.G != rdf.IRI(reason.Graph) && !asserted.DeleteTerms(q) {
			asserted.InsertTerms(q)
		}
	}
	if err := rules.TraceInference(s.tx.Context, asserted, s.tx.Before, trace); err != nil {
		return err
	}
	return s.addTraced(trace)
}

// addReadByShapes walks from the write, and from what it makes promises infer. A route may go on over
// the triples of a reservation that it has found, so it walks again until it finds no more.
func (s *search) addReadByShapes(shapes *schema.Schema, changed []graph.Quad, entailed []rdf.Quad) error {
	union := s.tx.Data.Snapshot().Begin()
	for _, q := range changed {
		union.Insert(q)
	}
	seeds := slices.Concat(changed, include(union, entailed))
	for included := 0; !s.everything; {
		for _, r := range s.found[included:] {
			include(union, r.indexed)
		}
		included = len(s.found)
		trace := s.newTrace()
		if err := shapes.Validator.Trace(s.tx.Context, union.Snapshot(), seeds, trace); err != nil {
			return err
		}
		if err := s.addTraced(trace); err != nil || len(s.found) == included {
			return err
		}
	}
	return nil
}

func (s *search) newTrace() *shacl.Trace {
	trace := &shacl.Trace{Predicates: make([]rdf.Term, len(s.Predicates))}
	for i, iri := range s.Predicates {
		trace.Predicates[i] = rdf.IRI(iri)
	}
	return trace
}

func (s *search) addTraced(trace *shacl.Trace) error {
	if trace.Everything {
		s.everything = true
		return nil
	}
	for _, pattern := range trace.Patterns {
		if err := s.addMatching(pattern[0], pattern[1], pattern[2]); err != nil {
			return err
		}
	}
	return nil
}
