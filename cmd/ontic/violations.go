package main

import (
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/validation/report"
)

func newViolationsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "violations --dataset NAME",
		Short: "Print a dataset's current validation results; exit 1 on any violation",
		Args:  cobra.NoArgs,
	}
	name := cmd.Flags().String("format", string(report.Text), "`format`: text, turtle, json, sarif or junit")
	revalidate := cmd.Flags().Bool("revalidate", false, "validate in full instead of reading the tracked results")
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		format, err := report.ParseFormat(*name)
		if err != nil {
			return err
		}
		found, err := await(cmd, "Validating", func() (*report.Report, error) {
			if *revalidate {
				return d.Validate(cmd.Context())
			}
			return d.Violations(cmd.Context())
		})
		if err != nil {
			return err
		}
		if err := found.Write(cmd.OutOrStdout(), format); err != nil {
			return err
		}
		return verdictOf(found, report.Violation)
	})
}
