package graph

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/rdf"
)

// A builtLoad is a load as a change to a base snapshot.
type builtLoad struct {
	segment *dict.Segment // the terms that the base lacks
	layer   *layer
	// present holds the load's quads that the base already had, as keys of S, P, O and G.
	present run.Run
}

// Snapshot returns the quads of a closed load as a snapshot in memory.
func (l *Load) Snapshot() *Snapshot {
	st := newState()
	built, err := l.build(context.Background(), "", &Snapshot{state: st}, 0)
	if err != nil {
		panic(fmt.Sprintf("graph: building in memory cannot fail: %v", err))
	}
	st.terms.segments, st.terms.next = []*dict.Segment{built.segment}, uint64(l.table.terms.Len())
	st.layers = []summand{{layer: built.layer}}
	return &Snapshot{state: st}
}

// build writes the load's files. Its new terms are numbered from firstSerial by their index.
func (l *Load) build(ctx context.Context, dir string, base *Snapshot, firstSerial uint64) (*builtLoad, error) {
	built, ids := &builtLoad{}, l.table.resolve(base, firstSerial)
	var group errgroup.Group
	group.Go(func() (err error) {
		built.segment, err = createSegment(dir, func(w *mapped.Writer) error {
			l.table.terms.WriteSegment(w, firstSerial, func(index int) bool { return ids[index].payload() >= firstSerial })
			return nil
		})
		return err
	})
	group.Go(func() (err error) {
		sorter := newRowSorter(&l.table, ids)
		rows := built.dropPresent(sorter, sorter.distinctRows(), base, firstSerial)
		var runs [sideCount][indexCount]encodedRun
		if err := sorter.encode(ctx, rows, &runs[added]); err != nil {
			return err
		}
		built.encodeRemovals(base, l.replaced, &runs[removed])
		built.layer, err = createLayer(dir, func(side int, x index, emit func([]byte)) (runStats, error) {
			emit(runs[side][x].data)
			return runs[side][x].stats, nil
		})
		return err
	})
	if err := group.Wait(); err != nil {
		built.release()
		return nil, err
	}
	return built, nil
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

// dropPresent moves the rows that the base already holds to b.present.
func (b *builtLoad) dropPresent(sorter *rowSorter, rows []row, base *Snapshot, firstSerial uint64) []row {
	if base.Len() == 0 {
		return rows
	}
	var present encodedRun
	writer, cursors := run.NewWriter(present.append), [2]*Cursor{base.Cursor(SPO), base.Cursor(SPO)}
	isNew := func(id ID) bool { return id.inDictionary() && id.payload() >= firstSerial }
	rows = slices.DeleteFunc(rows, func(r row) bool {
		q := sorter.quad(r)
		if isNew(q.S) || isNew(q.P) || isNew(q.O) || isNew(q.G) {
			return false
		}
		cursor := cursors[min(q.G, 1)]
		if cursor.Seek(q); cursor.Count() == 0 {
			return false
		}
		writer.Add(indexOf(graphLastFamily, SPO).key(q))
		return true
	})
	writer.Close()
	b.present = run.Open(present.data)
	return rows
}

func (b *builtLoad) wasPresent(q Quad) bool {
	return b.present.Count(indexOf(graphLastFamily, SPO).key(q)) > 0
}

// encodeRemovals encodes the quads of the replaced graphs that the load does not hold.
func (b *builtLoad) encodeRemovals(base *Snapshot, replaced []rdf.Term, runs *[indexCount]encodedRun) {
	var doomed []Quad
	for _, graph := range base.graphIDs(replaced) {
		for q := range base.Match(Quad{G: graph}) {
			if !b.wasPresent(q) {
				doomed = append(doomed, q)
			}
		}
	}
	keys := make([]run.Key, 0, len(doomed))
	for x := range indexCount {
		keys = keys[:0]
		for _, q := range doomed {
			if first, end := indexesOf(q.G); first <= x && x < end {
				keys = append(keys, x.key(q))
			}
		}
		slices.SortFunc(keys, run.Compare)
		writer := run.NewWriter(runs[x].append)
		for _, key := range keys {
			writer.Add(key)
		}
		writer.Close()
	}
}

// graphIDs returns the distinct IDs of those graph names that have one.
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
