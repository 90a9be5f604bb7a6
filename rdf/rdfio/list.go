package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A listBuilder emits the triples of an RDF list as its items arrive.
type listBuilder struct {
	blanks     *blankLabels
	emit       func(subject, predicate, object rdf.Term)
	head, last rdf.Term
}

func (l *listBuilder) add(item rdf.Term) {
	node := l.blanks.fresh()
	l.link(node)
	l.emit(node, vocab.RDFFirst, item)
}

// finish ends the list and returns its head.
func (l *listBuilder) finish() rdf.Term {
	l.link(vocab.RDFNil)
	return l.head
}

func (l *listBuilder) link(node rdf.Term) {
	if l.last.IsZero() {
		l.head = node
	} else {
		l.emit(l.last, vocab.RDFRest, node)
	}
	l.last = node
}
