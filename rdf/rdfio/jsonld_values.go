package rdfio

import (
	"math"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
	"github.com/onticdb/ontic/rdf/vocab"
)

// scalar reads a string, a number or a boolean as the value of a key.
func (p *jsonldParser) scalar(key *jsonldKey, value jsontree.Value) rdf.Term {
	isString := value.Kind() == jsontree.String
	switch coercion := key.term.Type; {
	case coercion == "@id" && isString:
		return p.identifier(key.context, value, jsonld.Base)
	case coercion == "@vocab" && isString:
		return p.identifier(key.context, value, jsonld.Vocabulary|jsonld.Base)
	case coercion == "@json":
		return jsonLiteral(value)
	case coercion != "" && coercion[0] != '@':
		return p.literal(value, p.datatype(coercion, value))
	case isString:
		language, direction := key.term.Tagging(key.context)
		return p.text(value, language, direction, value)
	default:
		return p.literal(value, rdf.Term{})
	}
}

// valueObject returns the zero Term for one whose value is null.
func (p *jsonldParser) valueObject(o *jsonldObject) rdf.Term {
	value, language := o.value.value, o.language.value
	if o.properties > 0 || o.id.exists() || o.graph.exists() || o.list.exists() || o.set.exists() ||
		o.class.exists() && (language.Exists() || o.direction.exists()) {
		return p.refuse(value.Name().Errorf("invalid value object: beside @value it can have @index, and either @type or @language and @direction"))
	}
	var datatype string
	if class := o.class.value; class.Exists() {
		datatype = p.expand(o.typeContext, class.Text(), class, jsonld.Vocabulary|jsonld.Base)
	}
	switch kind := value.Kind(); {
	case datatype == "@json":
		return jsonLiteral(value)
	case kind == jsontree.Null:
		return rdf.Term{}
	case kind == jsontree.Array || kind == jsontree.Object:
		return p.refuse(value.Errorf("invalid value object value: it must be a string, a number or a boolean, or have the type @json"))
	case o.class.exists() && (o.classes > 1 || o.class.value.Kind() != jsontree.String || !rdf.IsValidIRI(datatype)):
		return p.refuse(o.class.value.Errorf("invalid typed value: its type must be one absolute IRI"))
	case o.class.exists():
		return p.literal(value, p.datatype(datatype, o.class.value))
	case kind == jsontree.String:
		return p.text(value, language.Text(), rdf.Direction(o.direction.value.Text()), language)
	case language.Exists():
		return p.refuse(value.Errorf("invalid language-tagged value: only a string can have a language"))
	default:
		return p.literal(value, rdf.Term{})
	}
}

// languageMap reads an object whose keys are languages.
func (p *jsonldParser) languageMap(slot jsonldSlot, object jsontree.Value) {
	context := slot.key.context
	_, direction := slot.key.term.Tagging(context)
	for language, values := range object.Members() {
		if p.key(context, language, values).keyword == "@none" {
			language = ""
		}
		for value := range values.Items() {
			if value.Kind() == jsontree.String {
				p.place(slot, p.text(value, language, direction, values.Name()), value)
			} else if value.Kind() != jsontree.Null {
				p.report(value.Errorf("invalid language map value: it must be a string"))
			}
		}
	}
}

// text has no use for a direction without a language, which RDF cannot hold.
func (p *jsonldParser) text(value jsontree.Value, language string, direction rdf.Direction, tagAt jsontree.Value) rdf.Term {
	switch p.charge(language, value); {
	case language == "":
		return rdf.String(value.Text())
	case !rdf.IsValidLanguage(language):
		return p.refuseText(tagAt, language, badLanguage)
	default:
		return rdf.LangString(value.Text(), language, direction)
	}
}

func (p *jsonldParser) identifier(context *jsonld.Context, value jsontree.Value, relative jsonld.RelativeTo) rdf.Term {
	expanded := p.expand(context, value.Text(), value, relative)
	if label, isBlank := strings.CutPrefix(expanded, "_:"); isBlank {
		return p.blanks.labelled(label)
	}
	if jsonld.IsKeyword(expanded) || expanded == "" && value.Text() != "" {
		return p.refuse(value.Errorf("a keyword, or a term that is defined as null, names no node"))
	}
	return p.iri(expanded, value)
}

func (p *jsonldParser) iri(iri string, at jsontree.Value) rdf.Term {
	switch {
	case rdf.IsValidIRI(iri):
		return rdf.IRI(iri)
	case rdf.IsAbsoluteIRI(iri):
		return p.refuseText(at, iri, badIRI)
	case strings.HasPrefix(iri, "_:"):
		return p.refuseText(at, iri, "a blank node cannot be a property")
	default:
		return p.refuseText(at, iri, noBase)
	}
}

func (p *jsonldParser) datatype(iri string, at jsontree.Value) rdf.Term {
	p.charge(iri, at)
	datatype := p.iri(iri, at)
	if needsLanguage(datatype) {
		return p.refuseText(at, iri, taggedDatatype)
	}
	return datatype
}

// refuseText quotes what a value expands to or inherits, rather than the value.
func (p *jsonldParser) refuseText(at jsontree.Value, text, reason string) rdf.Term {
	failure := at.Errorf("%s", reason)
	failure.Text = rdf.Excerpt(text)
	return p.refuse(failure)
}

func jsonLiteral(value jsontree.Value) rdf.Term { return rdf.Typed(value.Canonical(), vocab.RDFJSON) }

// literal gives a scalar a datatype, or that of its own kind if that is zero.
func (p *jsonldParser) literal(value jsontree.Value, datatype rdf.Term) rdf.Term {
	switch value.Kind() {
	case jsontree.Number:
		return p.number(value, datatype)
	case jsontree.Boolean:
		return typedOr(value.Source(), datatype, vocab.XSDBoolean)
	default:
		return typedOr(value.Text(), datatype, vocab.XSDString)
	}
}

func typedOr(lexical string, datatype, fallback rdf.Term) rdf.Term {
	if datatype.IsZero() {
		datatype = fallback
	}
	return rdf.Typed(lexical, datatype)
}

// number follows section 8.6, keeping every digit of a number written as an integer.
func (p *jsonldParser) number(number jsontree.Value, datatype rdf.Term) rdf.Term {
	value, err := strconv.ParseFloat(number.Source(), 64)
	if err != nil {
		return p.refuse(number.Errorf("the number is out of range"))
	}
	digits := number.Source()
	isShort := len(strings.TrimPrefix(digits, "-")) <= 21 && !strings.ContainsAny(digits, ".eE") // though it may round to 1e21
	if datatype != vocab.XSDDouble && (isShort || value == math.Trunc(value) && math.Abs(value) < 1e21) {
		if value == 0 {
			digits = "0"
		} else if !isShort {
			digits = strconv.FormatFloat(value, 'f', 0, 64)
		}
		return typedOr(digits, datatype, vocab.XSDInteger)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'E', -1, 64), "E")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	power, _ := strconv.Atoi(exponent) // FormatFloat wrote it
	return typedOr(mantissa+"E"+strconv.Itoa(power), datatype, vocab.XSDDouble)
}
