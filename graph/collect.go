package graph

import (
	"context"
	"iter"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/rdf"
)

// A termCollection records the store as it was when unused terms were last garbage-collected.
type termCollection struct {
	Removals     int `json:"removals"`
	SegmentBytes int `json:"segmentBytes"`
}

// due reports whether enough has changed to make another collection worth its cost: many quads have
// gone, or some have and the dictionary has grown by half.
func (c termCollection) due(now *Snapshot) bool {
	removals := now.removals - c.Removals
	return removals > 0 && len(now.terms.segments) > 0 && fitOneSegment(now.terms.segments) &&
		(removals*sizeRatio > now.Len() || now.segmentBytes()*2 > c.SegmentBytes*3)
}

// ignoreLoadGrowth keeps a load from making a collection due, if nothing has been removed: every term is
// then in use, just as after one.
func (c *termCollection) ignoreLoadGrowth(now *state) {
	if now.removals == c.Removals {
		c.SegmentBytes = now.segmentBytes()
	}
}

func (st *state) segmentBytes() int {
	total := 0
	for _, segment := range st.terms.segments {
		total += segment.File().Size()
	}
	return total
}

// collectTerms rewrites the segments without the terms that no quad uses. The others keep their IDs.
func (s *Store) collectTerms(ctx context.Context) (bool, error) {
	if !s.collectionDue() || !s.bulkSlot.TryAcquire(1) { // a prepared load may refer to unused terms
		return false, nil
	}
	defer s.bulkSlot.Release(1)
	if !s.retaining.TryLock() {
		return false, nil
	}
	defer s.retaining.Unlock()
	return s.dropUnusedTerms(ctx)
}

// dropUnusedTerms needs the bulk slot and s.retaining to be held.
func (s *Store) dropUnusedTerms(ctx context.Context) (bool, error) {
	base := s.startJournal(func(*state) {})
	defer base.Release()
	merged, err := rewrite(ctx, base.files.files, func() (*dict.Segment, error) { return base.writeUsedTerms(ctx, s.dir) })
	if err != nil {
		s.stopJournal(func(*state, *journal) {})
		return false, err
	}
	defer merged.File().Release()
	s.stopJournal(func(next *state, since *journal) {
		next.replaceSegments(base.terms.segments, merged)
		next.terms.collections++
		next.restoreTerms(since[added], base)
		s.collected = termCollection{Removals: base.removals, SegmentBytes: merged.File().Size()}
	})
	return true, nil
}

func (s *Store) collectionDue() bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.collected.due(&Snapshot{state: s.current})
}

func (s *Snapshot) writeUsedTerms(ctx context.Context, dir *mapped.Dir) (*dict.Segment, error) {
	segments := s.terms.segments
	used := make([]bitSet, len(segments))
	for i, segment := range segments {
		used[i] = newBitSet(segment.Len())
	}
	users := []iter.Seq[Quad]{s.quads()}
	for _, layers := range s.retained {
		changes := &Changes{layers: layers}
		users = append(users, changes.Added(), changes.Removed())
	}
	for _, quads := range users {
		if err := markTerms(ctx, quads, segments, used); err != nil {
			return nil, err
		}
	}
	return mergeTerms(ctx, dir, asTermLists(segments), func(list, index int) bool { return used[list].has(uint64(index)) })
}

func markTerms(ctx context.Context, quads iter.Seq[Quad], segments []*dict.Segment, used []bitSet) error {
	rows := 0
	for q := range quads {
		if rows++; rows%cancelInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for _, id := range [...]ID{q.S, q.P, q.O, q.G} {
			for i := 0; i < len(segments) && id.InDictionary(); i++ {
				if index, ok := segments[i].Index(id.payload()); ok {
					used[i].set(uint64(index))
					break
				}
			}
		}
	}
	return nil
}

// restoreTerms puts back the dropped terms that commits took into use during the collection.
func (st *state) restoreTerms(quads []Quad, before *Snapshot) {
	var key []byte
	forked := false
	for _, q := range quads {
		for _, id := range [...]ID{q.S, q.P, q.O, q.G} {
			if !id.InDictionary() {
				continue
			}
			var kept bool
			if key, kept = st.terms.appendKey(key[:0], id.payload()); kept {
				continue
			}
			if !forked {
				st.terms.tail, forked = st.terms.tail.fork(), true
			}
			key = before.AppendKey(key[:0], id)
			st.terms.tail.add(id.payload(), rdf.Borrow(key).Key())
		}
	}
}
