package graph

import (
	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/rdf"
)

// Store.Unsaved counts this many bytes of new terms as much as one changed quad.
const termBytesPerChange = 256

// A Txn derives a snapshot from another, which it leaves alone. Dropping a Txn leaves nothing
// behind. It is for one goroutine.
type Txn struct {
	base *state
	view *Snapshot // the state so far
	// owner is nil while view has been handed out, and must be copied before the next change.
	owner    *keytree.Owner
	ownsTail bool
	journal  journal
	net      *Changes // of the journal, once asked for and until it grows
	loaded   *Changes // set for the Txn of a Prepared load, which takes no other changes

	// The last packed layers of view hold the changes from before the journal's. firstDelta is the
	// delta that the transaction began with.
	packed     int
	firstDelta *delta
	// bulkQuads counts the quads that have become layers without passing through the journal.
	bulkQuads int
	// packedSegments are the last segments of view. unshared has the packed files that nobody else has been given.
	packedSegments int
	unshared       []*mapped.File
}

// Begin starts a transaction on the snapshot.
func (s *Snapshot) Begin() *Txn {
	view := &Snapshot{state: s.state}
	if s.filter != nil {
		view = s.overlay()
	}
	return &Txn{base: s.state, view: view, firstDelta: &view.delta}
}

// Snapshot returns the state so far, in constant time. Later changes do not show in it.
func (t *Txn) Snapshot() *Snapshot {
	t.owner, t.ownsTail, t.unshared = nil, false, nil
	return t.view
}

// Changes returns the net effect so far.
func (t *Txn) Changes() *Changes {
	switch {
	case t.loaded != nil:
		return t.loaded
	case t.net != nil:
	case t.packed > 0:
		t.net = t.packedChanges()
		t.unshared = nil
	default:
		t.net = t.journal.net()
	}
	return t.net
}

func (t *Txn) changeable() *state {
	if t.loaded != nil {
		panic("graph: a load's transaction cannot be changed")
	}
	if t.owner == nil {
		next := *t.view.state
		t.view, t.owner = &Snapshot{state: &next, filter: t.view.filter, overlaid: t.view.overlaid}, new(keytree.Owner)
	}
	return t.view.state
}

// Intern returns a term's ID, giving it one if it has none. The zero Term is DefaultGraph.
func (t *Txn) Intern(term rdf.Term) ID {
	if term.IsZero() {
		return DefaultGraph
	}
	if id, ok := Inline(term); ok {
		return id
	}
	key := term.Key()
	hash := dict.Hash(key)
	serial, ok := t.view.terms.find(key, hash)
	if !ok {
		serial = t.changeable().terms.number(key, hash)
		t.addTerm(serial, key)
		t.view.ReadSet().noteMissing(hash, tagOf(term.Kind())|ID(serial))
	}
	return tagOf(term.Kind()) | ID(serial)
}

func (t *Txn) addTerm(serial uint64, key string) {
	st := t.changeable()
	if !t.ownsTail {
		st.terms.tail, t.ownsTail = st.terms.tail.fork(), true
	}
	st.terms.tail.add(serial, key)
	st.changeCount += len(key) / termBytesPerChange
}

// Insert adds a quad whose IDs are from this transaction, and reports whether it was absent.
func (t *Txn) Insert(q Quad) bool {
	for position, id := range [...]ID{q.S, q.P, q.O, q.G} {
		if !id.InDictionary() && !id.IsInline() && (position < 3 || id != DefaultGraph) {
			panic("graph: inserting a quad with a wildcard or a local ID")
		}
	}
	return t.change(added, q)
}

// Delete removes a quad, and reports whether it was present. It takes no wildcards.
func (t *Txn) Delete(q Quad) bool {
	return q.S != None && q.P != None && q.O != None && q.G != AnyNamedGraph && q.G != UnionGraph &&
		t.change(removed, q)
}

// InsertTerms is Insert for a quad of terms.
func (t *Txn) InsertTerms(q rdf.Quad) bool {
	return t.Insert(Quad{t.Intern(q.S), t.Intern(q.P), t.Intern(q.O), t.Intern(q.G)})
}

// DeleteTerms is Delete for a quad of terms.
func (t *Txn) DeleteTerms(q rdf.Quad) bool {
	var ids [4]ID
	for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
		var ok bool
		if ids[i], ok = t.view.Lookup(term); !ok && !term.IsZero() {
			return false
		}
	}
	return t.Delete(Quad{ids[0], ids[1], ids[2], ids[3]})
}

func (t *Txn) change(side int, q Quad) bool {
	t.view.ReadSet().note(q)
	if (t.holds(q) && t.view.shows(q)) == (side == added) {
		return false
	}
	st := t.changeable()
	st.delta.record(side, q, t.owner)
	st.changeCount++
	if side == removed {
		st.removals++
	}
	t.journal[side], t.net = append(t.journal[side], q), nil
	t.packIfLarge()
	return true
}

// holds is that of the state so far. The layers that the transaction began on cannot have a quad with a
// term that it has numbered itself.
func (t *Txn) holds(q Quad) bool {
	isNew := func(id ID) bool { return id.InDictionary() && id.payload() >= t.base.terms.next }
	if t.packed == 0 && (isNew(q.S) || isNew(q.O)) {
		return t.view.holdsIn(nil, q)
	}
	return t.view.holds(q)
}

// holds reports whether a quad without wildcards is present. It keeps no cursor, so it is right
// even while the state is being changed in place.
func (st *state) holds(q Quad) bool { return st.holdsIn(st.layers, q) }

func (st *state) holdsIn(layers []signedLayer, q Quad) bool {
	x, _ := indexesOf(q.G)
	key := x.key(q)
	for side := range sideCount {
		if _, found := st.delta[side][x].Rank(&key); found {
			return side == added
		}
	}
	weight := 0
	for _, l := range layers {
		if l.negated {
			weight -= l.weight(q)
		} else {
			weight += l.weight(q)
		}
	}
	return weight > 0
}
