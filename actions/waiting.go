package actions

import (
	"maps"
	"time"

	"github.com/onticdb/ontic/policy"
)

// waiting is what a request keeps while it waits for approval. One from format 1 has none.
type waiting struct {
	// Digest is its key among the waitingKeys.
	Digest string `json:"digest"`
	// EscalateAt, unless zero, is when EscalateTo will be called on.
	EscalateAt time.Time `json:"escalateAt,omitzero"`
	EscalateTo string    `json:"escalateTo,omitempty"`
	// Approvers gave the request's Approvals. They are kept so that a later policy can judge them again.
	Approvers []policy.Actor `json:"approvers,omitempty"`
}

// beginWait puts a request up for approval.
func (a *assessment) beginWait() {
	if !a.ledger.mayHave(NeedsApproval) {
		a.ledger.Checked = a.Version.Number
	}
	rule := a.contract.Approval
	a.State, a.Expires, a.Waiting = NeedsApproval, a.Time().Add(rule.Expires), &waiting{Digest: a.digest}
	a.ApproversNeeded = rule.Approvers
	a.index(a.deadlineKey(expiryKeys, a.Expires), a.record)
	a.index(waitingKeys+a.Waiting.Digest, a.record)
	if rule.Escalate != nil {
		a.Waiting.EscalateAt, a.Waiting.EscalateTo = a.Time().Add(rule.Escalate.After), rule.Escalate.To
		a.index(a.deadlineKey(escalationKeys, a.Waiting.EscalateAt), a.record)
	}
}

// endWait takes a request out of the indexes of those that wait, and gives it its next state.
func (t *txn) endWait(r *record, state State) {
	t.Put(r.deadlineKey(expiryKeys, r.Expires), nil)
	if w := r.Waiting; w != nil {
		t.Put(r.deadlineKey(escalationKeys, w.EscalateAt), nil)
		var latest uint64
		if _, err := t.load(waitingKeys+w.Digest, &latest); err != nil || latest == r.Number {
			t.Put(waitingKeys+w.Digest, nil)
		}
	}
	r.State, r.Waiting = state, nil
}

// findIdentical returns a waiting request that asks for the same on the same facts, if the actor can see
// all of that. An enclave's request is never merged, as its own record waits for the verdict.
func (a *assessment) findIdentical() (*record, error) {
	var number uint64
	if a.Origin != nil {
		return nil, nil
	} else if found, err := a.load(waitingKeys+a.digest, &number); err != nil || !found {
		return nil, err
	}
	r, err := a.recordAt(number)
	if err != nil || r.State != NeedsApproval || a.isOverdue(r) || r.Origin != nil || r.ActionVersion != a.ActionVersion ||
		!sameVersions(r.Objects, a.Objects) || !maps.EqualFunc(r.Context, a.Context, sameJSON) {
		return nil, err
	}
	// What is minted from the ID or the time differs, and is the same to an approver. The requester is not.
	if r.Actor != a.Actor && (a.contract.UsesActor() || !a.cachedReader.sees(r) || a.cachedReader.show(r).Params == nil) {
		return nil, nil
	}
	return r, nil
}

// sameVersions compares the objects of two requests, but for those that the requests create.
func sameVersions(a, b []affected) bool {
	existing := func(objects []affected) (some []affected) {
		for _, object := range objects {
			if object.Before > 0 {
				some = append(some, object)
			}
		}
		return some
	}
	return sameSet(existing(a), existing(b))
}

// answerWithIdentical gives a proposal's key to the request that it repeats.
func (t *txn) answerWithIdentical(r *record, p *submission) (*Request, error) {
	t.index(t.idempotencyKeyOf(p.IdempotencyKey), r)
	event := t.eventOf(r, KindDuplicate)
	event.AgentVersion = p.AgentVersion
	if err := t.log(event, nil); err != nil {
		return nil, err
	}
	request, err := t.present(r)
	if err == nil {
		request.Duplicate = true
	}
	return request, err
}

func (t *txn) isOverdue(r *record) bool {
	return r.State == NeedsApproval && !t.Time().Before(r.Expires)
}

func (t *txn) expire(r *record) error {
	t.endWait(r, Expired)
	return t.save(r, KindExpiry)
}

func (t *txn) escalate(r *record) error {
	t.Put(r.deadlineKey(escalationKeys, r.Waiting.EscalateAt), nil)
	if t.isOverdue(r) {
		return nil
	}
	r.EscalatedTo = r.Waiting.EscalateTo
	return t.save(r, KindEscalation)
}
