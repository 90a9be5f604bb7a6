package validation

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/digraph"
	"github.com/onticdb/ontic/rdf"
)

// A schedule divides inference into stages. The first stage that has work to do always runs next,
// and each of its rounds sees the graph as the round before left it.
type schedule struct {
	stages []*stage
	// stratified is set if no stage reads negatively what it or a later stage infers. The outcome
	// then does not depend on the order of events, and can be maintained triple by triple.
	// Otherwise the stages are those of sh:order.
	stratified bool
}

type stage struct {
	rules *rootSet
	rdfs  bool
	// negates is set if one of the rules reads something negatively.
	negates bool
}

// A unit is a rule, or all of RDFS.
type unit struct {
	*footprint
	rule *rule
	rank int // by sh:order, after RDFS
}

func (p *program) schedule() *schedule {
	units := p.units()
	levels, stratified := stratify(units)
	byLevel := map[int][]unit{}
	for i, u := range units {
		level := u.rank
		if stratified {
			level = levels[i]
		}
		byLevel[level] = append(byLevel[level], u)
	}
	s := &schedule{stratified: stratified}
	for _, level := range slices.Sorted(maps.Keys(byLevel)) {
		s.stages = append(s.stages, p.stage(byLevel[level]))
	}
	return s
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

// dependencies is a graph from each unit to the predicates that it reads, and from each predicate
// to the units that write it. Units are numbered first.
type dependencies struct {
	edges    [][]int
	negative map[[2]int]bool
}

func dependenciesOf(units []unit) dependencies {
	d := dependencies{edges: make([][]int, len(units)), negative: map[[2]int]bool{}}
	writers := map[rdf.Term][]int{}
	var all []int
	for i, u := range units {
		all = append(all, i)
		for _, predicate := range u.writes {
			writers[predicate] = append(writers[predicate], i)
		}
	}
	numbers := map[rdf.Term]int{{}: len(d.edges)}
	d.edges = append(d.edges, all)
	for i, u := range units {
		for predicate, negative := range u.reads {
			if _, known := numbers[predicate]; !known {
				numbers[predicate] = len(d.edges)
				d.edges = append(d.edges, slices.Concat(writers[predicate], writers[rdf.Term{}]))
			}
			d.edges[i] = append(d.edges[i], numbers[predicate])
			d.negative[[2]int{i, numbers[predicate]}] = negative && len(d.edges[numbers[predicate]]) > 0
		}
	}
	return d
}

// stratify gives each unit a level above all that it depends on negatively. That fails if there is
// a cycle through such a dependency, if sh:order asks for the opposite, or if a rule is volatile.
func stratify(units []unit) (levels []int, ok bool) {
	d := dependenciesOf(units)
	nodes := make([]int, len(d.edges))
	for n := range nodes {
		nodes[n] = n
	}
	// ranks holds the latest rank among the units that a node is or depends on.
	levels, ranks, settled := make([]int, len(nodes)), make([]int, len(nodes)), make([]bool, len(nodes))
	ok = !slices.ContainsFunc(units, func(u unit) bool { return u.volatile })
	digraph.Components(nodes, func(n int) []int { return d.edges[n] }, func(component []int) {
		level, rank := 0, 0
		for _, n := range component {
			if n < len(units) {
				rank = max(rank, units[n].rank)
			}
			for _, m := range d.edges[n] {
				level, rank = max(level, levels[m]), max(rank, ranks[m])
				if d.negative[[2]int{n, m}] {
					level, ok = max(level, levels[m]+1), ok && settled[m] && ranks[m] <= units[n].rank
				}
			}
		}
		for _, n := range component {
			levels[n], ranks[n], settled[n] = level, rank, true
		}
	})
	return levels, ok
}
