package policy

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A Difference is how what a view shows of one state differs from what it shows of another. An object
// that enters the view is added whole. Each side is sorted by graph and subject.
type Difference struct{ Added, Removed []graph.Quad }

// Compare returns the difference between two states, one of which derives from the other by
// transactions. Changed must hold every quad that only one of them has, and may hold more. The cost
// follows the change and the objects whose visibility it can affect.
func (v *View) Compare(ctx context.Context, before, after *graph.Snapshot, changed iter.Seq[graph.Quad]) (Difference, error) {
	ruleSets := v.On(before).rules()
	if !slices.Equal(ruleSets, v.On(after).rules()) {
		return CompareWhole(ctx, v.Apply(before), v.Apply(after))
	}
	if len(ruleSets) == 1 {
		return ruleSets[0].compare(ctx, before, after, changed).sorted(), ctx.Err()
	}
	// A quad enters or leaves the view only if it does so under one of the rule sets.
	candidates := map[graph.Quad]bool{}
	if len(ruleSets) == 0 {
		maps.Insert(candidates, asKeys(changed))
	}
	for _, rules := range ruleSets {
		d := rules.compare(ctx, before, after, changed)
		maps.Insert(candidates, asKeys(slices.Values(slices.Concat(d.Added, d.Removed))))
	}
	var d Difference
	before, after = v.Apply(before), v.Apply(after)
	for q := range candidates {
		d.note(q, before.Has(q), after.Has(q))
	}
	return d.sorted(), ctx.Err()
}

func asKeys(quads iter.Seq[graph.Quad]) iter.Seq2[graph.Quad, bool] {
	return func(yield func(graph.Quad, bool) bool) {
		quads(func(q graph.Quad) bool { return yield(q, true) })
	}
}

// CompareWhole returns the difference between two snapshots that share their IDs, by reading all of
// both. It is for states that are seen through different views.
func CompareWhole(ctx context.Context, before, after *graph.Snapshot) (Difference, error) {
	// All gives each side in the order of a Difference, so one pass over both finds it.
	var d Difference
	next, stop := iter.Pull(before.All())
	defer stop()
	old, more := next()
	for q := range after.All() {
		if ctx.Err() != nil {
			return Difference{}, ctx.Err()
		}
		for ; more && compareQuads(old, q) < 0; old, more = next() {
			d.Removed = append(d.Removed, old)
		}
		if more && old == q {
			old, more = next()
		} else {
			d.Added = append(d.Added, q)
		}
	}
	for ; more && ctx.Err() == nil; old, more = next() {
		d.Removed = append(d.Removed, old)
	}
	return d, ctx.Err()
}

func compareQuads(a, b graph.Quad) int {
	return cmp.Or(cmp.Compare(a.G, b.G), cmp.Compare(a.S, b.S), cmp.Compare(a.P, b.P), cmp.Compare(a.O, b.O))
}

func (d *Difference) note(q graph.Quad, was, is bool) {
	if is && !was {
		d.Added = append(d.Added, q)
	} else if was && !is {
		d.Removed = append(d.Removed, q)
	}
}

func (d Difference) sorted() Difference {
	slices.SortFunc(d.Added, compareQuads)
	slices.SortFunc(d.Removed, compareQuads)
	return d
}

