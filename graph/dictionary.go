package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

// Every commit copies the nodes on its paths, so they are small.
const tailDegree = 8

// A dictionary maps term keys to serial numbers and back. It is a value: its slices are replaced,
// never changed. Serial numbers are not reused. A term may lie in several parts, always under the
// same number.
type dictionary struct {
	segments []*dict.Segment
	frozen   []*tail // on their way to becoming segments
	tail     *tail   // may be nil
	next     uint64
	// collections counts the times that terms were dropped since the store was opened.
	collections int
	// While a load is being prepared, its new terms already have their numbers, and a transaction
	// that needs one of them must use the same. There is one reservation for the load, and one for each supplement.
	reserved []reservation
}

// A reservation finds the serial numbers of a load's terms.
type reservation interface {
	Find(key string, hash uint64) (serial uint64, ok bool)
}

// unwrittenTerms is the reservation of a load that has no segment yet.
type unwrittenTerms struct {
	terms       *dict.Builder
	firstSerial uint64
}

func (u unwrittenTerms) Find(key string, hash uint64) (uint64, bool) {
	index, ok := u.terms.Find(key, hash)
	return u.firstSerial + uint64(index), ok
}

// A tail holds the terms that transactions have added since the last checkpoint.
type tail struct {
	serials *btree.Map[string, uint64]
	keys    *btree.Map[uint64, string]
	parts   *tailParts
}

// fork returns a tail that can be changed without touching t.
func (t *tail) fork() *tail {
	if t == nil {
		return &tail{btree.NewMap[string, uint64](tailDegree), btree.NewMap[uint64, string](tailDegree), new(tailParts)}
	}
	// Copy writes to its receiver, which readers share, so it is given a stand-in.
	serials, keys := *t.serials, *t.keys
	return &tail{serials.Copy(), keys.Copy(), t.parts}
}

func (t *tail) add(serial uint64, key string) {
	key = strings.Clone(key)
	t.serials.Set(key, serial)
	t.keys.Set(serial, key)
}

func (d *dictionary) find(key string, hash uint64) (serial uint64, ok bool) {
	for _, segment := range d.segments {
		if serial, ok = segment.Find(key, hash); ok {
			return serial, true
		}
	}
	for _, t := range d.frozen {
		if serial, ok = t.serials.Get(key); ok {
			return serial, true
		}
	}
	if d.tail == nil {
		return 0, false
	}
	return d.tail.serials.Get(key)
}

// number returns the serial number for a term that the dictionary lacks.
func (d *dictionary) number(key string, hash uint64) uint64 {
	for _, r := range d.reserved {
		if serial, ok := r.Find(key, hash); ok {
			return serial
		}
	}
	d.next++
	return d.next - 1
}

func (d *dictionary) appendKey(dst []byte, serial uint64) ([]byte, bool) {
	for _, segment := range d.segments {
		if index, ok := segment.Index(serial); ok {
			return segment.AppendKey(dst, index), true
		}
	}
	for _, t := range d.frozen {
		if key, ok := t.keys.Get(serial); ok {
			return append(dst, key...), true
		}
	}
	if d.tail == nil {
		return dst, false
	}
	key, ok := d.tail.keys.Get(serial)
	return append(dst, key...), ok
}

// has reports whether an ID can be decoded.
func (d *dictionary) has(id ID) bool {
	if id.IsInline() {
		return true
	}
	for _, segment := range d.segments {
		if _, ok := segment.Index(id.payload()); ok {
			return true
		}
	}
	holds := func(t *tail) bool {
		_, ok := t.keys.Get(id.payload())
		return ok
	}
	return slices.ContainsFunc(d.frozen, holds) || d.tail != nil && holds(d.tail)
}

// Lookup returns a term's ID. Success does not prove that any quad uses the term.
func (s *Snapshot) Lookup(t rdf.Term) (ID, bool) {
	if id, ok := Inline(t); ok {
		return id, true
	}
	hash := dict.Hash(t.Key())
	if serial, ok := s.terms.find(t.Key(), hash); ok {
		return tagOf(t.Kind()) | ID(serial), true
	}
	s.ReadSet().noteMissing(hash, None)
	return None, false
}

// AppendKey appends the key of an ID's term to dst; rdf.Borrow makes that a term. None appends
// nothing. The ID must be inline or come from this snapshot.
func (s *Snapshot) AppendKey(dst []byte, id ID) []byte {
	if id.IsInline() {
		return appendInlineKey(dst, id)
	}
	if id == None {
		return dst
	}
	dst, ok := s.terms.appendKey(dst, id.payload())
	if !ok || id.tag() == 0 {
		panic(fmt.Sprintf("graph: ID %#x is not from this snapshot", uint64(id)))
	}
	return dst
}

// Prefetch makes it quicker to decode some scattered IDs soon after. It takes IDs of any kind.
func (s *Snapshot) Prefetch(ids []ID) {
	var buffer [256]int
	for _, segment := range s.terms.segments {
		for chunk := range slices.Chunk(ids, len(buffer)) {
			indexes := buffer[:0]
			for _, id := range chunk {
				if index, ok := segment.Index(id.payload()); ok && id.InDictionary() {
					indexes = append(indexes, index)
				}
			}
			segment.Prefetch(indexes)
		}
	}
}

// Term returns an ID's term, and the zero Term for None.
func (s *Snapshot) Term(id ID) rdf.Term {
	if id == None {
		return rdf.Term{}
	}
	return rdf.Borrow(s.AppendKey(make([]byte, 0, 64), id))
}

// Decode returns the terms of a quad.
func (s *Snapshot) Decode(q Quad) rdf.Quad {
	return rdf.Quad{S: s.Term(q.S), P: s.Term(q.P), O: s.Term(q.O), G: s.Term(q.G)}
}
