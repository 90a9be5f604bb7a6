package reason

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An entry is a way into a rule: a triple that matches the atom binds some slots, and the goals remain.
// The static ones are about the atom's predicate or class, and not about the triple's own nodes, so they are
// solved once for all such triples.
type entry struct {
	rule            *rule
	atom            atom
	static, dynamic []*goal
	// method is the rule's, if that method takes over from this entry.
	method method
	// inBulk, if set, is the same entry with more static goals, which pay only for very many triples.
	inBulk *entry
}

// A direction is a use of entries.
type direction uint8

const (
	// forward matches each premise. It leads from a new triple to all that follows with its help.
	forward direction = iota
	// initial matches one premise of each rule, which is enough when every triple is tried.
	initial
	// backward matches each head. It leads from a triple to its premises.
	backward
	// negated matches what rules read negatively. It leads to the solutions that a triple may block.
	negated
	directionCount
)

// An entryIndex finds the entries that a triple may match. The zero Term is a variable.
type entryIndex struct {
	byPredicate map[rdf.Term][]*entry
	// byClass has the atoms with rdf:type.
	byClass map[rdf.Term][]*entry
	// byTarget has the entries that apply only below a class, of which there can be thousands.
	byTarget map[rdf.Term][]*entry
}

type entryIndexes [directionCount]entryIndex

func indexEntries(rules []*rule) (x entryIndexes) {
	for d := range x {
		x[d] = entryIndex{map[rdf.Term][]*entry{}, map[rdf.Term][]*entry{}, map[rdf.Term][]*entry{}}
	}
	for _, r := range rules {
		x.add(r)
	}
	return x
}

func (x *entryIndexes) add(r *rule) {
	// A triple that is one step of a path lies between these two.
	from, to := r.variable(), r.variable()
	enter := func(g *goal, goals []*goal) *entry {
		if goals = without(goals, g); g.kind == matchGoal {
			return newEntry(r, g.atom, goals, true)
		}
		a := g.atom
		return newEntry(r, atom{from, a[1], to}, append(goals, reach(a[0], a[1], from), reach(to, a[1], a[2])), true)
	}
	first := r.initialGoal()
	for i, g := range r.body {
		if g.readsTriples() {
			e, targeted := enter(g, r.body), !r.target.IsZero() && i < 2
			if r.method == byEquality || slices.Contains(r.chain[:], g) {
				e.method = r.method
			}
			e.prepareForBulk()
			x[forward].add(e, targeted)
			if g == first {
				x[initial].add(e, targeted)
			}
		}
		for _, inner := range g.inner {
			if inner.readsTriples() {
				positive := slices.DeleteFunc(slices.Clone(r.body), func(g *goal) bool { return g.kind == absentGoal })
				x[negated].add(enter(inner, append(positive, g.inner...)), false)
			}
		}
	}
	for _, head := range r.heads {
		targeted := !r.target.IsZero() && head[0] == r.body[0].atom[0]
		x[backward].add(newEntry(r, head, slices.Concat(r.body, r.anchorsOf(head)), !targeted), targeted)
	}
}

// initialGoal returns the premise from which the rule is applied to a whole graph, or nil if it has none.
func (r *rule) initialGoal() *goal {
	if r.method == byClosure {
		return r.chain[0]
	}
	if i := slices.IndexFunc(r.body, func(g *goal) bool { return g.kind == matchGoal }); i >= 0 {
		return r.body[i]
	}
	return nil
}

func (x *entryIndex) add(e *entry, targeted bool) {
	switch constants := e.rule.constants; {
	case targeted:
		x.byTarget[e.rule.target] = append(x.byTarget[e.rule.target], e)
	case constants[e.atom[1]] == vocab.RDFType:
		x.byClass[constants[e.atom[2]]] = append(x.byClass[constants[e.atom[2]]], e)
	default:
		x.byPredicate[constants[e.atom[1]]] = append(x.byPredicate[constants[e.atom[1]]], e)
	}
}

// newEntry divides the goals. With byClass, the class of an rdf:type is known in advance, as the predicate is.
func newEntry(r *rule, a atom, goals []*goal, byClass bool) *entry {
	e := &entry{rule: r, atom: a, dynamic: goals}
	known, own := []slot{a[1]}, []slot{a[0], a[2]}
	if byClass && r.constants[a[1]] == vocab.RDFType {
		known, own = []slot{a[1], a[2]}, own[:1]
	}
	e.divide(known, own)
	return e
}

