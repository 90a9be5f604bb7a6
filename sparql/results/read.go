package results

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// maxTripleDepth bounds the nesting of triple terms in a document that is read.
const maxTripleDepth = 256

var errTooDeep = fmt.Errorf("a triple term is nested more than %d levels deep", maxTripleDepth)

// Document is the whole answer of a SELECT or an ASK.
type Document struct {
	Variables []string
	Rows      [][]rdf.Term // one term for each variable, zero if unbound
	Boolean   *bool        // nil for a SELECT
}

// All yields the rows in the form that WriteRows takes.
func (d *Document) All() iter.Seq2[[]rdf.Term, error] {
	return func(yield func([]rdf.Term, error) bool) {
		for _, row := range d.Rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Read reads a JSON, XML or TSV document to its end; the caller bounds its size. IRIs and blank node
// labels come back as written, so rename the blank nodes before mixing them with others.
func Read(r io.Reader, f Format) (*Document, error) {
	var read func(io.Reader) (*Document, error)
	switch f {
	case JSON:
		read = readJSON
	case XML:
		read = readXML
	case TSV:
		read = readTSV
	default:
		return nil, fault.New(fault.InvalidArguments, "%q results cannot be read back as terms: use json, xml or tsv", string(f))
	}
	document, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("reading %s results: %w", f, err)
	}
	return document, nil
}

func readText(r io.Reader) ([]byte, error) {
	return io.ReadAll(transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)))
}

// maxCells bounds rows times variables. A small document could otherwise declare many variables and
// many empty rows, and need memory for their product.
const maxCells = 1 << 26

// newDocument returns a document of unbound rows, and the column of each variable.
func newDocument(variables []string, rows int) (*Document, columns, error) {
	width := len(variables)
	if rows*width > maxCells {
		return nil, nil, fmt.Errorf("%d rows of %d variables are more than %d values", rows, width, maxCells)
	}
	byName := make(columns, width)
	for column, name := range variables {
		if _, repeated := byName[name]; repeated {
			return nil, nil, fmt.Errorf("the variable %q is declared twice", name)
		}
		byName[name] = column
	}
	document := &Document{Variables: variables, Rows: make([][]rdf.Term, rows)}
	cells := make([]rdf.Term, rows*width)
	for i := range document.Rows {
		document.Rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return document, byName, nil
}

type columns map[string]int

// An encodedTerm is a term as a JSON or an XML document has it.
type encodedTerm interface {
	decode(depth int) (rdf.Term, error)
}

func (c columns) bind(row []rdf.Term, name string, encoded encodedTerm) (err error) {
	column, declared := c[name]
	if !declared {
		return fmt.Errorf("the variable %q is not in the head", name)
	}
	row[column], err = encoded.decode(0)
	return err
}

func literal(lexical, datatype, language string, direction rdf.Direction) (rdf.Term, error) {
	switch {
	case language == "" && datatype == "":
		return rdf.String(lexical), nil
	case language == "":
		return rdf.Typed(lexical, rdf.IRI(datatype)), nil
	case !rdf.IsValidLanguage(language):
		return rdf.Term{}, fmt.Errorf("%q is not a language tag", language)
	case direction != rdf.NoDirection && direction != rdf.LeftToRight && direction != rdf.RightToLeft:
		return rdf.Term{}, fmt.Errorf("%q is not a base direction", direction)
	default:
		return rdf.LangString(lexical, language, direction), nil
	}
}

func decodeTriple(depth int, encoded ...encodedTerm) (rdf.Term, error) {
	if depth == maxTripleDepth {
		return rdf.Term{}, errTooDeep
	}
	var parts [3]rdf.Term
	for i := range parts {
		var err error
		if parts[i], err = encoded[i].decode(depth + 1); err != nil {
			return rdf.Term{}, err
		}
	}
	if !parts[0].IsIRI() && !parts[0].IsBlank() || !parts[1].IsIRI() {
		return rdf.Term{}, errors.New("a triple term needs an IRI or a blank node as subject, and an IRI as predicate")
	}
	return rdf.TripleTerm(parts[0], parts[1], parts[2]), nil
}

var errNoAnswer = errors.New("the document has neither results nor a boolean")
