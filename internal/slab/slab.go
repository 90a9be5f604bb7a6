// Package slab allocates many small slices that die together. The collector marks a few large blocks in a
// fraction of the time that it needs for millions of small ones.
package slab

import "unsafe"

const mostBlockBytes = 1 << 20

// A Slab hands out parts of blocks, which grow from small. A block lives for as long as any part of it.
// The zero Slab is ready to use.
type Slab[T any] struct{ block []T }

// Copy returns a copy of some items, with no spare capacity.
func (s *Slab[T]) Copy(items ...T) []T {
	if len(items) > cap(s.block)-len(s.block) {
		var item T
		s.block = make([]T, 0, max(len(items), min(2*cap(s.block), mostBlockBytes/int(unsafe.Sizeof(item)))))
	}
	start := len(s.block)
	s.block = append(s.block, items...)
	return s.block[start:len(s.block):len(s.block)]
}
