package algebra

import (
	"iter"
	"math/bits"
	"slices"
)

// Var is a variable: an index into the Vars of its query or update operation.
//
// A variable that a subquery does not project has a number that occurs nowhere outside that
// subquery, whatever its name.
type Var int32

// Vars describes the variables of one query or update operation, indexed by Var.
type Vars []VarInfo

// VarInfo describes one variable.
type VarInfo struct {
	// Name has no "?". It is empty for a variable that the translation made: a blank node in a
	// pattern, a step inside a path, an aggregate's result or an unnamed grouping key.
	Name string
	// Hidden marks a variable local to a subquery. Others may have the same name.
	Hidden bool
}

// Lookup returns the variable that a name means at the top level of the query.
func (vs Vars) Lookup(name string) (Var, bool) {
	i := slices.Index(vs, VarInfo{Name: name})
	return Var(i), i >= 0 && name != ""
}

// Names returns the names of some variables.
func (vs Vars) Names(vars []Var) []string {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = vs[v].Name
	}
	return names
}

// VarSet is a set of variables. The zero VarSet is empty. Add and AddAll change a set in place, so
// Clone a set before adding to a copy of it; the first 64 variables need no allocation.
type VarSet struct {
	low  uint64
	high []uint64
}

const wordBits = 64

// SetOf returns the set of the given variables.
func SetOf(vars ...Var) VarSet {
	var s VarSet
	for _, v := range vars {
		s.Add(v)
	}
	return s
}

// Has reports whether v is in the set.
func (s VarSet) Has(v Var) bool { return s.word(int(v/wordBits))>>(v%wordBits)&1 != 0 }

// Add puts v in the set.
func (s *VarSet) Add(v Var) { s.or(int(v/wordBits), 1<<(v%wordBits)) }

// AddAll puts the variables of t in the set.
func (s *VarSet) AddAll(t VarSet) {
	for i := range t.words() {
		s.or(i, t.word(i))
	}
}

// Clone returns an equal set that shares no memory with s.
func (s VarSet) Clone() VarSet { return VarSet{s.low, slices.Clone(s.high)} }

// Union returns the variables in s or t.
func (s VarSet) Union(t VarSet) VarSet {
	union := s.Clone()
	union.AddAll(t)
	return union
}

// Intersect returns the variables in both s and t.
func (s VarSet) Intersect(t VarSet) VarSet {
	var both VarSet
	for i := range s.words() {
		both.or(i, s.word(i)&t.word(i))
	}
	return both
}

// Without returns the variables in s and not in t.
func (s VarSet) Without(t VarSet) VarSet {
	var rest VarSet
	for i := range s.words() {
		rest.or(i, s.word(i)&^t.word(i))
	}
	return rest
}

// SubsetOf reports whether every variable of s is in t.
func (s VarSet) SubsetOf(t VarSet) bool { return s.Without(t).IsEmpty() }

// Intersects reports whether s and t share a variable.
func (s VarSet) Intersects(t VarSet) bool { return !s.Intersect(t).IsEmpty() }

// IsEmpty reports whether the set has no variable.
func (s VarSet) IsEmpty() bool { return s.low == 0 && len(s.high) == 0 }

// Len returns the number of variables.
func (s VarSet) Len() (n int) {
	for i := range s.words() {
		n += bits.OnesCount64(s.word(i))
	}
	return n
}

// All yields the variables in ascending order.
func (s VarSet) All() iter.Seq[Var] {
	return func(yield func(Var) bool) {
		for i := range s.words() {
			for word := s.word(i); word != 0; word &= word - 1 {
				if !yield(Var(i*wordBits + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Slice returns the variables in ascending order.
func (s VarSet) Slice() []Var { return slices.AppendSeq(make([]Var, 0, s.Len()), s.All()) }

func (s VarSet) words() int { return 1 + len(s.high) }

func (s VarSet) word(i int) uint64 {
	switch {
	case i == 0:
		return s.low
	case i <= len(s.high):
		return s.high[i-1]
	default:
		return 0
	}
}

// or sets bits in word i. It never leaves a zero word at the end of high, which IsEmpty relies on.
func (s *VarSet) or(i int, word uint64) {
	if i == 0 {
		s.low |= word
	} else if word != 0 {
		s.high = append(s.high, make([]uint64, max(0, i-len(s.high)))...)
		s.high[i-1] |= word
	}
}
