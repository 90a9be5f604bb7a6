// Package results writes and reads the answers of SELECT and ASK queries: the SPARQL 1.2 JSON, XML,
// CSV and TSV formats, and a table for terminals.
package results

import "github.com/onticdb/ontic/internal/fault"

// Format is a result format, by its name on the command line.
type Format string

// The formats.
const (
	JSON  Format = "json"
	XML   Format = "xml"
	CSV   Format = "csv"
	TSV   Format = "tsv"
	Table Format = "table"

	// ExactCSV is CSV without its guard against formulas, for programs. It is a variant, which has no
	// name on the command line.
	ExactCSV Format = "exact-csv"
)

// Formats lists the formats, with the best for programs first.
func Formats() []Format { return []Format{JSON, XML, TSV, CSV, Table} }

// MediaType returns the format's media type without parameters, or "" for an unknown format.
func (f Format) MediaType() string {
	switch f {
	case JSON:
		return "application/sparql-results+json"
	case XML:
		return "application/sparql-results+xml"
	case CSV, ExactCSV:
		return "text/csv"
	case TSV:
		return "text/tab-separated-values"
	case Table:
		return "text/plain"
	default:
		return ""
	}
}

// ForMediaType returns the format for a media type, given in lower case and without parameters.
func ForMediaType(mediaType string) (Format, bool) {
	switch mediaType {
	case "application/json":
		return JSON, true
	case "application/xml", "text/xml":
		return XML, true
	}
	for _, f := range Formats() {
		if f.MediaType() == mediaType {
			return f, true
		}
	}
	return "", false
}

func (f Format) unknown() error {
	return fault.New(fault.InvalidArguments, "%q is not a result format: use table, json, xml, csv or tsv", string(f))
}
