package objects

import (
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// rewriteNumberEquality returns a condition on a field's values that an index can answer, if there is one that
// means the same as c in this data, and otherwise c. A number has many spellings, so equality is a
// scan, unless all the field's numbers are inline: then the spellings are few and can be listed.
func (q *query) rewriteNumberEquality(f *Field, c *condition) *condition {
	tests := []*condition{c}
	if c.kind == anyOf {
		tests = c.parts
	}
	for _, test := range tests {
		if test.kind != comparison || test.operator != algebra.FuncEqual || !xsd.KindOf(test.terms[0].Datatype()).IsExact() {
			return c
		}
	}
	pattern := graph.Quad{P: lookUp(q.data, f.Predicate), G: graph.UnionGraph}
	if len(tests) == 0 || pattern.P == graph.None {
		return c
	}
	values := q.data.Cursor(graph.POS)
	lo, hi := graph.KindRange(rdf.KindTyped)
	values.SeekRange(pattern, lo, hi)
	if values.Count() > 0 {
		return c
	}
	exact := &condition{kind: oneOf}
	for _, test := range tests {
		for _, pattern.O = range inlineSpellings(xsd.Parse(test.terms[0])) {
			values.Seek(pattern)
			if values.Count() > 0 {
				exact.terms = append(exact.terms, q.data.Term(pattern.O))
			}
		}
	}
	if len(exact.terms) == 0 {
		exact.terms = tests[0].terms // which is not there either
	}
	return exact
}

// inlineSpellings returns the inline IDs that have an exact number's value: 2, 2.0, 2.00 and so on.
func inlineSpellings(number xsd.Value) (ids []graph.ID) {
	unscaled, scale, fits := number.Unscaled()
	if id, ok := graph.IntegerID(unscaled); fits && ok && scale == 0 {
		ids = append(ids, id)
	}
	for ; fits; unscaled, scale = unscaled*10, scale+1 {
		id, ok := graph.DecimalID(unscaled, scale)
		if ok {
			ids = append(ids, id)
		}
		fits = ok && max(unscaled, -unscaled) < math.MaxInt64/10
	}
	return ids
}
