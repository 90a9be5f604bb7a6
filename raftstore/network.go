package raftstore

import (
	"errors"
	"fmt"
	"sync"

	"github.com/lni/dragonboat/v4/config"
	"github.com/lni/dragonboat/v4/raftio"

	"github.com/onticdb/ontic/raftstore/peer"
)

// Network connects a node to the other members of its shards, over mutual TLS.
type Network struct {
	// Member is this node's name among them.
	Member string
	// Address is the host and port on which this node listens to them.
	Address     string
	Credentials peer.Credentials
	// Resolve says where the node with an ID is now.
	Resolve func(nodeID string) (peer.Peer, bool)
	// Gate, if set, shuts out members whose certificates are still good.
	Gate peer.Gate
	// CheckRoom, if set, fails when another replica of a shard has no room for size more bytes.
	CheckRoom func(shard, size uint64) error
	// CutOff, if set, reports whether so many of a shard's voters are known to be down that it can
	// have no quorum. Requests then fail without waiting out the elections.
	CutOff func(shard uint64) bool
}

var errNoNetwork = errors.New("this node has no Raft address")

// registry maps replicas to node IDs. Dragonboat stores members as IDs rather than addresses only
// if it has had a registry from the first start, so a standalone node has one too.
type registry struct {
	nodes sync.Map // raftio.NodeInfo to node ID
}

func (r *registry) Create(string, uint64, config.TargetValidator) (raftio.INodeRegistry, error) {
	return r, nil
}

func (r *registry) Add(shard, replica uint64, nodeID string) {
	if known, _ := r.nodes.Load(raftio.GetNodeInfo(shard, replica)); known != nodeID { // It is called for every message.
		r.nodes.Store(raftio.GetNodeInfo(shard, replica), nodeID)
	}
}

func (r *registry) Remove(shard, replica uint64) { r.nodes.Delete(raftio.GetNodeInfo(shard, replica)) }

func (r *registry) RemoveShard(shard uint64) {
	for key := range r.nodes.Range {
		if key.(raftio.NodeInfo).ShardID == shard {
			r.nodes.Delete(key)
		}
	}
}

func (r *registry) Resolve(shard, replica uint64) (target, connection string, err error) {
	if nodeID, ok := r.nodes.Load(raftio.GetNodeInfo(shard, replica)); ok {
		return nodeID.(string), nodeID.(string), nil
	}
	return "", "", fmt.Errorf("replica %d of shard %d is on no known node", replica, shard)
}

func (*registry) Close() error { return nil }
