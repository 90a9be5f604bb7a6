package reason

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/internal/digraph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
)

// dependencies is a graph from each unit to the predicates that it reads, and from each predicate
// to the units that write it. Units are numbered first.
type dependencies struct {
	units    []unit
	writers  map[rdf.Term][]int
	numbers  map[rdf.Term]int
	edges    [][]int
	negative map[[2]int]bool
}

func dependenciesOf(units []unit) *dependencies {
	d := &dependencies{units: units, writers: map[rdf.Term][]int{}, edges: make([][]int, len(units)), negative: map[[2]int]bool{}}
	for i, u := range units {
		for _, predicate := range u.writes {
			d.writers[predicate] = append(d.writers[predicate], i)
		}
	}
	d.numbers, d.edges = map[rdf.Term]int{{}: len(units)}, append(d.edges, upTo(len(units)))
	for i, u := range units {
		for predicate, negative := range u.reads {
			d.addRead(i, predicate, negative)
		}
	}
	// The other writers of a default value's predicate have to be in one component with it.
	for predicate, writers := range d.writers {
		if slices.ContainsFunc(writers, func(i int) bool { return units[i].reads[predicate] }) {
			for _, i := range writers {
				d.addRead(i, predicate, true)
			}
		}
	}
	return d
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (d *dependencies) addRead(reader int, predicate rdf.Term, negative bool) {
	n, known := d.numbers[predicate]
	if !known {
		n, d.edges = len(d.edges), append(d.edges, slices.Concat(d.writers[predicate], d.writers[rdf.Term{}]))
		d.numbers[predicate] = n
	}
	d.edges[reader] = append(d.edges[reader], n)
	d.negative[[2]int{reader, n}] = negative && len(d.edges[n]) > 0
}

// A stratum is units that run together: after all of lower levels, and before those of higher ones.
type stratum struct {
	level     int
	units     []unit
	component *recursiveComponent
}

// A placement is where a component of the dependencies stands.
type placement struct {
	level int // the lowest at which its readers can run
	rank  int // the latest among the units that it has or depends on
}

// stratify puts each unit above all that it depends on negatively. That fails if a cycle through
// such a dependency is not a recursiveComponent, if sh:order asks for the opposite, or if a rule
// is volatile.
func stratify(p *shacl.Program, units []unit) (strata []stratum, ok bool) {
	d := dependenciesOf(units)
	placed, plain := make([]*placement, len(d.edges)), map[int][]unit{}
	ok = !slices.ContainsFunc(units, func(u unit) bool { return u.volatile })
	digraph.Components(upTo(len(d.edges)), func(n int) []int { return d.edges[n] }, func(component []int) {
		members := d.unitsIn(component)
		at, negativeCycle, inOrder := d.place(component, placed)
		ok = ok && inOrder
		if !negativeCycle {
			plain[at.level] = append(plain[at.level], members...)
		} else if ok {
			c := newRecursiveComponent(p, members, d.writers)
			ok = c != nil && !slices.ContainsFunc(members, func(u unit) bool { return u.rank < at.rank })
			strata, at.level = append(strata, stratum{level: at.level + 1, component: c}), at.level+2
		}
		for _, u := range members {
			at.rank = max(at.rank, u.rank)
		}
		for _, n := range component {
			placed[n] = &at
		}
	})
	for level, members := range plain {
		if len(members) > 0 {
			strata = append(strata, stratum{level: level, units: members})
		}
	}
	slices.SortStableFunc(strata, func(a, b stratum) int { return cmp.Compare(a.level, b.level) })
	return strata, ok
}

func (d *dependencies) unitsIn(component []int) []unit {
	var members []unit
	for _, n := range slices.Sorted(slices.Values(component)) {
		if n < len(d.units) {
			members = append(members, d.units[n])
		}
	}
	return members
}

// place puts a component above what it depends on. It has a negative cycle if a negative edge lies
// inside it, and is in order unless a unit reads negatively what a later one leads to.
func (d *dependencies) place(component []int, placed []*placement) (at placement, negativeCycle, inOrder bool) {
	inOrder = true
	for _, n := range component {
		for _, m := range d.edges[n] {
			below, negative := placed[m], d.negative[[2]int{n, m}]
			if below == nil {
				negativeCycle = negativeCycle || negative
				continue
			}
			at = placement{max(at.level, below.level), max(at.rank, below.rank)}
			if negative {
				at.level, inOrder = max(at.level, below.level+1), inOrder && below.rank <= d.units[n].rank
			}
		}
	}
	return at, negativeCycle, inOrder
}
