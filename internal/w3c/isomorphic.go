package w3c

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Isomorphic reports whether a and b are the same set of quads under some one-to-one renaming of
// blank nodes, those inside triple terms and graph names included. Any term may stand anywhere.
func Isomorphic(a, b []rdf.Quad) bool {
	seed := maphash.MakeSeed()
	left, right := newSide(a, seed), newSide(b, seed)
	return len(left.quads) == len(right.quads) && match(left, right, left.uncoloured(), right.uncoloured())
}

// Diff returns "" if got and want are isomorphic, and otherwise some of what differs.
func Diff(got, want []rdf.Quad) string {
	if Isomorphic(got, want) {
		return ""
	}
	counts := map[string]int{}
	for sign, quads := range map[int][]rdf.Quad{1: got, -1: want} {
		for q := range setOf(quads) {
			counts[renameQuad(q, func(rdf.Term) rdf.Term { return rdf.Blank("") }).String()] += sign
		}
	}
	var lines []string
	for statement, count := range counts {
		if count != 0 {
			lines = append(lines, fmt.Sprintf("%+d %s", count, statement))
		}
	}
	if len(lines) == 0 {
		return "the blank nodes are connected differently"
	}
	slices.Sort(lines)
	return "unexpected (+) and missing (-):\n" + strings.Join(lines[:min(len(lines), 40)], "\n")
}

func setOf(quads []rdf.Quad) map[rdf.Quad]bool {
	set := make(map[rdf.Quad]bool, len(quads))
	for _, q := range quads {
		set[q] = true
	}
	return set
}

func renameQuad(q rdf.Quad, name func(blank rdf.Term) rdf.Term) rdf.Quad {
	return rdf.Quad{S: rename(q.S, name), P: rename(q.P, name), O: rename(q.O, name), G: rename(q.G, name)}
}

func rename(t rdf.Term, name func(blank rdf.Term) rdf.Term) rdf.Term {
	if t.IsBlank() {
		return name(t)
	}
	if !t.IsTriple() {
		return t
	}
	s, p, o := t.Triple()
	return rdf.TripleTerm(rename(s, name), rename(p, name), rename(o, name))
}

// A side is one dataset, with its blank nodes numbered.
type side struct {
	seed     maphash.Seed
	quads    map[rdf.Quad]bool
	blanks   []rdf.Term
	numbers  map[rdf.Term]int
	patterns []pattern
}

// A pattern is a quad with blank nodes: the hash of the rest, and the nodes in order.
type pattern struct {
	hash   uint64
	blanks []int
}

func newSide(quads []rdf.Quad, seed maphash.Seed) *side {
	s := &side{seed: seed, quads: setOf(quads), numbers: map[rdf.Term]int{}}
	for q := range s.quads {
		var blanks []int
		rest := renameQuad(q, func(blank rdf.Term) rdf.Term {
			if _, known := s.numbers[blank]; !known {
				s.numbers[blank], s.blanks = len(s.blanks), append(s.blanks, blank)
			}
			blanks = append(blanks, s.numbers[blank])
			return rdf.Blank("")
		})
		if blanks != nil {
			s.patterns = append(s.patterns, pattern{maphash.String(seed, rest.String()), blanks})
		}
	}
	return s
}

func (s *side) uncoloured() []uint64 { return make([]uint64, len(s.blanks)) }

func (s *side) mix(a, b uint64) uint64 { return maphash.Comparable(s.seed, [2]uint64{a, b}) }

// refine colours each node by its surroundings, until that tells no more nodes apart.
func (s *side) refine(colours []uint64) []uint64 {
	for {
		next := slices.Clone(colours)
		for _, p := range s.patterns {
			hash := p.hash
			for _, blank := range p.blanks {
				hash = s.mix(hash, colours[blank])
			}
			for place, blank := range p.blanks {
				next[blank] += s.mix(hash, uint64(place))
			}
		}
		if len(classesOf(next)) == len(classesOf(colours)) {
			return next
		}
		colours = next
	}
}

func classesOf(colours []uint64) map[uint64][]int {
	classes := map[uint64][]int{}
	for blank, colour := range colours {
		classes[colour] = append(classes[colour], blank)
	}
	return classes
}

// match searches for a renaming that respects the colours. They only guide it: success is always
// confirmed on the quads themselves.
func match(a, b *side, coloursA, coloursB []uint64) bool {
	coloursA, coloursB = a.refine(coloursA), b.refine(coloursB)
	classesA, classesB := classesOf(coloursA), classesOf(coloursB)
	if !maps.EqualFunc(classesA, classesB, func(x, y []int) bool { return len(x) == len(y) }) {
		return false
	}
	partners := map[rdf.Term]rdf.Term{}
	var undecided []int
	for colour, class := range classesA {
		for i, blank := range class {
			partners[a.blanks[blank]] = b.blanks[classesB[colour][i]]
		}
		if len(class) > 1 {
			undecided = class
		}
	}
	if a.mapsOnto(b, partners) {
		return true
	}
	if undecided == nil {
		return false
	}
	chosen := undecided[0]
	return slices.ContainsFunc(classesB[coloursA[chosen]], func(candidate int) bool {
		return match(a, b, a.single(coloursA, chosen), b.single(coloursB, candidate))
	})
}

// single gives one node a colour of its own.
func (s *side) single(colours []uint64, blank int) []uint64 {
	colours = slices.Clone(colours)
	colours[blank] = s.mix(colours[blank], 0)
	return colours
}

func (s *side) mapsOnto(other *side, partners map[rdf.Term]rdf.Term) bool {
	for q := range s.quads {
		if !other.quads[renameQuad(q, func(blank rdf.Term) rdf.Term { return partners[blank] })] {
			return false
		}
	}
	return true
}
