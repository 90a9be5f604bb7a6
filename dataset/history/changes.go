package history

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// Changes visits the quads that a commit added and removed. Each quad is valid only during its visit.
type Changes func(visit func(added bool, q rdf.Quad) error) error

// changesOf gives a commit's net change.
func (r Reader) changesOf(ctx context.Context, number uint64) Changes {
	return func(visit func(bool, rdf.Quad) error) error {
		change, err := r.View.Change(number)
		if err != nil {
			return err
		}
		// The limit does not apply, or no reader could get past the commit.
		if err := r.Memory.Report(int64(len(change.Patch))); err != nil {
			return err
		}
		if change.Load == nil {
			return graph.ReadPatch(change.Patch, visit)
		}
		// The patch may take back some of what the load had inferred.
		sum := r.View.Graph.Sum()
		sum.Add(change.Load)
		progress := func() error {
			return cmp.Or(r.Memory.Report(int64(len(change.Patch))+sum.Bytes()), schedule.Yield(ctx))
		}
		if err := sum.AddPatch(change.Patch, progress); err != nil {
			return err
		}
		net, terms, err := sum.Finish()
		if err != nil {
			return err
		}
		return summed(terms, net).forward(visit)
	}
}

// A difference is the quads that lead from one state to another, wherever they are kept.
type difference struct {
	added, removed int // known only under a restricted view
	terms          *graph.Snapshot
	each           func(added bool, visit func(graph.Quad) error) error
}

func summed(terms *graph.Snapshot, net *graph.Changes) difference {
	return difference{terms: terms, each: func(added bool, visit func(graph.Quad) error) error {
		if added {
			return visitAll(net.Added(), visit)
		}
		return visitAll(net.Removed(), visit)
	}}
}

func listed(terms *graph.Snapshot, d policy.Difference) difference {
	return difference{len(d.Added), len(d.Removed), terms, func(added bool, visit func(graph.Quad) error) error {
		if added {
			return visitAll(slices.Values(d.Added), visit)
		}
		return visitAll(slices.Values(d.Removed), visit)
	}}
}

func visitAll(quads iter.Seq[graph.Quad], visit func(graph.Quad) error) error {
	for q := range quads {
		if err := visit(q); err != nil {
			return err
		}
	}
	return nil
}

func (d difference) forward(visit func(added bool, q rdf.Quad) error) error {
	return d.visit(false, visit)
}

// visit visits the removals and then the additions that lead to the later state, or back from it.
func (d difference) visit(backward bool, visit func(added bool, q rdf.Quad) error) error {
	if d.each == nil {
		return nil
	}
	var ids [4]graph.ID
	var keys [4][]byte
	borrow := func(position int, id graph.ID) rdf.Term {
		if id != ids[position] {
			ids[position], keys[position] = id, d.terms.AppendKey(keys[position][:0], id)
		}
		return rdf.Borrow(keys[position])
	}
	for _, added := range [...]bool{false, true} {
		err := d.each(added != backward, func(q graph.Quad) error {
			return visit(added, rdf.Quad{S: borrow(0, q.S), P: borrow(1, q.P), O: borrow(2, q.O), G: borrow(3, q.G)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
