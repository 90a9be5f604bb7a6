package dataset

import (
	"context"
	"errors"
	"fmt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// MaxEdits bounds a batch of edits, for which other writes wait.
const MaxEdits = 10_000

// ObjectSchema returns the object types of the ontology that was installed at the reader's commit.
func (r *Reader) ObjectSchema() (*objects.Schema, error) {
	s, err := r.schema()
	if err != nil {
		return nil, err
	}
	return s.objects(), nil
}

// Objects returns the reader's objects, with their versions. It is valid until the reader is closed.
func (r *Reader) Objects() (objects.View, error) {
	types, err := r.ObjectSchema()
	if err != nil {
		return objects.View{}, err
	}
	all, err := r.view.Records.Get(allObjectsKey)
	version := func(node rdf.Term) (uint64, error) { return versionAt(r.view.Records, all, node, r.commit.Number) }
	return objects.View{Schema: types, Data: r.snapshot, Version: version, Policy: r.visible, Embedder: r.dataset.embedder}, err
}

// ObjectVersion returns the version of an object at the reader's commit. That is 0 for a past commit
// since which the object has changed 32 times or more. It does not check that the node is an object.
func (r *Reader) ObjectVersion(node rdf.Term) (uint64, error) {
	all, err := r.view.Records.Get(allObjectsKey)
	if err != nil {
		return 0, err
	}
	return versionAt(r.view.Records, all, node, r.commit.Number)
}

// EditObjects makes edits in order, as one validated commit or not at all. An edit's Version is
// compared with the object's before the batch, and a difference is a fault.StaleVersion.
func (d *Dataset) EditObjects(ctx context.Context, w Write, edits []objects.Edit) (ObjectsResult, error) {
	if len(edits) > MaxEdits {
		return ObjectsResult{}, fault.New(fault.LimitExceeded, "a batch may have at most %d edits", MaxEdits)
	}
	tx, err := d.submit(w, &job{ctx: ctx}, func(tx *transaction) error { return d.editObjects(tx, edits) })
	if err != nil {
		return ObjectsResult{}, err
	}
	return ObjectsResult{Result: d.resultOf(tx), Objects: tx.edited}, nil
}

func (d *Dataset) editObjects(tx *transaction, edits []objects.Edit) error {
	s, err := d.installed(tx.records)
	if err != nil {
		return err
	} else if s == nil {
		return d.errNoOntology()
	}
	types, outcomes := s.objects(), make([]objects.Edited, len(edits))
	err = d.change(tx, func(ctx context.Context, txn *graph.Txn) (err error) {
		for i := 0; i < len(edits) && err == nil; i++ {
			if outcomes[i], err = tx.edit(types, txn, edits[i]); err != nil && len(edits) > 1 {
				return inBatch(err, i)
			}
			if err == nil {
				err = ctx.Err()
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	tx.noteTouched()
	tx.edited = make([]EditedObject, len(edits))
	for i, outcome := range outcomes {
		edited := EditedObject{ID: types.ID(outcome.Node), Type: outcome.Type.Name, Created: !outcome.Existed, Deleted: edits[i].Op == objects.Delete}
		if !edited.Deleted {
			if edited.Version, err = tx.versionAfter(outcome.Node); err != nil {
				return err
			}
		}
		tx.edited[i] = edited
	}
	return nil
}

func (tx *transaction) edit(types *objects.Schema, txn *graph.Txn, edit objects.Edit) (objects.Edited, error) {
	outcome, err := types.Apply(txn, edit, Protected)
	err = objects.View{Data: txn.Snapshot(), Policy: tx.audience}.CheckEdit(edit, outcome, err)
	// Under a view, txn has IDs of its own for the terms that are new.
	if id, existed := tx.before.Lookup(outcome.Node); err == nil && edit.Op == objects.Delete && existed {
		tx.deletedObjects = append(tx.deletedObjects, id)
	}
	// An edit that was made for another version may be wrong in other ways, but that comes first.
	if edit.Version == nil || err != nil && !outcome.Existed {
		return outcome, err
	}
	var version uint64
	if outcome.Existed {
		var failure error
		if version, failure = objectVersion(tx.records, outcome.Node); failure != nil {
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
