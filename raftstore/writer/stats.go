package writer

import (
	"sync/atomic"
	"time"
)

// Stats is what a writer has done since it started.
type Stats struct {
	// Waiting is the number of jobs that wait for a turn now.
	Waiting int
	// Turns counts the turns that were given, and Waited adds up how long the jobs waited for them.
	Turns  uint64
	Waited time.Duration
	// Outside counts the evaluations outside the writer. Conflicts counts those that were needed
	// because of what others had committed since the last.
	Outside, Conflicts uint64
	// Held counts the times that a job had to wait for a slower one's claim.
	Held uint64
}

type counters struct {
	jobs, turns, outside, conflicts, held atomic.Uint64
	waited                                atomic.Int64
}

// Stats returns the writer's figures.
func (w *Writer) Stats() Stats {
	return Stats{
		Waiting: w.queue.len(), Turns: w.stats.turns.Load(), Waited: time.Duration(w.stats.waited.Load()),
		Outside: w.stats.outside.Load(), Conflicts: w.stats.conflicts.Load(), Held: w.stats.held.Load(),
	}
}
