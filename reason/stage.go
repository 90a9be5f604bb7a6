package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
)

// The methods here each take one step of inference. All that they return does follow from the
// snapshot in one step, and may already be in it.

// all returns everything that follows.
func (s *stage) all(in *shacl.Evaluation) []graph.Quad {
	derived := shacl.Gather(in, in.AllTargets(s.roots.Shapes), s.applyRules)
	if s.rdfs {
		derived = rdfs{in.Main}.appendAllEntailed(derived)
	}
	return derived
}

// consequences returns at least what follows with the help of the triples by which the snapshot
// differs from the other one, or from their absence.
func (s *stage) consequences(in, other *shacl.Evaluation, changed []graph.Quad) []graph.Quad {
	derived := shacl.Gather(in, s.roots.Affected(in, other, slices.Values(changed), nil).Jobs(in), s.applyRules)
	for i := 0; s.rdfs && i < len(changed) && in.Main.Alive(); i++ {
		if t := changed[i]; in.Main.Has(t.S, t.P, t.O) {
			derived = rdfs{in.Main}.appendEntailed(derived, t)
		}
	}
	return derived
}

// support returns at least those of the wanted triples that follow.
func (s *stage) support(in *shacl.Evaluation, wanted []graph.Quad) []graph.Quad {
	derived := shacl.Gather(in, s.roots.Affected(in, in, nil, wanted).Jobs(in), s.applyRules)
	for i := 0; s.rdfs && i < len(wanted) && in.Main.Alive(); i++ {
		if (rdfs{in.Main}).entails(wanted[i]) {
			derived = append(derived, wanted[i])
		}
	}
	return derived
}

// entailsWith reports whether one of the triples is a premise or a conclusion of RDFS entailment in
// either snapshot.
func entailsWith(before, after *shacl.Evaluation, triples []graph.Quad) bool {
	was, is := rdfs{before.Main}, rdfs{after.Main}
	return slices.ContainsFunc(triples, func(t graph.Quad) bool {
		return was.entails(t) || len(was.appendEntailed(nil, t)) > 0 || len(is.appendEntailed(nil, t)) > 0
	})
}
