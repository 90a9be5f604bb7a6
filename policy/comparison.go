package policy

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
)

// examinedBytes is what a comparison holds for each quad or node that it has examined.
const examinedBytes = 160

// A comparison finds the Difference under one rule set. It examines the changed quads, and the quads
// of each node whose visibility has changed.
type comparison struct {
	rules   *ruleSet
	admit   func(bytes int64) bool
	filters [2]*quadFilter // before and after
	// rowFilters are those of the rule set, each once.
	rowFilters                []*objects.Filter
	subClassOf, subPropertyOf graph.ID
	// mentions has a cursor for each place where a node can occur, which stays near its last seek.
	mentions [5]graph.Cursor
	// quoting has, by node, the triple terms that hold it, among the quads of quotedIn. No index of the store
	// leads from one to the other.
	quoting    map[rdf.Term][]graph.ID
	quotedIn   *graph.Snapshot
	quotations int // the IDs in quoting

	// The rest is for one change.
	ctx      context.Context
	stopped  bool
	found    Difference
	seen     map[graph.Quad]bool
	enqueued map[graph.ID]bool // true for a node whose classes or filters may have changed
	pending  []graph.ID
	// seenInferred holds the nodes whose inferred quads have been examined.
	seenInferred map[graph.ID]bool
}

// run reports whether it has found the difference.
func (c *comparison) run(ctx context.Context, before, after *graph.Snapshot, change Difference) bool {
	proved := c.start(ctx, before, after, change)
	for _, q := range change.Removed {
		c.decide(q, c.filters[0].Shows(q), false)
	}
	for _, q := range change.Added {
		c.decide(q, false, c.filters[1].Shows(q))
	}
	for _, q := range proved {
		c.examine(q)
	}
	for i := 0; i < len(c.pending) && !c.stopped; i++ {
		id := c.pending[i]
		if !c.filters[0].valueVisibility(id).equal(c.filters[1].valueVisibility(id)) {
			c.examineMentions(id)
		}
		c.step(i)
	}
	if pair := [...]*reason.Entailment{c.filters[0].proofs.fromShown, c.filters[1].proofs.fromShown}; c.rules.types.owl {
		for _, q := range c.differences(pair, slices.Collect(maps.Keys(c.seen))) {
			c.examine(q)
		}
	}
	return !c.stopped
}

func (d Difference) all() iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		for _, quads := range [...][]graph.Quad{d.Removed, d.Added} {
			for _, q := range quads {
				if !yield(q) {
					return
				}
			}
		}
	}
}

// start readies the filters, and enqueues the nodes whose visibility a change may affect. It returns the result
// of provedDifferences.
func (c *comparison) start(ctx context.Context, before, after *graph.Snapshot, change Difference) (proved []graph.Quad) {
	merges := c.rules.reasoner.Merges(before) || c.rules.reasoner.Merges(after)
	needsProofs := merges || c.rules.types.needsProofs()
	if c.filters[0] == nil || needsProofs || c.filters[1].proofs.unmerged != nil {
		c.filters = [...]*quadFilter{newMergingFilter(c.rules, before, merges), newMergingFilter(c.rules, after, merges)}
		c.subClassOf, c.subPropertyOf = c.id(vocab.RDFSSubClassOf), c.id(vocab.RDFSSubPropertyOf)
		for _, rule := range c.rules.byClass {
			if rule.filter != nil && !slices.Contains(c.rowFilters, rule.filter) {
				c.rowFilters = append(c.rowFilters, rule.filter)
			}
		}
	} else {
		c.advance(before, after)
	}
	c.ctx, c.stopped = ctx, false
	c.found, c.pending = Difference{c.found.Added[:0], c.found.Removed[:0]}, c.pending[:0]
	c.seen, c.enqueued, c.seenInferred = emptied(c.seen), emptied(c.enqueued), emptied(c.seenInferred)
	isHierarchy := false
	for q := range change.all() {
		c.seen[q] = true
		isHierarchy = isHierarchy || q.P == c.subClassOf || q.P == c.subPropertyOf || q.G == c.filters[1].ontologyGraph
	}
	was, is := c.filters[0], c.filters[1]
	switch {
	case needsProofs:
		proved = c.provedDifferences(change)
		change.Added = slices.Concat(change.Added, proved)
	case isHierarchy:
		c.filters[1] = newQuadFilter(c.rules, after)
	case before.SharesTerms(after):
		is.earlier, is.stale = was, c.enqueued
		is.untyped, is.profiles, is.entailments = was.untyped, was.profiles, was.entailments
	}
	c.enqueueAffected(change)
	return proved
}

