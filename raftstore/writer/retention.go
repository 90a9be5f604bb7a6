package writer

import (
	"cmp"
	"errors"
	"time"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

const (
	defaultRetainedCommits = 100_000
	defaultRetainedSeconds = 7 * 24 * 60 * 60
	defaultRetainedBytes   = 256 << 20

	// maxDropsPerEntry keeps an entry quick to apply when the retention has been cut short.
	maxDropsPerEntry = 4096
)

// keepFromByCount needs no reads, so every batch applies it.
func keepFromByCount(r wire.HistoryRetention, oldest, head uint64) uint64 {
	commits := uint64(max(cmp.Or(r.Commits, defaultRetainedCommits), 0))
	return min(head-min(head, commits), oldest+maxDropsPerEntry)
}

// keepFrom returns the oldest commit that should still be readable.
func keepFrom(r wire.HistoryRetention, view *raftstore.View, now time.Time) (uint64, error) {
	head := view.Head
	if view.Oldest == head.Number {
		return head.Number, nil
	}
	bytes, seconds := uint64(cmp.Or(r.Bytes, defaultRetainedBytes)), cmp.Or(r.Seconds, defaultRetainedSeconds)
	bySize, err := view.SearchCommits(func(c raftstore.Commit) bool {
		return head.TotalBytes-c.TotalBytes <= bytes || c.Number+1 >= head.Number
	})
	if err != nil {
		return 0, err
	}
	recent, err := view.SearchCommits(func(c raftstore.Commit) bool {
		return c.Number > 0 && now.Sub(c.Time).Seconds() <= float64(seconds)
	})
	if err != nil {
		return 0, err
	}
	// The commit before the first recent one was the dataset's state when the period began.
	byAge := recent - 1
	return min(max(bySize, byAge, keepFromByCount(r, view.Oldest, head.Number)), view.Oldest+maxDropsPerEntry), nil
}

// The writer looks for what has expired this soon after a change, and at least this often.
const minExpiryInterval, maxExpiryInterval = time.Second, time.Minute

// ExpireSoon tells the writer that the retention may have changed.
func (w *Writer) ExpireSoon() { signal(w.retentionChanged) }

// expire drops what has expired. It returns how long that may wait from now on, unless the channel is
// closed first, as it is when the shard changes. So an idle shard costs next to nothing.
func (w *Writer) expire() (wait time.Duration, changed <-chan struct{}) {
	err := w.dropExpired()
	if err != nil && w.running.Err() == nil {
		w.config.Logger.Warn("old history was not dropped", "shard", w.shard.ID(), "error", err)
	}
	view, stopped := w.shard.View()
	if stopped != nil {
		return maxExpiryInterval, nil
	}
	defer view.Release()
	if err != nil || view.Stages() > 0 {
		return minExpiryInterval, nil
	}
	const checksPerPeriod = 100
	seconds := min(cmp.Or(w.config.Retention().Seconds, defaultRetainedSeconds), defaultRetainedSeconds)
	period := time.Duration(seconds) * time.Second
	return min(max(period/checksPerPeriod, minExpiryInterval), maxExpiryInterval), view.Superseded()
}

// dropExpired drops the history that is past retention, and the stages that no load will finish.
func (w *Writer) dropExpired() error {
	for w.shard.Leads() {
		view, err := w.shard.View()
		if err != nil {
			return err
		}
		batch := &raftstore.Batch{Expire: w.shard.AbandonedStages(view)}
		batch.KeepFrom, err = keepFrom(w.config.Retention(), view, time.Now())
		needed := err == nil && (batch.KeepFrom > view.Oldest || len(batch.Expire) > 0)
		if needed {
			err = w.shard.Propose(w.running, view, batch)
		}
		view.Release()
		if err != nil && !errors.Is(err, raftstore.ErrConflict) || batch.KeepFrom < view.Oldest+maxDropsPerEntry {
			return err
		}
	}
	return nil
}
