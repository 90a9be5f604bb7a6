package graph

import (
	"sync"

	"github.com/onticdb/ontic/graph/internal/run"
)

// A Filter says which quads are shown. It is asked only about quads of the snapshot that it was
// given to, from any goroutine, and must always give the same answer.
type Filter interface {
	Shows(Quad) bool
	// Sift appends the numbers of the rows that are shown, in order. All four columns are filled.
	Sift(shown []int32, rows Columns) []int32
}

// A FilterFunc is a Filter that decides on one quad at a time.
type FilterFunc func(Quad) bool

// Shows calls f.
func (f FilterFunc) Shows(q Quad) bool { return f(q) }

// Sift calls f for each row.
func (f FilterFunc) Sift(shown []int32, rows Columns) []int32 {
	for i, subject := range rows.S {
		if f(Quad{subject, rows.P[i], rows.O[i], rows.G[i]}) {
			shown = append(shown, int32(i))
		}
	}
	return shown
}

// Filtered returns the snapshot with only the quads that a filter shows, in constant time. It reads
// like a copy that holds no others, but its counts and statistics take a scan. The dictionary is not
// filtered: Lookup never proves that a term is used.
//
// A transaction begun on it changes that copy, so it cannot be committed: its changes are to be
// repeated on the whole.
func (s *Snapshot) Filtered(filter Filter) *Snapshot {
	if s.filter == nil {
		return &Snapshot{state: s.state, filter: filter, queryGraph: s.queryGraph}
	}
	both := FilterFunc(func(q Quad) bool { return s.shows(q) && filter.Shows(q) })
	return &Snapshot{state: s.state, filter: both, queryGraph: s.queryGraph}
}

// IsFiltered reports whether the snapshot has a filter, under which any read may have to pass over
// many hidden quads.
func (s *Snapshot) IsFiltered() bool { return s.filter != nil }

// Unfiltered returns the snapshot that Filtered was called on, or else s. Its counts are cheap upper
// bounds for those of s.
func (s *Snapshot) Unfiltered() *Snapshot {
	if s.filter == nil {
		return s
	}
	return &Snapshot{state: s.state, queryGraph: s.queryGraph}
}

// shows reports whether a quad that the state holds is visible. What a transaction has inserted is
// shown whatever the filter says.
func (s *Snapshot) shows(q Quad) bool {
	if s.filter == nil {
		return true
	}
	return s.overlaid && s.inserted(q) || s.filter.Shows(q)
}

// inserted reports whether the transactions on top of a filter have added a quad.
func (s *Snapshot) inserted(q Quad) bool {
	x, _ := indexesOf(q.G)
	key, weight := x.key(q), 0
	for side := range sideCount {
		if _, found := s.delta[side][x].Rank(&key); found {
			weight += weightOf(side)
		}
	}
	for _, l := range s.layers[s.firstOverlay:] {
		weight += l.weight(q)
	}
	return weight > 0
}

// overlay returns a filtered snapshot whose delta will hold nothing but what transactions do to it.
// Inserting a hidden quad gives that quad a weight of 2, which filtered reads take as any other row.
func (s *Snapshot) overlay() *Snapshot {
	if s.overlaid {
		return &Snapshot{state: s.state, filter: s.filter, overlaid: true}
	}
	next := *s.state
	next.freezeDelta()
	next.firstOverlay = len(next.layers)
	return &Snapshot{state: &next, filter: s.filter, overlaid: true}
}

// A filter is given this many rows at once, at least and at most.
const minFilterBatch, maxFilterBatch = 8, 512

// A filterBuffer holds a batch of rows while a Filter decides on them.
type filterBuffer struct {
	columns [4][maxFilterBatch]ID
	shown   [maxFilterBatch]int32
}

var filterBuffers = sync.Pool{New: func() any { return new(filterBuffer) }}

// readFiltered consumes up to n keys from nextSpan, copies those that the filter shows into the non-nil
// columns from a row on, and returns their number. With distinct it leaves out repeated triples too.
func (c *Cursor) readFiltered(s *source, n int, columns *[4][]ID, row int, distinct bool) int {
	buffer, _ := filterBuffers.Get().(*filterBuffer)
	defer filterBuffers.Put(buffer)
	n = min(n, maxFilterBatch)
	var keys [4][]ID
	for i := range keys {
		keys[i] = buffer.columns[i][:n]
	}
	s.read(&keys, 0, n)
	shown := buffer.shown[:0]
	if c.filtered != nil {
		var rows Columns
		rows.S, rows.P, rows.O, rows.G = positions(c.index, keys[0], keys[1], keys[2], keys[3])
		shown = c.filtered.filter.Sift(shown, rows)
	} else {
		for i := range int32(n) {
			shown = append(shown, i)
		}
	}
	if distinct && s.named {
		shown = withoutRepeats(shown, &keys, c.last)
		clear(keys[3])
	}
	for i, column := range columns {
		if column != nil {
			for to, from := range shown {
				column[row+to] = keys[i][from]
			}
		}
	}
	if len(shown) > 0 {
		last := shown[len(shown)-1]
		c.last = run.Key{uint64(keys[0][last]), uint64(keys[1][last]), uint64(keys[2][last])}
	}
	c.rows.advanced(s)
	return len(shown)
}

// A seekRange is the keys of a seek.
type seekRange struct{ from, to run.Key }

// countShown counts the rows of the last seek with a second cursor, so that c keeps its place.
func (c *Cursor) countShown() int {
	if c.rows.count == 0 {
		return 0
	}
	other := c.filtered.pooledCursor(c.order)
	defer c.filtered.cursors[c.order].Put(other)
	other.openScope(c.scope, c.namedGraph)
	n := 0
	for other.rows.seek(&c.sought.from, &c.sought.to); len(other.rows.active) > 0; {
		if s, length := other.nextSpan(); length > 0 {
			n += other.readFiltered(s, length, &[4][]ID{}, 0, false)
		} else if key, weight := other.rows.pop(); weight > 0 && c.filtered.shows(c.index.quad(&key)) {
			n++
		}
	}
	return n
}

// shownStats works out what a layer of just the shown quads would store about a predicate.
func (s *Snapshot) shownStats(p ID) (stats PredicateStats) {
	bySubject, byObject := PSO, POS
	if p == None {
		bySubject, byObject = SPO, OSP
	}
	for _, g := range [...]ID{DefaultGraph, AnyNamedGraph} {
		quads, subjects := s.countDistinct(bySubject, Quad{P: p, G: g}, func(q Quad) ID { return q.S })
		_, objects := s.countDistinct(byObject, Quad{P: p, G: g}, func(q Quad) ID { return q.O })
		stats = PredicateStats{stats.Quads + quads, stats.Subjects + subjects, stats.Objects + objects}
	}
	return stats
}

func (s *Snapshot) countDistinct(order Order, pattern Quad, position func(Quad) ID) (quads, distinct int) {
	c, last := s.Cursor(order), None
	c.Seek(pattern)
	for q, ok := c.Next(); ok; q, ok = c.Next() {
		quads++
		if position(q) != last {
			last, distinct = position(q), distinct+1
		}
	}
	return quads, distinct
}
