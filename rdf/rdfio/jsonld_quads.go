package rdfio

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A jsonldGraph turns expanded JSON-LD into the quads of one graph (JSON-LD 1.1 API, section 8).
// Where that algorithm would drop a statement for an ill-formed IRI or tag, this gives an error.
type jsonldGraph struct {
	*Reader
	name rdf.Term
}

func (g jsonldGraph) emit(subject, predicate, object rdf.Term) error {
	return g.deliver(rdf.Quad{S: subject, P: predicate, O: object, G: g.name})
}

func (g jsonldGraph) nodes(items any) error {
	return g.eachObject(items, func(rdf.Term) error { return nil })
}

// eachObject emits what lies inside each item of an array, and visits the item's term.
func (g jsonldGraph) eachObject(items any, visit func(rdf.Term) error) error {
	array, isArray := items.([]any)
	if !isArray && items != nil {
		array = []any{items}
	}
	for _, item := range array {
		object, err := g.object(item)
		if err != nil {
			return err
		}
		if err := visit(object); err != nil {
			return err
		}
	}
	return nil
}

func (g jsonldGraph) object(item any) (rdf.Term, error) {
	entries, isObject := item.(map[string]any)
	if !isObject {
		return g.identifier(item) // a member of @type
	}
	if _, isValue := entries["@value"]; isValue {
		return jsonldLiteral(entries)
	}
	items, isList := entries["@list"]
	if !isList {
		return g.node(entries)
	}
	list := listBuilder{blanks: &g.blanks, emit: g.emit}
	if err := g.eachObject(items, list.add); err != nil {
		return rdf.Term{}, err
	}
	return list.finish()
}

func (g jsonldGraph) node(entries map[string]any) (subject rdf.Term, err error) {
	if id := entries["@id"]; id == nil {
		subject = g.blanks.fresh()
	} else if subject, err = g.identifier(id); err != nil {
		return subject, err
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		switch value := entries[key]; {
		case key == "@type":
			err = g.property(subject, vocab.RDFType.Value(), value, false)
		case key == "@graph":
			err = jsonldGraph{g.Reader, subject}.nodes(value)
		case key == "@included":
			err = g.nodes(value)
		case key == "@reverse":
			err = g.reverseProperties(subject, value)
		case !strings.HasPrefix(key, "@"):
			err = g.property(subject, key, value, false)
		}
		if err != nil {
			break
		}
	}
	return subject, err
}

func (g jsonldGraph) reverseProperties(subject rdf.Term, value any) error {
	entries, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := g.property(subject, key, entries[key], true); err != nil {
			return err
		}
	}
	return nil
}

func (g jsonldGraph) property(node rdf.Term, iri string, values any, reverse bool) error {
	predicate, err := jsonldIRI(iri)
	if err != nil {
		return err
	}
	return g.eachObject(values, func(other rdf.Term) error {
		if !reverse {
			return g.emit(node, predicate, other)
		}
		if other.IsLiteral() {
			return position{}.errorf(iri, "a reverse property cannot have a literal")
		}
		return g.emit(other, predicate, node)
	})
}

func (g jsonldGraph) identifier(id any) (rdf.Term, error) {
	text, _ := id.(string)
	if label, isBlank := strings.CutPrefix(text, "_:"); isBlank {
		return g.blanks.labelled(label), nil
	}
	return jsonldIRI(text)
}

func jsonldIRI(iri string) (rdf.Term, error) {
	if !rdf.IsAbsoluteIRI(iri) {
		return rdf.Term{}, position{}.errorf(iri, noBase)
	}
	if !rdf.IsValidIRI(iri) {
		return rdf.Term{}, position{}.errorf(iri, badIRI)
	}
	return rdf.IRI(iri), nil
}

func jsonldLiteral(entries map[string]any) (literal rdf.Term, err error) {
	var datatype rdf.Term
	if iri, typed := entries["@type"].(string); iri == "@json" {
		return jsonLiteral(entries["@value"])
	} else if typed {
		if datatype, err = jsonldIRI(iri); err != nil {
			return literal, err
		}
	}
	if needsLanguage(datatype) {
		return literal, position{}.errorf(datatype.Value(), taggedDatatype)
	}
	switch value := entries["@value"].(type) {
	case bool:
		return typedOr(strconv.FormatBool(value), datatype, vocab.XSDBoolean), nil
	case json.Number:
		return numberLiteral(value, datatype)
	case string:
		language, tagged := entries["@language"].(string)
		if !tagged {
			return typedOr(value, datatype, vocab.XSDString), nil
		}
		direction, _ := entries["@direction"].(string)
		if !rdf.IsValidLanguage(language) || !rdf.Direction(direction).IsValid() {
			return literal, position{}.errorf(language, badLanguage)
		}
		return rdf.LangString(value, language, rdf.Direction(direction)), nil
	default:
		return literal, position{}.errorf("@value", "a value must be a string, a number or a boolean")
	}
}

func typedOr(lexical string, datatype, fallback rdf.Term) rdf.Term {
	if datatype.IsZero() {
		datatype = fallback
	}
	return rdf.Typed(lexical, datatype)
}

// numberLiteral follows section 8.6, keeping every digit of a number written as an integer.
func numberLiteral(number json.Number, datatype rdf.Term) (rdf.Term, error) {
	value, err := number.Float64()
	if err != nil {
		return rdf.Term{}, position{}.errorf(number.String(), "the number is out of range")
	}
	if datatype != vocab.XSDDouble && value == math.Trunc(value) && math.Abs(value) < 1e21 {
		digits := number.String()
		if value == 0 {
			digits = "0"
		} else if strings.ContainsAny(digits, ".eE") {
			digits = strconv.FormatFloat(value, 'f', 0, 64)
		}
		return typedOr(digits, datatype, vocab.XSDInteger), nil
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'E', -1, 64), "E")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	power, err := strconv.Atoi(exponent)
	return typedOr(mantissa+"E"+strconv.Itoa(power), datatype, vocab.XSDDouble), err
}

// jsonLiteral has json-gold canonicalise a value (RFC 8785). It does that only for an object, and
// only while making a quad, and reports a failure in place of the text.
func jsonLiteral(value any) (rdf.Term, error) {
	literal := map[string]any{"@type": "@json", "@value": map[string]any{"": value}}
	nodes := map[string]any{"_:s": map[string]any{vocab.RDFValue.Value(): []any{literal}}}
	dataset := ld.NewRDFDataset()
	dataset.GraphToRDF("@default", nodes, nil, false)
	for _, q := range dataset.Graphs["@default"] {
		if text, ok := strings.CutPrefix(q.Object.GetValue(), `{"":`); ok {
			return rdf.Typed(strings.TrimSuffix(text, "}"), vocab.RDFJSON), nil
		}
	}
	return rdf.Term{}, position{}.errorf("@json", "the JSON literal has no canonical form")
}
