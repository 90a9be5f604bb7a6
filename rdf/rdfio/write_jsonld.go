package rdfio

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// maxNodeKeys keeps memory constant for a subject with very many predicates.
const maxNodeKeys = 256

// A jsonldEncoder streams expanded JSON-LD, which needs no context. It writes a node object for
// each run of a subject, and another where a key would repeat.
type jsonldEncoder struct {
	keys    map[string]bool // of the open node object
	key     string
	inGraph bool
}

func (e *jsonldEncoder) begin(dst []byte, _ *rdf.Prefixes) []byte {
	e.keys = map[string]bool{}
	return append(dst, '[')
}

func (e *jsonldEncoder) quad(dst []byte, q rdf.Quad, shared sharing) []byte {
	key := q.P.Value()
	if q.P == vocab.RDFType && q.O.IsResource() {
		key = "@type"
	}
	switch {
	case shared == newObject && key == e.key:
		dst = append(dst, ", "...)
	case shared <= newSubject || e.keys[key] || len(e.keys) == maxNodeKeys:
		dst = e.openKey(e.openNode(dst, q, shared), key)
	default:
		dst = e.openKey(append(dst, ']'), key)
	}
	if key == "@type" {
		return appendJSONIdentifier(dst, q.O)
	}
	return appendJSONObject(dst, q.O)
}

func (e *jsonldEncoder) openNode(dst []byte, q rdf.Quad, shared sharing) []byte {
	if shared != firstQuad {
		dst = append(e.closeNode(dst, shared == newGraph), ',')
	}
	if shared <= newGraph && !q.G.IsZero() {
		dst = append(appendJSONIdentifier(append(dst, "\n{\"@id\": "...), q.G), `, "@graph": [`...)
		e.inGraph = true
	}
	clear(e.keys)
	return appendJSONIdentifier(append(dst, "\n  {\n    \"@id\": "...), q.S)
}

func (e *jsonldEncoder) openKey(dst []byte, key string) []byte {
	e.key = strings.Clone(key)
	e.keys[e.key] = true
	return append(rdf.AppendQuoted(append(dst, ",\n    "...), key), ": ["...)
}

func (e *jsonldEncoder) closeNode(dst []byte, andGraph bool) []byte {
	dst = append(dst, "]\n  }"...)
	if andGraph && e.inGraph {
		dst, e.inGraph = append(dst, "\n]}"...), false
	}
	return dst
}

func (e *jsonldEncoder) end(dst []byte) []byte {
	if len(e.keys) > 0 {
		dst = append(e.closeNode(dst, true), '\n')
	}
	return append(dst, "]\n"...)
}

func appendJSONObject(dst []byte, object rdf.Term) []byte {
	if object.IsResource() {
		return append(appendJSONIdentifier(append(dst, `{"@id": `...), object), '}')
	}
	dst = rdf.AppendQuoted(append(dst, `{"@value": `...), object.Value())
	if object.Kind() == rdf.KindTyped {
		dst = rdf.AppendQuoted(append(dst, `, "@type": `...), object.Datatype().Value())
	}
	if object.Language() != "" {
		dst = rdf.AppendQuoted(append(dst, `, "@language": `...), object.Language())
	}
	if object.Direction() != rdf.NoDirection {
		dst = rdf.AppendQuoted(append(dst, `, "@direction": `...), string(object.Direction()))
	}
	return append(dst, '}')
}

func appendJSONIdentifier(dst []byte, node rdf.Term) []byte {
	if node.IsBlank() {
		return rdf.AppendQuoted(dst, "_:"+node.Value())
	}
	return rdf.AppendQuoted(dst, node.Value())
}
