package results

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

func readTSV(r io.Reader) (*Document, error) {
	data, err := readText(r)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errNoAnswer
	}
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	variables := strings.Fields(lines[0])
	if len(lines) == 1 && len(variables) == 1 && (variables[0] == "true" || variables[0] == "false") {
		return &Document{Boolean: new(variables[0] == "true")}, nil
	}
	for i, field := range variables {
		if field[0] != '?' && field[0] != '$' {
			return nil, fmt.Errorf("line 1: %q is not a variable", rdf.Excerpt(field))
		}
		variables[i] = field[1:]
	}
	document, _, err := newDocument(variables, len(lines)-1)
	if err != nil {
		return nil, err
	}
	for i, row := range document.Rows {
		if err := readTSVRow(row, strings.TrimSuffix(lines[i+1], "\r")); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+2, err)
		}
	}
	return document, nil
}

func readTSVRow(row []rdf.Term, line string) (err error) {
	if len(row) == 0 && line == "" {
		return nil
	}
	fields := strings.Split(line, "\t")
	if len(fields) != len(row) {
		return fmt.Errorf("%d fields for %d variables", len(fields), len(row))
	}
	for column, field := range fields {
		if field == "" {
			continue
		}
		cell := tsvCell{lex.NewSPARQL(field)}
		cell.Next()
		if row[column], err = cell.decode(0); err == nil && cell.Token.Kind != lex.EOF {
			err = errNotATerm
		}
		if err != nil {
			return fmt.Errorf("%q: %w", rdf.Excerpt(field), err)
		}
	}
	return nil
}

var errNotATerm = errors.New("not an RDF term")

// A tsvCell decodes the term that begins at the current token, and moves past it.
type tsvCell struct{ *lex.Lexer }

func (c tsvCell) decode(depth int) (rdf.Term, error) {
	token := c.Token
	c.Next()
	switch token.Kind {
	case lex.IRI:
		return rdf.IRI(token.Text), nil
	case lex.Blank:
		return rdf.Blank(token.Text), nil
	case lex.String:
		return c.literal(token.Text)
	case lex.Integer:
		return rdf.Typed(token.Text, vocab.XSDInteger), nil
	case lex.Decimal:
		return rdf.Typed(token.Text, vocab.XSDDecimal), nil
	case lex.Double:
		return rdf.Typed(token.Text, vocab.XSDDouble), nil
	case lex.OpenTriple:
		triple, err := decodeTriple(depth, c, c, c)
		if err == nil && c.Token.Kind != lex.CloseTriple {
			err = errNotATerm
		}
		c.Next()
		return triple, err
	}
	if token.IsWord("true") || token.IsWord("false") {
		return rdf.Typed(strings.ToLower(token.Text), vocab.XSDBoolean), nil
	}
	return rdf.Term{}, errNotATerm
}

func (c tsvCell) literal(lexical string) (rdf.Term, error) {
	switch token := c.Token; token.Kind {
	case lex.LangTag:
		c.Next()
		language, direction, _ := token.Language()
		return literal(lexical, "", language, direction)
	case lex.DoubleCaret:
		c.Next()
		datatype := c.Token
		if datatype.Kind != lex.IRI {
			return rdf.Term{}, errNotATerm
		}
		c.Next()
		return literal(lexical, datatype.Text, "", rdf.NoDirection)
	default:
		return rdf.String(lexical), nil
	}
}
