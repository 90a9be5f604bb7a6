package validation

import (
	"slices"

	"github.com/onticdb/ontic/graph"
)

// The methods here each take one step of inference. All that they return does follow from the
// snapshot in one step, and may already be in it.

// all returns everything that follows.
func (s *stage) all(in *run) []graph.Quad {
	derived := gather(in, in.allTargets(s.rules.shapes), (*checker).applyRules)
	if s.rdfs {
		derived = in.main.appendAllEntailed(derived)
	}
	return derived
}

// consequences returns at least what follows with the help of the triples by which the snapshot
// differs from the other one, or from their absence.
func (s *stage) consequences(in, other *run, changed []graph.Quad) []graph.Quad {
	w := newWalk(s.rules, in, other)
	w.seedReads(slices.Values(changed))
	derived := gather(in, w.finish().jobs(in), (*checker).applyRules)
	for i := 0; s.rdfs && i < len(changed) && in.main.alive(); i++ {
		if t := changed[i]; in.main.has(t.S, t.P, t.O) {
			derived = in.main.appendEntailed(derived, t)
		}
	}
	return derived
}

// support returns at least those of the wanted triples that follow.
func (s *stage) support(in *run, wanted []graph.Quad) []graph.Quad {
	w := newWalk(s.rules, in, in)
	w.seedWrites(wanted)
	derived := gather(in, w.finish().jobs(in), (*checker).applyRules)
	for i := 0; s.rdfs && i < len(wanted) && in.main.alive(); i++ {
		if in.main.entails(wanted[i]) {
			derived = append(derived, wanted[i])
		}
	}
	return derived
}

// entailsWith reports whether one of the triples is a premise or a conclusion of RDFS entailment in
// either snapshot.
func entailsWith(before, after *run, triples []graph.Quad) bool {
	return slices.ContainsFunc(triples, func(t graph.Quad) bool {
		return before.main.entails(t) || len(before.main.appendEntailed(nil, t)) > 0 || len(after.main.appendEntailed(nil, t)) > 0
	})
}
