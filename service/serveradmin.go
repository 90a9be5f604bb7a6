package service

import (
	"context"
	"io"

	"github.com/onticdb/ontic/fleet"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// A ServerAdmin manages what all datasets share: the tokens, the cluster's members and backups.
type ServerAdmin struct {
	node   *Node
	Tokens TokenStore
}

// A TokenStore lists the methods of the catalog's tokens that an administrator may call.
type TokenStore interface {
	Create(ctx context.Context, grant wire.Grant) (secret string, token *wire.Token, err error)
	List() []*wire.Token
	Revoke(ctx context.Context, id string) error
}

// ServerAdmin needs [wire.ToManageServer].
func (c *Caller) ServerAdmin() (ServerAdmin, error) {
	if err := c.Require(wire.ToManageServer, ""); err != nil {
		return ServerAdmin{}, err
	}
	return ServerAdmin{c.node, c.node.catalog.Tokens}, nil
}

// AddMember lets a member join the cluster when it starts.
func (a ServerAdmin) AddMember(ctx context.Context, member wire.Member) error {
	if err := fleet.Member(member).Check(); err != nil {
		return fault.New(fault.InvalidArguments, "%w", err)
	}
	return a.node.catalog.Cluster.AddMember(ctx, member)
}

// RemoveMember takes over a member's annotations, and begins to move its replicas away.
func (a ServerAdmin) RemoveMember(ctx context.Context, name string) error {
	if err := a.node.enclave.HandOver(ctx, name); err != nil {
		return err
	}
	return a.node.catalog.Cluster.RemoveMember(ctx, name)
}

// Backup writes all datasets, annotations and tokens.
func (a ServerAdmin) Backup(ctx context.Context, w io.Writer) error {
	return a.node.enclave.Backup(ctx, w)
}

// ClusterStatus describes the members and replicas, and needs [wire.ToMonitor]. Hashing the replicas
// reads all their data, and needs [wire.ToManageServer].
func (c *Caller) ClusterStatus(ctx context.Context, hashes bool) (wire.ClusterStatus, error) {
	right := wire.ToMonitor
	if hashes {
		right = wire.ToManageServer
	}
	if err := c.Require(right, ""); err != nil {
		return wire.ClusterStatus{}, err
	}
	return c.node.catalog.Cluster.Status(ctx, hashes), nil
}
