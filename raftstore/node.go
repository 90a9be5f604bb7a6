// Package raftstore keeps graphs and their control records in Raft shards, on Dragonboat.
//
// A [Node] is one data directory. Each [Shard] on it is an on-disk state machine. A reader takes a
// [View], which is the shard's graph, [Records] and history after some log entry. A writer evaluates
// its changes on a view and gives the effects to [Shard.Propose] as a [Batch], so applying one needs
// no clock, no randomness and no query (apply.go). The batch applies only if no other has followed
// that view. Anything too large for one entry is first replicated in chunks, as a [Stage].
//
// Between checkpoints the Raft log is the only thing that is synced. Background loops take the
// checkpoints, trim the log and compact the graph (maintenance.go). A replica that has fallen behind
// the log is sent a snapshot of the files (snapshot.go). One whose files are damaged goes out of service
// (failure.go) until it has been given another's (repair.go). A scrub looks for such damage (scrub.go).
package raftstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/statemachine"
	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory"
	_ "github.com/onticdb/ontic/raftstore/internal/workdir" // It must run before Dragonboat reads its settings.
	"github.com/onticdb/ontic/raftstore/peer"
)

const (
	founderReplica = 1
	defaultReserve = 256 << 20
)

// Config holds a node's settings. The zero value is a standalone node, which opens no port.
type Config struct {
	// Logger receives failures of background work. Nil discards them.
	Logger *slog.Logger
	// ReserveBytes is the free disk space below which writes are refused. Zero means 256 MiB.
	ReserveBytes uint64
	// Network connects the node to others.
	Network *Network
	// Hook is for tests, which make the disk fail with it.
	Hook damage.Hook
}

// A Node is an open data directory and the shards running on it.
type Node struct {
	config    Config
	dir       *directory
	host      *dragonboat.NodeHost
	transport *transport
	endpoint  *peer.Endpoint // nil on a standalone node
	// largeBuilds is held while a large load is built from the log.
	largeBuilds *semaphore.Weighted
	memory      int64 // that of the process
	lastFree    atomic.Pointer[freeSpace]

	failed                    chan struct{} // signalled when a replica fails
	failures, repairs, scrubs atomic.Uint64
	stopScrub                 context.CancelFunc
	scrubbing                 sync.WaitGroup

	mu     sync.Mutex
	shards map[uint64]*Shard

	// delivering guards hostClosed, and is held while a shard hands the host a message.
	delivering sync.RWMutex
	hostClosed bool
}

// Open opens a data directory, creating it if needed. No shard runs until it is started.
func Open(path string, cfg Config) (*Node, error) {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.ReserveBytes = cmp.Or(cfg.ReserveBytes, defaultReserve)
	routeLibraryLogs()
	dir, err := openDirectory(path)
	if err != nil {
		return nil, err
	}
	n := &Node{config: cfg, dir: dir, memory: memory.Available(), largeBuilds: semaphore.NewWeighted(1), shards: map[uint64]*Shard{}}
	n.transport, n.failed = &transport{node: n}, make(chan struct{}, 1)
	if n.host, err = newHost(n.hostConfig()); err != nil {
		return nil, errors.Join(fmt.Errorf("open the Raft log in %s: %w", dir.raftPath(), err), dir.close())
	}
	scrubbing, stop := context.WithCancel(context.Background())
	n.stopScrub = stop
	n.scrubbing.Go(func() { n.scrubLoop(scrubbing) })
	if !n.standalone() {
		if n.endpoint, err = peer.Listen(cfg.Network.Address, cfg.Network.Credentials, cfg.Network.Gate); err != nil {
			return nil, errors.Join(err, n.Close())
		}
		n.endpoint.Start(n.ID(), n.transport.receive)
	}
	return n, nil
}

// ID names the node in the membership of its shards. It is a UUID that stays the same when the
// node's address, host name or path changes.
func (n *Node) ID() string { return n.host.ID() }

// Endpoint returns the node's connection to the other members, or nil if it is alone.
func (n *Node) Endpoint() *peer.Endpoint { return n.endpoint }

// FreeBytes returns the disk space that writes may still take before they are refused.
func (n *Node) FreeBytes() (uint64, error) {
	free, err := n.dir.freeBytes()
	return free - min(free, n.config.ReserveBytes), err
}

