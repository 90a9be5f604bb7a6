package actions

import (
	"context"
	"sync"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	// sweepInterval is the least time between two sweeps of a dataset.
	sweepInterval = 250 * time.Millisecond
	// retryInterval is the pause after a sweep that has failed.
	retryInterval = time.Second
)

// A supervisor keeps the drivers of one dataset, and sweeps it while this node leads it. It sleeps until
// the dataset changes or some work is due.
type supervisor struct {
	Session // the system's
	ctx     context.Context
	wake    chan struct{}
	// followed is the last audit event up to which every executing request has been given a driver.
	followed uint64

	mu      sync.Mutex
	drivers map[string]*driver // by request ID
	// complete is cleared when a request that is older than followed may lack a driver.
	complete bool
	// parked are the requests whose next try the kill switch has stopped.
	parked map[string]bool
	// held counts, by action, the installations that wait for its requests. See install.go.
	held map[string]int
	// unheld is closed and replaced when an installation lets go.
	unheld chan struct{}

	// installing is shared by installations, which end the requests that they outdate themselves.
	installing sync.RWMutex
}

func (s *Service) newSupervisor(ctx context.Context, d *dataset.Dataset) (*supervisor, []func()) {
	w := &supervisor{
		Session: s.asSystem(d), ctx: ctx, wake: make(chan struct{}, 1), unheld: make(chan struct{}),
		drivers: map[string]*driver{}, parked: map[string]bool{}, held: map[string]int{},
	}
	return w, []func(){w.supervise}
}

func (w *supervisor) supervise() {
	for running := w.ctx.Err() == nil; running; running = sleep.For(w.ctx, sweepInterval) {
		w.sweepAndWait()
	}
}

// sweepAndWait returns when there may be more to do.
func (w *supervisor) sweepAndWait() {
	watch, err := w.dataset.Watch()
	var next time.Time
	if watch.Leads {
		next, err = w.sweep()
	} else {
		w.setComplete(false)
	}
	if err != nil {
		next = w.service.config.Clock.Now().Add(retryInterval)
		if w.ctx.Err() == nil && !fault.Is(err, fault.Unavailable) {
			w.service.config.Logger.Warn("the upkeep of action requests failed", "dataset", w.dataset.Name(), "error", err)
		}
	}
	var due <-chan time.Time
	if !next.IsZero() {
		due = time.After(next.Sub(w.service.config.Clock.Now()))
	}
	select {
	case <-watch.Applied:
	case <-watch.Elected:
	case <-due:
	case <-w.wake:
	case <-w.ctx.Done():
	}
}

func (w *supervisor) setComplete(complete bool) (was bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	was, w.complete = w.complete, complete
	return was
}

// knows reports whether a request has a driver, or needs none until the kill switch is reset.
func (w *supervisor) knows(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.drivers[id] != nil || w.parked[id]
}

// drive starts a driver for a request unless it has one. The flow may be left out, at the cost of a
// turn to find it. The channel is closed when the driver ends, or its request is not about to.
func (w *supervisor) drive(id string, flow flowKey, pause time.Duration) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.drivers[id]
	if r == nil {
		r = &driver{supervisor: w, id: id, flow: flow, stopped: make(chan struct{})}
		w.drivers[id] = r
		w.service.dispatcher.run(flow, pause, r.turn)
	}
	return r.stopped
}

// setAwaitable says whether a driver's request is worth waiting for.
func (w *supervisor) setAwaitable(r *driver, awaitable bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-r.stopped:
		if awaitable {
			r.stopped = make(chan struct{})
		}
	default:
		if !awaitable {
			close(r.stopped)
		}
	}
}

// A dismissal is why a driver ends.
type dismissal int

const (
	finished dismissal = iota
	interrupted
	suspended
)

// dismiss ends a driver. Unless it has finished, a later sweep gives its request another.
func (w *supervisor) dismiss(r *driver, why dismissal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-r.stopped:
	default:
		close(r.stopped)
	}
	delete(w.drivers, r.id)
	switch why {
	case finished:
		return
	case interrupted:
		w.complete = false
	case suspended:
		w.parked[r.id] = true
	}
	w.sweepSoon()
}

func (w *supervisor) sweepSoon() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// unpark has the next resume find the requests that the kill switch stopped.
func (w *supervisor) unpark() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.parked) > 0 {
		w.complete = false
		clear(w.parked)
	}
}
