package graph

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/durable"
)

// A Checkpoint is a state on its way to disk. Call Write, store the manifest, then call Done; or
// call Abandon if either step fails. A store has one checkpoint at a time.
type Checkpoint struct {
	store     *Store
	snapshot  *Snapshot
	collected termCollection
	written   *fileSet
}

// Checkpoint fixes the current state, in constant time. Commits go on while it is written.
func (s *Store) Checkpoint() *Checkpoint {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.changeLocked((*state).freeze)
	return &Checkpoint{store: s, snapshot: s.Snapshot(), collected: s.collected}
}

// Write makes the state durable, and returns the manifest from which Open gives it back.
func (c *Checkpoint) Write() ([]byte, error) {
	var files replacements
	defer files.release()
	if err := files.write(c.store.dir, c.snapshot.state); err != nil {
		return nil, err
	}
	c.store.change(files.apply)
	saved := c.snapshot.withoutReservation()
	files.apply(saved)
	c.written = newFileSet(saved)
	for _, file := range c.written.files {
		if err := file.Sync(); err != nil {
			return nil, err
		}
	}
	if err := durable.SyncDir(c.store.dir.Path()); err != nil {
		return nil, err
	}
	return json.Marshal(newManifest(saved, c.collected))
}

// Done reports that the manifest is durable, so the files that only the last one named can go.
func (c *Checkpoint) Done() {
	s := c.store
	s.writing.Lock()
	if !s.closed {
		s.durable.release()
		s.durable, c.written = c.written, nil
		s.savedChangeCount.Store(int64(c.snapshot.changeCount))
	}
	s.writing.Unlock()
	c.Abandon()
}

// Abandon ends a checkpoint whose manifest may or may not have been stored. After Done it does
// nothing.
func (c *Checkpoint) Abandon() {
	if c.written != nil {
		c.written.keep()
		c.written.release()
		c.written = nil
	}
	c.snapshot.Release()
}

// replacements are the files that take the place of what a state holds in memory.
type replacements struct {
	layers  map[*layer]*layer
	tails   []*tail
	segment *dict.Segment // for all the tails
}

func (r *replacements) write(dir *mapped.Dir, st *state) (err error) {
	r.layers, r.tails = map[*layer]*layer{}, st.terms.frozen
	for _, l := range st.allLayers() {
		if l.file != nil {
			continue
		}
		written, err := mergeLayers(context.Background(), dir, []*layer{l})
		if err != nil {
			return err
		}
		r.layers[l] = written
	}
	if len(r.tails) == 0 {
		return nil
	}
	r.segment, err = mergeTerms(context.Background(), dir, asTermLists(r.tails), nil)
	return err
}

func (r *replacements) apply(st *state) {
	replace := func(l *layer) *layer { return cmp.Or(r.layers[l], l) }
	st.layers = slices.Clone(st.layers)
	for i, l := range st.layers {
		st.layers[i].layer = replace(l.layer)
	}
	retained := make(map[string][]*layer, len(st.retained))
	for name, layers := range st.retained {
		retained[name] = slices.Clone(layers)
		for i, l := range layers {
			retained[name][i] = replace(l)
		}
	}
	st.retained = retained
	if r.segment != nil {
		st.terms.segments = append(slices.Clip(st.terms.segments), r.segment)
		st.terms.frozen = without(st.terms.frozen, r.tails)
	}
	st.putLargestFirst()
}

func (r *replacements) release() {
	for _, l := range r.layers {
		l.file.Release()
	}
	if r.segment != nil {
		r.segment.File().Release()
	}
}

func without[T comparable](items, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(unwanted, item) })
}
