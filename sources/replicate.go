package sources

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/sources/table"
)

const (
	// A follower is behind from when a transaction has waited for longer than maxWait, until a commit leaves none
	// waiting. Meanwhile those that wait share a commit, up to maxMergedChanges, so that it keeps up with more than
	// it could commit one by one.
	maxWait          = 50 * time.Millisecond
	maxMergedChanges = 20_000
	// maxWaitingBytes bounds the changes that have come and are not yet committed. Past it the tables are read
	// anew, which counts against the server's memory.
	maxWaitingBytes  = 256 << 20
	unpublishTimeout = 3 * time.Second
)

// replicate prepares to follow the source's log, or returns why the source is polled.
func (s *session) replicate(ctx context.Context, write dataset.Write) (reason string) {
	_, address, _ := s.location.resolve() // Polling reports the error.
	if address.System != database.PostgreSQL {
		return "only PostgreSQL's log can be followed"
	}
	if s.location.Poll {
		return "the configuration says so"
	}
	if s.mirror = s.mapping.NewMirror(s.service.config.Spill, heapLimit(write)); s.mirror == nil {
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
		s.mirror.Fill(s.mapping.Sources[place], key, row)
		s.progress.Add(1)
		if s.rowsRead.Add(1)%rowsPerClaim != 0 {
			return nil
		}
		return cmp.Or(task.Yield(ctx), s.mirror.Err(), claim(s.mirror.Bytes()))
	})
}

func (s *session) closeMirror() {
	if s.mirror != nil {
		s.mirror.Close()
		s.mirror = nil
	}
}

// syncMirror syncs some subjects, or with nil all.
func (s *session) syncMirror(ctx context.Context, p *plan, subjects subjectSet) error {
	for source, place := range s.tables {
		p.next.Tables[place].Rows = s.mirror.Len(source)
	}
	if err := s.read(ctx, p, s.mirror.Of(subjects), subjects, func(*mapping.LogicalSource, int) {}); err != nil {
		return err
	}
	return s.merge(ctx, p, subjects)
}

// followLog commits the source's transactions until something ends that. The requests that it leaves
// unanswered get a new session.
func (s *session) followLog(ctx context.Context) error {
	transactions, err := s.replication.Start(ctx, maxWaitingBytes)
	if err != nil {
		return err
	}
	keep, release := s.service.config.Keep(s.actor())
	defer release()
	ticker := time.NewTicker(min(s.interval(), time.Second))
	defer ticker.Stop()
	// Someone who has waited for the first commit is answered before the rows are indexed.
	select {
	case r := <-s.requests:
		err = s.serve(ctx, r, transactions)
	default:
	}
	for err == nil {
		if err := s.mirror.Index(); err != nil {
			return err
		}
		if err := cmp.Or(s.mirror.Err(), keep(s.mirror.Bytes()+s.backlog.bytes())); err != nil {
			return err
		}
		select {
		case t, open := <-transactions:
			if !open {
				return s.replication.Err()
			}
			err = s.commitFrom(ctx, t, transactions)
		case r := <-s.requests:
			err = s.serve(ctx, r, transactions)
		case <-ticker.C:
			err = s.catchUp(ctx, transactions)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func (s *session) serve(ctx context.Context, r request, transactions <-chan database.Transaction) error {
	s.waiting = append(s.waiting, r)
	err := s.catchUp(ctx, transactions)
	if err == nil {
		s.answer(nil)
	}
	return err
}

// catchUp commits all that the source has committed by now, and records that. It also tries what the log need
// not touch again: rows that are held back, and the subjects of write-backs.
func (s *session) catchUp(ctx context.Context, transactions <-chan database.Transaction) error {
	asOf := time.Now()
	end, err := s.replication.Now(ctx, s.waiting != nil)
	for err == nil && s.position < end {
		t, open := <-transactions
		if !open {
			return s.replication.Err()
		}
		err = s.commitFrom(ctx, t, transactions)
	}
	if err != nil {
		return err
	}
	return s.retry(ctx, asOf)
}

// commitFrom commits a transaction, and if the follower is behind some of those that are waiting too.
func (s *session) commitFrom(ctx context.Context, t database.Transaction, waiting <-chan database.Transaction) error {
	changes := 0
	defer func() { s.isBehind = s.isBehind && len(waiting) > 0 }()
	for s.isBehind = s.isBehind || time.Since(t.Received) > maxWait; ; t = <-waiting {
		if err := s.apply(t); err != nil {
			return err
		}
		if changes += len(t.Changes); !s.isBehind || changes >= maxMergedChanges || len(waiting) == 0 {
			break
		}
	}
	if changes == 0 {
		return nil
	}
	return s.commitSubjects(ctx, s.mirror.Touched(), s.state.SyncedAt)
}

func (s *session) apply(t database.Transaction) error {
	if len(t.Changes) > 0 {
		if err := s.mirror.Index(); err != nil {
			return err
		}
	}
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

// commitSubjects syncs some subjects, and those that are held back for them.
func (s *session) commitSubjects(ctx context.Context, subjects subjectSet, asOf time.Time) error {
	if len(subjects) > 0 {
		if err := s.mirror.Index(); err != nil {
			return err
		}
	}
	s.backlog.withDependents(subjects)
	return s.work(ctx, func(ctx context.Context, write dataset.Write, claim func(int64) error) error {
		p := s.newPlan(write, claim, asOf)
		defer p.close()
		return s.syncMirror(ctx, p, subjects)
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
