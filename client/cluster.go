package client

import (
	"context"
	"io"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// ClusterStatus describes the members and replicas, with each replica's state hash if asked.
func (c *Client) ClusterStatus(ctx context.Context, hashes bool) (wire.ClusterStatus, error) {
	return fetch(ctx, c, routes.ClusterStatus, request{params: params{"hashes": flag(hashes)}})
}

// AddMember lets a member join the cluster when it starts.
func (c *Client) AddMember(ctx context.Context, member wire.Member) error {
	_, err := exchange(ctx, c, routes.AddMember, request{}, member)
	return err
}

// RemoveMember begins to move a member's replicas away. It is gone when the status no longer lists it.
func (c *Client) RemoveMember(ctx context.Context, name string) error {
	return c.run(ctx, routes.RemoveMember.Operation, request{path: []string{name}})
}

// Backup returns a backup of all datasets and tokens, which the caller must close.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, routes.Backup.Operation, request{})
}

// WithFreshness returns a client whose reads are only as recent as f asks.
func (c *Client) WithFreshness(f wire.Freshness) *Client {
	relaxed := *c
	relaxed.freshness = f
	return &relaxed
}
