package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/wire"
)

func TestAMemberKnowsWhenItIsCutOff(t *testing.T) {
	var authority rafttest.Cluster
	var roster []wire.Member
	for n := range 3 {
		roster = append(roster, wire.Member{Name: fmt.Sprint("n", n+1), Raft: rafttest.FreeAddress(t)})
	}
	var members []*dataset.Catalog
	for _, member := range roster {
		settings := &cluster.Settings{Credentials: authority.Credentials(t, member.Name), Members: func() []wire.Member { return roster }}
		c, err := dataset.Open(t.TempDir(), dataset.Config{Cluster: settings})
		require.NoError(t, err)
		t.Cleanup(func() { _ = c.Close() })
		members = append(members, c)
	}
	for _, c := range members {
		rafttest.Retry(t, c.Cluster.Ready)
	}
	m := members[0].Cluster
	rafttest.Eventually(t, "all three vote", func() bool { return m.Voters() == 3 })
	require.Equal(t, m.Memory(), m.LeastMemory())

	require.NoError(t, members[1].Close())
	rafttest.Eventually(t, "one is missed", func() bool { return m.Misses("n2") && m.Hears("n3") })
	require.False(t, m.IsCutOff(), "two of three are taken for no quorum")

	require.NoError(t, members[2].Close())
	rafttest.Eventually(t, "both are missed", m.IsCutOff)
	require.True(t, fault.Is(m.Refresh(t.Context()), fault.Unavailable))
}
