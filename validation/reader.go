package validation

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A reader is one goroutine's access to the data graph of a run. It allocates nothing once it is
// warm, and opening it costs nothing for the constants and cursors that the run does not use.
type reader struct {
	*program
	run  *run
	data *graph.Snapshot

	ids      []graph.ID // by constant; None until resolved
	resolved []constant

	// Each predicate tends to keep a cursor to itself, whose seeks then ascend with the focus nodes.
	predicateCursors [2][cursorsPerDirection]cursor
	nodeCursors      [2]cursor
	row              row

	// stack holds the sets of nodes in use. A set is valid until a release to a mark before it.
	stack     []graph.ID
	positions orderedSet[position]
	ancestors map[graph.ID][]graph.ID
	remembers int // the IDs in ancestors
	keys      [2][]byte
	ticks     int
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

func (r *reader) open(run *run) {
	r.run, r.data, r.row.subject, r.stack = run, run.data, graph.None, r.stack[:0]
	for _, c := range r.resolved {
		r.ids[c] = graph.None
	}
	r.resolved, r.ancestors, r.remembers = r.resolved[:0], emptied(r.ancestors), 0
	for direction := range r.nodeCursors {
		r.nodeCursors[direction].open = false
		for i := range cursorsPerDirection {
			r.predicateCursors[direction][i].open = false
		}
	}
}

// alive reports whether the run should go on. Every loop whose length the data decides asks it.
func (r *reader) alive() bool {
	if r.ticks++; r.ticks%ticksPerPoll == 0 {
		r.run.fail(r.run.ctx.Err())
	}
	return r.run.failure.Load() == nil
}

func (r *reader) mark() int { return len(r.stack) }

func (r *reader) release(mark int) { r.stack = r.stack[:mark] }

func (r *reader) id(c constant) graph.ID {
	if r.ids[c] == graph.None {
		r.ids[c], r.resolved = r.run.id(r.constants[c]), append(r.resolved, c)
	}
	return r.ids[c]
}

// borrow returns the term of an ID, valid until the next call with the same slot.
func (r *reader) borrow(slot int, id graph.ID) rdf.Term {
	if _, local := id.Local(); local {
		return r.run.term(id)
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
	if r.row.subject = subject; r.row.size == rowCapacity {
		r.row.subject = graph.None
	}
}

// neighbours returns the nodes one step from a node, sorted, on the stack.
func (r *reader) neighbours(node graph.ID, predicate constant, direction move) []graph.ID {
	return r.neighboursBy(node, r.id(predicate), int(predicate), direction)
}

// neighboursBy is neighbours for a predicate's ID, with any number that stays with the predicate.
func (r *reader) neighboursBy(node, predicate graph.ID, number int, direction move) []graph.ID {
	if _, absent := predicate.Local(); absent {
		return nil
	}
	if direction == forward && node == r.row.subject {
		return r.row.objectsOf(predicate)
	}
	return r.values(predicate, number, direction, node)
}

// values seeks a predicate and returns the far ends of its triples from a node or, for None, the
// near ends of all its triples, with repeats.
func (r *reader) values(predicate graph.ID, number int, direction move, node graph.ID) []graph.ID {
	c := &r.predicateCursors[direction-forward][number%cursorsPerDirection]
	mark := r.mark()
	if direction == forward {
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
func (r *reader) incident(node graph.ID, direction move) (predicates, ends []graph.ID) {
	if direction == forward && node == r.row.subject {
		return r.row.predicates[:r.row.size], r.row.objects[:r.row.size]
	}
	order, pattern := graph.SPO, graph.Quad{S: node}
	if direction == backward {
		order, pattern = graph.OSP, graph.Quad{O: node}
	}
	c := r.seek(&r.nodeCursors[direction-forward], order, pattern)
	mark, most := r.mark(), c.Bound()
	r.stack = append(r.stack, make([]graph.ID, 2*most)...)
	predicates, ends = r.stack[mark:mark+most], r.stack[mark+most:]
	columns := graph.Columns{P: predicates, O: ends}
	if direction == backward {
		columns = graph.Columns{P: predicates, S: ends}
	}
	n := c.Read(columns, most)
	return predicates[:n], ends[:n]
}

// hierarchy returns a class and its superclasses (forward) or its subclasses (backward).
func (r *reader) hierarchy(class graph.ID, direction move) []graph.ID {
	var classes orderedSet[graph.ID]
	classes.add(class)
	mark := r.mark()
	for i := 0; i < len(classes.members) && r.alive(); i++ {
		for _, next := range r.neighbours(classes.members[i], subClassOf, direction) {
			classes.add(next)
		}
		r.release(mark)
	}
	return classes.members
}

// superclasses returns a class and its superclasses, sorted.
func (r *reader) superclasses(class graph.ID) []graph.ID {
	classes, known := r.ancestors[class]
	if !known {
		classes = sortedSet(r.hierarchy(class, forward))
		if r.remembers += len(classes); r.remembers > ancestorsCapacity {
			r.ancestors, r.remembers = emptied(r.ancestors), len(classes)
		}
		r.ancestors[class] = classes
	}
	return classes
}

func (r *reader) isInstance(node, class graph.ID) bool {
	defer r.release(r.mark())
	for _, direct := range r.neighbours(node, rdfType, forward) {
		if direct == class || contains(r.superclasses(direct), class) {
			return true
		}
	}
	return false
}

// appendInstances appends the SHACL instances of a class, with repeats.
func (r *reader) appendInstances(instances []graph.ID, class graph.ID) []graph.ID {
	mark := r.mark()
	for _, subclass := range r.hierarchy(class, backward) {
		instances = append(instances, r.neighbours(subclass, rdfType, backward)...)
		r.release(mark)
	}
	return instances
}
