package slab

import "github.com/onticdb/ontic/internal/fault"

const (
	listBlockBits = 18
	// The first block grows fourfold from this, and so comes to the size of the others.
	firstBlockItems = 16
	// mostItems leaves room, within 32 bits, for what comes between two calls of CheckLen.
	mostItems = 2_000_000_000
)

// A List grows without moving its items, once it is long. The zero List is empty.
type List[T any] struct {
	// Pool, unless nil, gives the blocks. T must then have no pointers.
	Pool *Pool

	blocks [][]T
	length int32
}

// Len returns the number of items.
func (l *List[T]) Len() int32 { return l.length }

// CheckLen fails, with the items' name, if the list is nearly full.
func (l *List[T]) CheckLen(items string) error {
	if l.length > mostItems {
		return fault.New(fault.LimitExceeded, "there are more than %d %s", mostItems, items)
	}
	return nil
}

// At returns the item at a place. The pointer is valid until the next Append.
func (l *List[T]) At(place int32) *T {
	return &l.blocks[place>>listBlockBits][place&(1<<listBlockBits-1)]
}

// Append adds an item, and returns its place.
func (l *List[T]) Append(item T) int32 {
	last := l.length >> listBlockBits
	switch {
	case l.blocks == nil:
		l.blocks = [][]T{newBlock[T](l.Pool, firstBlockItems)}
	case int(last) == len(l.blocks):
		l.blocks = append(l.blocks, newBlock[T](l.Pool, 1<<listBlockBits))
	case int(l.length) == cap(l.blocks[0]) && last == 0:
		full := l.blocks[0]
		l.blocks[0] = append(newBlock[T](l.Pool, 4*len(full)), full...)
		Free(l.Pool, full)
	}
	l.blocks[last] = append(l.blocks[last], item)
	l.length++
	return l.length - 1
}
