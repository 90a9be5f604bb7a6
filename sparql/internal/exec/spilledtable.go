package exec

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/expr"
)

// The table of a join that does not fit in memory is sorted on disk, and probed where it lies. Unlike a join that
// partitions both its sides, this answers each batch at once and in order. OPTIONAL, EXISTS and LIMIT rely on that,
// and helpers can share the table.
//
// Each row on disk begins with its place. That is the hash of its key, or zero if it is loose, or for a join by value
// the two words of [expr.IndexEntry.Place]. Rows with one place are in their order of arrival.

// placeWidth returns the words of a place.
func (t *hashTable) placeWidth() int {
	if t.byValue != nil {
		return 2
	}
	return 1
}

// placeOf returns the place of a key.
func placeOf(key []graph.ID) graph.ID {
	if isLoose(key) {
		return 0
	}
	var hash uint64
	for _, id := range key {
		hash = mix(hash, id)
	}
	return graph.ID(hash*golden | 1)
}

// makeRoom comes before so many rows are added to a table. If the budget presses, it moves those so far to a sorter.
func (p *prober) makeRoom(t *hashTable, rows int) error {
	held, more := 8*cap(t.cells), growth(t.cells, rows*t.width)
	if t.byValue != nil {
		held, more = held+t.byValue.Bytes(), more+t.byValue.Bytes()/4 // Its entries grow as by append.
	}
	if t.sorter != nil && t.n >= maxBatch || t.sorter == nil && t.n > 0 && !p.out.rt.env.Allows(held, more) {
		return p.moveToSorter(t)
	}
	return nil
}

func (p *prober) moveToSorter(t *hashTable) error {
	rt := p.out.rt
	if t.sorter == nil {
		t.sorter = rt.newSorter()
		defer free(rt.env, &t.cells)
	}
	defer t.clear()
	place := make([]byte, 8*t.placeWidth())
	if t.byValue != nil {
		return t.byValue.Drain(rt.env, func(entry expr.IndexEntry) error {
			for i, word := range entry.Place() {
				binary.BigEndian.PutUint64(place[8*i:], word)
			}
			return t.sorter.Add(place, spill.Bytes(t.row(int(entry.Row))))
		})
	}
	for row := range t.n {
		t.readKey(p.key, p.keyColumns, row)
		binary.BigEndian.PutUint64(place, uint64(placeOf(p.key)))
		if err := t.sorter.Add(place, spill.Bytes(t.row(row))); err != nil {
			return err
		}
	}
	return rt.check()
}

// writeSorted puts all of a table on disk.
func (p *prober) writeSorted(t *hashTable) error {
	env := p.out.rt.env
	if err := p.moveToSorter(t); err != nil {
		return err
	}
	free(env, &t.cells)
	file, err := env.CreateFile()
	if err != nil {
		return err
	}
	places := t.placeWidth()
	row := make([]graph.ID, places+t.width)
	t.spilled = spill.NewTable[graph.ID](file, len(row))
	for t.sorter.Next() {
		for i := range places {
			row[i] = graph.ID(binary.BigEndian.Uint64(t.sorter.Key()[8*i:]))
		}
		copy(spill.Bytes(row[places:]), t.sorter.Value())
		if err := t.spilled.Append(row); err != nil {
			return err
		}
	}
	if err := t.sorter.Err(); err != nil {
		return err
	}
	t.sorter.Close()
	t.sorter = nil
	return t.spilled.Finish()
}

// probeSpilled is [prober.probe] for a table on disk, once the key has been read.
func (p *prober) probeSpilled(t *hashTable, row int) error {
	rows, place := t.spilled, placeOf(p.key)
	if place == 0 {
		_, err := p.trySpilled(t, 0, row, func([]graph.ID) bool { return true })
		return err
	}
	if done, err := p.trySpilled(t, rows.SearchHash(place), row, func(found []graph.ID) bool { return found[0] == place }); done {
		return err
	}
	_, err := p.trySpilled(t, 0, row, func(found []graph.ID) bool { return found[0] == 0 })
	return err
}

// probeSpilledBetween joins a row with those of a table on disk whose values are within some bounds.
func (p *prober) probeSpilledBetween(t *hashTable, row int, least, most expr.IndexEntry) error {
	compare := func(found []graph.ID, bound [2]uint64) int {
		return slices.Compare([]uint64{uint64(found[0]), uint64(found[1])}, bound[:])
	}
	first := sort.Search(t.spilled.Len(), func(i int) bool { return compare(t.spilled.Row(i), least.Place()) >= 0 })
	_, err := p.trySpilled(t, first, row, func(found []graph.ID) bool { return compare(found, most.Place()) <= 0 })
	return err
}

// trySpilled is [prober.try] for the rows on disk from one on, as far as they are wanted.
func (p *prober) trySpilled(t *hashTable, first, row int, wanted func(found []graph.ID) bool) (done bool, err error) {
	for at, places := first, t.placeWidth(); !done && at < t.spilled.Len() && wanted(t.spilled.Row(at)); at++ {
		done, err = p.try(t.spilled.Row(at)[places:], row, p.shared)
	}
	return done, err
}
