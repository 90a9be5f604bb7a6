package writer

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// Two replicas write one shard, as the catalog's do, so batches in flight often lose and those that were
// evaluated on them must be evaluated again. Checkpoints reorganise the graph meanwhile. Each job counts on
// by one in the records, the quads and the commits.
func TestBatchesThatFollowOneInFlightStaySerial(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	first, err := cluster.Open(t, t.TempDir()).Start(1)
	require.NoError(t, err)
	shards := []*raftstore.Shard{first, rafttest.AddVoter(t, first, cluster.Open(t, t.TempDir()), 2)}

	var mu sync.Mutex
	var answered []int
	var followed, runs, unknown atomic.Int64
	countOn := func(w *Writer) {
		var count int
		_, err := w.Submit(t.Context(), &Job{Run: func(tx *Tx) error {
			runs.Add(1)
			if len(tx.evaluation.pending[0]) > 0 {
				followed.Add(1)
			}
			record, err := tx.Records.Get("count")
			count, _ = strconv.Atoi(string(record))
			if tx.Before.Len() != count || tx.Parent.Number != uint64(count) {
				t.Errorf("at count %d there are %d quads and %d commits", count, tx.Before.Len(), tx.Parent.Number)
			}
			tx.Put("count", fmt.Append(nil, count+1))
			tx.Data.InsertTerms(rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:", count)), P: rdf.IRI("urn:p"), O: rdf.IRI("urn:o")})
			return err
		}})
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			answered = append(answered, count)
		} else if !fault.Is(err, fault.Unavailable) {
			unknown.Add(1)
		}
	}
	var clients sync.WaitGroup
	for _, shard := range shards {
		w := Start(shard, Config{Catalog: true, Logger: slog.New(slog.DiscardHandler), Timeout: time.Minute, Retention: func() wire.HistoryRetention { return wire.HistoryRetention{} }})
		t.Cleanup(w.Close)
		for client := range 8 {
			clients.Go(func() {
				for n := range 60 {
					countOn(w)
					if client == 0 && n%15 == 7 {
						_ = shard.TrimLog(t.Context(), 1000) // It is only here for its checkpoint.
					}
				}
			})
		}
	}
	clients.Wait()

	slices.Sort(answered)
	require.Len(t, slices.Compact(slices.Clone(answered)), len(answered), "two jobs were answered with one count")
	require.Positive(t, followed.Load(), "no job was evaluated on a batch in flight")
	require.Greater(t, int(runs.Load()), len(answered), "no job was evaluated again")
	for _, shard := range shards {
		view, err := shard.Read(t.Context())
		require.NoError(t, err)
		require.GreaterOrEqual(t, view.Graph.Len(), len(answered))
		require.LessOrEqual(t, view.Graph.Len(), len(answered)+int(unknown.Load()))
		require.EqualValues(t, view.Head.Number, view.Graph.Len())
		view.Release()
	}
}
