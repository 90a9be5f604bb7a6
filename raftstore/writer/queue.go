package writer

import (
	"slices"
	"sync"
)

// A queue holds the requests that wait for a turn. Urgent ones go first. The others go one for each
// actor in rotation, so that an actor with many makes nobody else wait for more than one.
type queue struct {
	// ready has a value while there may be a request.
	ready chan struct{}

	mu       sync.Mutex
	urgent   actorQueue
	byActor  map[string]*actorQueue
	rotation []*actorQueue // those of byActor, the next first
	size     int
}

type actorQueue struct {
	actor    string
	requests []*request
}

func newQueue() queue {
	return queue{ready: make(chan struct{}, 1), byActor: map[string]*actorQueue{}}
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

func (q *queue) hasUrgent() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.urgent.requests) > 0
}

func (q *queue) add(r *request) {
	q.mu.Lock()
	own := q.queueOfLocked(r)
	if own == nil {
		own = &actorQueue{actor: r.job.Actor}
		q.byActor[own.actor], q.rotation = own, append(q.rotation, own)
	}
	own.requests = append(own.requests, r)
	q.size++
	q.mu.Unlock()
	signal(q.ready)
}

func (q *queue) queueOfLocked(r *request) *actorQueue {
	if r.urgent {
		return &q.urgent
	}
	return q.byActor[r.job.Actor]
}

// take removes and returns the next request, unless there is none or it is not wanted.
func (q *queue) take(wanted func(*request) bool) *request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size == 0 {
		return nil
	}
	from := &q.urgent
	if len(from.requests) == 0 {
		from = q.rotation[0]
	}
	next := from.requests[0]
	if !wanted(next) {
		return nil
	}
	from.requests[0], from.requests = nil, from.requests[1:]
	if !next.urgent {
		q.rotation = q.rotation[1:]
		if len(from.requests) > 0 {
			q.rotation = append(q.rotation, from)
		} else {
			delete(q.byActor, from.actor)
		}
	}
	q.size--
	if q.size > 0 {
		signal(q.ready)
	}
	return next
}

// withdraw removes a request, and reports whether it was still waiting.
func (q *queue) withdraw(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.queueOfLocked(r)
	if own == nil || !slices.Contains(own.requests, r) {
		return false
	}
	own.requests = slices.DeleteFunc(own.requests, func(other *request) bool { return other == r })
	if len(own.requests) == 0 && !r.urgent {
		q.rotation = slices.DeleteFunc(q.rotation, func(other *actorQueue) bool { return other == own })
		delete(q.byActor, own.actor)
	}
	q.size--
	return true
}
