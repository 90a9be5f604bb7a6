package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/dataset"
)

func newClusterStatusCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{Use: "status", Short: "Show the members, and each dataset's leader and replicas", Args: cobra.NoArgs}
	hashes := cmd.Flags().Bool("hashes", false, "compare the replicas' state hashes, which reads all data; exit 1 if any differ, and 2 if some cannot be compared")
	out.register(cmd)
	return onServer(cmd, func(c *client.Client, _ []string) error {
		status, err := c.ClusterStatus(cmd.Context(), *hashes)
		if err != nil {
			return err
		}
		err = out.print(cmd, status, slices.ContainsFunc(status.Shards, diverged), func(w io.Writer) error { return printStatus(w, status, *hashes) })
		if err == nil && *hashes && slices.ContainsFunc(status.Shards, notCompared) {
			return errors.New("some replicas were not compared, as they are down or have applied other entries than the rest: try again when writes pause")
		}
		return err
	})
}

// diverged reports whether two replicas that have applied the same entries hold different states.
func diverged(shard dataset.ShardStatus) bool {
	hashes := map[string]string{}
	for _, r := range shard.Replicas {
		if other, seen := hashes[r.Position]; seen && other != r.Hash {
			return true
		}
		hashes[r.Position] = r.Hash
	}
	return false
}

// notCompared reports whether the serving replicas were hashed at different positions, or not at all.
func notCompared(shard dataset.ShardStatus) bool {
	positions := map[string]bool{}
	for _, r := range shard.Replicas {
		if r.State == placement.Serving {
			positions[r.Position] = true
		}
	}
	return len(positions) > 1 || positions[""]
}

func printStatus(w io.Writer, status dataset.Status, hashes bool) error {
	err := printTable(w, "MEMBER HTTP RAFT ROLE STATE FREE HEALTH", status.Members, func(m dataset.MemberStatus) []string {
		role, free, health := "voter", "", "ready"
		if m.ReadReplica {
			role = "read replica"
		}
		if m.Reachable {
			free, health = humanize.IBytes(m.FreeBytes), cmp.Or(m.Problem, health)
		} else {
			health = "unreachable"
		}
		return []string{m.Name, m.HTTP, m.Raft, role, m.State, free, health}
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(w)
	return printTable(w, "DATASET LEADER COMMIT REPLICAS", status.Shards, func(shard dataset.ShardStatus) []string {
		var commit uint64
		for _, r := range shard.Replicas {
			commit = max(commit, r.Commit)
		}
		var replicas []string
		for _, r := range shard.Replicas {
			replicas = append(replicas, describeReplica(r, commit, hashes))
		}
		if diverged(shard) {
			replicas = append(replicas, "THE HASHES DIFFER")
		}
		return []string{cmp.Or(shard.Dataset, "(catalog)"), cmp.Or(shard.Leader, "none"), strconv.FormatUint(commit, 10), strings.Join(replicas, ", ")}
	})
}

func describeReplica(r dataset.ReplicaStatus, latest uint64, hash bool) string {
	name := cmp.Or(r.Member, "a lost disk")
	switch {
	case r.State != placement.Serving:
		return name + " (" + string(r.State) + ")"
	case !r.Running:
		return name + " (down)"
	case r.Failure != "":
		return name + " (damaged)"
	case r.Commit < latest:
		return fmt.Sprintf("%s (%d behind)", name, latest-r.Commit)
	case hash:
		return fmt.Sprintf("%s (%.12s)", name, r.Hash)
	default:
		return name
	}
}
