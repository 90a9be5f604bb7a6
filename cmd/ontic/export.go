package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func newExportCommand() *cobra.Command {
	var export client.Export
	cmd := &cobra.Command{
		Use:   "export --dataset NAME",
		Short: "Write a dataset or one of its graphs as RDF",
		Long: "Write a dataset or one of its graphs as RDF. A whole dataset comes without its ontology and\n" +
			"inferred triples, so that it can be loaded again.",
		Example: "  ontic export --dataset campus > campus.nq\n  ontic export --dataset campus --default --format turtle",
		Args:    cobra.NoArgs,
	}
	name := cmd.Flags().String("format", string(rdfio.NQuads), "`format`: turtle, trig, ntriples, nquads, rdfxml or jsonld")
	cmd.Flags().StringVar(&export.Graph, "graph", "", "only the graph with this `IRI`")
	cmd.Flags().BoolVar(&export.Default, "default", false, "only the default graph")
	cmd.Flags().StringVar(&export.AsOf, "as-of", "", "as of a `commit` ID or RFC 3339 time")
	cmd.MarkFlagsMutuallyExclusive("graph", "default")
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		format, err := rdfio.ParseFormat(*name)
		if err != nil {
			return err
		}
		export.Accept = format.MediaType()
		return printAnswer(cmd, "Exporting", func() (io.ReadCloser, error) { return d.Export(cmd.Context(), export) })
	})
}
