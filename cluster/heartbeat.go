package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/wire"
)

const (
	heartbeatCall     = "pulse"
	heartbeatInterval = 150 * time.Millisecond
	heartbeatTimeout  = 1500 * time.Millisecond
	// suspectAfter is about Raft's election timeout, so an idle shard replaces a silent leader as soon
	// as a busy one does.
	suspectAfter = heartbeatInterval + 500*time.Millisecond
)

// A heartbeat is what a member tells the others about itself. It guides routing and placement, and
// nothing that must be right rests on it.
type heartbeat struct {
	Node string `json:"node"`
	// HasData is false for an empty directory. Joined is false for that, and for a lone node's.
	HasData  bool           `json:"hasData"`
	Joined   bool           `json:"joined"`
	CaughtUp bool           `json:"warm"`
	Stopping bool           `json:"stopping"`
	Free     uint64         `json:"free"`
	Memory   int64          `json:"memory"`
	Leads    []uint64       `json:"leads"`
	Members  []memberRecord `json:"members"`
	// Gone lists the removed nodes that hold nothing any more.
	Gone []string `json:"gone"`
	// Failed has the errors of the replicas that are out of service, by shard.
	Failed map[uint64]string `json:"failed,omitempty"`
}

func (m *Membership) heartbeat(hadData bool) heartbeat {
	now := m.catalog.State()
	p := heartbeat{Node: m.node.ID(), Joined: m.hasJoined(), CaughtUp: m.caughtUp.Load(), Stopping: m.stopping.Load(), Members: now.sortedMembers()}
	p.HasData, p.Memory = hadData || p.Joined, m.memory
	p.Failed = m.failures()
	p.Free, _ = m.node.FreeBytes() // A disk that cannot be asked counts as full.
	p.Leads = m.node.Led()
	for _, member := range p.Members {
		if now.gone(member.Name) {
			p.Gone = append(p.Gone, member.Node)
		}
	}
	return p
}

// A contact is the last that was heard of another member.
type contact struct {
	heartbeat
	// up is whether the last call was answered, and since is when that began.
	up    bool
	since time.Time
	err   error
	// heard is when a call was last answered.
	heard time.Time
}

type contacts struct {
	byName  sync.Map // to a contact
	calling sync.Map // the names with a call under way
}

func (c *contacts) named(name string) contact {
	found, _ := c.byName.Load(name)
	known, _ := found.(contact)
	return known
}

func (c *contacts) find(match func(contact) bool) (name string, _ contact) {
	for name, found := range c.byName.Range {
		if match(found.(contact)) {
			return name.(string), found.(contact)
		}
	}
	return "", contact{}
}

func (c *contacts) onNode(node string) contact {
	_, found := c.find(func(known contact) bool { return known.Node == node })
	return found
}

// others returns the other members: those that the operator lists, then those in the catalog, then
// those that other members know, in case this one's catalog is behind.
func (m *Membership) others() []wire.Member {
	now := m.catalog.State()
	members, records := slices.Clone(m.settings.Members()), now.sortedMembers()
	for name, found := range m.contacts.byName.Range {
		if now.gone(name.(string)) { // It never learns of its removal from the catalog.
			continue
		}
		known := found.(contact)
		for _, record := range known.Members {
			if known.up || !now.gone(record.Name) {
				records = append(records, record)
			}
		}
	}
	for _, record := range records {
		listed := slices.ContainsFunc(members, func(other wire.Member) bool { return other.Name == record.Name })
		if !listed && (!record.Removed || now.holds(record.Node)) {
			members = append(members, record.Member)
		}
	}
	return slices.DeleteFunc(members, func(other wire.Member) bool { return other.Name == m.name })
}

// gate shuts out a member that is gone, but for the two calls that tell it so. This member's catalog
// may be too old to show that the name was added again, so the word of the fleet file or of another
// member lets it in.
func (m *Membership) gate(name, call string) error {
	if call == heartbeatCall || call == joinCall || !m.catalog.State().gone(name) ||
		slices.ContainsFunc(m.others(), func(member wire.Member) bool { return member.Name == name }) {
		return nil
	}
	return fault.New(fault.Forbidden, "member %s has been removed from the cluster", name)
}

func (m *Membership) resolve(node string) (peer.Peer, bool) {
	name, _ := m.contacts.find(func(known contact) bool { return known.Node == node })
	for _, record := range m.catalog.State().members {
		if record.Node == node {
			name = record.Name
		}
	}
	members := m.settings.Members()
	named := func(member wire.Member) bool { return member.Name == name }
	if !slices.ContainsFunc(members, named) {
		members = m.others()
	}
	if i := slices.IndexFunc(members, named); i >= 0 {
		return peer.Peer{Name: name, Address: members[i].Raft, ID: node}, true
	}
	return peer.Peer{}, false
}

