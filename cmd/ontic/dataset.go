package main

import (
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/service"
)

func newDatasetCommand() *cobra.Command {
	return group("dataset", "List, create, configure and drop datasets",
		newDatasetListCommand(), newDatasetShowCommand(), newDatasetCreateCommand(), newDatasetSetCommand(), newDatasetDropCommand())
}

func newDatasetListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the datasets", Args: cobra.NoArgs}
	return onServer(cmd, listing(cmd, (*client.Client).Datasets, "NAME QUADS ONTOLOGY COMMIT CHANGED", func(info dataset.Info) []string {
		if info.Failure != "" {
			return []string{info.Name, "damaged", "", "", ""}
		}
		ontology := ""
		if info.Ontology != nil {
			ontology = strconv.Itoa(info.Ontology.Number)
		}
		return []string{info.Name, strconv.Itoa(info.Quads), ontology, info.Commit.ID, formatTime(info.Commit.Time)}
	}))
}

func newDatasetShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a dataset's options, size and latest commit, as JSON", Args: cobra.ExactArgs(1)}
	return onServer(cmd, func(c *client.Client, args []string) error {
		info, err := c.Dataset(args[0]).Describe(cmd.Context())
		if err != nil {
			return err
		}
		return printJSON(cmd, info)
	})
}

func newDatasetCreateCommand() *cobra.Command {
	var flags optionFlags
	cmd := &cobra.Command{Use: "create NAME", Short: "Create an empty dataset", Args: cobra.ExactArgs(1)}
	flags.register(cmd.Flags())
	return onServer(cmd, func(c *client.Client, args []string) error {
		options, err := flags.over(dataset.Options{}, cmd.Flags())
		if err == nil {
			_, err = c.Dataset(args[0]).Create(cmd.Context(), options)
		}
		return err
	})
}

func newDatasetSetCommand() *cobra.Command {
	var flags optionFlags
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Change a dataset's options", Args: cobra.ExactArgs(1),
		Example: "  ontic dataset set catalogue --anonymous-read\n  ontic dataset set catalogue --anonymous-read=false",
	}
	flags.register(cmd.Flags())
	return onServer(cmd, func(c *client.Client, args []string) error {
		d := c.Dataset(args[0])
		info, err := d.Describe(cmd.Context())
		if err != nil {
			return err
		}
		options, err := flags.over(info.Options, cmd.Flags())
		if err == nil {
			_, err = d.SetOptions(cmd.Context(), options)
		}
		return err
	})
}

func newDatasetDropCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drop NAME", Short: "Delete a dataset and its history, for good", Args: cobra.ExactArgs(1)}
	return onServer(cmd, func(c *client.Client, args []string) error { return c.Dataset(args[0]).Drop(cmd.Context()) })
}

// optionFlags are a dataset's options as flags.
type optionFlags struct {
	given dataset.Options
	age   time.Duration
	size  string
}

func (f *optionFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.given.UnionDefaultGraph, "union-default-graph", true, "make the default graph the union of all graphs; with =false, of the unnamed graph and the inferred triples")
	flags.BoolVar(&f.given.StrictDefaultGraph, "strict-default-graph", false, "make the default graph the unnamed graph alone")
	flags.BoolVar(&f.given.AnonymousRead, "anonymous-read", false, "let anyone query the current data, without a token")
	flags.BoolVar(&f.given.ReportOnly, "report-only", false, "admit and track violations instead of refusing them")
	flags.IntVar(&f.given.History.Commits, "history-commits", 0, "most commits to keep in the history; -1 keeps none, 0 is the default")
	flags.DurationVar(&f.age, "history-age", 0, "how long to keep a commit, such as 72h")
	flags.StringVar(&f.size, "history-size", "", "most `size` of the history, such as 1GiB")
}

// over changes the options whose flags were given.
func (f *optionFlags) over(o dataset.Options, flags *pflag.FlagSet) (_ dataset.Options, err error) {
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "union-default-graph":
			o.UnionDefaultGraph, o.NoUnionDefaultGraph = f.given.UnionDefaultGraph, !f.given.UnionDefaultGraph
		case "strict-default-graph":
			o.StrictDefaultGraph = f.given.StrictDefaultGraph
		case "anonymous-read":
			o.AnonymousRead = f.given.AnonymousRead
		case "report-only":
			o.ReportOnly = f.given.ReportOnly
		case "history-commits":
			o.History.Commits = f.given.History.Commits
		case "history-age":
			o.History.Seconds = int64(math.Ceil(f.age.Seconds()))
		case "history-size":
			var size service.Size
			err = size.UnmarshalText([]byte(f.size))
			o.History.Bytes = int64(size)
		}
	})
	return o, err
}
