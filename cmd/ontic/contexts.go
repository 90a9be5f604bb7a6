package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/compact"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// contextFlags are the values of --context.
type contextFlags struct {
	copies map[string]string // by URL
	// first is what JSON-LD is written with, or nil.
	first *compact.Context
}

func (f *contextFlags) register(cmd *cobra.Command) {
	cmd.Flags().Func("context", "`URL=FILE`: a local copy of a JSON-LD context; repeats", func(value string) error {
		url, path := splitNamed(value)
		return f.add(url, path)
	})
}

// registerForOutput is for a command that writes JSON-LD, where either half is enough.
func (f *contextFlags) registerForOutput(cmd *cobra.Command) {
	const usage = "`URL=FILE`: a local copy of a JSON-LD context; repeats. JSON-LD is compacted with the first, which may be just a FILE to embed"
	cmd.Flags().Func("context", usage, func(value string) error {
		text, err := os.ReadFile(value)
		switch url, path := splitNamed(value); {
		case f.first != nil || err != nil && url != "":
			return f.add(url, path)
		case err == nil:
			f.first = &compact.Context{Document: strings.TrimPrefix(string(text), "\uFEFF")}
		case strings.Contains(value, "://"):
			f.first = &compact.Context{URL: value}
		default:
			return withoutOperation(err)
		}
		return nil
	})
}

func (f *contextFlags) add(url, path string) error {
	if !rdf.IsValidIRI(url) || path == "" {
		return errors.New("it must be the context's URL, = and a file")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return withoutOperation(err)
	} else if len(text) == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	if f.first == nil {
		f.first = &compact.Context{URL: url}
	}
	if f.copies == nil {
		f.copies = map[string]string{}
	}
	f.copies[url] = strings.TrimPrefix(string(text), "\uFEFF")
	return nil
}

func (f *contextFlags) contexts() rdfio.Contexts { return rdfio.ContextsOf(f.copies) }

// writeCompacted writes JSON-LD with the first context. Others may hold the copies that the flags lack.
func (f *contextFlags) writeCompacted(w io.Writer, quads []rdf.Quad, others rdfio.Contexts) error {
	context := *f.first
	context.Copies = f.contexts().Or(others)
	return compact.Write(w, quads, context)
}

// installedContexts returns those that a dataset's package keeps. It asks the server once for each.
func installedContexts(cmd *cobra.Command, d *client.Dataset) rdfio.Contexts {
	known := map[string]string{}
	return func(url string) (string, error) {
		if document, asked := known[url]; asked || strings.HasPrefix(url, "file:") {
			return document, nil
		}
		document, err := d.Context(cmd.Context(), url)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return "", err
		}
		known[url] = string(document)
		return known[url], nil
	}
}
