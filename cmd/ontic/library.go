package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// A library reads the files of a validation. A file of shapes or vocabulary is kept in memory, so
// that it is read once even if it is also data.
type library struct {
	*input
	documents map[string]*document // by location
	provided  map[string][]string  // by location: the ontologies in a file that was searched
	notes     []string
}

type document struct {
	quads []rdf.Quad
	lines []int
}

// maxSearchedBytes bounds a file that is read only to see whether it is an import.
const maxSearchedBytes = 16 << 20

func newLibrary(in *input) *library {
	return &library{input: in, documents: map[string]*document{}, provided: map[string][]string{}}
}

// eachLine visits the borrowed quads of a source with their lines.
func (l *library) eachLine(s source, p *progress, visit func(q rdf.Quad, line int) error) error {
	kept := l.documents[s.location]
	if kept == nil {
		return l.parse(s, p, func(r *rdfio.Reader) error {
			return r.Each(func(q rdf.Quad) error { return visit(q, r.Line()) })
		})
	}
	for i, q := range kept.quads {
		if err := visit(q, kept.lines[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *library) keep(s source) ([]rdf.Quad, error) {
	if kept := l.documents[s.location]; kept != nil {
		return kept.quads, nil
	}
	p := l.startProgress("Reading", []source{s})
	defer p.stop()
	kept := new(document)
	err := l.eachLine(s, p, func(q rdf.Quad, line int) error {
		kept.quads, kept.lines = append(kept.quads, q.Clone()), append(kept.lines, line)
		return nil
	})
	l.documents[s.location] = kept
	return kept.quads, err
}

// load reads the data graph.
func (l *library) load(sources []source) (*graph.Snapshot, *report.Locator, error) {
	p := l.startProgress("Reading", sources)
	defer p.stop()
	load, locator := graph.NewLoad(nil), report.NewLocator()
	var err error
	for i := 0; i < len(sources) && err == nil; i++ {
		locator.Open(sources[i].name)
		err = l.eachLine(sources[i], p, func(q rdf.Quad, line int) error {
			locator.Add(q, line)
			return load.Add(q)
		})
	}
	if err = cmp.Or(err, load.Close()); err != nil {
		return nil, nil, err
	}
	return load.Snapshot(), locator, nil
}

// withImports adds to sources the files that they import, directly or not, and returns the quads of
// all. An import is a file: IRI, or an ontology in one of the other named files or in a file beside
// the one that imports it.
func (l *library) withImports(sources, named []source) ([]source, []rdf.Quad, error) {
	var quads []rdf.Quad
	for read := 0; read < len(sources); {
		for _, s := range sources[read:] {
			more, err := l.keep(s)
			if err != nil {
				return nil, nil, err
			}
			quads = append(quads, more...)
		}
		read = len(sources)
		for _, missing := range shapes.MissingImports(quads) {
			s, found := l.resolve(missing, sources, named)
			if !found {
				continue
			}
			// The file answers for the import even if it declares no ontology.
			quads = append(quads, rdf.Quad{S: missing, P: vocab.RDFType, O: vocab.OWLOntology})
			if !slices.ContainsFunc(sources, func(other source) bool { return other.location == s.location }) {
				sources = append(slices.Clip(sources), s)
				l.notes = append(l.notes, fmt.Sprintf("owl:imports %s is read from %s", missing, s.name))
			}
		}
	}
	return sources, quads, nil
}

func (l *library) resolve(iri rdf.Term, importers, named []source) (source, bool) {
	if address, err := url.Parse(iri.Value()); err == nil && address.Scheme == "file" && address.Host == "" {
		path := filepath.FromSlash(address.Path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return source{}, false
		}
		found, err := l.find([]string{path})
		return append(found, source{})[0], err == nil
	}
	for _, s := range slices.Concat(named, l.neighbours(importers)) {
		if slices.Contains(l.ontologiesIn(s), shapes.OntologyName(iri)) {
			return s, true
		}
	}
	return source{}, false
}

// neighbours returns the RDF files in the folders of some sources.
func (l *library) neighbours(sources []source) []source {
	var found []source
	searched := map[string]bool{}
	for _, s := range sources {
		folder := filepath.Dir(s.path)
		if s.path == stdinPath || searched[folder] {
			continue
		}
		searched[folder] = true
		entries, _ := os.ReadDir(folder) // an import that cannot be found is reported as missing
		for _, entry := range entries {
			if _, err := rdfio.FormatOfFile(entry.Name()); err != nil || !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			if file, err := l.find([]string{filepath.Join(folder, entry.Name())}); err == nil && file[0].size <= maxSearchedBytes {
				found = append(found, file...)
			}
		}
	}
	return found
}

// ontologiesIn returns the ontologies that a file declares before any error in it. The error is
// reported if the file is then imported.
func (l *library) ontologiesIn(s source) []string {
	if names, searched := l.provided[s.location]; searched || s.path == stdinPath {
		return names
	}
	var names []string
	if reader, err := rdfio.OpenAs(s.path, s.format, rdfio.Options{Base: s.base, Reuse: true, MaxBytes: maxSearchedBytes}); err == nil {
		defer reader.Close()
		_ = reader.Each(func(q rdf.Quad) error {
			if name := shapes.ProvidedOntology(q); name != "" {
				names = append(names, strings.Clone(name))
			}
			return nil
		})
	}
	l.provided[s.location] = names
	return names
}
