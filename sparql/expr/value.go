package expr

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// value is an RDF term in up to three forms, each derived from another only when asked for: an ID,
// a term, and a member of an XSD value space. Every node owns one and overwrites it for each row,
// so evaluation allocates nothing. A nil *value is SPARQL's error.
type value struct {
	env    *Env
	id     graph.ID  // None until known
	term   rdf.Term  // zero until known; may be borrowed from buf or from an argument
	typed  xsd.Value // meaningful if parsed
	parsed bool
	buf    []byte
}

func (v *value) setID(id graph.ID) *value {
	v.id, v.term, v.parsed = id, rdf.Term{}, false
	return v
}

func (v *value) setBool(b bool) *value { return v.setID(graph.BooleanID(b)) }

func (v *value) setInteger(n int64) *value {
	if id, ok := graph.IntegerID(n); ok {
		return v.setID(id)
	}
	return v.setTyped(xsd.NewInteger(n))
}

func (v *value) setTerm(t rdf.Term) *value {
	v.id, v.term, v.parsed = graph.None, t, false
	return v
}

// setTyped makes v the canonical literal of typed, which must not be a string.
func (v *value) setTyped(typed xsd.Value) *value {
	if typed.Kind() == xsd.None {
		return nil
	}
	v.id, v.term, v.typed, v.parsed = graph.None, rdf.Term{}, typed, true
	return v
}

// setKey takes a term's key that was appended to v.buf[:0].
func (v *value) setKey(key []byte) *value { return v.setTerm(v.adopt(key)) }

func (v *value) setString(s string) *value { return v.setKey(append(v.begin(rdf.KindString), s...)) }

// begin starts the key of an IRI or a string, for setKey.
func (v *value) begin(kind rdf.Kind) []byte { return append(v.buf[:0], byte(kind)) }

// beginLike starts the key of a literal with the language and direction, or datatype, of model.
func (v *value) beginLike(model rdf.Term) []byte { return append(v.buf[:0], header(model)...) }

// header returns what precedes the lexical form in a literal's key.
func header(t rdf.Term) string { return graph.TextOf(t).Head }

func (v *value) adopt(key []byte) rdf.Term {
	if grown := cap(key) - cap(v.buf); grown != 0 {
		v.env.charge(grown)
		v.buf = key
	}
	return rdf.Borrow(key)
}

func (v *value) kind() rdf.Kind {
	switch {
	case v.id != graph.None:
		return v.id.Kind()
	case !v.term.IsZero():
		return v.term.Kind()
	default:
		return rdf.KindTyped
	}
}

func (v *value) asTerm() rdf.Term {
	if !v.term.IsZero() {
		return v.term
	}
	switch _, local := v.id.Local(); {
	case local:
		v.term = v.env.Term(v.id)
	case v.id != graph.None:
		v.env.termsRead++
		v.term = v.adopt(v.env.snapshot.AppendKey(v.buf[:0], v.id))
	default:
		v.term = v.adopt(v.typed.AppendKey(v.buf[:0]))
	}
	return v.term
}

func (v *value) asID() graph.ID {
	if !v.hasID() {
		v.id = v.env.ID(v.asTerm())
	}
	return v.id
}

// hasID reports whether v has an ID, or can be given one without making a term.
func (v *value) hasID() bool {
	if v.id == graph.None && v.term.IsZero() {
		v.id = inlineID(&v.typed)
	}
	return v.id != graph.None
}

// asTyped returns a value of kind None for a term that the operators cannot look into. Those
// include the datatypes derived from xsd:string, so that a string equals only itself.
func (v *value) asTyped() *xsd.Value {
	if v.parsed {
		return &v.typed
	}
	v.parsed = true
	switch kind := v.kind(); {
	case v.id.IsInline():
		v.typed = inlineValue(v.id)
	case kind == rdf.KindString:
		v.typed = xsd.NewString(v.asTerm().Value())
	case kind == rdf.KindTyped:
		if v.typed = xsd.Parse(v.asTerm()); v.typed.Kind() == xsd.String {
			v.typed = xsd.Value{}
		}
	default:
		v.typed = xsd.Value{}
	}
	return &v.typed
}

// asText returns a string with or without a language.
func (v *value) asText() (t rdf.Term, ok bool) {
	if kind := v.kind(); kind != rdf.KindString && kind != rdf.KindLangString {
		return t, false
	}
	return v.asTerm(), true
}

// asString returns the characters of an xsd:string.
func (v *value) asString() (s string, ok bool) {
	if v.kind() != rdf.KindString {
		return "", false
	}
	return v.asTerm().Value(), true
}

// lexical returns what STR does: a literal's lexical form, or an IRI.
func (v *value) lexical() (s string, ok bool) {
	if kind := v.kind(); kind != rdf.KindIRI && !kind.IsLiteral() {
		return "", false
	}
	return v.asTerm().Value(), true
}

// truth returns the effective boolean value of SPARQL 1.2, 17.2.2. v may be nil.
func (v *value) truth() (truth, ok bool) {
	if v == nil {
		return false, false
	}
	if truth, ok = v.id.Boolean(); ok {
		return truth, true
	}
	return v.asTyped().Truth()
}

func inlineValue(id graph.ID) xsd.Value {
	if n, ok := id.Integer(); ok {
		return xsd.NewInteger(n)
	}
	if unscaled, scale, ok := id.Decimal(); ok {
		return xsd.NewDecimal(unscaled, scale)
	}
	if m, ok := id.Date(); ok {
		return xsd.NewMoment(xsd.Date, m.UnixMilli, m.Zoned, m.OffsetMinutes)
	}
	if m, ok := id.DateTime(); ok {
		return xsd.NewMoment(xsd.DateTime, m.UnixMilli, m.Zoned, m.OffsetMinutes)
	}
	truth, _ := id.Boolean()
	return xsd.NewBoolean(truth)
}

// inlineID returns the ID of an exact number's canonical literal if that is inline, or None.
func inlineID(typed *xsd.Value) graph.ID {
	unscaled, scale, ok := typed.Unscaled()
	if !ok || magnitude(unscaled)>>exactBits != 0 {
		return graph.None
	}
	return exact{unscaled, int32(scale), typed.Kind() == xsd.Decimal}.id()
}
