package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/fleet"
)

const (
	clusterTokenID = "cluster-admin"
	rereadInterval = time.Second
)

// member returns the entry of the member that --node names, which is empty for a lone node.
func (s *server) member(c config) (fleet.Member, error) {
	switch {
	case c.Cluster == nil && s.node == "" && s.raftListen == "":
		return fleet.Member{}, nil
	case c.Cluster == nil && len(c.Enclaves) > 0:
		return fleet.Member{}, fmt.Errorf("no enclave of %s has a member %q, and its core is a lone server, which takes no --node", s.configFile, s.node)
	case c.Cluster == nil:
		return fleet.Member{}, errors.New("--node and --raft-listen need a fleet file as --config; 'ontic cluster init' writes one")
	}
	member, err := c.Cluster.Member(s.node)
	if err != nil {
		return member, fmt.Errorf("--node must name a member of %s: %w", s.configFile, err)
	}
	return member, nil
}

// cluster returns what makes the node a member, or nil. It follows the fleet file until ctx ends.
func (s *server) cluster(ctx context.Context, settings config, log *slog.Logger) (*cluster.Settings, error) {
	if settings.Cluster == nil {
		return nil, nil
	}
	credentials, err := settings.Cluster.Credentials(s.node)
	if err != nil {
		return nil, err
	}
	var roster atomic.Pointer[[]dataset.Member]
	roster.Store(new(settings.Cluster.Roster()))
	go s.followFleet(ctx, settings.Enclave.Name, &roster, log)
	return &cluster.Settings{
		Credentials: credentials, Listen: s.raftListen, Replicas: settings.Cluster.Replicas,
		Members: func() []dataset.Member { return *roster.Load() },
	}, nil
}

// followFleet takes new addresses from the fleet file, so that one member's move restarts no other.
// A member keeps to its side of the gap, even when the file no longer lists it.
func (s *server) followFleet(ctx context.Context, enclave string, roster *atomic.Pointer[[]dataset.Member], log *slog.Logger) {
	ticker := time.NewTicker(rereadInterval)
	defer ticker.Stop()
	for warned := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		_, cluster, err := readFleet(s.configFile, enclave)
		if err == nil {
			roster.Store(new(cluster.Roster()))
		} else if !warned {
			log.Warn("the fleet file cannot be used as it is now, so the members' addresses stay as they were", "error", err)
		}
		warned = err != nil
	}
}

// clusterAdminToken returns what installs the admin token once a quorum answers. The environment's
// secret counts, as on a lone node. Otherwise every member has the fleet's.
func clusterAdminToken(settings config) (func(context.Context, *dataset.Catalog) error, error) {
	path := filepath.Join(settings.DataDir, adminTokenFile)
	if settings.Cluster == nil {
		return nil, nil
	}
	if strings.TrimSpace(os.Getenv(adminTokenVariable)) != "" {
		return func(ctx context.Context, catalog *dataset.Catalog) error { return ensureAdminToken(ctx, catalog, path) }, nil
	}
	if settings.Cluster.AdminToken == "" {
		return nil, nil
	}
	text, err := os.ReadFile(settings.Cluster.AdminToken)
	secret := strings.TrimSpace(string(text))
	if err != nil || secret == "" {
		return nil, errors.Join(fmt.Errorf("the admin token is not in %s, and %s is not set", settings.Cluster.AdminToken, adminTokenVariable), err)
	}
	return func(ctx context.Context, catalog *dataset.Catalog) error {
		if err := catalog.Tokens.Install(ctx, clusterTokenID, secret, adminGrant()); err != nil {
			return err
		}
		// The token that the directory had as a lone node stays good, and this is its only copy.
		_, missing := os.Stat(path)
		if missing == nil && slices.ContainsFunc(catalog.Tokens.List(), func(t *dataset.Token) bool { return t.ID == adminTokenID }) {
			return nil
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return writeSecret(path, secret)
	}, nil
}

// whenReady runs work once a member is ready, or at once on a lone node.
func whenReady(ctx context.Context, catalog *dataset.Catalog, work func() error) error {
	for catalog.Cluster.Clustered() && catalog.Cluster.Ready() != nil {
		select {
		case <-ctx.Done():
			return nil
		case err := <-catalog.Cluster.Failed():
			return err
		case <-time.After(50 * time.Millisecond):
		}
	}
	return work()
}
