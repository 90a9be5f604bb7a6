package sparql

import (
	"io"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/results"
)

// Write writes the answer in a format: a results.Format for SELECT and ASK, an rdfio.Format for
// CONSTRUCT and DESCRIBE. Output is buffered, so an early error has written nothing. After a later
// one the document is left unfinished.
func (a *Answer) Write(w io.Writer, format string) error {
	if a.query.Form == algebra.Construct || a.query.Form == algebra.Describe {
		return a.writeTriples(w, rdfio.Format(format))
	}
	resultFormat := results.Format(format)
	if resultFormat.MediaType() == "" {
		return fault.New(fault.InvalidArguments, "SELECT and ASK cannot be written as %q; use one of %v", format, results.Formats())
	}
	if a.query.Form == algebra.Ask {
		value, err := a.Boolean()
		if err != nil {
			return err
		}
		return results.WriteBoolean(w, resultFormat, value)
	}
	var prefixes *rdf.Prefixes
	if resultFormat == results.Table {
		prefixes = a.displayPrefixes()
	}
	if resultFormat == results.CSV && a.options.ExactCSV {
		resultFormat = results.ExactCSV
	}
	return results.WriteRows(w, resultFormat, a.Variables(), a.Rows(), prefixes)
}

func (a *Answer) writeTriples(w io.Writer, format rdfio.Format) error {
	if !slices.Contains(rdfio.Formats(), format) {
		return fault.New(fault.InvalidArguments, "CONSTRUCT and DESCRIBE cannot be written as %q; use one of %v", format, rdfio.Formats())
	}
	var prefixes *rdf.Prefixes
	if format != rdfio.NTriples && format != rdfio.NQuads {
		prefixes = a.prefixes()
	}
	writer := rdfio.NewWriter(w, format, prefixes)
	for triple, err := range a.Triples() {
		if err == nil {
			err = writer.Write(triple)
		}
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

func (a *Answer) prefixes() *rdf.Prefixes {
	prefixes := new(rdf.Prefixes)
	for _, prefix := range a.query.Prefixes {
		prefixes.Set(prefix.Name, prefix.IRI)
	}
	return prefixes
}

// displayPrefixes returns the prefixes for text that is read by people and declares none.
func (a *Answer) displayPrefixes() *rdf.Prefixes {
	prefixes := a.prefixes()
	prefixes.Merge(a.options.Prefixes)
	return prefixes
}
