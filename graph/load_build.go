package graph

import (
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/rdf"
)

// Past this many quads, a load's steps run one after the other, to keep its peak memory down.
const maxOverlappedQuads = 32 << 20

// A builtLoad is a load as a change to a base snapshot.
type builtLoad struct {
	segment *dict.Segment // the terms that the base lacks
	layer   *layer
	// present holds the load's quads that the base already had, as keys of S, P, O and G.
	present run.Run
	// absent holds, likewise, the quads that the load removes and the base lacked.
	absent run.Run

	// Between the two steps of the build:
	firstSerial uint64
	sorter      *rowSorter
	unsorted    [][]row
	sorted      []row
	removals    []run.Key // of S, P, O and G
}

// Snapshot returns the quads of a closed load, which it uses up, as a snapshot in memory.
func (l *Load) Snapshot() *Snapshot {
	st, built := newState(), &builtLoad{}
	base, terms := &Snapshot{state: st}, l.table.terms.Len()
	mustBuild(errors.Join(built.writeTerms(nil, l, base, 0), built.writeQuads(context.Background(), nil, base, nil)))
	st.terms.segments, st.terms.next = []*dict.Segment{built.segment}, uint64(terms)
	st.layers = []signedLayer{{layer: built.layer}}
	return &Snapshot{state: st}
}

// writeTerms is the first step. It writes the load's new terms, numbered from firstSerial by their
// index, and takes over its rows.
func (b *builtLoad) writeTerms(dir *mapped.Dir, l *Load, base *Snapshot, firstSerial uint64) (err error) {
	table := l.table
	l.table = loadTable{count: table.count}
	ids := table.resolve(base, firstSerial)
	b.firstSerial, b.unsorted = firstSerial, table.rows
	inParallel(func() {
		b.segment, err = createSegment(dir, func(w *mapped.Writer) error {
			table.terms.WriteSegment(w, firstSerial, func(index int) bool { return b.isNew(ids[index]) })
			return nil
		})
	}, func() {
		b.sorter = newRowSorter(table.inlines, ids)
		b.removals = b.sorter.keysOf(table.removals, table.removalCount)
		if table.count <= maxOverlappedQuads {
			b.sortRows()
		}
	})
	return err
}

func (b *builtLoad) isNew(id ID) bool { return id.InDictionary() && id.payload() >= b.firstSerial }

func (b *builtLoad) sortRows() {
	if b.unsorted != nil {
		b.sorted, b.unsorted = b.sorter.distinctRows(b.unsorted), nil
	}
}

// writeQuads is the second step.
func (b *builtLoad) writeQuads(ctx context.Context, dir *mapped.Dir, base *Snapshot, replaced []rdf.Term) (err error) {
	b.sortRows()
	sorter, rows := b.sorter, b.dropPresent(base)
	b.sorter, b.sorted = nil, nil
	var runs [sideCount][indexCount]encodedRun
	if err := sorter.encode(ctx, rows, &runs[added]); err != nil {
		return err
	}
	b.encodeRemovals(base, replaced, &runs[removed])
	b.layer, err = createLayer(dir, func(side int, x index, emit func([]byte)) (runStats, error) {
		runs[side][x].Each(emit)
		return runs[side][x].stats, nil
	})
	return err
}

func (b *builtLoad) release() {
	if b.segment != nil {
		b.segment.File().Release()
	}
	if b.layer != nil {
		b.layer.file.Release()
	}
}

// resolve returns the ID of each of the table's terms.
func (t *loadTable) resolve(base *Snapshot, firstSerial uint64) []ID {
	ids := make([]ID, len(t.kinds))
	var key []byte
	for i, kind := range t.kinds {
		serial := firstSerial + uint64(i)
		if firstSerial > 0 {
			key = t.terms.AppendKey(key[:0], i)
			if known, ok := base.terms.find(rdf.Borrow(key).Key(), t.terms.Hash(i)); ok {
				serial = known
			}
		}
		ids[i] = tagOf(kind) | ID(serial)
	}
	return ids
}

