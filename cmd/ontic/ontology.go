package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func newOntologyCommand() *cobra.Command {
	return group("ontology", "List, show, compare and roll back a dataset's ontology versions",
		newOntologyListCommand(), newOntologyShowCommand(), newOntologyDiffCommand(), newOntologyRollbackCommand())
}

// parseVersions reads up to two version numbers. A missing one is 0, the installed version.
func parseVersions(args []string) (numbers [2]int, err error) {
	for i, arg := range args {
		if numbers[i], err = strconv.Atoi(arg); err != nil || numbers[i] < 1 {
			return numbers, fmt.Errorf("%q is not a version's number; 'ontic ontology list' shows them", arg)
		}
	}
	return numbers, nil
}

func newOntologyListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list --dataset NAME", Short: "List the versions; the last is installed", Args: cobra.NoArgs}
	request := func(d *client.Dataset, ctx context.Context) ([]dataset.OntologyVersion, error) {
		installed, err := d.Ontology(ctx)
		return installed.Versions, err
	}
	return onDataset(cmd, listing(cmd, request, "NUMBER NAME VERSION HASH TIME ACTOR COMMIT", func(v dataset.OntologyVersion) []string {
		return []string{strconv.Itoa(v.Number), v.Name, v.Version, shortHash(v.Hash), formatTime(v.Time), v.Actor, v.Commit}
	}))
}

func newOntologyShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show --dataset NAME [NUMBER]", Short: "Print a version's RDF, by default the installed one's", Args: cobra.MaximumNArgs(1)}
	name := cmd.Flags().String("format", string(rdfio.Turtle), "`format`: turtle, trig, ntriples, nquads, rdfxml or jsonld")
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		numbers, err := parseVersions(args)
		if err != nil {
			return err
		}
		format, err := rdfio.ParseFormat(*name)
		if err != nil {
			return err
		}
		return printAnswer(cmd, "Reading", func() (io.ReadCloser, error) { return d.OntologyRDF(cmd.Context(), numbers[0], format.MediaType()) })
	})
}

func newOntologyDiffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff --dataset NAME FROM [TO]", Short: "Compare two versions; TO defaults to the installed one", Args: cobra.RangeArgs(1, 2)}
	return onDataset(cmd, printing(cmd, func(d *client.Dataset, args []string) (*ontology.Diff, error) {
		numbers, err := parseVersions(args)
		if err != nil {
			return nil, err
		}
		return d.CompareOntologies(cmd.Context(), numbers[0], numbers[1])
	}, printDiff))
}

func newOntologyRollbackCommand() *cobra.Command {
	var flags installFlags
	cmd := &cobra.Command{Use: "rollback --dataset NAME NUMBER", Short: "Install an earlier version again, as the next one", Args: cobra.ExactArgs(1)}
	flags.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		numbers, err := parseVersions(args)
		if err != nil {
			return err
		}
		return flags.install(cmd, func(a client.Apply) (dataset.Applied, error) { return d.RollBack(cmd.Context(), numbers[0], a) })
	})
}
