package xsd

import (
	"math"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Namespace is the prefix of the datatypes' IRIs.
const Namespace = "http://www.w3.org/2001/XMLSchema#"

// A datatype is a value space, possibly restricted.
type datatype struct {
	kind   Kind
	admits func(v Value) bool // nil admits the whole space
}

var kindNames = [...]string{
	Integer: "integer", Decimal: "decimal", Float: "float", Double: "double", Boolean: "boolean",
	String: "string", AnyURI: "anyURI", HexBinary: "hexBinary", Base64Binary: "base64Binary",
	DateTime: "dateTime", Date: "date", Time: "time", GYearMonth: "gYearMonth", GYear: "gYear",
	GMonthDay: "gMonthDay", GMonth: "gMonth", GDay: "gDay",
	Duration: "duration", YearMonthDuration: "yearMonthDuration", DayTimeDuration: "dayTimeDuration",
}

var kindDatatypes = func() (terms [len(kindNames)]rdf.Term) {
	for kind := Integer; int(kind) < len(terms); kind++ {
		terms[kind] = rdf.IRI(Namespace + kindNames[kind])
	}
	return terms
}()

// datatypes holds every supported datatype by its local name.
var datatypes = func() map[string]datatype {
	table := map[string]datatype{
		"long":               integersIn(math.MinInt64, math.MaxInt64),
		"int":                integersIn(math.MinInt32, math.MaxInt32),
		"short":              integersIn(math.MinInt16, math.MaxInt16),
		"byte":               integersIn(math.MinInt8, math.MaxInt8),
		"unsignedInt":        integersIn(0, math.MaxUint32),
		"unsignedShort":      integersIn(0, math.MaxUint16),
		"unsignedByte":       integersIn(0, math.MaxUint8),
		"unsignedLong":       {Integer, isUnsignedLong},
		"positiveInteger":    {Integer, func(v Value) bool { return v.sign() > 0 }},
		"nonNegativeInteger": {Integer, func(v Value) bool { return v.sign() >= 0 }},
		"negativeInteger":    {Integer, func(v Value) bool { return v.sign() < 0 }},
		"nonPositiveInteger": {Integer, func(v Value) bool { return v.sign() <= 0 }},
		"dateTimeStamp":      {DateTime, func(v Value) bool { return v.zoned }},
		"normalizedString":   stringsWhere(isNormalized),
		"token":              stringsWhere(isToken),
		"language":           stringsWhere(rdf.IsValidLanguage),
		"NMTOKEN":            stringsWhere(isNameToken),
		"Name":               stringsWhere(isName),
		"NCName":             stringsWhere(isNCName),
	}
	for kind := Integer; int(kind) < len(kindNames); kind++ {
		table[kindNames[kind]] = datatype{kind: kind}
	}
	return table
}()

func integersIn(lo, hi int64) datatype {
	return datatype{Integer, func(v Value) bool { return v.big == nil && lo <= v.n && v.n <= hi }}
}

func isUnsignedLong(v Value) bool {
	return v.sign() >= 0 && (v.big == nil || v.big.Coeff.IsUint64())
}

func stringsWhere(test func(string) bool) datatype {
	return datatype{String, func(v Value) bool { return test(v.text) }}
}

func lookup(iri rdf.Term) datatype {
	name, ok := strings.CutPrefix(iri.Value(), Namespace)
	if !ok {
		return datatype{}
	}
	return datatypes[name]
}

// Datatype returns the IRI of the datatype whose value space is k.
func (k Kind) Datatype() rdf.Term { return kindDatatypes[k] }

// KindOf returns the value space of a datatype, or None if the datatype is not supported.
func KindOf(datatype rdf.Term) Kind { return lookup(datatype).kind }

// Parse returns the value of a literal. It is None for any other term, an unsupported datatype, an
// ill-formed literal, and one that is beyond this package's limits.
func Parse(t rdf.Term) Value {
	if t.Kind() == rdf.KindString {
		return NewString(t.Value())
	}
	v, _ := lookup(t.Datatype()).parse(t.Value())
	return v
}

// Valid reports whether t is anything but an ill-formed literal of a supported datatype. White
// space around a number or date makes it ill-formed (RDF 1.1 Concepts 5.1).
func Valid(t rdf.Term) bool {
	if t.Kind() != rdf.KindTyped {
		return true
	}
	d := lookup(t.Datatype())
	_, wellFormed := d.parse(t.Value())
	return wellFormed || d.kind == None
}

func (d datatype) parse(lexical string) (v Value, wellFormed bool) {
	v, wellFormed = parseKind(d.kind, lexical)
	if d.admits != nil && (v.kind == None || !d.admits(v)) {
		return Value{}, false
	}
	return v, wellFormed
}

// parseKind may return None for a well-formed text, when its value is too large to hold.
func parseKind(kind Kind, s string) (v Value, wellFormed bool) {
	switch {
	case kind.IsExact():
		return parseExact(kind, s)
	case kind.IsMoment():
		return parseMoment(kind, s)
	case kind.IsDuration():
		return parseDuration(kind, s)
	case kind.IsNumeric():
		v = parseFloating(kind, s)
	case kind == Boolean:
		v = parseBoolean(s)
	case kind == HexBinary:
		v = parseHex(s)
	case kind == Base64Binary:
		v = parseBase64(s)
	case kind != None:
		v = Value{kind: kind, text: s}
	}
	return v, v.kind != None
}

func parseBoolean(s string) Value {
	switch s {
	case "true", "1":
		return NewBoolean(true)
	case "false", "0":
		return NewBoolean(false)
	default:
		return Value{}
	}
}
