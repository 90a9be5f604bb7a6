package dataset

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

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/memory"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
)

// Cluster makes a node a member of a cluster.
type Cluster struct {
	// Credentials carry this member's name.
	Credentials peer.Credentials
	// Members returns the members that the operator lists, this one included. It is called often, and
	// its addresses count before those in the catalog. The first voter founds a new cluster.
	Members func() []Member
	// Listen is where to listen to the other members, if not on this member's own Raft address.
	Listen string
	// Replicas is the number of voters for each dataset. Zero means every voter, up to five.
	Replicas int
	// Prepare, if set, runs once a quorum answers and before the member is ready, until it succeeds.
	Prepare func(context.Context, *Catalog) error
}

// cluster is the part of a catalog that works with the other members.
type cluster struct {
	*Catalog
	settings Cluster
	name     string
	log      *slog.Logger
	started  time.Time
	memory   int64

	// joined is closed once the catalog's shard and writer exist.
	joined chan struct{}
	// warm is set once this member has caught up after its start.
	warm, stopping, removed atomic.Bool
	// confirmed is when the last successful barrier on the catalog began, and refused when the last
	// one failed; both are measured from started.
	confirmed, refused atomic.Int64

	contacts contacts
	busy     sync.Map // the shards that a goroutine is tending
	damaged  sync.Map // by shard, the number of a replica whose files cannot be opened
	failed   chan error

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

func newCluster(c *Catalog, settings Cluster) (*cluster, error) {
	settings.Replicas = cmp.Or(settings.Replicas, placement.DefaultReplicas)
	m := &cluster{
		Catalog: c, settings: settings, name: settings.Credentials.Name(), log: c.config.Logger,
		started: time.Now(), memory: memory.Available(), joined: make(chan struct{}), failed: make(chan error, 1),
	}
	m.confirmed.Store(int64(-time.Hour))
	m.refused.Store(int64(-time.Hour))
	m.running, m.stop = context.WithCancel(context.Background())
	if m.self().Name == "" {
		return nil, fmt.Errorf("the cluster has no member named %q", m.name)
	}
	return m, nil
}

func (m *cluster) self() Member {
	members := m.settings.Members()
	if i := slices.IndexFunc(members, func(other Member) bool { return other.Name == m.name }); i >= 0 {
		return members[i]
	}
	return m.contents.Load().members[m.name].Member
}

func (m *cluster) network() *raftstore.Network {
	return &raftstore.Network{
		Address: cmp.Or(m.settings.Listen, m.self().Raft), Credentials: m.settings.Credentials,
		Resolve: m.resolve, Gate: m.gate, CheckRoom: m.checkRoom, CutOff: m.cutOff,
	}
}

// start returns at once: a member has to answer the others before any of them has a quorum.
func (m *cluster) start(wasMember bool) error {
	stored, err := m.node.Stored()
	if err != nil {
		return err
	}
	// A member that was stopped while it joined has no catalog yet, and joins again.
	hasCatalog := slices.Contains(stored, catalogShard)
	if hasCatalog && wasMember {
		if err := m.openCatalog(m.node.Start(catalogShard)); err != nil {
			return err
		}
	}
	endpoint := m.node.Endpoint()
	peer.Handle(endpoint, pulseCall, func(context.Context, struct{}) (pulse, error) { return m.pulse(hasCatalog), nil })
	peer.Handle(endpoint, joinCall, m.admit)
	peer.Handle(endpoint, reportCall, m.report)
	peer.Handle(endpoint, describeCall, m.describeHere)
	peer.HandleStream(endpoint, exportCall, m.exportHere)
	m.workers.Go(m.keepInTouch)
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
		m.workers.Go(m.tend)
		m.warmUp()
	})
	return nil
}

func (m *cluster) openCatalog(shard *raftstore.Shard, err error) error {
	if err != nil {
		return err
	}
	m.startCatalog(shard)
	close(m.joined)
	return m.decode()
}

func (m *cluster) hasJoined() bool {
	select {
	case <-m.joined:
		return true
	default:
		return false
	}
}

// Failed delivers the reason why this member cannot take part in its cluster, if that comes to light.
func (c *Catalog) Failed() <-chan error {
	if c.cluster == nil {
		return nil
	}
	return c.cluster.failed
}

