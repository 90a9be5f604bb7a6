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
	ordered []*mirroredTable // as the mapping's sources are
	rows    slab.List[mirroredRow]
	free    []int32
	// filling has the rows that came before Index, and later the others, which are replaced one by one.
	filling    slab.Arena
	later      map[int32][]byte
	laterBytes int64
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
	place  int32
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
	x := &Mirror{tables: map[*LogicalSource]*mirroredTable{}, seed: maphash.MakeSeed(), salts: map[*joinTarget]uint64{}, touched: map[rdf.Term]bool{}}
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
		t := &mirroredTable{source: source, place: int32(len(x.ordered)), salt: salt}
		x.ordered = append(x.ordered, t)
		t.cursor = &mirrorRows{mirror: x, table: t}
		t.scratch, x.tables[source] = newRow(&run{mapping: m}, source, t.cursor), t
		for _, target := range source.indexes {
			salt += 2
			x.salts[target] = salt
		}
	}
	return x
}

// Fill adds a row with a new key, much faster than Put. It must come before all else.
func (x *Mirror) Fill(source *LogicalSource, key string, values []table.Value) {
	x.store(x.tables[source], key, values)
}

// Index does now what the first search for a row would otherwise have to.
func (x *Mirror) Index() {
	if x.index != nil {
		return
	}
	// The parts are small enough to be sorted in the processor's cache.
	const partBits = 10
	var parts [1 << partBits][]indexEntry
	for id := range x.rows.Len() {
		x.eachHash(id, func(hash uint64) {
			part := &parts[hash>>(64-partBits)]
			*part = append(*part, indexEntry{hash, id})
		})
	}
	x.index = btree.NewBTreeGOptions(func(a, b indexEntry) bool { return compareIndexEntries(a, b) < 0 }, btree.Options{NoLocks: true})
	for i := range parts {
		slices.SortFunc(parts[i], compareIndexEntries)
		for _, entry := range parts[i] {
			x.index.Load(entry)
		}
		parts[i] = nil
	}
	x.later = map[int32][]byte{}
}

// Bytes estimates the mirror's memory, with that of an index which is still to be made.
func (x *Mirror) Bytes() int64 {
	const rowBytes, entryBytes, entriesPerRow = 16, 24, 4
	entries := int(x.rows.Len()) * entriesPerRow
	if x.index != nil {
		entries = x.index.Len()
	}
	return x.filling.Size() + x.laterBytes + int64(x.rows.Len())*rowBytes + int64(entries)*entryBytes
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
	var before, after []link
	if id, found := x.find(t, key); found {
		before = x.linksOf(id)
		x.touch(id)
		x.eachHash(id, func(hash uint64) { x.index.Delete(indexEntry{hash, id}) })
		x.discard(id)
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

// Touched returns the subjects whose quads may have changed since the last call. The zero Term stands for the
// rows of which no subject can be made.
func (x *Mirror) Touched() map[rdf.Term]bool {
	touched := x.touched
	x.touched = map[rdf.Term]bool{}
	return touched
}

// Of returns a source from which the mapping makes all the quads of some subjects, and the data errors of
// their rows. What it makes of other subjects may be incomplete. With nil it has every row. It is valid until
// the next Put.
func (x *Mirror) Of(subjects map[rdf.Term]bool) Source {
	chosen := map[*LogicalSource][]int32{}
	choose := func(id int32) {
		if t := x.tableOf(id); t != nil {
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
	for id := int32(0); subjects == nil && id < x.rows.Len(); id++ {
		choose(id)
	}
	for source, ids := range chosen {
		slices.Sort(ids)
		chosen[source] = slices.Compact(ids)
	}
	return mirrorSource{x, chosen}
}

func (x *Mirror) hash(salt uint64, key string) uint64 { return maphash.String(x.seed, key) + salt }

func (x *Mirror) each(hash uint64, visit func(id int32)) {
	x.Index()
	x.index.Ascend(indexEntry{hash, 0}, func(entry indexEntry) bool {
		if entry.hash == hash {
			visit(entry.row)
		}
		return entry.hash == hash
	})
}

func (x *Mirror) find(t *mirroredTable, key string) (id int32, found bool) {
	x.each(x.hash(t.salt, key), func(candidate int32) {
		if own, _ := x.split(candidate); x.tableOf(candidate) == t && own == key {
			id, found = candidate, true
		}
	})
	return id, found
}

// read makes a row the current one of its table's scratch.
func (x *Mirror) read(id int32) *row {
	t := x.tableOf(id)
	t.cursor.ids = append(t.cursor.one[:0], id)
	_, _ = t.scratch.next() // The row is there.
	return t.scratch
}

// eachHash visits those under which a row is indexed.
func (x *Mirror) eachHash(id int32, visit func(uint64)) {
	r := x.read(id)
	key, _ := x.split(id)
	visit(x.hash(x.tableOf(id).salt, key))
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

// eachSubject visits those of a row's quads, some more than once.
func eachSubject(r *row, visit func(rdf.Term)) {
	for _, m := range r.source.TriplesMaps {
		for _, subject := range r.generate(m, m.Subject) {
			visit(subject)
			for i := 0; m.blanksByGraph && subject.IsBlank() && i < len(m.Properties); i++ {
				for _, graph := range r.generateAll(m, m.Properties[i].Graphs) {
					visit(inGraph(subject, graph))
				}
			}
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
	r := x.read(id)
	eachSubject(r, func(subject rdf.Term) {
		if !x.touched[subject] {
			x.touched[subject.Clone()] = true
		}
	})
	if r.fault != nil {
		x.touched[rdf.Term{}] = true
	}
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
