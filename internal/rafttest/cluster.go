// Package rafttest runs real Raft nodes on loopback, for tests.
package rafttest

import (
	"net"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/raftstore"
)

// A Cluster lets the nodes that it opens find each other. The zero value is ready to use.
type Cluster struct {
	addresses sync.Map // by node ID
}

// Open opens a node on a free port, and closes it when the test ends.
func (c *Cluster) Open(t testing.TB, dir string) *raftstore.Node {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	Must(t, err)
	address := listener.Addr().String()
	Must(t, listener.Close())
	node, err := raftstore.Open(dir, raftstore.Config{Network: &raftstore.Network{Address: address, Resolve: c.resolve}})
	Must(t, err)
	c.addresses.Store(node.ID(), address)
	t.Cleanup(func() { Must(t, node.Close()) })
	return node
}

func (c *Cluster) resolve(nodeID string) (string, bool) {
	address, ok := c.addresses.Load(nodeID)
	if !ok {
		return "", false
	}
	return address.(string), true
}

// AddVoter gives a node a replica of the leader's shard, lets it catch up, and promotes it.
func AddVoter(t testing.TB, leader *raftstore.Shard, node *raftstore.Node, replica uint64) *raftstore.Shard {
	t.Helper()
	Must(t, leader.AddReplica(t.Context(), replica, node.ID()))
	shard, err := node.Join(leader.ID(), replica)
	Must(t, err)
	Must(t, shard.CatchUp(t.Context()))
	Must(t, leader.Promote(t.Context(), replica, node.ID()))
	Must(t, shard.CatchUp(t.Context()))
	return shard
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
