package rdfio

import (
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// WriteAll writes a whole document: sorted, without repeats, and in Turtle and TriG with blank
// nodes and lists nested. If the format cannot hold some quad, it writes nothing.
func WriteAll(sink io.Writer, format Format, quads []rdf.Quad, prefixes *rdf.Prefixes) error {
	for _, q := range quads {
		if err := format.Check(q); err != nil {
			return err
		}
	}
	quads = slices.Clone(quads)
	slices.SortFunc(quads, compareQuads)
	quads = slices.Compact(quads)
	if format == Turtle || format == TriG {
		return writeNested(sink, quads, usablePrefixes(prefixes))
	}
	writer := NewWriter(sink, format, prefixes)
	for _, q := range quads {
		if err := writer.Write(q); err != nil {
			return err
		}
	}
	return writer.Close()
}

func compareQuads(a, b rdf.Quad) int {
	switch {
	case a.G != b.G:
		return compareTerms(a.G, b.G)
	case a.S != b.S:
		return compareTerms(a.S, b.S)
	case a.P == b.P:
		return compareTerms(a.O, b.O)
	case a.P == vocab.RDFType:
		return -1
	case b.P == vocab.RDFType:
		return 1
	default:
		return compareTerms(a.P, b.P)
	}
}

// compareTerms puts blank nodes last.
func compareTerms(a, b rdf.Term) int {
	if a.IsBlank() != b.IsBlank() {
		if a.IsBlank() {
			return 1
		}
		return -1
	}
	return strings.Compare(a.Key(), b.Key())
}

// runs yields the stretches of quads that agree on one term.
func runs(quads []rdf.Quad, term func(rdf.Quad) rdf.Term) iter.Seq[[]rdf.Quad] {
	return func(yield func([]rdf.Quad) bool) {
		for start, end := 0, 1; start < len(quads); end++ {
			if end < len(quads) && term(quads[end]) == term(quads[start]) {
				continue
			}
			if !yield(quads[start:end]) {
				return
			}
			start = end
		}
	}
}

func graphOf(q rdf.Quad) rdf.Term     { return q.G }
func subjectOf(q rdf.Quad) rdf.Term   { return q.S }
func predicateOf(q rdf.Quad) rdf.Term { return q.P }
