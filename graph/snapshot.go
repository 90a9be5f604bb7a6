package graph

import (
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// A Snapshot is an immutable set of quads, safe for concurrent use. A named graph exists while it
// has a quad.
type Snapshot struct {
	*state
	pin atomic.Pointer[fileSet]

	filter   Filter // nil: every quad is shown
	overlaid bool   // the delta, and the layers from firstOverlay on, were made on top of the filter

	queryGraph ID // the G of a pattern for which a query names no graph
}

// A state is never changed once a snapshot has it, and neither are its slices and map.
type state struct {
	terms    dictionary
	layers   []signedLayer // in a store, the largest first
	delta    delta
	retained map[string][]*layer    // the layers of past loads
	cursors  *[orderCount]sync.Pool // for the reads that take one call; shared by successive states
	files    *fileSet               // nil in memory
	space    *spill.Space           // for temporary files
	tracker  *Tracker               // nil unless reads are recorded

	firstOverlay int

	loads       uint64 // how many were ever committed
	changeCount int    // grows with every change, for Store.Unsaved
	removals    int    // grows with every removal, for deciding when to collect terms
}

func newState() *state { return &state{cursors: new([orderCount]sync.Pool)} }

// Empty returns a snapshot without quads.
func Empty() *Snapshot { return &Snapshot{state: newState()} }

// FromQuads returns a snapshot in memory, with the same runs and dictionary as one on disk.
func FromQuads(quads []rdf.Quad) *Snapshot {
	load := NewLoad(nil)
	for _, q := range quads {
		load.enqueue(q)
	}
	load.finish()
	return load.Snapshot()
}

// Release ends the use of a snapshot from Store.Snapshot, and of everything derived from it. On any
// other snapshot, or a second time, it does nothing.
func (s *Snapshot) Release() {
	if files := s.pin.Swap(nil); files != nil {
		files.release()
	}
}

// Is reports whether two snapshots are one state of a store: the same quads, in the same files and trees.
func (s *Snapshot) Is(other *Snapshot) bool { return s.state == other.state }

// Len returns the number of quads.
func (s *Snapshot) Len() int {
	if s.filter != nil {
		return s.Count(Quad{G: UnionGraph})
	}
	s.ReadSet().note(Quad{G: UnionGraph})
	return s.Size()
}

// total counts the entries on one side of all layers.
func (st *state) total(side int) int {
	n := st.delta.count(side)
	for _, l := range st.layers {
		if l.negated {
			n += l.count(1 - side)
		} else {
			n += l.count(side)
		}
	}
	return n
}

func (s *Snapshot) pooledCursor(order Order) *Cursor {
	c, ok := s.cursors[order].Get().(*Cursor)
	if !ok {
		c = new(Cursor)
	}
	c.Reset(s, order)
	return c
}

func (s *Snapshot) seek(pattern Quad) *Cursor {
	c := s.pooledCursor(OrderFor(pattern.S != None, pattern.P != None, pattern.O != None))
	c.Seek(pattern)
	return c
}

// Count returns the exact number of quads that match a pattern, in logarithmic time. In a
// union a triple counts once for each graph that holds it.
func (s *Snapshot) Count(pattern Quad) int {
	c := s.seek(pattern)
	n := c.Count()
	s.cursors[c.order].Put(c)
	return n
}

// Has reports whether any quad matches a pattern.
func (s *Snapshot) Has(pattern Quad) bool {
	if s.filter == nil {
		return s.Count(pattern) > 0
	}
	c := s.seek(pattern)
	_, found := c.Next()
	s.cursors[c.order].Put(c)
	return found
}

// Match returns the quads that match a pattern, in the order that OrderFor gives.
func (s *Snapshot) Match(pattern Quad) iter.Seq[Quad] {
	return func(yield func(Quad) bool) {
		c := s.seek(pattern)
		for {
			if q, ok := c.Next(); !ok || !yield(q) {
				break
			}
		}
		s.cursors[c.order].Put(c)
	}
}

// All returns every quad: the default graph, then the named graphs one by one, each by subject.
func (s *Snapshot) All() iter.Seq[Quad] {
	s.ReadSet().note(Quad{G: UnionGraph})
	if s.filter == nil {
		return s.quads()
	}
	return func(yield func(Quad) bool) {
		for q := range s.quads() {
			if s.shows(q) && !yield(q) {
				return
			}
		}
	}
}

func (st *state) quads() iter.Seq[Quad] {
	return func(yield func(Quad) bool) {
		var m merger
		lo, hi := run.Key{}, run.MaxKey()
		for _, x := range [...]index{indexOf(defaultFamily, SPO), indexOf(graphFirstFamily, SPO)} {
			m.open(st, x)
			for m.seek(&lo, &hi); len(m.active) > 0; {
				if key, weight := m.pop(); weight > 0 && !yield(x.quad(&key)) {
					return
				}
			}
		}
	}
}

// Graphs returns the names of the named graphs.
func (s *Snapshot) Graphs() iter.Seq[ID] {
	s.ReadSet().note(Quad{G: AnyNamedGraph})
	return func(yield func(ID) bool) {
		var m merger
		m.open(s.state, indexOf(graphFirstFamily, SPO))
		for from := uint64(1); ; {
			lo, hi := run.Key{from}, run.MaxKey()
			m.seek(&lo, &hi)
			if m.count == 0 {
				return
			}
			first, _ := m.least()
			name := first.head[0]
			lo[0], hi = name, run.Key{name, math.MaxUint64, math.MaxUint64, math.MaxUint64}
			m.seek(&lo, &hi)
			if m.count > 0 && (s.filter == nil || s.Has(Quad{G: ID(name)})) && !yield(ID(name)) {
				return
			}
			from = name + 1
		}
	}
}

// Retained returns the net change of a committed load, by the name that Prepared.Commit gave it.
func (s *Snapshot) Retained(name string) (*Changes, bool) {
	layers, ok := s.retained[name]
	return &Changes{layers: layers}, ok
}

// Without returns the snapshot with a change undone. Any later change to the same quads must have
// been undone first. For a load it takes constant time. The snapshot must have no filter.
func (s *Snapshot) Without(c *Changes) *Snapshot {
	if c.layers == nil {
		t := s.Begin()
		for side, quads := range c.quads {
			for _, q := range quads {
				t.change(1-side, q)
			}
		}
		return t.Snapshot()
	}
	next := *s.state
	next.freeze()
	for _, l := range c.layers {
		if i := slices.Index(next.layers, signedLayer{layer: l}); i >= 0 {
			next.layers = slices.Concat(next.layers[:i], next.layers[i+1:])
		} else {
			next.layers = append(slices.Clip(next.layers), signedLayer{layer: l, negated: true})
		}
	}
	return &Snapshot{state: &next}
}

// freeze turns the delta into a layer and the tail into a frozen one, in constant time.
func (st *state) freeze() {
	st.freezeDelta()
	if st.terms.tail != nil {
		st.terms.frozen = append(slices.Clip(st.terms.frozen), st.terms.tail)
		st.terms.tail = nil
	}
}

func (st *state) freezeDelta() {
	if st.delta.size() > 0 {
		st.layers = append(slices.Clip(st.layers), signedLayer{layer: &layer{trees: st.delta}})
		st.delta = delta{}
	}
}
