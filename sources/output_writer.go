package sources

import (
	"cmp"
	"encoding/binary"
	"runtime"
	"sync/atomic"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

const (
	batchBytes      = 128 << 10
	batchesInFlight = 16
)

// An outputWriter fills an output, which can be read once it is closed. The caller's goroutine encodes the quads,
// and owns the output's terms. Past the first batch a second goroutine stores them meanwhile, and owns the rest.
type outputWriter struct {
	output  *output
	batch   fragmentBatch
	lastRow rowID
	// lastSubject is that of the batch's last fragment, and borrows from its text.
	lastSubject rdf.Term

	full, free chan fragmentBatch // nil until the first batch is full
	done       chan struct{}
	// failure says why the output takes no more.
	failure atomic.Pointer[error]
	// rowNumber is that of the last fragment that has been stored.
	rowNumber int32
}

// A fragmentBatch has, in text, the subject's key and then the quads of each fragment.
type fragmentBatch struct {
	text      []byte
	fragments []encodedFragment
}

type encodedFragment struct {
	table                int32
	beginsRow            bool
	subjectEnd, quadsEnd int
	subjectHash          uint64
}

// add takes a quad, whose terms may be borrowed.
func (w *outputWriter) add(row rowID, q rdf.Quad) {
	o, b := w.output, &w.batch
	if len(b.text) >= batchBytes {
		w.flush()
	}
	if row != w.lastRow || q.S != w.lastSubject {
		start := len(b.text)
		b.text = append(b.text, q.S.Key()...)
		b.fragments = append(b.fragments, encodedFragment{row.table, row != w.lastRow, len(b.text), 0, o.hashOf(q.S)})
		w.lastRow, w.lastSubject = row, rdf.Borrow(b.text[start:])
	}
	b.text = sized.Append(binary.AppendUvarint(binary.AppendUvarint(b.text, o.placeOfTerm(q.P)), o.placeOfTerm(q.G)), q.O.Key())
	b.fragments[len(b.fragments)-1].quadsEnd = len(b.text)
}

func (w *outputWriter) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (w *outputWriter) flush() {
	if w.full == nil {
		w.full, w.free, w.done = make(chan fragmentBatch, batchesInFlight), make(chan fragmentBatch, batchesInFlight), make(chan struct{})
		for range batchesInFlight - 1 {
			w.free <- fragmentBatch{}
		}
		go func() {
			defer close(w.done)
			for b := range w.full {
				w.store(b)
				w.free <- fragmentBatch{b.text[:0], b.fragments[:0]}
			}
		}()
	}
	w.full <- w.batch
	w.batch, w.lastSubject = <-w.free, rdf.Term{}
}

func (w *outputWriter) close() {
	if w.full != nil {
		close(w.full)
		<-w.done
	}
	w.store(w.batch)
}

func (w *outputWriter) store(b fragmentBatch) {
	o, start := w.output, 0
	if err := cmp.Or(o.pool.Err(), o.fragments.CheckLen("rows"), o.makeRoom(len(b.fragments))); err != nil {
		failure := err
		w.failure.CompareAndSwap(nil, &failure)
		return
	}
	var sum uint64 // Reading the slots first lets the processor wait for their cache misses all at once.
	for _, f := range b.fragments {
		sum += o.slots[o.home(f.subjectHash)]
	}
	runtime.KeepAlive(sum)
	for _, f := range b.fragments {
		if f.beginsRow {
			w.rowNumber = o.fragments.Len()
		}
		place := o.intern(b.text[start:f.subjectEnd], f.subjectHash)
		subject, quads := o.subjects.At(place), o.text.Add(b.text[f.subjectEnd:f.quadsEnd])
		subject.lastFragment = o.fragments.Append(fragment{f.table, w.rowNumber, quads, place, subject.lastFragment})
		start = f.quadsEnd
	}
}
