package writer

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// startHeld returns a writer that gives no turn until proceed is called.
func startHeld(t *testing.T) (w *Writer, proceed func()) {
	t.Helper()
	node, err := raftstore.Open(t.TempDir(), raftstore.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = node.Close() })
	shard, err := node.Start(1)
	require.NoError(t, err)
	w = Start(shard, Config{Logger: slog.New(slog.DiscardHandler), Timeout: time.Minute, Retention: func() wire.HistoryRetention { return wire.HistoryRetention{} }})
	t.Cleanup(w.Close)
	began, resume := make(chan struct{}), make(chan struct{})
	begin := sync.OnceFunc(func() { close(began) })
	go func() {
		_, _ = w.Submit(t.Context(), &Job{Run: func(*Tx) error {
			begin()
			<-resume
			return nil
		}})
	}()
	<-began
	return w, func() { close(resume) }
}

// enqueue returns once the job is waiting for its turn.
func enqueue(ctx context.Context, t *testing.T, w *Writer, j *Job) <-chan error {
	t.Helper()
	before, result := w.Stats().Waiting, make(chan error, 1)
	go func() {
		_, err := w.Submit(ctx, j)
		result <- err
	}()
	rafttest.Eventually(t, "the job waits", func() bool { return w.Stats().Waiting > before })
	return result
}

func appending(actor string) *Job {
	return &Job{Actor: actor, Run: func(tx *Tx) error {
		order, err := tx.Records.Get("order")
		tx.Put("order", []byte(string(order)+actor))
		return err
	}}
}

func committedOrder(t *testing.T, w *Writer) string {
	t.Helper()
	view, err := w.shard.Read(t.Context())
	require.NoError(t, err)
	defer view.Release()
	order, err := view.Records.Get("order")
	require.NoError(t, err)
	return string(order)
}

func TestUrgentJobsGoFirstAndActorsTakeTurns(t *testing.T) {
	t.Parallel()
	w, proceed := startHeld(t)
	var results []<-chan error
	for _, actor := range "aaaabbc!" {
		j := appending(string(actor))
		j.Urgent = actor == '!'
		results = append(results, enqueue(t.Context(), t, w, j))
	}
	ctx, giveUp := context.WithCancel(t.Context())
	abandoned := enqueue(ctx, t, w, appending("d"))
	giveUp()
	require.ErrorIs(t, <-abandoned, context.Canceled)
	proceed()
	for _, result := range results {
		require.NoError(t, <-result)
	}
	require.Equal(t, "!abcabaa", committedOrder(t, w))
}

// The records of a batch change in place and without a lock, so none may be shared with such a reader.
func TestAJobThatHasLostItsTurnKeepsItsRecords(t *testing.T) {
	t.Parallel()
	w, _ := startHeld(t)
	view, err := w.shard.View()
	require.NoError(t, err)
	defer view.Release()
	state := newWorkingState(view)
	put := func(key, value string) {
		tx := state.begin(t.Context(), "")
		tx.Put(key, []byte(value))
		state.add(tx)
	}
	put("kept", "earlier")
	put("changed", "earlier")
	ctx, cancel := context.WithCancel(t.Context())
	var tx *Tx
	resume := make(chan struct{})
	r := &request{ctx: ctx, answered: make(chan struct{}), job: &Job{Run: func(given *Tx) error {
		tx = given
		cancel()
		<-resume
		return nil
	}}}
	other := &Writer{config: w.config, running: w.running, watchdog: time.NewTimer(0), rounds: make(chan *round)}
	defer close(other.rounds)
	go other.serveRounds()
	other.evaluate(&batch{requests: []*request{r}}, state, nil)
	require.ErrorIs(t, r.err, context.Canceled)
	put("changed", "later")

	close(resume)
	<-r.answered
	seen, err := tx.Records.Get("changed")
	require.NoError(t, err)
	kept, err := state.records.Get("kept")
	require.NoError(t, err)
	require.Equal(t, "earlier earlier", string(seen)+" "+string(kept))
}

func TestAnUrgentJobCutsALongSliceShort(t *testing.T) {
	t.Parallel()
	w, proceed := startHeld(t)
	proceed()
	began, result := make(chan struct{}), make(chan error, 1)
	endless := &Job{Run: func(tx *Tx) error {
		_, err := Step[bool]{Compute: func() (bool, error) {
			close(began)
			<-tx.Context.Done()
			return false, tx.Context.Err()
		}}.Run(tx)
		return err
	}}
	go func() {
		_, err := w.takeTurn(t.Context(), endless, time.Hour)
		result <- err
	}()
	<-began
	urgent := appending("!")
	urgent.Urgent = true
	_, err := w.Submit(t.Context(), urgent)
	require.NoError(t, err)
	require.ErrorIs(t, <-result, errSlow)
}
