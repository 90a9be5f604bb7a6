package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/fleet"
)

const memberSyntax = "`NAME=HTTP_ADDR,RAFT_ADDR`"

func newClusterCommand() *cobra.Command {
	return group("cluster", "Set up a cluster, see its state, and change its members",
		newClusterInitCommand(), newClusterStatusCommand(), newClusterAddCommand(), newClusterRemoveCommand())
}

func newClusterInitCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init --out DIR --member NAME=HTTP_ADDR,RAFT_ADDR...", Short: "Write a fleet file, certificates and an admin token"}
	out := cmd.Flags().String("out", "", "`folder` to write to")
	voters := cmd.Flags().StringArray("member", nil, "a voting member, as "+memberSyntax+"; repeats")
	readers := cmd.Flags().StringArray("read-replica", nil, "a member that never votes, as "+memberSyntax+"; repeats")
	replicas := cmd.Flags().Int("replicas", 0, "voters for each dataset (default: every voter, up to 5)")
	mustRequire(cmd, "out")
	mustRequire(cmd, "member")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var members []fleet.Member
		for i, text := range slices.Concat(*voters, args, *readers) {
			member, err := fleet.ParseMember(text)
			if err != nil {
				return err
			}
			member.ReadReplica = i >= len(*voters)+len(args)
			members = append(members, member)
		}
		if err := fleet.Init(*out, members, *replicas); err != nil {
			return err
		}
		path := filepath.Join(*out, fleet.File)
		guide := "Wrote " + path + ", with certificates and an admin token beside it. Start each member:\n"
		for _, member := range members {
			guide += "  " + serveCommand(path, member.Name) + "\n"
		}
		_, err := io.WriteString(cmd.OutOrStdout(), guide)
		return err
	}
	return cmd
}

func serveCommand(fleetFile, name string) string {
	return fmt.Sprintf("ontic serve --config %s --node %s --data-dir data/%[2]s", shellQuote(fleetFile), name)
}

func newClusterStatusCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{Use: "status", Short: "Show the members, and each dataset's leader and replicas", Args: cobra.NoArgs}
	hashes := cmd.Flags().Bool("hashes", false, "compare the replicas' state hashes, which reads all data; exit 1 if any differ")
	out.register(cmd)
	return onServer(cmd, func(c *client.Client, _ []string) error {
		status, err := c.ClusterStatus(cmd.Context(), *hashes)
		if err != nil {
			return err
		}
		if out.json {
			err = printJSON(cmd, status)
		} else {
			err = printStatus(cmd.OutOrStdout(), status, *hashes)
		}
		if err == nil && slices.ContainsFunc(status.Shards, diverged) {
			return errRefused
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
	case r.Commit < latest:
		return fmt.Sprintf("%s (%d behind)", name, latest-r.Commit)
	case hash:
		return fmt.Sprintf("%s (%.12s)", name, r.Hash)
	default:
		return name
	}
}

// readFleet returns a fleet file, and in it the cluster of an enclave or else of the core.
func readFleet(path, enclave string) (config, *fleet.Cluster, error) {
	c, err := readConfig(path)
	switch {
	case err != nil:
	case c.Enclaves[enclave] != nil:
		return c, &c.Enclaves[enclave].Cluster, nil
	case enclave != "":
		err = fmt.Errorf("%s has no enclave %q", path, enclave)
	case c.Cluster == nil:
		err = fmt.Errorf("%s is not a fleet file: it has no cluster", path)
	}
	return c, c.Cluster, err
}

// readFleetOf is readFleet, provided that the server is a member of that cluster.
func readFleetOf(ctx context.Context, server *client.Client, path, enclave string) (config, *fleet.Cluster, error) {
	c, cluster, err := readFleet(path, enclave)
	if err != nil {
		return c, nil, err
	}
	status, err := server.ClusterStatus(ctx, false)
	if err != nil {
		return c, nil, err
	}
	_, unlisted := cluster.Member(status.Member)
	switch side := c.Enclaves.Of(status.Member); {
	case unlisted == nil:
	case side != "":
		err = fmt.Errorf("the server is %s of enclave %s: give --enclave %[2]s, or another --server", status.Member, side)
	case enclave != "":
		err = fmt.Errorf("the server is %s, which %s does not list in enclave %s: give --server for one of its members", status.Member, path, enclave)
	default:
		err = fmt.Errorf("the server is %s, which %s does not list: give --server for one of its members", status.Member, path)
	}
	return c, cluster, err
}

func enclaveFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("enclave", "", "`name` of the enclave that the server is in, if any")
}

func newClusterAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME=HTTP_ADDR,RAFT_ADDR --config FLEET",
		Short: "Give a new member a certificate and a place in the fleet file, and let it join",
		Args:  cobra.ExactArgs(1),
	}
	path := cmd.Flags().String("config", "", "the fleet `file`, with certs/ca.key beside it")
	enclave := enclaveFlag(cmd)
	reader := cmd.Flags().Bool("read-replica", false, "hold every dataset, and never vote")
	mustRequire(cmd, "config")
	return onServer(cmd, func(c *client.Client, args []string) error {
		member, err := fleet.ParseMember(args[0])
		if err != nil {
			return err
		}
		member.ReadReplica = *reader
		settings, cluster, err := readFleetOf(cmd.Context(), c, *path, *enclave)
		if err != nil {
			return err
		}
		cluster.Members = append(slices.DeleteFunc(cluster.Members, func(m fleet.Member) bool { return m.Name == member.Name }), member)
		if err := cmp.Or(cluster.Check(), settings.Enclaves.Check(settings.Cluster)); err != nil {
			return err
		}
		if err := cluster.Certify(member.Name); err != nil {
			return err
		}
		if err := c.AddMember(cmd.Context(), dataset.Member(member)); err != nil {
			return err
		}
		if err := fleet.Enlist(*path, *enclave, member); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Added %s. It joins and catches up when you start it on an empty directory:\n  %s\n",
			member.Name, serveCommand(*path, member.Name))
		return err
	})
}

func newClusterRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Move a member's replicas to the others, and take it out", Args: cobra.ExactArgs(1)}
	path := cmd.Flags().String("config", "", "a fleet `file` to take it out of")
	enclave := enclaveFlag(cmd)
	return onServer(cmd, func(c *client.Client, args []string) error {
		name := args[0]
		if *path != "" {
			if _, _, err := readFleetOf(cmd.Context(), c, *path, *enclave); err != nil {
				return err
			}
		} else if *enclave != "" {
			return usageError(cmd, errors.New("--enclave needs --config, the fleet file that describes it"))
		}
		if err := c.RemoveMember(cmd.Context(), name); err != nil {
			return err
		}
		_, err := await(cmd, "Moving the replicas of "+name, func() (struct{}, error) { return struct{}{}, awaitRemoval(cmd.Context(), c, name) })
		if err != nil {
			return fmt.Errorf("the removal has begun, and 'ontic cluster status' shows how it goes on: %w", err)
		}
		if *path != "" {
			if err := fleet.Discharge(*path, *enclave, name); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s. Stop it, and delete its data directory.\n", name)
		return err
	})
}

func awaitRemoval(ctx context.Context, c *client.Client, name string) error {
	const patience = time.Minute
	for lastChange, lastSeen := time.Now(), ""; ; time.Sleep(200 * time.Millisecond) {
		status, err := c.ClusterStatus(ctx, false)
		if dataset.IsRemoved(err) { // The member that answers is the one that has gone.
			return nil
		}
		if err != nil || !slices.ContainsFunc(status.Members, func(m dataset.MemberStatus) bool { return m.Name == name }) {
			return err
		}
		// A copy may take any time, but not while the members that it needs are down.
		down := slices.ContainsFunc(status.Members, func(m dataset.MemberStatus) bool { return m.Name != name && !m.Reachable })
		if seen := fmt.Sprint(status.Shards); seen != lastSeen || !down {
			lastChange, lastSeen = time.Now(), seen
		} else if time.Since(lastChange) > patience {
			return errors.New("it is waiting for members that are down")
		}
	}
}
