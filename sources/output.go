package sources

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"runtime"
	"slices"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

// An output is all that a mapping made of a source in one run, by subject. What grows with the source holds
// no pointers, since the collector would otherwise cost as much as the mapping. So it can lie in a pool's files, and
// then nothing that is borrowed from it may outlive the sync.
type output struct {
	pool     *slab.Pool
	subjects slab.List[mappedSubject] // in the order in which they first came
	// slots is a hash table of the subjects, with linear probing. A slot has the leading half of a hash, which
	// tells where it belongs, and 1 more than a place.
	slots     []uint64
	seed      maphash.Seed
	fragments slab.List[fragment]
	// text has the subjects' keys, and the quads with their predicates and graphs as places in terms.
	text      slab.Arena
	terms     []commonTerm
	termPlace map[rdf.Term]int
	lastTerm  int

	unreadable []unreadableRow
}

type mappedSubject struct {
	key          slab.Ref
	lastFragment int32
}

// A fragment is some consecutive quads with one subject, from one row. Those of a row are neighbours.
type fragment struct {
	table int32
	// number tells the row from all others: it is the place of the row's first fragment.
	number   int32
	quads    slab.Ref
	subject  int32
	previous int32 // of the same subject, or -1
}

type commonTerm struct {
	rdf.Term
	// next is the place of the one that last came after it. Rows mostly repeat their order, which saves a search.
	next int
}

// A rowID tells a row from the others of one run. It is never zero, as a table counts its rows from 1.
type rowID struct{ table, number int32 }

// An unreadableRow has given no quads, because of an error in its data.
type unreadableRow struct {
	table    int
	subjects []rdf.Term // those that could be made of it
	reason   string
}

// noPlace is that of a subject which the output lacks.
const noPlace = -1

func newOutput(pool *slab.Pool) *output {
	o := &output{pool: pool, slots: make([]uint64, 16), seed: maphash.MakeSeed(), terms: []commonTerm{{}}, termPlace: map[rdf.Term]int{}}
	o.subjects.Pool, o.fragments.Pool, o.text.Pool = pool, pool, pool
	return o
}

func (o *output) hashOf(subject rdf.Term) uint64 { return maphash.String(o.seed, subject.Key()) >> 32 }

// slotOf returns the one that has a subject, or else the empty one where it belongs.
func (o *output) slotOf(subject rdf.Term, hash uint64) *uint64 {
	for i := o.home(hash); ; i = (i + 1) & (len(o.slots) - 1) {
		if slot := &o.slots[i]; *slot == 0 || *slot>>32 == hash && o.subjectAt(int32(*slot)-1) == subject {
			return slot
		}
	}
}

func (o *output) home(hash uint64) int { return int(hash * uint64(len(o.slots)) >> 32) }

// intern needs room for the subject.
func (o *output) intern(key []byte, hash uint64) (place int32) {
	slot := o.slotOf(rdf.Borrow(key), hash)
	if *slot != 0 {
		return int32(*slot) - 1
	}
	place = o.subjects.Append(mappedSubject{o.text.Add(key), -1})
	*slot = hash<<32 | uint64(place+1)
	return place
}

// makeRoom lets so many more subjects come.
func (o *output) makeRoom(subjects int) error {
	old, size := o.slots, len(o.slots)
	for int(o.subjects.Len())+subjects > size/3*2 {
		size *= 2
	}
	if size == len(old) {
		return nil
	}
	slots, err := slab.Make[uint64](o.pool, size)
	if err != nil {
		return err
	}
	o.slots = slots
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := o.home(slot >> 32)
		for o.slots[i] != 0 {
			i = (i + 1) & (len(o.slots) - 1)
		}
		o.slots[i] = slot
	}
	slab.Free(o.pool, old)
	return nil
}

// placeOf returns that of a subject, or noPlace.
func (o *output) placeOf(subject rdf.Term) int32 {
	return int32(*o.slotOf(subject, o.hashOf(subject))) - 1
}

func (o *output) has(subject rdf.Term) bool { return o.placeOf(subject) != noPlace }

func (o *output) subjectAt(place int32) rdf.Term {
	return rdf.Borrow(o.text.At(o.subjects.At(place).key))
}

// hasTable reports whether any row of a table has given a quad or an error.
func (o *output) hasTable(table int) bool {
	for at := range o.fragments.Len() {
		if int(o.fragments.At(at).table) == table {
			return true
		}
	}
	return slices.ContainsFunc(o.unreadable, func(r unreadableRow) bool { return r.table == table })
}

// bytes estimates the output's memory.
func (o *output) bytes() int64 {
	const termBytes = 200
	return o.pool.Held() + termBytes*int64(len(o.terms))
}

func (o *output) placeOfTerm(term rdf.Term) uint64 {
	if term.IsZero() {
		return 0
	}
	place := o.terms[o.lastTerm].next
	if o.terms[place].Term != term {
		if place = o.termPlace[term]; place == 0 {
			place, term = len(o.terms), term.Clone()
			o.terms, o.termPlace[term] = append(o.terms, commonTerm{Term: term}), place
		}
		o.terms[o.lastTerm].next = place
	}
	o.lastTerm = place
	return uint64(place)
}

// prefetch reads the memory of some subjects. No branch depends on those reads, so the processor waits for their
// cache misses all at once.
func (o *output) prefetch(places []int32) {
	var sum int32
	for _, place := range places {
		sum += o.subjects.At(place).lastFragment
	}
	for _, place := range places {
		subject := o.subjects.At(place)
		sum += o.fragments.At(subject.lastFragment).previous + int32(o.text.At(subject.key)[0])
	}
	for _, place := range places {
		quads := o.text.At(o.fragments.At(o.subjects.At(place).lastFragment).quads)
		sum += int32(quads[len(quads)/2]) + int32(quads[len(quads)-1])
	}
	runtime.KeepAlive(sum)
}

// quadsAt decodes those of a fragment.
func (o *output) quadsAt(f *fragment) iter.Seq[rdf.Quad] {
	return o.quads(o.subjectAt(f.subject), o.text.At(f.quads))
}

// quads decodes some of a subject's. They stay valid.
func (o *output) quads(subject rdf.Term, encoded []byte) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		for rest := encoded; len(rest) > 0; {
			predicate, n := binary.Uvarint(rest)
			name, m := binary.Uvarint(rest[n:])
			var object []byte
			object, rest = sized.Cut(rest[n+m:])
			if !yield(rdf.Quad{S: subject, P: o.terms[predicate].Term, O: rdf.Borrow(object), G: o.terms[name].Term}) {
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
func (o *rowReader) rowsOf(place int32) []row {
	if place == noPlace {
		return nil
	}
	subject, rows := o.subjectAt(place), o.rows[:0]
	for at := o.subjects.At(place).lastFragment; at >= 0; at = o.fragments.At(at).previous {
		f := o.fragments.At(at)
		rows = append(rows, row{entry: entry{table: int(f.table)}, number: f.number, quads: o.text.At(f.quads)})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.number, b.number) })
	rows = mergeNeighbours(rows, func(kept *row, next row) bool {
		same := kept.number == next.number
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
