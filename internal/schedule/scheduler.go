package schedule

import (
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"
)

const (
	// allowance is how long a task may run without a slot. It covers a point read or a small write.
	allowance = 500 * time.Microsecond
	// timeSlice is how long a task keeps a slot that another wants.
	timeSlice = 2 * time.Millisecond
	// grace is how long after its slice a task that has not yielded loses its slot.
	grace = 5 * time.Millisecond
)

// A Scheduler hands out slots by start-time fair queueing among actors, and in turn among the tasks of
// one actor. It is safe for concurrent use.
type Scheduler struct {
	now func() time.Duration
	// hasIdleCore tells whether tasks that have not yielded for long are blocked, rather than busy.
	hasIdleCore func() bool
	// later has reclaim called after the grace period.
	later func()

	mu       sync.Mutex
	slots    int
	spare    spare
	accounts map[string]*account
	queued   []*account // those with waiting tasks
	running  []*Task
	overdue  []*Task
	// floor is the least usage with which an actor joins the queue, so that idleness earns no credit.
	floor    time.Duration
	watching bool
	stats    Stats
}

// An account is an actor that has tasks.
type account struct {
	tasks   int
	usage   time.Duration // of slots
	active  int           // tasks that are running or overdue
	allowed bool          // One of its tasks is running on its allowance.
	// queues hold the waiting tasks that have never had a slot, and the others. The two take turns, so
	// that a quick request does not wait behind all the actor's slow ones, and cannot starve them either.
	queues [2][]*Task
	turn   int
}

// Stats is what a scheduler has done so far, and is doing.
type Stats struct {
	Slots, Running, Waiting int
	// Waits counts the times that a task found no free slot, and Waited adds up how long they lasted.
	Waits  uint64
	Waited time.Duration
}

// DefaultSlots is one for each core, as far as that leaves the Go runtime a processor. Without an idle
// one it looks at the network only every 10 ms.
func DefaultSlots() int { return max(1, min(runtime.GOMAXPROCS(0)-1, runtime.NumCPU())) }

// New returns a scheduler with so many slots.
func New(slots int) *Scheduler {
	began := time.Now()
	s := &Scheduler{
		slots: slots, accounts: map[string]*account{},
		now: func() time.Duration { return time.Since(began) },
	}
	s.hasIdleCore = func() bool {
		busy := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}}
		metrics.Read(busy)
		return int(busy[0].Value.Uint64())-1 < s.slots // One is the caller.
	}
	s.later = func() { time.AfterFunc(grace, s.reclaim) }
	return s
}

// Stats returns the scheduler's figures.
func (s *Scheduler) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Slots, stats.Running = s.slots, len(s.running)
	return stats
}

// await returns when a task may run, or ctx has ended.
func (s *Scheduler) await(ctx context.Context, t *Task) {
	if granted := s.request(t); granted != nil {
		select {
		case <-granted:
		case <-ctx.Done():
			s.stop(t, paused)
		}
	}
}

// request returns nil if a task may run at once, and otherwise a channel that is closed when it may.
func (s *Scheduler) request(t *Task) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if t.state == waiting || now < time.Duration(t.until.Load()) { // Another goroutine of the task came first.
		return t.granted
	}
	s.leaveLocked(t, now)
	a := s.accountLocked(t)
	if t.free > 0 && !a.allowed {
		a.allowed, t.state = true, allowed
		t.until.Store(int64(now + t.free))
	} else {
		s.enqueueLocked(t)
	}
	s.dispatchLocked(now)
	if t.state != waiting {
		return nil
	}
	s.stats.Waits++
	s.preemptLocked(a, now)
	t.granted = make(chan struct{})
	return t.granted
}

// stop pauses or ends a task.
func (s *Scheduler) stop(t *Task, next state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.state == ended {
		return
	}
	if t.state != paused {
		now := s.now()
		s.leaveLocked(t, now)
		s.dispatchLocked(now)
	}
	if next != ended {
		return
	}
	t.state = ended
	s.countEndLocked(t)
	t.until.Store(math.MaxInt64)
	if t.account != nil {
		t.account.tasks--
		if t.account.tasks == 0 {
			delete(s.accounts, t.actor)
		}
	}
}

