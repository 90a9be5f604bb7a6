package shacl

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
)

// A reader is one goroutine's access to the data graph of an evaluation. It allocates nothing once it is
// warm, and opening it costs nothing for the constants and cursors that the evaluation does not use.
type reader struct {
	*Program
	Eval *Evaluation
	ctx  context.Context // the evaluation's, with this goroutine's own task
	data *graph.Snapshot

	ids      []graph.ID // by constant; None until resolved
	resolved []Constant

	// Each predicate tends to keep a cursor to itself, whose seeks then ascend with the focus nodes.
	predicateCursors [2][cursorsPerDirection]cursor
	nodeCursors      [2]cursor
	row              row

	// stack holds the sets of nodes in use. A set is valid until a release to a mark before it.
	stack         []graph.ID
	positions     orderedSet[position]
	ancestors     map[graph.ID][]graph.ID
	ancestorCount int // the IDs in ancestors
	keys          [2][]byte
	ticks         int
}

const (
	cursorsPerDirection = 16
	// rowCapacity is the most triples of one subject that are fetched together.
	rowCapacity = 96
	// ancestorsCapacity bounds the IDs remembered for a hierarchy, whose closure can be quadratic.
	ancestorsCapacity = 1 << 20
	// ticksPerPoll is the number of steps of work between looks at the context.
	ticksPerPoll = 256
)

type cursor struct {
	*graph.Cursor
	open bool
}

// A row is all the triples of one subject, sorted.
type row struct {
	subject             graph.ID
	size                int
	predicates, objects [rowCapacity]graph.ID
}

func (r *reader) open(eval *Evaluation) {
	r.ctx = eval.ctx
	r.Eval, r.data, r.row.subject, r.stack = eval, eval.data, graph.None, r.stack[:0]
	for _, c := range r.resolved {
		r.ids[c] = graph.None
	}
	r.resolved, r.ancestors, r.ancestorCount = r.resolved[:0], emptied(r.ancestors), 0
	for direction := range r.nodeCursors {
		r.nodeCursors[direction].open = false
		for i := range cursorsPerDirection {
			r.predicateCursors[direction][i].open = false
		}
	}
}

// Alive reports whether the evaluation should go on. Every loop whose length the data decides asks it.
func (r *reader) Alive() bool {
	if r.ticks++; r.ticks%ticksPerPoll == 0 {
		r.Eval.fail(schedule.Yield(r.ctx))
	}
	return r.Eval.failure.Load() == nil
}

// Mark returns the height of the stack.
func (r *reader) Mark() int { return len(r.stack) }

// Release frees the sets that were put on the stack since a Mark.
func (r *reader) Release(mark int) { r.stack = r.stack[:mark] }

// ID returns the ID of a constant, a local one if the snapshot lacks it.
func (r *reader) ID(c Constant) graph.ID {
	if r.ids[c] == graph.None {
		r.ids[c], r.resolved = r.Eval.ID(r.constants[c]), append(r.resolved, c)
	}
	return r.ids[c]
}

// borrow returns the term of an ID, valid until the next call with the same slot.
func (r *reader) borrow(slot int, id graph.ID) rdf.Term {
	if _, local := id.Local(); local {
		return r.Eval.Term(id)
	}
	r.keys[slot] = r.data.AppendKey(r.keys[slot][:0], id)
	return rdf.Borrow(r.keys[slot])
}

func (r *reader) seek(c *cursor, order graph.Order, pattern graph.Quad) *graph.Cursor {
	if c.Cursor == nil {
		c.Cursor = new(graph.Cursor)
	}
	if !c.open {
		c.Reset(r.data, order)
		c.open = true
	}
	pattern.G = graph.UnionGraph
	c.Seek(pattern)
	return c.Cursor
}

// fetch reads all the triples of a subject with one seek, unless they are too many. No set that
// neighbours has returned may be in use.
func (r *reader) fetch(subject graph.ID) {
	if r.row.subject == subject {
		return
	}
	columns := graph.Columns{P: r.row.predicates[:], O: r.row.objects[:]}
	r.row.size = r.seek(&r.nodeCursors[0], graph.SPO, graph.Quad{S: subject}).Read(columns, rowCapacity)
	r.row.subject = subject
	if r.row.size == rowCapacity {
		r.row.subject = graph.None
	}
}

// Neighbours returns the nodes one step from a node, sorted, on the stack.
func (r *reader) Neighbours(node graph.ID, predicate Constant, direction nfa.Move) []graph.ID {
	return r.neighboursBy(node, r.ID(predicate), int(predicate), direction)
}

