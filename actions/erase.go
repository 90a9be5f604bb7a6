package actions

import (
	"context"
	"time"

	"github.com/onticdb/ontic/policy"
)

// maxErasureLag is how long arguments may outlive their retention, so that they go in few erasures.
const maxErasureLag = time.Hour

const erasedMessage = "the message was erased with the arguments"

// EraseArguments removes the params, results and comments of the events before a time, and those of
// the requests that had ended by then. It returns the number of events. The chain stays whole.
func (s Session) EraseArguments(ctx context.Context, before time.Time) (events int, err error) {
	if now := time.Now(); before.After(now) {
		before = now
	}
	for more := true; more; {
		batch, err := commit(ctx, s, func(t *txn) (erasure, error) { return t.erase(before) })
		if err != nil {
			return events, err
		}
		events, more = events+batch.events, batch.more
	}
	return events, nil
}

type erasure struct {
	events int
	more   bool
}

func (t *txn) erase(before time.Time) (done erasure, err error) {
	if !t.isAdmin() {
		return done, t.refuseForRole(policy.RoleAdmin, Event{Note: "erase arguments"})
	}
	for examined := 0; t.ledger.Erased < t.ledger.Events; examined++ {
		if done.more = examined == maxSweep; done.more {
			break
		}
		entry, event, err := t.entry(t.ledger.Erased + 1)
		if err != nil {
			return done, err
		} else if !event.Time.Before(before) {
			break
		}
		t.ledger.Erased++
		if entry.Arguments == nil {
			continue
		}
		entry.Arguments = nil
		t.Put(numbered(eventKeys, event.Sequence), encodeEntry(entry))
		done.events++
		if err := t.eraseRequest(event); err != nil {
			return done, err
		}
	}
	if done.events == 0 {
		return done, nil
	}
	return done, t.log(Event{Kind: KindErasure, ErasedThrough: t.ledger.Erased}, nil)
}

// eraseRequest clears the request that an event ended. An open one still needs its arguments.
func (t *txn) eraseRequest(event Event) error {
	if event.Request == "" || event.State.Open() {
		return nil
	}
	r, err := t.record(event.Request)
	if err != nil {
		return err
	}
	r.Erased, r.Params, r.Result, r.Context, r.Removed, r.Added = true, nil, nil, nil, nil, nil
	if r.Origin != nil {
		r.Origin.Result = nil
	}
	if r.Error != nil {
		r.Error.Message, r.Error.Details = erasedMessage, nil
	}
	for _, review := range []*Review{r.Review, r.Settlement} {
		if review != nil {
			review.Comment = ""
		}
	}
	for i := range r.Approvals {
		r.Approvals[i].Comment = ""
	}
	return t.store(numbered(requestKeys, r.Number), r)
}

// addErasure notes when retention next wants arguments erased.
func (t *txn) addErasure(a *agenda, controls Controls) error {
	age := time.Duration(controls.KeepArgumentsSeconds) * time.Second
	if age == 0 || t.ledger.Erased == t.ledger.Events {
		return nil
	}
	_, oldest, err := t.entry(t.ledger.Erased + 1)
	if err != nil {
		return err
	}
	before := a.now.Add(-age)
	a.add(oldest.Time.Add(age+min(age/10, maxErasureLag)), func(ctx context.Context, s Session) error {
		_, err := s.EraseArguments(ctx, before)
		return err
	})
	return nil
}
