package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

const maxCommentBytes = 2000

// ReasonHiddenChanges denies an approval to an actor who cannot see all that the request changes.
const ReasonHiddenChanges = "HIDDEN_CHANGES"

// Approve checks a waiting request again and, once it has all its approvers, executes it and waits a while for
// the outcome. If a check now fails the request ends. On a shadow request it records that the reviewer would
// have acted.
func (s Session) Approve(ctx context.Context, id, comment string) (*Request, error) {
	return s.commitAndWait(ctx, func(t *txn) (*Request, error) { return t.review(id, Approve, comment) })
}

// Reject ends a waiting request; its requester may do so too. On a shadow request it records that the
// reviewer would not have acted.
func (s Session) Reject(ctx context.Context, id, comment string) (*Request, error) {
	return commit(ctx, s, func(t *txn) (*Request, error) { return t.review(id, Reject, comment) })
}

func (t *txn) review(id string, verb Verb, comment string) (*Request, error) {
	r, review, err := t.beginReview(id, verb, comment)
	switch {
	case err != nil:
		return nil, err
	case t.isOverdue(r):
		if err := t.expire(r); err != nil {
			return nil, err
		}
		return nil, committedError{t.errDecided(r, "awaiting_approval")}
	case r.State == Shadow && r.Review == nil:
		r.Review = review
		err = t.countShadowReview(r)
	case r.State != NeedsApproval:
		return nil, t.errDecided(r, "awaiting_approval")
	case verb == Reject:
		t.endWait(r, Rejected)
		r.Review = review
	default:
		err = t.approve(r, review)
	}
	if err != nil {
		return nil, err
	}
	if err := t.saveReview(r, review); err != nil {
		return nil, err
	}
	return t.answer(r)
}

// saveReview logs a review, also one that leaves the request waiting for more.
func (t *txn) saveReview(r *record, review *Review) error {
	if err := t.put(r); err != nil {
		return err
	}
	reviewed := *r
	reviewed.Review = review
	return t.log(t.eventOf(&reviewed, KindReview), argumentsOf(&reviewed))
}

// errDecided says what has become of a request that a review came too late for.
func (t *txn) errDecided(r *record, wanted string) error {
	shown, err := t.present(r)
	if err != nil {
		return err
	}
	decided, how := wire.Decided{Request: r.ID, State: r.State, Review: cmp.Or(shown.Settlement, shown.Review)}, ""
	if review := decided.Review; review != nil {
		how = fmt.Sprintf("it was %s by %s at %s, and ", pastTense(review.Verb), review.Actor, review.Time.Format(time.RFC3339))
	} else if shown.Error != nil && !r.State.Open() {
		how = shown.Error.Message + "; "
	}
	return withDetails(fault.New(fault.Precondition(wanted), "request %s is not %s: %sits state is %s",
		r.ID, strings.ReplaceAll(wanted, "_", " "), how, r.State), decided)
}

func pastTense(verb Verb) string { return strings.TrimSuffix(string(verb), "e") + "ed" }

func withDetails[T any](refusal *fault.Error, details T) (err error) {
	if refusal.Details, err = json.Marshal(details); err != nil {
		return err
	}
	return refusal
}

// beginReview returns a request to which the actor may apply a verb.
func (t *txn) beginReview(id string, verb Verb, comment string) (*record, *Review, error) {
	if len(comment) > maxCommentBytes {
		return nil, nil, fault.New(fault.InvalidArguments, "a comment may take %d bytes", maxCommentBytes)
	}
	r, err := t.visibleRecord(id)
	if err != nil {
		return nil, nil, err
	}
	review := &Review{Verb: verb, Actor: t.actor.ID, Time: t.Time(), Comment: comment}
	if verb == Approve { // The policy must not refuse this approval for the sake of one that no longer counts.
		t.dropLapsedApprovals(r)
	}
	decision := t.mayReview(r, t.actor, verb)
	if decision.Outcome == policy.Allow {
		return r, review, nil
	}
	why := strings.Join(decision.Reasons, ", ")
	if slices.Contains(decision.Reasons, ReasonHiddenChanges) {
		why += ": part of what it changes is hidden from you, so it needs an approver who sees all of it"
	}
	forbidden := withDetails(fault.New(fault.Forbidden, "%s may not %s request %s: %s", t.actor.ID, verb, r.ID, why), decision)
	return nil, nil, t.refuseReview(r, review, &decision, forbidden)
}

