package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/wire"
)

func newWebhookCommand() *cobra.Command {
	status := &cobra.Command{Use: "status --dataset NAME", Short: "Show each webhook's lag, and the deliveries that fail", Args: cobra.NoArgs}
	discard := &cobra.Command{Use: "discard --dataset NAME WEBHOOK", Short: "Give up the events that a webhook has not taken", Args: cobra.ExactArgs(1)}
	return group("webhook", "Watch the deliveries of a dataset's events",
		onDataset(status, printing(status, func(d *client.Dataset, _ []string) ([]wire.WebhookStatus, error) {
			return d.Webhooks(status.Context())
		}, writeWebhooks)),
		onDataset(discard, printing(discard, func(d *client.Dataset, args []string) (wire.WebhookStatus, error) {
			return d.DiscardWebhook(discard.Context(), args[0])
		}, func(_ io.Writer, s wire.WebhookStatus) error {
			return printf(discard, "Discarded %d pending events, and %d unread ones\n", s.Pending, s.Unread)
		})))
}

func writeWebhooks(w io.Writer, webhooks []wire.WebhookStatus) error {
	err := printTable(w, "WEBHOOK STATE PENDING UNREAD LAG", webhooks, func(s wire.WebhookStatus) []string {
		lag := time.Duration(s.LagSeconds * float64(time.Second)).Round(time.Second)
		return []string{s.Name, string(s.State), strconv.Itoa(s.Pending), strconv.FormatUint(s.Unread, 10), lag.String()}
	})
	for _, s := range webhooks {
		if len(s.Failures) > 0 {
			fmt.Fprintf(w, "\nTried in vain for %s%s:\n", printable(s.Name), partOf(len(s.Failures), s.Pending))
			err = cmp.Or(err, printTable(w, "N ID TYPE TRIES PROBLEM", s.Failures, func(f wire.WebhookFailure) []string {
				return []string{strconv.FormatUint(f.Sequence, 10), f.ID, f.Type, strconv.Itoa(f.Tries), f.Problem}
			}))
		}
	}
	return err
}
