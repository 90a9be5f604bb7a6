package graph

import (
	"sync"
	"sync/atomic"
)

// MaxBlockRows is the most rows in a RowBlock.
const MaxBlockRows = 1 << 16

// minCacheableRows is the fewest rows for which it pays to cache derived values.
const minCacheableRows = 32

// A RowBlock is a range of one layer's quads. Whatever is worked out from its rows alone, such as
// their order by text, is right for every snapshot that has the block.
//
// Its rows are only candidates: a later layer may have removed them, and they are not filtered. It is
// for one goroutine, and can be read for as long as the snapshot that gave it.
type RowBlock struct {
	rows    source
	index   index
	terms   *dictionary
	derived *sync.Map // nil unless it lasts
}

// RowBlocks returns blocks that together hold every quad, of any graph, that matches a triple pattern.
func (s *Snapshot) RowBlocks(pattern Quad) (blocks []RowBlock) {
	pattern.G = UnionGraph
	c := s.seek(pattern)
	defer s.cursors[c.order].Put(c)
	for _, i := range c.rows.active {
		whole := &c.rows.sources[i]
		for at := whole.at; at < whole.end && whole.weight > 0; at += MaxBlockRows {
			block := RowBlock{rows: *whole, index: c.index, terms: &s.terms}
			block.rows.at, block.rows.end = at, min(at+MaxBlockRows, whole.end)
			if !whole.isTree() && block.Len() >= minCacheableRows {
				block.derived = whole.derived.of(s.terms.collections, block.rows.at, block.rows.end)
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// Len returns the number of rows.
func (b *RowBlock) Len() int { return b.rows.end - b.rows.at }

// Row returns the quad at a position.
func (b *RowBlock) Row(position int) Quad {
	key := b.rows.key(b.rows.at + position)
	return b.index.quad(&key)
}

// Decodable reports whether a row's subject and object are still in the dictionary. If not, the row
// has been removed. All snapshots that share what is derived from a block agree on this.
func (b *RowBlock) Decodable(row Quad) bool { return b.terms.has(row.S) && b.terms.has(row.O) }

// Lasts reports whether the block can be given to Derived. One of recent changes, or of few rows,
// cannot.
func (b *RowBlock) Lasts() bool { return b.derived != nil }

func (b *RowBlock) derivedValues() *sync.Map { return b.derived }

// runCache holds what has been derived from the blocks of a run since the last collection of
// terms, which changes the rows that can be decoded.
type runCache struct{ latest atomic.Pointer[blockCaches] }

type blockCaches struct {
	collections int
	blocks      sync.Map // by their two ends
}

func (r *runCache) of(collections, from, to int) *sync.Map {
	d := r.latest.Load()
	if d == nil || d.collections != collections {
		stale := d
		// An older snapshot keeps its values to itself.
		d = (&blockCaches{collections: collections})
		if stale == nil || stale.collections < collections {
			r.latest.CompareAndSwap(stale, d)
		}
	}
	return storedIn(&d.blocks, [2]int{from, to}, func() *sync.Map { return new(sync.Map) })
}
