package sources

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// A follower keeps one dataset in step with one source, if its package maps that. Its goroutine makes all
// the syncs, so one goes on when the caller who asked for it has gone.
type follower struct {
	service  *Service
	dataset  *dataset.Dataset
	name     string
	location Location
	requests chan request
	ended    chan struct{}
	// merging is shared by the dataset's followers. It is held from a sync's comparison to its commit, since
	// each must see what the others say of its subjects.
	merging  *semaphore.Weighted
	rowsRead atomic.Int64

	// waiting are the requests that the next sync will answer.
	waiting []request
	// settled is what the last sync was judged on, if it changed nothing.
	settled judged
	// backlog has the rows that are held back, as of the last sync that ended well.
	backlog *backlog
	// published says that a publication may have been made, and not dropped since.
	published bool
}

// A request asks for a sync that begins after it.
type request struct {
	wire.SyncRequest
	answer chan<- error
}

// Sync returns once a dataset reflects a source as it is at the call, apart from the rows that are held back.
func (s *Service) Sync(ctx context.Context, d *dataset.Dataset, name string, r wire.SyncRequest) (wire.SourceStatus, error) {
	status, err := s.Status(ctx, d, name)
	if err != nil {
		return status, err
	}
	f := s.followers.Of(d)[name]
	if f == nil {
		return status, stopped(errors.New(status.Problem)).error
	}
	schedule.Pause(ctx)
	answer := make(chan error, 1)
	for requests := f.requests; ; {
		select {
		case requests <- request{r, answer}:
			requests = nil
		case err := <-answer:
			if err != nil {
				return status, err
			}
			return s.Status(ctx, d, name)
		case <-f.ended:
			return status, writer.ErrClosed()
		case <-ctx.Done():
			return status, fault.New(fault.Timeout, "the sync has not ended yet, and goes on (%w)", ctx.Err())
		}
	}
}

func (f *follower) answer(err error) {
	for _, r := range f.waiting {
		r.answer <- err
	}
	f.waiting = nil
}

func (f *follower) interval() time.Duration { return cmp.Or(f.location.Every, defaultInterval) }

// follow syncs when it is asked, when the mapping is new and at intervals, for as long as the dataset is here.
func (f *follower) follow(ctx context.Context) {
	defer f.unpublish(ctx)
	defer close(f.ended)
	var last ontology.MappingFile
	var due time.Time
	for ctx.Err() == nil {
		watch, err := f.dataset.Watch()
		file, missing := f.installed(ctx)
		if fault.Is(missing, fault.NotFound) {
			f.unpublish(ctx)
		}
		var wake <-chan time.Time
		switch {
		case f.waiting != nil, watch.Leads && file.Text != "" && (file != last || time.Now().After(due)):
			last, due = file, f.sync(ctx)
			continue
		case err != nil:
			wake = time.After(time.Second)
		case watch.Leads && file.Text != "":
			wake = time.After(time.Until(due))
		}
		f.await(ctx, time.After(min(watchInterval, f.interval())), nil, nil)
		if f.waiting == nil {
			f.await(ctx, wake, watch.Applied, watch.Elected)
		}
	}
}

func (f *follower) await(ctx context.Context, wake <-chan time.Time, applied, elected <-chan struct{}) {
	select {
	case r := <-f.requests:
		f.waiting = append(f.waiting, r)
	case <-wake:
	case <-applied:
	case <-elected:
	case <-ctx.Done():
	}
}

// installed returns the source's mapping, as this replica has it.
func (f *follower) installed(ctx context.Context) (ontology.MappingFile, error) {
	r, err := f.dataset.Read(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), dataset.At{})
	if err != nil {
		return ontology.MappingFile{}, err
	}
	defer r.Close()
	return mappingOf(r, f.name)
}

// sync reads the source in full, and then follows its log if it can. It returns when to sync again.
func (f *follower) sync(ctx context.Context) (due time.Time) {
	s := &session{follower: f, began: time.Now()}
	err := f.work(ctx, s.start)
	if err != nil { // Recording the failure may need the disk that the mirror has filled.
		s.closeMirror()
	}
	f.rowsRead.Store(0)
	// A large source is read at most a fifth of the time.
	due = time.Now().Add(max(f.interval(), 4*time.Since(s.began)))
	f.answer(f.noteFailure(ctx, err))
	if s.replication == nil {
		return due
	}
	if err != nil { // The publication is kept for the next try, since making one locks the tables.
		s.replication.Close()
		return due
	}
	err = damage.Catch(func() error { return s.followLog(ctx) })
	s.closeMirror()
	if ctx.Err() == nil && !errors.Is(err, errRemapped) {
		f.service.config.Logger.Info("a source will be read anew", "dataset", f.dataset.Name(), "source", f.name, "reason", err)
	}
	// The next reading may be a while off, and the status must not say meanwhile that all is well.
	if _, known := errors.AsType[failure](err); known || fault.Is(err, fault.Unavailable) {
		_ = f.noteFailure(ctx, err)
	}
	s.replication.Close()
	f.unpublish(ctx)
	return due
}

func (f *follower) actor() string { return "source:" + f.name }

func (f *follower) work(ctx context.Context, work Work) error {
	return f.service.config.Run(ctx, f.actor(), func(ctx context.Context, write dataset.Write, claim func(int64) error) error {
		return damage.Catch(func() error { return work(ctx, write, claim) })
	})
}

// A failure is an error that the source's status shows.
type failure struct {
	state wire.SourceState
	error
}

func stopped(cause error) failure {
	return failure{wire.SourceStopped, fault.New(fault.Precondition("source"), "the source is stopped: %w", cause)}
}

// noteFailure puts a sync's error in the status, and returns it as a caller should get it.
func (f *follower) noteFailure(ctx context.Context, err error) error {
	log := f.service.config.Logger.With("dataset", f.dataset.Name(), "source", f.name)
	failed, known := errors.AsType[failure](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return writer.ErrClosed()
	case errors.Is(err, errOvertaken), errors.Is(err, errRemapped):
		return fault.New(fault.Unavailable, "%w", err)
	case known:
	case fault.Is(err, fault.Unavailable), fault.Is(err, fault.Timeout):
		failed = failure{wire.SourceUnreachable, err}
	case errors.Is(err, damage.ErrPanic):
		log.Error("a sync panicked", "error", err)
		failed = failure{wire.SourceStopped, fault.New(fault.Internal, "the sync failed on an internal error and changed nothing")}
	default:
		failed = stopped(err)
	}
	k, isNew := keysOf(f.name), false
	problem := strings.Join(strings.Fields(failed.Error()), " ") // A driver's error may have several lines.
	err = f.dataset.Control(ctx, f.actor(), func(tx *dataset.Tx) error {
		stored, err := read[state](tx.Get, k.state())
		if isNew = stored.Failure != failed.state || stored.Problem != problem; err != nil || !isNew {
			return err
		}
		next := stored.successor()
		next.Failure, next.Problem = failed.state, problem
		return f.replaceState(tx, stored, next)
	})
	if err == nil && isNew { // If the dataset takes no writes, the growing lag tells.
		log.Warn("a source was not synced", "error", failed.error)
	}
	return failed.error
}
