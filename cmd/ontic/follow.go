package main

import (
	"encoding/json"
	"io"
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

// printFeed prints some items, and then those of a feed for as long as it lasts.
func printFeed[T any](cmd *cobra.Command, items []T, after string, next func(client.Poll) (wire.EventPage[T], error),
	headings string, table func(w io.Writer, headings string, items []T) error,
) error {
	lines := json.NewEncoder(cmd.OutOrStdout())
	lines.SetEscapeHTML(false)
	for {
		if cmd.Flag("format").Value.String() == "json" {
			for _, item := range items {
				if err := lines.Encode(item); err != nil {
					return err
				}
			}
		} else if len(items) > 0 {
			if err := table(cmd.OutOrStdout(), headings, items); err != nil {
				return err
			}
			headings = ""
		}
		page, err := next(client.Poll{After: after, Wait: followWait})
		if err != nil {
			return err
		}
		after, items = page.Next, items[:0]
		for _, event := range page.Events {
			items = append(items, event.Data)
		}
	}
}

func followAudit(cmd *cobra.Command, d *client.Dataset, filter actions.AuditFilter) error {
	after := ""
	if filter.After > 0 {
		after = strconv.FormatUint(filter.After, 10)
	}
	next := func(p client.Poll) (wire.EventPage[actions.Entry], error) {
		return d.AuditEvents(cmd.Context(), p, filter)
	}
	return printFeed(cmd, nil, after, next, eventHeadings, printEvents)
}

// followRequests prints the latest requests, oldest first, and then each change. It takes its place in the feed
// before it lists them, so that no change falls between the two.
func followRequests(cmd *cobra.Command, d *client.Dataset, filter actions.RequestFilter) error {
	next := func(p client.Poll) (wire.EventPage[wire.RequestEvent], error) {
		return d.RequestEvents(cmd.Context(), p, filter)
	}
	start, err := next(client.Poll{After: wire.Now})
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
	return printFeed(cmd, events, start.Next, next, "ID STATE ACTION OBJECT ACTOR TIME", printRequestEvents)
}

func printRequestEvents(w io.Writer, headings string, events []wire.RequestEvent) error {
	return printTable(w, headings, events, func(e wire.RequestEvent) []string {
		return []string{e.Request.ID, string(e.State), e.Request.Action, e.Request.Object.ID, e.Request.Actor, formatTime(e.Time)}
	})
}
