package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/wire"
)

func newSourceCommand() *cobra.Command {
	return group("source", "Sync a dataset's sources, and show their status", newSourceSyncCommand(), newSourceStatusCommand())
}

func newSourceSyncCommand() *cobra.Command {
	var request wire.SyncRequest
	cmd := &cobra.Command{
		Use: "sync --dataset NAME SOURCE", Short: "Return once the dataset reflects a source as it is now", Args: cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&request.ConfirmEmpty, "confirm-empty", false, "delete what came from tables that have become empty")
	return onDataset(cmd, printing(cmd, func(d *client.Dataset, args []string) (wire.SourceStatus, error) {
		return await(cmd, "Syncing", func() (wire.SourceStatus, error) { return d.SyncSource(cmd.Context(), args[0], request) })
	}, func(w io.Writer, status wire.SourceStatus) error { return writeSources(w, []wire.SourceStatus{status}) }))
}

func newSourceStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status --dataset NAME [SOURCE]", Short: "Show the lag of sources, the rows held back and the conflicts", Args: cobra.MaximumNArgs(1),
	}
	return onDataset(cmd, printing(cmd, func(d *client.Dataset, args []string) ([]wire.SourceStatus, error) {
		if len(args) == 0 {
			return d.Sources(cmd.Context())
		}
		status, err := d.Source(cmd.Context(), args[0])
		return []wire.SourceStatus{status}, err
	}, writeSources))
}

func writeSources(w io.Writer, sources []wire.SourceStatus) error {
	err := printTable(w, "SOURCE STATE LAG ROWS HELD CONFLICTS PROBLEM", sources, func(s wire.SourceStatus) []string {
		lag, rows := "", 0
		if !s.SyncedAt.IsZero() {
			lag = time.Duration(s.LagSeconds * float64(time.Second)).Round(time.Millisecond).String()
		}
		for _, table := range s.Tables {
			rows += table.Rows
		}
		if s.State == wire.SourceStarting {
			rows = int(s.RowsRead)
		}
		return []string{s.Name, string(s.State), lag, strconv.Itoa(rows), strconv.Itoa(s.HeldCount), strconv.Itoa(s.ConflictCount), s.Problem}
	})
	for _, s := range sources {
		if len(s.Held) > 0 {
			fmt.Fprintf(w, "\nHeld back from %s%s:\n", s.Name, partOf(len(s.Held), s.HeldCount))
			err = cmp.Or(err, printTable(w, "OBJECT FROM REASON", s.Held, heldRow))
		}
		if len(s.Conflicts) > 0 {
			fmt.Fprintf(w, "\nEdits that %s has replaced%s:\n", s.Name, partOf(len(s.Conflicts), s.ConflictCount))
			err = cmp.Or(err, printTable(w, "OBJECT PROPERTY EDITED SOURCE TIME", s.Conflicts, func(c wire.Conflict) []string {
				return []string{c.Object, c.Property, strings.Join(c.Edited, ", "), strings.Join(c.Source, ", "), formatTime(c.Time)}
			}))
		}
	}
	return err
}

func partOf(listed, all int) string {
	if listed == all {
		return ""
	}
	return fmt.Sprintf(" (%d of %d)", listed, all)
}

func heldRow(held wire.HeldRow) []string {
	reason := held.Reason
	if held.Deleted {
		reason = "deleted, but " + reason
	}
	for i := 0; held.Report != nil && i < len(held.Report.Results); i++ {
		result := &held.Report.Results[i]
		reason += "; "
		if result.Path != nil {
			reason += result.Path.Format(held.Report.Prefixes) + ": "
		}
		reason += result.Message
	}
	return []string{held.Object, held.Table, reason}
}
