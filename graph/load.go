package graph

import (
	"io"
	"iter"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

const (
	batchBytes      = 256 << 10
	batchesInFlight = 8
	// Once a load has more terms than the processor's cache holds, they are prefetched in groups.
	cachedTerms      = 1 << 17
	termsPerPrefetch = 256
)

// A Load gathers many quads, to be added to a store in one step or to become a snapshot in memory.
// One goroutine adds the quads, and a second numbers their terms meanwhile.
type Load struct {
	table    loadTable
	replaced []rdf.Term
	// replacesLoaded says that closing adds the graphs of the load's quads to replaced.
	replacesLoaded bool
	stream         *streamWriter // may be nil

	batch      *batch
	full, free chan *batch // nil until the first batch is full
	done       chan struct{}
	failed     atomic.Bool
	peak       atomic.Int64
	closed     bool
}

// A batch carries the keys of some quads between the two goroutines.
type batch struct {
	keys    []byte
	sizes   []uint32 // for S, P, O and G of each quad; repeated stands for the term of the quad before
	last    [4][]byte
	removes bool
}

const repeated = ^uint32(0)

// NewLoad starts a load. Unless stream is nil, it receives an encoding for ReadLoad as quads arrive.
func NewLoad(stream io.Writer) *Load {
	l := &Load{table: newLoadTable(), batch: &batch{}}
	if stream != nil {
		l.stream = &streamWriter{out: stream}
	}
	return l
}

// Add adds a quad, whose terms may be borrowed. It fails only if the stream has.
func (l *Load) Add(q rdf.Quad) error {
	if l.failed.Load() {
		return l.stream.err
	}
	l.enqueue(q)
	return nil
}

// StartRemoving makes the load remove the quads that it is given from now on, of which it must add none.
func (l *Load) StartRemoving() {
	l.flush()
	l.batch.removes = true
}

// ReplaceGraph makes the load remove the quads of a graph that it does not itself hold. The zero
// Term is the default graph.
func (l *Load) ReplaceGraph(name rdf.Term) { l.replaced = append(l.replaced, name.Clone()) }

// ReplaceLoadedGraphs is [Load.ReplaceGraph] for every graph in which the load will have a quad.
func (l *Load) ReplaceLoadedGraphs() { l.replacesLoaded = true }

// Replaced returns the graphs that a closed load replaces. The result must not be modified.
func (l *Load) Replaced() []rdf.Term { return l.replaced }

// Close ends the adding and the stream. It must be called, even on a load that will not be used.
func (l *Load) Close() error {
	l.finish()
	if l.stream != nil {
		return l.stream.err
	}
	return nil
}

func (l *Load) enqueue(q rdf.Quad) {
	b := l.batch
	for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
		if key := term.Key(); len(b.sizes) >= 4 && key == string(b.last[i]) {
			b.sizes = append(b.sizes, repeated)
		} else {
			b.keys = append(b.keys, key...)
			b.sizes, b.last[i] = append(b.sizes, uint32(len(key))), b.keys[len(b.keys)-len(key):]
		}
	}
	if len(b.keys)+4*len(b.sizes) >= batchBytes {
		l.flush()
	}
}

func (l *Load) flush() {
	if l.full == nil {
		l.startWorker()
	}
	removes := l.batch.removes
	l.full <- l.batch
	l.batch = <-l.free
	l.batch.removes = removes
}

func (l *Load) startWorker() {
	l.full, l.free = make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight)
	l.done = make(chan struct{})
	for range batchesInFlight - 1 {
		l.free <- &batch{}
	}
	go func() {
		defer close(l.done)
		for b := range l.full {
			l.consume(b)
			l.free <- b
		}
	}()
}

func (l *Load) consume(b *batch) {
	rows, keys := make([]row, len(b.sizes)/4), b.keys
	var current row
	for i, size := range b.sizes {
		if i%termsPerPrefetch == 0 && l.table.terms.Len() > cachedTerms {
			l.table.prefetch(keys, b.sizes[i:min(i+termsPerPrefetch, len(b.sizes))])
		}
		if size != repeated {
			current[i%4], keys = l.table.intern(rdf.Borrow(keys[:size])), keys[size:]
		}
		rows[i/4][i%4] = current[i%4]
	}
	l.table.addRows(rows, b.removes)
	l.peak.Store(l.table.peakBytes())
	b.keys, b.sizes = b.keys[:0], b.sizes[:0]
	if l.stream != nil && l.stream.err == nil {
		l.stream.writeQuads(&l.table, rows, b.removes)
		l.failed.Store(l.stream.err != nil)
	}
}

