package objects

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A blockCursor reads one block of index rows for a pass of an ordered scan. Its head is the current row.
type blockCursor struct {
	*scanPass
	data  *graph.Snapshot
	block graph.RowBlock
	keyed bool     // positions start with a value, even if the pass gives none
	rest  []uint16 // the rows still to come, in order

	head position
	node graph.ID // the head's object
	text []byte
}

// A blockOrder is the rows of a block that can be decoded, sorted.
type blockOrder struct {
	once  sync.Once
	ready atomic.Bool
	rows  []uint16
}

func (l *blockCursor) blockOrder() *blockOrder {
	return graph.Derived(&l.block, l.order, func() *blockOrder { return new(blockOrder) })
}

// load makes a row the head, if it can be decoded.
func (l *blockCursor) load(row int) bool {
	q := l.block.Row(row)
	if !l.block.Decodable(q) {
		return false
	}
	l.node = l.field.ownerOf(q)
	var terms [2]rdf.Term
	l.text = l.text[:0]
	if l.order.byValue {
		l.text = l.data.AppendKey(l.text, l.field.valueOf(q))
		terms[0] = rdf.Borrow(l.text)
	}
	start := len(l.text)
	l.text = l.data.AppendKey(l.text, l.node)
	terms[1] = rdf.Borrow(l.text[start:])
	if l.keyed {
		l.head.borrow(terms[:])
	} else {
		l.head.borrow(terms[1:])
	}
	return true
}

func (l *blockCursor) compare(a, b *position) int {
	return compareKeys(a, b, l.order.descending[2-len(a.terms):])
}

// advance moves to the next row in order, if there is one. The sorted rows can all be decoded.
func (l *blockCursor) advance() bool {
	if len(l.rest) == 0 {
		return false
	}
	l.load(int(l.rest[0]))
	l.rest = l.rest[1:]
	return true
}

// skipWhile starts the cursor after the rows that are too early. It sorts the block if nobody has.
func (l *blockCursor) skipWhile(early func(*position) bool) {
	order := l.blockOrder()
	order.once.Do(func() {
		order.rows = l.sortRows()
		order.ready.Store(true)
	})
	if !order.ready.Load() { // Another reader's sort has met a damaged file, and its order is empty.
		order = &blockOrder{rows: l.sortRows()}
	}
	isLate := func(i int) bool { return l.load(int(order.rows[i])) && !early(&l.head) }
	l.rest = order.rows
	if len(l.rest) > 0 && !isLate(0) {
		l.rest = l.rest[sort.Search(len(l.rest), isLate):]
	}
}

func (l *blockCursor) sortRows() []uint16 {
	positions, rows := make([]position, l.block.Len()), make([]uint16, 0, l.block.Len())
	for row := range positions {
		if l.load(row) {
			positions[row].keep(l.head.terms)
			rows = append(rows, uint16(row))
		}
	}
	slices.SortFunc(rows, func(a, b uint16) int { return l.compare(&positions[a], &positions[b]) })
	return rows
}
