package sources

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

// An output is all that a mapping made of a source in one run, by subject.
type output struct {
	subjects  []mappedSubject // in the order in which they first came
	places    map[rdf.Term]int32
	fragments []fragment
	last      rdf.Term // the subject of the last fragment
	keys      slab.Slab[byte]
	// The quads are encoded in chunks, with their predicates and graphs as places in terms.
	chunks    [][]byte
	terms     []rdf.Term
	termPlace map[rdf.Term]int

	unreadable []unreadableRow
}

type mappedSubject struct {
	term         rdf.Term
	lastFragment int32
}

// A fragment is some consecutive quads with one subject, from one row.
type fragment struct {
	rowID
	chunk, from, to int32
	previous        int32 // of the same subject, or -1
}

// A rowID tells a row from the others of one run.
type rowID struct{ table, number int32 }

// An unreadableRow has given no quads, because of an error in its data.
type unreadableRow struct {
	table    int
	subjects []rdf.Term // those that could be made of it
	reason   string
}

const chunkBytes = 1 << 20

func newOutput() *output {
	return &output{places: map[rdf.Term]int32{}, termPlace: map[rdf.Term]int{}, chunks: [][]byte{nil}}
}

// add takes a quad, whose terms may be borrowed.
func (o *output) add(row rowID, q rdf.Quad) {
	current := len(o.chunks) - 1
	if len(o.chunks[current]) >= chunkBytes {
		o.chunks, current = append(o.chunks, make([]byte, 0, chunkBytes+chunkBytes/16)), current+1
	}
	chunk, latest := o.chunks[current], len(o.fragments)-1
	if latest < 0 || q.S != o.last || o.fragments[latest].rowID != row || int(o.fragments[latest].chunk) != current {
		subject := o.subjectOf(q.S)
		o.fragments = append(o.fragments, fragment{rowID: row, chunk: int32(current), from: int32(len(chunk)), previous: subject.lastFragment})
		latest++
		o.last, subject.lastFragment = subject.term, int32(latest)
	}
	chunk = binary.AppendUvarint(binary.AppendUvarint(chunk, o.placeOf(q.P)), o.placeOf(q.G))
	o.chunks[current] = sized.Append(chunk, q.O.Key())
	o.fragments[latest].to = int32(len(o.chunks[current]))
}

func (o *output) subjectOf(term rdf.Term) *mappedSubject {
	place, known := o.places[term]
	if !known {
		place, term = int32(len(o.subjects)), rdf.Borrow(o.keys.Copy([]byte(term.Key())...))
		o.subjects, o.places[term] = append(o.subjects, mappedSubject{term, -1}), place
	}
	return &o.subjects[place]
}

func (o *output) has(subject rdf.Term) bool {
	_, known := o.places[subject]
	return known
}

// bytes estimates the memory of the output, and of a plan that finds all of it changed.
func (o *output) bytes() int64 {
	const subjectBytes, fragmentBytes = 320, 128
	return int64((len(o.chunks)-1)*chunkBytes*3/2 + len(o.subjects)*subjectBytes + len(o.fragments)*fragmentBytes)
}

func (o *output) placeOf(term rdf.Term) uint64 {
	place, known := o.termPlace[term]
	if !known {
		place, term = len(o.terms), term.Clone()
		o.terms, o.termPlace[term] = append(o.terms, term), place
	}
	return uint64(place)
}

// quads decodes some of a subject's. They stay valid.
func (o *output) quads(subject rdf.Term, encoded []byte) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		for rest := encoded; len(rest) > 0; {
			predicate, n := binary.Uvarint(rest)
			name, m := binary.Uvarint(rest[n:])
			var object []byte
			object, rest = sized.Cut(rest[n+m:])
			if !yield(rdf.Quad{S: subject, P: o.terms[predicate], O: rdf.Borrow(object), G: o.terms[name]}) {
				return
			}
		}
	}
}

// A rowReader makes the rows of one subject after another in the same memory.
type rowReader struct {
	*output
	rows  []row
	facts []fact
}

// rowsOf returns a subject's rows in the order of their entries. They are valid until the next call.
func (o *rowReader) rowsOf(mapped mappedSubject) []row {
	subject, at, rows := mapped.term, mapped.lastFragment, o.rows[:0]
	if at < 0 {
		return nil
	}
	for ; at >= 0; at = o.fragments[at].previous {
		f := &o.fragments[at]
		rows = append(rows, row{entry: entry{table: int(f.table)}, number: f.number, quads: o.chunks[f.chunk][f.from:f.to:f.to]})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.number, b.number)) })
	rows = mergeNeighbours(rows, func(kept *row, next row) bool {
		same := kept.table == next.table && kept.number == next.number
		if same {
			kept.quads = append(kept.quads, next.quads...)
		}
		return same
	})
	o.rows, o.facts = rows, o.facts[:0]
	for i := range rows {
		first := len(o.facts)
		for q := range o.quads(subject, rows[i].quads) {
			o.facts = append(o.facts, factOf(q))
		}
		rows[i].facts = setOf(o.facts[first:])
	}
	slices.SortFunc(rows, func(a, b row) int { return compareEntries(a.entry, b.entry) })
	return mergeNeighbours(rows, func(kept *row, next row) bool {
		same := compareEntries(kept.entry, next.entry) == 0
		if same {
			kept.number = severalRows
		}
		return same
	})
}

// mergeNeighbours drops each row that absorb has taken into the one before.
func mergeNeighbours(rows []row, absorb func(kept *row, next row) bool) []row {
	merged := rows[:1]
	for _, next := range rows[1:] {
		if !absorb(&merged[len(merged)-1], next) {
			merged = append(merged, next)
		}
	}
	return merged
}
