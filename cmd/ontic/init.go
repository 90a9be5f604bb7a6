package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/ontology"
)

func newInitCommand() *cobra.Command {
	var from []string
	cmd := &cobra.Command{
		Use:   "init [FOLDER] [--from DATA]...",
		Short: "Start an ontology package",
		Long: "Start an ontology package in a folder, by default the current one. No file is overwritten.\n\n" +
			"It holds a small example, or with --from a shape for each class in existing data.",
		Example: "  ontic init plant\n  ontic init plant --from building.ttl",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return runInit(cmd, append(args, ".")[0], from) },
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "`file` or folder of data to draft shapes from; repeats")
	return cmd
}

func runInit(cmd *cobra.Command, folder string, from []string) error {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	files, err := scaffold(cmd, filepath.Base(absolute), from)
	if err != nil {
		return err
	}
	paths, err := files.Write(folder)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), printable(strings.Join(paths, "\n")))
	next := "ontic check " + shellQuote(folder)
	for _, path := range from {
		next += " --data " + shellQuote(path)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Next:", printable(next))
	return nil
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
