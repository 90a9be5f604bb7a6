package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

const stdinPath = "-"

// inputFlags say how to read the RDF that a command names.
type inputFlags struct {
	from, base string
	maxErrors  uint
	contexts   contextFlags
}

func defaultInputFlags() inputFlags { return inputFlags{maxErrors: rdfio.DefaultMaxErrors} }

func (f *inputFlags) register(cmd *cobra.Command) {
	f.registerSyntax(cmd)
	f.contexts.register(cmd)
}

func (f *inputFlags) registerSyntax(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.from, "from", "", "`format` of the input: turtle, trig, ntriples, nquads, rdfxml or jsonld (default: by file name; trig for -)")
	cmd.Flags().StringVar(&f.base, "base", "", "base `IRI` of the input (default: each file's own URL)")
	f.registerMaxErrors(cmd)
}

func (f *inputFlags) registerMaxErrors(cmd *cobra.Command) {
	cmd.Flags().UintVar(&f.maxErrors, "max-errors", rdfio.DefaultMaxErrors, "`number` of syntax errors at which reading stops; 0 lists them all")
}

// A source is one RDF document named on the command line.
type source struct {
	path     string
	name     string // in messages
	location string // the file's URL, which identifies it; empty for standard input
	base     string
	format   rdfio.Format
	size     int64    // 0 if unknown
	scope    string   // keeps its blank nodes apart from those of other sources
	graph    rdf.Term // where its default graph goes
}

// An input finds and reads a command's sources. A file has the same blank nodes however often it
// is named, and shares none with another.
type input struct {
	cmd      *cobra.Command
	flags    inputFlags
	scopes   map[string]string // by location
	prefixes rdf.Prefixes      // of the sources read so far
	errors   rdfio.ErrorList
	// packaged, unless nil, has the JSON-LD contexts that a package keeps. Those of the flags come first.
	packaged rdfio.Contexts
	// note tells the user of a file that is passed over, once for each path in passedOver.
	note       func(string)
	passedOver map[string]bool
}

func newInput(cmd *cobra.Command, flags inputFlags) *input {
	return &input{
		cmd: cmd, flags: flags, scopes: map[string]string{}, errors: rdfio.ErrorList{Max: int(flags.maxErrors)},
		note: func(text string) { printNotes(cmd.ErrOrStderr(), text) }, passedOver: map[string]bool{},
	}
}

func printNotes(stderr io.Writer, notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(stderr, "note:", printable(note))
	}
}

// find turns files, folders and "-" into sources, without repeats, and names what it passes over.
func (in *input) find(paths []string) ([]source, error) {
	listing, err := rdfio.List(paths)
	for _, file := range listing.PassedOver {
		if !in.passedOver[file.Path] {
			in.passedOver[file.Path] = true
			in.note(file.String())
		}
	}
	if err != nil {
		return nil, err
	}
	var sources []source
	seen := map[string]bool{}
	for _, path := range listing.Files {
		s, err := in.describe(path)
		if err != nil {
			return nil, err
		}
		if in.scopes[s.location] == "" {
			in.scopes[s.location] = "f" + strconv.Itoa(len(in.scopes)+1)
		}
		s.scope = in.scopes[s.location]
		if !seen[s.location] {
			seen[s.location] = true
			sources = append(sources, s)
		}
	}
	return sources, nil
}

func (in *input) describe(path string) (s source, err error) {
	if path == stdinPath {
		// TriG also reads Turtle and N-Triples.
		s = source{path: path, name: "standard input", base: in.flags.base}
		s.format, err = rdfio.ParseFormat(cmp.Or(in.flags.from, string(rdfio.TriG)))
		return s, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return s, withoutOperation(err)
	}
	s = source{path: path, name: path, size: info.Size()}
	if s.location, err = rdfio.FileURL(path); err != nil {
		return s, err
	}
	s.base = cmp.Or(in.flags.base, s.location)
	if in.flags.from != "" {
		s.format, err = rdfio.ParseFormat(in.flags.from)
	} else {
		s.format, err = rdfio.FormatOfFile(path)
	}
	return s, err
}

// withoutOperation drops the name of the system call from a file's error.
func withoutOperation(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return errors.New(failure.Path + ": " + failure.Err.Error())
	}
	return err
}

// open returns a source's bytes as they are stored, and counts them as progress.
func (in *input) open(s source, p *progress) (io.ReadCloser, error) {
	stored := io.NopCloser(in.cmd.InOrStdin())
	if s.path != stdinPath {
		file, err := os.Open(s.path)
		if err != nil {
			return nil, withoutOperation(err)
		}
		stored = file
	}
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(stored, p), stored}, nil
}

func (in *input) startProgress(label string, sources []source) *progress {
	var total int64
	for _, s := range sources {
		total += s.size
	}
	return startProgress(in.cmd.ErrOrStderr(), label, total)
}

// parse calls read with a reader of one source, whose quads are borrowed.
func (in *input) parse(s source, p *progress, read func(*rdfio.Reader) error) error {
	stored, err := in.open(s, p)
	if err != nil {
		return err
	}
	defer stored.Close()
	content, err := rdfio.Decompress(s.path, stored)
	if err != nil {
		return err
	}
	defer content.Close()
	reader := rdfio.NewReader(content, s.format, rdfio.Options{
		Name: s.name, Base: s.base, BlankScope: s.scope, Reuse: true, Errors: &in.errors,
		LocalContexts: true, Contexts: in.flags.contexts.contexts().Or(in.packaged),
	})
	if err := read(reader); err != nil {
		return err
	}
	in.prefixes.Merge(reader.Prefixes())
	return nil
}

func (in *input) visit(sources []source, p *progress, visit func(rdf.Quad) error) error {
	return in.readAll(sources, func(s source) error {
		place := visit
		if !s.graph.IsZero() {
			place = func(q rdf.Quad) error {
				q.G = cmp.Or(q.G, s.graph)
				return visit(q)
			}
		}
		return in.parse(s, p, func(r *rdfio.Reader) error { return r.Each(place) })
	})
}

// readAll goes on after a source with syntax errors, so that its error lists those of all.
func (in *input) readAll(sources []source, read func(source) error) (failure error) {
	for _, s := range sources {
		err := read(s)
		if err != nil && !in.errors.Continues(err) {
			return err
		}
		failure = cmp.Or(err, failure)
	}
	return failure
}

// quads returns the quads of the sources, repeats included.
func (in *input) quads(sources []source) ([]rdf.Quad, error) {
	p := in.startProgress("Reading", sources)
	defer p.stop()
	var collector rdfio.Collector
	err := in.visit(sources, p, collector.Add)
	return collector.Quads(), err
}

// snapshot indexes, as a server would, what read adds to a load for each source. What does not fit in memory
// lies in temporary files until the process ends.
func (in *input) snapshot(sources []source, read func(source, *progress, *graph.Load) error) (*graph.Snapshot, error) {
	p := in.startProgress("Reading", sources)
	defer p.stop()
	load := graph.NewLoadWith(graph.LoadOptions{
		PartBytes: graph.PartBytes(0),
		Progress: func(phase graph.LoadPhase, done, total int64) {
			p.advance(wire.LoadProgress{Phase: string(phase), Done: done, Total: total})
		},
	})
	err := in.readAll(sources, func(s source) error { return read(s, p, load) })
	if err = cmp.Or(err, load.Close()); err != nil {
		return nil, err
	}
	return load.Build(in.cmd.Context())
}
