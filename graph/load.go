package graph

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

const (
	batchBytes      = 256 << 10
	batchesInFlight = 8
)

// A Load gathers many quads, to be added to a store in one step or to become a snapshot of its own.
// One goroutine adds the quads, and a second numbers their terms meanwhile.
//
// A load that outgrows its memory is cut into parts, each of which numbers its terms afresh. They are kept
// only in the load's stream, from which the build reads them back.
type Load struct {
	options  LoadOptions
	table    loadTable // the current part
	parts    partTotals
	replaced []rdf.Term
	// replacesLoaded says that closing adds the graphs of the load's quads to replaced.
	replacesLoaded bool
	loadedGraphs   map[rdf.Term]bool
	stream         *streamWriter // may be nil
	ownStream      *spill.File   // the stream of a load that was given none and has parts

	batch      *batch
	full, free chan *batch // nil until the first batch is full
	done       chan struct{}
	failed     atomic.Bool
	peak       atomic.Int64
	closed     bool
}

// LoadOptions say where a load keeps its quads. Every field may be left out.
type LoadOptions struct {
	// PartBytes bounds the memory of the load and of its build. With 0 there is no bound.
	PartBytes int64
	// Stream receives an encoding for [ReadLoad] as quads arrive. With PartBytes it needs Reread.
	Stream io.Writer
	Reread Rereader
	// Space takes the temporary files of a load without a stream or a store.
	Space *spill.Space
	// Progress is told now and then how far the build of a load in parts has come, by one goroutine at a time.
	Progress func(phase LoadPhase, done, total int64)
}

// A Rereader gives read the whole stream of a closed load, from its start.
type Rereader func(read func(io.Reader) error) error

// NewLoad starts a load that is held in memory. Unless stream is nil, it receives an encoding for ReadLoad.
func NewLoad(stream io.Writer) *Load { return NewLoadWith(LoadOptions{Stream: stream}) }

// NewLoadWith starts a load.
func NewLoadWith(options LoadOptions) *Load {
	l := &Load{options: options, table: newLoadTable(dict.NewBuilder()), batch: &batch{}}
	if options.Stream != nil {
		l.stream = &streamWriter{out: options.Stream}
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
	b.add(q.S.Key())
	b.add(q.P.Key())
	b.add(q.O.Key())
	b.add(q.G.Key())
	if size := int64(len(b.keys) + 4*len(b.sizes)); size >= batchBytes || size > l.options.PartBytes/batchesInFlight && l.options.PartBytes > 0 {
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
	l.takeRows(l.table.rowsOf(b), b.removes)
	b.reset()
}

// takeRows adds rows to the current part, which it ends if that is full.
func (l *Load) takeRows(rows []row, removes bool) {
	l.table.addRows(rows, removes)
	l.peak.Store(max(l.peak.Load(), l.table.peakBytes()))
	if l.stream != nil {
		l.stream.writeQuads(&l.table, rows, removes)
	}
	if most := l.options.PartBytes; most > 0 && l.table.peakBytes() > most {
		l.endPart()
	}
	l.failed.Store(l.stream != nil && l.stream.err != nil)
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
	if l.parts.count > 0 {
		l.endPart()
	}
	l.noteGraphs()
	if l.stream != nil {
		l.stream.writeEnd(l.replaced)
	}
}

// noteGraphs takes the graphs of the current part as replaced, if the load is to.
func (l *Load) noteGraphs() {
	if !l.replacesLoaded {
		return
	}
	if l.loadedGraphs == nil {
		l.loadedGraphs = map[rdf.Term]bool{}
	}
	for _, name := range l.table.graphs() {
		if !l.loadedGraphs[name] {
			l.loadedGraphs[name], l.replaced = true, append(l.replaced, name)
		}
	}
}

// Len returns the number of quads added to a closed load, repeats included.
func (l *Load) Len() int { return int(l.parts.quads) + l.table.count + l.table.removalCount }

// Each visits the quads of a closed load, unless it has been used up, as they were added: so its removals come last.
func (l *Load) Each(visit func(q rdf.Quad, removes bool) error) error {
	if l.parts.count == 0 {
		return l.table.each(visit)
	}
	reader := dict.NewIncrementReader()
	terms := reader.Builder()
	return l.readParts(context.Background(), "", reader, func(e dict.Entry) { terms.AddEntry(e) }, func(part *loadTable) error {
		part.terms, terms = terms, reader.Builder()
		return part.each(visit)
	})
}
