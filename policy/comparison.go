package policy

import (
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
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

	// The rest is for one change.
	ctx         context.Context
	stopped     bool
	found       Difference
	seen        map[graph.Quad]bool
	enqueued    map[graph.ID]bool
	pending     []graph.ID
	seenTriples bool
	// seenInferred holds the nodes whose inferred quads have been examined.
	seenInferred map[graph.ID]bool
}

// run reports whether it has found the difference.
func (c *comparison) run(ctx context.Context, before, after *graph.Snapshot, change Difference) bool {
	follows := c.filters[0] != nil
	c.reset(ctx, before, after)
	for q := range change.all() {
		c.seen[q] = true
		if follows && (q.P == c.subClassOf || q.P == c.subPropertyOf || q.G == c.filters[1].ontologyGraph) {
			c.filters[1], follows = newQuadFilter(c.rules, after), false
		}
	}
	for _, q := range change.Removed {
		c.decide(q, c.filters[0].Shows(q), false)
	}
	for _, q := range change.Added {
		c.decide(q, false, c.filters[1].Shows(q))
	}
	c.enqueueAffected(change)
	for i := 0; i < len(c.pending) && !c.stopped; i++ {
		id := c.pending[i]
		if !c.filters[0].valueVisibility(id).equal(c.filters[1].valueVisibility(id)) {
			c.examineMentions(id)
		}
		c.step(i)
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

// reset makes the filter of the last change's later state that of this one's earlier state.
func (c *comparison) reset(ctx context.Context, before, after *graph.Snapshot) {
	if c.filters[0] == nil {
		c.filters = [...]*quadFilter{newQuadFilter(c.rules, before), newQuadFilter(c.rules, after)}
		c.subClassOf, c.subPropertyOf = c.id(vocab.RDFSSubClassOf), c.id(vocab.RDFSSubPropertyOf)
		for _, rule := range c.rules.byClass {
			if rule.filter != nil && !slices.Contains(c.rowFilters, rule.filter) {
				c.rowFilters = append(c.rowFilters, rule.filter)
			}
		}
	} else {
		c.filters[0], c.filters[1] = c.filters[1], c.filters[0]
		c.filters[1].follow(c.filters[0], after)
	}
	c.ctx, c.stopped, c.seenTriples = ctx, false, false
	c.found, c.pending = Difference{c.found.Added[:0], c.found.Removed[:0]}, c.pending[:0]
	c.seen, c.enqueued, c.seenInferred = emptied(c.seen), emptied(c.enqueued), emptied(c.seenInferred)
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
		held := int64(len(c.seen)+len(c.enqueued)) * examinedBytes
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
	for q := range change.all() {
		c.enqueue(q.S)
		switch q.P {
		case c.subClassOf:
			c.enqueueInstances(q.S)
		case c.subPropertyOf:
			c.stopped = c.stopped || !c.hidesTheSame()
		}
		// What RDFS entails from the ontology may change for any inferred quad.
		c.stopped = c.stopped || c.rules.types.rdfs && q.G == c.filters[1].ontologyGraph
	}
	for _, filter := range c.rowFilters {
		for id := range c.filters[1].matcher(filter).Affected(c.filters[0].matcher(filter), change.all()) {
			if c.enqueue(id); c.stopped {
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
			if c.enqueue(id); c.stopped {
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

// enqueue schedules a node, once, to have its visibility compared between the two states.
func (c *comparison) enqueue(id graph.ID) {
	if k := id.Kind(); (k == rdf.KindIRI || k == rdf.KindBlank) && !c.enqueued[id] {
		c.enqueued[id], c.pending = true, append(c.pending, id)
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
			c.enqueue(id)
		}
		if was != is {
			c.examineInferred(id)
		}
	}
}

// examine decides on some quads of the later state. Those that it has not seen are in both states.
func (c *comparison) examine(quads iter.Seq[graph.Quad]) {
	for q := range quads {
		if c.stopped {
			return
		}
		if !c.seen[q] {
			c.seen[q] = true
			c.decide(q, c.filters[0].Shows(q), c.filters[1].Shows(q))
			c.step(len(c.seen))
		}
	}
}

// examineInferred examines what is inferred about a node, of which a premise has come or gone.
func (c *comparison) examineInferred(id graph.ID) {
	after := c.filters[1]
	if !c.rules.types.rdfs || after.inferredGraph == absentID || id.Kind().IsLiteral() || c.seenInferred[id] {
		return
	}
	c.seenInferred[id] = true
	c.examine(after.data.Match(graph.Quad{S: id, G: after.inferredGraph}))
}

// examineMentions examines every quad in which a node occurs.
func (c *comparison) examineMentions(id graph.ID) {
	data := c.filters[1].data
	c.examine(inAnyGraph(data, graph.Quad{S: id}))
	c.examine(inAnyGraph(data, graph.Quad{O: id}))
	c.examine(data.Match(graph.Quad{G: id}))
	if !c.seenTriples { // no index leads from a node to the triple terms that hold it
		c.seenTriples = true
		c.examine(withTripleTerms(data))
	}
}

func (v visibility) equal(other visibility) bool {
	return v.asSubject == other.asSubject && v.asValue == other.asValue &&
		slices.Equal(v.profile.rules, other.profile.rules) && slices.Equal(v.profile.hidden, other.profile.hidden) &&
		slices.Equal(v.profile.types, other.profile.types) && v.profile.typed == other.profile.typed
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
