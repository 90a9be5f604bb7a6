package actions

import (
	"context"
	"math"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// maxEnded bounds the requests that one commit ends, so that it does not keep the writer for long.
const maxEnded = 64

// An outdatedRequest waits for an approval that the installed ontology would refuse.
type outdatedRequest struct {
	wire.AffectedRequest
	refusal *fault.Error
}

// findOutdated rehearses the waiting requests that were made under earlier versions. It does not ask the
// policy, which may change again before anyone approves. Unless the version may have migrated data, it skips
// the requests for which only the policy is new.
func (t *txn) findOutdated(migrated bool) (found []outdatedRequest, _ error) {
	numbers, err := t.indexed(expiryKeys, afterAnyKey, math.MaxInt)
	if err != nil {
		return nil, err
	}
	slices.Sort(numbers)
	for _, number := range numbers {
		r, err := t.recordAt(number)
		if err != nil {
			return nil, err
		}
		if r.OntologyVersion == t.Version.Number || t.isOverdue(r) || r.ModelHash == t.Contracts.ModelHash() && !migrated {
			continue
		}
		again := *r
		err = (&assessment{txn: t, record: &again}).rehearse(r)
		if refusal := refusalOf(err); refusal != nil {
			if refusal = publicPart(refusal); refusal.Code != fault.VersionSkew && refusal.Code != fault.StaleVersion {
				refusal = fault.New(fault.VersionSkew, "the request would be refused under ontology version %d: %s", t.Version.Number, refusal.Message)
			}
			found = append(found, outdatedRequest{wire.AffectedRequest{ID: r.ID, Action: r.Action, Reason: refusal.Message}, refusal})
		} else if err != nil && !fault.Is(err, fault.Unavailable) { // A reservation in its way says nothing of the version.
			return nil, err
		}
	}
	return found, nil
}

// endOutdatedUnlessInstalling is for versions that came by another way than [Service.Install], and for a
// leader that fell after it installed one.
func (w *supervisor) endOutdatedUnlessInstalling(ctx context.Context) error {
	if !w.installing.TryLock() {
		return nil
	}
	w.installing.Unlock() // Doing the work twice is harmless, and an installation must not wait for it.
	_, err := w.endOutdated(ctx, true)
	return err
}

// endOutdated ends the outdated requests, and returns them. No approval relies on it: each makes the same checks.
func (w *supervisor) endOutdated(ctx context.Context, migrated bool) ([]outdatedRequest, error) {
	var version int
	outdated, err := inspect(ctx, w.Session, func(t *txn) ([]outdatedRequest, error) {
		if !t.ledger.mayHave(NeedsApproval) {
			return nil, nil
		}
		version = t.Version.Number
		return t.findOutdated(migrated)
	})
	for rest := outdated; err == nil && version != 0; {
		batch := rest[:min(len(rest), maxEnded)]
		rest = rest[len(batch):]
		err = inOneCommit(func(t *txn) error { return t.endAll(batch, version, len(rest) == 0) })(ctx, w.Session)
		if len(rest) == 0 {
			break
		}
	}
	return outdated, err
}

func (t *txn) endAll(outdated []outdatedRequest, version int, isLast bool) error {
	if t.Version.Number != version { // The verdicts are outdated themselves, and a sweep will make others.
		return nil
	}
	for _, request := range outdated {
		r, err := t.record(request.ID)
		if err == nil && r.State == NeedsApproval {
			t.endWait(r, Rejected)
			r.Error = request.refusal
			err = t.save(r, KindInvalidation)
		}
		if err != nil {
			return err
		}
	}
	if isLast {
		t.ledger.Checked = version
	}
	return nil
}
