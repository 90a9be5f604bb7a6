package graph

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
)

// A file is merged with all smaller ones unless it is this many times their total size. That keeps
// the number of files logarithmic, and so also the number of times that a quad is rewritten.
const sizeRatio = 4

// Compact merges files, and drops unused terms when enough may have gathered. Commits and
// checkpoints go on meanwhile. If it reports a change, the next checkpoint frees the old files.
func (s *Store) Compact(ctx context.Context) (changed bool, err error) {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	for _, step := range []func(context.Context) (bool, error){s.compactLayers, s.collectTerms, s.compactSegments} {
		did, err := step(ctx)
		changed = changed || did
		if err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// dueForMerge returns the tail of items, which descend in size, that should become one file.
func dueForMerge[T any](items []T, size func(T) int) []T {
	from, smaller := len(items), 0
	for i := len(items) - 1; i >= 0; i-- {
		if smaller > 0 && size(items[i]) <= sizeRatio*smaller {
			from = i
		}
		smaller += size(items[i])
	}
	return items[from:]
}

func (s *Store) compactLayers(ctx context.Context) (bool, error) {
	return s.mergeFiles(ctx, func(all []signedLayer) []signedLayer { return dueForMerge(all, signedLayer.size) })
}

// mergeFiles makes one file of the layers that pick chooses among those in files.
func (s *Store) mergeFiles(ctx context.Context, pick func([]signedLayer) []signedLayer) (bool, error) {
	base := s.Snapshot()
	defer base.Release()
	inFiles := slices.DeleteFunc(slices.Clone(base.layers), func(l signedLayer) bool { return l.file == nil })
	due := pick(inFiles)
	if len(due) == 0 {
		return false, nil
	}
	var layers []*layer
	var inputs []*mapped.File
	for _, l := range due {
		layers, inputs = append(layers, l.layer), append(inputs, l.file)
	}
	merged, err := rewrite(ctx, inputs, func() (*layer, error) { return mergeLayers(ctx, s.dir, layers) })
	if err != nil {
		return false, err
	}
	defer merged.file.Release()
	s.change(func(next *state) {
		next.layers = without(next.layers, due)
		if merged.size() > 0 {
			next.layers = append(next.layers, signedLayer{layer: merged})
		}
		next.putLargestFirst()
	})
	return true, nil
}

func (s *Store) compactSegments(ctx context.Context) (bool, error) {
	base := s.Snapshot()
	defer base.Release()
	due := dueForMerge(base.terms.segments, func(segment *dict.Segment) int { return segment.File().Size() })
	for !fitOneSegment(due) {
		due = due[1:]
	}
	if len(due) < 2 {
		return false, nil
	}
	var inputs []*mapped.File
	for _, segment := range due {
		inputs = append(inputs, segment.File())
	}
	merged, err := rewrite(ctx, inputs, func() (*dict.Segment, error) { return mergeTerms(ctx, s.dir, asTermLists(due), nil) })
	if err != nil {
		return false, err
	}
	defer merged.File().Release()
	s.change(func(next *state) { next.replaceSegments(due, merged) })
	return true, nil
}

func asTermLists[T termList](items []T) []termList {
	lists := make([]termList, len(items))
	for i, item := range items {
		lists[i] = item
	}
	return lists
}

func (st *state) replaceSegments(old []*dict.Segment, merged *dict.Segment) {
	st.terms.segments = without(st.terms.segments, old)
	if merged.Len() > 0 {
		st.terms.segments = append(st.terms.segments, merged)
	}
	st.putLargestFirst()
}
