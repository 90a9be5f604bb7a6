package graph

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph/internal/run"
)

// The positions in a row.
const (
	subjectAt = iota
	predicateAt
	objectAt
	graphAt
)

// A sortedPart is the quads of a load or of one part, each once, sorted by S, P, O and G.
type sortedPart struct {
	sorter   *rowSorter
	rows     []row
	removals []run.Key
}

// newSortedPart takes over the rows of a table, whose terms have these IDs.
func newSortedPart(t *loadTable, ids []ID) *sortedPart {
	sorter := newRowSorter(t.inlines, ids)
	removals, rows := sorter.keysOf(t.removals, t.removalCount), t.rows
	slices.SortFunc(removals, run.Compare)
	t.rows, t.removals = nil, nil
	return &sortedPart{sorter, sorter.distinctRows(rows), slices.Compact(removals)}
}

// A rowSorter sorts a load's quads in linear time. Each term is replaced by the rank of its ID, and
// since ranks are dense, one stable counting pass sorts on a whole position.
type rowSorter struct {
	ranks []uint32 // by reference
	ids   []ID     // by rank
}

func newRowSorter(inlines, termIDs []ID) *rowSorter {
	type ranked struct {
		id  ID
		ref uint32
	}
	// New terms of one tag are already in order, so sorting tag by tag does almost no work.
	var starts [17]int
	for _, ids := range [...][]ID{inlines, termIDs} {
		for _, id := range ids {
			starts[id>>payloadBits+1]++
		}
	}
	for tag := 1; tag < len(starts); tag++ {
		starts[tag] += starts[tag-1]
	}
	all, next := make([]ranked, starts[16]), starts
	for odd, ids := range [...][]ID{inlines, termIDs} {
		for i, id := range ids {
			all[next[id>>payloadBits]] = ranked{id, uint32(i<<1 | odd)}
			next[id>>payloadBits]++
		}
	}
	for tag := range 16 {
		slices.SortFunc(all[starts[tag]:starts[tag+1]], func(a, b ranked) int { return cmp.Compare(a.id, b.id) })
	}
	s := &rowSorter{ranks: make([]uint32, 2*max(len(inlines), len(termIDs))), ids: make([]ID, len(all))}
	for rank, r := range all {
		s.ranks[r.ref], s.ids[rank] = uint32(rank), r.id
	}
	return s
}

func (s *rowSorter) quad(r row) Quad {
	return Quad{s.ids[r[subjectAt]], s.ids[r[predicateAt]], s.ids[r[objectAt]], s.ids[r[graphAt]]}
}

// keysOf returns the keys of S, P, O and G for so many rows that have not been ranked.
func (s *rowSorter) keysOf(batches [][]row, count int) []run.Key {
	keys := make([]run.Key, 0, count)
	for _, batch := range batches {
		for _, r := range batch {
			keys = append(keys, setIndex.key(s.quad(s.ranked(r))))
		}
	}
	return keys
}

func (s *rowSorter) ranked(r row) row {
	return row{s.ranks[r[0]], s.ranks[r[1]], s.ranks[r[2]], s.ranks[r[3]]}
}

// distinctRows returns the ranked rows without repeats, sorted by S, P, O and G.
func (s *rowSorter) distinctRows(batches [][]row) []row {
	count := 0
	for _, batch := range batches {
		for i, r := range batch {
			batch[i] = s.ranked(r)
		}
		count += len(batch)
	}
	s.ranks = nil
	rows := s.sortedBy(subjectAt, make([]row, count), batches...)
	// A subject has few quads, which sort in the cache.
	for start, end := 0, 0; start < len(rows); start = end {
		for end < len(rows) && rows[end][subjectAt] == rows[start][subjectAt] {
			end++
		}
		slices.SortFunc(rows[start:end], compareRows)
	}
	return slices.Compact(rows)
}

func compareRows(a, b row) int {
	if order := cmp.Compare(uint64(a[1])<<32|uint64(a[2]), uint64(b[1])<<32|uint64(b[2])); order != 0 {
		return order
	}
	return cmp.Compare(a[3], b[3])
}

// sortedBy fills dst with the batches' rows, sorted stably on one position.
func (s *rowSorter) sortedBy(position int, dst []row, batches ...[]row) []row {
	starts := make([]uint32, len(s.ids)+1)
	for _, rows := range batches {
		for i := range rows {
			starts[rows[i][position]+1]++
		}
	}
	for rank := 1; rank < len(starts); rank++ {
		starts[rank] += starts[rank-1]
	}
	for _, rows := range batches {
		for i := range rows {
			next := &starts[rows[i][position]]
			dst[*next] = rows[i]
			*next++
		}
	}
	return dst
}

// encode makes every index from the result of distinctRows, which it overwrites.
func (s *rowSorter) encode(ctx context.Context, rows []row, runs *[indexCount]runList) error {
	isUnnamed := func(r row) bool { return r[graphAt] == 0 }
	named, unnamed := rows, []row(nil)
	if slices.ContainsFunc(rows, isUnnamed) {
		named = nil
		unnamed = slices.DeleteFunc(rows, func(r row) bool {
			if !isUnnamed(r) {
				named = append(named, r)
			}
			return !isUnnamed(r)
		})
	}
	s.encodeFamily(ctx, defaultFamily, unnamed, runs)
	s.encodeFamily(ctx, graphLastFamily, named, runs)
	return ctx.Err()
}

func (s *rowSorter) encodeFamily(ctx context.Context, f family, spo []row, runs *[indexCount]runList) {
	if len(spo) == 0 || ctx.Err() != nil {
		return
	}
	hasManyGraphs := f != defaultFamily && slices.ContainsFunc(spo, func(r row) bool { return r[graphAt] != spo[0][graphAt] })
	encode := func(order Order, rows []row) {
		s.encodeRun(indexOf(f, order), rows, runs)
		if f == defaultFamily {
			return
		}
		if hasManyGraphs {
			rows = s.sortedBy(graphAt, make([]row, len(rows)), rows)
		}
		s.encodeRun(indexOf(graphFirstFamily, order), rows, runs)
	}
	// Two buffers serve all four orders, while both cores work.
	other := make([]row, len(spo))
	inParallel(func() { encode(SPO, spo) }, func() { encode(PSO, s.sortedBy(predicateAt, other, spo)) })
	if ctx.Err() != nil {
		return
	}
	osp := s.sortedBy(objectAt, other, spo)
	inParallel(func() { encode(OSP, osp) }, func() { encode(POS, s.sortedBy(predicateAt, spo, osp)) })
}

func (s *rowSorter) encodeRun(x index, rows []row, runs *[indexCount]runList) {
	positions, ids := x.key(Quad{subjectAt, predicateAt, objectAt, graphAt}), s.ids
	runs[x].add(x, func(w *runWriter) {
		w.addColumns(len(rows), func(columns [4][]uint64, from int) {
			for c, column := range columns {
				position, block := positions[c]&3, rows[from:][:len(column)]
				for i := range block {
					column[i] = uint64(ids[block[i][position]])
				}
			}
		})
	})
}

func inParallel(first, second func()) {
	var group sync.WaitGroup
	group.Go(first)
	second()
	group.Wait()
}
