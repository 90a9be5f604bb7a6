// Package cluster is a node's part in its cluster: who the members are, which of them hold each shard,
// and which should answer a request.
//
// The members and the placements are records in the catalog's shard, the [Topology]. No member directs
// the others. Each follows the catalog's log, starts the replicas that it is given, and takes the
// next step towards the placements where that step is its own (reconcile.go). Members also ask each
// other for a heartbeat, which guides routing and placement; nothing that must be right rests on it.
// Package placement decides where replicas should be.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// CatalogShard is the shard that holds the catalog of datasets, the tokens and the topology.
const CatalogShard = 1

// Settings make a node a member of a cluster.
type Settings struct {
	// Credentials carry this member's name.
	Credentials peer.Credentials
	// Members returns the members that the operator lists, this one included. It is called often, and
	// its addresses count before those in the catalog. The first voter founds a new cluster.
	Members func() []wire.Member
	// Listen is where to listen to the other members, if not on this member's own Raft address.
	Listen string
	// Replicas is the number of voters for each dataset. Zero means every voter, up to five.
	Replicas int
}

// Catalog is what a membership needs of its node's catalog.
type Catalog interface {
	// Attach gives the catalog its shard, once this node has a replica of it.
	Attach(*raftstore.Shard)
	// State returns the catalog as it was last decoded, and Decode brings that up to what is applied.
	State() *State
	Decode() error
	// Change commits a transaction on the catalog's records.
	Change(context.Context, func(*writer.Tx) error) error
	// Shards lists the datasets' shards in some records.
	Shards(raftstore.Records) ([]uint64, error)
	// Host starts and removes replicas, so that this node has those that the catalog gives it.
	Host() error
	// Creating reports whether this node is at work on a new dataset, and Abandon drops such a dataset.
	Creating(name string) bool
	Abandon(*Dataset)
	// Prepare runs once a quorum answers and before the member is ready, until it succeeds.
	Prepare(context.Context) error
}

