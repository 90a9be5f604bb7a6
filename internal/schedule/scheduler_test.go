package schedule

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A simulation is a scheduler whose clock moves only when the test says so.
type simulation struct {
	*Scheduler
	clock time.Duration
	idle  bool
	tasks []*Task
	ran   map[*Task]time.Duration
}

func simulate(slots int) *simulation {
	s := &simulation{Scheduler: New(slots), ran: map[*Task]time.Duration{}}
	s.now, s.hasIdleCore = func() time.Duration { return s.clock }, func() bool { return s.idle }
	s.later = func() {}
	return s
}

func (s *simulation) add(actor string, count int) (added []*Task) {
	for range count {
		t := s.Start(context.Background(), actor)
		s.request(t)
		s.tasks, added = append(s.tasks, t), append(added, t)
	}
	return added
}

// run lets every task that may run do so, and yield after each step.
func (s *simulation) run(span time.Duration) {
	const step = 100 * time.Microsecond
	for end := s.clock + span; s.clock < end; {
		s.clock += step
		var working []*Task
		for _, t := range s.tasks {
			if t.state == running || t.state == allowed {
				working = append(working, t)
			}
		}
		for _, t := range working {
			s.ran[t] += step
			s.request(t)
		}
	}
}

func (s *simulation) total(tasks []*Task) (sum time.Duration) {
	for _, t := range tasks {
		sum += s.ran[t]
	}
	return sum
}

func wantAbout(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if got < want*9/10 || got > want*11/10 {
		t.Errorf("%s ran for %v, want about %v", what, got, want)
	}
}

func wantState(t *testing.T, what string, task *Task, want state) {
	t.Helper()
	if task.state != want {
		t.Errorf("%s is in state %d, want %d", what, task.state, want)
	}
}

func TestActorsShareTheSlotsEqually(t *testing.T) {
	s := simulate(2)
	many := s.add("many", 50)
	s.run(200 * time.Millisecond) // Until each has had a slice, the first ones get more than their share.
	clear(s.ran)
	s.run(time.Second)
	wantAbout(t, "a lone actor", s.total(many), 2*time.Second)
	for _, task := range many {
		wantAbout(t, "one of its tasks", s.ran[task], 2*time.Second/50)
	}

	// What it had while nobody else asked is not held against it.
	clear(s.ran)
	few := s.add("few", 2)
	s.run(time.Second)
	wantAbout(t, "the actor with many tasks", s.total(many), time.Second)
	wantAbout(t, "the actor with few", s.total(few), time.Second)
}

func TestShortWorkDoesNotWaitBehindSlowWork(t *testing.T) {
	s := simulate(2)
	s.add("slow", 100)
	s.run(time.Second + timeSlice/2)
	others, own := s.add("other", 2), s.add("slow", 2)
	wantState(t, "another actor's first task", others[0], allowed)
	s.run(200 * time.Microsecond)
	wantState(t, "its second", others[1], running)
	s.run(4 * timeSlice)
	if s.ran[own[1]] == 0 {
		t.Error("the slow actor's new task has waited behind its old ones")
	}
}

func TestATaskThatDoesNotYieldHoldsUpOnlyItsOwnActor(t *testing.T) {
	s := simulate(1)
	stuck := s.add("stuck", 3) // on its allowance, in the slot, and waiting
	other := s.add("other", 2)[1]
	s.clock += time.Second
	s.reclaim()
	wantState(t, "another actor's task", other, running)
	if !stuck[1].Due() {
		t.Error("the task has not been told to yield")
	}
	other.End()
	s.reclaim()
	wantState(t, "with every core busy, its own actor's task", stuck[2], waiting)
	s.idle = true
	s.reclaim()
	wantState(t, "with an idle core, its own actor's task", stuck[2], running)
}

func TestNoSlotIsLostOrGivenTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := simulate(rapid.IntRange(1, 3).Draw(t, "slots"))
		s.add("a", 1)
		some := func(act func(*Task)) func(*rapid.T) {
			return func(t *rapid.T) { act(s.tasks[rapid.IntRange(0, len(s.tasks)-1).Draw(t, "task")]) }
		}
		t.Repeat(map[string]func(*rapid.T){
			"start": func(t *rapid.T) { s.add(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "actor"), 1) },
			"yield": some(func(task *Task) { s.request(task) }),
			"pause": some(func(task *Task) { Pause(task) }),
			"end":   some((*Task).End),
			"time":  func(t *rapid.T) { s.clock += time.Duration(rapid.IntRange(1, 8000).Draw(t, "µs")) * time.Microsecond },
			"reclaim": func(t *rapid.T) {
				s.idle = rapid.Bool().Draw(t, "idle")
				s.reclaim()
			},
			"": func(t *rapid.T) {
				all, of := map[state]int{}, map[string]map[state]int{"a": {}, "b": {}, "c": {}}
				for _, task := range s.tasks {
					all[task.state]++
					of[task.actor][task.state]++
				}
				if stats := s.Stats(); all[running] > s.slots || stats.Running != all[running] || stats.Waiting != all[waiting] {
					t.Fatalf("%+v for tasks in the states %v", stats, all)
				}
				for actor, own := range of {
					active := own[running] + own[overdue]
					if own[allowed] > 1 || active > s.slots || own[waiting] > 0 && active < s.slots && all[running] < s.slots {
						t.Fatalf("%s has tasks in the states %v, of %v", actor, own, all)
					}
				}
			},
		})
		for _, task := range s.tasks {
			task.End()
		}
		if left := len(s.accounts) + len(s.queued) + len(s.running) + len(s.overdue); left > 0 {
			t.Fatalf("%d entries are left", left)
		}
	})
}

func TestWaitingEndsWithTheContextAndExemptWorkNeverWaits(t *testing.T) {
	s := simulate(1)
	s.add("a", 2)
	ctx, cancel := context.WithCancel(s.Start(t.Context(), "a"))
	if err := Yield(Exempt(ctx)); err != nil {
		t.Error(err)
	}
	yielded := make(chan error)
	go func() { yielded <- Yield(ctx) }()
	for s.Stats().Waiting == 0 {
		time.Sleep(time.Millisecond)
	}
	cancel()
	if err := <-yielded; !errors.Is(err, context.Canceled) || s.Stats().Waiting != 0 {
		t.Errorf("got %v and %+v", err, s.Stats())
	}
}

// The tasks break the rules: they yield under a lock, for which the others wait without a pause.
func TestWorkThatBlocksInItsSlotStillFinishes(t *testing.T) {
	s := New(1)
	s.hasIdleCore = func() bool { return true }
	var lock sync.Mutex
	var finished atomic.Int64
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			task := s.Start(t.Context(), fmt.Sprint(i%2))
			defer task.End()
			ctx, end := Fork(task)
			defer end()
			_ = Yield(ctx)
			lock.Lock()
			defer lock.Unlock()
			Pause(ctx)
			if Yield(ctx) == nil {
				finished.Add(1)
			}
		})
	}
	all.Wait()
	if finished.Load() != 8 {
		t.Errorf("%d finished", finished.Load())
	}
}

func BenchmarkShortRequest(b *testing.B) {
	s := New(1)
	for b.Loop() {
		task := s.Start(b.Context(), "a")
		for range 10 {
			_ = Yield(task)
		}
		Pause(task)
		task.End()
	}
}
