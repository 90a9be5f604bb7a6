package enclave

import (
	"context"
	"maps"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// Only actions reach the core, so a snapshot replaces what any other write has done. The dataset keeps a copy of each
// such write. An installation counts those that it replaces, and an administrator decides what becomes of them.

// maxPageBytes ends a page of direct writes.
const maxPageBytes = 4 << 20

func (in *installation) countDirectWrites(tx *dataset.Tx) (standing, replaced int, _ error) {
	commits, err := tx.DirectWrites()
	for _, c := range commits {
		if c.Number <= in.ReplacedThrough {
			replaced++
		}
	}
	return len(commits) - replaced, replaced, err
}

func commitNumber(name, id string) (uint64, error) {
	number, err := history.NumberOf(id)
	if err != nil {
		return 0, fault.New(fault.InvalidArguments, "%s must be the ID or the number of a commit, not %.80q", name, id)
	}
	return number, nil
}

// DirectWrites returns a page of the copies, from those after a commit if one is named.
func (s *Service) DirectWrites(ctx context.Context, name, after string) (page wire.DirectWritePage, err error) {
	var from uint64
	if after != "" {
		if from, err = commitNumber("after", after); err != nil {
			return page, err
		}
	}
	page.Writes = []wire.DirectWrite{}
	err = s.inspectInstalled(ctx, name, func(tx *dataset.Tx, in *installation) error {
		commits, err := tx.DirectWrites()
		commits = slices.DeleteFunc(commits, func(c dataset.Commit) bool { return c.Number <= from })
		for i, size := 0, 0; i < len(commits) && err == nil; i++ {
			if size > maxPageBytes {
				page.Next = commits[i-1].ID
				break
			}
			write := wire.DirectWrite{Commit: commits[i], Replaced: commits[i].Number <= in.ReplacedThrough}
			write.DirectChange, err = tx.DirectChange(commits[i].Number)
			page.Writes, size = append(page.Writes, write), size+len(write.Added)+len(write.Removed)
		}
		return err
	})
	return page, err
}

// ForgetDirectWrites deletes the copies of the writes up to a commit, as far as a snapshot has replaced them.
func (s *Service) ForgetDirectWrites(ctx context.Context, name, actor, through string) (forgotten wire.ForgottenWrites, _ error) {
	last, err := commitNumber("through", through)
	if err != nil {
		return forgotten, err
	}
	d, err := s.ownDataset(name)
	if err != nil {
		return forgotten, err
	}
	err = d.Control(ctx, actor, s.withInstallation(func(tx *dataset.Tx, in *installation) error {
		commits, err := tx.DirectWrites()
		commits = slices.DeleteFunc(commits, func(c dataset.Commit) bool { return c.Number > min(last, in.ReplacedThrough) })
		for _, c := range commits {
			tx.ForgetDirectWrite(c.Number)
		}
		forgotten.Forgotten = len(commits)
		return err
	}))
	return forgotten, err
}

// keepUnexplained is for a snapshot that comes before the dataset keeps copies. Of the quads that it removes, those
// that came neither from an action nor from an earlier snapshot are kept as one direct write. It reports whether
// there were any.
func keepUnexplained(tx *dataset.Tx, removed []rdf.Quad, log []*logEntry, earlier *bundle.Folder) (bool, error) {
	unexplained := map[rdf.Quad]bool{}
	for _, q := range removed {
		unexplained[q] = true
	}
	for _, e := range log {
		added, err := parseQuads(e.Change.Added)
		if err != nil {
			return false, err
		}
		for _, q := range added {
			delete(unexplained, q)
		}
	}
	if len(unexplained) > 0 && earlier != nil {
		err := readSnapshot(earlier, func(q rdf.Quad) error {
			delete(unexplained, q)
			return tx.Context().Err()
		})
		if err != nil {
			return false, err
		}
	}
	if len(unexplained) == 0 {
		return false, nil
	}
	commit := tx.ParentCommit()
	commit.Actor, commit.Added, commit.Removed = "", len(unexplained), 0
	return true, tx.PutDirectWrite(commit, wire.DirectChange(newChange(nil, slices.Collect(maps.Keys(unexplained)))))
}

// forgetRemovedValues takes out of the copies the quads that the writes removed, which came from the core.
func forgetRemovedValues(tx *dataset.Tx) error {
	commits, err := tx.DirectWrites()
	for i := 0; i < len(commits) && err == nil; i++ {
		var kept wire.DirectChange
		if kept, err = tx.DirectChange(commits[i].Number); err == nil && kept.Removed != "" {
			err = tx.PutDirectWrite(commits[i], wire.DirectChange{Added: kept.Added})
		}
	}
	return err
}
