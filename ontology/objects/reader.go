package objects

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A reader reads single nodes straight from the indexes. It is for one goroutine.
type reader struct {
	View
	rdfType  graph.ID
	spo, pos graph.Cursor
	key      []byte
	// known holds the predicates and classes that the request has decoded, which its objects share.
	known      []knownTerm
	fieldsRead []fieldValues
	values     []graph.ID
	out        []byte
}

type knownTerm struct {
	id    graph.ID
	owner *Type // of a field; nil for a class
	class *Type
	field *Field
}

// fieldValues are the values of one field of an object. If truncated, the field has more than were read.
type fieldValues struct {
	field     *Field
	values    []graph.ID
	truncated bool
}

// A locatedNode is a node with its ID in the snapshot, or None, and its type, or nil.
type locatedNode struct {
	term rdf.Term
	id   graph.ID
	t    *Type
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (v View) newReader() *reader {
	r, _ := readers.Get().(*reader)
	r.View, r.rdfType, r.known, r.out = v, lookUp(v.Data, vocab.RDFType), r.known[:0], r.out[:0]
	r.spo.Reset(v.Data, graph.SPO)
	r.pos.Reset(v.Data, graph.POS)
	return r
}

func (r *reader) close() {
	r.View = View{}
	readers.Put(r)
}

// borrow returns a term that is valid until the next call.
func (r *reader) borrow(id graph.ID) rdf.Term {
	r.key = r.Data.AppendKey(r.key[:0], id)
	return rdf.Borrow(r.key)
}

// decode returns the field of owner that has a predicate, or with no owner the type of a class.
func (r *reader) decode(id graph.ID, owner *Type) knownTerm {
	const maxKnown = 64
	for _, k := range r.known {
		if k.id == id && k.owner == owner {
			return k
		}
	}
	k := knownTerm{id: id, owner: owner}
	if owner == nil {
		k.class = r.Schema.byClass[r.borrow(id)]
	} else {
		k.field = owner.fields().byEdge[edge{predicate: r.borrow(id)}]
	}
	if len(r.known) < maxKnown {
		r.known = append(r.known, k)
	}
	return k
}

func (r *reader) locate(node rdf.Term, wanted *Type) locatedNode {
	id := lookUp(r.Data, node)
	return locatedNode{node, id, r.typeOf(id, wanted)}
}

// typeOf returns the most specific of a node's types, and if it can one that is the wanted type.
func (r *reader) typeOf(node graph.ID, wanted *Type) (best *Type) {
	if node == graph.None || r.rdfType == graph.None {
		return nil
	}
	r.spo.Seek(graph.Quad{S: node, P: r.rdfType, G: graph.UnionGraph})
	for q, ok := r.spo.Next(); ok; q, ok = r.spo.Next() {
		t := r.decode(q.O, nil).class
		if t != nil && (best == nil || cmp.Or(
			compareBools(t.IsA(wanted), best.IsA(wanted)), cmp.Compare(len(t.ancestors()), len(best.ancestors())), compareTypes(best, t)) > 0) {
			best = t
		}
	}
	return best
}

// readForward adds the values of all of a type's fields but the inverse links, in one pass.
func (r *reader) readForward(node graph.ID, t *Type) {
	pattern := graph.Quad{S: node, G: graph.UnionGraph}
	r.spo.Seek(pattern)
	for q, ok := r.spo.Next(); ok; {
		predicate, f, start := q.P, r.decode(q.P, t).field, len(r.values)
		most := f.readLimit()
		for ; ok && q.P == predicate && len(r.values)-start < most; q, ok = r.spo.Next() {
			r.values = append(r.values, q.O)
		}
		more := ok && q.P == predicate
		if f != nil {
			r.fieldsRead = append(r.fieldsRead, fieldValues{f, r.values[start:], more})
		}
		if more {
			r.spo.SeekRange(pattern, predicate+1, math.MaxUint64)
			q, ok = r.spo.Next()
		}
	}
}

// readField adds the values of one field, unless it has none.
func (r *reader) readField(node graph.ID, f *Field) {
	predicate, cursor, start := lookUp(r.Data, f.Predicate), &r.spo, len(r.values)
	if predicate == graph.None {
		return
	}
	if f.Inverse {
		cursor = &r.pos
	}
	cursor.Seek(f.quad(node, predicate, graph.None))
	q, ok := cursor.Next()
	for most := f.readLimit(); ok && len(r.values)-start < most; q, ok = cursor.Next() {
		r.values = append(r.values, f.valueOf(q))
	}
	if len(r.values) > start {
		r.fieldsRead = append(r.fieldsRead, fieldValues{f, r.values[start:], ok})
	}
}

// readLimit bounds the values that are read for a field, which may be nil, before it is given up.
func (f *Field) readLimit() int {
	switch {
	case f == nil:
		return 1
	case f.Link:
		return maxReferences
	default:
		return maxValuesRead
	}
}

func (r *reader) sortFields() {
	slices.SortFunc(r.fieldsRead, func(a, b fieldValues) int {
		return cmp.Or(compareBools(a.field.Link, b.field.Link), cmp.Compare(a.field.rank, b.field.rank))
	})
}
