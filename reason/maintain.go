package reason

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
)

// maintain updates the inferred graph by deleting and rederiving, stage by stage: it retracts
// every triple that may rest on the change, restores those that still follow, and adds what is new.
// Triples that support only one another are therefore deleted together.
func (in *inference) maintain(before *graph.Snapshot, asserted []graph.Quad) error {
	asserted = distinct(asserted)
	for _, t := range asserted {
		// What is now asserted is no longer inferred. What was asserted was not inferred.
		in.retract(t)
	}
	var err error
	for i, changed := 0, asserted; i < len(in.stages) && err == nil; i++ {
		if c := in.stages[i].component; c == nil {
			changed, err = in.maintainStage(i, before, changed)
		} else if c.stages[0] == in.stages[i] {
			// The order of arrival matters to a component, so it also sees what was inferred and is now asserted.
			changed, err = in.maintainComponent(c, before, slices.Concat(changed, asserted))
		}
	}
	if errors.Is(err, errWidespread) {
		return in.recompute()
	}
	return err
}

// errWidespread says that a change reaches so far that inferring from scratch is the cheaper way.
var errWidespread = errors.New("the change affects most inferred triples")

// maintainStage returns the triples that have changed so far, its own work included.
func (in *inference) maintainStage(i int, before *graph.Snapshot, changed []graph.Quad) ([]graph.Quad, error) {
	s := in.stages[i]
	added, removed := in.split(before, changed)
	doubtful := removed
	if s.negates {
		doubtful = slices.Concat(added, removed)
	}
	retracted, err := in.retractConsequences(s, before, doubtful)
	if err != nil {
		return nil, err
	}
	missing := slices.Concat(removed, retracted)
	changed = slices.Concat(added, missing)
	fresh, err := in.round(before, func(was, now *shacl.Evaluation) []graph.Quad {
		derived := s.consequences(now, was, changed)
		for _, earlier := range in.stages[:i+1] {
			derived = append(derived, earlier.support(now, missing)...)
		}
		return derived
	})
	for err == nil && len(fresh) > 0 {
		changed = append(changed, fresh...)
		fresh, err = in.round(before, func(was, now *shacl.Evaluation) []graph.Quad { return s.consequences(now, was, fresh) })
	}
	return distinct(changed), err
}

// mentionsRuleBlank reports whether a triple has a blank node that a rule made. No route leads from
// such a node back to the focus node that could derive the triple again.
func (in *inference) mentionsRuleBlank(t graph.Quad) bool {
	return slices.ContainsFunc([]graph.ID{t.S, t.O}, func(id graph.ID) bool {
		return id.Kind() == rdf.KindBlank && strings.HasPrefix(in.txn.Snapshot().Term(id).Value(), ruleBlankPrefix)
	})
}

// split sorts out the triples that the data graph has gained and lost.
func (in *inference) split(before *graph.Snapshot, triples []graph.Quad) (added, removed []graph.Quad) {
	now := in.txn.Snapshot()
	for _, t := range triples {
		pattern := t
		pattern.G = graph.UnionGraph
		if was, is := before.Has(pattern), now.Has(pattern); is && !was {
			added = append(added, t)
		} else if was && !is {
			removed = append(removed, t)
		}
	}
	return added, removed
}

// retract reports whether the triple was inferred.
func (in *inference) retract(t graph.Quad) bool {
	if in.trace != nil {
		in.trace.AddTriple(in.txn.Snapshot(), t)
	}
	return in.graph != graph.None && in.txn.Delete(in.inferred(t))
}

// retractConsequences deletes the inferred triples that a stage derived before the change with the
// help of some triples, directly or not, and returns them.
func (in *inference) retractConsequences(s *stage, older *graph.Snapshot, doubtful []graph.Quad) ([]graph.Quad, error) {
	if len(doubtful) == 0 {
		return nil, nil
	}
	before, after := in.begin(older)
	defer before.End()
	defer after.End()
	var retracted []graph.Quad
	for len(doubtful) > 0 {
		derived := s.consequences(before, after, doubtful)
		if err := cmp.Or(before.Err(), after.Err()); err != nil {
			return nil, err
		}
		if before.OverBudget {
			return nil, errWidespread
		}
		doubtful = slices.DeleteFunc(derived, func(t graph.Quad) bool { return !in.retract(t) })
		retracted = append(retracted, doubtful...)
	}
	return retracted, nil
}
