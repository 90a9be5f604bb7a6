package graph

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/rdf"
)

// blockRatio is how much larger each block of a tail is than the next, at least.
const blockRatio = 4

// A TermBlock is an immutable part of the dictionary that successive snapshots share. Whatever is
// worked out from its terms alone, such as a text index, is right for all of them.
//
// A block may hold terms that no quad of the snapshot uses, and a term may be in several blocks. It
// can be read for as long as the snapshot that gave it.
type TermBlock struct {
	terms interface {
		termList
		Index(serial uint64) (index int, ok bool)
	}
	derived *sync.Map
}

// TermBlocks returns blocks that together hold every term that is not inline. They are not filtered.
func (s *Snapshot) TermBlocks() []TermBlock {
	s.ReadSet().note(Quad{G: UnionGraph}) // Any new quad may bring a new term.
	var blocks []TermBlock
	for _, segment := range s.terms.segments {
		blocks = append(blocks, TermBlock{segment, &segment.Derived})
	}
	for _, t := range append(slices.Clip(s.terms.frozen), s.terms.tail) {
		if t == nil {
			continue
		}
		for _, part := range t.parts.covering(t, s.terms.next) {
			blocks = append(blocks, TermBlock{part, &part.derived})
		}
	}
	return blocks
}

// Len returns the number of terms.
func (b TermBlock) Len() int { return b.terms.Len() }

// AppendKey appends the key of the term at a position to dst, and returns the term's ID too.
func (b TermBlock) AppendKey(dst []byte, position int) ([]byte, ID) {
	key := b.terms.AppendKey(dst, position)
	return key, tagOf(rdf.Kind(key[len(dst)])) | ID(b.terms.Serial(position))
}

// Position returns where the block has the term with an ID.
func (b TermBlock) Position(id ID) (position int, ok bool) {
	if !id.InDictionary() {
		return 0, false
	}
	return b.terms.Index(id.payload())
}

func (b TermBlock) derivedValues() *sync.Map { return b.derived }

// A Block is a TermBlock, or a RowBlock that lasts.
type Block interface{ derivedValues() *sync.Map }

// Derived returns the value that a block keeps under a key, and creates it on first use. The value
// goes when the block does. As with a context, the key's type should be the caller's own.
func Derived[K comparable, V any](b Block, key K, create func() *V) *V {
	return storedIn(b.derivedValues(), key, create)
}

func storedIn[K comparable, V any](values *sync.Map, key K, create func() *V) *V {
	stored, ok := values.Load(key)
	if !ok {
		stored, _ = values.LoadOrStore(key, create())
	}
	value, _ := stored.(*V)
	return value
}

// A tailPart is a copy of consecutive terms of a tail.
type tailPart struct {
	serials []uint64
	keys    []string
	derived sync.Map
}

func (p *tailPart) Len() int { return len(p.serials) }

func (p *tailPart) Serial(index int) uint64 { return p.serials[index] }

func (p *tailPart) AppendKey(dst []byte, index int) []byte { return append(dst, p.keys[index]...) }

func (p *tailPart) Index(serial uint64) (int, bool) { return slices.BinarySearch(p.serials, serial) }

// tailParts is the latest division of a tail into parts. A tail shares it with all its forks, whose
// transactions may give one number to different terms, so a part is compared before it is reused.
type tailParts struct {
	mu    sync.Mutex
	of    *tail
	parts []*tailPart
}

// covering returns parts that hold a tail's terms, and no other with a serial number below next.
func (c *tailParts) covering(t *tail, next uint64) []*tailPart {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.of == t {
		return c.parts
	}
	whole, within := c.commonPrefix(t)
	kept, start := c.parts[:whole:whole], 0
	for _, part := range kept {
		start += part.Len()
	}
	if whole < len(c.parts) && start+within == t.Len() && c.parts[whole].serials[within] >= next {
		return c.parts[:whole+1] // an earlier snapshot does not undo what later ones use
	}
	if start < t.Len() {
		for last := len(kept) - 1; last >= 0 && kept[last].Len() < blockRatio*(t.Len()-start); last-- {
			kept, start = kept[:last:last], start-kept[last].Len()
		}
		kept = append(kept, t.partFrom(start))
	}
	c.of, c.parts = t, kept
	return kept
}

// commonPrefix returns how many whole parts a tail begins with, and how many terms of the next one.
func (c *tailParts) commonPrefix(t *tail) (whole, within int) {
	t.keys.Scan(func(serial uint64, key string) bool {
		if whole == len(c.parts) || c.parts[whole].serials[within] != serial || c.parts[whole].keys[within] != key {
			return false
		}
		if within++; within == c.parts[whole].Len() {
			whole, within = whole+1, 0
		}
		return true
	})
	return whole, within
}

func (t *tail) partFrom(index int) *tailPart {
	part := &tailPart{}
	t.keys.Ascend(t.Serial(index), func(serial uint64, key string) bool {
		part.serials, part.keys = append(part.serials, serial), append(part.keys, key)
		return true
	})
	return part
}
