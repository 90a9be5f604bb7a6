package validation

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/rdf"
)

// A schedule divides inference into stages. The first stage that has work to do always runs next,
// and each of its rounds sees the graph as the round before left it.
type schedule struct {
	stages []*stage
	// stratified is set if, outside knots, no stage reads negatively what it or a later stage
	// infers. The outcome can then be maintained piecemeal. Otherwise the stages are those of sh:order.
	stratified bool
}

type stage struct {
	rules *rootSet
	rdfs  bool
	// negates is set if one of the rules reads something negatively.
	negates bool
	knot    *knot // that the stage is part of, if any
}

// A unit is a rule, or all of RDFS.
type unit struct {
	*footprint
	rule *rule
	rank int // by sh:order, after RDFS
}

func (p *program) schedule() *schedule {
	units := p.units()
	strata, stratified := p.stratify(units)
	if !stratified {
		return &schedule{stages: p.stagesByRank(units)}
	}
	s := &schedule{stratified: true}
	for _, stratum := range strata {
		if stratum.knot != nil {
			s.stages = append(s.stages, stratum.knot.stages...)
		} else {
			s.stages = append(s.stages, p.stage(stratum.units))
		}
	}
	return s
}

func (p *program) stagesByRank(units []unit) []*stage {
	byRank := map[int][]unit{}
	for _, u := range units {
		byRank[u.rank] = append(byRank[u.rank], u)
	}
	var stages []*stage
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		stages = append(stages, p.stage(byRank[rank]))
	}
	return stages
}

func (p *program) units() []unit {
	var units []unit
	for _, s := range p.shapes {
		for _, r := range s.rules {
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
	if p.model.RDFS {
		// Through rdfs:subPropertyOf it can read and write any predicate.
		units = append(units, unit{footprint: &footprint{reads: map[rdf.Term]bool{{}: false}, writes: []rdf.Term{{}}}})
	}
	return units
}

func (p *program) stage(units []unit) *stage {
	s := new(stage)
	var roots []*shape
	copies := map[*shape]*shape{} // each with just its rules of this stage
	for _, u := range units {
		s.negates = s.negates || slices.Contains(slices.Collect(maps.Values(u.reads)), true)
		if u.rule == nil {
			s.rdfs = true
			continue
		}
		original := u.rule.shape
		if copies[original] == nil {
			copies[original] = &shape{Shape: original.Shape, targets: original.targets}
			roots = append(roots, copies[original])
		}
		copies[original].rules = append(copies[original].rules, u.rule)
	}
	s.rules = newRootSet(p, roots, (*automaton).addRules)
	return s
}
