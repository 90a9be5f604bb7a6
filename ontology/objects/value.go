package objects

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/search"
)

// maxExponent bounds the digits that a short JSON number such as 1e300 stands for.
const maxExponent = 400

// AppendValue appends a term to dst as a JSON number, boolean or string. A node is its ID.
func (s *Schema) AppendValue(dst []byte, t rdf.Term) []byte {
	switch {
	case t.IsZero():
		return append(dst, "null"...)
	case t.IsTriple():
		return rdf.AppendQuoted(dst, t.String())
	case !t.IsLiteral():
		return rdf.AppendQuoted(dst, s.ID(t))
	}
	if native, ok := appendNative(dst, t); ok {
		return native
	}
	return rdf.AppendQuoted(dst, t.Value())
}

// appendNative appends a literal that JSON has a type for, with all its digits.
func appendNative(dst []byte, t rdf.Term) ([]byte, bool) {
	if t.Kind() != rdf.KindTyped {
		return dst, false
	}
	kind, lexical := xsd.KindOf(t.Datatype()), t.Value()
	if kind != xsd.Boolean && !kind.IsNumeric() || !xsd.Valid(t) || strings.ContainsAny(lexical, "NI") { // NaN, INF
		return dst, false
	}
	if kind == xsd.Boolean {
		return strconv.AppendBool(dst, lexical == "true" || lexical == "1"), true
	}
	if lexical[0] == '-' {
		dst = append(dst, '-')
	}
	lexical = strings.TrimLeft(strings.TrimLeft(lexical, "+-"), "0")
	if lexical == "" || lexical[0] < '0' || lexical[0] > '9' {
		dst = append(dst, '0')
	}
	if whole, rest, pointed := strings.Cut(lexical, "."); pointed && (rest == "" || rest[0] > '9') {
		return append(append(dst, whole...), rest...), true
	}
	return append(dst, lexical...), true
}

// appendLiteral appends one of the field's literals. What the field does not imply, it spells out.
func (f *Field) appendLiteral(dst []byte, t rdf.Term, maxText int) (_ []byte, whole bool) {
	if vector := search.VectorOf(t); vector != nil && f.holdsVectors() {
		return search.AppendVector(dst, vector), true
	}
	text, declared := cut(t.Value(), maxText), slices.Contains(f.Datatypes, t.Datatype())
	whole = len(text) == len(t.Value())
	if whole && (declared || len(f.Datatypes) == 0) {
		if native, ok := appendNative(dst, t); ok {
			return native, true
		}
	}
	if t.Kind() == rdf.KindString && len(f.Datatypes) == 0 || t.Kind() != rdf.KindLangString && declared && xsd.Valid(t) {
		return rdf.AppendQuoted(dst, text), whole
	}
	dst = rdf.AppendQuoted(append(dst, `{"value":`...), text)
	if t.Kind() != rdf.KindLangString {
		dst = rdf.AppendQuoted(append(dst, `,"datatype":`...), f.schema.datatypeName(t.Datatype()))
	} else {
		dst = rdf.AppendQuoted(append(dst, `,"language":`...), t.Language())
	}
	if t.Direction() != rdf.NoDirection {
		dst = rdf.AppendQuoted(append(dst, `,"direction":`...), string(t.Direction()))
	}
	return append(dst, '}'), whole
}

// datatypeName gives XML Schema's datatypes their bare names.
func (s *Schema) datatypeName(datatype rdf.Term) string {
	if local, ok := strings.CutPrefix(datatype.Value(), xsd.Namespace); ok && isPlainName(local) {
		return local
	}
	return string(s.appendIRI(nil, datatype.Value()))
}

func (s *Schema) datatype(name string) rdf.Term {
	if local := strings.TrimPrefix(name, "xsd:"); xsd.KindOf(rdf.IRI(xsd.Namespace+local)) != xsd.None || isPlainName(name) {
		return rdf.IRI(xsd.Namespace + local)
	}
	return s.expand(name)
}

// An explicitValue is a reference, or a literal that is spelled out.
type explicitValue struct {
	ID        *string       `json:"id"`
	Type      string        `json:"type"`
	Value     *string       `json:"value"`
	Datatype  string        `json:"datatype"`
	Language  string        `json:"language"`
	Direction rdf.Direction `json:"direction"`
}

// Term returns the term that one JSON value stands for in this field. Numbers keep all their digits.
func (f *Field) Term(value json.RawMessage) (rdf.Term, error) {
	return f.term(value, f.Datatypes)
}

