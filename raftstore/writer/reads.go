package writer

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// reads are those of one step.
type reads struct {
	quads   *graph.ReadSet
	records raftstore.RecordReads
	// ofUpdate says that the step can be updated, so that these only serve a claim.
	ofUpdate bool

	// commit is the latest at which the quads are known to be as they were read. historyGone says that
	// the commits after it were dropped before they could be looked at.
	commit      uint64
	historyGone bool
}

// hold reports whether the transaction's state would give the same answers.
func (r *reads) hold(tx *Tx) (bool, error) {
	if !r.canCatchUp(tx) {
		return false, nil
	}
	err := tx.eachChangeSince(r.commit, r.refuseCovered)
	if err != nil {
		return false, unlessCovered(err)
	}
	r.commit = tx.View.Head.Number
	return r.records.HoldIn(tx.Context, tx.Records)
}

// changes returns the quads that have changed since the reads, if the history still tells.
func (r *reads) changes(tx *Tx) (changed []rdf.Quad, known bool, err error) {
	if !r.canCatchUp(tx) {
		return nil, false, nil
	}
	err = tx.eachChangeSince(r.commit, func(_ bool, q rdf.Quad) error {
		changed = append(changed, q)
		return nil
	})
	return changed, true, err
}

func (r *reads) canCatchUp(tx *Tx) bool {
	r.historyGone = r.commit < tx.View.Oldest
	return !r.historyGone
}

func (tx *Tx) eachEdit(visit func(added bool, q rdf.Quad) error) error {
	if tx.Outside() { // It has no patch.
		return eachDecoded(tx.Data.Snapshot(), tx.Data.Changes(), visit)
	}
	return graph.ReadPatch(tx.patch, visit)
}

// errCovered ends a walk over some changes at the first that was read.
var errCovered = errors.New("the quad has been read")

func (r *reads) refuseCovered(_ bool, q rdf.Quad) error {
	if r.quads.Covers(q) {
		return errCovered
	}
	return nil
}

func unlessCovered(err error) error {
	if errors.Is(err, errCovered) {
		return nil
	}
	return err
}

// eachChangeSince visits the quads that were added or removed after a commit, up to the transaction's
// parent. Some may come more than once.
func (tx *Tx) eachChangeSince(commit uint64, visit func(added bool, q rdf.Quad) error) error {
	task := schedule.From(tx.Context)
	each := func(added bool, q rdf.Quad) error { return cmp.Or(task.Yield(tx.Context), visit(added, q)) }
	for number := commit + 1; number <= tx.View.Head.Number; number++ {
		change, err := tx.View.Change(number)
		if err == nil && change.Load != nil {
			err = eachDecoded(tx.View.Graph, change.Load, each)
		}
		if err = cmp.Or(err, graph.ReadPatch(change.Patch, each)); err != nil {
			return err
		}
	}
	for _, effect := range slices.Concat(tx.evaluation.pending[:]...) {
		if err := graph.ReadPatch(effect.Patch, each); err != nil {
			return err
		}
	}
	return nil
}

func eachDecoded(terms *graph.Snapshot, changes *graph.Changes, visit func(added bool, q rdf.Quad) error) error {
	for side, quads := range [...]iter.Seq[graph.Quad]{changes.Added(), changes.Removed()} {
		for q := range quads {
			if err := visit(side == 0, terms.Decode(q)); err != nil {
				return err
			}
		}
	}
	return nil
}
