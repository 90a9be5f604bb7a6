package dataset

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/config"
	"github.com/lni/dragonboat/v4/statemachine"

	"github.com/onticdb/ontic/internal/rafttest"
)

// BenchmarkThreeNodeShare times validated updates on three members, over TLS, and then as many raw
// proposals of 1 KiB on three Dragonboat hosts, over plain TCP. Each has 16 clients at the leader.
func BenchmarkThreeNodeShare(b *testing.B) {
	const clients = 16
	members := openThree(b)
	// The second member creates and leads it, as the first leads the catalog.
	d := create(b, members[1], Options{})
	apply(b, d, personShapes)
	_, err := d.Load(b.Context(), loadOf(people(25_000)))
	must(b, err)
	propose := startRawRaft(b)
	var serial atomic.Int64
	b.Run("clients=16", func(b *testing.B) {
		commitConcurrently(b, d, clients, &serial)
		b.StopTimer()
		var sent atomic.Int64
		var group sync.WaitGroup
		began := time.Now()
		for range clients {
			group.Go(func() {
				for sent.Add(1) <= int64(b.N) {
					if err := propose(); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		group.Wait()
		raw := time.Since(began).Seconds()
		b.ReportMetric(float64(b.N)/raw, "raw/s")
		b.ReportMetric(100*raw/b.Elapsed().Seconds(), "%-of-raw")
	})
}

// startRawRaft returns a function that commits one entry through the leader of three bare hosts.
func startRawRaft(b *testing.B) (propose func() error) {
	b.Helper()
	const shard = 1
	addresses := map[uint64]string{1: rafttest.FreeAddress(b), 2: rafttest.FreeAddress(b), 3: rafttest.FreeAddress(b)}
	hosts := map[uint64]*dragonboat.NodeHost{}
	for replica, address := range addresses {
		log := config.GetTinyMemLogDBConfig()
		log.Shards = 2
		engine := config.EngineConfig{ExecShards: 2, CommitShards: 1, ApplyShards: 2, SnapshotShards: 1, CloseShards: 1}
		host, err := dragonboat.NewNodeHost(config.NodeHostConfig{
			NodeHostDir: b.TempDir(), RaftAddress: address, RTTMillisecond: 20, Expert: config.ExpertConfig{LogDB: log, Engine: engine},
		})
		must(b, err)
		b.Cleanup(host.Close)
		create := func(uint64, uint64) statemachine.IStateMachine { return discardingMachine{} }
		must(b, host.StartReplica(addresses, false, create, config.Config{ShardID: shard, ReplicaID: replica, HeartbeatRTT: 4, ElectionRTT: 25, CheckQuorum: true}))
		hosts[replica] = host
	}
	var leader *dragonboat.NodeHost
	rafttest.Eventually(b, "the raw shard has a leader", func() bool {
		replica, _, _, _ := hosts[1].GetLeaderID(shard)
		leader = hosts[replica]
		return leader != nil
	})
	session, entry := leader.GetNoOPSession(shard), make([]byte, 1<<10)
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_, err := leader.SyncPropose(ctx, session, entry)
		return err
	}
}

type discardingMachine struct{}

func (discardingMachine) Update(statemachine.Entry) (statemachine.Result, error) {
	return statemachine.Result{}, nil
}

func (discardingMachine) Lookup(key any) (any, error) { return key, nil }

func (discardingMachine) SaveSnapshot(io.Writer, statemachine.ISnapshotFileCollection, <-chan struct{}) error {
	return nil
}

func (discardingMachine) RecoverFromSnapshot(io.Reader, []statemachine.SnapshotFile, <-chan struct{}) error {
	return nil
}

func (discardingMachine) Close() error { return nil }