// Note returns a text that [Node.SetNote] stored, or "".
func (n *Node) Note(key string) (text string, err error) {
	err = n.dir.get(notesBucket, key, &text)
	return text, err
}

// SetNote stores a text durably, on this node only.
func (n *Node) SetNote(key, text string) error { return n.dir.put(notesBucket, key, text) }

func (n *Node) running(shard uint64) *Shard {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.shards[shard]
}

func (n *Node) allRunning() []*Shard {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Values(n.shards))
}

// Start starts this node's replica of a shard. A shard that the node has never held is founded,
// with this node as its only member. A replica whose files cannot be opened starts out of service.
func (n *Node) Start(id uint64) (*Shard, error) {
	place, err := n.dir.placement(id)
	if err != nil {
		return nil, err
	}
	machine, err := n.openMachine(id, n.host.HasNodeInfo(id, place.Replica))
	if err != nil {
		return nil, err
	}
	members := place.Founders
	if !place.Joined && members == nil {
		members = map[uint64]dragonboat.Target{place.Replica: n.ID()}
	}
	create := func(uint64, uint64) statemachine.IOnDiskStateMachine { return machine }
	if err := n.host.StartOnDiskReplica(members, place.Joined, create, n.replicaConfig(id, place)); err != nil {
		return nil, errors.Join(fmt.Errorf("start shard %d: %w", id, err), machine.Close())
	}
	shard := newShard(n, id, place.Replica, machine)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.shards[id] = shard
	shard.leadership.set(shard.Leader())
	if shard.Failure() != nil {
		signal(n.failed)
	}
	return shard, nil
}

func (n *Node) openMachine(id uint64, hasLog bool) (*machine, error) {
	path := n.dir.shardPath(id)
	if _, err := os.Stat(path); err != nil && hasLog {
		return n.newMachine(id, nil, state{}, damage.Unreadable(path, err)), nil
	}
	f, saved, err := n.openLatestFiles(path)
	switch {
	case hasLog:
	case err != nil:
		return nil, fmt.Errorf("open %s: %w", path, err)
	case saved.Applied > 0:
		return nil, errors.Join(fmt.Errorf("the log of shard %d is missing from %s", id, n.dir.raftPath()), f.close())
	}
	return n.newMachine(id, f, saved, err), nil
}

func (n *Node) standalone() bool { return n.config.Network == nil }

// Stored lists the shards that have files in the directory, running or not.
func (n *Node) Stored() ([]uint64, error) { return numberedEntries(n.dir.shardsPath()) }

// Remove stops this node's replica of a shard and deletes its files. Its number cannot be used again.
// Views that are still open keep their graph.
func (n *Node) Remove(id uint64) error {
	place, err := n.dir.placement(id)
	if err != nil {
		return err
	}
	place.Removed = true
	if err := n.dir.setPlacement(id, place); err != nil {
		return err
	}
	n.mu.Lock()
	shard := n.shards[id]
	delete(n.shards, id)
	n.mu.Unlock()
	if shard != nil {
		if err := shard.stopForRemoval(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), maintenanceTimeout)
	defer cancel()
	if err := n.host.SyncRemoveData(ctx, id, place.Replica); err != nil {
		return fmt.Errorf("remove the log of shard %d: %w", id, err)
	}
	if shard != nil {
		err = shard.machine.Close()
	}
	return errors.Join(err, os.RemoveAll(n.dir.shardPath(id)))
}

// Close stops the shards, checkpoints them so that the next start has nothing to replay, and
// releases the directory.
func (n *Node) Close() error {
	n.mu.Lock()
	shards := n.shards
	n.shards = nil
	n.mu.Unlock()
	if shards == nil {
		return nil
	}
	n.stopScrub()
	n.scrubbing.Wait()
	var errs []error
	if n.endpoint != nil {
		errs = append(errs, n.endpoint.Close())
	}
	for _, shard := range shards {
		shard.stopMaintenance()
		if err := shard.machine.save(); !IsFailure(err) {
			errs = append(errs, err)
		}
	}
	n.delivering.Lock()
	n.hostClosed = true
	n.delivering.Unlock()
	n.host.Close()
	for _, shard := range shards {
		errs = append(errs, shard.machine.Close())
	}
	return errors.Join(append(errs, n.dir.close())...)
}
