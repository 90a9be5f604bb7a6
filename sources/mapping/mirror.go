package mapping

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

// A Mirror keeps the rows that a mapping reads, so that a change to one of them can be mapped alone. It
// tells which subjects a change touches, and is a [Source] of just the rows that their quads come from.
// It is for one goroutine.
type Mirror struct {
	tables  map[*LogicalSource]*mirroredTable
	rows    []mirroredRow
	free    []int32
	filling slab.Slab[byte]
	// index finds rows by their keys, their subjects and both sides of their joins. It has only hashes: one
	// that collides makes a run read a row too many, which changes nothing. It is nil until Index.
	index *btree.BTreeG[indexEntry]
	seed  maphash.Seed
	salts map[*joinTarget]uint64

	datatypes []rdf.Term
	touched   map[rdf.Term]bool
}

type mirroredTable struct {
	source *LogicalSource
	salt   uint64
	count  int
	// scratch reads one row at a time through cursor.
	scratch *row
	cursor  *mirrorRows
}

type indexEntry struct {
	hash uint64
	row  int32
}

func compareIndexEntries(a, b indexEntry) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Compare(a.row, b.row)
}

// NewMirror returns an empty mirror. It returns nil if the mapping makes a blank node for each row, whose
// label can depend on the other rows.
func (m *Mapping) NewMirror() *Mirror {
	x := &Mirror{tables: map[*LogicalSource]*mirroredTable{}, seed: maphash.MakeSeed(), salts: map[*joinTarget]uint64{}}
	isFresh := func(t *TermMap) bool { return t.Constant.IsZero() && t.isEmpty() }
	for _, triples := range m.TriplesMaps {
		if isFresh(triples.Subject) || slices.ContainsFunc(triples.Properties, func(p PredicateObjectMap) bool { return slices.ContainsFunc(p.Objects, isFresh) }) {
			return nil
		}
	}
	// Hashes of different kinds differ by their salts. A subject's is 0, and a join's children have its next.
	salt := uint64(0)
	for _, source := range m.Sources {
		salt += 2
		t := &mirroredTable{source: source, salt: salt}
		t.cursor = &mirrorRows{mirror: x, table: t}
		t.scratch, x.tables[source] = newRow(&run{mapping: m}, source, t.cursor), t
		for _, target := range source.indexes {
			salt += 2
			x.salts[target] = salt
		}
	}
	return x
}

// Index ends the filling of the mirror, during which Put may be called only for new keys, and Of only with nil.
func (x *Mirror) Index() {
	var entries []indexEntry
	for id := range int32(len(x.rows)) {
		x.eachHash(id, func(hash uint64) { entries = append(entries, indexEntry{hash, id}) })
	}
	slices.SortFunc(entries, compareIndexEntries)
	x.index = btree.NewBTreeGOptions(func(a, b indexEntry) bool { return compareIndexEntries(a, b) < 0 }, btree.Options{NoLocks: true})
	for _, entry := range entries {
		x.index.Load(entry)
	}
	x.touched = map[rdf.Term]bool{}
}

// Len returns the number of a source's rows.
func (x *Mirror) Len(source *LogicalSource) int { return x.tables[source].count }

// Get returns the values of the row with a key, or nil.
func (x *Mirror) Get(source *LogicalSource, key string) []table.Value {
	if id, found := x.find(x.tables[source], key); found {
		return x.unpack(id, nil)
	}
	return nil
}

// Put sets the values of the row with a key, one for each of the source's columns. Nil deletes it.
func (x *Mirror) Put(source *LogicalSource, key string, values []table.Value) {
	t := x.tables[source]
	if x.index == nil {
		x.store(t, key, values)
		return
	}
	var before, after []link
	if id, found := x.find(t, key); found {
		before = x.linksOf(id)
		x.touch(id)
		x.eachHash(id, func(hash uint64) { x.index.Delete(indexEntry{hash, id}) })
		x.rows[id], x.free, t.count = mirroredRow{}, append(x.free, id), t.count-1
	}
	if values != nil {
		id := x.store(t, key, values)
		after = x.linksOf(id)
		x.touch(id)
		x.eachHash(id, func(hash uint64) { x.index.Set(indexEntry{hash, id}) })
	}
	// A change to a parent's other columns is nothing to its children, of which there may be many.
	if !slices.Equal(before, after) {
		for _, l := range slices.Concat(before, after) {
			x.each(l.children, x.touch)
		}
	}
}