// mayReview decides whether an actor who can read a request may apply a verb to it.
func (t *txn) mayReview(r *record, actor *policy.Actor, verb Verb) policy.Decision {
	switch own := r.Actor == actor.ID; {
	case own && verb == Reject && r.State != Shadow:
		return policy.Decision{Outcome: policy.Allow}
	case own:
		return policy.Decision{Outcome: policy.Deny, Reasons: []string{"OWN_REQUEST"}}
	case actor.HasRole(policy.RoleAdmin) && (verb != Approve || r.State == Shadow): // Only policy can let an action run.
		return policy.Decision{Outcome: policy.Allow}
	}
	decision := t.askReview(r, actor, verb)
	if decision.Outcome == policy.Allow && verb == Approve && r.State == NeedsApproval && !decision.AllowsHiddenChanges {
		if v, err := t.readerFor(actor); err != nil || v.show(r).HiddenChanges {
			decision.Outcome, decision.Reasons = policy.Deny, []string{ReasonHiddenChanges}
		}
	}
	return decision
}

func (t *txn) askReview(r *record, actor *policy.Actor, verb Verb) policy.Decision {
	// A request can outlive its contract and its params; the policy then has less to go on.
	contract, _ := t.Contracts.Get(r.Action)
	params, _ := contracts.DecodeParams(r.Params)
	review := policy.Review{Requester: r.Requester, Verb: string(verb), EscalatedTo: r.EscalatedTo}
	if r.Waiting != nil {
		review.Approvers = r.Waiting.Approvers
	}
	return t.ask(policy.Approval, actor, policy.ApprovalInput(t.facts(r, contract, params), review))
}

// refuseReview logs a review that leaves the request as it was.
func (t *txn) refuseReview(r *record, review *Review, decision *policy.Decision, cause error) error {
	refused := *r
	refused.Error, refused.Review, refused.Decision = refusalOf(cause), review, decision
	if refused.Error == nil {
		return cause
	}
	return cmp.Or(t.log(t.eventOf(&refused, KindRefusal), argumentsOf(&refused)), error(committedError{cause}))
}

func (t *txn) approve(r *record, review *Review) error {
	if i := slices.IndexFunc(r.Approvals, func(earlier Review) bool { return earlier.Actor == review.Actor }); i >= 0 {
		return withDetails(fault.New(fault.Precondition("another_approver"), "%s approved request %s at %s; it has %d of the %d different approvers that it needs",
			review.Actor, r.ID, r.Approvals[i].Time.Format(time.RFC3339), len(r.Approvals), r.ApproversNeeded),
			wire.Decided{Request: r.ID, State: r.State, Review: &r.Approvals[i]})
	}
	again := *r
	a := &assessment{txn: t, record: &again}
	err := a.reassess(r)
	failure := refusalOf(err)
	switch {
	case failure == nil && err != nil:
		return err
	case fault.Is(err, fault.ActionsSuspended), fault.Is(err, fault.StaleSource):
		return t.refuseReview(r, review, nil, err)
	case failure != nil:
		// The details were worded for the requester, and it is the approver who is answered.
		t.endWait(r, Rejected)
		r.Refused, r.Error = true, publicPart(failure)
	case again.Decision.Outcome == policy.Deny:
		t.endWait(r, Denied)
		r.Decision = again.Decision
	case len(r.Approvals)+1 < r.ApproversNeeded:
		r.Approvals, r.Waiting.Approvers = append(r.Approvals, *review), append(r.Waiting.Approvers, *t.actor)
		return nil
	default:
		// The reasons for which it waited stand, even if it would not have to wait now.
		if again.Decision.Outcome != policy.NeedsApproval {
			again.Decision = r.Decision
		}
		t.endWait(&again, Proposed)
		again.Approvals = append(again.Approvals, *review)
		if err := a.execute(); err != nil {
			return err
		}
		*r = again
	}
	r.Review = review
	return nil
}

