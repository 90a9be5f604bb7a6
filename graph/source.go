package graph

import (
	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/graph/internal/run"
)

// A keySet is the keys of one index of one side of one layer. They never change.
type keySet struct {
	run     *run.Run
	derived *runCache    // of the run
	tree    keytree.Tree // used instead of the run unless empty
	// graph, unless zero, narrows an index that has the graph first to that graph. Its keys are then
	// taken and given with the graph last, so that they merge with those of the default graph.
	graph uint64
}

// A source is one input of a merger. It reads a keySet from position at up to end.
type source struct {
	keySet
	reader run.Reader
	leaf   []run.Key // the tree's keys from leafAt
	leafAt int
	size   int
	weight int // 1 or -1
	named  bool

	at, end int
	head    run.Key // the key at position at, kept only while merging
	// No key lies in [gapStart, gapEnd). Most seeks miss a small layer, and this spares the search.
	gapStart, gapEnd run.Key
}

func (s *source) isTree() bool { return s.tree.Len() > 0 }

// stored converts a key that has the graph last to the layout of a keySet that is narrowed to one
// graph.
func (s *source) stored(key *run.Key) run.Key { return run.Key{s.graph, key[0], key[1], key[2]} }

func (s *source) seek(lo, hi *run.Key) {
	if s.graph == 0 {
		s.seekStored(lo, hi)
		return
	}
	from, to := s.stored(lo), s.stored(hi)
	s.seekStored(&from, &to)
}

func (s *source) seekStored(lo, hi *run.Key) {
	if !s.isTree() {
		s.at, s.end = s.reader.Range(lo, hi)
		return
	}
	s.at, _ = s.tree.Rank(lo)
	s.end = s.at
	if s.at == s.size || hi.Less(&s.keysFrom(s.at)[0]) {
		return
	}
	keys := s.keysFrom(s.at)
	if n := run.CountUpTo(keys, hi); n < len(keys) {
		s.end += n
		return
	}
	var found bool
	if s.end, found = s.tree.Rank(hi); found {
		s.end++
	}
}

// seekOrSkip is seek for one source among several, and reports whether it found any key.
func (s *source) seekOrSkip(lo, hi *run.Key) bool {
	if hi.Less(&s.gapEnd) && !lo.Less(&s.gapStart) {
		return false
	}
	s.seek(lo, hi)
	if s.at < s.end {
		return true
	}
	s.gapStart, s.gapEnd = *lo, run.MaxKey()
	if s.at == 0 {
		s.gapStart = run.Key{}
	}
	if s.at < s.size {
		s.gapEnd = s.key(s.at)
	}
	return false
}

// countBelow returns how many keys precede a bound. If the source is narrowed to one graph, the bound
// must be a key of that graph or of the default graph.
func (s *source) countBelow(bound *run.Key) int {
	key := *bound
	if s.graph != 0 {
		key = s.stored(bound)
	}
	if s.isTree() {
		rank, _ := s.tree.Rank(&key)
		return rank
	}
	return s.reader.CountBelow(&key)
}

// key returns the key at a position, which must not be before the last seek.
func (s *source) key(position int) (key run.Key) {
	if s.isTree() {
		key = s.keysFrom(position)[0]
	} else {
		key = s.reader.Key(position)
	}
	switch s.graph {
	case 0:
		return key
	case key[0]:
		return run.Key{key[1], key[2], key[3], key[0]}
	default: // The graph has ended.
		return run.MaxKey()
	}
}

func (s *source) keysFrom(position int) []run.Key {
	if position < s.leafAt || position >= s.leafAt+len(s.leaf) {
		s.leaf, s.leafAt = s.tree.From(position), position
	}
	return s.leaf[position-s.leafAt:]
}

// read copies the next n keys into the non-nil columns, starting at row.
func (s *source) read(columns *[4][]ID, row, n int) {
	for c, column := range columns {
		if column == nil {
			continue
		}
		if s.graph != 0 {
			c = (c + 1) % len(columns)
		}
		if !s.isTree() {
			run.ReadColumn(&s.reader, column[row:row+n], c, s.at)
			continue
		}
		for i := range n {
			column[row+i] = ID(s.keysFrom(s.at + i)[0][c])
		}
	}
	s.at += n
}
