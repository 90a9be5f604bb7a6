package xsd

import (
	"cmp"
	"slices"
	"unicode"
)

// runeRange is the code points from lo to hi inclusive.
type runeRange struct{ lo, hi rune }

// runeSet is a set of code points as sorted ranges that do not touch. Operations return new sets.
type runeSet []runeRange

// newRuneSet takes ownership of ranges, which may be in any order.
func newRuneSet(ranges []runeRange) runeSet {
	slices.SortFunc(ranges, func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) })
	set := ranges[:0]
	for _, r := range ranges {
		if last := len(set) - 1; last >= 0 && r.lo <= set[last].hi+1 {
			set[last].hi = max(set[last].hi, r.hi)
		} else {
			set = append(set, r)
		}
	}
	return set
}

func tableSet(tables ...*unicode.RangeTable) runeSet {
	var ranges []runeRange
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			ranges = append(ranges, runeRange{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			ranges = append(ranges, runeRange{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return newRuneSet(ranges)
}

func (s runeSet) contains(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(in runeRange, r rune) int { return cmp.Compare(in.hi, r) })
	return i < len(s) && s[i].lo <= r
}

func (s runeSet) union(other runeSet) runeSet { return newRuneSet(slices.Concat(s, other)) }

func (s runeSet) minus(other runeSet) runeSet { return s.complement().union(other).complement() }

func (s runeSet) complement() runeSet {
	var set runeSet
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			set = append(set, runeRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		set = append(set, runeRange{next, unicode.MaxRune})
	}
	return set
}

// withCaseVariants returns the range together with the other cases of its letters.
func (r runeRange) withCaseVariants() runeSet {
	ranges := []runeRange{r}
	addVariants := func(lo, hi rune) {
		for c := max(lo, r.lo); c <= min(hi, r.hi); c++ {
			for variant := unicode.SimpleFold(c); variant != c; variant = unicode.SimpleFold(variant) {
				if variant < r.lo || variant > r.hi {
					ranges = append(ranges, runeRange{variant, variant})
				}
			}
		}
	}
	// Above the Greek block, every letter that folds is in a case range.
	const lastGreek = 0x3FF
	addVariants(0, lastGreek)
	if r.hi > lastGreek {
		for _, cased := range unicode.CaseRanges {
			addVariants(max(rune(cased.Lo), lastGreek+1), rune(cased.Hi))
		}
	}
	return newRuneSet(ranges)
}
