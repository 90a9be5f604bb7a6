package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// printSample writes the removals and then the additions of a preview, as far as its sample has them.
func printSample(w io.Writer, p wire.Preview) {
	if p.Sample == nil {
		return
	}
	side := func(sign string, sample []wire.QuadChange, count int) {
		for _, c := range sample {
			fmt.Fprintln(w, sign, printable(strings.TrimSpace(c.Subject+" "+c.Predicate+" "+c.Object+" "+c.Graph)))
		}
		if count > len(sample) {
			fmt.Fprintf(w, "%s and %d more\n", sign, count-len(sample))
		}
	}
	side("-", p.Sample.Removed, p.Removed)
	side("+", p.Sample.Added, p.Added)
}

// printRefused shows what a dry run that was refused would have changed, and returns its error.
func (o *output) printRefused(cmd *cobra.Command, refusal error) error {
	preview, ok := client.PreviewOf(refusal)
	if !ok {
		return refusal
	} else if o.json {
		found, _ := client.Report(refusal)
		return cmp.Or(printJSON(cmd, struct {
			DryRun      bool `json:"dryRun"`
			WouldRefuse bool `json:"wouldRefuse"`
			*wire.Preview
			Report *report.Report `json:"report,omitempty"`
		}{true, true, preview, found}), refusal)
	}
	printSample(cmd.OutOrStdout(), *preview)
	return cmp.Or(printf(cmd, "Dry run: %d would be added, %d removed, but the write would be refused\n", preview.Added, preview.Removed), refusal)
}
