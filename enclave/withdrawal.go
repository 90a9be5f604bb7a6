package enclave

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

// When the core narrows what an enclave may read, the bundle's commit takes the data out of the graph, the history,
// the log and the requests (rebase.go). Each member then takes it out of what is not replicated: its annotations
// (trim.go), and the graph's files.

// findWithdrawn names what the enclave's copy of the core's data may hold, and a new bundle's reader may not read.
func (s *Service) findWithdrawn(ctx context.Context, current *installation, reader *policy.Actor, pkg *ontology.Package) ([]string, error) {
	if current == nil || current.Source == (snapshotSource{}) || current.Briefed && current.ReadAs == nil {
		return nil, nil
	} else if reader == nil {
		return []string{policy.Everything}, nil
	}
	var earlier dataset.Governance
	err := s.inspectInstalled(ctx, s.config.Dataset(), func(tx *dataset.Tx, _ *installation) (err error) {
		earlier, err = tx.Governance()
		return err
	})
	if err != nil {
		return nil, err
	}
	later, err := policy.CompileStored(pkg)
	if err != nil {
		return nil, err
	}
	// What going back would gain is what is lost.
	return policy.GainsBetween(ctx, later, reader, earlier.Policy, cmp.Or(s.readerUnder(current), reader))
}

// readerUnder returns whose view an installation's data is. Format 1 did not say, which leaves the enclave's own terms.
func (s *Service) readerUnder(in *installation) *policy.Actor {
	if in == nil {
		return nil
	} else if in.Briefed {
		return in.ReadAs
	}
	terms := s.ownTerms()
	reader, _ := terms.reader(s.config.Name) // The terms were checked at the start.
	return reader
}

// cutToView deletes what a reader cannot see. A nil reader sees nothing.
func cutToView(tx *dataset.Tx, data *graph.Txn, reader *policy.Actor) error {
	view, err := tx.Visible(reader)
	if err != nil {
		return err
	}
	tx.KeepIncarnations()
	all := data.Snapshot()
	visible := view.Apply(all)
	for _, id := range writableGraphs(all) {
		for q := range all.Match(graph.Quad{G: id}) {
			if reader == nil || !visible.Has(q) {
				data.Delete(q)
			}
		}
	}
	return tx.Context().Err()
}

// removeWithdrawn does this member's own part. It does nothing at the core, or without a replica and a bundle.
func (s *Service) removeWithdrawn(ctx context.Context) (err error) {
	defer damage.Guard(&err)()
	d, notHere := s.ownDataset(s.config.Dataset())
	if notHere != nil {
		return nil //nolint:nilerr // There is nothing to remove.
	}
	s.withdrawing.Lock()
	defer s.withdrawing.Unlock()
	in, err := s.localInstallation(ctx, d.Name())
	if err != nil || in == nil {
		return err
	}
	return cmp.Or(s.trimAnnotations(ctx, d), s.purge(ctx, d, in.WithdrawnBy))
}

// purge rewrites the graph's files, once for each bundle that has withdrawn data.
func (s *Service) purge(ctx context.Context, d *dataset.Dataset, serial uint64) error {
	done, err := os.ReadFile(s.path(purgedFile))
	wanted := strconv.FormatUint(serial, 10)
	if serial == 0 || string(done) == wanted {
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.Purge(ctx); err != nil {
		return err
	}
	return durable.Replace(s.path(purgedFile), []byte(wanted))
}
