package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/validation/report"
)

// An output is the --format of a command that prints a record or a list.
type output struct{ json bool }

func (o *output) register(cmd *cobra.Command) { cmd.Flags().Var(o, "format", "text or json") }

func (o *output) Type() string { return "format" }

func (o *output) String() string {
	if o.json {
		return "json"
	}
	return "text"
}

func (o *output) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("it must be text or json")
	}
	o.json = name == "json"
	return nil
}

// printResult reports a write, with its warnings as diagnostics.
func (o *output) printResult(cmd *cobra.Command, result dataset.Result) error {
	if o.json {
		return printJSON(cmd, result)
	}
	if result.Report != nil {
		if err := result.Report.Write(cmd.ErrOrStderr(), report.Text); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), describeResult(result))
	return err
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func describeResult(result dataset.Result) string {
	if result.DryRun {
		return fmt.Sprintf("Dry run on commit %s: %d would be added, %d removed; nothing changed", result.Commit.ID, result.Added, result.Removed)
	}
	if !result.Changed {
		return "Nothing changed; the latest commit is " + result.Commit.ID
	}
	text := fmt.Sprintf("Commit %s: %d added, %d removed", result.Commit.ID, result.Added, result.Removed)
	if c := result.Commit; c.Kind != "" {
		text += fmt.Sprintf(" (%s, authority %s)", c.Kind, c.Authority)
	}
	return text
}
