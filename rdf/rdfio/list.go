package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A listBuilder emits the triples of an RDF list as its items arrive.
type listBuilder struct {
	blanks     *blankLabels
	emit       func(subject, predicate, object rdf.Term) error
	head, last rdf.Term
}

func (l *listBuilder) add(item rdf.Term) error {
	node := l.blanks.fresh()
	if err := l.link(node); err != nil {
		return err
	}
	return l.emit(node, vocab.RDFFirst, item)
}

// finish ends the list and returns its head.
func (l *listBuilder) finish() (rdf.Term, error) {
	err := l.link(vocab.RDFNil)
	return l.head, err
}

func (l *listBuilder) link(node rdf.Term) error {
	previous := l.last
	l.last = node
	if previous.IsZero() {
		l.head = node
		return nil
	}
	return l.emit(previous, vocab.RDFRest, node)
}
