package traverse

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// GraphQL runs a query in Cayley's dialect and returns {"data": {...}}. Refusals are *fault.Error.
func GraphQL(ctx context.Context, snapshot *graph.Snapshot, query string, options Options) (json.RawMessage, error) {
	root, err := parseGraphQL(query, options)
	if err != nil {
		return nil, err
	}
	r := newTraversal(ctx, snapshot, options)
	var data []member
	for _, f := range root.fields {
		data = r.appendField(data, f, r.candidates(f))
	}
	return r.finish(append(r.appendObject([]byte(`{"data":`), data), '}'))
}

// A member is a key of a JSON object, with its encoded values.
type member struct {
	key    string
	values [][]byte
}

// required returns what a node needs if f is to select it: f's arguments, and an edge for each
// plain field inside it that is not optional.
func (f *field) required() []constraint {
	constraints := slices.Clone(f.constraints)
	for _, inner := range f.fields {
		if inner.isLeaf() && !inner.isID && !inner.optional {
			constraints = append(constraints, constraint{edge: inner.edge})
		}
	}
	return constraints
}

// candidates yields, from an index where it can, the nodes that a top-level field might select.
func (r *traversal) candidates(f *field) rows {
	if f.ids != nil {
		return r.unique(r.nodes(f.ids))
	}
	if required := f.required(); len(required) > 0 {
		return r.origins(required[0].edge, required[0].targets)
	}
	return r.allNodes()
}

func (r *traversal) selected(f *field, in rows) rows {
	in = r.filter(in, r.matcher(condition{terms: f.ids}))
	for _, c := range f.required() {
		in = r.having(in, c.edge, condition{terms: c.targets})
	}
	return page(in, f.skip, f.limit)
}

func (r *traversal) appendField(members []member, f *field, candidates rows) []member {
	if f.unnest {
		return r.appendUnnested(members, f, candidates)
	}
	m := member{key: f.key}
	for w := range r.selected(f, candidates) {
		if f.isLeaf() {
			m.values = append(m.values, r.encodeNode(w.node))
		} else {
			m.values = append(m.values, r.appendObject(nil, r.members(f, w)))
		}
	}
	if m.values == nil && f.isLeaf() && f.optional || !r.charge(len(f.key)+entryBytes) {
		return members
	}
	return append(members, m)
}

func (r *traversal) appendUnnested(members []member, f *field, candidates rows) []member {
	found := slices.Collect(page(r.selected(f, candidates), 0, 2))
	if len(found) > 1 {
		r.fail(fault.New(fault.InvalidArguments, "%q has several nodes, so it cannot be unnested; add (first: 1)", f.key))
	}
	if len(found) != 1 {
		return members
	}
	return append(members, r.members(f, found[0])...)
}

func (r *traversal) members(f *field, w row) []member {
	if f.everything {
		return r.allProperties(w, f.edge)
	}
	var members []member
	for _, inner := range f.fields {
		if inner.isID {
			members = r.appendField(members, inner, only(w))
		} else {
			members = r.appendField(members, inner, r.unique(r.move(w, inner.edge)))
		}
	}
	return members
}

// allProperties keys each predicate by its IRI.
func (r *traversal) allProperties(w row, within edge) []member {
	members := []member{{"id", [][]byte{r.encodeNode(w.node)}}}
	for predicate := range r.walk(r.pathAt(w.node).OutPredicates(), row{}) {
		term := r.snapshot.Term(predicate.node)
		property := &field{key: term.Value(), limit: noLimit, optional: true}
		e := edge{predicates: valuesOf([]rdf.Term{term}), labels: within.labels}
		members = r.appendField(members, property, r.unique(r.move(w, e)))
	}
	return members
}

func (r *traversal) encodeNode(node graph.ID) []byte {
	encoded := r.appendNode(nil, node)
	r.charge(len(encoded) + entryBytes)
	return encoded
}

// appendObject writes no values as null, one as itself and more as an array, as Cayley does.
func (r *traversal) appendObject(dst []byte, members []member) []byte {
	r.charge(entryBytes)
	keys := make(map[string]bool, len(members))
	dst = append(dst, '{')
	for i, m := range members {
		if keys[m.key] {
			r.fail(fault.New(fault.InvalidArguments, "@unnest gives an object the key %q twice; use an alias", m.key))
		}
		keys[m.key] = true
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(rdf.AppendQuoted(dst, m.key), ':')
		switch len(m.values) {
		case 0:
			dst = append(dst, "null"...)
		case 1:
			dst = append(dst, m.values[0]...)
		default:
			dst = append(append(append(dst, '['), bytes.Join(m.values, []byte(","))...), ']')
		}
	}
	return append(dst, '}')
}
