package shacl

import (
	"slices"

	"github.com/onticdb/ontic/graph"
)

// An orderedSet keeps its members in the order of arrival, so it is also the queue of a
// breadth-first search. It is made for sets that are nearly always tiny.
type orderedSet[T comparable] struct {
	members []T
	index   map[T]struct{} // only beyond smallSet members
}

const smallSet = 24

func (s *orderedSet[T]) has(member T) bool {
	if s.index == nil {
		return slices.Contains(s.members, member)
	}
	_, found := s.index[member]
	return found
}

// add reports whether the member is new.
func (s *orderedSet[T]) add(member T) bool {
	if s.has(member) {
		return false
	}
	s.members = append(s.members, member)
	if s.index != nil {
		s.index[member] = struct{}{}
	} else if len(s.members) > smallSet {
		s.index = make(map[T]struct{}, 2*smallSet)
		for _, m := range s.members {
			s.index[m] = struct{}{}
		}
	}
	return true
}

// all yields the members, those added meanwhile included.
func (s *orderedSet[T]) all(yield func(T) bool) {
	for i := 0; i < len(s.members) && yield(s.members[i]); {
		i++
	}
}

func (s *orderedSet[T]) reset() { s.members, s.index = s.members[:0], nil }

// emptied returns m, cleared. Clearing costs as much as the map ever held, so a large one is
// replaced instead.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 4*smallSet {
		return map[K]V{}
	}
	clear(m)
	return m
}

func sortedSet(ids []graph.ID) []graph.ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}

func contains(sorted []graph.ID, id graph.ID) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}
