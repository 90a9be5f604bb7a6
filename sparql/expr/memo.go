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
	firstMemoSlots = 128
	// maxMemoBytes bounds all the tables of a query together. They are outside its budget, since
	// a cache must not be what makes a query fail, but stay under an eighth of it.
	maxMemoBytes = 32 << 20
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
	out       value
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
	slot := m.find(key)
	if slot.key == key {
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
	const golden = 0x9E3779B97F4A7C15
	start, _ := bits.Mul64(uint64(key)*golden, uint64(len(m.slots)))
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
	env, old := m.out.env, m.slots
	total := env.memoBytes + int64((slots-len(old))*sizeOf[memoSlot]())
	if total > min(maxMemoBytes, env.options.Memory.Limit/8) {
		return false
	}
	env.memoBytes, m.slots = total, make([]memoSlot, slots)
	for _, slot := range old {
		if slot.key != graph.None {
			*m.find(slot.key) = slot
		}
	}
	return true
}
