package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/fleet"
)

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
		if err := fleet.AddMember(*path, *enclave, member); err != nil {
			return err
		}
		return printf(cmd, "Added %s. It joins and catches up when you start it on an empty directory:\n  %s\n",
			member.Name, serveCommand(*path, member.Name))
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
			if err := fleet.RemoveMember(*path, *enclave, name); err != nil {
				return err
			}
		}
		return printf(cmd, "Removed %s. Stop it, and delete its data directory.\n", name)
	})
}

func awaitRemoval(ctx context.Context, c *client.Client, name string) error {
	const patience = time.Minute
	for lastChange, lastSeen := time.Now(), ""; ; time.Sleep(200 * time.Millisecond) {
		status, err := c.ClusterStatus(ctx, false)
		if cluster.IsRemoved(err) { // The member that answers is the one that has gone.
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