// neighboursBy is neighbours for a predicate's ID, with any number that stays with the predicate.
func (r *reader) neighboursBy(node, predicate graph.ID, number int, direction nfa.Move) []graph.ID {
	if _, absent := predicate.Local(); absent {
		r.noteStep(node, predicate, direction)
		return nil
	}
	if direction == nfa.Forward && node == r.row.subject {
		r.noteStep(node, predicate, direction)
		return r.row.objectsOf(predicate)
	}
	return r.Values(predicate, number, direction, node)
}

// Values seeks a predicate and returns the far ends of its triples from a node or, for None, the
// near ends of all its triples, with repeats.
func (r *reader) Values(predicate graph.ID, number int, direction nfa.Move, node graph.ID) []graph.ID {
	r.noteStep(node, predicate, direction)
	c := &r.predicateCursors[direction-nfa.Forward][number%cursorsPerDirection]
	mark := r.Mark()
	if direction == nfa.Forward {
		r.stack = r.seek(c, graph.PSO, graph.Quad{S: node, P: predicate}).AppendValues(r.stack)
	} else {
		r.stack = r.seek(c, graph.POS, graph.Quad{P: predicate, O: node}).AppendValues(r.stack)
	}
	return r.stack[mark:]
}

func (w *row) objectsOf(predicate graph.ID) []graph.ID {
	predicates := w.predicates[:w.size]
	start := 0
	for start < len(predicates) && predicates[start] < predicate {
		start++
	}
	end := start
	for end < len(predicates) && predicates[end] == predicate {
		end++
	}
	return w.objects[start:end]
}

// incident returns the predicate and the far end of every triple that leaves a node in a
// direction, on the stack.
func (r *reader) incident(node graph.ID, direction nfa.Move) (predicates, ends []graph.ID) {
	r.noteStep(node, graph.None, direction)
	if direction == nfa.Forward && node == r.row.subject {
		return r.row.predicates[:r.row.size], r.row.objects[:r.row.size]
	}
	order, pattern := graph.SPO, graph.Quad{S: node}
	if direction == nfa.Backward {
		order, pattern = graph.OSP, graph.Quad{O: node}
	}
	c := r.seek(&r.nodeCursors[direction-nfa.Forward], order, pattern)
	mark, most := r.Mark(), c.Bound()
	r.stack = append(r.stack, make([]graph.ID, 2*most)...)
	predicates, ends = r.stack[mark:mark+most], r.stack[mark+most:]
	columns := graph.Columns{P: predicates, O: ends}
	if direction == nfa.Backward {
		columns = graph.Columns{P: predicates, S: ends}
	}
	n := c.Read(columns, most)
	return predicates[:n], ends[:n]
}

// hierarchy returns a class and its superclasses (forward) or its subclasses (backward).
func (r *reader) hierarchy(class graph.ID, direction nfa.Move) []graph.ID {
	var classes orderedSet[graph.ID]
	classes.add(class)
	mark := r.Mark()
	for i := 0; i < len(classes.members) && r.Alive(); i++ {
		for _, next := range r.Neighbours(classes.members[i], SubClassOf, direction) {
			classes.add(next)
		}
		r.Release(mark)
	}
	return classes.members
}

// superclasses returns a class and its superclasses, sorted.
func (r *reader) superclasses(class graph.ID) []graph.ID {
	classes, known := r.ancestors[class]
	if !known {
		classes = sortedSet(r.hierarchy(class, nfa.Forward))
		if r.ancestorCount += len(classes); r.ancestorCount > ancestorsCapacity {
			r.ancestors, r.ancestorCount = emptied(r.ancestors), len(classes)
		}
		r.ancestors[class] = classes
	}
	return classes
}

func (r *reader) isInstance(node, class graph.ID) bool {
	defer r.Release(r.Mark())
	for _, direct := range r.Neighbours(node, RDFType, nfa.Forward) {
		if direct == class || contains(r.superclasses(direct), class) {
			return true
		}
	}
	return false
}

// appendInstances appends the SHACL instances of a class, with repeats.
func (r *reader) appendInstances(instances []graph.ID, class graph.ID) []graph.ID {
	mark := r.Mark()
	for _, subclass := range r.hierarchy(class, nfa.Backward) {
		instances = append(instances, r.Neighbours(subclass, RDFType, nfa.Backward)...)
		r.Release(mark)
	}
	return instances
}
