// Package schedule shares the cores fairly among actors, and keeps slow work from taking the
// processors that Raft and short requests need.
//
// Each request is a [Task], which travels in its context. Work calls [Yield] wherever it would ask
// whether the context has ended. One task of each actor at a time may run for a moment without a
// slot. Any other needs one of the [Scheduler]'s few slots, which go in short time slices to the actor
// that has had the least of them.
//
// Work that is about to wait for anything else, such as a client, another server or the writer, calls
// [Pause]. Work that others wait for runs under [Exempt]. Under a context without a task, all these
// functions do nothing.
package schedule

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// A Task is the work of one request on one goroutine, and the context of that work. Goroutines may
// share one safely, but then share its slot: see [Fork].
type Task struct {
	context.Context
	scheduler *Scheduler
	actor     string
	// until is the time up to which Yield need not ask the scheduler.
	until atomic.Int64

	// The scheduler's mutex guards the rest.
	state       state
	account     *account      // nil before the first Yield
	since       time.Duration // when the state began
	free        time.Duration // what is left of the allowance
	sliced      bool          // It has had a slot before.
	wholeSlices int
	granted     chan struct{} // closed when it stops waiting
}

type state uint8

const (
	paused  state = iota
	allowed       // running on its allowance
	waiting
	running // in a slot
	overdue // It lost its slot by not yielding, and may be running still.
	ended
)

type taskKey struct{}

// Start returns a task in an actor's name. The caller must End it.
func (s *Scheduler) Start(ctx context.Context, actor string) *Task {
	return &Task{Context: ctx, scheduler: s, actor: actor, free: allowance}
}

// Value makes the task part of every context that is derived from it.
func (t *Task) Value(key any) any {
	if key == (taskKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// End gives up the task's slot for good. Work that outlives it is no longer scheduled.
func (t *Task) End() { t.scheduler.stop(t, ended) }

// From returns the task of a context, or nil. It is for loops that yield too often to look it up.
func From(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// Yield waits until it is the turn of the context's task, and returns the context's error. Call it at
// least every millisecond of work, and never while holding a lock that other requests need.
func Yield(ctx context.Context) error { return From(ctx).Yield(ctx) }

// Yield is the function of that name, for the task that [From] has returned.
func (t *Task) Yield(ctx context.Context) error {
	if t != nil && t.scheduler.now() >= time.Duration(t.until.Load()) {
		t.scheduler.await(ctx, t)
	}
	return ctx.Err()
}

// Due reports whether the task has been told to yield. It reads no clock, and so suits steps that
// mostly take nanoseconds but may take long. The task may be nil.
func (t *Task) Due() bool { return t != nil && t.until.Load() == 0 }

// Pause gives up the slot of the context's task until its next [Yield].
func Pause(ctx context.Context) {
	if t := From(ctx); t != nil {
		t.scheduler.stop(t, paused)
	}
}

// Exempt returns a context under which work never waits for a slot.
func Exempt(ctx context.Context) context.Context {
	if From(ctx) == nil {
		return ctx
	}
	return context.WithValue(ctx, taskKey{}, (*Task)(nil))
}

// IdleSlots returns how many more goroutines the context's work could use without making any other wait.
func IdleSlots(ctx context.Context) int {
	t := From(ctx)
	if t == nil {
		return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) - 1
	}
	return t.scheduler.idleSlots()
}

// Fork returns the context for one more goroutine of the same work, which needs a slot of its own and
// calls end when it has finished. Whoever waits for it must [Pause] first.
func Fork(ctx context.Context) (_ context.Context, end func()) {
	parent := From(ctx)
	if parent == nil {
		return ctx, func() {}
	}
	t := &Task{Context: ctx, scheduler: parent.scheduler, actor: parent.actor}
	return t, t.End
}
