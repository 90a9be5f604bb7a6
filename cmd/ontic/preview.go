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
	for _, side := range []struct {
		op, sign string
		count    int
	}{{"remove", "-", p.Removed}, {"add", "+", p.Added}} {
		for _, c := range p.Sample {
			if c.Op == side.op {
				side.count--
				fmt.Fprintln(w, side.sign, printable(strings.TrimSpace(c.Subject+" "+c.Predicate+" "+c.Object+" "+c.Graph)))
			}
		}
		if side.count > 0 && len(p.Sample) > 0 {
			fmt.Fprintf(w, "%s and %d more\n", side.sign, side.count)
		}
	}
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