// advance moves the filters on by one change. The earlier one keeps what it knows of the IRIs that the last
// change has left alone.
func (c *comparison) advance(before, after *graph.Snapshot) {
	was, is := c.filters[0], c.filters[1]
	if is.earlier == nil {
		c.filters = [...]*quadFilter{is, newQuadFilter(c.rules, after)}
		return
	}
	for _, id := range c.pending {
		if c.enqueued[id] && id.Kind() == rdf.KindIRI {
			was.visibilities[id] = is.visibilityOf(id)
		}
		delete(was.looksHidden, id)
	}
	for _, id := range was.derived {
		delete(was.visibilities, id)
	}
	is.visibilities, is.looksHidden = emptied(is.visibilities), emptied(is.looksHidden)
	was.rebind(before)
	is.rebind(after)
}

func (f *quadFilter) rebind(data *graph.Snapshot) {
	f.whole, f.data, f.derived, f.blocks = data, data, f.derived[:0], blockCache{}
	for _, m := range f.matchers {
		m.Rebind(data)
	}
}

// emptied returns an empty map. Clearing one takes as long as it has ever been large.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 64 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// step stops the comparison if its context has ended or it holds too much. It looks once in a while.
func (c *comparison) step(count int) {
	if count%256 == 255 && !c.stopped {
		held := int64(len(c.seen)+len(c.enqueued)+c.quotations) * examinedBytes
		c.stopped = schedule.Yield(c.ctx) != nil || c.admit != nil && !c.admit(held)
	}
}

// id looks a term up in both states, since only one need have it.
func (c *comparison) id(term rdf.Term) graph.ID {
	if id := c.filters[0].id(term); id != absentID {
		return id
	}
	return c.filters[1].id(term)
}

// enqueueAffected enqueues the nodes whose classes or filters may depend on a change.
func (c *comparison) enqueueAffected(change Difference) {
	after := c.filters[1]
	for q := range change.all() {
		// Any property counts towards mayHaveLostType.
		c.enqueue(q.S, q.P == after.rdfType || after.inferredGraph != absentID)
		switch q.P {
		case c.subClassOf:
			c.enqueueInstances(q.S)
		case c.subPropertyOf:
			c.stopped = c.stopped || !c.hidesTheSame()
		}
		if c.rules.types.owl && (q.P == c.id(vocab.OWLInverseOf) || q.O == c.id(vocab.OWLSymmetricProperty)) {
			c.stopped = c.stopped || !c.hidesTheSame()
		}
		// What RDFS entails from the ontology may change for any inferred quad.
		c.stopped = c.stopped || c.rules.types.rdfs && q.G == c.filters[1].ontologyGraph
	}
	for _, filter := range c.rowFilters {
		for id := range c.filters[1].matcher(filter).Affected(c.filters[0].matcher(filter), change.all()) {
			if c.enqueue(id, true); c.stopped {
				return
			}
		}
	}
}

// enqueueInstances enqueues the nodes of a class and of its subclasses. One that has left them since the
// earlier state is reached from the quad that it left by.
func (c *comparison) enqueueInstances(class graph.ID) {
	f := c.filters[1]
	for _, subclass := range f.closure(class, vocab.RDFSSubClassOf, true, graph.UnionGraph) {
		for id := range neighbours(f.data, subclass, f.rdfType, true, graph.UnionGraph) {
			if c.enqueue(id, true); c.stopped {
				return
			}
		}
	}
}

// hidesTheSame reports whether the hierarchy of properties leads to the same hidden predicates in both
// states.
func (c *comparison) hidesTheSame() bool {
	differs := func(rule *classRule) bool {
		return !slices.Equal(c.filters[0].appendHidden(nil, rule.hidden), c.filters[1].appendHidden(nil, rule.hidden))
	}
	return !differs(&c.rules.everyType) && !c.rules.anyRule(differs)
}

