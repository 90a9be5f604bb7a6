package graph

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/rdf"
)

const (
	// maxPendingQuads is how many quads a Sum gathers before it packs them into a layer.
	maxPendingQuads = 1 << 16
	// What a quad takes while it is gathered and sorted, and a term beside its key.
	pendingQuadBytes, tailTermBytes = 96, 128
	// maxMissingQuads bounds the quads whose terms are put back in one turn of the store's lock.
	maxMissingQuads = 256
)

// A Sum adds up the changes of consecutive commits, which may be given in any order. Patches are packed
// into layers, and changes that are layers already are shared. It is for one goroutine.
type Sum struct {
	terms   *Txn // gives IDs to the terms that the snapshot no longer has
	dir     *mapped.Dir
	pending journal
	layers  []*layer
	packed  []*layer // those of the layers that the sum made
	bytes   int64    // of the packed layers and the added terms
}

// Sum starts an empty sum of changes, whose IDs are those of the snapshot. That must have no filter.
func (s *Snapshot) Sum() *Sum { return &Sum{terms: s.Begin()} }

// Add adds a change from [Snapshot.Retained], in constant time.
func (s *Sum) Add(retained *Changes) { s.layers = append(s.layers, retained.layers...) }

// AddPatch adds a patch. It calls progress now and then, and stops at its error.
func (s *Sum) AddPatch(patch []byte, progress func() error) error {
	return resolvePatch(patch, s.intern, func(side int, q Quad, _ rdf.Quad) error { return s.gather(side, q, progress) })
}

func (s *Sum) intern(term rdf.Term) (ID, bool) {
	known := s.terms.view.terms.next
	id := s.terms.Intern(term)
	if s.terms.view.terms.next != known {
		s.bytes += int64(len(term.Key()) + tailTermBytes)
	}
	return id, true
}

// resolvePatch visits the quads of a patch with their IDs. A quad's subject is None if a term has none.
func resolvePatch(patch []byte, find func(rdf.Term) (ID, bool), visit func(side int, ids Quad, q rdf.Quad) error) error {
	var last [4]rdf.Term
	var ids [4]ID
	return ReadPatch(patch, func(isAdded bool, q rdf.Quad) error {
		side, whole := removed, true
		if isAdded {
			side = added
		}
		for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
			if term != last[i] {
				last[i], ids[i] = term, None
				if !term.IsZero() {
					ids[i], _ = find(term)
				}
			}
			whole = whole && (ids[i] != None || term.IsZero())
		}
		if !whole {
			return visit(side, Quad{}, q)
		}
		return visit(side, Quad{ids[0], ids[1], ids[2], ids[3]}, q)
	})
}

func (s *Sum) gather(side int, q Quad, progress func() error) error {
	const progressInterval = 1024
	s.pending[side] = append(s.pending[side], q)
	n := len(s.pending[added]) + len(s.pending[removed])
	if n%progressInterval != 0 {
		return nil
	}
	if err := progress(); err != nil || n < maxPendingQuads {
		return err
	}
	return s.pack()
}

// pack turns the pending quads into a layer. Loads between the patches may have undone some of them,
// so a quad can be on one side more than once.
func (s *Sum) pack() error {
	net := s.pending.cancelled()
	s.pending = journal{s.pending[added][:0], s.pending[removed][:0]}
	if len(net[added])+len(net[removed]) == 0 {
		return nil
	}
	keys := make([]run.Key, 0, max(len(net[added]), len(net[removed])))
	l, err := createLayer(s.dir, func(side int, x index, w *mapped.Writer) (runStats, error) {
		keys = keys[:0]
		for _, q := range net[side] {
			if (q.G == DefaultGraph) == (x.family() == defaultFamily) {
				keys = append(keys, x.key(q))
			}
		}
		if len(keys) == 0 {
			return runStats{}, nil
		}
		slices.SortFunc(keys, run.Compare)
		writer := newRunWriter(x, w.Append, w.Pool())
		for _, key := range keys {
			writer.add(key)
		}
		return writer.close(), nil
	})
	if err == nil {
		s.layers, s.packed, s.bytes = append(s.layers, l), append(s.packed, l), s.bytes+int64(l.file.Size())
	}
	return err
}

