// Package blanks keeps the blank nodes of a request or a remote answer apart from all others.
package blanks

import (
	"crypto/rand"
	"strconv"

	"github.com/onticdb/ontic/rdf"
)

// A Scope gives each blank node a label that is used nowhere else. The zero Scope is ready for use.
type Scope struct {
	prefix string
	labels map[rdf.Term]rdf.Term
}

// Term returns a term, which may be borrowed, with its blank nodes renamed.
func (s *Scope) Term(term rdf.Term) rdf.Term {
	switch term.Kind() {
	case rdf.KindBlank:
		return s.rename(term)
	case rdf.KindTriple:
		subject, predicate, object := term.Triple()
		return rdf.TripleTerm(s.Term(subject), predicate, s.Term(object))
	default:
		return term
	}
}

// Quad returns a quad with its blank nodes renamed.
func (s *Scope) Quad(quad rdf.Quad) rdf.Quad {
	return rdf.Quad{S: s.Term(quad.S), P: quad.P, O: s.Term(quad.O), G: s.Term(quad.G)}
}

func (s *Scope) rename(blank rdf.Term) rdf.Term {
	if s.labels == nil {
		s.prefix, s.labels = "b"+rand.Text(), map[rdf.Term]rdf.Term{}
	}
	renamed, known := s.labels[blank]
	if !known {
		renamed = rdf.Blank(s.prefix + strconv.Itoa(len(s.labels)))
		s.labels[blank.Clone()] = renamed
	}
	return renamed
}
