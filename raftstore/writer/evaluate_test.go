package writer

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// The records of a batch change in place and without a lock, so none may be shared with such a reader.
func TestATransactionLeftRunningKeepsItsRecords(t *testing.T) {
	t.Parallel()
	node, err := raftstore.Open(t.TempDir(), raftstore.Config{})
	require.NoError(t, err)
	defer node.Close()
	shard, err := node.Start(1)
	require.NoError(t, err)
	w := Start(shard, Config{Logger: slog.New(slog.DiscardHandler), Timeout: time.Second, Retention: func() wire.HistoryRetention { return wire.HistoryRetention{} }})
	defer w.Close()
	view, err := shard.View()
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
	resume, seen := make(chan struct{}), make(chan []byte)
	_, err = w.evaluate(&Job{ctx: ctx, Run: func(tx *Tx) error {
		cancel()
		<-resume
		value, err := tx.Records.Get("changed")
		seen <- value
		return err
	}}, state)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	put("changed", "later")
	close(resume)
	kept, err := state.records.Get("kept")
	if value := <-seen; err != nil || string(value) != "earlier" || string(kept) != "earlier" {
		t.Errorf("the transaction read %q, and the batch %q, %v", value, kept, err)
	}
}
