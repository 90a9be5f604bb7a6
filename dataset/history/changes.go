package history

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// Changes visits the quads that a commit added and removed. Each quad is valid only during its visit.
type Changes func(visit func(added bool, q rdf.Quad) error) error

// changesOf gives a commit's net change: its load and its patch never touch the same quad.
func changesOf(view *raftstore.View, number uint64) Changes {
	return func(visit func(bool, rdf.Quad) error) error {
		change, err := view.Change(number)
		if err == nil && change.Load != nil {
			if err = visitQuads(view.Graph, change.Load.Removed(), false, visit); err == nil {
				err = visitQuads(view.Graph, change.Load.Added(), true, visit)
			}
		}
		if err != nil || change.Patch == nil {
			return err
		}
		return graph.ReadPatch(change.Patch, visit)
	}
}

func visitQuads(data *graph.Snapshot, quads iter.Seq[graph.Quad], added bool, visit func(bool, rdf.Quad) error) error {
	var keys [4][]byte
	borrow := func(position int, id graph.ID) rdf.Term {
		if id == graph.None {
			return rdf.Term{}
		}
		keys[position] = data.AppendKey(keys[position][:0], id)
		return rdf.Borrow(keys[position])
	}
	for q := range quads {
		if err := visit(added, rdf.Quad{S: borrow(0, q.S), P: borrow(1, q.P), O: borrow(2, q.O), G: borrow(3, q.G)}); err != nil {
			return err
		}
	}
	return nil
}

// diff visits the net difference between two commits in all the data.
func diff(ctx context.Context, view *raftstore.View, start, end uint64, visit func(added bool, q rdf.Quad) error) error {
	net := &netChange{terms: view.Graph.Begin(), added: map[graph.Quad]bool{}}
	for number := min(start, end) + 1; number <= max(start, end); number++ {
		if err := cmp.Or(ctx.Err(), net.include(view, number)); err != nil {
			return fault.Interrupted(err)
		}
	}
	forward := start <= end
	if err := visitQuads(net.terms.Snapshot(), net.quads(!forward), false, visit); err != nil {
		return err
	}
	return visitQuads(net.terms.Snapshot(), net.quads(forward), true, visit)
}

// A netChange sums commits. Each is effective, so a quad's changes alternate and any two cancel.
type netChange struct {
	terms *graph.Txn // gives IDs to terms that the graph no longer has
	added map[graph.Quad]bool
}

func (n *netChange) include(view *raftstore.View, number uint64) error {
	change, err := view.Change(number)
	if err != nil {
		return err
	}
	if change.Load != nil {
		for q := range change.Load.Removed() {
			n.toggle(q, false)
		}
		for q := range change.Load.Added() {
			n.toggle(q, true)
		}
	}
	if change.Patch == nil {
		return nil
	}
	return graph.ReadPatch(change.Patch, func(added bool, q rdf.Quad) error {
		ids := graph.Quad{S: n.terms.Intern(q.S), P: n.terms.Intern(q.P), O: n.terms.Intern(q.O)}
		if !q.G.IsZero() {
			ids.G = n.terms.Intern(q.G)
		}
		n.toggle(ids, added)
		return nil
	})
}

func (n *netChange) toggle(q graph.Quad, added bool) {
	if _, undoes := n.added[q]; undoes {
		delete(n.added, q)
	} else {
		n.added[q] = added
	}
}

// quads returns those that were added or those that were removed, grouped by graph and subject.
func (n *netChange) quads(added bool) iter.Seq[graph.Quad] {
	quads := slices.DeleteFunc(slices.Collect(maps.Keys(n.added)), func(q graph.Quad) bool { return n.added[q] != added })
	slices.SortFunc(quads, func(a, b graph.Quad) int {
		return cmp.Or(cmp.Compare(a.G, b.G), cmp.Compare(a.S, b.S), cmp.Compare(a.P, b.P), cmp.Compare(a.O, b.O))
	})
	return slices.Values(quads)
}

// Rewind returns the graph as a commit left it, by undoing the later ones.
func Rewind(ctx context.Context, view *raftstore.View, target uint64) (*graph.Snapshot, error) {
	return rewindFrom(ctx, view, view.Graph, view.Head.Number, target)
}

// rewindFrom is Rewind from the state that commit start left.
func rewindFrom(ctx context.Context, view *raftstore.View, state *graph.Snapshot, start, target uint64) (*graph.Snapshot, error) {
	txn := state.Begin()
	for number := start; number > target; number-- {
		change, err := view.Change(number)
		if err == nil && change.Patch != nil {
			err = txn.RevertPatch(change.Patch)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if change.Load != nil {
			txn = txn.Snapshot().Without(change.Load).Begin()
		}
	}
	return txn.Snapshot(), nil
}
