package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

func newHistoryRevertCommand() *cobra.Command {
	var revert client.Revert
	var out output
	cmd := &cobra.Command{
		Use:     "revert --dataset NAME COMMIT",
		Short:   "Undo one commit as a new validated commit, and keep later work",
		Example: "  ontic history revert --dataset campus 42 --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	out.register(cmd)
	registerDryRun(cmd, &revert.DryRun)
	cmd.Flags().BoolVar(&revert.SkipConflicts, "skip-conflicts", false, "where later commits have changed the same properties, keep those and undo the rest")
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		revert.Commit = args[0]
		reverted, err := await(cmd, "Reverting", func() (dataset.Reverted, error) { return d.Revert(cmd.Context(), revert) })
		if conflicts, ok := client.ConflictsOf(err); ok {
			printConflicts(cmd.ErrOrStderr(), "Conflict", conflicts)
		}
		if err != nil {
			return out.printRefused(cmd, err)
		} else if out.json {
			return printJSON(cmd, reverted)
		}
		printConflicts(cmd.ErrOrStderr(), "Kept", reverted.RevertConflicts)
		if reverted.Ontology != nil {
			printNotes(cmd.ErrOrStderr(), fmt.Sprintf("the ontology before that commit becomes version %d", reverted.Ontology.Number))
			printWidenings(cmd.ErrOrStderr(), reverted.Widens)
		}
		return out.printResult(cmd, reverted.Result)
	})
}

func printConflicts(w io.Writer, label string, conflicts wire.RevertConflicts) {
	for _, c := range conflicts.Listed {
		property := strings.TrimSpace(c.Subject + " " + c.Predicate + " " + c.Graph)
		fmt.Fprintf(w, "%s: %s, changed by commit %d\n", label, printable(property), c.Commit)
	}
	if more := conflicts.Count - len(conflicts.Listed); more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
}

func newHistoryApplyCommand() *cobra.Command {
	var dryRun bool
	var out output
	cmd := &cobra.Command{
		Use:     "apply --dataset NAME FILE",
		Short:   "Apply an RDF Patch as one validated commit",
		Example: "  ontic history diff --dataset staging 12 | ontic history apply --dataset campus -",
		Args:    cobra.ExactArgs(1),
	}
	out.register(cmd)
	registerDryRun(cmd, &dryRun)
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		stored, name := cmd.InOrStdin(), "standard input"
		if args[0] != stdinPath {
			file, err := os.Open(args[0])
			if err != nil {
				return withoutOperation(err)
			}
			defer file.Close()
			stored, name = file, args[0]
		}
		patch, err := rdfio.Decompress(name, stored)
		if err != nil {
			return err
		}
		defer patch.Close()
		result, err := await(cmd, "Applying", func() (dataset.Result, error) { return d.ApplyPatch(cmd.Context(), patch, dryRun) })
		if err != nil {
			return out.printRefused(cmd, (&queryText{file: name}).locate(err))
		}
		return out.printResult(cmd, result)
	})
}
