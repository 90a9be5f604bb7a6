package main

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/wire"
)

const (
	commitsPerRequest = 1000
	followWait        = 30 * time.Second
)

func newHistoryCommand() *cobra.Command {
	return group("history", "List commits, compare them, follow changes and undo them",
		newHistoryListCommand(), newHistoryDiffCommand(), newHistoryChangesCommand(), newHistoryRevertCommand(), newHistoryApplyCommand())
}

func newHistoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list --dataset NAME", Short: "List the retained commits, oldest first", Args: cobra.NoArgs}
	after := cmd.Flags().String("after", "", "only those after this `commit`")
	request := func(d *client.Dataset, ctx context.Context) ([]dataset.Commit, error) {
		return allCommits(ctx, d, *after)
	}
	return onDataset(cmd, listing(cmd, request, "COMMIT TIME ACTOR ADDED REMOVED", func(c dataset.Commit) []string {
		// To the microsecond, so that the time can be given to --as-of.
		return []string{c.ID, c.Time.UTC().Format("2006-01-02T15:04:05.000000Z"), c.Actor, strconv.Itoa(c.Added), strconv.Itoa(c.Removed)}
	}))
}

func allCommits(ctx context.Context, d *client.Dataset, after string) ([]dataset.Commit, error) {
	commits := []dataset.Commit{}
	for {
		page, err := d.Commits(ctx, after, commitsPerRequest)
		commits = append(commits, page...)
		if err != nil || len(page) < commitsPerRequest {
			return commits, err
		}
		after = page[len(page)-1].ID
	}
}

// changesType is the media type in which changes are printed: their text is RDF Patch.
func (o *output) changesType() string {
	if o.json {
		return "application/json"
	}
	return wire.PatchType
}

func newHistoryDiffCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "diff --dataset NAME FROM [TO]",
		Short: "Print the net difference between two commits as RDF Patch; TO defaults to the latest",
		Args:  cobra.RangeArgs(1, 2),
	}
	out.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		args = append(args, "")
		return printAnswer(cmd, "Comparing", func() (io.ReadCloser, error) { return d.Diff(cmd.Context(), args[0], args[1], out.changesType()) })
	})
}

func newHistoryChangesCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{Use: "changes --dataset NAME", Short: "Print each commit's changes as RDF Patch", Args: cobra.NoArgs}
	after := cmd.Flags().String("after", "", "start after this `commit`, or now (default: the oldest retained)")
	follow := cmd.Flags().Bool("follow", false, "wait for more commits")
	out.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		poll := client.Poll{After: *after, Limit: commitsPerRequest, Accept: out.changesType()}
		if *follow {
			poll.Wait = followWait
		}
		for {
			page, err := d.Changes(cmd.Context(), poll)
			if err != nil {
				return err
			}
			if page.Commits > 0 {
				_, err = io.Copy(cmd.OutOrStdout(), page)
			}
			if err = cmp.Or(err, page.Close()); err != nil || page.Commits < poll.Limit && !*follow {
				return err
			}
			poll.After = page.Next
		}
	})
}
