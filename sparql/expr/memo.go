package expr

import (
	"math"
	"math/bits"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

const (
	// memoWarmUp is the number of rows evaluated before a table is worth its allocation.
	memoWarmUp     = 32
	goldenRatio    = 0x9E3779B97F4A7C15 // of 2^64, for hashing
	firstMemoSlots = 128
	// A memo that has found less than one in memoMinHits of memoTrial rows rests for memoRest rows.
	memoTrial, memoMinHits, memoRest = 4096, 100, 32 * memoTrial
)

// memo evaluates an expression of one variable once for each distinct ID. Its table is open
// addressed and holds no pointers; when it is half full and may not grow, it starts again.
type memo struct {
	inner     node
	variable  algebra.Var
	inlineToo bool // whether even an inline ID is dearer to evaluate than to look up
	makeIDs   bool // whether every result is going to be given an ID anyway
	seen      int
	slots     []memoSlot
	filled    int
	// These count the rows of its trial, or of its rest.
	asked, hits, resting int
	out                  value
}

type memoSlot struct {
	key    graph.ID
	result uint64   // an ID, None for an error, or the bits of a float64
	kind   xsd.Kind // None for an ID, otherwise Float or Double
}

func (e *Env) memoized(o operand) node {
	if o.depends != onOneVariable || o.cost == readsID {
		return o.node
	}
	return &memo{inner: o.node, variable: o.variable, inlineToo: o.cost == readsText, out: value{env: e}}
}

func withoutMemo(n node) node {
	if m, ok := n.(*memo); ok {
		return m.inner
	}
	return n
}

func (m *memo) eval(r *row) *value {
	key := r.get(m.variable)
	if key == graph.None || key.IsInline() && !m.inlineToo || m.slots == nil && !m.start() {
		return m.inner.eval(r)
	}
	if m.resting > 0 {
		m.resting--
		return m.inner.eval(r)
	}
	if m.asked++; m.asked == memoTrial {
		m.resting, m.asked, m.hits = memoRest*count(m.hits*memoMinHits < memoTrial), 0, 0
	}
	slot := m.find(key)
	if slot.key == key {
		m.hits++
		return m.recall(slot)
	}
	v := m.inner.eval(r)
	m.remember(slot, key, v)
	return v
}

func (m *memo) start() bool {
	m.seen++
	return m.seen > memoWarmUp && m.resize(firstMemoSlots)
}

// find returns the slot that holds key, or the empty one where it belongs.
func (m *memo) find(key graph.ID) *memoSlot {
	start, _ := bits.Mul64(uint64(key)*goldenRatio, uint64(len(m.slots)))
	for i := int(start); ; i = (i + 1) & (len(m.slots) - 1) {
		if slot := &m.slots[i]; slot.key == key || slot.key == graph.None {
			return slot
		}
	}
}

func (m *memo) recall(slot *memoSlot) *value {
	switch {
	case slot.kind == xsd.Double:
		return m.out.setTyped(xsd.NewDouble(math.Float64frombits(slot.result)))
	case slot.kind == xsd.Float:
		return m.out.setTyped(xsd.NewFloat(float32(math.Float64frombits(slot.result))))
	case slot.result == uint64(graph.None):
		return nil
	default:
		return m.out.setID(graph.ID(slot.result))
	}
}

// remember leaves out a result that would have to become a local term only to be cached.
func (m *memo) remember(slot *memoSlot, key graph.ID, v *value) {
	switch {
	case v == nil:
		*slot = memoSlot{key: key}
	case m.makeIDs || v.hasID():
		*slot = memoSlot{key: key, result: uint64(v.asID())}
	case v.term.IsZero() && (v.typed.Kind() == xsd.Float || v.typed.Kind() == xsd.Double):
		*slot = memoSlot{key, math.Float64bits(v.typed.Float64()), v.typed.Kind()}
	default:
		return
	}
	if m.filled++; m.filled > len(m.slots)/2 && !m.resize(4*len(m.slots)) {
		clear(m.slots)
		m.filled = 0
	}
}

func (m *memo) resize(slots int) bool {
	old := m.slots
	if !m.out.env.spare((slots - len(old)) * sizeOf[memoSlot]()) {
		return false
	}
	m.slots = make([]memoSlot, slots)
	for _, slot := range old {
		if slot.key != graph.None {
			*m.find(slot.key) = slot
		}
	}
	return true
}
