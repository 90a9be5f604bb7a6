package writer

import (
	"errors"

	"github.com/onticdb/ontic/raftstore"
)

// While a batch is on its way through the log, the writer evaluates the next on the state that it will
// leave. That one is proposed only once the first has been applied, and is otherwise evaluated again. So
// there is still one entry in flight, and no answer rests on a batch that was not committed.

// A flight is a batch that another goroutine is proposing, and will answer unless it meets a conflict.
type flight struct {
	batch *batch
	state *workingState
	// view is the state that the batch is proposed on. release lets go of it, and of the one that the batch
	// was evaluated on.
	view    *raftstore.View
	release func()
	// current is false if the store has reorganised the graph since the state that the batch builds on.
	// Evaluating further batches on that would keep them all on the old files.
	current bool

	done chan struct{}
	err  error
}

// errInFlight says that a batch has been left to a flight.
var errInFlight = errors.New("the batch is in flight")

// launch has a batch proposed in the background. It takes over the caller's share of w.committing.
func (w *Writer) launch(f *flight) {
	f.done, w.flight = make(chan struct{}), f
	go func() {
		f.err = w.shard.Propose(w.running, f.view, &f.state.batch)
		w.committing.RUnlock()
		if !errors.Is(f.err, raftstore.ErrConflict) {
			f.batch.answer(f.err)
		}
		close(f.done)
	}()
}

// settle returns when no batch is in flight.
func (w *Writer) settle() {
	for f := w.flight; f != nil; f = w.flight {
		<-f.done
		w.flight = nil
		f.release()
		if errors.Is(f.err, raftstore.ErrConflict) {
			w.commit(f.batch)
		}
	}
}

// ended returns a channel that is closed when the flight has ended. For a nil flight that is never.
func (f *flight) ended() <-chan struct{} {
	if f == nil {
		return nil
	}
	return f.done
}

// canBeFollowed reports whether the next batch should be evaluated on the state that this one will leave.
func (f *flight) canBeFollowed() bool {
	if f == nil {
		return false
	}
	select {
	case <-f.done:
		return false
	default:
		return f.current
	}
}

// next returns the state that the batch will leave. The caller releases its view.
func (f *flight) next() *workingState {
	f.view.Retain()
	return &workingState{
		view: f.view, graph: f.state.graph, head: f.state.head,
		records: f.view.Records.After(f.state.revision), inFlight: f.state.batch.Effects,
	}
}

// outcome waits for the flight, and returns the state that it has left. It fails with a conflict if there
// is none, or if another batch has followed already.
func (w *Writer) outcome(f *flight) (*raftstore.View, error) {
	if <-f.done; f.err != nil {
		return nil, raftstore.ErrConflict
	}
	view, err := w.shard.View()
	if err == nil && !view.EndsWith(&f.state.batch) {
		view.Release()
		return nil, raftstore.ErrConflict
	}
	return view, err
}
