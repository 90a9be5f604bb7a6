package enclave

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

const (
	// predecessorCheck names the precondition that fails for an action that follows a refused one.
	predecessorCheck = "predecessor"
	followsRefused   = "it follows an action that was refused"
)

// A transactor is a dataset, or a rehearsal on one.
type transactor interface {
	Control(ctx context.Context, actor string, run func(*dataset.Tx) error) error
	Inspect(ctx context.Context, run func(*dataset.Tx) error) error
}

// A replay judges one enclave's actions at the core.
type replay struct {
	core    transactor
	actions *actions.Service
	enclave string
	terms   Terms
	all     map[string]Terms // of every enclave
}

func (s *Service) newReplay(core transactor, service *actions.Service, enclave string) *replay {
	return &replay{core: core, actions: service, enclave: enclave, terms: s.config.Enclaves[enclave], all: s.config.Enclaves}
}

// A waitError drops the transaction of an action that cannot be judged yet, and says why.
type waitError string

func (e waitError) Error() string { return string(e) }

// judge returns an action's fate, and whether it was judged just now. The fate commits with the request, so that
// no crash or backup can have one without the other. An action that must wait is kept.
func (r *replay) judge(ctx context.Context, a *localAction) (fate Fate, fresh bool, _ error) {
	blank := actions.NewReplay()
	err := r.core.Control(ctx, a.Actor, func(tx *dataset.Tx) error {
		v, err := loadFate(tx, r.enclave, a.ID)
		if fresh = err == nil && !v.isJudged(); fresh {
			v, err = r.decide(tx, a, blank, v != nil)
		}
		if err == nil {
			fate = v.Fate
		}
		return err
	})
	if reason, waits := errors.AsType[waitError](err); waits {
		fate, err = r.keepWaiting(ctx, a, string(reason))
		return fate, false, err
	}
	return fate, fresh, err
}

func (r *replay) decide(tx *dataset.Tx, a *localAction, p actions.Replay, waited bool) (*fateRecord, error) {
	request, err := r.propose(tx, a, p)
	if failure, coded := errors.AsType[*fault.Error](err); coded && !tx.Abandoned() && (failure.Retryable || failure.Code == fault.ActionsSuspended) {
		return nil, waitError(failure.Message)
	} else if err != nil {
		return nil, err
	}
	v := &fateRecord{Fate: a.fate(Refused)}
	v.Imported = tx.Time()
	v.updateFrom(request)
	if waited {
		tx.Put(waitingKey(r.enclave, a), nil)
	}
	return v, store(tx, fateKey(r.enclave, a.ID), v)
}

// propose replays an action. What the core refuses on its own account is proposed all the same, with
// that refusal, so that the audit log has it.
func (r *replay) propose(tx *dataset.Tx, a *localAction, p actions.Replay) (*actions.Request, error) {
	actor, ungranted := r.terms.grantedActor(a.Actor)
	if ungranted != nil {
		actor = &policy.Actor{ID: "enclave:" + r.enclave}
	}
	p.Confidence, p.Basis, p.Proposal = a.Confidence, a.Basis, actions.Proposal{
		Action: a.Action, ObjectID: a.Object, Params: a.Params, AgentVersion: a.AgentVersion,
		IdempotencyKey: fmt.Sprintf("enclave:%x", sha256.Sum256([]byte(fateKey(r.enclave, a.ID)))),
		Origin:         &actions.Origin{Authority: r.enclave, Request: a.ID, Performed: a.Performed, Result: a.Result},
	}
	if p.Refusal = cmp.Or(ungranted, r.terms.checkAction(a.Action), r.checkOwnID(tx, a.ID), a.checkWhole()); p.Refusal == nil {
		p.Refusal = r.checkUnchanged(tx, a, &p.Proposal)
	}
	if p.Refusal != nil && !isRefusal(p.Refusal) {
		return nil, p.Refusal
	}
	return r.actions.As(tx.Dataset(), actor).Replay(tx, p)
}

