package sources

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/sources/table"
)

const (
	// A transaction that has waited for longer than maxWait shares its commit with those behind it, up to
	// maxMergedChanges. A follower thus keeps up with more transactions than it could commit one by one.
	maxWait          = 50 * time.Millisecond
	maxMergedChanges = 20_000
	// mirroredRowBytes is about what a mirror holds for a row, beside its texts.
	mirroredRowBytes = 200
	// maxWaitingBytes bounds the changes that have come and are not yet committed. Past it the tables are read
	// anew, which counts against the server's memory.
	maxWaitingBytes  = 256 << 20
	unpublishTimeout = 3 * time.Second
)

// replicate prepares to follow the source's log, or returns why the source is polled.
func (s *session) replicate(ctx context.Context) (reason string) {
	_, address, _ := s.location.resolve() // Polling reports the error.
	if address.System != database.PostgreSQL {
		return "only PostgreSQL's log can be followed"
	}
	if s.location.Poll {
		return "the configuration says so"
	}
	if s.mirror = s.mapping.NewMirror(); s.mirror == nil {
		return "the mapping makes a blank node for each row"
	}
	var tables []*database.FollowedTable
	for _, source := range s.mapping.Sources {
		tables = append(tables, &database.FollowedTable{Relation: source.Relation, Columns: source.Columns})
	}
	s.published = true
	var err error
	if s.replication, err = address.Replicate(ctx, tables); err != nil {
		return err.Error()
	}
	return ""
}

func (s *session) fillMirror(ctx context.Context, claim func(int64) error) error {
	task := schedule.From(ctx)
	return s.replication.Copy(ctx, func(place int, key string, row []table.Value) error {
		s.mirror.Put(s.mapping.Sources[place], key, row)
		s.progress.Add(1)
		s.mirrorBytes += mirroredRowBytes
		for _, v := range row {
			s.mirrorBytes += int64(len(v.Text))
		}
		if s.rowsRead.Add(1)%rowsPerClaim != 0 {
			return nil
		}
		return cmp.Or(task.Yield(ctx), claim(s.mirrorBytes))
	})
}

// syncMirror syncs some subjects, or with nil all.
func (s *session) syncMirror(ctx context.Context, p *plan, subjects map[rdf.Term]bool, claim func(int64) error) (err error) {
	for source, place := range s.tables {
		p.next.Tables[place].Rows = s.mirror.Len(source)
	}
	if p.output, err = s.read(ctx, s.mirror.Of(subjects), subjects, claim, func(*mapping.LogicalSource, int) {}); err != nil {
		return err
	}
	if subjects == nil {
		return s.merge(ctx, p, nil)
	}
	scope, scoped := blankScopeOf(s.name), make(map[rdf.Term]bool, len(subjects))
	for subject := range subjects {
		scoped[scope.relabel(subject)] = true
	}
	return s.merge(ctx, p, scoped)
}

// followLog commits the source's transactions until something ends that. The requests that it leaves
// unanswered get a new session.
func (s *session) followLog(ctx context.Context) error {
	transactions, err := s.replication.Start(ctx, maxWaitingBytes)
	s.mirror.Index()
	ticker := time.NewTicker(min(s.interval(), time.Second))
	defer ticker.Stop()
	for err == nil {
		select {
		case t, open := <-transactions:
			if !open {
				return s.replication.Err()
			}
			err = s.commitFrom(ctx, t, transactions)
		case r := <-s.requests:
			s.waiting = append(s.waiting, r)
			if err = s.catchUp(ctx, transactions, true); err == nil {
				s.answer(nil)
			}
		case <-ticker.C:
			err = s.catchUp(ctx, transactions, false)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// catchUp commits all that the source has committed by now, and records that. It tries the rows again that
// are held back, since the dataset may have changed.
func (s *session) catchUp(ctx context.Context, transactions <-chan database.Transaction, exact bool) error {
	asOf := time.Now()
	end, err := s.replication.Now(ctx, exact)
	for err == nil && s.position < end {
		t, open := <-transactions
		if !open {
			return s.replication.Err()
		}
		err = s.commitFrom(ctx, t, transactions)
	}
	if err = cmp.Or(err, s.awaitEchoes(ctx)); err != nil {
		return err
	}
	return s.commitTouched(ctx, asOf)
}

// commitFrom commits a transaction, and if the follower is behind some of those that are waiting too.
func (s *session) commitFrom(ctx context.Context, t database.Transaction, waiting <-chan database.Transaction) error {
	changes := 0
	for isBehind := time.Since(t.Received) > maxWait; ; t = <-waiting {
		if err := s.apply(t); err != nil {
			return err
		}
		if changes += len(t.Changes); !isBehind || changes >= maxMergedChanges || len(waiting) == 0 {
			break
		}
	}
	if changes == 0 {
		return nil
	}
	return s.commitTouched(ctx, s.state.SyncedAt)
}

func (s *session) apply(t database.Transaction) error {
	s.position = t.End
	for _, c := range t.Changes {
		source := s.mapping.Sources[c.Table]
		if c.OldKey != nil {
			old := s.mirror.Get(source, *c.OldKey)
			if old == nil {
				return fmt.Errorf("the log changes a row of %s that it never gave", source)
			}
			for _, column := range c.Kept {
				c.Values[column] = old[column]
			}
			if c.Values == nil || c.Key != *c.OldKey {
				s.mirror.Put(source, *c.OldKey, nil)
			}
		}
		if c.Values != nil {
			s.mirror.Put(source, c.Key, c.Values)
		}
	}
	return nil
}

func (s *session) commitTouched(ctx context.Context, asOf time.Time) error {
	subjects, scope := s.mirror.Touched(), blankScopeOf(s.name)
	for subject := range s.unsettled {
		subjects[scope.original(subject)] = true
	}
	return s.work(ctx, func(ctx context.Context, write dataset.Write, claim func(int64) error) error {
		return s.syncMirror(ctx, s.newPlan(write, asOf), subjects, claim)
	})
}

// unpublish drops the publications that nobody follows, even as the server stops. One that stayed would make
// the database refuse to update a table that has lost its key.
func (f *follower) unpublish(ctx context.Context) {
	if !f.published {
		return
	}
	f.published = false
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unpublishTimeout)
	defer cancel()
	_, address, err := f.location.resolve()
	if err == nil {
		err = address.Unpublish(ctx)
	}
	if err != nil {
		f.service.config.Logger.Warn("a source's publication was not dropped", "source", f.name, "error", err)
	}
}