// Peers returns this member's authenticated connection to the others, for calls of other packages'
// own, and the others that it knows. A lone node has neither.
func (c *Catalog) Peers() (*peer.Endpoint, []peer.Peer) {
	if c.cluster == nil {
		return nil, nil
	}
	var peers []peer.Peer
	for _, member := range c.cluster.others() {
		peers = append(peers, peer.Peer{Name: member.Name, Address: member.Raft})
	}
	return c.node.Endpoint(), peers
}

// IsRemoved reports whether a member has been removed, or is being. The fleet file may still list it.
func (c *Catalog) IsRemoved(member string) bool { return c.contents.Load().members[member].Removed }

// persist repeats a step of the start until it succeeds, and logs now and then what holds it up.
func (m *cluster) persist(step func() error) bool {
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
func (m *cluster) watch() {
	for {
		view, err := m.shard.View()
		if err != nil {
			return
		}
		view.Release()
		var again <-chan time.Time
		if err := errors.Join(m.decode(), m.sweep(), m.host()); err != nil && m.running.Err() == nil {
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

// startReplica returns nil if this member has no replica of the shard to run.
func (m *cluster) startReplica(place *placement.Shard) (*raftstore.Shard, error) {
	own := place.On(m.node.ID())
	if own == nil {
		return nil, nil
	}
	if number, _ := m.damaged.Load(place.ID); number == own.Number {
		return nil, nil
	}
	shard, err := m.node.Host(place.ID, own.Number, place.Founders)
	if errors.Is(err, raftstore.ErrRemoved) {
		return nil, nil
	} else if err != nil {
		m.damaged.Store(place.ID, own.Number)
	}
	return shard, err
}

func (m *cluster) warmUp() {
	prepare := func() error {
		if m.settings.Prepare == nil {
			return nil
		}
		return m.settings.Prepare(m.running, m.Catalog)
	}
	if m.persist(m.announce) && m.persist(prepare) && m.persist(m.catchUp) {
		m.warm.Store(true)
		m.log.Info("caught up with the cluster", "member", m.name)
	}
}

// announce records this member's present addresses.
func (m *cluster) announce() error {
	return m.edit(m.running, func(t *topology) error {
		if record, self := t.members[m.name], m.self(); record.Node == m.node.ID() {
			record.HTTP, record.Raft = self.HTTP, self.Raft
			t.members[m.name] = record
		}
		return nil
	})
}

func (m *cluster) catchUp() error {
	if err := m.Refresh(m.running); err != nil {
		return err
	}
	now := m.contents.Load()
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
func (c *Catalog) replicaOf(now *contents, id uint64) *raftstore.Shard {
	if id == catalogShard {
		return c.shard
	}
	if d := now.running[id]; d != nil {
		return d.shard
	}
	return nil
}

func (m *cluster) edit(ctx context.Context, edit func(*topology) error) error {
	return m.change(ctx, func(tx *transaction) error { return tx.editTopology(m.settings.Replicas, edit) })
}

// unready says what keeps this member from serving, if anything does.
func (m *cluster) unready() error {
	const silence = 2 * time.Second
	var reason string
	switch now := m.contents.Load(); {
	case m.stopping.Load():
		reason = "this member is shutting down"
	case m.removed.Load():
		return &Error{Code: fault.Unavailable, Message: "this member has been removed from the cluster", Retryable: true, Details: []byte(removedDetails)}
	case now.members[m.name].Removed && now.members[m.name].Node == m.node.ID():
		reason = "this member is being removed from the cluster"
	case !m.hasJoined():
		reason = "this member has not joined the cluster yet"
	case m.since(&m.confirmed) > silence:
		reason = "there is no quorum: too few members can be reached"
	case !m.warm.Load():
		reason = "this member is catching up"
	case !now.formed:
		reason = "the cluster is still forming"
	default:
		return nil
	}
	return fault.New(fault.Unavailable, "%s", reason)
}

const removedDetails = `{"removed":true}`

// IsRemoved reports whether an error comes from a member that is no longer in its cluster.
func IsRemoved(err error) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && string(known.Details) == removedDetails
}

func (m *cluster) since(moment *atomic.Int64) time.Duration {
	return time.Since(m.started) - time.Duration(moment.Load())
}

func (m *cluster) close() {
	m.HandOver()
	m.stop()
	if m.hasJoined() {
		m.writer.close() // The workers may be waiting for it.
	}
	m.workers.Wait()
}
