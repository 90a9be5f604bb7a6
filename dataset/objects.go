package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

// MaxEdits bounds a batch of edits.
const MaxEdits = 10_000

// EditObjects makes edits in order, as one validated commit or not at all. An edit's Version is
// compared with the object's before the batch, and a difference is a fault.StaleVersion.
func (d *Dataset) EditObjects(ctx context.Context, w Write, edits []objects.Edit) (answer ObjectsResult, err error) {
	if len(edits) > MaxEdits {
		return ObjectsResult{}, fault.New(fault.LimitExceeded, "a batch may have at most %d edits", MaxEdits)
	}
	edited := make([]EditedObject, len(edits))
	change := w.change()
	change.Edit = func(e *commit.Evaluation, txn *graph.Txn) (err error) {
		if e.Schema == nil {
			return d.errNoOntology()
		}
		e.Objects = make([]objects.Edited, len(edits))
		for i, edit := range edits {
			e.Objects[i], err = applyEdit(e, txn, edit)
			if err != nil && len(edits) > 1 {
				return inBatch(err, i)
			}
			if err = cmp.Or(err, e.Context.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	change.Finish = func(e *commit.Evaluation) (err error) {
		for i, outcome := range e.Objects {
			edited[i] = EditedObject{ID: e.Schema.Objects().ID(outcome.Node), Type: outcome.Type.Name, Created: !outcome.Existed, Deleted: edits[i].Op == objects.Delete}
			if !edited[i].Deleted && err == nil {
				edited[i].Version, err = e.Affected.VersionAfter(e.Records, outcome.Node)
			}
		}
		return err
	}
	if answer.Result, err = d.pipeline.Commit(ctx, change); err != nil {
		return ObjectsResult{}, err
	}
	answer.Objects = edited
	return answer, nil
}

func applyEdit(e *commit.Evaluation, txn *graph.Txn, edit objects.Edit) (objects.Edited, error) {
	types := e.Schema.Objects()
	outcome, err := types.Apply(txn, edit, Protected)
	err = objects.View{Data: txn.Snapshot(), Policy: e.Visible}.CheckEdit(edit, outcome, err)
	// Under a view, txn has IDs of its own for the terms that are new.
	if id, existed := e.Before.Lookup(outcome.Node); err == nil && edit.Op == objects.Delete && existed {
		e.Deleted = append(e.Deleted, id)
	}
	// An edit that was made for another version may be wrong in other ways, but that comes first.
	if edit.Version == nil || err != nil && !outcome.Existed {
		return outcome, err
	}
	var version uint64
	if outcome.Existed {
		var failure error
		if version, failure = objectversion.Latest(e.Records, outcome.Node); failure != nil {
			return outcome, failure
		}
	}
	switch wanted, id := *edit.Version, types.ID(outcome.Node); {
	case version == wanted, wanted == objects.AnyVersion && outcome.Existed:
		return outcome, err
	case !outcome.Existed:
		return outcome, fault.New(fault.StaleVersion, "%s does not exist", id)
	case wanted == 0:
		return outcome, fault.New(fault.StaleVersion, "%s already exists, at version %d", id, version)
	default:
		return outcome, fault.New(fault.StaleVersion, "%s is at version %d, not %d: read it again", id, version, wanted)
	}
}

// inBatch says which edit an error is about.
func inBatch(err error, index int) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		placed := *failure
		placed.Message = fmt.Sprintf("edits[%d]: %s", index, failure.Message)
		return &placed
	}
	return err
}
