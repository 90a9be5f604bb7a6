package actions

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

// ReasonAlreadyApproved is why an approver is not offered a second approval of one request.
const ReasonAlreadyApproved = "ALREADY_APPROVED"

// Verbs says of each verb that applies to a request in its present state whether the actor may use it. It logs nothing.
func (s Session) Verbs(ctx context.Context, id string) (wire.RequestVerbs, error) {
	return inspect(ctx, s, func(t *txn) (verbs wire.RequestVerbs, _ error) {
		r, err := t.visibleRecord(id)
		if err != nil {
			return verbs, err
		}
		switch {
		case t.isOverdue(r):
		case r.State == OutcomeUnknown:
			verbs.Settle = new(t.mayReview(r, t.actor, Settle))
		case r.State == NeedsApproval, r.State == Shadow && r.Review == nil:
			verbs.Reject = new(t.mayReview(r, t.actor, Reject))
			t.dropLapsedApprovals(r) // As an approval would. The record is not saved.
			verbs.Approve = new(t.mayReview(r, t.actor, Approve))
			if slices.ContainsFunc(r.Approvals, func(earlier Review) bool { return earlier.Actor == t.actor.ID }) {
				verbs.Approve = &policy.Decision{Outcome: policy.Deny, Reasons: []string{ReasonAlreadyApproved}}
			}
		}
		return verbs, nil
	})
}
