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
	store *Store
	// built has the load, and then its supplements. Each is a change to base.
	built    []*builtLoad
	base     *Snapshot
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
	p := &Prepared{store: s, replaced: l.replaced, pins: []*Snapshot{}}
	if err := p.Supplement(ctx, l); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Supplement builds one more closed load, which it uses up, to be committed with this one. It must replace no
// graph, and keep to graphs that this one leaves alone. After an error, the Prepared can only be closed.
func (p *Prepared) Supplement(ctx context.Context, l *Load) error {
	built := &builtLoad{dir: p.store.dir}
	p.built = append(p.built, built)
	return built.build(ctx, l, p)
}

func (p *Prepared) reserve(count int, terms *dict.Builder) (base *Snapshot, firstSerial uint64) {
	base = p.startBuild(func(next *state) {
		firstSerial = next.terms.next
		next.terms.next += uint64(count)
		if terms != nil {
			p.setReservation(next, unwrittenTerms{terms, firstSerial})
		}
	})
	return base, firstSerial
}

func (p *Prepared) findIn(segment *dict.Segment) {
	p.store.change(func(next *state) { p.setReservation(next, segment) })
}

func (p *Prepared) restart(segment *dict.Segment) *Snapshot {
	return p.startBuild(func(next *state) { p.setReservation(next, segment) })
}

// setReservation sets that of the load which is being built.
func (p *Prepared) setReservation(next *state, r reservation) {
	next.terms.reserved = append(slices.Clip(next.terms.reserved[:len(p.built)-1]), r)
}

// startBuild changes the store's state, and returns the snapshot to build on. That of a supplement has the quads of
// the load's base, so that one journal corrects both. It has today's terms, and those that have been built.
func (p *Prepared) startBuild(edit func(next *state)) *Snapshot {
	if len(p.built) == 1 {
		p.base = p.store.startJournal(edit)
		p.base.state, p.pins = p.base.withoutReservation(), append(p.pins, p.base)
		return p.base
	}
	p.store.writing.Lock()
	defer p.store.writing.Unlock()
	p.store.changeLocked(edit)
	current, base := p.store.Snapshot(), *p.base.state
	base.terms, p.pins = current.withoutReservation().terms, append(p.pins, current)
	for _, earlier := range p.built[:len(p.built)-1] {
		base.terms.segments = append(slices.Clip(base.terms.segments), earlier.segment)
	}
	return &Snapshot{state: &base}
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
		for _, built := range p.built {
			next.removals += built.layer.count(removed)
		}
		p.store.collected.ignoreLoadGrowth(next)
		name = strconv.FormatUint(next.loads, 10)
		retained := map[string][]*layer{name: layers}
		maps.Copy(retained, next.retained)
		next.retained = retained
	})
	return name
}

// addToLocked adds the load to a copy of the current state, and returns the layers of its change.
// The built layers are changes to the state at Prepare, so a last one corrects them for each quad
// that has changed since.
func (p *Prepared) addToLocked(next *state) []*layer {
	replaced := (&Snapshot{state: next}).graphIDs(p.replaced)
	correction, owner := &layer{}, new(keytree.Owner)
	for side, quads := range p.store.journal.net().quads {
		for _, q := range quads {
			has, wanted := 0, 0
			var isLoaded, isRemoved bool
			for _, built := range p.built {
				weight := built.layer.weight(q)
				has += weight
				isLoaded, isRemoved = isLoaded || weight > 0 || built.present.has(q), isRemoved || built.absent.has(q)
			}
			if side == added {
				has++
			}
			_, isReplaced := slices.BinarySearch(replaced, q.G)
			if isLoaded || side == added && !isReplaced && !isRemoved {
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
	for _, built := range p.built {
		if built.layer.size() > 0 {
			layers = append(layers, built.layer)
		}
		if built.segment.Len() > 0 {
			next.terms.segments = append(slices.Clip(next.terms.segments), built.segment)
		}
	}
	// Changes.Counts reads through the last of several layers, which must therefore be this small one.
	if correction.size() > 0 || len(layers) > 1 {
		layers = append(layers, correction)
	}
	for _, l := range layers {
		next.layers = append(slices.Clip(next.layers), signedLayer{layer: l})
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
	for _, built := range p.built {
		built.release()
	}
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
