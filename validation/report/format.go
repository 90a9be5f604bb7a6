package report

import (
	"bufio"
	"io"

	"github.com/onticdb/ontic/internal/fault"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text   Format = "text"
	Turtle Format = "turtle" // the standard RDF report
	JSON   Format = "json"
	SARIF  Format = "sarif"
	JUnit  Format = "junit"
)

// ParseFormat returns the format with a name.
func ParseFormat(name string) (Format, error) {
	if format := Format(name); format.MediaType() != "" {
		return format, nil
	}
	return "", unknownFormat(name)
}

func unknownFormat(name string) error {
	return fault.New(fault.InvalidArguments, "unknown report format %q: use text, turtle, json, sarif or junit", name)
}

// MediaType returns the format's media type, without parameters.
func (f Format) MediaType() string {
	switch f {
	case Text:
		return "text/plain"
	case Turtle:
		return "text/turtle"
	case JSON:
		return "application/json"
	case SARIF:
		return "application/sarif+json"
	case JUnit:
		return "application/xml"
	default:
		return ""
	}
}

// Write writes the report. In JUnit, violations are the failures.
func (r *Report) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		buffered := bufio.NewWriter(w)
		r.writeText(buffered)
		return buffered.Flush()
	case Turtle:
		return r.writeTurtle(w)
	case JSON:
		return writeJSON(w, r.toJSON())
	case SARIF:
		return writeJSON(w, r.toSARIF())
	case JUnit:
		return r.WriteJUnit(w, Violation)
	default:
		return unknownFormat(string(format))
	}
}
