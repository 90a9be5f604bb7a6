package actions

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset"
)

// states has the order in which a ledger stores its counts, so a new state goes at the end.
var states = [...]State{Proposed, Shadow, NeedsApproval, Executing, Succeeded, Failed, OutcomeUnknown, Rejected, Denied, Expired, Compensated}

// States returns every state.
func States() []State { return slices.Clone(states[:]) }

// CountRequests returns how many of a dataset's requests are in each state, as far as this replica
// knows. It reads one record, and waits for no other member.
func (s *Service) CountRequests(ctx context.Context, d *dataset.Dataset) (map[State]uint64, error) {
	return inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), s.asSystem(d), func(t *txn) (map[State]uint64, error) {
		counts := make(map[State]uint64, len(states))
		for i, state := range states {
			counts[state] = t.ledger.States[i]
		}
		return counts, nil
	})
}

// count brings the counts up to date with a request that is new or may have changed its state.
func (l *ledger) count(r *record) {
	switch {
	case r.Number <= l.Counted:
		l.States[slices.Index(states[:], r.storedState)]--
	case r.Number == l.Counted+1:
		l.Counted++
	default:
		return // It is left to countEarlier.
	}
	l.States[slices.Index(states[:], r.State)]++
}

// mayHave is false if no request is in a state.
func (l *ledger) mayHave(state State) bool {
	return l.Counted < l.Requests || l.States[slices.Index(states[:], state)] > 0
}

// countEarlier counts some of the requests that were stored by a version that kept no counts.
func (t *txn) countEarlier() error {
	for range min(maxSweep, t.ledger.Requests-t.ledger.Counted) {
		r, err := t.recordAt(t.ledger.Counted + 1)
		if err != nil {
			return err
		}
		t.ledger.count(r)
	}
	return nil
}
