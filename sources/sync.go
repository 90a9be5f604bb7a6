package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// Check reports the first fault in a package's mappings.
func Check(pkg *ontology.Package) error {
	for _, file := range pkg.Mappings() {
		if _, err := parse(file); err != nil {
			return err
		}
	}
	return nil
}

func parse(file ontology.MappingFile) (*mapping.Mapping, error) {
	return mapping.ParseTurtle(file.Path, []byte(file.Text))
}

func hashOf(file ontology.MappingFile) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(file.Text)))
}

func mappingOf(r *dataset.Reader, name string) (ontology.MappingFile, error) {
	governance, _ := r.Governance() // Without an ontology there are no mappings.
	for _, file := range governance.Mappings {
		if file.Source == name {
			return file, nil
		}
	}
	return ontology.MappingFile{}, fault.New(fault.NotFound, "the dataset has no source %q: its package has no %s/%[1]s.ttl", rdf.Excerpt(name), ontology.SourcesFolder)
}

// Sync returns once a dataset reflects a source as it is at the call, apart from the rows that are held back.
func (s *Service) Sync(ctx context.Context, d *dataset.Dataset, name string, request wire.SyncRequest) (wire.SourceStatus, error) {
	status, err := s.Status(ctx, d, name)
	if err != nil {
		return status, err
	}
	f := s.followersOf(d)[name]
	if f == nil {
		return status, errStopped(errors.New(status.Problem))
	}
	if err := f.sync(ctx, syncOptions{asked: true, confirmEmpty: request.ConfirmEmpty}); err != nil {
		return status, err
	}
	return s.Status(ctx, d, name)
}

type syncOptions struct{ asked, confirmEmpty bool }

// A failure is an error that the source's status shows.
type failure struct {
	state wire.SourceState
	error
}

func (f failure) Unwrap() error { return f.error }

func errStopped(cause error) error {
	return failure{wire.SourceStopped, fault.New(fault.Precondition("source"), "the source is stopped: %w", cause)}
}

func (f *follower) sync(ctx context.Context, options syncOptions) error {
	schedule.Pause(ctx)
	if err := f.syncing.Acquire(ctx, 1); err != nil {
		return fault.Interrupted(err)
	}
	defer f.syncing.Release(1)
	defer f.rowsRead.Store(0)
	actor := "source:" + f.name
	err := f.service.config.Run(ctx, actor, func(ctx context.Context, write dataset.Write, claim func(int64) error) error {
		return damage.Catch(func() error { return f.readAndCommit(ctx, options, write, claim) })
	})
	failed, known := errors.AsType[failure](err)
	switch {
	case err == nil, ctx.Err() != nil:
		return fault.Interrupted(err)
	case errors.Is(err, errOvertaken):
		return fault.New(fault.Unavailable, "%w", err)
	case known:
	case fault.Is(err, fault.Unavailable), fault.Is(err, fault.Timeout):
		failed = failure{wire.SourceUnreachable, err}
	case errors.Is(err, damage.ErrPanic):
		f.service.config.Logger.Error("a sync panicked", "dataset", f.dataset.Name(), "source", f.name, "error", err)
		failed = failure{wire.SourceStopped, fault.New(fault.Internal, "the sync failed on an internal error and changed nothing")}
	default:
		failed, _ = errors.AsType[failure](errStopped(err))
	}
	f.recordFailure(ctx, actor, failed)
	return failed.error
}

func (f *follower) recordFailure(ctx context.Context, actor string, failed failure) {
	k, isNew := keysOf(f.name), false
	err := f.dataset.Control(ctx, actor, func(tx *dataset.Tx) error {
		stored, err := read[state](tx.Get, k.state())
		if isNew = stored.Failure != failed.state || stored.Problem != failed.Error(); err != nil || !isNew {
			return err
		}
		next := stored.successor()
		next.Failure, next.Problem = failed.state, failed.Error()
		return k.replace(tx, stored, next)
	})
	// If the dataset takes no writes, the growing lag tells.
	if err == nil && isNew {
		f.service.config.Logger.Warn("a source was not synced", "dataset", f.dataset.Name(), "source", f.name, "error", failed.error)
	}
}

// judged is some changes, and the commit that they were last held against.
type judged struct {
	changes uint64
	commit  string
}

func (f *follower) readAndCommit(ctx context.Context, options syncOptions, write dataset.Write, claim func(int64) error) error {
	p := &plan{dataset: f.dataset, write: write, keys: keysOf(f.name)}
	// The state is read before the source, so that a later reading by another member is never undone.
	r, err := f.dataset.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	file, missing := mappingOf(r, f.name)
	p.stored, err = read[state](r.Record, p.keys.state())
	r.Close()
	if err = cmp.Or(missing, err); err != nil {
		return err
	}
	p.next = p.stored.successor()
	p.next.SyncedAt, p.next.Mapping, p.next.Failure, p.next.Problem = time.Now().UTC(), hashOf(file), "", ""
	if p.output, err = f.read(ctx, file, &p.next, claim); err != nil {
		return err
	}
	if emptied := emptiedTables(p.stored, p.next); emptied != nil && !options.confirmEmpty {
		return failure{wire.SourceEmpty, fault.New(fault.Precondition("source"),
			"%s had rows and has none now, so nothing was changed. If that is right, run: ontic source sync --confirm-empty --dataset %s %s",
			strings.Join(emptied, " and "), f.dataset.Name(), f.name)}
	}
	if err := p.compare(ctx); err != nil {
		return err
	}
	return f.merge(ctx, p, options)
}

func emptiedTables(before, after state) (names []string) {
	for i, table := range before.Tables {
		if table.Rows > 0 && after.Tables[i].Rows == 0 {
			names = append(names, table.Name)
		}
	}
	return names
}

func (f *follower) merge(ctx context.Context, p *plan, options syncOptions) error {
	schedule.Pause(ctx)
	if err := f.merging.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.merging.Release(1)
	r, err := f.dataset.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	now := judged{p.digest(), r.Commit().ID}
	if !options.asked && now == f.settled { // The same rows would be held back again.
		return f.dataset.Control(ctx, p.write.Actor, func(tx *dataset.Tx) error { return p.keys.replace(tx, p.stored, p.next) })
	}
	p.data = r.Snapshot()
	if p.governance, err = r.Governance(); err != nil {
		return err
	}
	var others []string
	for _, file := range p.governance.Mappings {
		if file.Source != f.name {
			others = append(others, file.Source)
		}
	}
	f.settled = judged{}
	if err := p.findShared(r.Record, others); err != nil {
		return err
	}
	if err := p.commit(ctx); err != nil {
		return err
	}
	if !p.waits && !slices.ContainsFunc(p.changes, (*change).isPending) {
		f.settled = now
	}
	return nil
}