func (r *ruleSet) compare(ctx context.Context, before, after *graph.Snapshot, changed iter.Seq[graph.Quad]) Difference {
	c := &comparison{
		ctx: ctx, filters: [...]*quadFilter{newQuadFilter(r, before), newQuadFilter(r, after)},
		seen: map[graph.Quad]bool{}, enqueued: map[graph.ID]bool{}, seenInferred: map[graph.ID]bool{},
	}
	c.start(changed)
	for len(c.pending) > 0 && ctx.Err() == nil {
		id := c.pending[0]
		c.pending = c.pending[1:]
		if !c.filters[0].valueVisibility(id).equal(c.filters[1].valueVisibility(id)) {
			c.examineMentions(id)
		}
	}
	return c.found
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

func (v visibility) equal(other visibility) bool {
	return v.asSubject == other.asSubject && v.asValue == other.asValue &&
		slices.Equal(v.profile.rules, other.profile.rules) && slices.Equal(v.profile.hidden, other.profile.hidden) &&
		slices.Equal(v.profile.types, other.profile.types) && v.profile.typed == other.profile.typed
}

// A comparison finds the Difference under one rule set. It examines the changed quads, and the quads
// of each node whose visibility has changed.
type comparison struct {
	ctx     context.Context
	filters [2]*quadFilter
	found   Difference

	seen        map[graph.Quad]bool
	enqueued    map[graph.ID]bool
	pending     []graph.ID
	seenTriples bool
	// seenInferred holds the nodes whose inferred quads have been examined.
	seenInferred map[graph.ID]bool
}

// ids looks terms up in both states, since only one need have them.
func (c *comparison) ids(terms ...rdf.Term) (ids []graph.ID) {
	for _, term := range terms {
		if id := c.filters[0].id(term); id != absentID {
			ids = append(ids, id)
		} else if id := c.filters[1].id(term); id != absentID {
			ids = append(ids, id)
		}
	}
	return ids
}

// start examines the changed quads, and enqueues the nodes whose types or filters may depend on them.
func (c *comparison) start(changed iter.Seq[graph.Quad]) {
	properties, links, depth := c.filters[0].rules.reads()
	compared, followed := c.ids(append(properties, vocab.RDFType)...), c.ids(links...)
	hierarchy := c.ids(vocab.RDFSSubClassOf, vocab.RDFSSubPropertyOf)
	reached := map[graph.ID]bool{}
	for q := range changed {
		if c.ctx.Err() != nil {
			return
		}
		c.examine(q)
		c.enqueue(q.S)
		switch {
		case slices.Contains(hierarchy, q.P):
			c.examineAll(func(data *graph.Snapshot) iter.Seq[graph.Quad] { return data.All() })
			return
		case slices.Contains(followed, q.P):
			reached[q.S], reached[q.O] = true, true
		case slices.Contains(compared, q.P):
			reached[q.S] = true
		}
	}
	for range depth {
		c.spread(reached, followed)
	}
	for id := range reached {
		c.enqueue(id)
	}
}

// spread adds the nodes that are one link further, in either direction.
func (c *comparison) spread(reached map[graph.ID]bool, links []graph.ID) {
	var next []graph.ID
	for id := range reached {
		for _, f := range c.filters {
			for _, link := range links {
				next = slices.AppendSeq(next, neighbours(f.data, id, link, false, graph.UnionGraph))
				next = slices.AppendSeq(next, neighbours(f.data, id, link, true, graph.UnionGraph))
			}
		}
	}
	for _, id := range next {
		reached[id] = true
	}
}

// enqueue schedules a node, once, to have its visibility compared between the two states.
func (c *comparison) enqueue(id graph.ID) {
	if k := id.Kind(); (k == rdf.KindIRI || k == rdf.KindBlank) && !c.enqueued[id] {
		c.enqueued[id], c.pending = true, append(c.pending, id)
	}
}

// examine records a quad in the Difference if only one of the states shows it.
func (c *comparison) examine(q graph.Quad) {
	if c.seen[q] {
		return
	}
	c.seen[q] = true
	was, is := c.filters[0].data.Has(q) && c.filters[0].Shows(q), c.filters[1].data.Has(q) && c.filters[1].Shows(q)
	c.found.note(q, was, is)
	for _, id := range [...]graph.ID{q.S, q.O} {
		if id.Kind() == rdf.KindBlank {
			c.enqueue(id)
		}
		if was != is {
			c.examineInferred(id)
		}
	}
}

// examineInferred examines what is inferred about a node, of which a premise has come or gone.
func (c *comparison) examineInferred(id graph.ID) {
	if !c.filters[0].rules.types.rdfs || id.Kind().IsLiteral() || c.seenInferred[id] {
		return
	}
	c.seenInferred[id] = true
	for _, name := range c.ids(inferredGraph) {
		c.examineAll(func(data *graph.Snapshot) iter.Seq[graph.Quad] { return data.Match(graph.Quad{S: id, G: name}) })
	}
}

func (c *comparison) examineAll(quads func(*graph.Snapshot) iter.Seq[graph.Quad]) {
	for _, f := range c.filters {
		for q := range quads(f.data) {
			if c.ctx.Err() != nil {
				return
			}
			c.examine(q)
		}
	}
}

// examineMentions examines every quad in which a node occurs.
func (c *comparison) examineMentions(id graph.ID) {
	c.examineAll(func(data *graph.Snapshot) iter.Seq[graph.Quad] { return inAnyGraph(data, graph.Quad{S: id}) })
	c.examineAll(func(data *graph.Snapshot) iter.Seq[graph.Quad] { return inAnyGraph(data, graph.Quad{O: id}) })
	c.examineAll(func(data *graph.Snapshot) iter.Seq[graph.Quad] { return data.Match(graph.Quad{G: id}) })
	if !c.seenTriples { // no index leads from a node to the triple terms that hold it
		c.seenTriples = true
		c.examineAll(withTripleTerms)
	}
}

func withTripleTerms(data *graph.Snapshot) iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		cursor := data.Cursor(graph.OSP)
		lo, hi := graph.KindRange(rdf.KindTriple)
		for _, g := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
			cursor.SeekRange(graph.Quad{G: g}, lo, hi)
			for q, ok := cursor.Next(); ok; q, ok = cursor.Next() {
				if !yield(q) {
					return
				}
			}
		}
	}
}

// reads returns the predicates that the rule set's filters compare and follow, and their longest chain
// of links.
func (r *ruleSet) reads() (properties, links []rdf.Term, depth int) {
	read := map[*objects.Filter]bool{nil: true}
	for _, rules := range r.inherited {
		for _, rule := range rules {
			if !read[rule.filter] {
				read[rule.filter] = true
				p, l, d := rule.filter.Reads()
				properties, links, depth = append(properties, p...), append(links, l...), max(depth, d)
			}
		}
	}
	return properties, links, depth
}
