package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/rdf"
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
	var contexts contextFlags
	contexts.registerForOutput(cmd)
	cmd.MarkFlagsMutuallyExclusive("graph", "default")
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		format, err := rdfio.ParseFormat(*name)
		if err != nil {
			return err
		}
		if contexts.first != nil {
			if cmd.Flags().Changed("format") && format != rdfio.JSONLD {
				return usageError(cmd, errors.New("--context applies only to --format jsonld"))
			}
			quads, err := await(cmd, "Exporting", func() ([]rdf.Quad, error) { return exportedQuads(cmd.Context(), d, export) })
			if err != nil {
				return err
			}
			return contexts.writeCompacted(cmd.OutOrStdout(), quads, installedContexts(cmd, d))
		}
		export.Accept = format.MediaType()
		return printAnswer(cmd, "Exporting", func() (io.ReadCloser, error) { return d.Export(cmd.Context(), export) })
	})
}

func exportedQuads(ctx context.Context, d *client.Dataset, export client.Export) ([]rdf.Quad, error) {
	export.Accept = rdfio.NQuads.MediaType()
	body, err := d.Export(ctx, export)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return rdfio.NewReader(body, rdfio.NQuads, rdfio.Options{Name: "the export"}).All()
}
