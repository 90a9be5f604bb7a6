package graph

import (
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

// A ReadSet is the patterns that some work has read, and the terms that it found missing. It may cover
// more than was read, but never less. It is safe for concurrent use.
//
// A pattern is kept as its predicate and graph, with its subject if that is bound and otherwise its
// object. The IDs are bits in words of 64, so reading a million neighbours takes little room.
type ReadSet struct {
	terms  *Snapshot
	shards [readShards]readShard
	// most, unless 0, bounds each map of a shard. Further patterns are kept without their subjects and objects,
	// and a further missing term sets coversAll.
	most      int
	coversAll atomic.Bool
}

// readShards keeps the goroutines of one validation from waiting for each other.
const readShards = 16

type readShard struct {
	mu      sync.Mutex
	words   map[readWord]uint64
	missing map[uint64]ID // by the hash of the key: the one ID that the term was given, or None
	_       [40]byte      // Each shard has a cache line to itself.
}

// A readWord names 64 consecutive subjects or objects. The subjects' first word begins with None, which
// stands for a pattern that binds neither.
type readWord struct {
	predicate, graph ID
	// first is the first ID, plus one if they are objects.
	first ID
}

// UseTermsOf must come before Covers. The snapshot's IDs must be those of the reads, apart from the IDs
// that are given out while the set takes them. It must stay valid for as long as the set is used.
func (r *ReadSet) UseTermsOf(s *Snapshot) { r.terms = s }

func (r *ReadSet) locate(q Quad) (shard *readShard, word readWord, bit uint64) {
	id, side := q.S, ID(0)
	if id == None && q.O != None {
		id, side = q.O, 1
	}
	return &r.shards[id>>6%readShards], readWord{q.P, q.G, id&^63 | side}, 1 << (id & 63)
}

// note records a pattern. A nil set records nothing.
func (r *ReadSet) note(pattern Quad) {
	if r == nil {
		return
	}
	if pattern.G.IsUnion() {
		pattern.G = UnionGraph
	}
	shard, word, bit := r.locate(pattern)
	shard.mu.Lock()
	if shard.words == nil {
		shard.words = map[readWord]uint64{}
	}
	isFull := r.most > 0 && len(shard.words) >= r.most && shard.words[word] == 0 && (pattern.S != None || pattern.O != None)
	if !isFull {
		shard.words[word] |= bit
	}
	shard.mu.Unlock()
	if isFull {
		r.note(Quad{P: pattern.P, G: pattern.G})
	}
}

// anyTripleTerm stands in a pattern for every object that is a triple term. No term has this ID.
const anyTripleTerm = tagTriple | payloadMask

// noteRange records a pattern whose first unbound position was read only from lo to hi. Other ranges than
// these two count as the whole pattern, since new terms may fall into them.
func (r *ReadSet) noteRange(order Order, pattern Quad, lo, hi ID) {
	first, second, third := arrange(order, &pattern.S, &pattern.P, &pattern.O)
	for _, position := range [...]*ID{first, second, third} {
		if *position != None {
			continue
		}
		if least, most := KindRange(rdf.KindTriple); lo == least && hi == most && position == &pattern.O {
			*position = anyTripleTerm
		} else if lo == hi {
			*position = lo
		}
		break
	}
	r.note(pattern)
}

func (r *ReadSet) has(pattern Quad) bool {
	shard, word, bit := r.locate(pattern)
	shard.mu.Lock()
	defer shard.mu.Unlock()
	return shard.words[word]&bit != 0
}

// noteMissing records that a term was not in the dictionary, and the ID that it was given. With None, or
// with several IDs, the patterns do not tell what was read about it, so any quad with the term is covered.
func (r *ReadSet) noteMissing(hash uint64, given ID) {
	if r == nil {
		return
	}
	shard := &r.shards[hash%readShards]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	if shard.missing == nil {
		shard.missing = map[uint64]ID{}
	}
	earlier, noted := shard.missing[hash]
	if !noted && r.most > 0 && len(shard.missing) >= r.most {
		r.coversAll.Store(true)
		return
	}
	if noted && earlier != given {
		given = None
	}
	shard.missing[hash] = given
}

// idOf returns the ID under which a term may have been read, or None if that cannot be told.
func (r *ReadSet) idOf(term rdf.Term) ID {
	hash := dict.Hash(term.Key())
	shard := &r.shards[hash%readShards]
	shard.mu.Lock()
	given, wasMissing := shard.missing[hash]
	shard.mu.Unlock()
	switch serial, known := r.terms.terms.find(term.Key(), hash); {
	case known && wasMissing:
		return None
	case known:
		return tagOf(term.Kind()) | ID(serial)
	case wasMissing:
		return given
	default: // No pattern has this ID, so only wildcards match it.
		return tagIRI | payloadMask
	}
}

// Covers reports whether adding or removing a quad may change what was read.
func (r *ReadSet) Covers(q rdf.Quad) bool {
	if r.coversAll.Load() {
		return true
	}
	var ids [4]ID
	for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
		var inline bool
		if ids[i], inline = Inline(term); inline || term.IsZero() {
			continue
		}
		if ids[i] = r.idOf(term); ids[i] == None {
			return true
		}
	}
	graphs := []ID{UnionGraph, ids[3], AnyNamedGraph}
	if q.G.IsZero() {
		graphs = []ID{UnionGraph, DefaultGraph}
	}
	for _, g := range graphs {
		for _, p := range [...]ID{ids[1], None} {
			if r.has(Quad{P: p, G: g}) || r.has(Quad{S: ids[0], P: p, G: g}) || r.has(Quad{P: p, O: ids[2], G: g}) ||
				q.O.IsTriple() && r.has(Quad{P: p, O: anyTripleTerm, G: g}) {
				return true
			}
		}
	}
	return false
}

// Estimate is the Count of the snapshot for a planner, whose choices change no result. So it is not
// recorded as a read, unless it is zero: work may then be left out.
func (s *Snapshot) Estimate(pattern Quad) int {
	if s.tracker == nil || s.filter != nil {
		return s.Count(pattern)
	}
	c := s.pooledCursor(OrderFor(pattern.S != None, pattern.P != None, pattern.O != None))
	defer s.cursors[c.order].Put(c)
	c.seekUntracked(pattern, 0, maxID)
	if c.Count() == 0 {
		s.ReadSet().note(pattern)
	}
	return c.Count()
}

// Size returns the number of quads, hidden ones included. It is for choosing a method or a limit, and is
// not recorded as a read.
func (s *Snapshot) Size() int { return s.total(added) - s.total(removed) }
