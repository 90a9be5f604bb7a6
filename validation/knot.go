package validation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A knot is rules that read negatively what they infer, as a default value does, but only at the
// focus node. No other rule writes their predicates. What they give depends on the order of events,
// yet each node's history is its own, and can be played again by itself.
type knot struct {
	stages     []*stage // by sh:order
	rules      *rootSet // of all the stages
	predicates []constant
}

// knot returns nil if the units are not a knot. Writers lists the units that write each predicate.
func (p *program) knot(units []unit, writers map[rdf.Term][]int) *knot {
	written := map[rdf.Term]int{}
	for _, u := range units {
		if u.rule == nil || !u.rule.writesOnlyFocus() {
			return nil
		}
		for _, predicate := range u.writes {
			written[predicate]++
		}
	}
	k := &knot{stages: p.stagesByRank(units), rules: p.stage(units).rules}
	for predicate, times := range written {
		if times != len(writers[predicate]) || !k.rules.automaton().readsOnlyAtFocus(predicate) {
			return nil
		}
		k.predicates = append(k.predicates, p.numbers[predicate])
	}
	if len(writers[rdf.Term{}]) > 0 {
		return nil
	}
	for _, s := range k.stages {
		s.knot = k
	}
	return k
}

func (r *rule) writesOnlyFocus() bool {
	if r.where == nil {
		return r.triple[0].Kind == shapes.FocusExpression
	}
	parsed := r.Construct.Parsed
	return !slices.ContainsFunc(parsed.Template, func(t algebra.TriplePattern) bool {
		return !t.S.IsVar() || parsed.Vars[t.S.Var].Name != shapes.This
	})
}

// readsOnlyAtFocus reports whether every triple that is read with a predicate has the focus node as
// its subject.
func (a *automaton) readsOnlyAtFocus(predicate rdf.Term) bool {
	if a.reads[1][predicate] != nil || a.reads[1][rdf.Term{}] != nil || predicate == vocab.RDFSSubClassOf {
		return false
	}
	places := []*frontier{a.reads[0][predicate], a.reads[0][rdf.Term{}]}
	if predicate == vocab.RDFType {
		places = slices.AppendSeq(places, maps.Values(a.classTests))
	}
	return !slices.ContainsFunc(places, func(f *frontier) bool {
		return f != nil && len(a.closed(f).steps)+len(f.everyTarget) > 0
	})
}

// maintainKnot plays a knot again at the nodes that a change concerns. It returns the triples that
// have changed so far, its own work included.
func (in *inference) maintainKnot(k *knot, before *graph.Snapshot, changed []graph.Quad) ([]graph.Quad, error) {
	nodes, withdrawn, err := in.withdrawKnot(k, before, changed)
	if err != nil || len(nodes) == 0 {
		return changed, err
	}
	added, err := in.saturate(k.stages, func(s *stage, now *run) []graph.Quad {
		return gather(now, everyShapeAt(nodes, s.rules, now).jobs(now), (*checker).applyRules)
	})
	return distinct(slices.Concat(changed, withdrawn, added)), err
}

func (in *inference) withdrawKnot(k *knot, older *graph.Snapshot, changed []graph.Quad) (nodes []graph.ID, withdrawn []graph.Quad, err error) {
	before, after := in.validator.beginChange(in.ctx, older, in.txn.Snapshot())
	defer before.end()
	defer after.end()
	w := newWalk(k.rules, after, before)
	w.seedReads(slices.Values(changed))
	w.seedWrites(changed)
	reached := w.finish()
	if len(reached.everyTarget.members) > 0 {
		return nil, nil, errWidespread
	}
	for node := range reached.byNode {
		nodes = append(nodes, node)
		for _, predicate := range k.predicates {
			for t := range after.main.matching(node, after.main.id(predicate), graph.None) {
				if in.withdraw(t) {
					withdrawn = append(withdrawn, t)
				}
			}
		}
	}
	return nodes, withdrawn, cmp.Or(after.err(), before.err())
}
