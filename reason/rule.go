package reason

import (
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A rule infers its heads for each solution of its body. RDFS, OWL and most SHACL rules compile to it.
type rule struct {
	// name is that of the specification's rule, or the kind of a SHACL rule, whose shape is then set.
	name  string
	shape rdf.Term

	// constants has a term for each slot, and the zero Term for a variable. A rule that was made from a
	// list has their IDs in start instead, and the triples of its axiom in given.
	constants []rdf.Term
	start     frame
	given     []graph.Quad

	heads []atom
	body  []*goal
	// opaque is set, in place of all the above but the names, if the body cannot be put as goals.
	opaque *opaqueRule

	method method
	// chain is the body's two goals x p y and y p z, if the method is byClosure.
	chain [2]*goal
	// target is set if the body starts with "focus rdf:type/rdfs:subClassOf* target".
	target rdf.Term
	// ofSchema marks a rule that infers axioms from axioms.
	ofSchema bool

	// stratum is the first in which the rule applies. What it reads negatively, it reads as the stratum
	// before left it. If settled is set, no later stratum changes that.
	stratum          int
	negates, settled bool
}

// A method says how a rule is applied to new triples.
type method uint8

const (
	byJoin method = iota
	byClosure
	byEquality
)

// A slot is the place of a variable or a constant in a frame.
type slot int32

// An atom is a triple pattern.
type atom [3]slot

// A frame holds the values of a rule's slots. None is a variable that has no value yet.
type frame []graph.ID

// noValue is the value of a variable whose expression was an error. No term has this ID.
const noValue graph.ID = math.MaxUint64

func (f frame) triple(a atom) graph.Quad { return graph.Quad{S: f[a[0]], P: f[a[1]], O: f[a[2]]} }

func (f frame) binds(slots []slot) bool {
	for _, s := range slots {
		if f[s] == graph.None {
			return false
		}
	}
	return true
}

// unify binds an atom's variables to a triple's terms, where those are not None. It returns the positions
// that it has bound as bits, for unbind, even if the triple does not match.
func (f frame) unify(a atom, t graph.Quad) (bound uint8, matches bool) {
	for i, id := range [...]graph.ID{t.S, t.P, t.O} {
		switch f[a[i]] {
		case id:
		case graph.None:
			f[a[i]], bound = id, bound|1<<i
		default:
			if id != graph.None {
				return bound, false
			}
		}
	}
	return bound, true
}

func (f frame) unbind(a atom, bound uint8) {
	for i, s := range a {
		if bound&(1<<i) != 0 {
			f[s] = graph.None
		}
	}
}

// A goal is one condition of a body.
type goal struct {
	kind goalKind
	atom atom
	// needs are the slots that test or value reads.
	needs []slot
	test  func(*solver, frame) bool
	value func(*solver, frame) graph.ID
	into  slot
	// mayFail is set if value can give noValue.
	mayFail bool
	// inner must have no solution. The slots in own occur nowhere else.
	inner []*goal
	own   []slot
}

type goalKind uint8

const (
	matchGoal  goalKind = iota // the atom is a triple
	reachGoal                  // zero or more steps of the atom's predicate lead from its subject to its object
	testGoal                   // test passes
	bindGoal                   // into has the value
	absentGoal                 // inner has no solution
)

func match(s, p, o slot) *goal { return &goal{kind: matchGoal, atom: atom{s, p, o}} }

func reach(s, p, o slot) *goal { return &goal{kind: reachGoal, atom: atom{s, p, o}} }

func differ(a, b slot) *goal {
	return &goal{kind: testGoal, needs: []slot{a, b}, test: func(_ *solver, f frame) bool { return f[a] != f[b] }}
}

func (g *goal) readsTriples() bool { return g.kind == matchGoal || g.kind == reachGoal }

func without(goals []*goal, dropped ...*goal) []*goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g *goal) bool { return slices.Contains(dropped, g) })
}

// variable adds a slot.
func (r *rule) variable() slot {
	r.constants = append(r.constants, rdf.Term{})
	return slot(len(r.constants) - 1)
}

// constant returns the slot of a term, which it adds if need be.
func (r *rule) constant(term rdf.Term) slot {
	if i := slices.Index(r.constants, term); i >= 0 {
		return slot(i)
	}
	r.constants = append(r.constants, term)
	return slot(len(r.constants) - 1)
}

func (r *rule) isVariable(s slot) bool { return r.constants[s].IsZero() }

// inUnion returns the pattern that looks for a triple in all graphs.
func inUnion(t graph.Quad) graph.Quad {
	t.G = graph.UnionGraph
	return t
}

func withoutGraph(q graph.Quad) graph.Quad {
	q.G = graph.DefaultGraph
	return q
}
