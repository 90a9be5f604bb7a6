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
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// predecessorCheck names the precondition that fails for an action that follows a refused one.
const predecessorCheck = "predecessor"

// A replay judges one enclave's actions at the core.
type replay struct {
	dataset *dataset.Dataset
	actions *actions.Service
	enclave string
	terms   Terms
	all     map[string]Terms // of every enclave
}

// judge returns an action's fate, and whether it got it just now.
func (r *replay) judge(ctx context.Context, a *localAction) (_ Fate, fresh bool, _ error) {
	if earlier, err := r.fateOf(ctx, a.ID); err != nil {
		return Fate{}, false, err
	} else if earlier != nil {
		return earlier.Fate, false, nil
	}
	v := fateRecord{Fate: a.fate(Refused)}
	request, err := r.propose(ctx, a)
	failure, coded := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		v.updateFrom(request)
	case coded && (failure.Retryable || failure.Code == fault.ActionsSuspended):
		v.Outcome, v.Message = Waiting, failure.Message
		return v.Fate, false, nil
	case !isRefusal(err):
		return Fate{}, false, err
	default:
		var details struct{ Request string }
		_ = json.Unmarshal(failure.Details, &details) // many refusals come before there is a request
		v.Request, v.Code, v.Message = details.Request, failure.Code, failure.Message
	}
	v.Imported = time.Now().UTC()
	// After a crash just here, the idempotency key leads the next import to the same request.
	err = r.dataset.Control(ctx, a.Actor, func(tx *dataset.Tx) error { return store(tx, fateKey(r.enclave, a.ID), v) })
	return v.Fate, true, err
}

// fateOf returns the present fate of an action, or nil if it has not been judged.
func (r *replay) fateOf(ctx context.Context, id string) (v *fateRecord, err error) {
	err = r.dataset.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		v, err = load[fateRecord](tx.Get, fateKey(r.enclave, id))
		return err
	})
	if err != nil || v == nil {
		return nil, err
	}
	return v, v.refresh(ctx, r.dataset, r.actions)
}

// propose replays an action. What the core refuses on its own account is proposed all the same, with
// a guard that fails, so that the audit log has the refusal.
func (r *replay) propose(ctx context.Context, a *localAction) (*actions.Request, error) {
	actor, ungranted := r.terms.grantedActor(a.Actor)
	if ungranted != nil {
		actor = &policy.Actor{ID: "enclave:" + r.enclave}
	}
	p := actions.Proposal{
		Action: a.Action, ObjectID: a.Object, Params: a.Params, AgentVersion: a.AgentVersion,
		IdempotencyKey: fmt.Sprintf("enclave:%x", sha256.Sum256([]byte(fateKey(r.enclave, a.ID)))),
		Origin:         &actions.Origin{Authority: r.enclave, Request: a.ID, Performed: a.Performed, Result: a.Result, Confidence: &a.Confidence},
	}
	var versions map[rdf.Term]uint64
	refusal := cmp.Or(ungranted, r.terms.checkAction(a.Action), r.checkOwnID(ctx, a.ID))
	if refusal == nil {
		versions, refusal = r.coreVersions(ctx, a, &p)
	}
	if refusal != nil && !isRefusal(refusal) {
		return nil, refusal
	}
	guard := func(tx *dataset.Tx) error {
		if refusal != nil {
			return refusal
		}
		return cmp.Or(checkModel(tx, a), checkVersions(tx, versions))
	}
	return r.actions.As(r.dataset, actor).ProposeIf(ctx, p, guard)
}

// checkOwnID refuses an action that has the ID of another site's request. Effects mint IRIs from the
// ID, so with it an enclave could write to the objects that the other request made.
func (r *replay) checkOwnID(ctx context.Context, id string) error {
	taken := fault.New(fault.Forbidden, "the ID %s is that of another site's request", id)
	if _, err := asCore(r.actions, r.dataset).Request(ctx, id); !fault.Is(err, fault.NotFound) {
		return cmp.Or(err, error(taken))
	}
	return r.dataset.Inspect(ctx, func(tx *dataset.Tx) error {
		for enclave := range r.all {
			if v, err := load[fateRecord](tx.Get, fateKey(enclave, id)); err != nil {
				return err
			} else if v != nil && v.Outcome != Refused {
				return taken
			}
		}
		return nil
	})
}

func checkModel(tx *dataset.Tx, a *localAction) error {
	governance, err := tx.Governance()
	if err == nil && governance.Contracts.ModelHash() != a.Model {
		return fault.New(fault.VersionSkew, "the enclave acted under another ontology version than the core's, which is %d", governance.Version.Number)
	}
	return err
}

// coreVersions returns the core's version of each object as the enclave saw it, since the two sides
// count versions apart. It puts the target's in the parameter that the contract has for it.
func (r *replay) coreVersions(ctx context.Context, a *localAction, p *actions.Proposal) (map[rdf.Term]uint64, error) {
	left, err := r.predecessorVersions(ctx, a)
	if err != nil {
		return nil, err
	}
	if a.Source.Dataset != "" && a.Source.Dataset != spaceOf(r.dataset) {
		return nil, fault.New(fault.StaleVersion, "the enclave's data came from an earlier dataset of this name")
	}
	versions := map[rdf.Term]uint64{}
	return versions, r.dataset.Inspect(ctx, func(tx *dataset.Tx) error {
		governance, err := tx.Governance()
		if err := cmp.Or(err, checkModel(tx, a)); err != nil {
			return err
		}
		for id := range a.Follows {
			node, err := governance.Types.Node(id)
			if err == nil && left[id] == 0 {
				left[id], err = tx.ObjectVersionAt(node, a.Source.Commit)
			}
			if err != nil {
				return err
			}
			versions[node] = left[id]
			if slices.Contains(a.Created, id) {
				versions[node] = 0 // the core must not have it either
			}
		}
		contract, err := governance.Contracts.Get(a.Action)
		if err == nil && contract.VersionParam != "" {
			p.Params, err = withVersion(a.Params, contract.VersionParam, left[a.Object])
		}
		return err
	})
}

// predecessorVersions returns the versions that the actions before this one gave to its objects.
func (r *replay) predecessorVersions(ctx context.Context, a *localAction) (map[string]uint64, error) {
	left := map[string]uint64{}
	var undecided error
	for _, id := range slices.Sorted(maps.Keys(a.Follows)) {
		previous := a.Follows[id]
		if previous == "" {
			continue
		}
		switch v, err := r.fateOf(ctx, previous); {
		case err != nil:
			return nil, err
		case v != nil && v.Outcome == Accepted:
			left[id] = v.Versions[id]
		case v != nil && v.Outcome == Refused:
			return nil, fault.New(fault.Precondition(predecessorCheck), "it follows %s of %s, which was refused", v.Action, v.Object)
		default:
			undecided = fault.New(fault.Unavailable, "it follows an action on %.200s that is not decided yet: import again then", id)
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

// checkVersions refuses to overwrite what the enclave has not seen, whatever the contract checks.
func checkVersions(tx *dataset.Tx, versions map[rdf.Term]uint64) error {
	for node, seen := range versions {
		if current, err := tx.ObjectVersion(node); err != nil {
			return err
		} else if current != seen {
			return fault.New(fault.StaleVersion, "the core has changed an object of the action since the enclave's copy was made")
		}
	}
	return nil
}
