package reservation

import (
	"errors"
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/wire"
)

// An Upgrade is a transaction that replaces the ontology.
type Upgrade struct {
	From, To *schema.Schema
	// Enforced says that the new shapes refuse violations.
	Enforced bool
	// Rewrites says that the data is replaced too, which no promise outlives.
	Rewrites bool
}

// Obstacles are the reservations that an upgrade would break, each with the reason.
type Obstacles []wire.AffectedRequest

// An ObstacleError is the cause of the retryable error for an upgrade that has obstacles.
type ObstacleError struct{ Obstacles Obstacles }

func (e *ObstacleError) Error() string { return e.Unwrap().Error() }

func (e *ObstacleError) Unwrap() error { return &Error{e.Obstacles[0].ID} }

// Err returns nil if there are no obstacles.
func (o Obstacles) Err() error {
	if len(o) == 0 {
		return nil
	}
	return fault.New(fault.Unavailable, "the ontology cannot change while %w, as %s (requests in the way: %d); try again when it has ended",
		&ObstacleError{o}, o[0].Reason, len(o))
}

// ObstaclesTo checks every promise under the new ontology, and indexes what it infers there. If only the
// policy changes it reads none, so that such an upgrade has no conflict with requests that start or end.
func (t *Table) ObstaclesTo(u Upgrade) (found Obstacles, _ error) {
	if !t.exists || !u.Rewrites && !t.tx.Edited() && t.tx.Load == nil && u.From != nil &&
		u.From.Contracts.ModelHash() == u.To.Contracts.ModelHash() && u.From.ReportOnly == u.To.ReportOnly {
		return nil, nil
	}
	rest, err := t.allBut("")
	if err != nil || len(rest) == 0 {
		return nil, err
	}
	setAside := func(reason string, isObstacle func(*promise) bool) {
		rest = slices.DeleteFunc(rest, func(r *promise) bool {
			if !isObstacle(r) {
				return false
			}
			found = append(found, wire.AffectedRequest{ID: r.Holder, Action: r.Action, Reason: reason})
			return true
		})
	}
	setAside("the data is replaced", func(*promise) bool { return u.Rewrites })
	setAside("its contract changes", u.changesContractOf)
	touched := rest.touchedBy(t.tx.Data.Snapshot(), t.tx.Changes())
	setAside("one of its objects changes", func(r *promise) bool { return touched[r] })
	if u.Enforced && len(rest) > 0 {
		broken, err := t.violating(rest, u.To)
		if err != nil {
			return nil, fault.Interrupted(err)
		}
		setAside("its change would break the new shapes", func(r *promise) bool { return broken[r] })
		rival, err := rest.overlap(t.tx.Context, u.To, t.tx.Data.Snapshot())
		if err != nil {
			return nil, err
		}
		setAside("the new shapes make it depend on another request", func(r *promise) bool { return r == rival })
	}
	_, err = t.updateEntailed(rest, u.To)
	return found, fault.Interrupted(err)
}

func (u Upgrade) changesContractOf(r *promise) bool {
	switch {
	case u.From == nil:
		return false
	case r.Action != "":
		return u.From.Contracts.Changed(u.To.Contracts, r.Action)
	}
	for _, contract := range u.From.Contracts.All() { // Format 1 did not record the action.
		if u.From.Contracts.Changed(u.To.Contracts, contract.Name) {
			return true
		}
	}
	return false
}

// touchedBy returns the reservations of whose objects some changes alter a triple.
func (all Set) touchedBy(after *graph.Snapshot, changes []*graph.Changes) map[*promise]bool {
	byID, touched := make(map[graph.ID]*promise, len(all)), map[*promise]bool{}
	for _, r := range all {
		for node := range r.objects {
			if id, known := after.Lookup(node); known {
				byID[id] = r
			}
		}
	}
	for q := range validation.Changed(changes...) {
		if r := byID[q.S]; r != nil {
			touched[r] = true
		}
	}
	return touched
}

// violating returns the promises that would each be refused, by the rules or the shapes, on the state that the
// transaction leaves.
func (t *Table) violating(all Set, s *schema.Schema) (map[*promise]bool, error) {
	broken := map[*promise]bool{}
	for _, r := range all {
		violates, err := Set{r}.violate(t.tx, s, t.tx.Data.Snapshot())
		if known, ok := errors.AsType[*fault.Error](err); ok && !known.Code.Inconclusive() {
			violates = true
		} else if err != nil {
			return nil, err
		}
		broken[r] = violates
	}
	return broken, nil
}
