package mapped

import "bytes"

// A Buffer gathers bytes in memory. It grows by pieces, so that nothing in it is copied again.
type Buffer struct{ pieces [][]byte }

// Append adds a copy of data.
func (b *Buffer) Append(data []byte) {
	const leastPiece, doublings = 1 << 10, 10
	last := len(b.pieces) - 1
	if last < 0 || len(data) > cap(b.pieces[last])-len(b.pieces[last]) {
		b.pieces = append(b.pieces, make([]byte, 0, max(len(data), leastPiece<<min(len(b.pieces), doublings))))
		last++
	}
	b.pieces[last] = append(b.pieces[last], data...)
}

// Each passes the content to emit, piece by piece.
func (b *Buffer) Each(emit func([]byte)) {
	for _, piece := range b.pieces {
		emit(piece)
	}
}

// Bytes returns the content in one new slice.
func (b *Buffer) Bytes() []byte { return bytes.Join(b.pieces, nil) }