// Touched returns the subjects whose quads may have changed since Index or the last call.
func (x *Mirror) Touched() map[rdf.Term]bool {
	touched := x.touched
	x.touched = map[rdf.Term]bool{}
	return touched
}

// Of returns a source from which the mapping makes all the quads of some subjects, and the data errors of
// their rows and of those without a subject. What it makes of other subjects may be incomplete. With nil
// it has every row. It is valid until the next Put.
func (x *Mirror) Of(subjects map[rdf.Term]bool) Source {
	chosen := map[*LogicalSource][]int32{}
	choose := func(id int32) {
		if t := x.rows[id].table; t != nil {
			chosen[t.source] = append(chosen[t.source], id)
		}
	}
	withParents := func(id int32) {
		choose(id)
		x.eachJoin(x.read(id), func(salt uint64, key rdf.Term) { x.each(x.hash(salt, key.Key()), choose) })
	}
	for subject := range subjects {
		x.each(x.hash(0, subject.Key()), withParents)
	}
	if subjects != nil {
		x.each(x.hash(0, ""), withParents)
	}
	for id := 0; subjects == nil && id < len(x.rows); id++ {
		choose(int32(id))
	}
	for source, ids := range chosen {
		slices.Sort(ids)
		chosen[source] = slices.Compact(ids)
	}
	return mirrorSource{x, chosen}
}

func (x *Mirror) hash(salt uint64, key string) uint64 { return maphash.String(x.seed, key) + salt }

func (x *Mirror) each(hash uint64, visit func(id int32)) {
	x.index.Ascend(indexEntry{hash, 0}, func(entry indexEntry) bool {
		if entry.hash == hash {
			visit(entry.row)
		}
		return entry.hash == hash
	})
}

func (x *Mirror) find(t *mirroredTable, key string) (id int32, found bool) {
	x.each(x.hash(t.salt, key), func(candidate int32) {
		if own, _ := x.rows[candidate].split(); x.rows[candidate].table == t && own == key {
			id, found = candidate, true
		}
	})
	return id, found
}

// read makes a row the current one of its table's scratch.
func (x *Mirror) read(id int32) *row {
	t := x.rows[id].table
	t.cursor.ids = append(t.cursor.one[:0], id)
	_, _ = t.scratch.next() // The row is there.
	return t.scratch
}

// eachHash visits those under which a row is indexed.
func (x *Mirror) eachHash(id int32, visit func(uint64)) {
	r := x.read(id)
	key, _ := x.rows[id].split()
	visit(x.hash(x.rows[id].table.salt, key))
	eachSubject(r, func(subject rdf.Term) { visit(x.hash(0, subject.Key())) })
	if r.fault != nil {
		visit(x.hash(0, ""))
	}
	x.eachJoin(r, func(salt uint64, key rdf.Term) { visit(x.hash(salt+1, key.Key())) })
	for _, target := range r.source.indexes {
		for _, key := range r.keys(target.key) {
			visit(x.hash(x.salts[target], key.Key()))
		}
	}
}

func eachSubject(r *row, visit func(rdf.Term)) {
	for _, m := range r.source.TriplesMaps {
		for _, subject := range r.generate(m, m.Subject) {
			visit(subject)
		}
	}
}

// eachJoin visits the keys by which a row looks for parents.
func (x *Mirror) eachJoin(r *row, visit func(salt uint64, key rdf.Term)) {
	for _, m := range r.source.TriplesMaps {
		for i := range m.Properties {
			for _, join := range m.Properties[i].Joins {
				if join.target == nil {
					continue
				}
				for _, key := range r.keys(join.ChildKey) {
					visit(x.salts[join.target], key)
				}
			}
		}
	}
}

func (x *Mirror) touch(id int32) {
	eachSubject(x.read(id), func(subject rdf.Term) {
		if !x.touched[subject] {
			x.touched[subject.Clone()] = true
		}
	})
}

// A link is what a parent's row gives the children that are indexed under a hash.
type link struct {
	children uint64
	subject  rdf.Term
}

func (x *Mirror) linksOf(id int32) (links []link) {
	r := x.read(id)
	for _, target := range r.source.indexes {
		for _, subject := range r.generate(target.parent, target.parent.Subject) {
			for _, key := range r.keys(target.key) {
				links = append(links, link{x.hash(x.salts[target]+1, key.Key()), subject.Clone()})
			}
		}
	}
	return links
}