// prepareForBulk takes an entry that every triple matches. It makes static what other goals say about their own
// predicates, since few of those tend to be in use.
func (e *entry) prepareForBulk() {
	if len(e.static) > 0 || !e.rule.isVariable(e.atom[1]) {
		return
	}
	var predicates []slot
	for _, g := range e.dynamic {
		if g.kind == matchGoal && g.atom[1] != e.atom[0] && g.atom[1] != e.atom[2] {
			predicates = append(predicates, g.atom[1])
		}
	}
	wide := &entry{rule: e.rule, atom: e.atom, dynamic: slices.Clone(e.dynamic), method: e.method}
	wide.divide(predicates, []slot{e.atom[0], e.atom[2]})
	// A test, or a path from a variable that no goal has bound yet, could not start.
	cannotStart := func(g *goal) bool { return !g.readsTriples() || g.kind == reachGoal && !touches(wide.static, g) }
	if len(wide.static) > 0 && !slices.ContainsFunc(wide.static, cannotStart) {
		e.inBulk = wide
	}
}

// touches reports whether a triple pattern among some goals has an end of a path.
func touches(goals []*goal, path *goal) bool {
	return slices.ContainsFunc(goals, func(g *goal) bool {
		return g.kind == matchGoal && (slices.Contains(g.atom[:], path.atom[0]) || slices.Contains(g.atom[:], path.atom[2]))
	})
}

// divide makes static the goals that lead on from the known variables, and have none of the triple's own.
func (e *entry) divide(known, own []slot) {
	r := e.rule
	isKnown := func(s slot) bool { return r.isVariable(s) && slices.Contains(known, s) }
	isOwn := func(s slot) bool { return r.isVariable(s) && slices.Contains(own, s) }
	isStatic := func(g *goal) bool {
		if !g.readsTriples() {
			return g.kind == testGoal && !slices.ContainsFunc(g.needs, func(s slot) bool { return r.isVariable(s) && !isKnown(s) })
		}
		return !r.isVariable(g.atom[1]) && !slices.ContainsFunc(g.atom[:], isOwn) && r.constants[g.atom[1]] != vocab.OWLSameAs &&
			(isKnown(g.atom[0]) || isKnown(g.atom[2]) && statesAxioms(r.constants[g.atom[1]]))
	}
	for i := slices.IndexFunc(e.dynamic, isStatic); i >= 0; i = slices.IndexFunc(e.dynamic, isStatic) {
		g := e.dynamic[i]
		e.static, e.dynamic = append(e.static, g), slices.Delete(e.dynamic, i, i+1)
		if g.readsTriples() {
			known = append(known, g.atom[:]...)
		}
	}
}

// statesAxioms reports whether a predicate is one that links classes and properties to each other.
func statesAxioms(predicate rdf.Term) bool {
	return predicate == vocab.RDFFirst || predicate == vocab.RDFRest ||
		strings.HasPrefix(predicate.Value(), vocab.OWL) || strings.HasPrefix(predicate.Value(), vocab.RDFS)
}

// anchorsOf returns the other heads that lead to a head whose subject is computed, such as a blank node, as
// goals. They are inferred together with it, and nothing else leads back from that node to the body.
func (r *rule) anchorsOf(head atom) (anchors []*goal) {
	isComputed := func(s slot) bool {
		return slices.ContainsFunc(r.body, func(g *goal) bool { return g.kind == bindGoal && g.into == s })
	}
	isSubject := func(s slot) bool {
		return slices.ContainsFunc(r.body, func(g *goal) bool { return g.kind == matchGoal && g.atom[0] == s })
	}
	for node := head[0]; isComputed(node) && len(anchors) < len(r.heads); {
		i := slices.IndexFunc(r.heads, func(h atom) bool { return h[2] == node && h[0] != node })
		if i < 0 {
			return nil
		}
		node, anchors = r.heads[i][0], append(anchors, &goal{kind: matchGoal, atom: r.heads[i]})
		if isSubject(node) {
			return anchors
		}
	}
	return nil
}
