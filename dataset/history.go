package dataset

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// Changes visits the quads that a commit added and removed. Each quad is valid only during its visit.
type Changes func(visit func(added bool, q rdf.Quad) error) error

// Commits returns the commits after one, oldest first, up to limit if that is positive. With no
// commit named, it begins with the oldest that can be read.
func (d *Dataset) Commits(ctx context.Context, after string, limit int) ([]Commit, error) {
	return d.As(nil).Commits(ctx, after, limit)
}

func (d *Dataset) commitsIn(view *raftstore.View, after string, limit int) (_ []Commit, err error) {
	first := view.Oldest
	if after != "" {
		if first, err = d.numberAfter(view, after); err != nil {
			return nil, err
		}
	}
	commits := []Commit{}
	for number := range span(view, first, limit) {
		commit, err := view.Commit(number)
		if err != nil {
			return nil, err
		}
		commits = append(commits, d.describe(commit))
	}
	return commits, nil
}

// Changes is the change feed. It visits the commits after one, up to limit if that is positive. With
// no commit named, it visits all whose changes are retained. To resume, pass the last ID visited.
func (d *Dataset) Changes(ctx context.Context, after string, limit int, visit func(Commit, Changes) error) error {
	return d.As(nil).Changes(ctx, after, limit, visit)
}

func (d *Dataset) changesIn(ctx context.Context, view *raftstore.View, numbers []uint64, visit func(Commit, Changes) error) error {
	for _, number := range numbers {
		commit, err := view.Commit(number)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return interrupted(err)
		}
		if err := visit(d.describe(commit), changesOf(view, number)); err != nil {
			return err
		}
	}
	return nil
}

// Wait returns once [Dataset.Changes] would visit a commit.
func (d *Dataset) Wait(ctx context.Context, after string) error {
	for {
		view, err := d.view(ctx)
		if err != nil {
			return err
		}
		next, err := d.numberAfter(view, after)
		view.Release()
		if err != nil || next <= view.Head.Number {
			return err
		}
		select {
		case <-view.Superseded():
		case <-ctx.Done():
			return interrupted(ctx.Err())
		}
	}
}

func (d *Dataset) numberAfter(view *raftstore.View, id string) (uint64, error) {
	if id == "" {
		return view.Oldest + 1, nil
	}
	commit, err := d.findByID(view, id)
	return commit.Number + 1, err
}

func span(view *raftstore.View, first uint64, limit int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for number := first; number <= view.Head.Number && (limit <= 0 || number-first < uint64(limit)); number++ {
			if !yield(number) {
				return
			}
		}
	}
}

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

// Diff visits the net difference that leads from one commit to another, earlier or later: first the
// quads removed, then those added. An empty to is the latest commit.
func (d *Dataset) Diff(ctx context.Context, from, to string, visit func(added bool, q rdf.Quad) error) error {
	return d.As(nil).Diff(ctx, from, to, visit)
}

// findSpan returns the numbers of the commits that a diff names.
func (d *Dataset) findSpan(view *raftstore.View, from, to string) (start, end uint64, err error) {
	first, err := d.findByID(view, from)
	last := view.Head
	if err == nil && to != "" {
		last, err = d.findByID(view, to)
	}
	return first.Number, last.Number, err
}

func diffIn(ctx context.Context, view *raftstore.View, start, end uint64, visit func(added bool, q rdf.Quad) error) error {
	net := &netChange{terms: view.Graph.Begin(), added: map[graph.Quad]bool{}}
	for number := min(start, end) + 1; number <= max(start, end); number++ {
		if err := cmp.Or(ctx.Err(), net.include(view, number)); err != nil {
			return interrupted(err)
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

// rewind returns the graph as a commit left it, by undoing the later ones.
func rewind(ctx context.Context, view *raftstore.View, target uint64) (*graph.Snapshot, error) {
	return rewindFrom(ctx, view, view.Graph, view.Head.Number, target)
}

// rewindFrom is rewind from the state that commit start left.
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
