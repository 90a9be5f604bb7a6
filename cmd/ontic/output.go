package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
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

// print writes an answer as JSON, or else by text. If the answer is a refusal, the command then
// ends with errRefused.
func (o *output) print(cmd *cobra.Command, answer any, refused bool, text func(io.Writer) error) (err error) {
	if o.json {
		err = printJSON(cmd, answer)
	} else {
		err = text(cmd.OutOrStdout())
	}
	if err == nil && refused {
		return errRefused
	}
	return err
}

// printing gives a command --format, and returns its work: to make a request of a server or a
// dataset, and print the answer as JSON or by text.
func printing[C, T any](cmd *cobra.Command, request func(C, []string) (T, error), text func(io.Writer, T) error) func(C, []string) error {
	var out output
	out.register(cmd)
	return func(target C, args []string) error {
		answer, err := request(target, args)
		if err != nil {
			return err
		}
		return out.print(cmd, answer, false, func(w io.Writer) error { return text(w, answer) })
	}
}

// listing is printing for an answer that is a list, whose text is a table.
func listing[C, T any](cmd *cobra.Command, request func(C, context.Context) ([]T, error), headings string, row func(T) []string) func(C, []string) error {
	return printing(cmd,
		func(target C, _ []string) ([]T, error) { return request(target, cmd.Context()) },
		func(w io.Writer, items []T) error { return printTable(w, headings, items, row) })
}

// printf writes a command's result to standard output.
func printf(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format, args...)
	return err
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
	printSample(cmd.OutOrStdout(), wire.Preview{Added: result.Added, Removed: result.Removed, Sample: result.Sample})
	if result.Changed && result.Commit.Kind != "" {
		warn(cmd, "this write stays at the enclave, as only actions reach the core; see 'ontic enclave writes --help'")
	}
	return printf(cmd, "%s\n", describeResult(result))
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
