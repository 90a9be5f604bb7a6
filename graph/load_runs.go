package graph

import (
	"cmp"
	"context"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/memory/scratch"
)

const (
	// maxMergedRuns is how many runs are merged at once. Each takes a piece of its buffer.
	maxMergedRuns = 256
	heldRunBytes  = 64 << 10
	mergedKeys    = 8192
)

// loadRuns holds a load's sorted runs until their files are written.
type loadRuns struct {
	layer           [sideCount][indexCount]runList
	present, absent runList
}

// start has the runs of a load go to disk as they are made, unless it is small enough for memory.
func (r *loadRuns) start(dir *mapped.Dir, l *Load, base *Snapshot) {
	if dir == nil || !l.HasParts() && base.countIn(base.graphIDs(l.replaced)) <= l.sortedRemovals() {
		return
	}
	for _, list := range r.lists() {
		list.pool = scratch.NewPool(dir.Space())
	}
}

func (r *loadRuns) lists() []*runList {
	lists := []*runList{&r.present, &r.absent}
	for side := range r.layer {
		for x := range r.layer[side] {
			lists = append(lists, &r.layer[side][x])
		}
	}
	return lists
}

func (r *loadRuns) err() (err error) {
	for _, list := range r.lists() {
		err = cmp.Or(err, list.pool.Err())
	}
	return err
}

func (r *loadRuns) close() {
	for _, list := range r.lists() {
		list.close()
	}
}

// A runList is the runs whose union is one run of a file. Each list has its own pool, so that the disk is
// freed index by index.
type runList struct {
	pool *scratch.Pool // nil in memory
	runs []encodedRun
}

// An encodedRun waits for its place in a file.
type encodedRun struct {
	*scratch.Buffer
	stats runStats
}

// add makes a run of the keys that write gives, in order and without repeats.
func (l *runList) add(x index, write func(*runWriter)) {
	buffer := l.pool.Buffer(heldRunBytes)
	writer := newRunWriter(x, buffer.Append, l.pool)
	write(writer)
	if stats := writer.close(); stats.rows > 0 {
		buffer.Flush()
		l.runs = append(l.runs, encodedRun{buffer, stats})
	}
}

func (l *runList) close() {
	l.pool.Close()
	l.runs = nil
}

func (l *runList) rows() (rows int64) {
	for _, r := range l.runs {
		rows += int64(r.stats.rows)
	}
	return rows
}

// write emits the union as one run, and closes the list. It tells advance of each batch of keys.
func (l *runList) write(ctx context.Context, x index, emit func([]byte), advance func(keys int)) (runStats, error) {
	defer l.close()
	for len(l.runs) > maxMergedRuns {
		group := l.runs[:maxMergedRuns]
		l.runs = l.runs[maxMergedRuns:]
		l.add(x, func(w *runWriter) { mergeRuns(ctx, group, w, func(int) {}) })
	}
	var stats runStats
	if len(l.runs) == 1 {
		l.runs[0].Each(emit)
		stats = l.runs[0].stats
	} else if len(l.runs) > 1 {
		writer := newRunWriter(x, emit, l.pool)
		mergeRuns(ctx, l.runs, writer, advance)
		stats = writer.close()
	}
	return stats, cmp.Or(l.pool.Err(), ctx.Err())
}

// mergeRuns decodes and merges on one core while it encodes on another. It stops early if ctx ends.
func mergeRuns(ctx context.Context, runs []encodedRun, out *runWriter, advance func(keys int)) {
	const inFlight = 4
	full, free := make(chan []run.Key, inFlight), make(chan []run.Key, inFlight)
	for range inFlight {
		free <- make([]run.Key, 0, mergedKeys)
	}
	go func() {
		defer close(full)
		scanners := make([]*run.Scanner, len(runs))
		for i, r := range runs {
			scanners[i] = run.NewScanner(r.Buffer, int(r.stats.rows))
		}
		for union := run.NewUnion(scanners); ctx.Err() == nil; {
			keys := union.Next(<-free)
			if len(keys) == 0 {
				return
			}
			full <- keys
		}
	}()
	for keys := range full {
		out.addAll(keys)
		advance(len(keys))
		free <- keys
	}
}
