package raftstore_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
)

// The cases share one wait for their shards to fall quiescent.
func TestAQuiescentShardWakes(t *testing.T) {
	t.Parallel()
	type group struct {
		cluster  rafttest.Cluster
		dirs     [3]string
		nodes    [3]*raftstore.Node
		replicas []*raftstore.Shard // the leader first
	}
	term := func(g *group) uint64 { return g.replicas[0].Term() }
	cases := map[string]func(*testing.T, *group){
		"for a write": func(t *testing.T, g *group) {
			before := term(g)
			insert(t, g.replicas[0], 1, 2)
			wantQuads(t, g.replicas[1], 2)
			require.Equal(t, before, term(g))
			require.False(t, slices.ContainsFunc(g.replicas[:2], (*raftstore.Shard).Quiescent))
		},
		"for a follower that restarts, and keeps its leader": func(t *testing.T, g *group) {
			before := term(g)
			must(t, g.nodes[2].Close())
			wantQuads(t, start(t, g.cluster.Open(t, g.dirs[2])), 1)
			require.Equal(t, before, term(g))
		},
		"for a read, and replaces a leader that has gone": func(t *testing.T, g *group) {
			must(t, g.nodes[0].Close())
			rafttest.Retry(t, func() error { return g.replicas[1].CatchUp(t.Context()) })
			insert(t, g.replicas[1], 1, 2)
			wantQuads(t, g.replicas[2], 2)
		},
	}
	groups := map[string]*group{}
	for name := range cases {
		g := new(group)
		for i := range g.nodes {
			g.dirs[i] = t.TempDir()
			g.nodes[i] = g.cluster.Open(t, g.dirs[i])
		}
		leader := start(t, g.nodes[0])
		g.replicas = []*raftstore.Shard{leader, rafttest.AddVoter(t, leader, g.nodes[1], 2), rafttest.AddVoter(t, leader, g.nodes[2], 3)}
		insert(t, leader, 0, 1)
		groups[name] = g
	}
	for name, check := range cases {
		g := groups[name]
		rafttest.Eventually(t, "all are quiescent", func() bool {
			return !slices.ContainsFunc(g.replicas, func(s *raftstore.Shard) bool { return !s.Quiescent() })
		})
		// On a busy machine the lead may have moved.
		i := slices.IndexFunc(g.replicas, (*raftstore.Shard).Leads)
		g.replicas[0], g.replicas[i] = g.replicas[i], g.replicas[0]
		g.nodes[0], g.nodes[i], g.dirs[0], g.dirs[i] = g.nodes[i], g.nodes[0], g.dirs[i], g.dirs[0]
		t.Run(name, func(t *testing.T) { check(t, g) })
	}
}
