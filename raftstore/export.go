package raftstore

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/internal/durable"
)

// Export writes the shard's whole state for [Node.Import], with every batch that was acknowledged
// before the call. Commits wait only for a short checkpoint.
func (s *Shard) Export(ctx context.Context, w io.Writer) error {
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	m := s.machine
	if err := m.save(); err != nil {
		return err
	}
	m.updating.Lock()
	snapshot, err := m.openSnapshot()
	m.updating.Unlock()
	if err != nil {
		return err
	}
	return snapshot.send(stoppableWriter{w, ctx.Done()})
}

// Import founds a shard on a standalone node from an exported state, and makes some changes to its records.
func (n *Node) Import(ctx context.Context, id uint64, r io.Reader, edit func(Records) ([]Record, error)) error {
	if err := os.Mkdir(n.dir.shardPath(id), 0o700); err != nil {
		return err
	}
	_, err := n.createFiles(n.dir.shardPath(id), func(dir string, db *bbolt.DB) error {
		if err := n.unpackSnapshot(bufio.NewReader(r), dir, db); err != nil {
			return err
		}
		saved, err := verifyDatabase(db, new(keyFilter))
		if err != nil {
			return err
		}
		saved.Applied, saved.Stages = 0, nil // Both belong to the old log.
		return errors.Join(durable.SyncDir(n.dir.shardsPath()), db.Update(func(tx *bbolt.Tx) error { return putState(tx, saved) }))
	})
	if err != nil {
		return err
	}
	s, err := n.Start(id)
	if err != nil {
		return err
	}
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	view, err := s.View()
	if err != nil {
		return err
	}
	defer view.Release()
	changes, err := edit(view.Records)
	if err != nil {
		return err
	}
	// The new log does not hold the imported state. With its start trimmed away, a replica that is
	// added later must take a snapshot.
	if err := s.Propose(ctx, view, &Batch{Effects: []Effect{{Records: changes}}}); err != nil {
		return err
	}
	return s.TrimLog(ctx, 0)
}
