package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestAvailableHeedsGosLimit(t *testing.T) {
	const limit = 48 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	if got := Available(); got != limit {
		t.Errorf("got %d, want %d", got, limit)
	}
}

func TestGuardStopsAnActorsSecondJobBeforeAnothersFirst(t *testing.T) {
	const percent = 1 << 20
	guard := NewGuard(100 * percent)
	first, done := guard.Watch(t.Context(), "busy")
	defer done()
	second, endSecond := guard.Watch(t.Context(), "busy")
	other, done := guard.Watch(t.Context(), "other")
	defer done()
	live := make([]byte, 55*percent)
	judge := func() {
		guard.check()
		runtime.GC()
		runtime.GC()
		guard.check()
	}
	judge()
	if first.Err() != nil || second.Err() == nil || other.Err() != nil {
		t.Errorf("at first: %v, %v, %v", first.Err(), second.Err(), other.Err())
	}
	endSecond()
	judge()
	if first.Err() != nil || other.Err() == nil {
		t.Errorf("when that has not helped: %v, %v", first.Err(), other.Err())
	}
	runtime.KeepAlive(live)
}

func TestGuard(t *testing.T) {
	const percent = 1 << 20
	for _, c := range []struct {
		name          string
		live, garbage int
		want          []fault.Code // of each job, oldest first
	}{
		{"garbage does not count", 10, 90, []fault.Code{"", ""}},
		{"the oldest goes on", 55, 0, []fault.Code{"", fault.Unavailable, fault.Unavailable}},
		{"nobody goes on", 75, 0, []fault.Code{fault.Unavailable, fault.Unavailable}},
		{"one job may have more", 55, 0, []fault.Code{""}},
		{"but not all", 75, 0, []fault.Code{fault.LimitExceeded}},
	} {
		t.Run(c.name, func(t *testing.T) {
			guard := NewGuard(100 * percent)
			_, done := guard.Watch(t.Context(), "")
			done()
			var jobs []context.Context
			for range c.want {
				ctx, done := guard.Watch(t.Context(), "")
				defer done()
				jobs = append(jobs, ctx)
			}
			live := make([]byte, c.live*percent)
			runtime.KeepAlive(make([]byte, c.garbage*percent))
			guard.check()
			runtime.GC()
			runtime.GC()
			guard.check()
			runtime.KeepAlive(live)
			for i, ctx := range jobs {
				if cause := context.Cause(ctx); c.want[i] == "" && cause != nil || c.want[i] != "" && !fault.Is(cause, c.want[i]) {
					t.Errorf("job %d: got %v, want %q", i, cause, c.want[i])
				}
			}
		})
	}
}
