package dataset

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A Document gives its quads to add, which does not keep them, and stops at add's first error. An
// error of its own ends the load and is returned as it is.
type Document func(add func(rdf.Quad) error) error

const (
	bytesBetweenChecks = 128 << 10
	blankScopeLength   = 16 // 80 random bits
)

// An intake checks the quads of one document, and gives its blank nodes labels that no other
// document has or will have.
type intake struct {
	load *graph.Load
	// proceed is asked now and then, and at the first quad, whether the load may go on.
	proceed    func() error
	untilCheck int
	scope      string
	blanks     map[rdf.Term]rdf.Term // nil if they keep their labels
}

func newIntake(load *graph.Load, proceed func() error, keepsLabels bool) *intake {
	if keepsLabels {
		return &intake{load: load, proceed: proceed}
	}
	scope := "b" + strings.ToLower(rand.Text()[:blankScopeLength])
	return &intake{load: load, proceed: proceed, scope: scope, blanks: map[rdf.Term]rdf.Term{}}
}

func (in *intake) add(q rdf.Quad) error {
	if in.untilCheck -= len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()) + len(q.G.Key()); in.untilCheck < 0 {
		if err := in.proceed(); err != nil {
			return err
		}
		in.untilCheck = bytesBetweenChecks
	}
	s, o, g := q.S.Kind(), q.O.Kind(), q.G.Kind()
	if !commit.WellFormed(s, q.P.Kind(), o, g) {
		return commit.ErrIllFormed(q)
	}
	if s == rdf.KindBlank {
		q.S = in.relabel(q.S)
	}
	if o == rdf.KindBlank || o == rdf.KindTriple {
		q.O = in.relabel(q.O)
	}
	if g != rdf.KindNone {
		if err := commit.CheckWritable(q.G); err != nil {
			return err
		}
		q.G = in.relabel(q.G)
	}
	return in.load.Add(q)
}

func (in *intake) relabel(term rdf.Term) rdf.Term {
	switch kind := term.Kind(); {
	case in.blanks == nil:
		return term
	case kind == rdf.KindBlank:
		fresh, ok := in.blanks[term]
		if !ok {
			fresh = rdf.Blank(in.scope + strconv.Itoa(len(in.blanks)))
			in.blanks[term.Clone()] = fresh
		}
		return fresh
	case kind == rdf.KindTriple:
		s, p, o := term.Triple()
		return rdf.TripleTerm(in.relabel(s), p, in.relabel(o))
	default:
		return term
	}
}
