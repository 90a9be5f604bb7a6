package actions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
)

const maxCommentBytes = 2000

// Approve checks a waiting request again, executes it, and waits a while for the outcome. If a check
// now fails the request ends. On a shadow request it records that the reviewer would have acted.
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
	case r.Review != nil && r.Review.Verb == verb && r.Review.Actor == t.actor.ID:
		return t.answer(r)
	case t.isOverdue(r):
		if err := t.expire(r); err != nil {
			return nil, err
		}
		return nil, committedError{errState(r, "awaiting_approval")}
	case r.State == Shadow && r.Review == nil:
		r.Review = review
		err = t.countShadowReview(r)
	case r.State != NeedsApproval:
		return nil, errState(r, "awaiting_approval")
	case verb == Reject:
		t.Put(r.expiryKey(), nil)
		r.State, r.Review = Rejected, review
	default:
		err = t.approve(r, review)
	}
	if err != nil {
		return nil, err
	}
	if err := t.save(r, KindReview); err != nil {
		return nil, err
	}
	return t.answer(r)
}

func errState(r *record, wanted string) error {
	return withRequest(fault.New(fault.Precondition(wanted), "request %s is not %s: its state is %s",
		r.ID, strings.ReplaceAll(wanted, "_", " "), r.State), r.ID)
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
	review, own := &Review{Verb: verb, Actor: t.actor.ID, Time: t.Time(), Comment: comment}, r.Actor == t.actor.ID
	var decision policy.Decision
	switch {
	case own && verb == Reject && r.State != Shadow:
		return r, review, nil
	case own:
		decision = policy.Decision{Outcome: policy.Deny, Reasons: []string{"OWN_REQUEST"}}
	case t.isAdmin() && (verb != Approve || r.State == Shadow): // Only policy can let an action run.
		return r, review, nil
	default:
		if decision = t.askReview(r, verb); decision.Outcome == policy.Allow {
			return r, review, nil
		}
	}
	forbidden := fault.New(fault.Forbidden, "%s may not %s request %s: %s", t.actor.ID, verb, r.ID, strings.Join(decision.Reasons, ", "))
	if forbidden.Details, err = json.Marshal(decision); err != nil {
		return nil, nil, err
	}
	return nil, nil, t.refuseReview(r, review, &decision, forbidden)
}

func (t *txn) askReview(r *record, verb Verb) policy.Decision {
	// A request can outlive its contract and its params; the policy then has less to go on.
	contract, _ := t.Contracts.Get(r.Action)
	params, _ := contracts.DecodeParams(r.Params)
	facts := t.facts(r, contract, params)
	return t.ask(policy.Approval, t.actor, policy.ApprovalInput(facts, r.Requester, string(verb)))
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
		r.State, r.Refused, r.Error = Rejected, true, publicPart(failure)
	case again.Decision.Outcome == policy.Deny:
		r.State, r.Decision = Denied, again.Decision
	default:
		if err := a.execute(); err != nil {
			return err
		}
		*r = again
	}
	r.Review = review
	t.Put(r.expiryKey(), nil)
	return nil
}

// reassess repeats every check on the present state, and fails unless the request would do just
// what was put up for approval.
func (a *assessment) reassess(approved *record) error {
	if a.Contracts.ModelHash() != a.ModelHash {
		return fault.New(fault.VersionSkew, "the request was made under ontology version %d, and version %d has other shapes or contracts",
			a.OntologyVersion, a.Version.Number)
	}
	params, err := contracts.DecodeParams(a.Params)
	if err != nil {
		return err
	}
	if err := a.checkContract(params); err != nil {
		return err
	}
	if err := a.checkStage(); err != nil {
		return err
	} else if a.Stage == StageShadow {
		return fault.New(fault.ActionsSuspended, "%s is at the stage %s, where nothing is executed", a.Action, a.Stage)
	}
	view, err := a.Visible(&a.Requester)
	if err != nil {
		return err
	}
	if _, err := a.locate(view.Apply(a.Snapshot())); err != nil {
		return err
	} else if a.Object.Version != approved.Object.Version {
		return errStale(a.Object, strconv.FormatUint(approved.Object.Version, 10))
	}
	if err := a.checkFresh(); err != nil {
		return err
	}
	if err := a.decide(); err != nil || a.Decision.Outcome == policy.Deny {
		return err
	}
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

func (t *txn) isOverdue(r *record) bool {
	return r.State == NeedsApproval && !t.Time().Before(r.Expires)
}

func (t *txn) expire(r *record) error {
	t.Put(r.expiryKey(), nil)
	r.State = Expired
	return t.save(r, KindExpiry)
}
