package exec

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

const (
	chunkLen = 8 * maxBatch
	// An arena keeps this many chunks of each kind, and cursors, for the next query.
	keptChunks, keptCursors, keptMergeColumns = 32, 64, 8
)

// An arena holds the buffers of one program, which are all freed together.
type arena struct {
	ids     slab[graph.ID]
	rows    slab[int32]
	vars    slab[algebra.Var]
	columns slab[[]graph.ID]

	cursors     []*graph.Cursor
	cursorsUsed int

	// A merge needs these only between reading the index and giving any row, so all scans share them.
	mergeKeys []graph.ID
	window    *window
	// mergeColumns are for what a merge still reads while it gives rows.
	mergeColumns     [][]graph.ID
	mergeColumnsUsed int
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// idleSnapshot is where unused cursors point, so that the pool keeps no real snapshot alive.
var idleSnapshot = sync.OnceValue(graph.Empty)

func newArena() *arena { return arenas.Get().(*arena) }

func (a *arena) release() {
	a.columns.wipe()
	a.ids.reset()
	a.rows.reset()
	a.vars.reset()
	a.columns.reset()
	if len(a.cursors) > keptCursors {
		a.cursors = nil
	}
	for _, cursor := range a.cursors[:min(a.cursorsUsed, len(a.cursors))] {
		cursor.Reset(idleSnapshot(), graph.SPO)
	}
	a.cursorsUsed, a.mergeColumnsUsed = 0, 0
	a.mergeColumns = slices.Clip(a.mergeColumns[:min(len(a.mergeColumns), keptMergeColumns)])
	arenas.Put(a)
}

// A slab hands out slices of its chunks.
type slab[T any] struct {
	chunks  [][]T
	started int // chunks in use
	free    []T // the rest of the last of them
}

// take returns n elements with arbitrary contents. They are charged to the query's budget; the next
// check reports an overrun.
func (s *slab[T]) take(rt *runtime, n int) []T {
	var element T
	rt.fail(rt.env.Reserve(n * int(unsafe.Sizeof(element))))
	if n > len(s.free) {
		if n > chunkLen {
			return make([]T, n)
		}
		if s.started == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, chunkLen))
		}
		s.free = s.chunks[s.started]
		s.started++
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// wipe zeroes what was handed out.
func (s *slab[T]) wipe() {
	for i, chunk := range s.chunks[:s.started] {
		if i == s.started-1 {
			chunk = chunk[:chunkLen-len(s.free)]
		}
		clear(chunk)
	}
}

func (s *slab[T]) reset() {
	kept := min(len(s.chunks), keptChunks)
	clear(s.chunks[kept:])
	s.chunks, s.started, s.free = s.chunks[:kept], 0, nil
}

func (rt *runtime) ids(n int) []graph.ID { return rt.arena.ids.take(rt, n) }

func (rt *runtime) rowNumbers(n int) []int32 { return rt.arena.rows.take(rt, n) }

// columns returns n nil columns.
func (rt *runtime) columns(n int) [][]graph.ID { return rt.arena.columns.take(rt, n) }

// atLeast returns the first n elements of a buffer, which it replaces if that is too short.
func (rt *runtime) atLeast(buffer *[]graph.ID, n int) []graph.ID {
	if len(*buffer) < n {
		*buffer = rt.ids(batchSize(n))
	}
	return (*buffer)[:n]
}

// atLeastRows is atLeast for the numbers of rows.
func (rt *runtime) atLeastRows(buffer *[]int32, n int) []int32 {
	if len(*buffer) < n {
		*buffer = rt.rowNumbers(batchSize(n))
	}
	return (*buffer)[:n]
}

func (rt *runtime) list(vars algebra.VarSet) []algebra.Var {
	list := rt.arena.vars.take(rt, vars.Len())[:0]
	for v := range vars.All() {
		list = append(list, v)
	}
	return list
}

// cursor returns a cursor that must be Reset before use.
func (rt *runtime) cursor() *graph.Cursor {
	a := rt.arena
	if a.cursorsUsed == len(a.cursors) {
		a.cursors = append(a.cursors, new(graph.Cursor))
	}
	a.cursorsUsed++
	return a.cursors[a.cursorsUsed-1]
}

// mergeColumn returns room for the values of a merge, or nil if there is no memory to spare.
func (rt *runtime) mergeColumn() []graph.ID {
	a := rt.arena
	if !rt.canSpare(8 * maxMergedQuads) {
		return nil
	} else if a.mergeColumnsUsed == len(a.mergeColumns) {
		a.mergeColumns = append(a.mergeColumns, make([]graph.ID, maxMergedQuads))
	}
	a.mergeColumnsUsed++
	return a.mergeColumns[a.mergeColumnsUsed-1]
}
