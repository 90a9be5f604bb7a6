package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
)

// From this many quads on, sorting them into runs is quicker than putting each into the trees.
const minBulkQuads = 1 << 12

// InsertMissing adds to a named graph those of some triples that no graph has, and returns them. The
// triples may repeat, and are overwritten.
func (t *Txn) InsertMissing(triples []Quad, g ID) *Changes {
	return t.changeMany(added, triples, g, UnionGraph)
}

// DeleteMany removes some triples from a named graph. They are overwritten.
func (t *Txn) DeleteMany(triples []Quad, g ID) { t.changeMany(removed, triples, g, g) }

// changeMany makes one side of a change to graph g, for the triples that are absent from, or present
// in, the graph tested.
func (t *Txn) changeMany(side int, triples []Quad, g, tested ID) *Changes {
	before, made := t.Snapshot(), new(Changes)
	isIneffective := func(cursor *Cursor, q Quad) bool {
		q.G = tested
		cursor.Seek(q)
		return (cursor.Count() > 0) == (side == added)
	}
	if len(triples) < minBulkQuads || t.view.tracker == nil || t.view.filter != nil {
		slices.SortFunc(triples, func(a, b Quad) int {
			return cmp.Or(cmp.Compare(a.S, b.S), cmp.Compare(a.P, b.P), cmp.Compare(a.O, b.O))
		})
		cursor := before.Cursor(SPO)
		for _, q := range slices.Compact(triples) {
			q.G = g
			if !isIneffective(cursor, q) && t.change(side, q) {
				made.quads[side] = append(made.quads[side], q)
			}
		}
		return made
	}
	sorter, rows := sortTriples(triples, g, t.view.terms.next)
	rows = filterHalves(rows, func(half []row) []row {
		cursor := before.Cursor(SPO)
		return slices.DeleteFunc(half, func(r row) bool { return isIneffective(cursor, sorter.quad(r)) })
	})
	if len(rows) < minBulkQuads {
		for _, r := range rows {
			t.change(side, sorter.quad(r))
			made.quads[side] = append(made.quads[side], sorter.quad(r))
		}
		return made
	}
	made.layers = []*layer{t.layerOfRows(sorter, rows, side)}
	t.unshared = nil // The caller has the layer.
	t.addLayer(made.layers[0])
	return made
}

// filterHalves has two cores each filter half of some rows, in place. The filter may read a snapshot.
func filterHalves(rows []row, filter func([]row) []row) []row {
	first, second := rows[:len(rows)/2], rows[len(rows)/2:]
	var failures [2]error
	work := func(half *[]row, failure *error) func() {
		return func() {
			defer damage.Guard(failure)()
			*half = filter(*half)
		}
	}
	inParallel(work(&first, &failures[0]), work(&second, &failures[1]))
	if err := cmp.Or(failures[0], failures[1]); err != nil {
		panic(err) // This is for the caller's own guard.
	}
	return append(first, second...)
}

// sortTriples returns the distinct rows of some triples in a graph. The dictionary has so many serial numbers.
func sortTriples(triples []Quad, g ID, serials uint64) (*rowSorter, []row) {
	// An array by serial number is much quicker than a map, unless most of it would be empty.
	var bySerial []uint32
	if serials <= 16*uint64(len(triples)) {
		bySerial = make([]uint32, serials)
	}
	var ids []ID
	byID := map[ID]uint32{}
	ref := func(id ID) uint32 {
		if bySerial != nil && id.InDictionary() {
			if bySerial[id.payload()] == 0 {
				bySerial[id.payload()], ids = uint32(len(ids))<<1|1, append(ids, id)
			}
			return bySerial[id.payload()]
		}
		known := byID[id]
		if known == 0 {
			known, ids = uint32(len(ids))<<1|1, append(ids, id)
			byID[id] = known
		}
		return known
	}
	rows, graph := make([]row, len(triples)), ref(g)
	for i, q := range triples {
		rows[i] = row{ref(q.S), ref(q.P), ref(q.O), graph}
	}
	sorter := newRowSorter([]ID{DefaultGraph}, ids)
	return sorter, sorter.distinctRows([][]row{rows})
}

// layerOfRows takes sorted rows of named graphs.
func (t *Txn) layerOfRows(sorter *rowSorter, rows []row, side int) *layer {
	// The caller may keep every such layer, merged or not. So it is their total that decides when they go to disk.
	t.bulkQuads += len(rows)
	return writePacked(t, t.bulkQuads, nil, func(dir *mapped.Dir) (*layer, error) {
		// The runs are used up, so each attempt sorts a copy.
		var runs [sideCount][indexCount]runList
		sorter.encodeFamily(context.Background(), graphLastFamily, slices.Clone(rows), &runs[side])
		return createLayer(dir, func(side int, x index, w *mapped.Writer) (runStats, error) {
			return runs[side][x].write(context.Background(), x, w.Append, func(int) {})
		})
	})
}

// Every layer slows each seek a little, and merging costs as much as building. So layers that come whole are
// merged only beyond this number.
const maxUnmergedLayers = 8

// addLayer puts an effective change on top of a transaction that may pack.
func (t *Txn) addLayer(l *layer) {
	if t.packed == 0 || t.view.delta.size() > 0 {
		t.pack(false)
	}
	st := t.changeable()
	st.layers, t.net = append(slices.Clip(st.layers), signedLayer{layer: l}), nil
	t.packed++
	if t.packed <= maxUnmergedLayers {
		return
	}
	own := st.layers[len(st.layers)-t.packed:]
	slices.SortFunc(own, func(a, b signedLayer) int { return cmp.Compare(b.size(), a.size()) })
	var smallest []*layer
	for _, small := range own[maxUnmergedLayers/2:] {
		smallest = append(smallest, small.layer)
	}
	merged := t.mergeOwn(smallest)
	st.layers = append(slices.Clip(st.layers[:len(st.layers)-len(smallest)]), signedLayer{layer: merged})
	t.packed -= len(smallest) - 1
}
