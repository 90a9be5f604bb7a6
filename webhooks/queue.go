package webhooks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxPending bounds a queue. Later events wait in the audit log.
	maxPending = 1000
	// maxSubjects is how many subjects of one dataset are told of at once.
	maxSubjects = 16
	// patience is how often an event is refused before the later ones of its subject pass it.
	patience = 3
	// roundTime is how long a round starts posts. Then progress is stored, and new events are read.
	roundTime = time.Second
)

// A delivery is a message that its receiver has not taken yet.
type delivery struct {
	message
	tries, refusals int
	due             time.Time
	problem         string
	done            bool
}

func (d *delivery) try(ctx context.Context, r *receiver) {
	a, tried := r.try(ctx, &d.message)
	if !tried {
		return
	}
	limit := maxOutageBackoff
	if !a.unavailable {
		d.refusals, limit = d.refusals+1, maxRefusalBackoff
	}
	d.tries, d.problem, d.done = d.tries+1, a.problem, a.problem == ""
	d.due = time.Now().Add(max(backoff(d.tries, limit), a.retryAfter))
}

func (d *delivery) holdsUpLater() bool { return !d.done && d.refusals < patience }

// A queue is the deliveries of one dataset to one receiver, in the order of their events.
type queue []*delivery

// bySubject returns a queue for each subject. Those that have failed least come first, so that events which
// make the receiver fail cannot use up every try between its pauses.
func (q queue) bySubject() (queues []queue) {
	places := map[subject]int{}
	for _, d := range q {
		place, found := places[d.subject()]
		if !found {
			place, places[d.subject()] = len(queues), len(queues)
			queues = append(queues, nil)
		}
		queues[place] = append(queues[place], d)
	}
	slices.SortStableFunc(queues, func(a, b queue) int { return cmp.Compare(a[0].tries, b[0].tries) })
	return queues
}

// firstDue returns when one subject's queue has something to try.
func (q queue) firstDue() time.Time {
	due := q[0].due
	for i := 1; i < len(q) && !q[i-1].holdsUpLater(); i++ {
		if q[i].due.Before(due) {
			due = q[i].due
		}
	}
	return due
}

// due returns when a queue that is not empty has something to try.
func (q queue) due(r *receiver) time.Time {
	first := slices.MinFunc(q.bySubject(), func(a, b queue) int { return a.firstDue().Compare(b.firstDue()) })
	return later(first.firstDue(), r.pausedUntil())
}

// send makes one round of the tries that are due, and returns what is left.
func (q queue) send(ctx context.Context, r *receiver) queue {
	began := time.Now()
	if r.isPaused() {
		return q
	}
	var posting errgroup.Group
	posting.SetLimit(maxSubjects)
	for _, ofSubject := range q.bySubject() {
		if ofSubject.firstDue().After(began) {
			continue
		}
		// Subjects are admitted here, in order. Were it left to their goroutines, one that makes the receiver
		// fail could get ahead of the others after every pause.
		if time.Since(began) >= roundTime || !r.admit(ctx) {
			break
		}
		posting.Go(func() error {
			defer r.release()
			ofSubject.sendInOrder(ctx, r, began)
			return nil
		})
	}
	_ = posting.Wait()
	return slices.DeleteFunc(q, func(d *delivery) bool { return d.done })
}

// sendInOrder makes the first try that is due of one subject's queue, and more while the round lasts.
func (q queue) sendInOrder(ctx context.Context, r *receiver, began time.Time) {
	for _, d := range q {
		if d.due.After(began) {
			if d.holdsUpLater() {
				return
			}
			continue
		}
		d.try(ctx, r)
		if d.holdsUpLater() || r.isPaused() || time.Since(began) >= roundTime {
			return
		}
	}
}
