package objects

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// What a walk costs, in rows of the query that it takes turns with.
const (
	// headStart spares a selective query the walk altogether.
	headStart = 64
	// candidateCost is for testing one object, and keyCost for reading each of its keys.
	candidateCost, keyCost = 4, 6
	// Blocks are sorted once and for all, so a query pays for that with a small share of their rows.
	sortedPerRow = 32
	// looseRowsPerRow is for the rows that are in no order, and are only compared.
	looseRowsPerRow = 4
	// never is the cost of a step that must not be taken.
	never = math.MaxInt
)

// sortBytesPerRow is about what a row takes while its block is being sorted.
const sortBytesPerRow = 512

// A walk offers objects to a selection in the order wanted, and so can stop when that is full.
//
// It draws candidates from row blocks, whose order is kept with them and costs a commit nothing. A
// candidate may be gone or hidden, or its value not the one that counts: each is tested and read
// through the view. What matters is that every object is met no later than at its true position.
type walk struct {
	*selection
	listing
	view    View
	matcher *Matcher
	err     error
}

// A course is one pass of a walk, through rows that each give an object and perhaps its first key.
type course struct {
	field    *Field // of which the rows give values
	patterns []graph.Quad
	order    courseOrder
}

// A courseOrder is all that decides the order of a block's rows.
type courseOrder struct {
	inverse, byValue bool
	descending       [2]bool // the value, then the object
}

// steps yields the cost of each step before it is taken. If it ends, the selection is final.
func (w *walk) steps(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		w.matcher = (&Filter{combine(allOf, w.anchor, w.filter.root)}).Matcher(w.data)
		byObject := w.descending[len(w.paths)]
		if len(w.paths) > 0 && w.predicates[0] != graph.None && (w.after == nil || !w.after.terms[0].IsZero()) {
			first := w.paths[0][0]
			order := courseOrder{first.Inverse, true, [2]bool{w.descending[0], byObject}}
			if !w.follow(ctx, course{first, []graph.Quad{{P: w.predicates[0]}}, order}, yield) ||
				len(w.best) == w.size && !w.best[w.size-1].terms[0].IsZero() {
				return
			}
		}
		// Objects without a first key come last.
		anchor := &w.matcher.operands[0] // whose one operand has the IDs of its values
		rest := course{field: anchor.field, order: courseOrder{inverse: anchor.field.Inverse, descending: [2]bool{false, byObject}}}
		for _, value := range anchor.operands[0].ids {
			rest.patterns = append(rest.patterns, anchor.field.quad(graph.None, anchor.predicate, value))
		}
		w.follow(ctx, rest, yield)
	}
}

// follow reports whether it came to the end of a course, or of the part that matters.
func (w *walk) follow(ctx context.Context, c course, yield func(int) bool) bool {
	var sorted, loose []*lane
	for _, pattern := range c.patterns {
		for _, block := range w.data.RowBlocks(pattern) {
			if l := (&lane{course: &c, data: w.data, block: block, keyed: len(w.paths) > 0}); block.Lasts() {
				sorted = append(sorted, l)
			} else {
				loose = append(loose, l)
			}
		}
	}
	if !w.payForSorting(sorted, yield) {
		return false
	}
	for _, l := range sorted {
		if w.err = ctx.Err(); w.err != nil {
			return false
		}
		l.skipWhile(func(p *position) bool { return w.isBefore(p, w.knownKeys()) })
	}
	return w.merge(sorted, yield) && w.sift(loose, yield)
}

// payForSorting yields the cost of the blocks that nobody has sorted yet, and claims the memory for
// the largest. If that is over the budget, it leaves the page to the query.
func (w *walk) payForSorting(lanes []*lane, yield func(int) bool) bool {
	rows, bytes := 0, int64(0)
	for _, l := range lanes {
		if !l.blockOrder().ready.Load() {
			rows, bytes = rows+l.block.Len(), max(bytes, int64(l.block.Len())*sortBytesPerRow)
		}
	}
	cost := rows / sortedPerRow
	if budget := w.view.MemoryBudget; budget > 0 && bytes > budget {
		cost = never
	}
	if !yield(cost) {
		return false
	}
	if rows > 0 && w.view.ClaimMemory != nil {
		w.err = w.view.ClaimMemory(bytes)
	}
	return w.err == nil
}

// knownKeys returns how many leading keys a row of a course shares with a position of the selection.
// A row has the first value and the object, which follows that value only if there is no second.
func (w *walk) knownKeys() int {
	if len(w.paths) == 1 {
		return 2
	}
	return 1
}

// merge visits the rows of sorted lanes in order.
func (w *walk) merge(lanes []*lane, yield func(int) bool) bool {
	lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return !l.advance() })
	lastFirst := func(a, b *lane) int { return a.compare(&b.head, &a.head) }
	slices.SortFunc(lanes, lastFirst)
	for len(lanes) > 0 {
		l := lanes[len(lanes)-1]
		if w.isBeyond(&l.head, w.knownKeys()) {
			break
		}
		if !w.visit(l, yield) {
			return false
		}
		if lanes = lanes[:len(lanes)-1]; l.advance() {
			at, _ := slices.BinarySearchFunc(lanes, l, lastFirst)
			lanes = slices.Insert(lanes, at, l)
		}
	}
	return true
}

// sift visits the rows of unsorted lanes that could be in the selection.
func (w *walk) sift(lanes []*lane, yield func(int) bool) bool {
	for _, l := range lanes {
		if !yield(l.block.Len() / looseRowsPerRow) {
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

func (w *walk) visit(l *lane, yield func(int) bool) bool {
	if object := l.head.object(); object.IsResource() && w.matcher.Matches(l.node) {
		w.offerObject(object)
	}
	return yield(candidateCost + keyCost*len(w.paths))
}
