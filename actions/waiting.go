package actions

import (
	"time"

	"github.com/onticdb/ontic/policy"
)

// waiting is what a request keeps while it waits for approval. One from format 1 has none.
type waiting struct {
	// Digest gives its keys among the waitingKeys.
	Digest string `json:"digest"`
	// EscalateAt, unless zero, is when EscalateTo will be called on.
	EscalateAt time.Time `json:"escalateAt,omitzero"`
	EscalateTo string    `json:"escalateTo,omitempty"`
	// Approvers gave the request's Approvals. They are kept so that a later policy can judge them again.
	Approvers []policy.Actor `json:"approvers,omitempty"`
}

// waitingKeysOf returns the keys of an actor's latest waiting request with some arguments, and of anyone's. The
// first is needed because another actor's request cannot always stand in.
func waitingKeysOf(digest, actor string) [2]string {
	return [2]string{waitingKeys + shortDigest(digest, actor), waitingKeys + digest}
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
	if a.Origin == nil {
		for _, key := range waitingKeysOf(a.digest, a.Actor) {
			a.index(key, a.record)
		}
	}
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
		for _, key := range waitingKeysOf(w.Digest, r.Actor) {
			var latest uint64
			if _, err := t.load(key, &latest); err != nil || latest == r.Number {
				t.Put(key, nil)
			}
		}
	}
	r.State, r.Waiting = state, nil
}

// findIdentical returns a waiting request that asks for the same and can still be approved, if the actor can see
// all of it. An enclave's request is never merged, as its own record waits for the verdict.
func (a *assessment) findIdentical() (*record, error) {
	if a.Origin != nil {
		return nil, nil
	}
	var tried uint64
	for _, key := range waitingKeysOf(a.digest, a.Actor) {
		var number uint64
		if found, err := a.load(key, &number); err != nil {
			return nil, err
		} else if !found || number == tried {
			continue
		}
		r, err := a.recordAt(number)
		if err != nil {
			return nil, err
		}
		if stands, err := a.standsIn(r); stands || err != nil {
			return r, err
		}
		tried = number
	}
	return nil, nil
}

// standsIn reports whether approving an earlier request with the same arguments would do what this one asks.
func (a *assessment) standsIn(r *record) (bool, error) {
	if r.State != NeedsApproval || a.isOverdue(r) ||
		r.Actor != a.Actor && (a.contract.UsesActor() || !a.cachedReader.sees(r) || a.cachedReader.show(r).Params == nil) {
		return false, nil
	}
	// The two diffs cannot be compared, as what is minted from the ID or the time differs.
	again := *r
	err := (&assessment{txn: a.txn, record: &again}).reassess(r)
	if refusalOf(err) != nil {
		return false, nil
	}
	return err == nil && again.Decision.Outcome != policy.Deny, err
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
