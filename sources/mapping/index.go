package mapping

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

// A joinIndex has the subjects of a parent's rows by their keys. Most keys have one subject, which lies
// beside the key, so a lookup misses the cache twice, and the collector has nothing to scan.
type joinIndex struct {
	seed maphash.Seed
	// slots is a hash table with linear probing. A slot has the leading bits of a hash, and the place of a record.
	slots []uint64
	count int
	// A record is a byte that is 1 if the key has several subjects, then the sized key and first subject.
	records []byte

	several map[int][]rdf.Term // by the place of the record
	// pairs keeps a parent that repeats its rows from multiplying the work of every child.
	pairs map[indexedSubject]bool
}

type indexedSubject struct {
	record  int
	subject rdf.Term
}

const (
	placeBits = 40
	placeMask = 1<<placeBits - 1
)

func newJoinIndex() *joinIndex {
	// No record is at place 0, so that an empty slot is 0.
	return &joinIndex{seed: maphash.MakeSeed(), slots: make([]uint64, 8), records: []byte{0}}
}

// A lookup is a key whose hash is known, and which has not yet been looked for.
type lookup struct {
	index *joinIndex
	key   string
	hash  uint64
}

func (x *joinIndex) lookup(key string) lookup { return lookup{x, key, maphash.String(x.seed, key)} }

// touch reads the memory that the lookup most likely needs.
func (l *lookup) touch() byte {
	return l.index.records[l.index.slots[l.hash&uint64(len(l.index.slots)-1)]&placeMask]
}

// slot returns the one that has the key, or else the empty one where it belongs.
func (l *lookup) slot() *uint64 {
	x := l.index
	for i := l.hash; ; i++ {
		slot := &x.slots[i&uint64(len(x.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if (*slot^l.hash)&^placeMask == 0 {
			if key, _, _ := x.record(int(*slot & placeMask)); key == l.key {
				return slot
			}
		}
	}
}

// subjects returns those of the key. If there is only one, it is appended to space.
func (l *lookup) subjects(space []rdf.Term) []rdf.Term {
	place := int(*l.slot() & placeMask)
	switch {
	case place == 0:
		return nil
	case l.index.records[place] == 1:
		return l.index.several[place]
	default:
		_, first, _ := l.index.record(place)
		return append(space, first)
	}
}

func (x *joinIndex) record(place int) (key string, first rdf.Term, next int) {
	keyBytes, rest := sized.Cut(x.records[place+1:])
	subject, rest := sized.Cut(rest)
	return rdf.Borrow(keyBytes).Key(), rdf.Borrow(subject), len(x.records) - len(rest)
}

func (x *joinIndex) add(key string, subject rdf.Term) {
	l := x.lookup(key)
	slot := l.slot()
	if *slot != 0 {
		x.addAnother(int(*slot&placeMask), subject)
		return
	}
	*slot = l.hash&^placeMask | uint64(len(x.records))
	if size := 1 + 2*binary.MaxVarintLen64 + len(key) + len(subject.Key()); size > cap(x.records)-len(x.records) {
		x.records = append(slab.NewTable[byte](2*len(x.records) + size)[:0], x.records...)
	}
	x.records = sized.Append(sized.Append(append(x.records, 0), key), subject.Key())
	if x.count++; x.count > len(x.slots)/2 {
		x.grow()
	}
}

func (x *joinIndex) addAnother(place int, subject rdf.Term) {
	_, first, _ := x.record(place)
	if subject == first || x.pairs[indexedSubject{place, subject}] {
		return
	}
	if x.several == nil {
		x.several, x.pairs = map[int][]rdf.Term{}, map[indexedSubject]bool{}
	}
	if x.records[place] == 0 {
		x.records[place], x.several[place] = 1, []rdf.Term{first.Clone()}
	}
	subject = subject.Clone()
	x.several[place], x.pairs[indexedSubject{place, subject}] = append(x.several[place], subject), true
}

func (x *joinIndex) grow() {
	x.slots = slab.NewTable[uint64](4 * len(x.slots))
	for place := 1; place < len(x.records); {
		key, _, next := x.record(place)
		l := x.lookup(key)
		*l.slot(), place = l.hash&^placeMask|uint64(place), next
	}
}
