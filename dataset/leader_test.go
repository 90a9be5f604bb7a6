package dataset

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// replicated returns two replicas of one dataset. The first leads.
func replicated(t *testing.T) (first, second *Dataset) {
	t.Helper()
	var nodes rafttest.Cluster
	serve := func(shard *raftstore.Shard) *Dataset {
		replica := catalog.StartReplica(shard, &cluster.Dataset{Name: "test"}, slog.New(slog.DiscardHandler), time.Minute)
		t.Cleanup(replica.Writer.Close)
		return open(t, t.TempDir(), Config{}).newDataset(replica)
	}
	shard, err := nodes.Open(t, t.TempDir()).Start(cluster.CatalogShard + 1)
	must(t, err)
	follower := rafttest.AddVoter(t, shard, nodes.Open(t, t.TempDir()), 2)
	return serve(shard), serve(follower)
}

func handOver(t *testing.T, from, to *Dataset, replica uint64) {
	t.Helper()
	must(t, from.replica.Shard.TransferLead(t.Context(), replica))
	rafttest.Eventually(t, "the new leader knows", to.replica.Shard.Leads)
}

func TestChangeOfLeaderInTheMiddleOfALoad(t *testing.T) {
	t.Parallel()
	first, second := replicated(t)
	_, err := first.Load(t.Context(), loadOf(filler("p", bulk), pause(func() {
		awaitStage(t, second)
		handOver(t, first, second, 2)
		update(t, second, `INSERT DATA { :a :small 1 }`)
	}), filler("q", bulk)))
	wantCode(t, err, fault.Unavailable)
	for _, d := range []*Dataset{first, second} {
		awaitNoStages(t, d)
		wantData(t, d, `:a :small 1 .`)
	}

	_, err = second.Load(t.Context(), loadOf(filler("p", bulk)))
	must(t, err)
	wantSet(t, "the follower", contentAt(t, first, At{}), contentAt(t, second, At{}))
	wantCount(t, first, "p", bulk)
}

func TestWritesThatTogetherBreakAShapeAcrossAChangeOfLeader(t *testing.T) {
	t.Parallel()
	first, second := replicated(t)
	apply(t, first, personShapes)
	update(t, first, `INSERT DATA { :ana a :Person; :name "Ana" }`)

	evaluating, deposed, outcome := make(chan struct{}), make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(evaluating) })
	go func() {
		_, err := first.Transact(t.Context(), tester, func(_ context.Context, txn *graph.Txn) error {
			txn.InsertTerms(rdf.Quad{S: iri("ana"), P: iri("spouse"), O: iri("ben")})
			announce()
			<-deposed
			return nil
		})
		outcome <- err
	}()
	<-evaluating
	handOver(t, first, second, 2)
	update(t, second, `INSERT DATA { :ana :spouse :cy }`)
	close(deposed) // The old leader now finds its write valid, and Raft forwards the proposal.
	wantCode(t, <-outcome, fault.Unavailable)

	handOver(t, second, first, 1)
	_, err := tryUpdate(first, `INSERT DATA { :ana :spouse :ben }`)
	wantCode(t, err, fault.ShapeViolation)
	for _, d := range []*Dataset{first, second} {
		wantData(t, d, `:ana a :Person; :name "Ana"; :spouse :cy .`)
	}
}

func TestBatchIsEvaluatedAgainWhenAnotherCameFirst(t *testing.T) {
	t.Parallel()
	first, second := replicated(t)
	evaluating, resume, outcome := make(chan struct{}), make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(evaluating) })
	go func() {
		_, err := first.Transact(t.Context(), tester, func(_ context.Context, txn *graph.Txn) error {
			seen, _ := graph.IntegerID(int64(txn.Snapshot().Len()))
			txn.Insert(graph.Quad{S: txn.Intern(iri("a")), P: txn.Intern(iri("saw")), O: seen})
			announce()
			<-resume
			return nil
		})
		outcome <- err
	}()
	<-evaluating
	handOver(t, first, second, 2)
	update(t, second, `INSERT DATA { :b :p 1, 2 }`)
	handOver(t, second, first, 1)
	close(resume)
	must(t, <-outcome)
	wantData(t, second, `:b :p 1, 2 . :a :saw 2 .`)
}
