package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph/internal/run"
)

// A Cursor reads the quads that match a pattern, in one order. It is for one goroutine, and must
// not be copied once used. Seeks are cheapest when they ascend.
type Cursor struct {
	state        *state
	order        Order
	scope        scope
	namedGraph   ID    // under pairScope, the named graph
	index        index // gives the key layout
	firstUnbound int   // the key's first unbound column
	rows         merger
	last         run.Key // in a union, the triple last returned

	filtered *Snapshot // nil unless it has a filter
	sought   seekRange // kept only under a filter
}

// A scope is the kind of G in a pattern, which decides the indexes to read.
type scope uint8

const (
	noScope scope = iota
	defaultScope
	anyNamedScope
	oneNamedScope
	unionScope
	pairScope // the default graph and one named graph
)

// isUnion reports whether a triple that several graphs hold is one row.
func (s scope) isUnion() bool { return s >= unionScope }

// Columns receives quads by position. Nil columns are not decoded.
type Columns struct{ S, P, O, G []ID }

// Cursor returns a cursor that has no rows until it seeks.
func (s *Snapshot) Cursor(order Order) *Cursor {
	c := new(Cursor)
	c.Reset(s, order)
	return c
}

// Reset makes the cursor as new, keeping its memory. It works on the zero Cursor.
func (c *Cursor) Reset(s *Snapshot, order Order) {
	if c.state != s.state || c.order != order {
		c.state, c.order, c.scope = s.state, order, noScope
	}
	c.filtered = nil
	if s.filter != nil {
		c.filtered = s
	}
	c.rows.clear()
}

// Seek starts on the quads that match a pattern, whose bound positions must come first in the
// cursor's order. Rows are sorted by that order, then by graph. In a union their G is None.
func (c *Cursor) Seek(pattern Quad) { c.SeekRange(pattern, 0, maxID) }

// SeekRange is Seek for the rows whose first unbound position is from lo to hi.
func (c *Cursor) SeekRange(pattern Quad, lo, hi ID) {
	if reads := c.state.ReadSet(); reads != nil {
		reads.noteRange(c.order, pattern, lo, hi)
	}
	c.seekUntracked(pattern, lo, hi)
}

const maxID ID = math.MaxUint64

func (c *Cursor) seekUntracked(pattern Quad, lo, hi ID) {
	c.openScope(scopeOf(pattern.G))
	first, second, third := arrange(c.order, pattern.S, pattern.P, pattern.O)
	if (first == None && second != None) || (second == None && third != None) {
		panic(fmt.Sprintf("graph: pattern %x is not a prefix of order %d", pattern, c.order))
	}
	from, end := run.Key{uint64(first), uint64(second), uint64(third)}, 3
	if c.scope == oneNamedScope {
		from, end = run.Key{uint64(pattern.G), uint64(first), uint64(second), uint64(third)}, 4
	}
	to := run.MaxKey()
	for c.firstUnbound = 0; c.firstUnbound < end && from[c.firstUnbound] != 0; c.firstUnbound++ {
		to[c.firstUnbound] = from[c.firstUnbound]
	}
	if c.firstUnbound < end {
		from[c.firstUnbound], to[c.firstUnbound] = uint64(lo), uint64(hi)
	}
	c.last[0] = 0
	if lo > hi {
		c.rows.clear()
		return
	}
	if c.filtered != nil {
		c.sought = seekRange{from, to}
	}
	c.rows.seek(&from, &to)
}

// scopeOf returns the scope of a pattern's G and, for pairScope, the named graph.
func scopeOf(graph ID) (scope, ID) {
	switch {
	case graph == DefaultGraph:
		return defaultScope, None
	case graph == UnionGraph:
		return unionScope, None
	case graph == AnyNamedGraph:
		return anyNamedScope, None
	case graph.tag() == 0:
		return pairScope, graph.NamedPart()
	default:
		return oneNamedScope, None
	}
}

func (c *Cursor) openScope(wanted scope, with ID) {
	if wanted != c.scope || with != c.namedGraph {
		c.scope, c.namedGraph = wanted, with
		c.openIndexes()
	}
}

func (c *Cursor) openIndexes() {
	families := [...]family{
		defaultScope: defaultFamily, anyNamedScope: graphLastFamily, oneNamedScope: graphFirstFamily,
		unionScope: defaultFamily, pairScope: defaultFamily,
	}
	c.index = indexOf(families[c.scope], c.order)
	c.rows.open(c.state, c.index)
	if c.scope == unionScope {
		c.rows.include(c.state, indexOf(graphLastFamily, c.order), None)
	}
	if c.scope == pairScope {
		c.rows.include(c.state, indexOf(graphFirstFamily, c.order), c.namedGraph)
	}
}

