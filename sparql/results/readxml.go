package results

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/onticdb/ontic/internal/xmltext"
	"github.com/onticdb/ontic/rdf"
)

type xmlDocument struct {
	XMLName   xml.Name `xml:"sparql"`
	Variables []struct {
		Name string `xml:"name,attr"`
	} `xml:"head>variable"`
	Results *struct {
		Rows []struct {
			Bindings []xmlTerm `xml:"binding"`
		} `xml:"result"`
	} `xml:"results"`
	Boolean *bool `xml:"boolean"`
}

// xmlTerm is an element that holds a term: a binding, or a part of a triple.
type xmlTerm struct {
	Name    string  `xml:"name,attr"`
	IRI     *string `xml:"uri"`
	Blank   *string `xml:"bnode"`
	Literal *struct {
		Text      string        `xml:",chardata"`
		Datatype  string        `xml:"datatype,attr"`
		Language  string        `xml:"lang,attr"`
		Direction rdf.Direction `xml:"dir,attr"`
	} `xml:"literal"`
	Triple *struct {
		Subject   xmlTerm `xml:"subject"`
		Predicate xmlTerm `xml:"predicate"`
		Object    xmlTerm `xml:"object"`
	} `xml:"triple"`
}

func readXML(r io.Reader) (*Document, error) {
	text, err := xmltext.Decode(r)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var encoded xmlDocument
	if err := decoder.Decode(&encoded); err != nil {
		return nil, err
	}
	if encoded.Boolean != nil {
		return &Document{Boolean: encoded.Boolean}, nil
	}
	if encoded.Results == nil {
		return nil, errNoAnswer
	}
	variables := make([]string, len(encoded.Variables))
	for i, variable := range encoded.Variables {
		variables[i] = variable.Name
	}
	document, columns, err := newDocument(variables, len(encoded.Results.Rows))
	if err != nil {
		return nil, err
	}
	for i, row := range encoded.Results.Rows {
		for _, binding := range row.Bindings {
			if err := columns.bind(document.Rows[i], binding.Name, &binding); err != nil {
				return nil, fmt.Errorf("row %d: %w", i+1, err)
			}
		}
	}
	return document, nil
}

func (t *xmlTerm) decode(depth int) (rdf.Term, error) {
	switch {
	case t.IRI != nil:
		return rdf.IRI(strings.TrimSpace(*t.IRI)), nil
	case t.Blank != nil:
		return rdf.Blank(strings.TrimSpace(*t.Blank)), nil
	case t.Literal != nil:
		return literal(t.Literal.Text, t.Literal.Datatype, t.Literal.Language, t.Literal.Direction)
	case t.Triple != nil:
		return decodeTriple(depth, &t.Triple.Subject, &t.Triple.Predicate, &t.Triple.Object)
	default:
		return rdf.Term{}, errors.New("a term is missing")
	}
}
