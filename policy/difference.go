package policy

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
)

// A Difference is how one set of quads differs from another. In those that a view gives, an object that
// enters the view is added whole, and each side is sorted by subject, the default graph first.
type Difference struct{ Added, Removed []graph.Quad }

// Len returns the number of quads on both sides.
func (d Difference) Len() int { return len(d.Added) + len(d.Removed) }

// Append puts a quad on one side.
func (d *Difference) Append(added bool, q graph.Quad) {
	if added {
		d.Added = append(d.Added, q)
	} else {
		d.Removed = append(d.Removed, q)
	}
}

func compareQuads(a, b graph.Quad) int {
	return cmp.Or(cmp.Compare(min(a.G, 1), min(b.G, 1)), cmp.Compare(a.S, b.S), cmp.Compare(a.P, b.P), cmp.Compare(a.O, b.O), cmp.Compare(a.G, b.G))
}

func sortedOnce(quads []graph.Quad) []graph.Quad {
	slices.SortFunc(quads, compareQuads)
	return slices.Compact(quads)
}

// Compare returns the visible difference between two states, of which the later derives from the
// earlier. Changed must hold every quad that only one of them has, and may hold more.
func (v *View) Compare(ctx context.Context, before, after *graph.Snapshot, changed iter.Seq[graph.Quad]) (Difference, error) {
	var change Difference
	for q := range changed {
		if is := after.Has(q); is != before.Has(q) {
			change.Append(is, q)
		}
	}
	d, found, err := (&Comparer{View: v}).Compare(ctx, before, after, change)
	if found || err != nil {
		return d, err
	}
	err = CompareWhole(ctx, v.Apply(before), v.Apply(after), func(added bool, q graph.Quad) error {
		d.Append(added, q)
		return nil
	})
	return d, err
}

// A Comparer finds the visible differences between states, at a cost that follows each change and the
// objects whose visibility that can affect. It is for one goroutine.
type Comparer struct {
	View *View
	// Admit, unless nil, is told now and then how many bytes a comparison holds. False ends that comparison.
	Admit func(bytes int64) bool

	comparisons map[*ruleSet]*comparison
}

// Compare returns the visible difference between two states, given exactly how they differ. It finds none
// where only [CompareWhole] can tell, or if Admit says no.
//
// What it has worked out serves its next call. The states of that must follow on from these, and no term
// may have got its ID in between.
func (c *Comparer) Compare(ctx context.Context, before, after *graph.Snapshot, change Difference) (d Difference, found bool, err error) {
	ruleSets := c.View.On(before).rules()
	if !slices.Equal(ruleSets, c.View.On(after).rules()) {
		c.comparisons = nil
		return Difference{}, false, nil
	}
	if len(c.comparisons) != len(ruleSets) {
		c.comparisons = make(map[*ruleSet]*comparison, len(ruleSets))
	}
	for _, rules := range ruleSets {
		if c.comparisons[rules] == nil {
			c.comparisons[rules] = &comparison{rules: rules, admit: c.Admit}
		}
		one := c.comparisons[rules]
		if !one.run(ctx, before, after, change) {
			c.comparisons = nil
			return Difference{}, false, ctx.Err()
		}
		d.Added, d.Removed = append(d.Added, one.found.Added...), append(d.Removed, one.found.Removed...)
	}
	if len(ruleSets) == 0 {
		d = Difference{slices.Clone(change.Added), slices.Clone(change.Removed)}
	}
	d = Difference{sortedOnce(d.Added), sortedOnce(d.Removed)}
	// A quad enters the view if it enters under one rule set and the others show it, and leaves likewise.
	for i := 0; i < len(ruleSets) && len(ruleSets) > 1; i++ {
		filters := c.comparisons[ruleSets[i]].filters
		d.Removed = slices.DeleteFunc(d.Removed, func(q graph.Quad) bool { return !filters[0].Shows(q) })
		d.Added = slices.DeleteFunc(d.Added, func(q graph.Quad) bool { return !filters[1].Shows(q) })
	}
	return d, true, nil
}

// CompareWhole visits the difference between two snapshots that share their IDs, each side in the order of
// a [Difference]. It reads all of both, and holds none of it.
func CompareWhole(ctx context.Context, before, after *graph.Snapshot, visit func(added bool, q graph.Quad) error) error {
	for _, graphs := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		old, current := newQuadReader(ctx, before, graphs), newQuadReader(ctx, after, graphs)
		for {
			was, is := old.peek(), current.peek()
			if err := cmp.Or(old.err, current.err); err != nil {
				return err
			}
			if was == is && is.S == graph.None {
				break
			}
			var err error
			switch {
			case was == is:
				old.at, current.at = old.at+1, current.at+1
			case is.S == graph.None || was.S != graph.None && compareQuads(was, is) < 0:
				old.at, err = old.at+1, visit(false, was)
			default:
				current.at, err = current.at+1, visit(true, is)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A quadReader reads the quads of some graphs by subject, in batches, which filters decide on fastest.
type quadReader struct {
	ctx        context.Context
	cursor     *graph.Cursor
	s, p, o, g [512]graph.ID
	at, end    int
	err        error
}

func newQuadReader(ctx context.Context, data *graph.Snapshot, graphs graph.ID) *quadReader {
	r := &quadReader{ctx: ctx, cursor: data.Cursor(graph.SPO)}
	r.cursor.Seek(graph.Quad{G: graphs})
	r.fill()
	return r
}

func (r *quadReader) fill() {
	r.at, r.end = 0, r.cursor.Read(graph.Columns{S: r.s[:], P: r.p[:], O: r.o[:], G: r.g[:]}, len(r.s))
	r.err = schedule.Yield(r.ctx)
}

// peek returns the next quad, or the zero Quad at the end.
func (r *quadReader) peek() graph.Quad {
	if r.at == len(r.s) {
		r.fill()
	}
	if r.at == r.end {
		return graph.Quad{}
	}
	return graph.Quad{S: r.s[r.at], P: r.p[r.at], O: r.o[r.at], G: r.g[r.at]}
}

// CheckWrite refuses a write unless the view shows every quad that it inserts, and no other quad that
// was hidden before. Otherwise a writer could relabel a hidden object as its own. The states and
// changed are as for Compare.
func (v *View) CheckWrite(ctx context.Context, before, after *graph.Snapshot, changed iter.Seq[graph.Quad], inserted []graph.Quad) error {
	d, err := v.Compare(ctx, before, after, changed)
	if err != nil {
		return err
	}
	asked := make(map[graph.Quad]bool, len(inserted))
	for _, q := range inserted {
		asked[q] = true
	}
	// What is inferred from a write is no part of it, but must not reveal anything else either.
	inferred, _ := after.Lookup(inferredGraph)
	shown := slices.DeleteFunc(d.Added, func(q graph.Quad) bool { return q.G == inferred && inferred != graph.None })
	if len(shown) == len(asked) && !slices.ContainsFunc(shown, func(q graph.Quad) bool { return !asked[q] }) {
		return nil
	}
	// Naming one of the writer's own quads tells nothing that writing it alone would not.
	visible := v.Apply(after)
	if i := slices.IndexFunc(inserted, func(q graph.Quad) bool { return !visible.Has(q) }); i >= 0 {
		q := after.Decode(inserted[i])
		return fault.New(fault.Forbidden, "%w: it would not show %v of %v", ErrOutsideView(), q.P, q.S)
	}
	return ErrOutsideView()
}

// ErrOutsideView returns the refusal of a write that does not stay within its writer's view.
func ErrOutsideView() error {
	return fault.New(fault.Forbidden, "the write reaches outside what the read policy lets this actor see")
}
