package actions_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
)

func (s *shop) countsMatchTheList() bool {
	counts, err := s.service.CountRequests(s.t.Context(), s.dataset)
	must(s.t, err)
	maps.DeleteFunc(counts, func(_ actions.State, n uint64) bool { return n == 0 })
	page, err := s.as(admin()).Requests(s.t.Context(), actions.RequestFilter{})
	must(s.t, err)
	listed := map[actions.State]uint64{}
	for _, r := range page.Requests {
		listed[r.State]++
	}
	return maps.Equal(counts, listed)
}

func TestRequestsAreCountedByState(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	s.propose(relabel("p1", "a"), actions.Succeeded)
	s.propose(upgrade("p2", "two_day"), actions.Succeeded)
	approved, rejected := s.propose(upgrade("p3", "next_day"), actions.NeedsApproval), s.propose(upgrade("p4", "next_day"), actions.NeedsApproval)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, approved.ID, ""))
	wantJSON(t, s.countsMatchTheList(), "true")

	// A ledger of format 1 has no counts, and requests change before they have been made.
	s.service.Close()
	must(t, s.dataset.Control(ctx, "", func(tx *dataset.Tx) error {
		var ledger map[string]any
		stored, err := tx.Get("ledger")
		must(t, err)
		must(t, json.Unmarshal(stored, &ledger))
		delete(ledger, "states")
		delete(ledger, "counted")
		tx.Put("ledger", []byte(jsonOf(ledger)))
		return nil
	}))
	s.in(actions.Rejected)(s.as(approver()).Reject(ctx, rejected.ID, ""))
	s.propose(relabel("p5", "a"), actions.Succeeded)
	wantJSON(t, s.countsMatchTheList(), "false")
	s.restart()
	rafttest.Eventually(t, "the earlier requests are counted", s.countsMatchTheList)
}
