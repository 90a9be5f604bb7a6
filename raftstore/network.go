package raftstore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/lni/dragonboat/v4/config"
	"github.com/lni/dragonboat/v4/raftio"
)

// Network connects a node to the other members of its shards, over plain TCP.
type Network struct {
	// Address is the host and port on which this node receives Raft messages.
	Address string
	// Resolve returns the present address of the node with an ID.
	Resolve func(nodeID string) (address string, ok bool)
}

var errNoNetwork = errors.New("this node has no Raft address")

// registry maps replicas to node IDs. Dragonboat stores members as IDs rather than addresses only
// if it has had a registry from the first start, so a lone node has one too.
type registry struct {
	network *Network
	nodes   sync.Map // raftio.NodeInfo to node ID
}

func (r *registry) Create(string, uint64, config.TargetValidator) (raftio.INodeRegistry, error) {
	return r, nil
}

func (r *registry) Add(shard, replica uint64, nodeID string) {
	r.nodes.Store(raftio.GetNodeInfo(shard, replica), nodeID)
}

func (r *registry) Remove(shard, replica uint64) { r.nodes.Delete(raftio.GetNodeInfo(shard, replica)) }

func (r *registry) RemoveShard(shard uint64) {
	for key := range r.nodes.Range {
		if key.(raftio.NodeInfo).ShardID == shard {
			r.nodes.Delete(key)
		}
	}
}

func (r *registry) Resolve(shard, replica uint64) (address, connection string, err error) {
	if r.network == nil {
		return "", "", errNoNetwork
	}
	if nodeID, ok := r.nodes.Load(raftio.GetNodeInfo(shard, replica)); ok {
		if address, ok := r.network.Resolve(nodeID.(string)); ok {
			return address, address, nil
		}
	}
	return "", "", fmt.Errorf("replica %d of shard %d has no known address", replica, shard)
}

func (*registry) Close() error { return nil }

// noTransport stands where Dragonboat's TCP transport would open a port.
type noTransport struct{}

func (t noTransport) Create(config.NodeHostConfig, raftio.MessageHandler, raftio.ChunkHandler) raftio.ITransport {
	return t
}

func (noTransport) Validate(string) bool { return true }

func (noTransport) Name() string { return "none" }

func (noTransport) Start() error { return nil }

func (noTransport) Close() error { return nil }

func (noTransport) GetConnection(context.Context, string) (raftio.IConnection, error) {
	return nil, errNoNetwork
}

func (noTransport) GetSnapshotConnection(context.Context, string) (raftio.ISnapshotConnection, error) {
	return nil, errNoNetwork
}
