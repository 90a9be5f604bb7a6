package schedule

import (
	"os"
	"runtime"
	"time"
)

const (
	// A task is slow once it has used this many whole slices. One could be the kernel's doing.
	slowAfterSlices = 2
	// spareLinger is how long the spare processor outlasts the last slow task, as each change stops the world.
	spareLinger = time.Second
)

// A spare is a processor that the Go runtime has only while there are slow tasks, or one that works in parallel.
type spare struct {
	// add changes the number of processors, and returns the number of slots that go with it.
	add func(processors int) (slots int)
	// later has drop called after spareLinger.
	later func()

	on        bool
	slowTasks int
	lastSlow  time.Duration
}

// UseSpareProcessor gives Go one more processor than there are cores while any task is slow. Slow tasks
// can then use every core, and yet a goroutine that wakes finds a thread at once, which the kernel runs
// ahead of the busy ones. At other times the spare would cost small writes a tenth of their rate.
//
// It is for the one scheduler of a process. It does nothing if GOMAXPROCS is set, or under a cgroup's CPU
// limit, where using more would get the whole process throttled.
func (s *Scheduler) UseSpareProcessor() {
	if os.Getenv("GOMAXPROCS") != "" || runtime.GOMAXPROCS(0) != runtime.NumCPU() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spare.add = func(processors int) int {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + processors)
		return DefaultSlots()
	}
	s.spare.later = func() { time.AfterFunc(spareLinger, s.dropSpare) }
}

// countSliceLocked notes that a task has used a whole slice.
func (s *Scheduler) countSliceLocked(t *Task) {
	t.wholeSlices++
	if t.wholeSlices != slowAfterSlices || s.spare.add == nil {
		return
	}
	s.spare.slowTasks++
	s.addSpareLocked()
}

// idleSlots is [IdleSlots]. A task that is alone, and has work for more cores, gets the spare for a while.
func (s *Scheduler) idleSlots() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare.add != nil && len(s.running)+len(s.overdue)+s.stats.Waiting <= 1 {
		s.spare.lastSlow = s.now()
		s.addSpareLocked()
	}
	return s.slots - max(len(s.running)+len(s.overdue), 1) - s.stats.Waiting
}

func (s *Scheduler) addSpareLocked() {
	if !s.spare.on {
		s.spare.on, s.slots = true, s.spare.add(1)
		s.spare.later()
	}
}

// countEndLocked notes that a task has ended.
func (s *Scheduler) countEndLocked(t *Task) {
	if t.wholeSlices >= slowAfterSlices && s.spare.add != nil {
		s.spare.slowTasks--
		s.spare.lastSlow = s.now()
	}
}

func (s *Scheduler) dropSpare() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare.slowTasks > 0 || s.now()-s.spare.lastSlow < spareLinger {
		s.spare.later()
		return
	}
	s.spare.on, s.slots = false, s.spare.add(-1)
}
