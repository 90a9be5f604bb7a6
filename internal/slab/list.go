package slab

const listBlockBits = 18

// A List grows without moving its items, once it is long. The zero List is empty.
type List[T any] struct {
	blocks [][]T
	length int32
}

// Len returns the number of items.
func (l *List[T]) Len() int32 { return l.length }

// At returns the item at a place. The pointer is valid until the next Append.
func (l *List[T]) At(place int32) *T {
	return &l.blocks[place>>listBlockBits][place&(1<<listBlockBits-1)]
}

// Append adds an item, and returns its place.
func (l *List[T]) Append(item T) int32 {
	last := l.length >> listBlockBits
	if l.blocks == nil {
		l.blocks = [][]T{nil}
	} else if int(last) == len(l.blocks) {
		l.blocks = append(l.blocks, NewTable[T](1 << listBlockBits)[:0])
	}
	l.blocks[last] = append(l.blocks[last], item)
	l.length++
	return l.length - 1
}
