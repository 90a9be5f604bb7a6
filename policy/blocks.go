package policy

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A blockPlan says when a quadFilter stops evaluating IRIs singly, which takes a few index seeks for
// each, and evaluates a whole block of consecutive IDs in one scan.
type blockPlan struct {
	// bits is the base-2 logarithm of a block's size.
	bits uint8
	// threshold is how many of a block's IRIs are evaluated singly before the whole block is.
	threshold int
}

// defaultBlockPlan evaluates a block once its single IRIs have cost about half as much as the scan
// will. So a request pays for the blocks that it reads much of, and never for the rest of the graph.
func defaultBlockPlan() blockPlan { return blockPlan{bits: 14, threshold: 48} }

// A blockCache holds the visibilities of whole blocks of IRIs.
type blockCache struct {
	// table is nil until a block has been evaluated. It can be read without the filter's lock.
	table atomic.Pointer[blockTable]
	// visibilities is by code, and codes is its inverse.
	visibilities []visibility
	codes        map[visibility]uint16
	singles      int              // how many IRIs were evaluated singly
	evaluated    map[graph.ID]int // the same by block number, once they are many
	cursor       *graph.Cursor
	typed        typedNodes // reused from block to block
}

// A blockTable is replaced, never changed.
type blockTable struct {
	first    graph.ID // the lowest ID that an IRI can have
	bits     uint8
	blocks   []block
	verdicts *verdictCache
}

// A block has the code of the visibility of each of a range of consecutive IDs. It is nil until it is evaluated.
type block []uint16

// The first codes. An undecided node has to be evaluated singly.
const (
	untypedCode = iota
	undecidedCode
	// plainCode is that of no node. In a verdict it stands for a literal or a class.
	plainCode
)

func (t *blockTable) codeOf(id graph.ID) uint16 {
	// Any ID but an IRI's lies beyond the blocks. The masks spare each shift a check of its size.
	offset := id - t.first
	if number := offset >> (t.bits & 63); number < graph.ID(len(t.blocks)) {
		if b, at := t.blocks[number], offset-number<<(t.bits&63); at < graph.ID(len(b)) {
			return b[at]
		}
	}
	return undecidedCode
}

// lookup returns the zero visibility for a node that has to be evaluated singly.
func (c *blockCache) lookup(id graph.ID) visibility {
	if t := c.table.Load(); t != nil {
		return c.visibilities[t.codeOf(id)]
	}
	return visibility{}
}

func (c *blockCache) codeFor(v visibility) uint16 {
	code, known := c.codes[v]
	switch {
	case known:
		return code
	case len(c.visibilities) > math.MaxUint16:
		return undecidedCode
	}
	c.codes[v], c.visibilities = uint16(len(c.visibilities)), append(c.visibilities, v)
	return c.codes[v]
}

// countTowardsBlock notes that so many IRIs near one were evaluated singly, and evaluates its block at the threshold.
func (f *quadFilter) countTowardsBlock(id graph.ID, count int) {
	c, plan := &f.blocks, f.rules.blockPlan
	c.singles += count
	// Under owl:sameAs each class takes a proof, so a block would cost far more than the nodes that are read.
	if c.singles < plan.threshold || f.proofs.unmerged != nil || id == absentID || id.Kind() != rdf.KindIRI {
		return
	}
	if c.evaluated == nil {
		c.evaluated, c.cursor = map[graph.ID]int{}, f.data.Cursor(graph.PSO)
		c.visibilities, c.codes = []visibility{untypedCode: f.untypedIRI(), undecidedCode: {}, plainCode: {}}, map[visibility]uint16{}
	}
	first, _ := graph.KindRange(rdf.KindIRI)
	number := (id - first) >> plan.bits
	if c.evaluated[number] >= plan.threshold {
		return
	}
	c.evaluated[number] += count
	if c.evaluated[number] < plan.threshold {
		return
	}
	evaluated := f.evaluateBlock(first+number<<plan.bits, 1<<plan.bits)
	earlier := c.table.Load()
	if earlier == nil {
		earlier = &blockTable{first: first, bits: plan.bits, verdicts: new(verdictCache)}
	}
	next := *earlier
	next.blocks = make([]block, max(len(earlier.blocks), int(number)+1))
	copy(next.blocks, earlier.blocks)
	next.blocks[number] = evaluated
	c.table.Store(&next)
}