func (f *Field) term(value json.RawMessage, datatypes []rdf.Term) (rdf.Term, error) {
	value = bytes.TrimSpace(value)
	text, natural := string(value), vocab.XSDString
	switch kind := kindOf(value); {
	case kind == '{':
		return f.explicitTerm(value)
	case kind == '[' && f.holdsVectors():
		return f.vectorTerm(text)
	case kind == '"' && json.Unmarshal(value, &text) == nil:
		if f.Link {
			return f.schema.Node(text)
		}
	case kind == '[' || kind == 'n' || f.Link || !json.Valid(value):
		return rdf.Term{}, f.errValue(value)
	case kind == 't' || kind == 'f':
		natural = vocab.XSDBoolean
	case strings.ContainsAny(text, "eE"):
		natural = vocab.XSDDouble
	case strings.Contains(text, "."):
		natural = vocab.XSDDecimal
	default:
		natural = vocab.XSDInteger
	}
	if len(datatypes) == 0 || slices.Contains(datatypes, natural) {
		return rdf.Typed(text, natural), nil
	}
	for _, datatype := range datatypes {
		if t, ok := convert(text, xsd.KindOf(natural), datatype); ok {
			return t, nil
		}
	}
	return rdf.Term{}, f.errValue(value)
}

// kindOf returns the first byte of a JSON value, which tells its kind.
func kindOf(value json.RawMessage) byte {
	if value = bytes.TrimSpace(value); len(value) > 0 {
		return value[0]
	}
	return 'n'
}

// convert gives a JSON value of some kind a datatype. A string may hold any lexical form, because
// many programs cannot write a long number in any other way.
func convert(text string, from xsd.Kind, datatype rdf.Term) (rdf.Term, bool) {
	switch to := xsd.KindOf(datatype); {
	case datatype == vocab.RDFLangString, from == xsd.Boolean && to != xsd.Boolean:
		return rdf.Term{}, false
	case from.IsNumeric() && to.IsExact():
		number, _, err := apd.NewFromString(text)
		if err != nil || number.Exponent > maxExponent || number.Exponent < -maxExponent-int32(min(len(text), xsd.MaxDigits)) {
			return rdf.Term{}, false
		}
		if to == xsd.Integer {
			number.Reduce(number)
		}
		text = number.Text('f')
	case from.IsNumeric() && !to.IsNumeric() && to != xsd.GYear:
		return rdf.Term{}, false
	}
	t := rdf.Typed(text, datatype)
	return t, xsd.Valid(t)
}

func (f *Field) explicitTerm(value json.RawMessage) (rdf.Term, error) {
	var v explicitValue
	switch err := strictjson.Decode(value, &v); {
	case err != nil || (v.ID == nil) == (v.Value == nil):
	case v.ID != nil:
		if !f.literal {
			return f.schema.Node(*v.ID)
		}
	case f.Link:
	case v.Language != "":
		if rdf.IsValidLanguage(v.Language) && v.Direction.IsValid() && v.Datatype == "" {
			return rdf.LangString(*v.Value, v.Language, v.Direction), nil
		}
	case v.Direction != rdf.NoDirection:
	case v.Datatype == "":
		return f.Term(rdf.AppendQuoted(nil, *v.Value))
	default:
		if datatype := f.schema.datatype(v.Datatype); rdf.IsValidIRI(datatype.Value()) && datatype != vocab.RDFLangString {
			return rdf.Typed(*v.Value, datatype), nil
		}
	}
	return rdf.Term{}, f.errValue(value)
}

func (f *Field) errValue(value json.RawMessage) error {
	wanted := `a string, a number, a boolean, or {"value"} with a "language" or "datatype"`
	switch {
	case f.Link:
		wanted = `an object ID or {"id"}`
	case slices.Contains(f.Datatypes, vocab.RDFLangString):
		wanted = `{"value", "language"}`
	case len(f.Datatypes) > 0:
		wanted = "a value of type " + f.typeName() + exampleOf(f.Datatypes[0])
	}
	return invalid("%s takes %s, not %s", f.Name, wanted, cut(string(value), maxQuotedBytes))
}

func exampleOf(datatype rdf.Term) string {
	switch xsd.KindOf(datatype) {
	case xsd.Date:
		return `, such as "` + time.DateOnly + `"`
	case xsd.DateTime:
		return `, such as "2006-01-02T15:04:05Z"`
	default:
		return ""
	}
}

// typeName names the datatypes of a property.
func (f *Field) typeName() string {
	names := make([]string, len(f.Datatypes))
	for i, datatype := range f.Datatypes {
		names[i] = f.schema.datatypeName(datatype)
	}
	switch {
	case len(names) > 0:
		return strings.Join(names, " or ")
	case f.literal:
		return "literal"
	default:
		return "any"
	}
}
