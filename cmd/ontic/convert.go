package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func newConvertCommand() *cobra.Command {
	var flags inputFlags
	var to string
	cmd := &cobra.Command{
		Use:     "convert FILE... --to FORMAT",
		Short:   "Rewrite RDF in another format",
		Example: "  ontic convert vocabulary.rdf --to turtle\n  ontic convert dump.nq.gz --to trig",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			format, err := rdfio.ParseFormat(to)
			if err != nil {
				return err
			}
			return convert(cmd.Context(), newInput(cmd, flags), paths, format, cmd.OutOrStdout())
		},
	}
	flags.registerSyntax(cmd)
	flags.contexts.registerForOutput(cmd)
	cmd.Flags().StringVar(&to, "to", "", "`format` of the output: turtle, trig, ntriples, nquads, rdfxml or jsonld")
	mustRequire(cmd, "to")
	return cmd
}

func convert(ctx context.Context, in *input, paths []string, format rdfio.Format, stdout io.Writer) error {
	sources, err := in.find(paths)
	if err != nil {
		return err
	}
	if len(sources) == 1 {
		sources[0].scope = "" // its labels can stay as written
	}
	if format == rdfio.JSONLD && in.flags.contexts.first != nil {
		quads, err := in.quads(sources)
		if err != nil {
			return err
		}
		return in.flags.contexts.writeCompacted(stdout, quads, nil)
	}
	if format != rdfio.NTriples && format != rdfio.NQuads {
		return convertSorted(ctx, in, sources, format, stdout)
	}
	p := in.startProgress("Converting", sources)
	defer p.stop()
	writer := rdfio.NewWriter(p.until(stdout), format, nil)
	if err := in.visit(sources, p, writer.Write); err != nil {
		return err
	}
	return writer.Close()
}

func convertSorted(ctx context.Context, in *input, sources []source, format rdfio.Format, stdout io.Writer) error {
	d := newSortedOutput(ctx, format, memory.Budget{})
	defer d.close()
	p := in.startProgress("Reading", sources)
	err := in.visit(sources, p, d.add)
	if p.stop(); err != nil {
		return err
	}
	return d.write(stdout, &in.prefixes)
}
