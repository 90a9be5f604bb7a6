package mapping

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

// A Mirror keeps the rows that a mapping reads, so that a change to one of them can be mapped alone. It
// tells which subjects a change touches, and is a [Source] of just the rows that their quads come from.
// It is for one goroutine.
type Mirror struct {
	// The pool has what Fill gives, and its index. Past the limit that is in the space.
	pool  *slab.Pool
	space *spill.Space
	limit int64

	tables  map[*LogicalSource]*mirroredTable
	ordered []*mirroredTable // as the mapping's sources are
	rows    slab.List[mirroredRow]
	free    []int32
	// filling has the rows that came before Index, and later the others, which are replaced one by one.
	filling    slab.Arena
	later      map[int32][]byte
	laterBytes int64
	index      *mirrorIndex // nil until Index
	seed       maphash.Seed
	salts      map[*joinTarget]uint64

	datatypes []rdf.Term
	touched   map[rdf.Term]bool
}

type mirroredTable struct {
	source *LogicalSource
	place  int32
	salt   uint64
	count  int
	// Its rows have IDs from first up to end, as may those of other tables.
	first, end int32
	// scratch reads one row at a time through cursor.
	scratch *row
	cursor  *mirrorRows
}

// NewMirror returns an empty mirror, which keeps in a space what exceeds a limit of bytes. The caller closes it. It
// returns nil if the mapping makes a blank node for each row, whose label can depend on the other rows.
func (m *Mapping) NewMirror(space *spill.Space, limit int64) *Mirror {
	x := &Mirror{tables: map[*LogicalSource]*mirroredTable{}, seed: maphash.MakeSeed(), salts: map[*joinTarget]uint64{}, touched: map[rdf.Term]bool{}}
	isFresh := func(t *TermMap) bool { return t.Constant.IsZero() && t.isEmpty() }
	for _, triples := range m.TriplesMaps {
		if isFresh(triples.Subject) || slices.ContainsFunc(triples.Properties, func(p PredicateObjectMap) bool { return slices.ContainsFunc(p.Objects, isFresh) }) {
			return nil
		}
	}
	x.pool, x.space, x.limit = slab.NewPool(space, limit), space, limit
	x.rows.Pool, x.filling.Pool = x.pool, x.pool
	// Hashes of different kinds differ by their salts. A subject's is 0, and a join's children have its next.
	salt := uint64(0)
	for _, source := range m.Sources {
		salt += 2
		t := &mirroredTable{source: source, place: int32(len(x.ordered)), salt: salt, first: math.MaxInt32}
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

// Err returns why the mirror cannot take more rows, if that is so. Whoever adds some must ask now and then.
func (x *Mirror) Err() error {
	const leastLimit = 16 << 20 // Below it, making a new mirror would free too little.
	if most := max(x.limit, leastLimit); x.Bytes()-x.pool.Held() > most {
		return fmt.Errorf("the rows that have changed since it was read take more than %d MiB of memory", most>>20)
	}
	return cmp.Or(x.pool.Err(), x.rows.CheckLen("rows"))
}

// Close deletes the mirror's files. No value that it gave may be read afterwards.
func (x *Mirror) Close() { x.pool.Close() }

// Bytes estimates the mirror's memory.
func (x *Mirror) Bytes() int64 {
	const entryBytes = 24
	bytes := x.pool.Held() + x.laterBytes
	if x.index != nil {
		bytes += int64(x.index.later.Len()) * entryBytes
	}
	return bytes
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
		x.eachHash(id, func(hash uint64) { x.index.later.Delete(indexEntry{hash, id}) })
		x.discard(id)
	}
	if values != nil {
		id := x.store(t, key, values)
		after = x.linksOf(id)
		x.touch(id)
		x.eachHash(id, func(hash uint64) { x.index.later.Set(indexEntry{hash, id}) })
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
	if subjects == nil {
		return mirrorSource{mirror: x}
	}
	chosen := map[*LogicalSource][]int32{}
	choose := func(id int32) {
		source := x.tableOf(id).source
		chosen[source] = append(chosen[source], id)
	}
	withParents := func(id int32) {
		choose(id)
		x.eachJoin(x.read(id), func(salt uint64, key rdf.Term) { x.each(x.hash(salt, key.Key()), choose) })
	}
	for subject := range subjects {
		x.each(x.hash(0, subject.Key()), withParents)
	}
	for source, ids := range chosen {
		slices.Sort(ids)
		chosen[source] = slices.Compact(ids)
	}
	return mirrorSource{x, chosen}
}

func (x *Mirror) hash(salt uint64, key string) uint64 { return maphash.String(x.seed, key) + salt }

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
