package graph

import (
	"cmp"
	"maps"
	"slices"
)

// PredicateStats estimates how the quads with one predicate are spread, over all graphs.
type PredicateStats struct{ Quads, Subjects, Objects int }

// A predicateRow is PredicateStats as a layer stores it. The row for None describes all its quads.
type predicateRow struct{ predicate, quads, subjects, objects uint64 }

// runStats counts the distinct first columns of a run and, where that is the predicate, the rows
// and distinct second columns under each.
type runStats struct {
	index                 index
	first, second         uint64
	rows, distinctLeading uint64
	groups                []runGroup
}

type runGroup struct{ predicate, rows, distinct uint64 }

func (s *runStats) observe(first, second uint64) {
	s.rows++
	if first != s.first {
		s.first, s.second = first, 0
		s.distinctLeading++
		if s.hasGroups() {
			s.groups = append(s.groups, runGroup{predicate: first})
		}
	}
	if len(s.groups) == 0 {
		return
	}
	group := &s.groups[len(s.groups)-1]
	group.rows++
	if second != s.second {
		s.second = second
		group.distinct++
	}
}

// observeAll is observe for each of some rows, without a branch on each in the usual cases.
func (s *runStats) observeAll(firsts, seconds []uint64) {
	switch {
	case !s.hasGroups():
		s.rows, s.distinctLeading = s.rows+uint64(len(firsts)), s.distinctLeading+countChanges(&s.first, firsts)
	case firsts[len(firsts)-1] == s.first:
		group := &s.groups[len(s.groups)-1]
		s.rows, group.rows = s.rows+uint64(len(firsts)), group.rows+uint64(len(firsts))
		group.distinct += countChanges(&s.second, seconds)
	default:
		for i, first := range firsts {
			s.observe(first, seconds[i])
		}
	}
}

func (s *runStats) hasGroups() bool {
	order := s.index.order()
	return s.index.family() != graphFirstFamily && (order == POS || order == PSO)
}

// countChanges counts the values that differ from the one before, and moves last to the end.
func countChanges(last *uint64, values []uint64) (count uint64) {
	before := *last
	for _, v := range values {
		count, before = count+min(v^before, 1), v
	}
	*last = before
	return count
}

func combineStats(stats *[indexCount]runStats) []predicateRow {
	var total predicateRow
	byPredicate := map[uint64]predicateRow{}
	for _, f := range []family{defaultFamily, graphLastFamily} {
		total.quads += stats[indexOf(f, SPO)].rows
		total.subjects += stats[indexOf(f, SPO)].distinctLeading
		total.objects += stats[indexOf(f, OSP)].distinctLeading
		byObject := stats[indexOf(f, POS)].groups
		for i, group := range stats[indexOf(f, PSO)].groups {
			row := byPredicate[group.predicate]
			byPredicate[group.predicate] = predicateRow{
				group.predicate, row.quads + group.rows, row.subjects + group.distinct, row.objects + byObject[i].distinct,
			}
		}
	}
	byPredicate[uint64(None)] = total
	return slices.SortedFunc(maps.Values(byPredicate), func(a, b predicateRow) int {
		return cmp.Compare(a.predicate, b.predicate)
	})
}

// Predicate returns estimates for one predicate, or with None for all quads.
func (s *Snapshot) Predicate(p ID) PredicateStats {
	if s.filter != nil {
		return s.shownStats(p)
	}
	var sum predicateRow
	exact := s.delta.size() == 0
	for _, l := range s.layers {
		exact = exact && l.file != nil && !l.negated && l.count(removed) == 0
		if !l.negated {
			row := l.statsOf(p)
			sum = predicateRow{0, sum.quads + row.quads, sum.subjects + row.subjects, sum.objects + row.objects}
		}
	}
	if exact {
		return PredicateStats{int(sum.quads), int(sum.subjects), int(sum.objects)}
	}
	quads := s.Estimate(Quad{P: p, G: UnionGraph})
	if sum.quads == 0 || quads == 0 {
		return PredicateStats{quads, quads, quads}
	}
	// Quads outside the runs are taken to be spread like those inside.
	scale := func(distinct uint64) int { return max(int(float64(distinct)*float64(quads)/float64(sum.quads)), 1) }
	return PredicateStats{quads, scale(sum.subjects), scale(sum.objects)}
}

func (l *layer) statsOf(p ID) predicateRow {
	i, found := slices.BinarySearchFunc(l.stats, uint64(p), func(row predicateRow, p uint64) int { return cmp.Compare(row.predicate, p) })
	if !found {
		return predicateRow{}
	}
	return l.stats[i]
}