// anticipate evaluates the block of the first of some nodes at once, if a scan is about to ask for many of its IRIs.
func (f *quadFilter) anticipate(nodes []graph.ID) {
	plan := f.rules.blockPlan
	ahead := 2 * plan.threshold
	if f.earlier != nil || len(nodes) <= ahead || nodes[0]>>plan.bits != nodes[ahead]>>plan.bits || nodes[0]+graph.ID(plan.threshold) > nodes[ahead] {
		return
	}
	f.countTowardsBlock(nodes[0], plan.threshold)
}

// evaluateBlock gives each ID of a range the visibility that evaluateIRI would.
func (f *quadFilter) evaluateBlock(first graph.ID, size int) block {
	last, typed := first+graph.ID(size-1), &f.blocks.typed
	b := make(block, size)
	f.readTypes(first, last)
	for _, g := range typed.groups {
		hidden := f.blocks.codeFor(visibility{profile: g.profile})
		admitted := f.blocks.codeFor(visibility{profile: g.profile, asSubject: true, asValue: true})
		for _, id := range g.nodes {
			b[id-first] = hidden
		}
		for _, id := range f.keepAdmitted(g.profile, g.nodes) {
			b[id-first] = admitted
		}
	}
	f.leaveInferredUndecided(b, first, last)
	if f.inferredGraph != absentID && f.rules.types.concludesClasses {
		f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.inferredGraph}, first, last)
		for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
			if f.needsTrust(q.O) {
				b[q.S-first] = undecidedCode
			}
		}
	}
	// What the ontology declares may appear as a value even though it is hidden, so evaluateIRI decides.
	f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.ontologyGraph}, first, last)
	for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
		b[q.S-first] = undecidedCode
	}
	return b
}

// leaveInferredUndecided leaves to evaluateIRI the nodes that have no class but inferred ones.
func (f *quadFilter) leaveInferredUndecided(b block, first, last graph.ID) {
	if f.inferredGraph == absentID || f.rules.showsUntyped() || !f.rules.anyRule((*classRule).restricts) {
		return
	}
	asserted := make([]int32, len(b))
	for _, id := range f.blocks.typed.subjects {
		asserted[id-first]++
	}
	f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.inferredGraph}, first, last)
	for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
		asserted[q.S-first]--
		if asserted[q.S-first] == 0 {
			b[q.S-first] = undecidedCode
		}
	}
}

// typedNodes are the nodes of a block that have a type, grouped by profile.
type typedNodes struct {
	groups            []profileGroup
	subjects, classes []graph.ID // the rdf:type triples
}

type profileGroup struct {
	profile *classProfile
	nodes   []graph.ID // ascending
}

// readTypes fills f.blocks.typed with the nodes from first to last.
func (f *quadFilter) readTypes(first, last graph.ID) {
	t := &f.blocks.typed
	f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: graph.UnionGraph}, first, last)
	n := f.blocks.cursor.Bound()
	t.subjects, t.classes = slices.Grow(t.subjects[:0], n)[:n], slices.Grow(t.classes[:0], n)[:n]
	n = f.blocks.cursor.Read(graph.Columns{S: t.subjects, O: t.classes}, n)
	t.subjects = t.subjects[:n]

	t.groups = t.groups[:0]
	indexes, index := map[*classProfile]int{}, 0
	var previous []graph.ID
	for start, end := 0, 0; start < n; start = end {
		for end < n && t.subjects[end] == t.subjects[start] {
			end++
		}
		// Neighbours are mostly of the same classes.
		if classes := t.classes[start:end]; !slices.Equal(classes, previous) {
			index, previous = t.groupIndex(f.profileOfAll(classes), indexes), classes
		}
		t.groups[index].nodes = append(t.groups[index].nodes, t.subjects[start])
	}
}

// groupIndex returns the index of a profile's group. A new group reuses the memory of an earlier
// block's.
func (t *typedNodes) groupIndex(profile *classProfile, indexes map[*classProfile]int) int {
	index, known := indexes[profile]
	if !known {
		index = len(t.groups)
		indexes[profile], t.groups = index, slices.Grow(t.groups, 1)[:index+1]
		t.groups[index] = profileGroup{profile, t.groups[index].nodes[:0]}
	}
	return index
}

// keepAdmitted returns those of some nodes with one profile that classify would admit. It overwrites
// nodes.
func (f *quadFilter) keepAdmitted(profile *classProfile, nodes []graph.ID) []graph.ID {
	if !profile.isGranted(f.rules) {
		return nil
	}
	for _, rule := range profile.rules {
		if rule.filter != nil {
			nodes = f.matcher(rule.filter).Keep(nodes)
		}
	}
	return nodes
}
