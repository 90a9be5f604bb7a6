package dataset

import (
	"cmp"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

const (
	defaultRetainedCommits = 100_000
	defaultRetainedSeconds = 7 * 24 * 60 * 60
	defaultRetainedBytes   = 256 << 20

	// maxDropsPerEntry keeps an entry quick to apply when the retention has been cut short.
	maxDropsPerEntry = 4096
)

func checkRetention(r Retention) error {
	if r.Seconds < 0 || r.Bytes < 0 {
		return fault.New(fault.InvalidArguments, "the history's seconds and bytes cannot be negative; to keep none, make its commits -1")
	}
	return nil
}

// keepFromByCount needs no reads, so every batch applies it.
func keepFromByCount(r Retention, oldest, head uint64) uint64 {
	commits := uint64(max(cmp.Or(r.Commits, defaultRetainedCommits), 0))
	return min(head-min(head, commits), oldest+maxDropsPerEntry)
}

// keepFrom returns the oldest commit that should still be readable.
func keepFrom(r Retention, view *raftstore.View, now time.Time) (uint64, error) {
	head := view.Head
	if view.Oldest == head.Number {
		return head.Number, nil
	}
	bytes, seconds := uint64(cmp.Or(r.Bytes, defaultRetainedBytes)), cmp.Or(r.Seconds, defaultRetainedSeconds)
	bySize, err := searchCommits(view, func(c raftstore.Commit) bool {
		return head.TotalBytes-c.TotalBytes <= bytes || c.Number+1 >= head.Number
	})
	if err != nil {
		return 0, err
	}
	recent, err := searchCommits(view, func(c raftstore.Commit) bool {
		return c.Number > 0 && now.Sub(c.Time).Seconds() <= float64(seconds)
	})
	if err != nil {
		return 0, err
	}
	// The commit before the first recent one was the dataset's state when the period began.
	byAge := recent - 1
	return min(max(bySize, byAge, keepFromByCount(r, view.Oldest, head.Number)), view.Oldest+maxDropsPerEntry), nil
}
