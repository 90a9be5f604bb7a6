package main

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/wire"
)

// followable gives a list --follow, which excludes a flag for paging. It returns the command's work: follow with
// that flag, and otherwise list.
func followable(cmd *cobra.Command, paging string, list func(*client.Dataset, []string) error, follow func(*client.Dataset) error,
) func(*client.Dataset, []string) error {
	following := cmd.Flags().Bool("follow", false, "go on to print each event as it happens; as JSON, one a line")
	cmd.MarkFlagsMutuallyExclusive("follow", paging)
	return func(d *client.Dataset, args []string) error {
		if *following {
			return follow(d)
		}
		return list(d, args)
	}
}

// printFeed prints some items, and then those of a feed for as long as it lasts. It waits out a server's absence.
func printFeed[T any](cmd *cobra.Command, items []T, feed iter.Seq2[wire.FeedEvent[T], error], headings string, row func(T) ([]string, error)) error {
	show := feedPrinter(cmd, headings, row)
	if err := show(items); err != nil {
		return err
	}
	lastWarning := ""
	for event, err := range feed {
		if failure, ok := errors.AsType[*client.Error](err); ok && failure.Retryable {
			if failure.Message != lastWarning {
				warn(cmd, failure.Message+"; trying again")
			}
			lastWarning = failure.Message
			continue
		}
		if err == nil {
			lastWarning, err = "", show([]T{event.Data})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// feedPrinter returns a function that prints more items: as lines of JSON, or as rows of one table.
func feedPrinter[T any](cmd *cobra.Command, headings string, row func(T) ([]string, error)) func([]T) error {
	if cmd.Flag("format").Value.String() == "json" {
		lines := json.NewEncoder(cmd.OutOrStdout())
		lines.SetEscapeHTML(false) // An audit event's hash is that of its exact text.
		return func(items []T) (err error) {
			for i := 0; err == nil && i < len(items); i++ {
				err = lines.Encode(items[i])
			}
			return err
		}
	}
	table := newTable(cmd.OutOrStdout(), headings)
	return func(items []T) error {
		if len(items) == 0 { // The headings wait for a row to be aligned with.
			return nil
		}
		for _, item := range items {
			cells, err := row(item)
			if err != nil {
				return err
			}
			table.add(cells)
		}
		return table.flush()
	}
}

func followAudit(cmd *cobra.Command, d *client.Dataset, filter actions.AuditFilter) error {
	first, err := d.AuditEvents(cmd.Context(), client.Poll{After: strconv.FormatUint(filter.After, 10)}, filter)
	if err != nil {
		return err
	}
	var entries []actions.Entry
	for _, event := range first.Events {
		entries = append(entries, event.Data)
	}
	return printFeed(cmd, entries, d.FollowAudit(cmd.Context(), first.Next, filter), eventHeadings, func(entry actions.Entry) ([]string, error) {
		event, err := entry.Decode()
		return eventRow(event), err
	})
}

// followRequests prints the latest requests, oldest first, and then each change. It takes its place in the feed
// before it lists them, so that no change falls between the two.
func followRequests(cmd *cobra.Command, d *client.Dataset, filter actions.RequestFilter) error {
	start, err := d.RequestEvents(cmd.Context(), client.Poll{After: wire.Now}, filter)
	if err != nil {
		return err
	}
	listed, err := d.Requests(cmd.Context(), filter)
	if err != nil {
		return err
	}
	if listed.NextCursor != "" {
		warn(cmd, "older requests are left out: list them without --follow")
	}
	var events []wire.RequestEvent
	for _, r := range slices.Backward(listed.Requests) {
		events = append(events, wire.RequestEvent{Time: r.Updated, State: r.State, Request: r})
	}
	feed := d.FollowRequests(cmd.Context(), start.Next, filter)
	return printFeed(cmd, events, feed, "ID STATE ACTION OBJECT ACTOR TIME EVENT", func(e wire.RequestEvent) ([]string, error) {
		return []string{e.Request.ID, string(e.State), e.Request.Action, e.Request.Object.ID, e.Request.Actor, formatTime(e.Time), string(e.Kind)}, nil
	})
}
