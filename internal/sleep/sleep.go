// Package sleep pauses under a context.
package sleep

import (
	"context"
	"time"

	"github.com/onticdb/ontic/internal/schedule"
)

// For waits for d and reports true, or reports false as soon as ctx ends.
func For(ctx context.Context, d time.Duration) bool {
	schedule.Pause(ctx)
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
