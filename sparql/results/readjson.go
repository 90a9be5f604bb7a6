package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/onticdb/ontic/rdf"
)

type jsonDocument struct {
	Head struct {
		Vars []string `json:"vars"`
	} `json:"head"`
	Results *struct {
		Bindings []map[string]*jsonTerm `json:"bindings"`
	} `json:"results"`
	Boolean *bool `json:"boolean"`
}

type jsonTerm struct {
	Type      string        `json:"type"`
	Value     any           `json:"value"` // a string, or the object of a triple term
	Datatype  string        `json:"datatype"`
	Language  string        `json:"xml:lang"`
	Direction rdf.Direction `json:"its:dir"`
}

func readJSON(r io.Reader) (*Document, error) {
	data, err := readText(r)
	if err != nil {
		return nil, err
	}
	var encoded jsonDocument
	if err := json.Unmarshal(data, &encoded); err != nil {
		return nil, err
	}
	if encoded.Boolean != nil {
		return &Document{Boolean: encoded.Boolean}, nil
	}
	if encoded.Results == nil {
		return nil, errNoAnswer
	}
	document, columns, err := newDocument(encoded.Head.Vars, len(encoded.Results.Bindings))
	if err != nil {
		return nil, err
	}
	for i, bindings := range encoded.Results.Bindings {
		for name, term := range bindings {
			if err := columns.bind(document.Rows[i], name, term); err != nil {
				return nil, fmt.Errorf("row %d: %w", i+1, err)
			}
		}
	}
	return document, nil
}

func (t *jsonTerm) decode(depth int) (rdf.Term, error) {
	if t == nil {
		return rdf.Term{}, errors.New("a term is missing")
	}
	if t.Type == "triple" {
		parts, _ := t.Value.(map[string]any)
		return decodeTriple(depth, nestedTerm(parts["subject"]), nestedTerm(parts["predicate"]), nestedTerm(parts["object"]))
	}
	value, ok := t.Value.(string)
	if !ok {
		return rdf.Term{}, errors.New("a term's value must be a string")
	}
	switch t.Type {
	case "uri":
		return rdf.IRI(value), nil
	case "bnode":
		return rdf.Blank(value), nil
	case "literal", "typed-literal": // the second is from the 2007 note, and Virtuoso sends it
		return literal(value, t.Datatype, t.Language, t.Direction)
	default:
		return rdf.Term{}, fmt.Errorf("%q is not a type of term", t.Type)
	}
}

// nestedTerm converts a part of a triple term. Unmarshalling each level's text again would take time
// in proportion to the size times the depth.
func nestedTerm(decoded any) *jsonTerm {
	fields, ok := decoded.(map[string]any)
	if !ok {
		return nil
	}
	text := func(name string) string {
		value, _ := fields[name].(string)
		return value
	}
	return &jsonTerm{text("type"), fields["value"], text("datatype"), text("xml:lang"), rdf.Direction(text("its:dir"))}
}
