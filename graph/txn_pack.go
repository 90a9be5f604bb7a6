package graph

import (
	"context"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
)

// A transaction on a tracked snapshot is never committed, so it need not keep the form that the store
// would publish. Past this size it packs its changes into runs and its terms into segments, which take a
// tenth of the room of trees. Those that are large go to the tracker's temporary files.
const maxJournalQuads = 1 << 17

// journalLimit returns the number of quads at which a transaction packs them.
func (t *Tracker) journalLimit() int {
	const memoryPerQuad = 8 << 10 // Their trees and terms then take about a tenth of the memory.
	if t.memory == 0 {
		return maxJournalQuads
	}
	return int(min(t.memory/memoryPerQuad+1, maxJournalQuads))
}

// packIfLarge keeps the trees of a transaction small.
func (t *Txn) packIfLarge() {
	st := t.view.state
	if st.tracker == nil {
		return
	}
	most := st.tracker.journalLimit()
	if len(t.journal[added])+len(t.journal[removed]) >= most {
		t.pack(false)
	}
	if st.terms.tail != nil && st.terms.tail.Len() >= 2*most {
		t.packTerms()
	}
}

// packTerms moves the tail to a segment, together with the transaction's other segments that are no larger.
func (t *Txn) packTerms() {
	terms := &t.view.terms
	parts, size, kept := []termList{terms.tail}, terms.tail.Len(), terms.segments
	var inputs []*mapped.File
	for ; t.packedSegments > 0 && kept[len(kept)-1].Len() <= size; t.packedSegments-- {
		last := kept[len(kept)-1]
		parts, inputs, size, kept = append(parts, last), append(inputs, last.File()), size+last.Len(), kept[:len(kept)-1]
	}
	merged := writePacked(t, size, inputs, func(dir *mapped.Dir) (*dict.Segment, error) { return mergeTerms(context.Background(), dir, parts, nil) })
	terms.segments, terms.tail, t.ownsTail = append(slices.Clip(kept), merged), nil, false
	t.packedSegments++
}

// mergeOwn returns the sum of some of the transaction's own layers, which it then no longer uses.
func (t *Txn) mergeOwn(parts []*layer) *layer {
	size, inputs := 0, make([]*mapped.File, len(parts))
	for i, l := range parts {
		size, inputs[i] = size+l.size(), l.file
	}
	return writePacked(t, size, inputs, func(dir *mapped.Dir) (*layer, error) { return mergeLayers(context.Background(), dir, parts) })
}

// writePacked makes a file of so many quads or terms, which replaces some others.
func writePacked[T interface{ File() *mapped.File }](t *Txn, size int, replaced []*mapped.File, write func(*mapped.Dir) (T, error)) T {
	const journalsInMemory = 4
	tracker := t.view.tracker
	var dir *mapped.Dir
	if size > journalsInMemory*tracker.journalLimit() {
		dir = tracker.dir
	}
	packed, err := write(dir)
	if damage.In(err) {
		panic(err)
	} else if err != nil {
		// A change cannot report an error. Staging it will meet the full disk again, and say so.
		packed, err = write(nil)
		mustBuild(err)
	}
	for _, file := range replaced {
		if slices.Contains(t.unshared, file) {
			tracker.free(file)
		}
	}
	t.unshared = without(t.unshared, replaced)
	if packed.File().Dir() != nil {
		tracker.own(packed.File())
		t.unshared = append(t.unshared, packed.File())
	}
	return packed
}

// pack moves the journal's changes to a layer. It merges that with the transaction's other layers that
// are no larger, or with all of them.
func (t *Txn) pack(all bool) {
	st := t.changeable()
	if t.packed == 0 {
		// The delta began as the base's, and has the transaction's changes mixed in.
		st.delta, t.owner = *t.firstDelta, new(keytree.Owner)
		st.freezeDelta()
		for side, quads := range t.journal.net().quads {
			for _, q := range quads {
				st.delta.record(side, q, t.owner)
			}
		}
	}
	parts, size, kept := []*layer{{trees: st.delta}}, st.delta.size(), st.layers
	for ; t.packed > 0 && (all || kept[len(kept)-1].size() <= size); t.packed-- {
		last := kept[len(kept)-1].layer
		parts, size, kept = append(parts, last), size+last.size(), kept[:len(kept)-1]
	}
	merged := t.mergeOwn(parts)
	st.layers, st.delta = append(slices.Clip(kept), signedLayer{layer: merged}), delta{}
	t.packed++
	t.journal = journal{}
}

// packedChanges returns the net effect of a transaction that has packed some of it.
func (t *Txn) packedChanges() *Changes {
	if t.view.delta.size() > 0 {
		t.pack(false)
	}
	own := func() []signedLayer { return t.view.layers[len(t.view.layers)-t.packed:] }
	// Without removals, no layer cancels a quad of another.
	if t.packed > 1 && slices.ContainsFunc(own(), func(l signedLayer) bool { return l.count(removed) > 0 }) {
		t.pack(true)
	}
	changes := new(Changes)
	for _, l := range own() {
		changes.layers = append(changes.layers, l.layer)
	}
	return changes
}

func mustBuild(err error) {
	if err != nil {
		panic(fmt.Sprintf("graph: building in memory cannot fail: %v", err))
	}
}
