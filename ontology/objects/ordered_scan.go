package objects

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
)

// The costs of an ordered scan, counted in rows of the query that it takes turns with.
const (
	// headStart spares a selective query the scan altogether.
	headStart = 64
	// candidateCost is for testing one object, and keyCost for reading each of its keys.
	candidateCost, keyCost = 4, 6
	// Blocks are sorted once and for all, so a query pays for that with a small share of their rows.
	sortedPerRow = 32
	// unsortedPerRow is for the rows that are in no order, and are only compared.
	unsortedPerRow = 4
	// never is the cost of a step that must not be taken.
	never = math.MaxInt
)

// sortBytesPerRow is about what a row takes while its block is being sorted.
const sortBytesPerRow = 512

// An orderedScan offers objects to a topK in the order wanted, and so can stop when that is full.
//
// It draws candidates from row blocks, whose order is kept with them and costs a commit nothing. A
// candidate may be gone or hidden, or its value not the one that counts: each is tested and read
// through the view. What matters is that every object is met no later than at its true position.
type orderedScan struct {
	*topK
	listing
	view    View
	matcher *Matcher
	err     error
}

// A scanPass is one pass of an ordered scan, through rows that each give an object and perhaps its first key.
type scanPass struct {
	field    *Field // of which the rows give values
	patterns []graph.Quad
	order    rowOrder
}

// A rowOrder is all that decides the order of a block's rows.
type rowOrder struct {
	inverse, byValue bool
	descending       [2]bool // the value, then the object
}

// steps yields the cost of each step before it is taken. If it ends, the topK is final.
func (w *orderedScan) steps(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		w.matcher = (&Filter{combine(allOf, w.anchor, w.filter.root)}).Matcher(w.data)
		byObject := w.descending[len(w.paths)]
		if len(w.paths) > 0 && w.predicates[0] != graph.None && (w.after == nil || !w.after.terms[0].IsZero()) {
			first := w.paths[0][0]
			order := rowOrder{first.Inverse, true, [2]bool{w.descending[0], byObject}}
			if !w.runPass(ctx, scanPass{first, []graph.Quad{{P: w.predicates[0]}}, order}, yield) ||
				len(w.best) == w.size && !w.best[w.size-1].terms[0].IsZero() {
				return
			}
		}
		// Objects without a first key come last.
		anchor := &w.matcher.operands[0] // whose one operand has the IDs of its values
		rest := scanPass{field: anchor.field, order: rowOrder{inverse: anchor.field.Inverse, descending: [2]bool{false, byObject}}}
		for _, value := range anchor.operands[0].ids {
			rest.patterns = append(rest.patterns, anchor.field.quad(graph.None, anchor.predicate, value))
		}
		w.runPass(ctx, rest, yield)
	}
}

// runPass visits the rows of a pass. It reports whether it came to the end of them, or of the part that matters.
func (w *orderedScan) runPass(ctx context.Context, c scanPass, yield func(int) bool) bool {
	var sorted, unsorted []*blockCursor
	for _, pattern := range c.patterns {
		for _, block := range w.data.RowBlocks(pattern) {
			if l := (&blockCursor{scanPass: &c, data: w.data, block: block, keyed: len(w.paths) > 0}); block.Lasts() {
				sorted = append(sorted, l)
			} else {
				unsorted = append(unsorted, l)
			}
		}
	}
	if !w.chargeForSorting(sorted, yield) {
		return false
	}
	for _, l := range sorted {
		if w.err = schedule.Yield(ctx); w.err != nil {
			return false
		}
		l.skipWhile(func(p *position) bool { return w.isBefore(p, w.knownKeys()) })
	}
	return w.mergeSorted(sorted, yield) && w.visitUnsorted(unsorted, yield)
}

// chargeForSorting yields the cost of the blocks that nobody has sorted yet, and claims the memory for
// the largest. If that is over the budget, it leaves the page to the query.
func (w *orderedScan) chargeForSorting(cursors []*blockCursor, yield func(int) bool) bool {
	rows, bytes := 0, int64(0)
	for _, l := range cursors {
		if !l.blockOrder().ready.Load() {
			rows, bytes = rows+l.block.Len(), max(bytes, int64(l.block.Len())*sortBytesPerRow)
		}
	}
	cost := rows / sortedPerRow
	if budget := w.view.Memory.Limit; budget > 0 && bytes > budget {
		cost = never
	}
	if !yield(cost) {
		return false
	}
	if rows > 0 {
		w.err = w.view.Memory.Report(bytes)
	}
	return w.err == nil
}

// knownKeys returns how many leading keys a row of a pass shares with a position of the topK.
// A row has the first value and the object, which follows that value only if there is no second.
func (w *orderedScan) knownKeys() int {
	if len(w.paths) == 1 {
		return 2
	}
	return 1
}

// mergeSorted visits the rows of sorted blocks in order.
func (w *orderedScan) mergeSorted(cursors []*blockCursor, yield func(int) bool) bool {
	cursors = slices.DeleteFunc(cursors, func(l *blockCursor) bool { return !l.advance() })
	lastFirst := func(a, b *blockCursor) int { return a.compare(&b.head, &a.head) }
	slices.SortFunc(cursors, lastFirst)
	for len(cursors) > 0 {
		l := cursors[len(cursors)-1]
		if w.isBeyond(&l.head, w.knownKeys()) {
			break
		}
		if !w.visit(l, yield) {
			return false
		}
		cursors = cursors[:len(cursors)-1]
		if l.advance() {
			at, _ := slices.BinarySearchFunc(cursors, l, lastFirst)
			cursors = slices.Insert(cursors, at, l)
		}
	}
	return true
}

// visitUnsorted visits the rows of unsorted blocks that could be in the topK.
func (w *orderedScan) visitUnsorted(cursors []*blockCursor, yield func(int) bool) bool {
	for _, l := range cursors {
		if !yield(l.block.Len() / unsortedPerRow) {
			return false
		}
		for row := range l.block.Len() {
			if l.load(row) && !w.isBefore(&l.head, w.knownKeys()) && !w.isBeyond(&l.head, w.knownKeys()) && !w.visit(l, yield) {
				return false
			}
		}
	}
	return true
}

func (w *orderedScan) visit(l *blockCursor, yield func(int) bool) bool {
	if object := l.head.object(); object.IsResource() && w.matcher.Matches(l.node) {
		w.offerObject(object)
	}
	return yield(candidateCost + keyCost*len(w.paths))
}
