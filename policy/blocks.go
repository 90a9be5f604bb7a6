package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A blockPlan says when a quadFilter stops evaluating IRIs singly, which takes a few index seeks for
// each, and evaluates a whole block of consecutive IDs in one scan.
type blockPlan struct {
	// bits is the base-2 logarithm of a block's size. It is at most 14, so that a block's distinct
	// visibilities can be numbered in 16 bits.
	bits uint8
	// threshold is how many of a block's IRIs are evaluated singly before the whole block is.
	threshold int
}

// defaultBlockPlan evaluates a block once its single IRIs have cost about half as much as the scan
// will. So a request pays for the blocks that it reads much of, and never for the rest of the graph.
func defaultBlockPlan() blockPlan { return blockPlan{bits: 14, threshold: 48} }

// A blockCache holds the visibilities of whole blocks of IRIs.
type blockCache struct {
	first     graph.ID // the lowest ID that an IRI can have
	bits      uint8
	blocks    []block
	singles   int              // how many IRIs were evaluated singly
	evaluated map[graph.ID]int // the same by block number, once they are many
	cursor    *graph.Cursor
	typed     typedNodes // reused from block to block
}

// A block holds the visibilities of a range of consecutive IDs. It has no codes until it is evaluated.
type block struct {
	codes        []uint16 // for each ID, an index into visibilities
	visibilities []visibility
}

// The codes of the first two visibilities of every block.
const (
	untypedCode = iota
	undecidedCode
)

// lookup returns the zero visibility for a node that has to be evaluated singly.
func (c *blockCache) lookup(id graph.ID) visibility {
	// Any ID but an IRI's lies beyond the blocks. The masks spare each shift a check of its size.
	offset := id - c.first
	if number := offset >> (c.bits & 63); number < graph.ID(len(c.blocks)) {
		b := &c.blocks[number]
		if at := offset - number<<(c.bits&63); at < graph.ID(len(b.codes)) {
			return b.visibilities[b.codes[at]]
		}
	}
	return visibility{}
}

// countTowardsBlock notes that an IRI was evaluated singly, and evaluates its block at the threshold.
func (f *quadFilter) countTowardsBlock(id graph.ID) {
	c, plan := &f.blocks, f.rules.blockPlan
	c.singles++
	// Under owl:sameAs each class takes a proof, so a block would cost far more than the nodes that are read.
	if c.singles < plan.threshold || f.proofs.unmerged != nil || id == absentID || id.Kind() != rdf.KindIRI {
		return
	}
	if c.evaluated == nil {
		c.first, _ = graph.KindRange(rdf.KindIRI)
		c.bits, c.evaluated, c.cursor = plan.bits, map[graph.ID]int{}, f.data.Cursor(graph.PSO)
	}
	number := (id - c.first) >> c.bits
	c.evaluated[number]++
	if c.evaluated[number] != plan.threshold {
		return
	}
	if missing := int(number) + 1 - len(c.blocks); missing > 0 {
		c.blocks = append(c.blocks, make([]block, missing)...)
	}
	c.blocks[number] = f.evaluateBlock(c.first+number<<c.bits, 1<<c.bits)
}

// evaluateBlock gives each ID of a range the visibility that evaluateIRI would.
func (f *quadFilter) evaluateBlock(first graph.ID, size int) block {
	last, typed := first+graph.ID(size-1), &f.blocks.typed
	b := block{codes: make([]uint16, size), visibilities: []visibility{untypedCode: f.untypedIRI(), undecidedCode: {}}}
	f.readTypes(first, last)
	for _, g := range typed.groups {
		hidden := uint16(len(b.visibilities))
		b.visibilities = append(b.visibilities, visibility{profile: g.profile}, visibility{profile: g.profile, asSubject: true, asValue: true})
		for _, id := range g.nodes {
			b.codes[id-first] = hidden
		}
		for _, id := range f.keepAdmitted(g.profile, g.nodes) {
			b.codes[id-first] = hidden + 1
		}
	}
	f.leaveInferredUndecided(b, first, last)
	if f.inferredGraph != absentID && f.rules.types.concludesClasses {
		f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.inferredGraph}, first, last)
		for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
			if f.needsTrust(q.O) {
				b.codes[q.S-first] = undecidedCode
			}
		}
	}
	// What the ontology declares may appear as a value even though it is hidden, so evaluateIRI decides.
	f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.ontologyGraph}, first, last)
	for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
		b.codes[q.S-first] = undecidedCode
	}
	return b
}

// leaveInferredUndecided leaves to evaluateIRI the nodes that have no class but inferred ones.
func (f *quadFilter) leaveInferredUndecided(b block, first, last graph.ID) {
	if f.inferredGraph == absentID || f.rules.showsUntyped() || !f.rules.anyRule((*classRule).restricts) {
		return
	}
	asserted := make([]int32, len(b.codes))
	for _, id := range f.blocks.typed.subjects {
		asserted[id-first]++
	}
	f.blocks.cursor.SeekRange(graph.Quad{P: f.rdfType, G: f.inferredGraph}, first, last)
	for q, ok := f.blocks.cursor.Next(); ok; q, ok = f.blocks.cursor.Next() {
		asserted[q.S-first]--
		if asserted[q.S-first] == 0 {
			b.codes[q.S-first] = undecidedCode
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
