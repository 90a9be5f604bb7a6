package objects

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/expr"
)

// The bounds of an answer. What passes one is named in the object's "truncated".
const (
	maxReferences = 20
	maxValuesRead = 10_000
	// An object that is asked for alone may be larger than one in a page.
	maxValues, maxListedValues = 1000, 20
	maxText, maxListedText     = 32 << 10, 1000
	maxObjectBytes             = 64 << 10
)

// pageBytes is the size at which a page ends early.
func pageBytes(limit int) int { return max(64<<10, limit<<10) }

// A writer appends objects to its reader's output.
type writer struct {
	*reader
	chosen             *selection // nil: all
	inverses           bool       // are among all
	maxText, maxValues int
	// end is the length of the output at which the outermost object that is being written is cut.
	end int
	// err is the first failure to write a linked object.
	err error
}

// separate comes before each member or element.
func (w *writer) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

// openReference writes {"id", "type" and leaves the JSON object open.
func (w *writer) openReference(node rdf.Term, t *Type) {
	w.out = rdf.AppendQuoted(append(w.out, `{"id":`...), w.Schema.ID(node))
	if t != nil {
		w.out = rdf.AppendQuoted(append(w.out, `,"type":`...), t.Name)
	}
}

func (w *writer) object(o locatedNode) (version uint64, err error) {
	w.end = len(w.out) + maxObjectBytes
	version, err = w.objectWithin(o)
	return version, cmp.Or(err, w.err)
}

// linkedObject writes an object in place of a reference to it, in the middle of the object that links to it.
func (w *writer) linkedObject(o locatedNode, chosen *selection) {
	outer, fieldsRead, values := w.chosen, w.fieldsRead, w.values
	w.chosen, w.fieldsRead, w.values = chosen, nil, nil
	_, err := w.objectWithin(o)
	w.chosen, w.fieldsRead, w.values, w.err = outer, fieldsRead, values, cmp.Or(w.err, err)
}

func (w *writer) objectWithin(o locatedNode) (version uint64, err error) {
	w.openReference(o.term, o.t)
	if w.Version != nil && o.t != nil {
		if version, err = w.Version(o.term); err != nil {
			return 0, err
		}
	}
	if version > 0 {
		w.out = strconv.AppendUint(append(w.out, `,"version":`...), version, 10)
	}
	w.read(o)
	var truncated []string
	for i, opening := range [...]string{`,"properties":{`, `,"links":{`} {
		w.out = append(w.out, opening...)
		for _, read := range w.fieldsRead {
			if read.field.Link == (i == 1) && !w.field(read) {
				truncated = append(truncated, read.field.Name)
			}
		}
		w.out = append(w.out, '}')
	}
	if len(truncated) > 0 {
		w.out = append(w.out, `,"truncated":[`...)
		for _, name := range truncated {
			w.separate()
			w.out = rdf.AppendQuoted(w.out, name)
		}
		w.out = append(w.out, ']')
	}
	w.out = append(w.out, '}')
	return version, nil
}

func (w *writer) read(o locatedNode) {
	w.fieldsRead, w.values = w.fieldsRead[:0], w.values[:0]
	var fields []*Field
	if w.chosen != nil {
		fields = w.chosen.fields
	} else {
		w.readForward(o.id, cmp.Or(o.t, w.Schema.anyType))
		if w.inverses {
			fields = o.t.fields().inverses
		}
	}
	for _, f := range fields {
		w.readField(o.id, f)
	}
	w.sortFields()
}

// field writes a field's values until the output reaches w.end, and reports whether that was all of them.
func (w *writer) field(read fieldValues) (whole bool) {
	if !w.isWritten(read) {
		return false
	}
	w.separate()
	w.out = append(rdf.AppendQuoted(w.out, read.field.Name), ':')
	return w.valuesOf(read)
}

// isWritten leaves out a truncated field: which of its values were read depends on the replica. It also leaves
// out vectors, which are long and tell a reader nothing, unless the request names their field.
func (w *writer) isWritten(read fieldValues) bool {
	return !read.truncated && len(w.out) < w.end && (w.chosen != nil || !read.field.holdsVectors())
}

func (w *writer) valuesOf(read fieldValues) (whole bool) {
	if read.field.Single && len(read.values) == 1 {
		return w.value(read.field, read.values[0])
	}
	w.sortValues(read.values)
	w.out, whole = append(w.out, '['), true
	for i, id := range read.values {
		if i == w.maxValues || len(w.out) >= w.end {
			whole = false
			break
		}
		w.separate()
		whole = w.value(read.field, id) && whole
	}
	w.out = append(w.out, ']')
	return whole
}

func (w *writer) value(f *Field, id graph.ID) (whole bool) {
	switch id.Kind() {
	case rdf.KindIRI, rdf.KindBlank:
		t := w.typeOf(id, f.target())
		if w.chosen != nil && w.chosen.across[f] != nil {
			w.linkedObject(locatedNode{w.Data.Term(id), id, t}, w.chosen.across[f])
			return true
		}
		w.openReference(w.borrow(id), t)
		w.out = append(w.out, '}')
		return true
	case rdf.KindTriple: // it has no JSON form that could be written back
		w.out = rdf.AppendQuoted(w.out, cut(w.borrow(id).String(), w.maxText))
		return false
	default:
		w.out, whole = f.appendLiteral(w.out, w.borrow(id), w.maxText)
		return whole
	}
}

func (w *writer) sortValues(ids []graph.ID) {
	if len(ids) < 2 {
		return
	}
	type sortable struct {
		id   graph.ID
		term rdf.Term
		key  expr.SortKey
	}
	values := make([]sortable, len(ids))
	for i, id := range ids {
		t := w.Data.Term(id)
		values[i] = sortable{id, t, expr.SortKeyOf(t)}
	}
	slices.SortFunc(values, func(a, b sortable) int {
		return cmp.Or(a.key.Compare(&b.key), strings.Compare(a.term.Key(), b.term.Key()))
	})
	for i := range values {
		ids[i] = values[i].id
	}
}
