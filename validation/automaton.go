package validation

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// An automaton describes every read that the checks of some shapes can make, by the route from the
// focus node to the read. Path steps are edges, closures are loops, and a reference to a shape is
// an empty edge whatever its polarity.
//
// It makes incremental validation sound. If a node's outcome differs between two graphs, then some
// read of its check is the first to differ, and the route to that read exists in both. So walking
// back from each changed triple, in either graph, reaches the node.
type automaton struct {
	nfa
	numbers map[rdf.Term]constant // of the program
	roots   map[state]*shape
	entries map[*shape]state // where a shape's focus node is
	pending []*shape         // the shapes with an entry whose reads are yet to be added

	// reads and writes are the places where triples are read, and where rules infer them.
	reads, writes sites
	// classTests are where nodes are tested for a class. The test is one read, so that a change of
	// type concerns only the classes above that type.
	classTests map[rdf.Term]*frontier

	incoming [][]edge    // by state
	single   []*frontier // by state
}

// sites finds the states at which a triple's subject or object would be, by direction and then by
// predicate. The zero Term is any predicate.
type sites [2]map[rdf.Term]*frontier

func newSites() sites { return sites{{}, {}} }

func (s sites) add(at state, direction move, predicate rdf.Term) {
	addState(s[direction-forward], predicate, at)
}

func addState(index map[rdf.Term]*frontier, key rdf.Term, at state) {
	if index[key] == nil {
		index[key] = new(frontier)
	}
	index[key].states = append(index[key].states, at)
}

func newAutomaton(p *program, roots []*shape, addReads func(*automaton, state, *shape)) *automaton {
	a := &automaton{
		numbers: p.numbers, roots: map[state]*shape{}, entries: map[*shape]state{},
		reads: newSites(), writes: newSites(), classTests: map[rdf.Term]*frontier{},
	}
	for _, s := range roots {
		root := a.newState()
		a.roots[root] = s
		a.addTargets(root, s)
		addReads(a, root, s)
	}
	for ; len(a.pending) > 0; a.pending = a.pending[1:] {
		a.addConstraints(a.pending[0])
	}
	a.incoming, a.single = make([][]edge, a.states), make([]*frontier, a.states)
	for at := range a.single {
		a.single[at] = &frontier{states: []state{state(at)}}
	}
	for _, e := range a.edges {
		a.incoming[e.to] = append(a.incoming[e.to], e)
		if e.move == forward || e.move == backward {
			a.reads.add(e.from, e.move, e.predicate)
		}
	}
	return a
}

func (a *automaton) addTargets(root state, s *shape) {
	for i, source := range s.Targets {
		switch t := s.targets[i]; t.kind {
		case shapes.TargetClass:
			addState(a.classTests, source.Term, root)
		case shapes.TargetSubjectsOf, shapes.TargetObjectsOf:
			a.step(root, t.direction(), source.Term)
		case shapes.TargetSPARQL:
			if t.query.one != nil {
				a.addQuery(root, source.Query, map[string]state{shapes.This: root})
			} else {
				a.addQuery(root, source.Query, nil)
			}
		case shapes.TargetNode:
		}
	}
}

// addCheck adds the check of the nodes in a state against a shape.
func (a *automaton) addCheck(at state, s *shape) {
	entry, known := a.entries[s]
	if !known {
		entry = a.newState()
		a.entries[s], a.pending = entry, append(a.pending, s)
	}
	a.link(at, entry)
}

func (a *automaton) addConstraints(s *shape) {
	focus := a.entries[s]
	values := focus
	if s.path != nil {
		values = a.addPath(focus, s.path.source, forward)
	}
	for _, k := range s.constraints {
		switch k.Kind {
		case shapes.Class:
			addState(a.classTests, k.Parameter, values)
		case shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
			a.step(focus, forward, k.Parameter)
		case shapes.Closed:
			a.step(values, forward, rdf.Term{})
		case shapes.SPARQL:
			preBound := map[string]state{shapes.This: focus}
			if len(k.query.varying) > 1 {
				preBound[shapes.Value] = values
			}
			a.addQuery(focus, k.Query, preBound)
		default:
		}
		for _, referred := range slices.Concat(k.shapes, k.siblings) {
			a.addCheck(values, referred)
		}
	}
}