// dropPresent moves the sorted rows that the base already holds to b.present, and returns the rest.
func (b *builtLoad) dropPresent(base *Snapshot) []row {
	if base.Len() == 0 {
		return b.sorted
	}
	var present mapped.Buffer
	writer, cursors := run.NewWriter(present.Append), [2]*Cursor{base.Cursor(SPO), base.Cursor(SPO)}
	rows := slices.DeleteFunc(b.sorted, func(r row) bool {
		q := b.sorter.quad(r)
		if b.isNew(q.S) || b.isNew(q.P) || b.isNew(q.O) || b.isNew(q.G) {
			return false
		}
		cursor := cursors[min(q.G, 1)]
		cursor.Seek(q)
		if cursor.Count() == 0 {
			return false
		}
		writer.Add(indexOf(graphLastFamily, SPO).key(q))
		return true
	})
	writer.Close()
	b.present = run.Open(mapped.InMemory(present.Bytes()))
	return rows
}

func (b *builtLoad) wasPresent(q Quad) bool {
	return b.present.Count(indexOf(graphLastFamily, SPO).key(q)) > 0
}

// removes reports whether a quad that the base lacked is one that the load removes.
func (b *builtLoad) removes(q Quad) bool {
	return b.absent.Count(indexOf(graphLastFamily, SPO).key(q)) > 0
}

// encodeRemovals encodes the base's quads that the load removes, or that are in a replaced graph and
// not in the load.
func (b *builtLoad) encodeRemovals(base *Snapshot, replaced []rdf.Term, runs *[indexCount]encodedRun) {
	layout, graphs := indexOf(graphLastFamily, SPO), base.graphIDs(replaced)
	var absent mapped.Buffer
	writer := run.NewWriter(absent.Append)
	slices.SortFunc(b.removals, run.Compare)
	keys := slices.DeleteFunc(slices.Compact(b.removals), func(key run.Key) bool {
		q := layout.quad(&key)
		if !base.holds(q) {
			writer.Add(key)
			return true
		}
		_, isReplaced := slices.BinarySearch(graphs, q.G)
		return isReplaced
	})
	writer.Close()
	b.absent, b.removals = run.Open(mapped.InMemory(absent.Bytes())), nil
	keys = slices.Grow(keys, base.countIn(graphs))
	for _, graph := range graphs {
		for q := range base.Match(Quad{G: graph}) {
			if !b.wasPresent(q) {
				keys = append(keys, layout.key(q))
			}
		}
	}
	// The quads of the default graph go first, as they lie in other indexes than the rest.
	unnamed := 0
	for i := range keys {
		if layout.quad(&keys[i]).G == DefaultGraph {
			keys[unnamed], keys[i] = keys[i], keys[unnamed]
			unnamed++
		}
	}
	encodeKeys(keys[:unnamed], runs)
	encodeKeys(keys[unnamed:], runs)
}

// encodeKeys takes keys of S, P, O and G that lie in the same indexes, and sorts them for each in turn.
func encodeKeys(keys []run.Key, runs *[indexCount]encodedRun) {
	if len(keys) == 0 {
		return
	}
	first, end := indexesOf(ID(keys[0][graphAt]))
	for layout, x := first, first; x < end; layout, x = x, x+1 {
		for i := range keys {
			keys[i] = x.key(layout.quad(&keys[i]))
		}
		slices.SortFunc(keys, run.Compare)
		writer := run.NewWriter(runs[x].Append)
		for _, key := range keys {
			writer.Add(key)
		}
		writer.Close()
	}
}

func (s *Snapshot) countIn(graphs []ID) (count int) {
	for _, graph := range graphs {
		count += s.Count(Quad{G: graph})
	}
	return count
}

// graphIDs returns, in order, the distinct IDs of those graph names that have one.
func (s *Snapshot) graphIDs(names []rdf.Term) []ID {
	var ids []ID
	for _, name := range names {
		if id, ok := s.Lookup(name); ok || name.IsZero() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