func (s *Scheduler) accountLocked(t *Task) *account {
	if t.account == nil {
		if s.accounts[t.actor] == nil {
			s.accounts[t.actor] = &account{}
		}
		t.account = s.accounts[t.actor]
		t.account.tasks++
	}
	return t.account
}

// leaveLocked takes a task out of its state, charges it for that, and leaves it paused.
func (s *Scheduler) leaveLocked(t *Task, now time.Duration) {
	a, spent := t.account, now-t.since
	switch t.state {
	case allowed:
		a.allowed, t.free = false, t.free-spent
	case running, overdue:
		a.active, a.usage, t.free = a.active-1, a.usage+spent, t.free-spent
		s.running, s.overdue = without(s.running, t), without(s.overdue, t)
		if spent >= timeSlice {
			s.countSliceLocked(t)
		}
	case waiting:
		s.stats.Waiting, s.stats.Waited = s.stats.Waiting-1, s.stats.Waited+spent
		*t.queue() = without(*t.queue(), t)
		if !a.hasWaiting() {
			s.queued = without(s.queued, a)
		}
		if t.granted != nil {
			close(t.granted)
		}
	case paused, ended:
	}
	t.state, t.since, t.granted = paused, now, nil
	t.until.Store(0)
}

func (s *Scheduler) enqueueLocked(t *Task) {
	a := t.account
	if !a.hasWaiting() {
		a.usage, s.queued = max(a.usage, s.floor), append(s.queued, a)
	}
	t.state, *t.queue() = waiting, append(*t.queue(), t)
	s.stats.Waiting++
}

// dispatchLocked gives each free slot to the waiting actor with the least usage.
func (s *Scheduler) dispatchLocked(now time.Duration) {
	for len(s.running) < s.slots {
		var next *account
		for _, a := range s.queued {
			if a.active < s.slots && (next == nil || a.usage < next.usage) {
				next = a
			}
		}
		if next == nil {
			break
		}
		t := next.nextInTurn()
		s.leaveLocked(t, now)
		s.floor, s.running = max(s.floor, next.usage), append(s.running, t)
		next.active++
		t.state, t.sliced = running, true
		t.until.Store(int64(now + timeSlice))
	}
	if len(s.queued) > 0 && !s.watching {
		s.watching = true
		s.later()
	}
}

// preemptLocked cuts short one slice of an actor who has had more than one who waits. Otherwise work
// that pauses often, such as an upload, would sit out a whole slice each time.
func (s *Scheduler) preemptLocked(waiter *account, now time.Duration) {
	for _, t := range s.running {
		if t.account != waiter && t.account.usage+now-t.since > waiter.usage && t.until.Swap(0) != 0 {
			return
		}
	}
}

// reclaim takes the slots of tasks that do not yield, so that no step without a Yield and no wait
// without a Pause can stall other actors. Such a task still counts against its own actor, who could
// otherwise fill the machine with them, unless an idle core shows that it is only blocked.
func (s *Scheduler) reclaim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if len(s.overdue) > 0 && s.hasIdleCore() {
		for len(s.overdue) > 0 {
			s.leaveLocked(s.overdue[0], now)
		}
	}
	s.running = slices.DeleteFunc(s.running, func(t *Task) bool {
		if now-t.since > timeSlice+grace {
			t.state, s.overdue = overdue, append(s.overdue, t)
			t.until.Store(0)
		}
		return t.state == overdue
	})
	s.watching = false
	s.dispatchLocked(now)
}

func (t *Task) queue() *[]*Task {
	if t.sliced {
		return &t.account.queues[1]
	}
	return &t.account.queues[0]
}

func (a *account) hasWaiting() bool { return len(a.queues[0])+len(a.queues[1]) > 0 }

func (a *account) nextInTurn() *Task {
	if len(a.queues[1-a.turn]) > 0 {
		a.turn = 1 - a.turn
	}
	return a.queues[a.turn][0]
}

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
