package expr

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
)

// minIndexedMembers is the shortest list of constants that is worth an index.
const minIndexedMembers = 16

// membership is IN or NOT IN.
type membership struct {
	arg     node
	list    []node
	negated bool
	ids     map[graph.ID]bool // set if every member is a constant that equals only itself
	// index, for a long list of other constants, finds those that a value may equal. Comparing it with the rest
	// could only be an error, and then so is comparing it with the sample of their type.
	index      *ValueIndex
	samples    []node
	candidates []node
	out        value
}

func (m *membership) prepare() cost {
	isVariable := func(member node) bool {
		c, ok := member.(*constant)
		return !ok || c.result == nil
	}
	if !slices.ContainsFunc(m.list, func(member node) bool { return !isIdentityConstant(member) }) {
		m.ids = make(map[graph.ID]bool, len(m.list))
		for _, member := range m.list {
			m.ids[member.eval(nil).id] = true
		}
	}
	if len(m.list) >= minIndexedMembers && !slices.ContainsFunc(m.list, isVariable) {
		m.buildIndex()
	}
	if m.ids != nil {
		return readsID
	}
	return readsText
}

func (m *membership) buildIndex() {
	m.index = &ValueIndex{equality: true}
	sampled := map[[2]byte]bool{}
	for i, member := range m.list {
		v := member.eval(nil)
		m.index.add(v, int32(i))
		if kinds := [2]byte{byte(v.kind()), byte(v.asTyped().Kind())}; !sampled[kinds] {
			sampled[kinds], m.samples = true, append(m.samples, member)
		}
	}
	m.index.Sort(m.out.env)
}

func (m *membership) eval(r *row) *value {
	v := m.arg.eval(r)
	switch {
	case v == nil && len(m.list) > 0:
		return nil
	case m.ids != nil && v != nil && v.id != graph.None && hasIdentity(v.kind()):
		return m.out.setBool(m.ids[v.id] != m.negated)
	}
	members, failed := m.list, false
	if m.index != nil {
		m.candidates = append(m.candidates[:0], m.samples...)
		for _, entry := range m.index.Between(m.index.boundsOf(v, v)) {
			m.candidates = append(m.candidates, m.list[entry.Row])
		}
		members = m.candidates
	}
	for _, member := range members {
		order := xsd.Incomparable
		if other := member.eval(r); other != nil {
			order = equate(v, other)
		}
		if order == xsd.Equal {
			return m.out.setBool(!m.negated)
		}
		failed = failed || isError(order)
	}
	if failed {
		return nil
	}
	return m.out.setBool(m.negated)
}
