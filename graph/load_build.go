package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/rdf"
)

// A builtLoad is a load as a change to a base snapshot.
type builtLoad struct {
	dir     *mapped.Dir   // nil in memory
	segment *dict.Segment // the terms that the base lacks
	layer   *layer
	// present holds the load's quads that the base already had.
	present quadSet
	// absent holds the quads that the load removes and the base lacked.
	absent quadSet

	// The serial numbers from firstSerial up to endSerial are the load's.
	firstSerial, endSerial uint64
	runs                   loadRuns
}

// A loadTarget is what a load is built on.
type loadTarget interface {
	// reserve returns the base, and the first of so many serial numbers that nothing else will get. Unless terms
	// is nil, other commits from then on number a term of it by its index.
	reserve(count int, terms *dict.Builder) (base *Snapshot, firstSerial uint64)
	// findIn has other commits take the numbers of the load's terms from a segment.
	findIn(*dict.Segment)
	// restart is findIn, and returns a new base.
	restart(*dict.Segment) *Snapshot
}

// noQuads is the target of a load that becomes a snapshot of its own.
type noQuads struct{}

func (noQuads) reserve(int, *dict.Builder) (*Snapshot, uint64) { return Empty(), 0 }
func (noQuads) findIn(*dict.Segment)                           {}
func (noQuads) restart(*dict.Segment) *Snapshot                { return Empty() }

// Snapshot is [Load.Build] for a load from [NewLoad], which is in memory and cannot fail.
func (l *Load) Snapshot() *Snapshot {
	snapshot, err := l.Build(context.Background())
	mustBuild(err)
	return snapshot
}

// Build returns the quads of a closed load, which it uses up, as a snapshot. That of a load in parts lies in
// temporary files until its Release.
func (l *Load) Build(ctx context.Context) (*Snapshot, error) {
	built := &builtLoad{}
	if l.parts.count > 0 {
		built.dir = mapped.NewTemporaryDir(l.options.Space)
	}
	defer built.release()
	if err := built.build(ctx, l, noQuads{}); err != nil {
		return nil, err
	}
	st := newState()
	st.terms.segments, st.terms.next = []*dict.Segment{built.segment}, built.endSerial
	st.layers = []signedLayer{{layer: built.layer}}
	snapshot := &Snapshot{state: st}
	if built.dir != nil {
		snapshot.pin.Store(newFileSet(st))
	}
	return snapshot, nil
}

// build writes the files of a closed load, which it uses up.
func (b *builtLoad) build(ctx context.Context, l *Load, target loadTarget) (err error) {
	defer damage.Guard(&err)()
	defer b.runs.close()
	defer l.useUp()
	if l.parts.count > 0 {
		return b.buildParts(ctx, l, target)
	}
	part, base, err := b.writeTerms(l, target)
	if err != nil {
		return err
	}
	// This lets go of the load's terms in memory, before the sorting needs it.
	target.findIn(b.segment)
	b.runs.start(b.dir, l, base)
	if err := b.encodePart(ctx, part, base); err != nil {
		return err
	}
	return b.writeLayer(ctx, l, base)
}

// writeTerms writes the new terms of a load in memory, numbered by their index, and takes over its rows.
func (b *builtLoad) writeTerms(l *Load, target loadTarget) (part *sortedPart, base *Snapshot, err error) {
	table := l.table
	l.useUp()
	base, b.firstSerial = target.reserve(table.terms.Len(), table.terms)
	b.endSerial = b.firstSerial + uint64(table.terms.Len())
	ids := table.resolve(base, b.firstSerial)
	inParallel(func() {
		b.segment, err = createSegment(b.dir, func(w *mapped.Writer) error {
			return table.terms.WriteSegment(w, b.firstSerial, func(index int) bool { return b.isNew(ids[index]) })
		})
	}, func() { part = newSortedPart(&table, ids) })
	return part, base, err
}

func (b *builtLoad) isNew(id ID) bool {
	return id.InDictionary() && id.payload() >= b.firstSerial && id.payload() < b.endSerial
}

// encodePart makes the runs of a part, which it uses up.
func (b *builtLoad) encodePart(ctx context.Context, part *sortedPart, base *Snapshot) error {
	sorter, rows, removals := part.sorter, b.dropPresent(part, base), part.removals
	*part = sortedPart{}
	if err := sorter.encode(ctx, rows, &b.runs.layer[added]); err != nil {
		return err
	}
	b.runs.absent.add(setIndex, func(absent *runWriter) {
		removals = slices.DeleteFunc(removals, func(key run.Key) bool {
			isAbsent := !base.holds(setIndex.quad(&key))
			if isAbsent {
				absent.add(key)
			}
			return isAbsent
		})
	})
	b.encodeRemovals(removals)
	return b.runs.err()
}

