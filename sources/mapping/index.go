package mapping

import (
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

// A joinIndex has the subjects of a parent's rows by their keys. Most keys have one.
type joinIndex struct {
	// firsts has the first subject of each key. Its number is the place in others of the key's last, or 0.
	firsts *keyTable
	// A key of others is a place in firsts and a subject, so a parent that repeats its rows does not multiply
	// the work of every child. Its number is the place of the one before.
	others *keyTable
	key    []byte
}

const otherSubjectAt = 8

func newJoinIndex(pool *slab.Pool) *joinIndex {
	return &joinIndex{firsts: newKeyTable(pool), others: newKeyTable(pool)}
}

func (x *joinIndex) add(key string, subject rdf.Term) {
	place, isNew := x.firsts.insert(key, subject.Key())
	if _, first, _ := x.firsts.record(place); isNew || first == subject.Key() {
		return
	}
	x.key = append(binary.LittleEndian.AppendUint64(x.key[:0], uint64(place)), subject.Key()...)
	if other, isNew := x.others.insert(rdf.Borrow(x.key).Key(), ""); isNew {
		x.others.setNumber(other, x.firsts.number(place))
		x.firsts.setNumber(place, other)
	}
}

// A lookup is a key whose hash is known, and which has not yet been looked for.
type lookup struct {
	index *joinIndex
	key   string
	hash  uint64
}

func (x *joinIndex) lookup(key string) lookup { return lookup{x, key, x.firsts.hash(key)} }

// touch reads the memory that the lookup most likely needs.
func (l *lookup) touch() byte { return l.index.firsts.touch(l.hash) }

// subjects fills some space with those of the key, in the order in which they came.
func (l *lookup) subjects(space []rdf.Term) []rdf.Term {
	x, subjects := l.index, space[:0]
	place := x.firsts.find(l.key, l.hash)
	if place == 0 {
		return subjects
	}
	for other := x.firsts.number(place); other != 0; other = x.others.number(other) {
		key, _, _ := x.others.record(other)
		subjects = append(subjects, rdf.FromKey(key[otherSubjectAt:]))
	}
	_, first, _ := x.firsts.record(place)
	subjects = append(subjects, rdf.FromKey(first))
	slices.Reverse(subjects)
	return subjects
}
