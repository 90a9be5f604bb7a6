package mapping

import (
	"cmp"
	"slices"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/internal/slab"
)

// A mirrorIndex finds rows by their keys, their subjects and both sides of their joins. It has only hashes: one
// that collides makes a run read a row too many, which changes nothing.
type mirrorIndex struct {
	// filled has the sorted entries of the rows of [Mirror.Fill], even of those that have since been replaced. The
	// entries whose hashes begin with some bits are in one part, which is sorted in the processor's cache.
	filled []indexEntry
	starts [1<<partBits + 1]int
	later  *btree.BTreeG[indexEntry]
}

const partBits = 12

type indexEntry struct {
	hash uint64
	row  int32
}

func (e indexEntry) part() uint64 { return e.hash >> (64 - partBits) }

func compareIndexEntries(a, b indexEntry) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Compare(a.row, b.row)
}

// Index ends the filling. It must come before Get, Put, and Of with some subjects.
func (x *Mirror) Index() error {
	if x.index != nil {
		return nil
	}
	index := &mirrorIndex{later: btree.NewBTreeGOptions(func(a, b indexEntry) bool { return compareIndexEntries(a, b) < 0 }, btree.Options{NoLocks: true})}
	temporary := slab.NewPool(x.space, x.limit)
	defer temporary.Close()
	entries := slab.List[indexEntry]{Pool: temporary}
	for id := range x.rows.Len() {
		x.eachHash(id, func(hash uint64) {
			entry := indexEntry{hash, id}
			entries.Append(entry)
			index.starts[entry.part()+1]++
		})
		if id%rowsPerCheck == 0 {
			if err := cmp.Or(temporary.Err(), entries.CheckLen("keys and links")); err != nil {
				return err
			}
		}
	}
	var err error
	if index.filled, err = slab.Make[indexEntry](x.pool, int(entries.Len())); err != nil {
		return err
	}
	for part := range 1 << partBits {
		index.starts[part+1] += index.starts[part]
	}
	next := index.starts
	for at := range entries.Len() {
		entry := *entries.At(at)
		index.filled[next[entry.part()]] = entry
		next[entry.part()]++
	}
	for part := range uint64(1 << partBits) {
		slices.SortFunc(index.partOf(part), compareIndexEntries)
	}
	x.index, x.later = index, map[int32][]byte{}
	return nil
}

func (index *mirrorIndex) partOf(part uint64) []indexEntry {
	return index.filled[index.starts[part]:index.starts[part+1]]
}

// each visits the rows that are indexed under a hash, some more than once.
func (x *Mirror) each(hash uint64, visit func(id int32)) {
	first := indexEntry{hash, 0}
	part := x.index.partOf(first.part())
	for at, _ := slices.BinarySearchFunc(part, first, compareIndexEntries); at < len(part) && part[at].hash == hash; at++ {
		if id := part[at].row; x.rows.At(id).isFilled() {
			visit(id)
		}
	}
	x.index.later.Ascend(first, func(entry indexEntry) bool {
		if entry.hash == hash {
			visit(entry.row)
		}
		return entry.hash == hash
	})
}
