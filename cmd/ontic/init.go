package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/ontology"
)

func newInitCommand() *cobra.Command {
	var from []string
	cmd := &cobra.Command{
		Use:   "init [FOLDER] [--from DATA|URL]...",
		Short: "Start an ontology package",
		Long: "Start an ontology package in a folder, by default the current one. No file is overwritten.\n\n" +
			"It holds a small example, or with --from a shape for each class in existing RDF. From a database\n" +
			"(postgres://…, mysql://… or sqlite:PATH), a CSV file or an Excel workbook, it holds the classes,\n" +
			"their shapes and the mapping.",
		Example: "  ontic init plant\n  ontic init plant --from building.ttl\n" +
			"  ontic init shop --from postgres://reader@localhost/shop\n  ontic init shop --from orders.csv",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runInit(cmd, append(args, ".")[0], from) },
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "`file` or folder of RDF to draft from, which repeats; or one table file or database URL")
	return cmd
}

func runInit(cmd *cobra.Command, folder string, from []string) error {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(from, isSource) {
		if len(from) > 1 {
			return errors.New("give --from once for a database or a table file; to draft from several files, make them the sheets of one workbook")
		}
		return initFromSource(cmd, folder, filepath.Base(absolute), from[0])
	}
	files, err := scaffold(cmd, filepath.Base(absolute), from)
	if err != nil {
		return err
	}
	if err := writeScaffold(cmd, files, folder); err != nil {
		return err
	}
	next := "ontic check " + shellQuote(folder)
	for _, path := range from {
		next += " --data " + shellQuote(path)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Next:", printable(next))
	return nil
}

func writeScaffold(cmd *cobra.Command, files ontology.Scaffold, folder string) error {
	paths, err := files.Write(folder)
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), printable(strings.Join(paths, "\n")))
	}
	return err
}

func scaffold(cmd *cobra.Command, name string, from []string) (ontology.Scaffold, error) {
	if len(from) == 0 {
		return ontology.Starter(name)
	}
	in := newInput(cmd, defaultInputFlags())
	sources, err := in.find(from)
	if err != nil {
		return nil, err
	}
	data, _, err := newDocumentCache(in).load(sources)
	if err != nil {
		return nil, err
	}
	return ontology.Draft(name, data, &in.prefixes)
}
