package sources

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A fact is what a dataset remembers of a quad that a source has given: two hashes, beside the subject.
// The quad itself is in the dataset, unless someone has deleted it, and then it is not needed.
type fact struct {
	// field is the same for quads that replace one another: those with one predicate. Each class is a
	// field of its own, since several sources and people give an object its types.
	field uint64
	value uint64
}

// The hashes are stored, so they can never change.
func factOf(q rdf.Quad) fact {
	const mixer = 0x9e3779b97f4a7c15 // It keeps a sum from being the same with its parts swapped.
	f := fact{xxhash.Sum64String(q.P.Key()), xxhash.Sum64String(q.O.Key())}
	if q.P == vocab.RDFType {
		f.field += f.value * mixer
	}
	if !q.G.IsZero() {
		f.value += xxhash.Sum64String(q.G.Key()) * mixer
	}
	return f
}

func fieldOf(predicate rdf.Term) uint64 { return factOf(rdf.Quad{P: predicate}).field }

// A factSet is sorted, and has no fact twice.
type factSet []fact

func compareFacts(a, b fact) int {
	return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.value, b.value))
}

// setOf sorts facts in place.
func setOf(facts []fact) factSet {
	slices.SortFunc(facts, compareFacts)
	return slices.Compact(facts)
}

func (s factSet) has(f fact) bool {
	_, found := slices.BinarySearchFunc(s, f, compareFacts)
	return found
}

// in returns the facts of one field.
func (s factSet) in(field uint64) factSet {
	from, _ := slices.BinarySearchFunc(s, fact{field, 0}, compareFacts)
	count, _ := slices.BinarySearchFunc(s[from:], field, func(f fact, field uint64) int {
		if f.field == field {
			return -1
		}
		return 1
	})
	return s[from : from+count]
}

// An entry is what one row of a source says of one subject. Rows that say the same have one entry.
type entry struct {
	table int // in [state.Tables]
	facts factSet
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.table, b.table), slices.CompareFunc(a.facts, b.facts, compareFacts))
}

func (e entry) appendTo(record []byte) []byte {
	record = binary.AppendUvarint(binary.AppendUvarint(record, uint64(e.table)), uint64(len(e.facts)))
	for _, f := range e.facts {
		record = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(record, f.field), f.value)
	}
	return record
}

// decodeEntries reads what appendTo has written. Records have checksums, so it is whole.
func decodeEntries(record []byte) (entries []entry) {
	for len(record) > 0 {
		table, n := binary.Uvarint(record)
		count, m := binary.Uvarint(record[n:])
		e := entry{int(table), make(factSet, count)}
		record = record[n+m:]
		for i := range e.facts {
			e.facts[i], record = fact{binary.LittleEndian.Uint64(record), binary.LittleEndian.Uint64(record[8:])}, record[16:]
		}
		entries = append(entries, e)
	}
	return entries
}

func factsIn(record []byte) factSet {
	var facts []fact
	for _, e := range decodeEntries(record) {
		facts = append(facts, e.facts...)
	}
	return setOf(facts)
}
