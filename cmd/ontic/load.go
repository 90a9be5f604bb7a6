package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

func newLoadCommand() *cobra.Command {
	var flags inputFlags
	var load client.Load
	var out output
	cmd := &cobra.Command{
		Use:     "load --dataset NAME FILE...",
		Short:   "Load files as one validated commit, creating the dataset if needed",
		Example: "  ontic load --dataset campus buildings/ sensors.nt.gz",
		Args:    cobra.MinimumNArgs(1),
	}
	flags.register(cmd)
	out.register(cmd)
	registerDryRun(cmd, &load.DryRun)
	registerNonEmpty(cmd, &load.Graph, "graph", "`IRI` of the graph that takes the triples (default: the default graph)")
	cmd.Flags().BoolVar(&load.Replace, "replace", false, "remove the other triples of each graph that the files put a triple in")
	return onDataset(cmd, func(d *client.Dataset, paths []string) error {
		in := newInput(cmd, flags)
		in.packaged = installedContexts(cmd, d)
		sources, err := in.find(paths)
		if err != nil {
			return err
		}
		if err := checkNoPackage(paths); err != nil {
			return err
		}
		load.MaxErrors = int(min(cmp.Or(flags.maxErrors, wire.MostListedErrors), wire.MostListedErrors))
		p := in.startProgress("Loading", sources)
		for _, s := range sources {
			load.Documents = append(load.Documents, in.document(s, p))
		}
		load.Progress = p.advance
		result, err := d.Load(cmd.Context(), load)
		p.stop()
		if err != nil {
			return out.printRefused(cmd, err)
		}
		return out.printResult(cmd, result)
	})
}

// checkNoPackage keeps a package's data from being loaded without the shapes and policy beside it.
func checkNoPackage(paths []string) error {
	for _, path := range paths {
		entries, _ := os.ReadDir(path) // a file has none
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return ontology.IsManifest(entry.Name()) }) {
			return fmt.Errorf("%s is an ontology package: install its shapes and policy with 'ontic apply', then load its data files", path)
		}
	}
	return nil
}

// document sends a source's bytes as they are. JSON-LD is read here and sent as TriG, because its
// contexts may be files that only this machine has.
func (in *input) document(s source, p *progress) client.Document {
	if s.format == rdfio.JSONLD {
		s.scope = "" // the server keeps each document's blank nodes apart
		return client.Document{Name: s.name + ".trig", MediaType: rdfio.TriG.MediaType(), Write: func(w io.Writer) error {
			return in.parse(s, p, func(r *rdfio.Reader) error { return rewrite(r, w, rdfio.TriG) })
		}}
	}
	return client.Document{Name: s.name, MediaType: s.format.MediaType(), Base: s.base, Write: func(w io.Writer) error {
		stored, err := in.open(s, p)
		if err != nil {
			return err
		}
		defer stored.Close()
		_, err = io.CopyBuffer(w, stored, make([]byte, min(cmp.Or(s.size, client.WriteBytes), client.WriteBytes)))
		return err
	}}
}

func rewrite(r *rdfio.Reader, w io.Writer, format rdfio.Format) error {
	writer := rdfio.NewWriter(w, format, r.Prefixes())
	if err := r.Each(writer.Write); err != nil {
		return err
	}
	return writer.Close()
}
