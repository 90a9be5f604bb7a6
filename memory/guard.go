package memory

import (
	"container/list"
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
)

const checkInterval = 10 * time.Millisecond

// A Guard stops work whose need of memory cannot be told in advance, before it ends the process. It
// goes by the live heap, whoever holds that. The oldest work is the last to be stopped, so that
// jobs which fit one at a time do not all fail together. An actor with several jobs loses all but one
// before any other actor loses its only one.
type Guard struct {
	// Past crowded only the oldest job goes on, and past full none does. What lies above is room for
	// garbage, and for what a job allocates before it has stopped.
	crowded, full uint64

	collecting atomic.Bool
	// aloneFrom is the first collection that began after several jobs were last seen.
	aloneFrom uint64
	// evenFrom is the first collection that began after an actor's second job was last stopped.
	evenFrom uint64

	mu   sync.Mutex
	jobs list.List // of *job, oldest first
	// begun has a value if a job may have begun since Run last found none.
	begun chan struct{}
}

type job struct {
	actor string
	stop  context.CancelCauseFunc
	// judgedFrom is the first collection that began after the job did, or 0 until the guard has seen it.
	// An earlier one may count what other jobs have since let go.
	judgedFrom uint64
}

// NewGuard returns a guard for a process that has this many bytes. It acts while [Guard.Run] runs.
func NewGuard(available int64) *Guard {
	return &Guard{crowded: uint64(available / 2), full: uint64(available / 10 * 7), begun: make(chan struct{}, 1)}
}

// Watch returns a context that ends when memory runs short, with a [fault.Error] as its cause. The
// caller calls done when the work has let go of its memory.
func (g *Guard) Watch(ctx context.Context, actor string) (_ context.Context, done func()) {
	ctx, stop := context.WithCancelCause(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	place := g.jobs.PushBack(&job{actor: actor, stop: stop})
	select {
	case g.begun <- struct{}{}:
	default:
	}
	return ctx, func() {
		stop(nil)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.jobs.Remove(place)
	}
}

// Run watches the heap until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	for sleep.For(ctx, checkInterval) {
		if g.check() {
			continue
		}
		select {
		case <-g.begun:
		case <-ctx.Done():
		}
	}
}

// check stops the jobs that must stop, and reports whether any job was running.
func (g *Guard) check() (busy bool) {
	jobs := g.running()
	if len(jobs) == 0 {
		return false
	}
	collections, live := read("/gc/cycles/total:gc-cycles"), read("/gc/heap/live:bytes")
	if len(jobs) > 1 {
		g.aloneFrom = collections + 2
	}
	extra, actors := make([]bool, len(jobs)), map[string]bool{}
	for i, j := range jobs {
		extra[i], actors[j.actor] = actors[j.actor], true
		if extra[i] && j.judgedFrom != 0 && collections >= j.judgedFrom && live > g.crowded {
			g.evenFrom = collections + 2
		}
	}
	for i, j := range jobs {
		mayStop := extra[i] || collections >= g.evenFrom
		switch {
		case j.judgedFrom == 0:
			j.judgedFrom = collections + 2
		case collections < j.judgedFrom:
		case live > g.full && collections >= g.aloneFrom:
			j.stop(fault.New(fault.LimitExceeded, "the request needs more than the server's %s of memory, and changed nothing", humanize.IBytes(g.full)))
		case i > 0 && live > g.crowded && mayStop, live > g.full:
			j.stop(fault.New(fault.Unavailable, "the server is short of memory, so the request was stopped and changed nothing; try again shortly"))
		}
	}
	// Only a collection tells what is live, and the next may be too far off.
	held := read("/memory/classes/heap/objects:bytes")
	if (held > g.full || held > g.crowded && len(jobs) > 1) && g.collecting.CompareAndSwap(false, true) {
		go func() {
			defer g.collecting.Store(false)
			runtime.GC()
		}()
	}
	return true
}

func (g *Guard) running() (jobs []*job) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for place := g.jobs.Front(); place != nil; place = place.Next() {
		jobs = append(jobs, place.Value.(*job))
	}
	return jobs
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
