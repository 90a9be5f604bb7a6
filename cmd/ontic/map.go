package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
)

const databaseVariable = "ONTIC_DATABASE"

func newMapCommand() *cobra.Command {
	var url, to, base string
	cmd := &cobra.Command{
		Use:   "map MAPPING [--database URL] --to FORMAT",
		Short: "Turn databases and files into RDF by an R2RML or RML mapping",
		Example: "  ontic map orders.ttl --to turtle\n" +
			"  ontic map shop.ttl --database postgres://reader@localhost/shop --to ntriples",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			format, err := rdfio.ParseFormat(to)
			if err != nil {
				return err
			}
			m, err := readMapping(cmd, args[0], base)
			if err != nil {
				return err
			}
			from := mapping.RelativeTo(filepath.Dir(args[0]))
			defer from.Close()
			if from.Database, err = connectFor(cmd.Context(), m, cmp.Or(url, os.Getenv(databaseVariable))); err != nil {
				return err
			}
			err = writeMapped(cmd, m, from, format)
			if _, badRow := errors.AsType[*mapping.DataError](err); badRow {
				printError(cmd.ErrOrStderr(), err)
				return errRefused
			}
			return err
		},
	}
	cmd.Flags().StringVar(&url, "database", "", "`URL` of the database: postgres://…, mysql://… or sqlite:PATH (default $"+databaseVariable+")")
	cmd.Flags().StringVar(&to, "to", "", "`format` of the output: turtle, trig, ntriples, nquads, rdfxml or jsonld")
	cmd.Flags().StringVar(&base, "base", "", "`IRI` to put before generated IRIs that are relative (default: the mapping's @base)")
	mustRequire(cmd, "to")
	return cmd
}

func readMapping(cmd *cobra.Command, path, base string) (m *mapping.Mapping, err error) {
	if base != "" && !rdf.IsValidIRI(base) {
		return nil, fmt.Errorf("the base %q is not an absolute IRI", base)
	}
	flags := defaultInputFlags()
	if _, err := rdfio.FormatOfFile(path); err != nil {
		flags.from = string(rdfio.Turtle) // mappings are often named .r2rml or .rml
	}
	in := newInput(cmd, flags)
	document, err := in.describe(path)
	if err != nil {
		return nil, err
	}
	if path == stdinPath {
		// It needs a base for names such as <#Orders>, and its files are found from here too.
		if document.base, err = rdfio.FileURL(path); err != nil {
			return nil, err
		}
	}
	err = in.parse(document, silentProgress(), func(reader *rdfio.Reader) (err error) {
		m, err = mapping.Read(document.name, reader)
		return err
	})
	if err == nil {
		m.Base = cmp.Or(base, m.Base)
	}
	return m, err
}

// connectFor returns nil if the mapping reads only files.
func connectFor(ctx context.Context, m *mapping.Mapping, url string) (*database.Snapshot, error) {
	i := slices.IndexFunc(m.Sources, func(s *mapping.LogicalSource) bool { return s.Format == mapping.SQL })
	if i < 0 {
		return nil, nil
	}
	if url == "" {
		return nil, fmt.Errorf("the mapping reads %s; name its database with --database", m.Sources[i])
	}
	address, err := database.Parse(url)
	if err != nil {
		return nil, err
	}
	return address.Snapshot(ctx)
}

func writeMapped(cmd *cobra.Command, m *mapping.Mapping, from mapping.Source, format rdfio.Format) error {
	var warnings []string
	defer func() { printNotes(cmd.ErrOrStderr(), warnings...) }()
	p := startProgress(cmd.ErrOrStderr(), "Mapping", 0)
	defer p.stop()
	run := func(visit func(rdf.Quad) error) error {
		pool := slab.NewPool(nil, memory.Available()/3)
		defer pool.Close()
		return m.RunDistinct(cmd.Context(), from, visit, mapping.InPool(pool), mapping.OnWarning(func(text string) { warnings = append(warnings, text) }))
	}
	stdout := p.until(cmd.OutOrStdout())
	if format != rdfio.NTriples && format != rdfio.NQuads {
		d := newSortedOutput(cmd.Context(), format, memory.Budget{})
		defer d.close()
		if err := run(d.add); err != nil {
			return err
		}
		return d.write(stdout, m.DataPrefixes())
	}
	held := &heldOutput{sink: stdout}
	writer := rdfio.NewWriter(held, format, nil)
	if err := run(writer.Write); err != nil {
		held.abandon()
		return err
	}
	return cmp.Or(writer.Close(), held.release())
}

// heldBytes is how much output is kept back in case the run fails.
const heldBytes = 8 << 20

// A heldOutput keeps a failed run from looking complete, as any whole lines of N-Triples would. A short
// output is not written at all, and a long one ends in a line that no parser accepts.
type heldOutput struct {
	sink     io.Writer
	held     []byte
	released bool
}

func (o *heldOutput) Write(lines []byte) (int, error) {
	if o.released {
		return o.sink.Write(lines)
	}
	if o.held = append(o.held, lines...); len(o.held) < heldBytes {
		return len(lines), nil
	}
	return len(lines), o.release()
}

func (o *heldOutput) release() error {
	_, err := o.sink.Write(o.held)
	o.held, o.released = nil, true
	return err
}

func (o *heldOutput) abandon() {
	if o.released {
		fmt.Fprintln(o.sink, "INCOMPLETE: ontic map failed here")
	}
}
