package mapping

import (
	"strconv"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/table"
)

// addTo puts the row's subjects in an index. A fault that this finds is found again when the row is mapped.
func (r *row) addTo(x *joinIndex, target *joinTarget) {
	earlier := r.fault
	subjects := r.generate(target.parent, target.parent.Subject)
	r.fault = earlier
	for _, key := range r.keys(target.key) {
		for _, subject := range subjects {
			x.add(key.Key(), subject)
		}
	}
}

// keys returns the row's values for one side of a join. They are held as terms only to share their memory.
// A null matches nothing, so it gives no key.
func (r *row) keys(side []Expression) []rdf.Term {
	count := 1
	for _, e := range side {
		count *= r.combinations(e, max(count, 1)) + len(r.equalityKeys(e))
	}
	first := len(r.terms)
	for n := range count {
		var space [4]string
		parts := space[:0]
		for _, e := range side {
			ways, others := r.combinations(e, 1), r.equalityKeys(e)
			choice := n % (ways + len(others))
			n /= ways + len(others)
			if choice < ways {
				parts = append(parts, r.keyText(r.value(e, choice, Literal)))
			} else {
				parts = append(parts, others[choice-ways].Text)
			}
		}
		start := len(r.text)
		for _, part := range parts {
			r.text = sized.Append(r.text, part)
		}
		r.keep(start)
	}
	return r.terms[first:]
}

// equalityKeys returns what else a database would match a column's value by.
func (r *row) equalityKeys(e Expression) []table.Value {
	if e.equalityKey == 0 || len(r.values[e.Columns[0]]) == 0 { // The mapping may have a text that means null.
		return nil
	}
	return r.values[e.equalityKey]
}

// keyText returns a text that a database's equal numbers share. Integers and decimals already do, as 1.0 is
// written 1. A file's values are compared as they are written.
func (r *row) keyText(v table.Value) string {
	if r.source.Format == SQL && v.Datatype == vocab.XSDDouble {
		if number, err := strconv.ParseFloat(v.Text, 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return v.Text
}