// cancelled returns what is left when each addition has cancelled a removal of its quad. It reuses j's
// memory.
func (j *journal) cancelled() (net journal) {
	if len(j[added]) == 0 || len(j[removed]) == 0 {
		return *j
	}
	compare := func(a, b Quad) int {
		return run.Compare(run.Key{uint64(a.S), uint64(a.P), uint64(a.O), uint64(a.G)}, run.Key{uint64(b.S), uint64(b.P), uint64(b.O), uint64(b.G)})
	}
	additions, removals := j[added], j[removed]
	slices.SortFunc(additions, compare)
	slices.SortFunc(removals, compare)
	net = journal{additions[:0], removals[:0]}
	for len(additions) > 0 && len(removals) > 0 {
		switch order := compare(additions[0], removals[0]); {
		case order < 0:
			net[added], additions = append(net[added], additions[0]), additions[1:]
		case order > 0:
			net[removed], removals = append(net[removed], removals[0]), removals[1:]
		default:
			additions, removals = additions[1:], removals[1:]
		}
	}
	return journal{append(net[added], additions...), append(net[removed], removals...)}
}

// Bytes estimates the memory that the sum holds, beside what it shares.
func (s *Sum) Bytes() int64 {
	return s.bytes + int64(len(s.pending[added])+len(s.pending[removed]))*pendingQuadBytes
}

// Finish returns the net change, and the snapshot with the terms that decode it.
func (s *Sum) Finish() (*Changes, *Snapshot, error) {
	err := s.pack()
	return &Changes{layers: append([]*layer{}, s.layers...)}, s.terms.Snapshot(), err
}

// Retain writes the sum of some retained changes and patches as one file, and keeps it under a name until
// Forget. The terms of the patches return to the dictionary if they have been dropped. Commits go on
// meanwhile. The changes must stay readable until it returns.
func (s *Store) Retain(ctx context.Context, name string, parts func(add func(retained *Changes, patch []byte) error) error) error {
	s.retaining.Lock()
	defer s.retaining.Unlock()
	base := s.Snapshot()
	defer base.Release()
	sum := &Sum{dir: s.dir}
	defer func() {
		for _, l := range sum.packed {
			l.file.Release()
		}
	}()
	var missing [sideCount][]rdf.Quad
	err := parts(func(retained *Changes, patch []byte) error {
		if retained != nil {
			sum.Add(retained)
		}
		return resolvePatch(patch, base.Lookup, func(side int, ids Quad, q rdf.Quad) error {
			if ids.S != None {
				return sum.gather(side, ids, ctx.Err)
			}
			missing[side] = append(missing[side], q)
			if len(missing[side]) < maxMissingQuads {
				return nil
			}
			return s.gatherMissing(ctx, sum, &missing)
		})
	})
	if err == nil {
		err = s.gatherMissing(ctx, sum, &missing)
	}
	if err == nil {
		err = sum.packAsOne(ctx)
	}
	if err == nil {
		s.change(func(next *state) {
			retained := map[string][]*layer{name: sum.layers}
			maps.Copy(retained, next.retained)
			next.retained = retained
		})
	}
	return err
}

// gatherMissing moves some quads to a sum, and adds their terms to the store's dictionary.
func (s *Store) gatherMissing(ctx context.Context, sum *Sum, missing *[sideCount][]rdf.Quad) error {
	for side, quads := range missing {
		for _, q := range s.intern(quads) {
			if err := sum.gather(side, q, ctx.Err); err != nil {
				return err
			}
		}
		missing[side] = quads[:0]
	}
	return nil
}

func (s *Store) intern(quads []rdf.Quad) (ids []Quad) {
	if len(quads) == 0 {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	t := (&Snapshot{state: s.current}).Begin()
	for _, q := range quads {
		ids = append(ids, Quad{t.Intern(q.S), t.Intern(q.P), t.Intern(q.O), t.Intern(q.G)})
	}
	s.swapLocked(t.Snapshot().state)
	return ids
}

// packAsOne leaves the sum with no more than one layer, which is its own.
func (s *Sum) packAsOne(ctx context.Context) error {
	if err := s.pack(); err != nil || len(s.layers) <= min(len(s.packed), 1) {
		return err
	}
	var inputs []*mapped.File
	for _, l := range s.layers {
		if l.file != nil {
			inputs = append(inputs, l.file)
		}
	}
	merged, err := rewrite(ctx, inputs, func() (*layer, error) { return mergeLayers(ctx, s.dir, s.layers) })
	if err == nil {
		s.layers, s.packed = []*layer{merged}, append(s.packed, merged)
	}
	return err
}

// RetainedNames returns the names that [Snapshot.Retained] knows.
func (s *Snapshot) RetainedNames() iter.Seq[string] { return maps.Keys(s.retained) }
