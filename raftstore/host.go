package raftstore

import (
	"errors"
	"fmt"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/config"
)

// Dragonboat fixes these at a directory's first start, so they are part of the storage format.
const (
	deploymentID = 1
	execShards   = 2
	logShards    = 2
)

const (
	// Every tick costs each shard some microseconds, even an idle one, so ticks are as long as can be.
	// A standalone node needs them only to time requests out.
	standaloneTickMilliseconds = 200
	tickMilliseconds           = 100
	maxQueueBytes              = 64 << 20
)

// newHost turns the ways in which Dragonboat fails to start into errors: it panics on a damaged
// directory, and returns two nils if it has swallowed the panic.
func newHost(cfg config.NodeHostConfig) (host *dragonboat.NodeHost, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if host, err = dragonboat.NewNodeHost(cfg); host == nil && err == nil {
		err = errors.New("the Raft library did not start")
	}
	return host, err
}

func (n *Node) hostConfig() config.NodeHostConfig {
	cfg := config.NodeHostConfig{
		DeploymentID:        deploymentID,
		NodeHostDir:         n.dir.raftPath(),
		RaftAddress:         "none", // Members are known by their IDs.
		RaftEventListener:   leaderListener{n},
		RTTMillisecond:      tickMilliseconds,
		MaxSendQueueSize:    maxQueueBytes,
		MaxReceiveQueueSize: maxQueueBytes,
		Expert: config.ExpertConfig{
			Engine: config.EngineConfig{
				ExecShards: execShards, CommitShards: 1, ApplyShards: 8, SnapshotShards: 4, CloseShards: 2,
			},
			LogDB:               logConfig(),
			NodeRegistryFactory: &registry{},
			TransportFactory:    n.transport,
		},
	}
	if n.standalone() {
		cfg.RTTMillisecond = standaloneTickMilliseconds
	}
	return cfg
}

// logConfig sizes Pebble for a log that is written once and soon dropped. Pebble keeps several old
// write-ahead files for reuse, each as large as a write buffer, so small buffers are what lets the
// directory shrink. Small tables keep compactions from rewriting the earlier chunks of a load.
func logConfig() config.LogDBConfig {
	cfg := config.GetTinyMemLogDBConfig()
	cfg.Shards = logShards
	cfg.KVWriteBufferSize = 1 << 20
	cfg.KVTargetFileSizeBase = 2 * chunkBytes
	cfg.KVTargetFileSizeMultiplier = 1
	cfg.KVLevel0FileNumCompactionTrigger = 500
	// Near either of these limits Dragonboat stops taking proposals, and its notices of that can
	// overtake each other, so that it never resumes. A stage has one chunk in flight and a writer one
	// batch, which keeps the backlog far below them.
	cfg.KVMaxWriteBufferNumber = 1024
	cfg.KVLevel0StopWritesTrigger = 1024
	cfg.MaxSaveBufferSize = 2 * maxEntryBytes
	return cfg
}

func (n *Node) replicaConfig(id uint64, place placement) config.Config {
	cfg := config.Config{
		ShardID:     id,
		ReplicaID:   place.Replica,
		IsNonVoting: place.Joined,
		PreVote:     true,
		CheckQuorum: true,
		// Concurrent changes of membership must not both be made on the same old one.
		OrderedConfigChange: true,
		// With a heartbeat at every tick, a leader that wakes finds its followers' last answers in its
		// first check of the quorum.
		HeartbeatRTT: 1,
		ElectionRTT:  6,
		Quiesce:      !n.standalone(),
	}
	if n.standalone() {
		// A sole member that nobody asks to stand waits out one election timeout before it leads.
		cfg.ElectionRTT = 3
	}
	return cfg
}
