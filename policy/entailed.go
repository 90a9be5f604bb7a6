package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
)

// proofs holds what a quadFilter asks the reasoner. Each is nil where the ontology and the data do not call for it.
type proofs struct {
	// unmerged is what holds if owl:sameAs merges nothing. All decisions read only that, so a node that is the same
	// as a hidden one gains neither its values nor its classes, and the hidden one does not gain its way past a filter.
	unmerged *reason.Entailment
	// axiomatic is what follows without SHACL rules.
	axiomatic *reason.Entailment
	// fromShown is what OWL entails from the triples that are shown in their own right.
	fromShown *reason.Entailment
}

// openProofs sets the snapshot that the filter decides on.
func (f *quadFilter) openProofs(merges bool) {
	f.data, f.proofs = f.whole, proofs{}
	reasoner, types := f.rules.reasoner, f.rules.types
	if f.inferredGraph == absentID {
		return
	}
	if merges {
		unmerged := reasoner.WithoutEquality(f.whole)
		f.proofs.unmerged = unmerged
		f.data = f.whole.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.G != f.inferredGraph || unmerged.Holds(q) }))
	}
	if types.concludesClasses && types.rdfs {
		f.proofs.axiomatic = reasoner.FromTriples(f.data, func(t graph.Quad) bool { return !f.isInferred(t) })
	}
	if types.owl {
		f.proofs.fromShown = reasoner.FromTriples(f.whole, f.showsInOwnRight)
	}
}

func (f *quadFilter) isInferred(t graph.Quad) bool {
	t.G = f.inferredGraph
	return f.whole.Has(t)
}

// showsInOwnRight reports whether a triple is shown, other than for following from shown ones.
func (f *quadFilter) showsInOwnRight(t graph.Quad) bool {
	for q := range inAnyGraph(f.whole, t) {
		if q.G == f.inferredGraph && f.isGrantedConclusion(q) || q.G != f.inferredGraph && f.showsLocked(q) {
			return true
		}
	}
	return false
}

// isGrantedConclusion reports whether a grant names an inferred quad's property or class, or the inferred graph.
func (f *quadFilter) isGrantedConclusion(q graph.Quad) bool {
	return (f.showsStatement(q) || f.isGrantedClass(q)) && (f.proofs.unmerged == nil || f.proofs.unmerged.Holds(q))
}

// followsByOWL reports whether the actor could draw a conclusion from what is shown. A property that is hidden stays
// hidden even so.
func (f *quadFilter) followsByOWL(q graph.Quad) bool {
	if f.proofs.fromShown == nil || !f.rules.grantsAnything() || !f.proofs.fromShown.Holds(q) {
		return false
	}
	return !f.visibilityOf(q.S).profile.hides(q.P, false, false) && (!q.O.IsResource() || !f.visibilityOf(q.O).profile.hides(q.P, true, false))
}

// needsTrust reports whether a class must not count towards showing a node if only rules conclude it. A rule can
// conclude a class from a hidden value, and whether the node and its properties are shown would then give that away.
func (f *quadFilter) needsTrust(class graph.ID) bool {
	if !f.rules.types.concludesClasses || slices.Contains(f.graphs, f.inferredGraph) {
		return false
	}
	profile := f.profileOf(class)
	return len(profile.types) > 0 && !profile.named
}

// profileOfNode is profileOfAll, except that a class which is not to be trusted only restricts.
func (f *quadFilter) profileOfNode(node graph.ID, classes []graph.ID) *classProfile {
	profile := f.untyped
	for _, class := range classes {
		own, typing := f.profileOf(class), graph.Quad{S: node, P: f.rdfType, O: class}
		if f.needsTrust(class) && f.isInferred(typing) && (f.proofs.axiomatic == nil || !f.proofs.axiomatic.Holds(typing)) {
			if own.restricting == nil {
				own.restricting = &classProfile{typed: true, rules: own.rules, hidden: own.hidden}
			}
			own = own.restricting
		}
		profile = profile.combine(own)
	}
	return profile
}

// inversesOf returns the properties whose triples OWL turns into those of a predicate, the other way round.
func (f *quadFilter) inversesOf(predicate graph.ID) []graph.ID {
	inverseOf := f.id(vocab.OWLInverseOf)
	if !f.rules.types.owl {
		return nil
	}
	inverses := slices.AppendSeq(slices.Collect(neighbours(f.data, predicate, inverseOf, false, graph.UnionGraph)),
		neighbours(f.data, predicate, inverseOf, true, graph.UnionGraph))
	if f.data.Has(graph.Quad{S: predicate, P: f.rdfType, O: f.id(vocab.OWLSymmetricProperty), G: graph.UnionGraph}) {
		inverses = append(inverses, predicate)
	}
	return inverses
}

// provedDifferences returns the inferred quads that decisions read in just one of two states, although both have them.
func (c *comparison) provedDifferences(change Difference) (differing []graph.Quad) {
	was, is := c.filters[0].proofs, c.filters[1].proofs
	// What a rule negates can change which of two proofs a triple has, and no premise leads to that.
	c.stopped = c.stopped || is.unmerged != nil && c.rules.reasoner.Negates()
	for _, pair := range [...][2]*reason.Entailment{{was.unmerged, is.unmerged}, {was.axiomatic, is.axiomatic}} {
		differing = append(differing, c.differences(pair, slices.AppendSeq(slices.Clone(differing), change.all()))...)
	}
	return differing
}

// differences returns the inferred quads of the later state that hold in just one of two entailments.
func (c *comparison) differences(pair [2]*reason.Entailment, changed []graph.Quad) (quads []graph.Quad) {
	// Only one state has an inferred graph at all.
	c.stopped = c.stopped || (pair[0] == nil) != (pair[1] == nil)
	if c.stopped || pair[0] == nil {
		return nil
	}
	triples, err := reason.Differences(c.ctx, pair[0], pair[1], changed)
	c.stopped = err != nil
	for _, t := range triples {
		if t.G = c.filters[1].inferredGraph; c.filters[1].whole.Has(t) {
			quads = append(quads, t)
		}
	}
	return quads
}
