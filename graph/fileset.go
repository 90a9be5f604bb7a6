package graph

import (
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
)

// A fileSet holds one reference to each file of a state, so that pinning a snapshot is one atomic
// step. Successive states share it until their files differ.
type fileSet struct {
	refs  atomic.Int64
	files []*mapped.File
}

func newFileSet(st *state) *fileSet {
	set := &fileSet{}
	set.refs.Store(1)
	for _, segment := range st.terms.segments {
		set.files = append(set.files, segment.File())
	}
	for _, r := range st.terms.reserved {
		if segment, ok := r.(*dict.Segment); ok {
			set.files = append(set.files, segment.File())
		}
	}
	for _, l := range st.allLayers() {
		if l.file != nil {
			set.files = append(set.files, l.file)
		}
	}
	for _, file := range set.files {
		file.Retain()
	}
	return set
}

// allLayers returns the summed and the retained layers, each once.
func (st *state) allLayers() []*layer {
	var all []*layer
	for _, l := range st.layers {
		all = append(all, l.layer)
	}
	summed := all
	for _, layers := range st.retained {
		for _, l := range layers {
			if !slices.Contains(summed, l) {
				all = append(all, l)
			}
		}
	}
	return all
}

func (set *fileSet) retain() { set.refs.Add(1) }

func (set *fileSet) release() {
	if set.refs.Add(-1) > 0 {
		return
	}
	for _, file := range set.files {
		file.Release()
	}
}

// keep leaves the files on disk after their last use. The next Open deletes any that are not needed.
func (set *fileSet) keep() {
	for _, file := range set.files {
		file.Keep()
	}
}
