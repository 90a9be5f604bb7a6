package graph

import "github.com/onticdb/ontic/rdf"

// An ID stands for a term: within one snapshot, two IDs are equal exactly when their terms are.
// The top four bits are a tag. The rest is a dictionary serial number or, for the values that
// [Inline] accepts, the value itself. IDs are not in lexical order, and are local to a replica.
type ID uint64

const (
	// None is an unbound variable, and a wildcard in a pattern.
	None ID = 0
	// DefaultGraph is the G of a quad in the default graph.
	DefaultGraph ID = 0
	// AnyNamedGraph as a pattern's G matches the quads of every named graph.
	AnyNamedGraph ID = 1
	// UnionGraph as a pattern's G matches each distinct triple of all graphs once.
	UnionGraph ID = 2
)

// The tags are part of the storage format.
const (
	tagBlank ID = (iota + 1) << payloadBits
	tagIRI
	tagTriple
	tagString
	tagLangString
	tagTyped
	tagBoolean
	tagInteger
	tagDecimal
	tagDate
	tagDateTime
)

const (
	payloadBits    = 60
	payloadMask ID = 1<<payloadBits - 1
	localFlag   ID = 1 << (payloadBits - 1)
)

// A Quad is a quad of IDs, or a pattern in which None matches any subject, predicate or object.
type Quad struct{ S, P, O, G ID }

func (id ID) tag() ID { return id &^ payloadMask }

func (id ID) payload() uint64 { return uint64(id & payloadMask) }

// Kind returns the kind of the term, without reading the dictionary.
func (id ID) Kind() rdf.Kind {
	return rdf.Kind("\x00BI3SLTTTTTTTTTT"[id>>payloadBits])
}

// IsInline reports whether the ID holds its own value.
func (id ID) IsInline() bool { return id >= tagBoolean }

// IsResource reports whether the term is an IRI or a blank node.
func (id ID) IsResource() bool { return id-tagBlank < tagTriple-tagBlank }

// AreDifferentResources reports whether two columns have two different resources in every row.
func AreDifferentResources(left, right []ID) bool {
	var offsets ID
	for i, b := range right[:len(left)] {
		a := left[i]
		if a == b {
			return false
		}
		offsets |= (a - tagBlank) | (b - tagBlank)
	}
	return offsets < tagTriple-tagBlank
}

// InDictionary reports whether the term is stored, and not inline or computed by a query.
func (id ID) InDictionary() bool { return id >= tagBlank && id < tagBoolean && id&localFlag == 0 }

// LiteralSpan returns the IDs of all literals.
func LiteralSpan() Span { return Span{tagString, maxID} }

// KindRange returns the bounds, both included, of the IDs of one kind of term that are not inline.
func KindRange(kind rdf.Kind) (lo, hi ID) { return tagOf(kind), tagOf(kind) | payloadMask }

// LocalID returns an ID for the nth term that a query has computed. It matches no stored quad.
func LocalID(kind rdf.Kind, n int) ID { return tagOf(kind) | localFlag | ID(n) }

// Local returns the n that was given to LocalID.
func (id ID) Local() (n int, ok bool) {
	if id.IsInline() || id&localFlag == 0 {
		return 0, false
	}
	return int(id & (localFlag - 1)), true
}

func tagOf(kind rdf.Kind) ID {
	switch kind {
	case rdf.KindBlank:
		return tagBlank
	case rdf.KindIRI:
		return tagIRI
	case rdf.KindTriple:
		return tagTriple
	case rdf.KindString:
		return tagString
	case rdf.KindLangString:
		return tagLangString
	case rdf.KindTyped:
		return tagTyped
	default:
		return None
	}
}