// enqueue schedules a node, once, to have its visibility compared between the two states. Stale says that
// evaluateIRI may give another answer than before.
func (c *comparison) enqueue(id graph.ID, stale bool) {
	wasStale, known := c.enqueued[id]
	if k := id.Kind(); k != rdf.KindIRI && k != rdf.KindBlank || known && (wasStale || !stale) {
		return
	}
	if c.enqueued[id] = stale; !known {
		c.pending = append(c.pending, id)
		c.step(len(c.pending))
	}
}

// decide records a quad in the Difference if only one of the states shows it.
func (c *comparison) decide(q graph.Quad, was, is bool) {
	if was != is {
		c.found.Append(is, q)
	}
	for _, id := range [...]graph.ID{q.S, q.O} {
		if id.Kind() == rdf.KindBlank {
			c.enqueue(id, false)
		}
		if was != is {
			c.examineInferred(id)
		}
	}
}

// examine decides on a quad of the later state. One that it has not seen is in both states.
func (c *comparison) examine(q graph.Quad) {
	if !c.seen[q] {
		c.seen[q] = true
		c.decide(q, c.filters[0].Shows(q), c.filters[1].Shows(q))
		c.step(len(c.seen))
	}
}

// examineInferred examines what is inferred about a node, of which a premise has come or gone.
func (c *comparison) examineInferred(id graph.ID) {
	after := c.filters[1]
	if !c.rules.types.rdfs || after.inferredGraph == absentID || id.Kind().IsLiteral() || c.seenInferred[id] {
		return
	}
	c.seenInferred[id] = true
	for q := range after.whole.Match(graph.Quad{S: id, G: after.inferredGraph}) {
		c.examine(q)
	}
}

// examineMentions examines every quad in which a node occurs.
func (c *comparison) examineMentions(id graph.ID) {
	data, place := c.filters[1].whole, 0
	examine := func(order graph.Order, pattern graph.Quad, lo, hi graph.ID) {
		cursor := &c.mentions[place]
		place++
		cursor.Reset(data, order)
		cursor.SeekRange(pattern, lo, hi)
		for q, ok := cursor.Next(); ok && !c.stopped; q, ok = cursor.Next() {
			c.examine(q)
		}
	}
	for _, g := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		examine(graph.SPO, graph.Quad{G: g}, id, id)
		examine(graph.OSP, graph.Quad{G: g}, id, id)
	}
	examine(graph.SPO, graph.Quad{G: id}, 0, math.MaxUint64)
	if c.quotedIn == nil || !c.quotedIn.SharesTerms(data) {
		c.findQuotations(data.Unfiltered())
	}
	if c.quotations == 0 {
		return
	}
	for _, triple := range c.quoting[data.Term(id)] {
		for q := range inAnyGraph(data, graph.Quad{O: triple}) {
			if c.stopped {
				return
			}
			c.examine(q)
		}
	}
}

// findQuotations reads every triple term. The steps of a replay are filters on one snapshot, so one
// reading serves them all.
func (c *comparison) findQuotations(data *graph.Snapshot) {
	c.quoting, c.quotedIn, c.quotations = emptied(c.quoting), data, 0
	note := func(node rdf.Term, triple graph.ID) {
		if node.IsIRI() || node.IsBlank() {
			c.quoting[node] = append(c.quoting[node], triple)
			c.quotations++
			c.step(c.quotations)
		}
	}
	lo, hi := graph.KindRange(rdf.KindTriple)
	cursor, last := data.Cursor(graph.OSP), graph.None
	cursor.SeekRange(graph.Quad{G: graph.UnionGraph}, lo, hi)
	for q, ok := cursor.Next(); ok && !c.stopped; q, ok = cursor.Next() {
		if q.O == last {
			continue
		}
		last = q.O
		for term := data.Term(q.O); term.IsTriple(); {
			subject, _, object := term.Triple()
			note(subject, q.O)
			note(object, q.O)
			term = object
		}
	}
}

func (v visibility) equal(other visibility) bool {
	return v.asSubject == other.asSubject && v.asValue == other.asValue &&
		slices.Equal(v.profile.rules, other.profile.rules) && slices.Equal(v.profile.hidden, other.profile.hidden) &&
		slices.Equal(v.profile.types, other.profile.types) && v.profile.typed == other.profile.typed
}