// A Membership works with the other members on behalf of one node. A lone node has one too, which
// answers every question with "this node". It is safe for concurrent use.
type Membership struct {
	catalog  Catalog
	node     *raftstore.Node
	shard    *raftstore.Shard // the catalog's, once the node has joined
	settings *Settings        // nil on a lone node
	name     string
	log      *slog.Logger
	started  time.Time
	memory   int64

	// joined is closed once the catalog's shard and writer exist.
	joined chan struct{}
	// caughtUp is set once this member has applied all that was committed before its start.
	caughtUp, stopping, removed atomic.Bool
	// confirmed is when the last successful barrier on the catalog began, and refused when the last
	// one failed; both are measured from started.
	confirmed, refused atomic.Int64

	contacts    contacts
	busy        sync.Map // the shards that a goroutine is reconciling
	repairing   sync.Map // the replicas that a goroutine is repairing
	unstartable sync.Map // by shard, the number of a replica that cannot be started, as its log is missing
	failed      chan error

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// New returns the membership of a node, which is a lone one if there are no settings.
func New(catalog Catalog, settings *Settings, log *slog.Logger) (*Membership, error) {
	m := &Membership{catalog: catalog, log: log, started: time.Now(), joined: make(chan struct{}), failed: make(chan error, 1)}
	m.running, m.stop = context.WithCancel(context.Background())
	if settings == nil {
		return m, nil
	}
	m.settings, m.name, m.memory = new(*settings), settings.Credentials.Name(), memory.Available()
	m.settings.Replicas = cmp.Or(settings.Replicas, placement.DefaultReplicas)
	m.confirmed.Store(int64(-time.Hour))
	m.refused.Store(int64(-time.Hour))
	if m.self().Name == "" {
		return nil, fmt.Errorf("the cluster has no member named %q", m.name)
	}
	return m, nil
}

// Clustered reports whether the node is a member of a cluster.
func (m *Membership) Clustered() bool { return m.settings != nil }

func (m *Membership) self() wire.Member {
	members := m.settings.Members()
	if i := slices.IndexFunc(members, func(other wire.Member) bool { return other.Name == m.name }); i >= 0 {
		return members[i]
	}
	return m.catalog.State().members[m.name].Member
}

// Network returns how the node reaches the other members, which is nil for a lone node.
func (m *Membership) Network() *raftstore.Network {
	if !m.Clustered() {
		return nil
	}
	return &raftstore.Network{
		Member: m.name, Address: cmp.Or(m.settings.Listen, m.self().Raft), Credentials: m.settings.Credentials,
		Resolve: m.resolve, Gate: m.gate, CheckRoom: m.checkRoom, CutOff: m.cutOff,
	}
}

// Start opens the catalog on the node of a data directory. In a cluster it returns at once, since a member has to answer
// the others before any of them has a quorum.
func (m *Membership) Start(dir string, node *raftstore.Node) error {
	m.node = node
	owner, err := node.Note(memberNote)
	switch {
	case err != nil:
		return err
	case owner != "" && owner != m.name:
		return fmt.Errorf("%s belongs to member %s of a cluster: start it with its fleet file and --node %[2]s", dir, owner)
	case !m.Clustered():
		return m.openCatalog(node.Start(CatalogShard))
	default:
		return m.startMember(owner != "")
	}
}

func (m *Membership) startMember(wasMember bool) error {
	stored, err := m.node.Stored()
	if err != nil {
		return err
	}
	// A member that was stopped while it joined has no catalog yet, and joins again.
	hasCatalog := slices.Contains(stored, CatalogShard)
	if hasCatalog && wasMember {
		if err := m.openCatalog(m.node.Start(CatalogShard)); err != nil {
			return err
		}
	}
	endpoint := m.node.Endpoint()
	peer.Handle(endpoint, heartbeatCall, func(context.Context, struct{}) (heartbeat, error) { return m.heartbeat(hasCatalog), nil })
	peer.Handle(endpoint, joinCall, m.admit)
	peer.Handle(endpoint, reportCall, m.Report)
	peer.HandleStream(endpoint, exportCall, m.Export)
	m.workers.Go(m.exchangeHeartbeats)
	m.workers.Go(m.repairFailed)
	// Entering may wait for a quorum, and what the member's own log holds must not.
	watch := sync.OnceFunc(func() { m.workers.Go(m.watch) })
	if m.hasJoined() {
		watch()
	}
	m.workers.Go(func() {
		if err := m.enter(hasCatalog); err != nil {
			m.failed <- err
			return
		}
		watch()
		m.workers.Go(m.reconcile)
		m.becomeReady()
	})
	return nil
}

func (m *Membership) openCatalog(shard *raftstore.Shard, err error) error {
	if err != nil {
		return err
	}
	m.shard = shard
	m.catalog.Attach(shard)
	close(m.joined)
	if err := m.catalog.Decode(); !m.Clustered() || !raftstore.IsFailure(err) {
		return err
	}
	return nil // It is decoded once it has been repaired.
}

func (m *Membership) hasJoined() bool {
	select {
	case <-m.joined:
		return true
	default:
		return false
	}
}

// Failed delivers the reason why this member cannot take part in its cluster, if that comes to light.
func (m *Membership) Failed() <-chan error { return m.failed }

// Peers returns this member's authenticated connection to the others, for calls of other packages'
// own, and the others that it knows. A lone node has neither.
func (m *Membership) Peers() (*peer.Endpoint, []peer.Peer) {
	if !m.Clustered() {
		return nil, nil
	}
	var peers []peer.Peer
	for _, member := range m.others() {
		peers = append(peers, peer.Peer{Name: member.Name, Address: member.Raft})
	}
	return m.node.Endpoint(), peers
}

// HasRemoved reports whether a member has been removed, or is being. The fleet file may still list it.
func (m *Membership) HasRemoved(member string) bool { return m.catalog.State().members[member].Removed }

// retryUntilDone repeats a step of the start until it succeeds, and logs now and then what holds it up.
func (m *Membership) retryUntilDone(step func() error) bool {
	const interval, logInterval = 50 * time.Millisecond, 5 * time.Second
	logged := time.Now()
	for err := step(); err != nil; err = step() {
		if time.Since(logged) > logInterval {
			m.log.Warn("not ready yet", "reason", err)
			logged = time.Now()
		}
		if !sleep.For(m.running, interval) {
			return false
		}
	}
	return true
}

// watch follows the catalog's log, whichever member wrote to it.
func (m *Membership) watch() {
	for {
		view, err := m.shard.View()
		if raftstore.IsFailure(err) && sleep.For(m.running, minRepairPause) {
			continue
		}
		if err != nil {
			return
		}
		view.Release()
		var again <-chan time.Time
		if err := errors.Join(m.catalog.Decode(), m.catalog.Host()); err != nil && m.running.Err() == nil {
			m.log.Error("a change to the catalog was not carried out", "error", err)
			again = time.After(10 * time.Second)
		}
		select {
		case <-view.Superseded():
		case <-again:
		case <-m.running.Done():
			return
		}
	}
}

// StartReplica starts this node's replica of a shard. It returns nil if the node is to have none.
func (m *Membership) StartReplica(now *State, id uint64) (*raftstore.Shard, error) {
	if !m.Clustered() {
		return m.node.Start(id)
	}
	place := now.placements[id]
	if place == nil {
		return nil, nil
	}
	own := place.On(m.node.ID())
	if own == nil {
		return nil, nil
	}
	if number, _ := m.unstartable.Load(place.ID); number == own.Number {
		return nil, nil
	}
	shard, err := m.node.Host(place.ID, own.Number, place.Founders)
	if errors.Is(err, raftstore.ErrRemoved) {
		return nil, nil
	} else if err != nil {
		m.unstartable.Store(place.ID, own.Number)
	}
	return shard, err
}

func (m *Membership) becomeReady() {
	prepare := func() error { return m.catalog.Prepare(m.running) }
	if m.retryUntilDone(m.announce) && m.retryUntilDone(prepare) && m.retryUntilDone(m.catchUp) {
		m.caughtUp.Store(true)
		m.log.Info("caught up with the cluster", "member", m.name)
	}
}

// announce records this member's present addresses.
func (m *Membership) announce() error {
	return m.edit(m.running, func(t *Topology) error {
		if record, self := t.members[m.name], m.self(); record.Node == m.node.ID() {
			record.HTTP, record.Raft = self.HTTP, self.Raft
			t.members[m.name] = record
		}
		return nil
	})
}

func (m *Membership) catchUp() error {
	if err := m.Refresh(m.running); err != nil {
		return err
	}
	now := m.catalog.State()
	for id, place := range now.placements {
		own, shard := place.On(m.node.ID()), m.replicaOf(now, id)
		if own == nil || own.State == placement.Leaving {
			continue
		}
		if own.State == placement.Joining || shard == nil {
			return fmt.Errorf("shard %d is being copied to this member", id)
		}
		if err := shard.CatchUp(m.running); err != nil {
			return err
		}
	}
	return nil
}

// replicaOf returns this node's running replica of a shard, or nil.
func (m *Membership) replicaOf(now *State, id uint64) *raftstore.Shard {
	if id == CatalogShard {
		return m.shard
	}
	return now.Replicas[id]
}

func (m *Membership) edit(ctx context.Context, edit func(*Topology) error) error {
	return m.catalog.Change(ctx, func(tx *writer.Tx) error { return m.editTopology(tx, edit) })
}

// Stop hands over this member's leads and ends its work. Some of that may wait for the catalog's
// writer, so the caller closes the writer and then calls Wait.
func (m *Membership) Stop() {
	m.HandOver()
	m.stop()
}

// Wait returns when the work has ended.
func (m *Membership) Wait() { m.workers.Wait() }
