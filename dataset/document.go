package dataset

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/onticdb/ontic/dataset/commit"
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
	keep func(rdf.Quad) error
	// proceed is asked now and then, and at the first quad, whether the load may go on.
	proceed    func() error
	untilCheck int
	// scope goes before each label. It is empty if they keep their labels.
	scope string
	// keys has the keys of the last quad's blank nodes.
	keys []byte
}

func newIntake(keep func(rdf.Quad) error, proceed func() error, keepsLabels bool) *intake {
	if keepsLabels {
		return &intake{keep: keep, proceed: proceed}
	}
	scope := "b" + strings.ToLower(rand.Text()[:blankScopeLength])
	return &intake{keep: keep, proceed: proceed, scope: scope}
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
	in.keys = in.keys[:0]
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
	return in.keep(q)
}

func (in *intake) relabel(term rdf.Term) rdf.Term {
	switch kind := term.Kind(); {
	case in.scope == "":
		return term
	case kind == rdf.KindBlank:
		start := len(in.keys)
		in.keys = appendEscaped(append(append(in.keys, byte(rdf.KindBlank)), in.scope...), term.Value())
		return rdf.Borrow(in.keys[start:])
	case kind == rdf.KindTriple:
		s, p, o := term.Triple()
		return rdf.TripleTerm(in.relabel(s), p, in.relabel(o))
	default:
		return term
	}
}

// appendEscaped appends a label in a form that every syntax allows, and that no other label has.
func appendEscaped(dst []byte, label string) []byte {
	for _, c := range []byte(label) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			dst = append(dst, c)
		} else {
			dst = hex.AppendEncode(append(dst, '_'), []byte{c})
		}
	}
	return dst
}
