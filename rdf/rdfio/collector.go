package rdfio

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
)

const (
	maxQuadChunk = 4096
	maxKeyChunk  = 64 << 10
)

// A Collector keeps copies of borrowed quads in few allocations, so a term that is kept holds on to
// its neighbours' bytes. The zero value is ready.
type Collector struct {
	full       [][]rdf.Quad
	quads      []rdf.Quad
	last       rdf.Quad
	keys       []byte
	predicates map[rdf.Term]rdf.Term
}

// Add never fails. It has the form of a visitor.
func (c *Collector) Add(q rdf.Quad) error {
	c.last = rdf.Quad{S: c.keep(q.S, c.last.S), P: c.predicate(q.P), O: c.keep(q.O, c.last.O), G: c.keep(q.G, c.last.G)}
	if len(c.quads) >= maxQuadChunk {
		c.full, c.quads = append(c.full, c.quads), make([]rdf.Quad, 0, maxQuadChunk)
	}
	c.quads = append(c.quads, c.last)
	return nil
}

// Quads returns those that were added, in order.
func (c *Collector) Quads() []rdf.Quad {
	if c.full == nil {
		return c.quads
	}
	return slices.Concat(append(c.full, c.quads)...)
}

func (c *Collector) keep(term, previous rdf.Term) rdf.Term {
	key := term.Key()
	switch {
	case term == previous:
		return previous
	case key == "" || len(key) > maxKeyChunk/8:
		return term.Clone()
	case len(key) > cap(c.keys)-len(c.keys):
		c.keys = make([]byte, 0, min(2*(cap(c.keys)+len(key)), maxKeyChunk))
	}
	c.keys = append(c.keys, key...)
	return rdf.Borrow(c.keys[len(c.keys)-len(key):])
}

func (c *Collector) predicate(term rdf.Term) rdf.Term {
	kept, known := c.predicates[term]
	if !known {
		if c.predicates == nil {
			c.predicates = map[rdf.Term]rdf.Term{}
		}
		kept = c.keep(term, rdf.Term{})
		c.predicates[kept] = kept
	}
	return kept
}
