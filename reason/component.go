package reason

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A recursiveComponent is a cycle of rules that read negatively what they infer, as a default value
// does, but only at the focus node. No other rule writes their predicates. What they infer depends on
// the order in which they run, but no node's triples depend on another's, so they can be inferred
// again for one node alone.
type recursiveComponent struct {
	stages     []*stage       // by sh:order
	roots      *shacl.RootSet // of all the stages
	predicates []shacl.Constant
}

// newRecursiveComponent returns nil if the units do not meet the conditions of a recursiveComponent.
// The map writers lists the units that write each predicate.
func newRecursiveComponent(p *shacl.Program, units []unit, writers map[rdf.Term][]int) *recursiveComponent {
	written := map[rdf.Term]int{}
	for _, u := range units {
		if u.rule == nil || !u.rule.writesOnlyFocus() {
			return nil
		}
		for _, predicate := range u.writes {
			written[predicate]++
		}
	}
	c := &recursiveComponent{stages: stagesByRank(p, units), roots: newStage(p, units).roots}
	for predicate, times := range written {
		if times != len(writers[predicate]) || !c.roots.ReadsOnlyAtFocus(predicate) {
			return nil
		}
		c.predicates = append(c.predicates, p.Constant(predicate))
	}
	if len(writers[rdf.Term{}]) > 0 {
		return nil
	}
	for _, s := range c.stages {
		s.component = c
	}
	return c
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

// maintainComponent infers a component's triples again at the nodes that a change affects. It returns
// the triples that have changed so far, its own work included.
func (in *inference) maintainComponent(c *recursiveComponent, before *graph.Snapshot, changed []graph.Quad) ([]graph.Quad, error) {
	nodes, retracted, err := in.retractComponent(c, before, changed)
	if err != nil || len(nodes) == 0 {
		return changed, err
	}
	added, err := in.saturate(c.stages, func(s *stage, now *shacl.Evaluation) []graph.Quad {
		return shacl.Gather(now, shacl.EveryShapeAt(nodes, s.roots, now).Jobs(now), s.applyRules)
	})
	return distinct(slices.Concat(changed, retracted, added)), err
}

func (in *inference) retractComponent(c *recursiveComponent, older *graph.Snapshot, changed []graph.Quad) (nodes []graph.ID, retracted []graph.Quad, err error) {
	before, after := in.begin(older)
	defer before.End()
	defer after.End()
	affected := c.roots.Affected(after, before, slices.Values(changed), changed)
	if len(affected.EveryTarget()) > 0 {
		return nil, nil, errWidespread
	}
	nodes = affected.Nodes()
	for _, node := range nodes {
		for _, predicate := range c.predicates {
			for t := range after.Main.Matching(node, after.Main.ID(predicate), graph.None) {
				if in.retract(t) {
					retracted = append(retracted, t)
				}
			}
		}
	}
	return nodes, retracted, cmp.Or(after.Err(), before.Err())
}
