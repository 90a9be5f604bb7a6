package algebra

import "github.com/onticdb/ontic/rdf"

// Path is a property path: a pointer to one of the types in this file.
type Path interface{ isPath() }

// Link follows one predicate.
type Link struct{ IRI rdf.Term }

// Inverse is ^path.
type Inverse struct{ Path Path }

// Sequence is two or more steps separated by /.
type Sequence struct{ Steps []Path }

// Alternative is two or more paths separated by |.
type Alternative struct{ Paths []Path }

// ZeroOrMore is path*.
type ZeroOrMore struct{ Path Path }

// OneOrMore is path+.
type OneOrMore struct{ Path Path }

// ZeroOrOne is path?.
type ZeroOrOne struct{ Path Path }

// NegatedSet follows, forwards, any predicate but these. Inverted members of !(...) become an
// Inverse of a second set (section 18.2.2.3).
type NegatedSet struct{ IRIs []rdf.Term }

func (*Link) isPath()        {}
func (*Inverse) isPath()     {}
func (*Sequence) isPath()    {}
func (*Alternative) isPath() {}
func (*ZeroOrMore) isPath()  {}
func (*OneOrMore) isPath()   {}
func (*ZeroOrOne) isPath()   {}
func (*NegatedSet) isPath()  {}
