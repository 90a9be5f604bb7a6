package webhooks

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	// roundInterval is the least time between two rounds, and so between two commits of a cursor.
	roundInterval = 50 * time.Millisecond
	// retryInterval is the pause after the dataset could not be read or written.
	retryInterval = time.Second
	// storeTimeout keeps a dataset that takes no writes from holding up the deliveries, or a shutdown.
	storeTimeout = 2 * time.Second
	// maxRead bounds the audit events that a round reads. It is also how many unwanted ones are worth a commit.
	maxRead = 5000

	actor = "ontic"
)

// A sender delivers one dataset's events to one receiver, while this node leads the dataset. It sleeps until
// the dataset changes or a try is due.
type sender struct {
	dataset  *dataset.Dataset
	receiver *receiver
	progress
	// shown is what the status knows of the progress, or nil.
	shown atomic.Pointer[snapshot]
}

// progress is how far a sender has come from a stored cursor. The zero value has none.
type progress struct {
	stored []byte
	// The events up to after have been read, and those that are still to be delivered are in pending.
	after   uint64
	pending queue
	// unstored weighs what has been done since the cursor was stored, in unwanted events.
	unstored int
}

func (s *sender) run(ctx context.Context) {
	for running := ctx.Err() == nil; running; running = sleep.For(ctx, roundInterval) {
		watch, err := s.dataset.Watch()
		var due <-chan time.Time
		if watch.Leads {
			due, err = s.round(ctx)
		} else if err == nil {
			s.progress = progress{}
			s.shown.Store(nil)
		}
		if err != nil {
			due = time.After(retryInterval)
			if ctx.Err() == nil && !fault.Is(err, fault.Unavailable) {
				s.receiver.warnings.Do(func() {
					s.receiver.log.Warn("a webhook's place in the audit log was not read or stored", "dataset", s.dataset.Name(), "error", err)
				})
			}
		}
		select {
		case <-watch.Applied:
		case <-watch.Elected:
		case <-due:
		case <-ctx.Done():
		}
	}
	if len(s.pending) > 0 { // The server is stopping, or the dataset has been dropped or moved.
		s.receiver.log.Warn("deliveries end here with events pending", "dataset", s.dataset.Name(), "pending", len(s.pending))
	}
}

// round reads new events, tries those that are due and stores the cursor. Its channel, unless it is nil, tells
// when there is more to do. What this replica has yet to apply brings on another round too.
func (s *sender) round(ctx context.Context) (_ <-chan time.Time, err error) {
	defer damage.Guard(&err)()
	var last uint64
	err = s.dataset.Inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), func(tx *dataset.Tx) (err error) {
		last, err = s.read(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.show()
	before := len(s.pending)
	if s.pending = s.pending.send(ctx, s.receiver); len(s.pending) < before {
		s.unstored += maxRead
	}
	if s.unstored >= maxRead {
		err = s.store(ctx)
	}
	s.show()
	switch {
	case s.after < last && len(s.pending) < maxPending:
		return time.After(0), err
	case len(s.pending) > 0:
		return time.After(time.Until(s.pending.due(s.receiver))), err
	default:
		return nil, err
	}
}

// read fills the queue, and returns the number of the log's last event if the webhook has a cursor.
func (s *sender) read(tx *dataset.Tx) (last uint64, err error) {
	record, err := tx.Get(cursorKeys + s.receiver.Name)
	if err == nil && !bytes.Equal(record, s.stored) { // It is new, has been discarded, or another leader has moved it.
		s.progress, err = s.load(tx, record)
	}
	if err != nil || s.stored == nil {
		return 0, err
	}
	last, err = actions.LastEvent(tx)
	for end := min(last, s.after+maxRead); err == nil && s.after < end && len(s.pending) < maxPending; {
		if s.pending, err = s.enqueue(s.pending, tx, s.after+1); err == nil {
			s.after, s.unstored = s.after+1, s.unstored+1
		}
	}
	return last, err
}

func (s *sender) load(tx *dataset.Tx, record []byte) (p progress, _ error) {
	if record == nil {
		return p, nil
	}
	c, err := decodeCursor(record)
	for i := 0; err == nil && i < len(c.Pending); i++ {
		p.pending, err = s.enqueue(p.pending, tx, c.Pending[i])
	}
	if err != nil {
		return progress{}, err
	}
	p.stored, p.after = slices.Clone(record), c.After
	return p, nil
}

// enqueue adds an event to a queue, if the receiver wants it.
func (s *sender) enqueue(q queue, tx *dataset.Tx, sequence uint64) (queue, error) {
	event, err := actions.EventAt(tx, sequence)
	if m := messageOf(s.dataset.Name(), &event); err == nil && m.Type != "" && s.receiver.wants(m.Type) {
		q = append(q, &delivery{message: m})
	}
	return q, err
}

// store commits the cursor, unless someone else has changed it. It changes no data, so it is no commit of the
// history. It goes on at a shutdown, so that the next start does not repeat the round.
func (s *sender) store(ctx context.Context) error {
	c := cursor{After: s.after}
	for _, d := range s.pending {
		c.Pending = append(c.Pending, d.Data.Sequence)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	key, expected, record := cursorKeys+s.receiver.Name, s.stored, c.encode()
	err := s.dataset.Control(ctx, actor, func(tx *dataset.Tx) error {
		found, err := tx.Get(key)
		if bytes.Equal(found, expected) {
			tx.Put(key, record)
		}
		return err
	})
	if err == nil {
		s.stored, s.unstored = record, 0
	}
	return err
}
