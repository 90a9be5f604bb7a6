package reason

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/digraph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
)

// Rules apply in strata. A rule goes on applying in every stratum after its own, but what it reads negatively
// it reads as the stratum before its own left it. So any assignment of strata gives one definite result. This file
// chooses one that follows sh:order, and within an order puts a negative read after all that can bear on it.

// A unit is a SHACL rule, with the rules that it has compiled to.
type unit struct {
	*footprint
	order [2]float64
	rules []*rule

	stratum int
	settled bool
}

// stratify sets the strata of the units, and returns their number.
func stratify(model *shapes.Model, units []*unit) int {
	slices.SortStableFunc(units, func(a, b *unit) int { return slices.Compare(a.order[:], b.order[:]) })
	var graphs []*dependencies
	last := 0
	for start, end := 0, 0; start < len(units); start = end {
		var negating []*unit
		for ; end < len(units) && units[end].order == units[start].order; end++ {
			u := units[end]
			u.stratum, u.settled = last, true
			if u.negates(rdf.Term{}) {
				negating = append(negating, u)
			}
		}
		if len(negating) > 0 && graphs == nil {
			graphs = dependenciesOf(model, units)
		}
		if len(negating) > 0 {
			last += layer(negating, graphs, last+1)
		}
	}
	for stratum := 1; stratum <= last; stratum++ {
		later := graphs[0].fedBy(slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.stratum < stratum })...)
		for _, u := range units {
			u.settled = u.settled && (u.stratum != stratum || !graphs[0].readsNegatively(u, later))
		}
	}
	return last + 1
}

// layer gives some negating units the strata from first on, and returns how many it has used. Those that depend
// on each other in one graph of dependencies are ordered by the next, which assumes less.
func layer(units []*unit, graphs []*dependencies, first int) (used int) {
	if len(units) == 1 || len(graphs) == 0 {
		for _, u := range units {
			u.stratum = first
		}
		return 1
	}
	all, needs := make([]int, len(units)), make([][]int, len(units))
	for i, writer := range units {
		all[i] = i
		fed := graphs[0].fedBy(writer)
		for j, reader := range units {
			if graphs[0].readsNegatively(reader, fed) {
				needs[j] = append(needs[j], i)
			}
		}
	}
	ends := make([]int, len(units)) // the strata used up to each unit's component
	digraph.Components(all, func(i int) []int { return needs[i] }, func(component []int) {
		start, members := 0, make([]*unit, len(component))
		for at, i := range component {
			members[at] = units[i]
			for _, needed := range needs[i] {
				start = max(start, ends[needed])
			}
		}
		end := start + layer(members, graphs[1:], first+start)
		for _, i := range component {
			ends[i] = end
		}
		used = max(used, end)
	})
	return used
}

// dependencies says which reads a write can bear on. Both are named by a key: a predicate, a class, or the zero
// Term for a read of everything.
type dependencies struct {
	precision precision
	readers   map[rdf.Term][]*unit
	// axioms lead from a class or property to those that it can entail.
	axioms map[rdf.Term][]rdf.Term
	// entailsAnything is set if RDFS or OWL is on, since the data may have axioms too.
	entailsAnything bool
}

type precision uint8

const (
	possible precision = iota // all that can happen
	declared                  // what the ontology's own axioms lead to
	direct                    // what the rules name themselves, and its superclasses
)

func dependenciesOf(model *shapes.Model, units []*unit) (graphs []*dependencies) {
	for _, d := range []*dependencies{
		{precision: possible, entailsAnything: model.RDFS || model.OWL},
		{precision: declared, axioms: linksOf(model.Axioms)},
		{precision: direct, axioms: model.Superclasses},
	} {
		d.readers = map[rdf.Term][]*unit{}
		for _, u := range units {
			for read := range u.reads {
				d.readers[d.keyOf(read)] = append(d.readers[d.keyOf(read)], u)
			}
		}
		graphs = append(graphs, d)
	}
	return graphs
}

func linksOf(axioms []rdf.Quad) map[rdf.Term][]rdf.Term {
	links := map[rdf.Term][]rdf.Term{}
	for _, t := range axioms {
		switch {
		case t.P == vocab.RDFType, t.O == vocab.RDFNil, t.O.IsLiteral():
		case t.P == vocab.RDFSSubClassOf, t.P == vocab.RDFSSubPropertyOf:
			links[t.S] = append(links[t.S], t.O)
		case t.P == vocab.RDFSDomain, t.P == vocab.RDFSRange:
			links[t.S] = append(links[t.S], t.O, vocab.RDFType)
		default:
			links[t.S], links[t.O] = append(links[t.S], t.O), append(links[t.O], t.S)
		}
	}
	return links
}

func (d *dependencies) keyOf(s signature) rdf.Term {
	if d.precision == possible || s.class.IsZero() {
		return s.predicate
	}
	return s.class
}

// fedBy returns the keys of all the reads that the writes of some units can bear on, directly or not.
func (d *dependencies) fedBy(writers ...*unit) map[rdf.Term]bool {
	fed, reached := map[rdf.Term]bool{}, map[*unit]bool{}
	var keys []rdf.Term
	for len(writers)+len(keys) > 0 {
		for _, u := range writers {
			if !reached[u] {
				reached[u], keys = true, d.appendWritten(keys, u)
			}
		}
		writers = nil
		for ; len(keys) > 0; keys = keys[1:] {
			if key := keys[0]; !fed[key] {
				fed[key], writers, keys = true, append(writers, d.readers[key]...), append(keys, d.axioms[key]...)
			}
		}
	}
	return fed
}

func (d *dependencies) appendWritten(keys []rdf.Term, u *unit) []rdf.Term {
	for _, written := range u.writes {
		keys = append(keys, rdf.Term{}, written.predicate, d.keyOf(written))
		switch {
		case d.precision == possible && (d.entailsAnything || written.predicate.IsZero()):
			return slices.AppendSeq(keys, maps.Keys(d.readers))
		case d.precision == declared && written == signature{predicate: vocab.RDFType}:
			keys = d.appendClasses(keys)
		}
	}
	return keys
}

func (d *dependencies) appendClasses(keys []rdf.Term) []rdf.Term {
	for key, readers := range d.readers {
		if _, isClass := readers[0].reads[signature{vocab.RDFType, key}]; isClass {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *dependencies) readsNegatively(u *unit, keys map[rdf.Term]bool) bool {
	for read, negative := range u.reads {
		if negative && keys[d.keyOf(read)] {
			return true
		}
	}
	return false
}
