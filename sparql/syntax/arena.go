package syntax

import "github.com/onticdb/ontic/rdf"

const (
	maxChunkBytes = 64 << 10
	// A long prefix used many times makes terms far larger than their text. These bound the total.
	freeTermBytes = 16 << 20
	maxExpansion  = 64
)

// An arena holds the keys of a request's terms in a few chunks. Bytes once kept never change.
type arena struct {
	free   []byte
	chunk  int // the size of the next chunk
	budget int
}

func newArena(textBytes int) arena {
	return arena{chunk: min(textBytes+textBytes/2+64, maxChunkBytes), budget: freeTermBytes + maxExpansion*textBytes}
}

// keyBuffer returns an empty buffer for a key of at most size bytes, to be passed to keep.
func (p *parser) keyBuffer(size int) []byte {
	p.spend(size)
	a := &p.keys
	if a.budget -= size; a.budget < 0 {
		panic(p.overLimit("the terms, written in full, are more than %d times the size of the request", maxExpansion))
	}
	if size > cap(a.free) {
		a.free = make([]byte, 0, max(size, a.chunk))
	}
	return a.free
}

func (a *arena) keep(key []byte) rdf.Term {
	a.free = key[len(key):]
	return rdf.Borrow(key)
}
