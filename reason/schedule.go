package reason

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
)

// A schedule divides inference into stages. The first stage that has work to do always runs next,
// and each of its rounds sees the graph as the round before left it.
type schedule struct {
	program *shacl.Program
	stages  []*stage
	// stratified is set if, outside recursive components, no stage reads negatively what it or a
	// later stage infers. The outcome can then be maintained incrementally. Otherwise the stages
	// are those of sh:order.
	stratified bool
}

// A stage is rules that are applied together, round after round.
type stage struct {
	roots *shacl.RootSet // the shapes that have rules in this stage
	rules map[*shacl.Shape][]*rule
	rdfs  bool
	// negates is set if one of the rules reads something negatively.
	negates   bool
	component *recursiveComponent // that the stage is part of, if any
}

// A unit is a rule, or all of RDFS.
type unit struct {
	*footprint
	rule *rule
	rank int // by sh:order, after RDFS
}

func newSchedule(p *shacl.Program) *schedule {
	units := unitsOf(p)
	strata, stratified := stratify(p, units)
	if !stratified {
		return &schedule{program: p, stages: stagesByRank(p, units)}
	}
	s := &schedule{program: p, stratified: true}
	for _, stratum := range strata {
		if stratum.component != nil {
			s.stages = append(s.stages, stratum.component.stages...)
		} else {
			s.stages = append(s.stages, newStage(p, stratum.units))
		}
	}
	return s
}

func stagesByRank(p *shacl.Program, units []unit) []*stage {
	byRank := map[int][]unit{}
	for _, u := range units {
		byRank[u.rank] = append(byRank[u.rank], u)
	}
	var stages []*stage
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		stages = append(stages, newStage(p, byRank[rank]))
	}
	return stages
}

func unitsOf(p *shacl.Program) []unit {
	var units []unit
	for _, s := range p.Shapes {
		for i, source := range s.Rules {
			r := newRule(p, s, i, source)
			units = append(units, unit{footprint: footprintOf(r), rule: r})
		}
	}
	slices.SortStableFunc(units, func(a, b unit) int { return slices.Compare(a.rule.Order[:], b.rule.Order[:]) })
	rank := 0
	for i := range units {
		if i == 0 || units[i].rule.Order != units[i-1].rule.Order {
			rank++
		}
		units[i].rank = rank
	}
	if p.Model.RDFS {
		// Through rdfs:subPropertyOf it can read and write any predicate.
		units = append(units, unit{footprint: &footprint{reads: map[rdf.Term]bool{{}: false}, writes: []rdf.Term{{}}}})
	}
	return units
}

func newStage(p *shacl.Program, units []unit) *stage {
	s := &stage{rules: map[*shacl.Shape][]*rule{}}
	var roots []*shacl.Shape
	for _, u := range units {
		s.negates = s.negates || slices.Contains(slices.Collect(maps.Values(u.reads)), true)
		if u.rule == nil {
			s.rdfs = true
			continue
		}
		shape := u.rule.shape
		if s.rules[shape] == nil {
			roots = append(roots, shape)
		}
		s.rules[shape] = append(s.rules[shape], u.rule)
	}
	s.roots = shacl.NewRootSet(p, roots, s.addReads)
	return s
}

// addReads adds to an automaton what the stage's rules for a shape read, and where they write.
func (s *stage) addReads(a *shacl.ReadAutomaton, root nfa.State, shape *shacl.Shape) {
	for _, r := range s.rules[shape] {
		for _, condition := range r.conditions {
			a.AddCheck(root, condition)
		}
		if r.where == nil {
			a.AddTripleRule(root, r.triple)
		} else {
			a.AddConstruct(root, r.Construct)
		}
	}
}