// checkWhole refuses an action that the enclave itself says cannot stand.
func (a *localAction) checkWhole() error {
	switch {
	case a.Undone:
		return fault.New(fault.Precondition(predecessorCheck), followsRefused)
	case a.Erased:
		return fault.New(fault.InvalidArguments, "the core has lost the action, and the enclave has since erased its params")
	default:
		return nil
	}
}

// checkOwnID refuses an action that has the ID of another site's request. Effects mint IRIs from the
// ID, so with it an enclave could write to the objects that the other request made.
func (r *replay) checkOwnID(tx *dataset.Tx, id string) error {
	taken := fault.New(fault.Forbidden, "the ID %s is that of another site's request", id)
	if _, err := actions.RequestIn(tx, id); !fault.Is(err, fault.NotFound) {
		return cmp.Or(err, error(taken))
	}
	for enclave := range r.all {
		if v, err := load[fateRecord](tx.Get, fateKey(enclave, id)); err != nil {
			return err
		} else if v.isJudged() && v.Outcome != Refused {
			return taken
		}
	}
	return nil
}

// checkUnchanged refuses to overwrite what the enclave has not seen, whatever the contract checks. The two sides
// count versions apart, so it puts the core's version of the target in the parameter that the contract has for it.
func (r *replay) checkUnchanged(tx *dataset.Tx, a *localAction, p *actions.Proposal) error {
	left, err := r.predecessorVersions(tx, a)
	if err != nil {
		return err
	}
	if a.Source.Dataset != "" && a.Source.Dataset != spaceOf(tx.Dataset()) {
		return fault.New(fault.StaleVersion, "the enclave's data came from an earlier dataset of this name")
	}
	governance, err := tx.Governance()
	if err := cmp.Or(err, a.Check(tx, a.Action)); err != nil {
		return err
	}
	for id, previous := range a.Follows {
		node, err := governance.Types.Node(id)
		if err != nil {
			return err
		}
		atSource, unread := tx.ObjectVersionAt(node, a.Source.Commit)
		current, err := tx.ObjectVersion(node)
		if err = cmp.Or(unread, err); err != nil {
			return err
		}
		switch {
		case slices.Contains(a.Created, id):
			left[id] = 0 // the core must not have it either
		case previous == "" || left[id] == 0:
			left[id] = max(left[id], atSource)
		}
		if current != left[id] {
			return fault.New(fault.StaleVersion, "the core has changed an object of the action since the enclave's copy was made")
		}
	}
	contract, err := governance.Contracts.Get(a.Action)
	if err == nil && contract.VersionParam != "" {
		p.Params, err = withVersion(a.Params, contract.VersionParam, left[a.Object])
	}
	return err
}

// predecessorVersions returns the versions that the actions before this one gave to its objects.
func (r *replay) predecessorVersions(tx *dataset.Tx, a *localAction) (map[string]uint64, error) {
	left := map[string]uint64{}
	var undecided error
	for _, id := range slices.Sorted(maps.Keys(a.Follows)) {
		previous := cmp.Or(a.Follows[id], a.After[id])
		if previous == "" {
			continue
		}
		switch v, err := loadFate(tx, r.enclave, previous); {
		case err != nil:
			return nil, err
		case v == nil:
			undecided = fault.New(fault.Unavailable, "it follows an action on %.200s that the core has lost, and that the enclave will offer after its next bundle", id)
		case v.Outcome == Accepted:
			left[id] = v.Versions[id]
		case v.Outcome == Refused:
			return nil, fault.New(fault.Precondition(predecessorCheck), "it follows %s of %s, which was refused", v.Action, v.Object)
		default:
			undecided = fault.New(fault.Unavailable, "it follows an action on %.200s that is not decided yet", id)
		}
	}
	return left, undecided
}

func withVersion(params json.RawMessage, name string, version uint64) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(params, &members) != nil || members == nil {
		return nil, fault.New(fault.InvalidArguments, "the params are not a JSON object")
	}
	members[name] = strconv.AppendUint(nil, version, 10)
	return json.Marshal(members)
}