// writeLayer is the last step, after every part has been encoded.
func (b *builtLoad) writeLayer(ctx context.Context, l *Load, base *Snapshot) (err error) {
	if b.present, err = b.writeSet(ctx, &b.runs.present); err != nil {
		return err
	}
	if b.absent, err = b.writeSet(ctx, &b.runs.absent); err != nil {
		return err
	}
	if err := b.encodeReplaced(ctx, l, base); err != nil {
		return err
	}
	var done, total int64
	for _, list := range b.runs.lists() {
		total += list.rows()
	}
	b.layer, err = createLayer(b.dir, func(side int, x index, w *mapped.Writer) (runStats, error) {
		return b.runs.layer[side][x].write(ctx, x, w.Append, func(keys int) {
			done += int64(keys)
			l.report(MergingQuads, int64(float64(done)/float64(total)*float64(l.parts.quads)), l.parts.quads)
		})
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
	for _, set := range []quadSet{b.present, b.absent} {
		if set.file != nil {
			set.file.Release()
		}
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

// setIndex has keys of S, P, O and G.
const setIndex = index(graphLastFamily)*index(orderCount) + index(SPO)

// A quadSet is a run of setIndex, in a file of its own.
type quadSet struct {
	file *mapped.File
	keys run.Run
}

func (s *quadSet) has(q Quad) bool { return s.keys.Count(setIndex.key(q)) > 0 }

func (b *builtLoad) writeSet(ctx context.Context, list *runList) (set quadSet, err error) {
	if len(list.runs) == 0 {
		return set, list.pool.Err()
	}
	var dir *mapped.Dir
	if list.pool != nil {
		dir = mapped.NewTemporaryDir(b.dir.Space())
	}
	set.file, err = mapped.Create(dir, "", func(w *mapped.Writer) error {
		_, err := list.write(ctx, setIndex, w.Append, func(int) {})
		w.EndSection()
		return err
	})
	if err == nil {
		set.keys = run.Open(set.file.Section(0))
	}
	return set, err
}

// dropPresent makes a run of the rows that the base already holds, and returns the rest.
func (b *builtLoad) dropPresent(part *sortedPart, base *Snapshot) (rest []row) {
	if base.Len() == 0 {
		return part.rows
	}
	cursors := [2]*Cursor{base.Cursor(SPO), base.Cursor(SPO)}
	b.runs.present.add(setIndex, func(present *runWriter) {
		rest = slices.DeleteFunc(part.rows, func(r row) bool {
			q := part.sorter.quad(r)
			if b.isNew(q.S) || b.isNew(q.P) || b.isNew(q.O) || b.isNew(q.G) {
				return false
			}
			cursor := cursors[min(q.G, 1)]
			cursor.Seek(q)
			if cursor.Count() == 0 {
				return false
			}
			present.add(setIndex.key(q))
			return true
		})
	})
	return rest
}

// encodeReplaced encodes as removed the base's quads that are in a replaced graph and not in the load.
func (b *builtLoad) encodeReplaced(ctx context.Context, l *Load, base *Snapshot) error {
	graphs := base.graphIDs(l.replaced)
	keys := make([]run.Key, 0, min(base.countIn(graphs), l.sortedRemovals()))
	for _, graph := range graphs {
		for q := range base.Match(Quad{G: graph}) {
			if b.present.has(q) {
				continue
			}
			if len(keys) == cap(keys) {
				b.encodeRemovals(keys)
				keys = keys[:0]
				if err := cmp.Or(b.runs.err(), ctx.Err()); err != nil {
					return err
				}
			}
			keys = append(keys, setIndex.key(q))
		}
	}
	b.encodeRemovals(keys)
	return b.runs.err()
}

// encodeRemovals takes distinct keys of setIndex, which it overwrites.
func (b *builtLoad) encodeRemovals(keys []run.Key) {
	// The quads of the default graph go first, as they lie in other indexes than the rest.
	unnamed := 0
	for i := range keys {
		if setIndex.quad(&keys[i]).G == DefaultGraph {
			keys[unnamed], keys[i] = keys[i], keys[unnamed]
			unnamed++
		}
	}
	encodeKeys(keys[:unnamed], &b.runs.layer[removed])
	encodeKeys(keys[unnamed:], &b.runs.layer[removed])
}

// encodeKeys takes keys of S, P, O and G that lie in the same indexes, and sorts them for each in turn.
func encodeKeys(keys []run.Key, lists *[indexCount]runList) {
	if len(keys) == 0 {
		return
	}
	first, end := indexesOf(ID(keys[0][graphAt]))
	for layout, x := first, first; x < end; layout, x = x, x+1 {
		for i := range keys {
			keys[i] = x.key(layout.quad(&keys[i]))
		}
		slices.SortFunc(keys, run.Compare)
		lists[x].add(x, func(w *runWriter) { w.addAll(keys) })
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
