package cayleystore

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A TripleTerm is an RDF 1.2 triple term as a Cayley value.
type TripleTerm struct{ Term rdf.Term }

func (t TripleTerm) String() string { return t.Term.String() }

// Native returns t, which has no closer Go type.
func (t TripleTerm) Native() any { return t }

// ToValue returns the Cayley value that ToTerm turns back into exactly t, and nil for the zero
// Term. So "1"^^xsd:integer is a quad.Int, while "01"^^xsd:integer stays a quad.TypedString.
func ToValue(t rdf.Term) quad.Value {
	switch t.Kind() {
	case rdf.KindIRI:
		return quad.IRI(t.Value())
	case rdf.KindBlank:
		return quad.BNode(t.Value())
	case rdf.KindString:
		return quad.String(t.Value())
	case rdf.KindLangString:
		return quad.LangString{Value: quad.String(t.Value()), Lang: strings.TrimSuffix(t.Language()+"--"+string(t.Direction()), "--")}
	case rdf.KindTyped:
		if value := native(t); value != nil && nativeTerm(value) == t {
			return value
		}
		return quad.TypedString{Value: quad.String(t.Value()), Type: quad.IRI(t.Datatype().Value())}
	case rdf.KindTriple:
		return TripleTerm{t}
	default:
		return nil
	}
}

// native ignores parse errors, since the value is used only if it is written back as t.
func native(t rdf.Term) quad.Value {
	switch t.Datatype() {
	case vocab.XSDInteger:
		n, _ := strconv.ParseInt(t.Value(), 10, 64)
		return quad.Int(n)
	case vocab.XSDDouble:
		f, _ := strconv.ParseFloat(t.Value(), 64)
		return quad.Float(f)
	case vocab.XSDBoolean:
		return quad.Bool(t.Value() == "true")
	case vocab.XSDDateTime:
		moment, _ := time.Parse(time.RFC3339Nano, t.Value())
		return quad.Time(moment)
	default:
		return nil
	}
}

// ToTerm returns the term for a Cayley value, and the zero Term for nil.
func ToTerm(value quad.Value) (rdf.Term, error) {
	switch v := value.(type) {
	case nil:
		return rdf.Term{}, nil
	case quad.IRI:
		return rdf.IRI(string(v)), nil
	case quad.BNode:
		return rdf.Blank(string(v)), nil
	case quad.String:
		return rdf.String(string(v)), nil
	case quad.LangString:
		language, direction, _ := strings.Cut(v.Lang, "--")
		return rdf.LangString(string(v.Value), language, rdf.Direction(direction)), nil
	case quad.TypedString:
		return rdf.Typed(string(v.Value), rdf.IRI(string(v.Type))), nil
	case TripleTerm:
		return v.Term, nil
	}
	if term := nativeTerm(value); !term.IsZero() {
		return term, nil
	}
	return rdf.Term{}, fmt.Errorf("a %T is not an RDF term", value)
}

// nativeTerm does not use Cayley's own lexical forms, which write "True" and drop fractions of a second.
func nativeTerm(value quad.Value) rdf.Term {
	switch v := value.(type) {
	case quad.Int:
		return rdf.Typed(strconv.FormatInt(int64(v), 10), vocab.XSDInteger)
	case quad.Float:
		lexical := strconv.FormatFloat(float64(v), 'g', -1, 64)
		if math.IsInf(float64(v), 0) {
			lexical = strings.ToUpper(strings.TrimPrefix(lexical, "+"))
		}
		return rdf.Typed(lexical, vocab.XSDDouble)
	case quad.Bool:
		return rdf.Typed(strconv.FormatBool(bool(v)), vocab.XSDBoolean)
	case quad.Time:
		return rdf.Typed(time.Time(v).Format(time.RFC3339Nano), vocab.XSDDateTime)
	default:
		return rdf.Term{}
	}
}