func (l *Load) finish() {
	if l.closed {
		return
	}
	l.closed = true
	if l.full != nil {
		close(l.full)
		<-l.done
	}
	l.consume(l.batch)
	l.batch, l.free = nil, nil
	if l.replacesLoaded {
		l.replaced = append(l.replaced, l.table.graphs()...)
	}
	if l.stream != nil && l.stream.err == nil {
		l.stream.writeEnd(l.replaced)
	}
}

// Len returns the number of quads added to a closed load, repeats included.
func (l *Load) Len() int { return l.table.count + l.table.removalCount }

// Quads returns the quads of a closed load, unless it has been used up, as they were added.
func (l *Load) Quads() iter.Seq[rdf.Quad] { return l.table.quadsOf(l.table.rows) }

// Removals is [Load.Quads] for those that it removes.
func (l *Load) Removals() iter.Seq[rdf.Quad] { return l.table.quadsOf(l.table.removals) }

func (t *loadTable) quadsOf(batches [][]row) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		for _, rows := range batches {
			for _, r := range rows {
				if !yield(rdf.Quad{S: t.term(r[0]), P: t.term(r[1]), O: t.term(r[2]), G: t.term(r[3])}) {
					return
				}
			}
		}
	}
}

// A row is a quad of a load: S, P, O and G, as references at first and later as ranks.
type row [4]uint32

// A loadTable numbers the terms of a load on its own. An odd reference is index<<1|1 into terms, and
// an even one index<<1 into inlines, whose first is DefaultGraph.
type loadTable struct {
	terms        *dict.Builder
	kinds        []rdf.Kind
	inlines      []ID
	inlineRefs   map[ID]uint32
	rows         [][]row
	count        int
	named        int // of count, those in named graphs
	removals     [][]row
	removalCount int
}

func newLoadTable() loadTable {
	return loadTable{terms: dict.NewBuilder(), inlines: []ID{DefaultGraph}, inlineRefs: map[ID]uint32{}}
}

func (t *loadTable) intern(term rdf.Term) uint32 {
	if term.IsZero() {
		return 0
	}
	if id, ok := Inline(term); ok {
		ref, known := t.inlineRefs[id]
		if !known {
			ref = uint32(len(t.inlines)) << 1
			t.inlineRefs[id], t.inlines = ref, append(t.inlines, id)
		}
		return ref
	}
	index, isNew := t.terms.Intern(term.Key())
	if isNew {
		t.kinds = append(t.kinds, term.Kind())
	}
	return uint32(index)<<1 | 1
}

// prefetch takes the next keys of a batch. Predicates and graphs are few, and so in the cache already.
func (t *loadTable) prefetch(keys []byte, sizes []uint32) {
	hashes := make([]uint64, 0, termsPerPrefetch/2)
	for i, size := range sizes {
		if size == repeated {
			continue
		}
		if i%4 == subjectAt || i%4 == objectAt {
			hashes = append(hashes, dict.Hash(rdf.Borrow(keys[:size]).Key()))
		}
		keys = keys[size:]
	}
	t.terms.Prefetch(hashes)
}

func (t *loadTable) addRows(rows []row, removes bool) {
	if removes {
		t.removals, t.removalCount = append(t.removals, rows), t.removalCount+len(rows)
		return
	}
	t.rows, t.count = append(t.rows, rows), t.count+len(rows)
	for i := range rows {
		if rows[i][graphAt] != 0 {
			t.named++
		}
	}
}

// graphs returns the name of each graph that has a quad.
func (t *loadTable) graphs() (names []rdf.Term) {
	seen := map[uint32]bool{}
	for _, rows := range t.rows {
		for i := range rows {
			ref := rows[i][graphAt]
			if i > 0 && ref == rows[i-1][graphAt] || seen[ref] {
				continue
			}
			seen[ref], names = true, append(names, t.term(ref))
		}
	}
	return names
}

func (t *loadTable) term(ref uint32) rdf.Term {
	switch {
	case ref == 0:
		return rdf.Term{}
	case ref&1 == 0:
		return rdf.Borrow(appendInlineKey(nil, t.inlines[ref>>1]))
	default:
		return rdf.Borrow(t.terms.AppendKey(nil, int(ref>>1)))
	}
}