// Count returns the number of rows of the last seek, as Snapshot.Count does.
func (c *Cursor) Count() int {
	if c.filtered != nil {
		return c.countShown()
	}
	return c.rows.count
}

// Bound returns Count as it would be without a filter, so it never takes a scan.
func (c *Cursor) Bound() int { return c.rows.count }

// ValueAt returns, straight after a seek, about the value that the first unbound position has after a part of the
// rows, which is from 0 up to 1. The values ascend with the part, so they cut the rows into ranges.
func (c *Cursor) ValueAt(part float64) ID {
	var largest *source
	for _, i := range c.rows.active {
		if s := &c.rows.sources[i]; largest == nil || s.end-s.at > largest.end-largest.at {
			largest = s
		}
	}
	if largest == nil {
		return None
	}
	return ID(largest.key(largest.at + int(part*float64(largest.end-largest.at-1)))[min(c.firstUnbound, 3)])
}

// Next returns the next row.
func (c *Cursor) Next() (Quad, bool) {
	for len(c.rows.active) > 0 {
		if key, ok := c.pop(); ok {
			return c.index.quad(&key), true
		}
	}
	return Quad{}, false
}

// pop consumes one key and reports whether it is a row.
func (c *Cursor) pop() (run.Key, bool) {
	key, weight := c.rows.pop()
	if c.filtered != nil && weight > 0 && !c.filtered.shows(c.index.quad(&key)) {
		return key, false
	}
	if weight <= 0 || !c.scope.isUnion() {
		return key, weight > 0
	}
	key[3] = 0
	repeated := key == c.last
	c.last = key
	return key, !repeated
}

// Read fills the start of the columns with up to limit rows, and returns fewer only at the end.
func (c *Cursor) Read(dst Columns, limit int) int {
	first, second, third := arrange(c.order, dst.S, dst.P, dst.O)
	columns := [4][]ID{first, second, third, dst.G}
	if c.scope == oneNamedScope {
		columns = [4][]ID{dst.G, first, second, third}
	}
	return c.read(&columns, limit)
}

func (c *Cursor) read(columns *[4][]ID, limit int) int {
	row := 0
	for row < limit && len(c.rows.active) > 0 {
		// A span of keys that no other source touches is copied whole.
		if s, n := c.nextSpan(); n > 0 {
			row += c.readSpan(s, min(n, limit-row), columns, row)
		} else if key, ok := c.pop(); ok {
			for i, column := range columns {
				if column != nil {
					column[row] = ID(key[i])
				}
			}
			row++
		}
	}
	return row
}

// nextSpan is [merger.nextSpan], except that it returns no keys where they must be read one by one.
func (c *Cursor) nextSpan() (*source, int) {
	s, n := c.rows.nextSpan()
	if s.weight < 0 || c.needsFiltering(s) && n < minFilterBatch || c.filtered != nil && c.filtered.overlaid {
		return nil, 0
	}
	return s, n
}

// needsFiltering reports whether some of a source's keys may not be rows. In a union, a triple of the default
// graph sorts before its repeats in named graphs, so only those can be repeats.
func (c *Cursor) needsFiltering(s *source) bool {
	return c.filtered != nil || s.named && c.scope.isUnion()
}

// readSpan consumes up to n keys from nextSpan, and returns the number of rows that it wrote.
func (c *Cursor) readSpan(s *source, n int, columns *[4][]ID, row int) int {
	if c.needsFiltering(s) {
		return c.readFiltered(s, n, columns, row, c.scope.isUnion())
	}
	s.read(columns, row, n)
	if c.scope.isUnion() && len(c.rows.active) > 1 {
		c.last = s.key(s.at - 1)
	}
	c.rows.advanced(s)
	return n
}

// AppendValues appends the first unbound position of all remaining rows to dst.
func (c *Cursor) AppendValues(dst []ID) []ID {
	limit := c.rows.count
	if limit <= 0 {
		return dst
	}
	dst = slices.Grow(dst, limit)
	var columns [4][]ID
	columns[min(c.firstUnbound, 3)] = dst[len(dst) : len(dst)+limit]
	return dst[:len(dst)+c.read(&columns, limit)]
}
