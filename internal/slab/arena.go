package slab

const mostArenaBlockBytes = 8 << 20

// An Arena keeps byte strings that are named by a [Ref] and not by a pointer, so that the collector need not
// read what refers to them. The zero Arena is ready to use.
type Arena struct {
	// Pool, unless nil, gives the blocks.
	Pool *Pool

	blocks [][]byte
	size   int64
}

// A Ref names some bytes of an [Arena].
type Ref struct{ block, from, to int32 }

// At returns some bytes, which stay valid and must not be changed.
func (a *Arena) At(r Ref) []byte { return a.blocks[r.block][r.from:r.to:r.to] }

// Add keeps a copy of fewer than 2 GiB.
func (a *Arena) Add(data []byte) Ref {
	last := len(a.blocks) - 1
	if last < 0 || len(data) > cap(a.blocks[last])-len(a.blocks[last]) {
		size := max(len(data), int(min(a.size, mostArenaBlockBytes)), 256)
		a.blocks, a.size, last = append(a.blocks, newBlock[byte](a.Pool, size)), a.size+int64(size), last+1
	}
	from := len(a.blocks[last])
	a.blocks[last] = append(a.blocks[last], data...)
	return Ref{int32(last), int32(from), int32(from + len(data))}
}
