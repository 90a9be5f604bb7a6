// Package rafttest runs real Raft nodes on loopback, for tests.
package rafttest

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
)

// A Cluster lets the nodes that it opens find each other. The zero value is ready to use.
type Cluster struct {
	// Hook is given to the nodes that are opened next.
	Hook damage.Hook

	authority peer.KeyPair
	peers     sync.Map // by node ID
}

// Credentials returns those of a member of the cluster.
func (c *Cluster) Credentials(t testing.TB, name string) peer.Credentials {
	t.Helper()
	if c.authority.Key == nil {
		var err error
		c.authority, err = peer.NewAuthority()
		Must(t, err)
	}
	pair, err := peer.Issue(c.authority, name)
	Must(t, err)
	credentials, err := peer.NewCredentials(name, c.authority.Certificate, pair)
	Must(t, err)
	return credentials
}

// Open opens a node on a free port, and closes it when the test ends.
func (c *Cluster) Open(t testing.TB, dir string) *raftstore.Node {
	t.Helper()
	const name = "member"
	network := &raftstore.Network{Address: "127.0.0.1:0", Credentials: c.Credentials(t, name), Resolve: c.resolve}
	node, err := raftstore.Open(dir, raftstore.Config{Network: network, Hook: c.Hook})
	Must(t, err)
	c.peers.Store(node.ID(), peer.Peer{Name: name, Address: node.Endpoint().Address(), ID: node.ID()})
	t.Cleanup(func() { Must(t, node.Close()) })
	return node
}

// Intercept makes the other nodes reach a node through a proxy.
func (c *Cluster) Intercept(t testing.TB, node *raftstore.Node) *Proxy {
	t.Helper()
	to, _ := c.resolve(node.ID())
	proxy := NewProxy(t, to.Address, to.ID)
	to.Address = proxy.Address()
	c.peers.Store(node.ID(), to)
	return proxy
}

func (c *Cluster) resolve(nodeID string) (peer.Peer, bool) {
	found, ok := c.peers.Load(nodeID)
	if !ok {
		return peer.Peer{}, false
	}
	return found.(peer.Peer), true
}

// AddVoter gives a node a replica of the leader's shard, lets it catch up, and promotes it.
func AddVoter(t testing.TB, leader *raftstore.Shard, node *raftstore.Node, replica uint64) *raftstore.Shard {
	t.Helper()
	Retry(t, func() error { return leader.AddReplica(t.Context(), replica, node.ID()) })
	shard, err := node.Host(leader.ID(), replica, nil)
	Must(t, err)
	Retry(t, func() error { return shard.Promote(t.Context()) })
	Retry(t, func() error { return leader.CatchUp(t.Context()) })
	return shard
}

// Retry repeats something that may fail while elections are held.
func Retry(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// FreeAddress returns a loopback address that is not in use. Its port is below those that the
// system gives to outgoing connections, so it stays free while its owner restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	claim, err := ClaimAddress()
	Must(t, err)
	t.Cleanup(func() { Must(t, claim.Close()) })
	return claim.LocalAddr().String()
}

// ClaimAddress finds a free TCP address and holds the UDP port of the same number. That keeps every
// other test, in any process, from choosing it while its server is not yet up or is restarting.
func ClaimAddress() (net.PacketConn, error) {
	for {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(10000+rand.IntN(20000)))
		claim, err := net.ListenPacket("udp", address)
		if err == nil {
			var listener net.Listener
			if listener, err = net.Listen("tcp", address); err == nil {
				return claim, listener.Close()
			}
			err = errors.Join(err, claim.Close())
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return nil, err
		}
	}
}

// Eventually waits for something that background work brings about.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
