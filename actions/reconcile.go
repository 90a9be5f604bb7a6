package actions

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// The warnings that a bundle can give a request.
const (
	warningPerformed = "the core refused it after its outside calls had been made here, so a person must undo their effect"
	warningWithdrawn = "its evidence, and any change to data that the core has withdrawn from this enclave, are no longer shown"
)

// A Reconciliation brings an enclave's requests, controls and audit log in line with a bundle, in the transaction
// that installs it.
type Reconciliation struct {
	t *txn
	// changed has the records that were stored, since a transaction does not read its own changes.
	changed map[uint64]*record
}

// Reconcile runs a function on a reconciliation, which must be all that the transaction logs.
func (s *Service) Reconcile(tx *dataset.Tx, actor string, run func(*Reconciliation) error) error {
	t, err := s.As(tx.Dataset(), &policy.Actor{ID: cmp.Or(actor, systemActor)}).begin(tx)
	if err != nil {
		return err
	}
	before := t.ledger
	if err := run(&Reconciliation{t, map[uint64]*record{}}); err != nil || t.ledger == before {
		return err
	}
	return t.storeLedger()
}

func (c *Reconciliation) recordAt(number uint64) (*record, error) {
	if r := c.changed[number]; r != nil {
		return r, nil
	}
	return c.t.recordAt(number)
}

// ChangeOf returns the quads that a request removed and added, as far as they are still kept.
func (c *Reconciliation) ChangeOf(id string) (removed, added []rdf.Quad, _ error) {
	r, err := c.t.record(id)
	if err != nil {
		return nil, nil, err
	}
	return loadQuads(r.Removed), loadQuads(r.Added), nil
}

// SetFate shows and logs the core's word on a request that succeeded here. A refusal makes the request rejected.
// A request that this dataset does not have, as it was made after the backup that it came from, is passed over.
func (c *Reconciliation) SetFate(fate wire.Fate) error {
	number := numberOf(fate.ID)
	if number == 0 || number > c.t.ledger.Requests {
		return nil
	}
	r, err := c.recordAt(number)
	if err != nil || r.ID != fate.ID || r.CommitKind == "" {
		return err
	}
	shown := wire.RequestFate{Outcome: fate.Outcome, Request: fate.Request}
	var refusal *fault.Error
	if fate.Outcome != wire.FateRefused {
		shown.Reason = fate.Message
	} else if refusal = fault.New(cmp.Or(fate.Code, fault.Forbidden), "the core refused it, and its change here is undone: %s", fate.Message); r.Erased {
		refusal.Message = erasedMessage
	}
	if shown == *cmp.Or(r.Fate, &wire.RequestFate{Outcome: wire.FateUnjudged}) && orZero(refusal).Code == orZero(r.Error).Code {
		return nil
	}
	r.State, r.Fate, r.Error = Succeeded, &shown, refusal
	r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool { return warning == warningPerformed })
	if refusal != nil {
		r.State = Rejected
		if fate.Performed {
			r.Warnings = append(r.Warnings, warningPerformed)
		}
	}
	c.changed[number] = r
	event := c.t.eventOf(r, KindFate)
	event.Fate = fate.Outcome
	return cmp.Or(c.t.put(r), c.t.log(event, nil))
}

// SetCoreControls replaces the core's stages and suspension, and logs them if they are new.
func (c *Reconciliation) SetCoreControls(core wire.CoreControls) error {
	t := c.t
	own, err := t.ownControls()
	if err != nil {
		return err
	}
	if len(core.Stages) == 0 {
		core.Stages = nil
	}
	if reflect.DeepEqual(&core, cmp.Or(own.Core, &wire.CoreControls{Stage: StageApproved})) {
		return nil
	}
	wasSuspended := inEffect(own).Suspension != nil
	own.Core = &core
	return t.storeControls(own, wasSuspended, Event{Stage: core.Stage, Note: "take the core's stages and kill switch from a bundle"})
}

// Withdraw takes from every request its evidence, and the part of its change that a reader cannot see. A nil reader
// sees nothing. A request that waits for approval keeps its evidence if the reader sees all of its change.
func (c *Reconciliation) Withdraw(reader *policy.Actor) error {
	v, err := c.t.readerFor(reader)
	if err != nil {
		return err
	}
	for number := uint64(1); number <= c.t.ledger.Requests; number++ {
		r, err := c.recordAt(number)
		if err = cmp.Or(err, c.t.Context().Err()); err != nil {
			return err
		}
		var removed, added []rdf.Quad
		if reader != nil {
			removed, added, _ = v.visibleChange(r)
		}
		if whole := len(removed)+len(added) == len(r.Removed)+len(r.Added); whole && (len(r.Context) == 0 || r.State.Open()) {
			continue
		}
		r.Removed, r.Added, r.Context = saveQuads(removed), saveQuads(added), nil
		if !slices.Contains(r.Warnings, warningWithdrawn) {
			r.Warnings = append(r.Warnings, warningWithdrawn)
		}
		c.changed[number] = r
		if err := c.t.store(numbered(requestKeys, number), r); err != nil {
			return err
		}
	}
	return nil
}

// Note logs something else that the bundle has done.
func (c *Reconciliation) Note(text string) error {
	return c.t.log(Event{Kind: KindBundle, Note: text}, nil)
}
