package webhooks

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

const maxListed = 100

// A snapshot is a sender's progress from a stored cursor, for other goroutines.
type snapshot struct {
	stored   []byte
	after    uint64
	pending  int
	oldest   time.Time
	failures []wire.WebhookFailure
}

func (s *sender) show() {
	shown := &snapshot{stored: s.stored, after: s.after, pending: len(s.pending)}
	if len(s.pending) > 0 {
		shown.oldest = s.pending[0].Timestamp
	}
	for _, d := range s.pending {
		if d.tries > 0 && len(shown.failures) < maxListed {
			shown.failures = append(shown.failures, wire.WebhookFailure{ID: d.id(), Type: d.Type, Sequence: d.Data.Sequence, Tries: d.tries, Problem: d.problem})
		}
	}
	s.shown.Store(shown)
}

// List returns the status of a dataset's webhooks. Only the leader knows of failures.
func (s *Service) List(ctx context.Context, d *dataset.Dataset) (list []wire.WebhookStatus, err error) {
	senders := s.senders.Of(d)
	err = d.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		list, err = statuses(tx, senders)
		return err
	})
	return list, err
}

func statuses(tx *dataset.Tx, senders []*sender) ([]wire.WebhookStatus, error) {
	records := map[string][]byte{}
	err := tx.Scan(cursorKeys, func(key string, record []byte) error {
		records[strings.TrimPrefix(key, cursorKeys)] = slices.Clone(record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	list := []wire.WebhookStatus{}
	for _, s := range senders {
		status, err := statusOf(tx, s.receiver.Name, records[s.receiver.Name], s.shown.Load())
		if err != nil {
			return nil, err
		}
		list = append(list, status)
		delete(records, status.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		status, err := statusOf(tx, name, records[name], nil)
		if err != nil {
			return nil, err
		}
		status.State = wire.WebhookUnconfigured
		list = append(list, status)
	}
	return list, nil
}

// statusOf goes by the stored cursor, unless a sender has come further from it.
func statusOf(tx *dataset.Tx, name string, record []byte, shown *snapshot) (status wire.WebhookStatus, err error) {
	status = wire.WebhookStatus{Name: name, State: wire.WebhookCurrent, Failures: []wire.WebhookFailure{}}
	if record == nil {
		return status, nil
	}
	if shown == nil || !bytes.Equal(shown.stored, record) {
		if shown, err = storedSnapshot(tx, record); err != nil {
			return status, err
		}
	}
	last, err := actions.LastEvent(tx)
	status.Pending, status.Unread, status.Failures = shown.pending, last-min(shown.after, last), append(status.Failures, shown.failures...)
	if shown.pending > 0 {
		status.LagSeconds = max(time.Since(shown.oldest).Round(time.Millisecond).Seconds(), 0)
	}
	if len(status.Failures) > 0 {
		status.State = wire.WebhookFailing
	} else if status.Pending > 0 || status.Unread > 0 {
		status.State = wire.WebhookSending
	}
	return status, err
}

func storedSnapshot(tx *dataset.Tx, record []byte) (*snapshot, error) {
	c, err := decodeCursor(record)
	var oldest actions.Event
	if err == nil && len(c.Pending) > 0 {
		oldest, err = actions.EventAt(tx, c.Pending[0])
	}
	return &snapshot{after: c.After, pending: len(c.Pending), oldest: oldest.Time}, err
}

// Discard gives up the events that a webhook has not taken, and returns its status before that. If it is
// configured, it goes on with the next event.
func (s *Service) Discard(ctx context.Context, d *dataset.Dataset, actor, name string) (status wire.WebhookStatus, err error) {
	senders := s.senders.Of(d)
	err = d.Control(ctx, actor, func(tx *dataset.Tx) error {
		list, err := statuses(tx, senders)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(list, func(status wire.WebhookStatus) bool { return status.Name == name })
		if i < 0 {
			return fault.New(fault.NotFound, "dataset %q has no webhook %q", d.Name(), rdf.Excerpt(name))
		}
		status = list[i]
		tx.Put(cursorKeys+name, nil)
		return nil
	})
	if err != nil {
		return wire.WebhookStatus{}, err
	}
	s.log.Warn("a webhook's events were discarded", "webhook", name, "dataset", d.Name(), "actor", actor, "pending", status.Pending, "unread", status.Unread)
	return status, nil
}
