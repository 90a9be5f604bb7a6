package writer

import (
	"cmp"
	"slices"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// A Step is a part of a job's evaluation that may be slow. Its result must follow from its Input and
// from what it reads through the transaction, and must hold no ID that the transaction has given out.
// It may put records. A step within a step is simply part of that one.
type Step[T any] struct {
	// Name and Input tell the step from the job's others. Input may be nil, and is asked only of a job
	// that has been outside the writer.
	Name  string
	Input func() string
	// Compute does the work. If that ends in an error, the error is the result.
	Compute func() (T, error)
	// Update, if set, brings a result up to date with the quads that others have changed since, and
	// leaves the earlier one as it is. What Compute reads is then of no account.
	Update func(earlier T, changed []rdf.Quad) (T, error)
	// Restore, if set, repeats what a result did to the transaction, before it is used again or updated.
	Restore func(T) error
}

// A memo is the result of a step that ran outside the writer.
type memo struct {
	value   any
	err     error
	records []raftstore.Record
	reads   *reads
}

type memoKey struct{ name, input string }

// Run returns the step's result on the transaction's state.
func (s Step[T]) Run(tx *Tx) (value T, err error) {
	ev := tx.evaluation
	if ev == nil || ev.inStep {
		return s.Compute()
	}
	var key memoKey
	var earlier *memo
	if ev.job.memos != nil {
		key.name = s.Name
		if s.Input != nil {
			key.input = s.Input()
		}
		earlier = ev.job.memos[key]
	}
	if err := ev.enterStep(); err != nil {
		return value, err
	}
	defer ev.leaveStep(tx)
	value, changed, usable, err := s.reuse(tx, earlier)
	if err != nil || usable && len(changed) == 0 {
		return value, err
	}
	firstRecord := len(tx.recordChanges)
	ev.startReading(tx, s.Update != nil, usable || s.Update == nil)
	if usable {
		value, err = s.Update(value, changed)
	} else {
		value, err = s.Compute()
	}
	if tx.Outside() && tx.Context.Err() == nil {
		ev.job.memos[key] = &memo{value, err, slices.Clip(tx.recordChanges[firstRecord:]), ev.reads}
	}
	return value, err
}

// reuse restores an earlier result if that still holds, or can be updated with the quads that have changed.
func (s Step[T]) reuse(tx *Tx, earlier *memo) (value T, changed []rdf.Quad, usable bool, err error) {
	switch {
	case earlier == nil:
	case s.Update == nil:
		usable, err = earlier.reads.hold(tx)
	case earlier.err == nil:
		changed, usable, err = earlier.reads.changes(tx)
	}
	if !usable || err != nil {
		tx.evaluation.failure = cmp.Or(tx.evaluation.failure, err)
		return value, nil, false, err
	}
	value, _ = earlier.value.(T)
	tx.recordChanges = append(tx.recordChanges, earlier.records...)
	if earlier.err != nil || s.Restore == nil {
		return value, changed, true, earlier.err
	}
	// This would take no less time in a later turn, so it must not cost this one.
	tx.evaluation.stopClock()
	defer tx.evaluation.startClock()
	return value, changed, true, s.Restore(value)
}

// An evaluation is one run of a job.
type evaluation struct {
	job    *Job
	inStep bool
	// failure is why a step gave no result. It ends the evaluation, whatever the job makes of it.
	failure error

	// These are set in a turn. pending holds the effects that the view lacks: those of the batch in flight,
	// and those of the jobs before this one in its own.
	request *request
	pending [2][]raftstore.Effect

	// These are set outside the writer. reads takes what is read from the end of one step to the end of
	// the next, and loaded is the job's load on the evaluation's state.
	claims  *claims
	tracker *graph.Tracker
	reads   *reads
	loaded  *graph.Txn
}

// Outside reports whether the transaction is that of a job outside the writer, whose steps' results
// are kept.
func (tx *Tx) Outside() bool { return tx.evaluation != nil && tx.evaluation.tracker != nil }

// Abandoned reports whether the evaluation can no longer count: its context has ended, or a step has given
// no result.
func (tx *Tx) Abandoned() bool {
	return tx.Context.Err() != nil || tx.evaluation != nil && tx.evaluation.failure != nil
}

// Began is the commit's time, unless the job has been outside the writer. It is then the time at which it
// went there first, so that steps which depend on the time can keep their results.
func (tx *Tx) Began() time.Time {
	if tx.evaluation == nil || tx.evaluation.job.began.IsZero() {
		return tx.Commit.Time
	}
	return tx.evaluation.job.began
}

func (ev *evaluation) track(s *graph.Snapshot) *graph.Snapshot {
	if ev.tracker == nil {
		return s
	}
	return s.Tracked(ev.tracker)
}

func (ev *evaluation) enterStep() error {
	if ev.request != nil && ev.request.slice == 0 {
		ev.failure = errSlow
		return errSlow
	}
	ev.inStep = true
	ev.startClock()
	return nil
}

func (ev *evaluation) startClock() {
	if r := ev.request; r != nil {
		r.stepBegan.Store(int64(max(time.Since(r.queued), 1)))
	}
}

func (ev *evaluation) stopClock() {
	if ev.request != nil {
		ev.request.stepBegan.Store(0)
	}
}

func (ev *evaluation) leaveStep(tx *Tx) {
	ev.inStep = false
	ev.stopClock()
	if ev.tracker != nil {
		tx.Records = tx.Records.Recording(nil)
		ev.beginReads(tx)
	}
}

// beginReads starts on the reads of the next step. What comes before that step counts, as it may choose
// how the step works. Records do not count until it starts, since nearly every job changes some of those
// that are read between steps.
func (ev *evaluation) beginReads(tx *Tx) {
	ev.reads = &reads{quads: ev.tracker.NewReadSet(), commit: tx.View.Head.Number}
	ev.tracker.Into(ev.reads.quads)
}

// startReading is called as a step starts to work something out.
func (ev *evaluation) startReading(tx *Tx, ofUpdate, tracked bool) {
	if ev.tracker == nil {
		return
	}
	if !tracked {
		ev.tracker.Into(nil)
	}
	ev.reads.quads.UseTermsOf(tx.Data.Snapshot())
	ev.reads.ofUpdate = ofUpdate
	tx.Records = tx.Records.Recording(&ev.reads.records)
	ev.job.claim.add(ev.reads)
}
