package graph

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/rdf"
)

// A Prepared is a load whose files are built, and which can be committed in time proportional to
// the commits made meanwhile. It is for one goroutine at a time.
type Prepared struct {
	store    *Store
	built    *builtLoad
	replaced []rdf.Term
	pins     []*Snapshot

	withdrawn bool
}

// Prepare builds the files of a closed load, which it uses up, while other commits go on. It waits
// until no other load is prepared.
func (s *Store) Prepare(ctx context.Context, l *Load) (*Prepared, error) {
	if err := s.bulkSlot.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	p := &Prepared{store: s, replaced: l.replaced, pins: []*Snapshot{}, built: &builtLoad{dir: s.dir}}
	if err := p.built.build(ctx, l, p); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Prepared) reserve(count int, terms *dict.Builder) (base *Snapshot, firstSerial uint64) {
	base = p.startJournal(func(next *state) {
		firstSerial = next.terms.next
		next.terms.next += uint64(count)
		if terms != nil {
			next.terms.reserved = unwrittenTerms{terms, firstSerial}
		}
	})
	return base, firstSerial
}

func (p *Prepared) findIn(segment *dict.Segment) {
	p.store.change(func(next *state) { next.terms.reserved = segment })
}

func (p *Prepared) restart(segment *dict.Segment) *Snapshot {
	return p.startJournal(func(next *state) { next.terms.reserved = segment })
}

func (p *Prepared) startJournal(edit func(next *state)) *Snapshot {
	base := p.store.startJournal(edit)
	base.state, p.pins = base.withoutReservation(), append(p.pins, base)
	return base
}

func (st *state) withoutReservation() *state {
	bare := *st
	bare.terms.reserved = nil
	return &bare
}

// Txn returns the load on top of the store's current state. It takes no more changes, is not for
// Store.Commit, and is valid until Close.
func (p *Prepared) Txn() *Txn {
	p.store.writing.Lock()
	defer p.store.writing.Unlock()
	current := p.store.Snapshot()
	p.pins = append(p.pins, current)
	next := *current.state
	return &Txn{base: current.state, loaded: &Changes{layers: p.addToLocked(&next)}, view: &Snapshot{state: &next}}
}

// Commit publishes the load on the store's current state. Its net change stays available from
// Snapshot.Retained under the returned name, the same on every replica, until Store.Forget.
func (p *Prepared) Commit() (name string) {
	p.store.change(func(next *state) {
		layers := p.addToLocked(next)
		next.loads++
		next.changeCount += CheckpointAt
		next.removals += p.built.layer.count(removed)
		p.store.collected.ignoreLoadGrowth(next)
		name = strconv.FormatUint(next.loads, 10)
		retained := map[string][]*layer{name: layers}
		maps.Copy(retained, next.retained)
		next.retained = retained
	})
	return name
}

// addToLocked adds the load to a copy of the current state, and returns the layers of its change.
// The built layer is a change to the state at Prepare, so a second one corrects it for each quad
// that has changed since.
func (p *Prepared) addToLocked(next *state) []*layer {
	replaced := (&Snapshot{state: next}).graphIDs(p.replaced)
	correction, owner := &layer{}, new(keytree.Owner)
	for side, quads := range p.store.journal.net().quads {
		for _, q := range quads {
			weight := p.built.layer.weight(q)
			has, wanted := weight, 0
			if side == added {
				has++
			}
			_, isReplaced := slices.BinarySearch(replaced, q.G)
			if weight > 0 || p.built.present.has(q) || (side == added && !isReplaced && !p.built.absent.has(q)) {
				wanted = 1
			}
			if has < wanted {
				correction.trees.record(added, q, owner)
			} else if has > wanted {
				correction.trees.record(removed, q, owner)
			}
		}
	}
	next.freeze()
	layers := []*layer{}
	for _, l := range []*layer{p.built.layer, correction} {
		if l.size() > 0 {
			layers = append(layers, l)
			next.layers = append(slices.Clip(next.layers), signedLayer{layer: l})
		}
	}
	if p.built.segment.Len() > 0 {
		next.terms.segments = append(slices.Clip(next.terms.segments), p.built.segment)
	}
	next.terms.reserved = nil
	next.putLargestFirst()
	return layers
}

// Withdraw lets the next load be prepared. This one can no longer be committed, but its snapshots stay
// valid until Close.
func (p *Prepared) Withdraw() {
	if p.withdrawn {
		return
	}
	p.withdrawn = true
	p.store.stopJournal(func(next *state, _ *journal) { next.terms.reserved = nil })
	p.store.bulkSlot.Release(1)
}

// Close withdraws the load. Without Commit, it leaves nothing behind.
func (p *Prepared) Close() {
	if p.pins == nil {
		return
	}
	p.Withdraw()
	p.built.release()
	for _, pin := range p.pins {
		pin.Release()
	}
	p.pins = nil
}

// Forget drops the retained change of a load.
func (s *Store) Forget(name string) {
	s.change(func(next *state) {
		for _, l := range next.retained[name] {
			// It may have been the last user of the terms of what it removed, and of what has gone since.
			next.removals += l.count(removed) + min(l.count(added), next.removals)
		}
		next.retained = maps.Clone(next.retained)
		delete(next.retained, name)
	})
}
