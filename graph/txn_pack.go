package graph

import (
	"context"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph/internal/keytree"
)

// A transaction on a tracked snapshot is never committed, so it need not keep the form that the store
// would publish. Past these sizes it packs its changes into runs and its terms into segments, in memory,
// which take a tenth of the room of trees.
const (
	maxJournalQuads = 1 << 17
	maxTailTerms    = 1 << 18
)

// packIfLarge keeps the trees of a transaction small.
func (t *Txn) packIfLarge() {
	st := t.view.state
	if st.tracker == nil {
		return
	}
	if len(t.journal[added])+len(t.journal[removed]) >= maxJournalQuads {
		t.pack(false)
	}
	if st.terms.tail != nil && st.terms.tail.Len() >= maxTailTerms {
		segment, err := mergeTerms(context.Background(), nil, asTermLists([]*tail{st.terms.tail}), nil)
		mustBuild(err)
		st.terms.segments, st.terms.tail, t.ownsTail = append(slices.Clip(st.terms.segments), segment), nil, false
	}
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
	merged, err := mergeLayers(context.Background(), nil, parts)
	mustBuild(err)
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
