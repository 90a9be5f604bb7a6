package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// A Patch is a change of any size that has been worked out beforehand. Its blank nodes keep their labels.
type Patch struct {
	Write
	// Added and Removed are each read once, and must have no quad in common.
	Added, Removed Document
	// Finish, if set, makes more changes in the same commit, on top of those. It is given the state before the
	// patch, and may put records. It may be run more than once.
	Finish func(*Tx, *graph.Txn) error
}

// Patch commits a patch, at the speed of a load.
func (d *Dataset) Patch(ctx context.Context, p Patch) (Result, error) {
	l := Load{Write: p.Write, Documents: slices.Values([]Document{p.Added}), removed: p.Removed}
	if p.Finish != nil {
		l.finish = func(e *commit.Evaluation, txn *graph.Txn) error { return p.Finish(&Tx{d, e}, txn) }
	}
	return d.Load(ctx, l)
}

// ApplyChanges commits additions and removals that come in order, such as those of an RDF Patch. The last word on a quad
// counts. It passes over the protected graphs, which follow from the ontology and the rest.
func (d *Dataset) ApplyChanges(ctx context.Context, w Write, changes Changes) (Result, error) {
	const quadBytes, bytesPerClaim = 160, 1 << 20
	net := map[rdf.Quad]bool{}
	var bytes, claimed int64
	err := changes(func(added bool, q rdf.Quad) error {
		if Protected(q.G) {
			return nil
		}
		net[q.Clone()] = added
		if bytes += int64(quadBytes + len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()) + len(q.G.Key())); bytes < claimed+bytesPerClaim {
			return nil
		}
		claimed = bytes
		return cmp.Or(ctx.Err(), w.claim(bytes))
	})
	if err != nil {
		return Result{}, fault.Interrupted(err)
	}
	side := func(wanted bool) Document {
		return func(add func(rdf.Quad) error) (err error) {
			for q, added := range net {
				if added == wanted && err == nil {
					err = add(q)
				}
			}
			return err
		}
	}
	return d.Patch(ctx, Patch{Write: w, Added: side(true), Removed: side(false)})
}
