package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/onticdb/ontic/wire"
)

const clusterPath = "/v1/cluster"

// ClusterStatus describes the members and replicas, with each replica's state hash if asked.
func (c *Client) ClusterStatus(ctx context.Context, hashes bool) (wire.ClusterStatus, error) {
	return fetch[wire.ClusterStatus](ctx, c, request{method: http.MethodGet, path: clusterPath, params: params{"hashes": flag(hashes)}})
}

// AddMember lets a member join the cluster when it starts.
func (c *Client) AddMember(ctx context.Context, member wire.Member) error {
	_, err := exchange[wire.Member](ctx, c, request{method: http.MethodPost, path: clusterPath + "/members"}, member)
	return err
}

// RemoveMember begins to move a member's replicas away. It is gone when the status no longer lists it.
func (c *Client) RemoveMember(ctx context.Context, name string) error {
	return c.run(ctx, request{method: http.MethodDelete, path: clusterPath + "/members/" + url.PathEscape(name)})
}

// Backup returns a backup of all datasets and tokens, which the caller must close.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, request{method: http.MethodGet, path: "/v1/backup"})
}

// WithFreshness returns a client whose reads are only as recent as f asks.
func (c *Client) WithFreshness(f wire.Freshness) *Client {
	relaxed := *c
	relaxed.freshness = f
	return &relaxed
}
