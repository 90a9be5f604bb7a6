package objects

import (
	"cmp"
	"encoding/json"
	"slices"
)

// The bounds of what tells candidates apart, which a person is to choose by.
const (
	maxDifferences     = 5
	maxDifferingText   = 100
	maxDifferingValues = 3
)

// A difference is one field of some candidates.
type difference struct {
	field *Field
	// values has each candidate's as JSON, or nothing.
	values []string
}

// distinct counts the groups into which the field divides the candidates.
func (d difference) distinct() int {
	return len(slices.Compact(slices.Sorted(slices.Values(d.values))))
}

func (d difference) size() (bytes int) {
	for _, value := range d.values {
		bytes += len(value)
	}
	return bytes
}

// addDifferences gives each candidate the fields that tell the most of them apart, the shortest first.
func (r *reader) addDifferences(matches []Match, found []locatedNode) {
	differences := slices.DeleteFunc(r.fieldsOf(found), func(d difference) bool {
		return d.distinct() < 2 || slices.EqualFunc(d.values, matches, isLabel)
	})
	slices.SortFunc(differences, func(a, b difference) int {
		return cmp.Or(compareBools(a.field.Inverse, b.field.Inverse), cmp.Compare(b.distinct(), a.distinct()),
			cmp.Compare(a.size(), b.size()), cmp.Compare(a.field.Name, b.field.Name))
	})
	for _, d := range differences[:min(len(differences), maxDifferences)] {
		for i, value := range d.values {
			members := &matches[i].Properties
			if d.field.Link {
				members = &matches[i].Links
			}
			if value == "" {
				continue
			}
			if *members == nil {
				*members = map[string]json.RawMessage{}
			}
			(*members)[d.field.Name] = json.RawMessage(value)
		}
	}
}

func isLabel(value string, m Match) bool {
	var text string
	return json.Unmarshal([]byte(value), &text) == nil && text == m.Label
}

// fieldsOf returns the fields that some objects have. It leaves out one that was cut for any of them,
// since a part would pass for the whole.
func (r *reader) fieldsOf(found []locatedNode) (fields []difference) {
	w := writer{reader: r, inverses: true, maxText: maxDifferingText, maxValues: maxDifferingValues, end: maxObjectBytes}
	places, partial := map[string]int{}, map[string]bool{}
	for i, o := range found {
		w.read(o)
		for _, read := range w.fieldsRead {
			name := read.field.Name
			if w.out = w.out[:0]; !w.isWritten(read) || !w.valuesOf(read) {
				partial[name] = true
				continue
			}
			if _, known := places[name]; !known {
				places[name], fields = len(fields), append(fields, difference{read.field, make([]string, len(found))})
			}
			fields[places[name]].values[i] = string(w.out)
		}
	}
	return slices.DeleteFunc(fields, func(d difference) bool { return partial[d.field.Name] })
}
