// Package scratch gathers bytes whose amount follows the data, in memory up to a bound and on disk past it.
package scratch

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	leastPiece, largestPiece = 1 << 10, 64 << 10
	// Padding is how many bytes may be read past the end of a piece that a [Reader] gives.
	Padding = 8
	// Unbounded is the bound of a buffer that stays in memory.
	Unbounded = math.MaxInt
)

// A Pool is one temporary file for any number of buffers, made when the first of them needs it. It keeps
// the first failure, so nothing that was made from its buffers may be used unless [Pool.Err] is nil. The buffers
// of a nil Pool stay in memory.
type Pool struct {
	space *spill.Space
	mu    sync.Mutex
	file  *spill.File
	err   error
}

// NewPool returns a pool, which the caller closes.
func NewPool(space *spill.Space) *Pool { return &Pool{space: space} }

// Err returns the first failure to write or to read.
func (p *Pool) Err() error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close gives the disk space back. The buffers cannot be read afterwards.
func (p *Pool) Close() {
	if p != nil && p.file != nil {
		_ = p.file.Close() // Nothing in it is needed any more.
	}
}

// A storedPiece is where a piece lies in a pool's file.
type storedPiece struct {
	offset    int64
	size, sum uint32
}

func (p *Pool) store(piece []byte) storedPiece {
	stored := storedPiece{size: uint32(len(piece)), sum: crc32.ChecksumIEEE(piece)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil && p.file == nil {
		p.file, p.err = p.space.Create()
	}
	if p.err == nil {
		stored.offset = p.file.Size()
		_, p.err = p.file.Write(piece)
	}
	return stored
}

func (p *Pool) load(dst []byte, stored storedPiece) []byte {
	if p.Err() != nil {
		return nil
	}
	dst = slices.Grow(dst[:0], int(stored.size)+Padding)[:stored.size]
	_, err := p.file.ReadAt(dst, stored.offset)
	if err == nil && crc32.ChecksumIEEE(dst) == stored.sum {
		return dst
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = cmp.Or[error](p.err, err, fault.New(fault.Internal, "a temporary file fails its checksum"))
	return nil
}

// A Buffer grows by pieces, so that nothing in it is copied again. The data of one Append stays in one
// piece. The zero Buffer is empty, and stays in memory.
type Buffer struct {
	pool        *Pool
	bound, held int
	stored      []storedPiece
	pieces      [][]byte
}

// Buffer returns an empty buffer that holds about so many bytes in memory.
func (p *Pool) Buffer(bound int) *Buffer { return &Buffer{pool: p, bound: bound} }

// Append adds a copy of data.
func (b *Buffer) Append(data []byte) {
	last := len(b.pieces) - 1
	if last < 0 || len(data)+Padding > cap(b.pieces[last])-len(b.pieces[last]) {
		b.startPiece(len(data) + Padding)
		last = len(b.pieces) - 1
	}
	b.pieces[last] = append(b.pieces[last], data...)
}

func (b *Buffer) startPiece(need int) {
	var piece []byte
	if b.pool != nil && b.held >= b.bound && len(b.pieces) > 0 {
		piece = b.pieces[len(b.pieces)-1][:0]
		b.Flush()
	}
	size := min(max(b.held, leastPiece), largestPiece)
	if len(b.stored) > 0 {
		size = min(b.bound, largestPiece)
	}
	if size = max(size, need); cap(piece) < size {
		piece = make([]byte, 0, size)
	}
	b.pieces, b.held = append(b.pieces, piece), b.held+cap(piece)
}

// Flush moves all that the buffer holds to the disk, if it has a pool.
func (b *Buffer) Flush() {
	if b.pool == nil {
		return
	}
	for _, piece := range b.pieces {
		b.stored = append(b.stored, b.pool.store(piece))
	}
	b.pieces, b.held = nil, 0
}

// Each passes the content to emit, piece by piece.
func (b *Buffer) Each(emit func([]byte)) {
	for r := b.Reader(); ; {
		piece := r.Next()
		if piece == nil {
			return
		}
		emit(piece)
	}
}

// Bytes returns the content of a buffer that is in memory, in one new slice.
func (b *Buffer) Bytes() []byte { return bytes.Join(b.pieces, nil) }

// A Reader gives the pieces of a buffer in order.
type Reader struct {
	rest  Buffer
	piece []byte
}

// Reader returns a reader of what the buffer has now.
func (b *Buffer) Reader() *Reader { return &Reader{rest: *b} }

// Next returns a piece, which is valid until the next call. It returns nil at the end, and if the pool has failed.
func (r *Reader) Next() (piece []byte) {
	switch rest := &r.rest; {
	case len(rest.stored) > 0:
		r.piece, rest.stored = rest.pool.load(r.piece, rest.stored[0]), rest.stored[1:]
		return r.piece
	case len(rest.pieces) > 0 && rest.pool.Err() == nil:
		piece, rest.pieces = rest.pieces[0], rest.pieces[1:]
	}
	return piece
}
