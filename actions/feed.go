package actions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// AuditEvents returns the next page of the audit events that the actor may read now. after is an event's ID or
// number, or [wire.Now], and stands in for the filter's After.
func (s Session) AuditEvents(ctx context.Context, after string, filter AuditFilter) (wire.EventPage[Entry], error) {
	return inspect(ctx, s, func(t *txn) (page wire.EventPage[Entry], err error) {
		f := t.queryOf(filter)
		if err := f.check(); err != nil {
			return page, err
		}
		return readFeed(t, after, f.Action, f.Limit, func(v *requestReader, entry *Entry, event *Event) (*Entry, error) {
			return v.showEntry(&f, entry, event), nil
		})
	})
}

// RequestEvents is [Session.AuditEvents] for the events that made or changed a request which the actor may read
// now. The filter's State is the one that the event left, and its Cursor is not used.
func (s Session) RequestEvents(ctx context.Context, after string, f RequestFilter) (wire.EventPage[wire.RequestEvent], error) {
	return inspect(ctx, s, func(t *txn) (page wire.EventPage[wire.RequestEvent], err error) {
		if err := checkState(f.State); err != nil {
			return page, err
		}
		object := cmp.Or(t.canonicalID(f.Object), f.Object)
		return readFeed(t, after, f.Action, f.Limit, func(v *requestReader, _ *Entry, e *Event) (*wire.RequestEvent, error) {
			if !e.ChangesRequest() || !matches(f.State, e.State) || !matches(f.Action, e.Action) || !matches(f.Actor, e.Requester) {
				return nil, nil
			}
			r, err := t.record(e.Request)
			if err != nil || !v.sees(r) {
				return nil, err
			}
			if request := v.show(r); concerns(request, object) {
				return &wire.RequestEvent{Time: e.Time, Kind: e.Kind, State: e.State, Request: request}, nil
			}
			return nil, nil
		})
	})
}

// readFeed returns a page of what show makes of the events after one. show leaves an event out with nil.
func readFeed[T any](t *txn, after, action string, limit int, show func(*requestReader, *Entry, *Event) (*T, error)) (page wire.EventPage[T], err error) {
	first, next, badPlace := t.findEvent(after)
	limit, badLimit := pageSize(limit)
	v, err := t.reader()
	if err = cmp.Or(badPlace, badLimit, err); err != nil {
		return page, err
	}
	page = wire.EventPage[T]{Events: []wire.FeedEvent[T]{}, Next: next}
	for sequence := first + 1; sequence <= min(t.ledger.Events, first+maxExamined) && len(page.Events) < limit; sequence++ {
		entry, event, err := t.entry(sequence)
		if err = cmp.Or(err, t.Context().Err()); err != nil {
			return page, err
		}
		page.Next = eventID(sequence, entry)
		if shown, err := show(v, entry, &event); err != nil {
			return page, err
		} else if shown != nil {
			page.Events = append(page.Events, wire.FeedEvent[T]{ID: page.Next, Data: *shown})
		}
	}
	if after == wire.Now || after == "" && len(page.Events) == 0 && t.ledger.Events <= maxExamined {
		err = t.checkAction(action)
	}
	return page, err
}

// eventID has a part of the hash, since a restored or recreated dataset gives the same numbers to other events.
func eventID(sequence uint64, entry *Entry) string {
	return fmt.Sprintf("%d-%.12s", sequence, entry.Hash)
}

// findEvent returns the number and the ID of a place in the log. The place before the first event is 0.
func (t *txn) findEvent(place string) (sequence uint64, id string, err error) {
	digits, _, isID := strings.Cut(cmp.Or(place, "0"), "-")
	if place == wire.Now {
		sequence = t.ledger.Events
	} else if sequence, err = strconv.ParseUint(digits, 10, 64); err != nil {
		return 0, "", fault.New(fault.InvalidArguments, "after must be the ID or number of an event, or %s, not %q", wire.Now, rdf.Excerpt(place))
	}
	id = "0"
	if sequence > 0 && sequence <= t.ledger.Events {
		entry, _, err := t.entry(sequence)
		if err != nil {
			return 0, "", err
		}
		id = eventID(sequence, entry)
	}
	if sequence > t.ledger.Events || isID && id != place {
		return 0, "", fault.New(fault.NotFound, "the audit log has no event %q: the dataset may have been restored or made anew", rdf.Excerpt(place))
	}
	return sequence, id, nil
}

// AwaitEvent returns once the audit log has an event after the one with an ID, whoever may read it.
func (s Session) AwaitEvent(ctx context.Context, after string) error {
	local := dataset.WithFreshness(ctx, dataset.Freshness{Local: true})
	for {
		watch, err := s.dataset.Watch()
		if err != nil {
			return err
		}
		found, err := inspect(local, s, func(t *txn) (bool, error) {
			sequence, _, err := t.findEvent(after)
			return sequence < t.ledger.Events, err
		})
		if found || err != nil {
			return err
		}
		schedule.Pause(ctx)
		select {
		case <-watch.Applied:
		case <-ctx.Done():
			return fault.Interrupted(ctx.Err())
		}
	}
}
