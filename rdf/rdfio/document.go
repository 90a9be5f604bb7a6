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
	quads = slices.Compact(sortedCopy(quads))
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

// sortedCopy is in the order of graph, subject, predicate and object. A subject's statements
// mostly stand together, so it orders those stretches, and then each subject's few statements.
func sortedCopy(quads []rdf.Quad) []rdf.Quad {
	var stretches [][]rdf.Quad
	for graph := range runs(quads, graphOf) {
		stretches = slices.AppendSeq(stretches, runs(graph, subjectOf))
	}
	slices.SortFunc(stretches, func(a, b []rdf.Quad) int {
		if a[0].G != b[0].G {
			return compareTerms(a[0].G, b[0].G)
		}
		return compareTerms(a[0].S, b[0].S)
	})
	quads = slices.Concat(stretches...)
	for graph := range runs(quads, graphOf) {
		for description := range runs(graph, subjectOf) {
			slices.SortFunc(description, compareProperties)
		}
	}
	return quads
}

func compareProperties(a, b rdf.Quad) int {
	switch {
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
