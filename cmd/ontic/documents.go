package main

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

// A documentCache reads the files of a validation. A file of shapes or vocabulary is kept in memory, so
// that it is read once even if it is also data.
type documentCache struct {
	*input
	documents map[string]*document // by location
	finder    imports.Finder
	notes     []string
}

type document struct {
	quads []rdf.Quad
	lines []int
}

func newDocumentCache(in *input) *documentCache {
	return &documentCache{input: in, documents: map[string]*document{}}
}

// eachLine visits the borrowed quads of a source with their lines.
func (l *documentCache) eachLine(s source, p *progress, visit func(q rdf.Quad, line int) error) error {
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

func (l *documentCache) keep(s source) ([]rdf.Quad, error) {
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
func (l *documentCache) load(sources []source) (*graph.Snapshot, *report.Locator, error) {
	locator := report.NewLocator()
	data, err := l.snapshot(sources, func(s source, p *progress, load *graph.Load) error {
		locator.Open(s.name)
		unremarked := l.documents[s.location] == nil
		return l.eachLine(s, p, func(q rdf.Quad, line int) error {
			// A pattern such as --shapes *.ttl makes data of every file but the first.
			if unremarked && (q.P == vocab.SHTargetClass || q.P == vocab.SHTargetNode || q.P == vocab.SHProperty) {
				unremarked = false
				l.notes = append(l.notes, s.name+" holds shapes but is read as data; to apply them, give it its own --shapes")
			}
			locator.Add(q, line)
			return load.Add(q)
		})
	})
	return data, locator, err
}

// withImports adds to sources the files that they import, directly or not, and returns the quads of
// all. An import is a file: IRI, or an ontology in one of the other named files or in a file beside
// the one that imports it.
func (l *documentCache) withImports(sources, named []source) ([]source, []rdf.Quad, error) {
	read := 0
	unread := func() (quads []rdf.Quad, err error) {
		err = l.readAll(sources[read:], func(s source) error {
			more, err := l.keep(s)
			quads = append(quads, more...)
			return err
		})
		read = len(sources)
		return quads, err
	}
	quads, err := imports.Resolve(unread, func(iri rdf.Term) (bool, error) {
		s, found := l.resolve(iri, sources, named)
		if found && !slices.ContainsFunc(sources, func(other source) bool { return other.location == s.location }) {
			sources = append(slices.Clip(sources), s)
			l.notes = append(l.notes, fmt.Sprintf("owl:imports %s is read from %s", iri, s.name))
		}
		return found, nil
	})
	return sources, quads, err
}

func (l *documentCache) resolve(iri rdf.Term, importers, named []source) (source, bool) {
	path, found := l.finder.Find(iri, filePaths(named), filePaths(importers))
	if !found {
		return source{}, false
	}
	sources, err := l.find([]string{path})
	if err != nil {
		l.notes = append(l.notes, err.Error())
		return source{}, false
	}
	return sources[0], true
}

func filePaths(sources []source) (paths []string) {
	for _, s := range sources {
		if s.path != stdinPath {
			paths = append(paths, s.path)
		}
	}
	return paths
}