// reachable reports whether a node answers and is not about to stop.
func (m *Membership) reachable(node string) bool {
	if node == m.node.ID() {
		return !m.stopping.Load()
	}
	known := m.contacts.onNode(node)
	return known.up && !known.Stopping
}

// suspects returns the other nodes that may be down, or behind.
func (m *Membership) suspects(now *State) (nodes []string) {
	for name, member := range now.members {
		known := m.contacts.named(name)
		inDoubt := !known.up || known.Node != member.Node || !known.CaughtUp || time.Since(known.heard) > suspectAfter
		if inDoubt && member.Node != "" && member.Node != m.node.ID() && !now.gone(name) {
			nodes = append(nodes, member.Node)
		}
	}
	return nodes
}

func (m *Membership) exchangeHeartbeats() {
	for ok := true; ok; ok = sleep.For(m.running, heartbeatInterval) {
		others := m.others()
		for _, member := range others {
			m.once(&m.contacts.calling, member.Name, func() { m.fetchHeartbeat(member) })
		}
		for name := range m.contacts.byName.Range {
			if !slices.ContainsFunc(others, func(member wire.Member) bool { return member.Name == name }) {
				m.contacts.byName.Delete(name)
			}
		}
		if m.hasJoined() {
			// This keeps the lease on the catalog fresh, and tells readiness whether there is a quorum.
			m.once(&m.contacts.calling, m.name, func() { _ = m.Refresh(m.running) })
		}
	}
}

// once runs work in the background, unless work under the same key is still running.
func (m *Membership) once(running *sync.Map, key any, work func()) {
	if _, busy := running.LoadOrStore(key, nil); !busy {
		m.workers.Go(func() {
			defer running.Delete(key)
			work()
		})
	}
}

func (m *Membership) fetchHeartbeat(member wire.Member) {
	ctx, cancel := context.WithTimeout(m.running, heartbeatTimeout)
	defer cancel()
	heard, err := peer.Call[heartbeat](ctx, m.node.Endpoint(), peer.Peer{Name: member.Name, Address: member.Raft}, heartbeatCall, struct{}{})
	known := m.contacts.named(member.Name)
	if up := err == nil; up != known.up && m.running.Err() == nil {
		known.up, known.since = up, time.Now()
		if up {
			m.log.Info("a member is reachable", "member", member.Name)
		} else {
			m.log.Warn("a member is unreachable", "member", member.Name, "error", err)
		}
	}
	known.err = err
	if err == nil {
		known.heartbeat, known.heard = heard, time.Now()
	}
	m.contacts.byName.Store(member.Name, known)
	if slices.Contains(heard.Gone, m.node.ID()) && !m.removed.Swap(true) {
		m.log.Warn("this member has been removed from the cluster: stop it, and delete its data directory")
	}
}

// checkRoom refuses a write for which the disk of another replica is too full, as that would end it.
func (m *Membership) checkRoom(shard, size uint64) error {
	place := m.catalog.State().placements[shard]
	if place == nil {
		return nil
	}
	name, full := m.contacts.find(func(known contact) bool {
		replica := place.On(known.Node)
		return known.up && known.Free <= size && replica != nil && replica.State != placement.Leaving
	})
	if name == "" {
		return nil
	}
	return fault.New(fault.Unavailable, "%w on member %s: %d MiB are left for writes; reads go on", raftstore.ErrDiskFull, name, full.Free>>20)
}

// cutOff reports whether the last calls on half of a shard's voters have failed. While the voters
// are changing, only Raft knows who they are.
func (m *Membership) cutOff(shard uint64) bool {
	place := m.catalog.State().placements[shard]
	if place == nil || !place.Settled() {
		return false
	}
	voters, down := place.Voters(placement.Serving), 0
	for _, node := range voters {
		if m.contacts.onNode(node).err != nil {
			down++
		}
	}
	return 2*down >= len(voters)
}

// LeastMemory returns the memory of the smallest other member that has been heard from, or 0. Every
// replica builds each load, and one that cannot would fail again at every restart.
func (m *Membership) LeastMemory() (least int64) {
	for _, found := range m.contacts.byName.Range {
		if bytes := found.(contact).Memory; bytes > 0 && (least == 0 || bytes < least) {
			least = bytes
		}
	}
	return least
}