// dropLapsedApprovals takes back those that the policy would not allow now.
func (t *txn) dropLapsedApprovals(r *record) {
	if r.Waiting == nil {
		return
	}
	approvals, approvers := r.Approvals, r.Waiting.Approvers
	r.Approvals, r.Waiting.Approvers = nil, nil
	for i := range approvers {
		if t.mayReview(r, &approvers[i], Approve).Outcome == policy.Allow {
			r.Approvals, r.Waiting.Approvers = append(r.Approvals, approvals[i]), append(r.Waiting.Approvers, approvers[i])
		} else {
			r.Warnings = append(r.Warnings, "the approval by "+approvers[i].ID+" no longer counts, as the policy would not allow it now")
		}
	}
}

// reassess repeats every check on the present state, and fails unless the request would do just
// what was put up for approval.
func (a *assessment) reassess(approved *record) error {
	if err := a.checkSameContract(); err != nil {
		return err
	}
	if err := a.checkStage(); err != nil {
		return err
	} else if a.Stage == StageShadow {
		return errShadow(a.Action)
	}
	view, err := a.Visible(&a.Requester)
	if err != nil {
		return err
	}
	if err := a.checkSameTarget(view.Apply(a.Snapshot()), approved); err != nil {
		return err
	}
	if err := a.checkFresh(); err != nil {
		return err
	}
	if err := a.decide(); err != nil || a.Decision.Outcome == policy.Deny {
		return err
	}
	return a.checkSameChange(approved)
}

// rehearse is reassess without what can change back: the policy, the controls and the lag of sources.
func (a *assessment) rehearse(approved *record) error {
	for _, check := range []func() error{
		a.checkSameContract, func() error { return a.checkSameTarget(a.Snapshot(), approved) }, a.findFacts, a.draftEffects,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return a.checkSameChange(approved)
}

func (a *assessment) checkSameContract() error {
	if a.ModelHash != a.Contracts.ModelHash() && a.ledger.Checked != a.Version.Number {
		then, err := a.GovernanceOf(a.OntologyVersion)
		if err != nil {
			return err
		} else if then.Contracts.Changed(a.Contracts, a.Action) {
			return fault.New(fault.VersionSkew, "the request was made under ontology version %d, and version %d changes or removes the contract of %s",
				a.OntologyVersion, a.Version.Number, a.Action)
		}
	}
	params, err := contracts.DecodeParams(a.Params)
	if err != nil {
		return err
	}
	return a.checkContract(params)
}

func (a *assessment) checkSameTarget(visible *graph.Snapshot, approved *record) error {
	if _, err := a.locate(visible); err != nil {
		return err
	} else if a.Object.Version != approved.Object.Version {
		return errStale(a.Object, strconv.FormatUint(approved.Object.Version, 10))
	}
	return nil
}

func (a *assessment) checkSameChange(approved *record) error {
	if !sameSet(a.Objects, approved.Objects) || !sameSet(a.Removed, approved.Removed) || !sameSet(a.Added, approved.Added) ||
		!maps.EqualFunc(a.Context, approved.Context, sameJSON) {
		return fault.New(fault.StaleVersion, "the facts or the objects have changed since the request was made; propose it again")
	}
	return nil
}

// sameJSON reports whether two texts differ at most in white space.
func sameJSON(a, b json.RawMessage) bool { return bytes.Equal(compact(a), compact(b)) }

// compact returns JSON as encoding it would leave it, or nil if it is not JSON.
func compact(value json.RawMessage) []byte {
	text, _ := json.Marshal(value)
	return text
}

func sameSet[T comparable](a, b []T) bool {
	members := make(map[T]bool, len(a))
	for _, member := range a {
		members[member] = true
	}
	return len(a) == len(b) && !slices.ContainsFunc(b, func(member T) bool { return !members[member] })
}
