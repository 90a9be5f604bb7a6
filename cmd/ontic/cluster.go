package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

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
	mustRequire(cmd, "out", "member")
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
		return printf(cmd, "%s", guide)
	}
	return cmd
}

func serveCommand(fleetFile, name string) string {
	return fmt.Sprintf("ontic serve --config %s --node %s --data-dir data/%[2]s", shellQuote(fleetFile), name)
}
