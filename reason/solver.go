package reason

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A solver finds the solutions of rules' bodies in one snapshot, for one goroutine. It joins by index,
// and at each step takes the goal that has the fewest matches for the values at hand.
type solver struct {
	*job
	ctx context.Context // the job's, with this goroutine's own task
	// terms is data, or a later snapshot. sizes gives the counts that order the joins.
	data, terms, sizes *graph.Snapshot
	// wants chooses the rules.
	wants func(*rule) bool
	// levels answers what rules read negatively. With ignoresNegation, only opaque rules ask it.
	levels          *levels
	ignoresNegation bool
	// inBulk says that the solver will meet very many triples.
	inBulk bool
	// under is the rule whose negated goals are being solved, if those must pass over later strata.
	under *rule

	// sameAs is None unless OWL is on.
	rdfType, subClassOf, sameAs graph.ID

	ids         map[rdf.Term]graph.ID
	frames      map[*rule]frame
	triggers    map[triggerKey][]*trigger
	reached     map[reachKey][]graph.ID
	reachedSize int
	lists       listCache
	expressions expressionCache

	// ticks counts the steps of work. Past a nonzero budget the job fails with errWidespread.
	ticks, budget int
}

// errWidespread says that a change reaches so far that inferring from scratch is the cheaper way.
var errWidespread = errors.New("the change affects most inferred triples")

const (
	// ticksPerPoll is the number of steps between looks at the context.
	ticksPerPoll = 1024
	// maxReachedIDs bounds the memory for what paths reach, which can be quadratic.
	maxReachedIDs = 1 << 20
)

func (j *job) newSolver(data, terms *graph.Snapshot, wants func(*rule) bool, below *levels) *solver {
	s := &solver{job: j, ctx: j.ctx, levels: below, ids: map[rdf.Term]graph.ID{}, frames: map[*rule]frame{}}
	s.open(data, terms, wants)
	return s
}

// open moves the solver to another snapshot, or to other rules.
func (s *solver) open(data, terms *graph.Snapshot, wants func(*rule) bool) {
	s.data, s.terms, s.sizes, s.wants = data, terms, data.Unfiltered(), wants
	s.triggers, s.reached, s.reachedSize = map[triggerKey][]*trigger{}, nil, 0
	s.lists, s.expressions = listCache{}, expressionCache{}
	s.rdfType, s.subClassOf = s.id(vocab.RDFType), s.id(vocab.RDFSSubClassOf)
	if s.model.OWL {
		s.sameAs = s.id(vocab.OWLSameAs)
	}
}

// forgetIDs must come before open if terms have been given IDs since the last.
func (s *solver) forgetIDs() {
	clear(s.ids)
	clear(s.frames)
}

// alive reports whether the work should go on. Every loop whose length the data decides asks it.
func (s *solver) alive() bool {
	if s.ticks++; s.ticks%ticksPerPoll == 0 {
		s.fail(schedule.Yield(s.ctx))
	}
	if s.ticks == s.budget {
		s.fail(errWidespread)
	}
	return !s.failed()
}

// id returns the ID of a constant, a local one if the snapshot lacks it.
func (s *solver) id(term rdf.Term) graph.ID {
	id, known := s.ids[term]
	if !known {
		id = s.idOfValue(term)
		s.ids[term] = id
	}
	return id
}

// idOfValue is id for a term that may be borrowed, and is unlikely to come again.
func (s *solver) idOfValue(term rdf.Term) graph.ID {
	if id, stored := s.terms.Lookup(term); stored {
		return id
	}
	return s.localID(term)
}

func (s *solver) term(id graph.ID) rdf.Term { return s.termIn(s.terms, id) }

// frameOf returns a rule's frame with just its constants. Whoever binds its variables must unbind them.
func (s *solver) frameOf(r *rule) frame {
	if r.start != nil {
		return r.start
	}
	f := s.frames[r]
	if f == nil {
		f = make(frame, len(r.constants))
		for i, term := range r.constants {
			if !term.IsZero() {
				f[i] = s.id(term)
			}
		}
		s.frames[r] = f
	}
	return f
}

func (s *solver) note(pattern graph.Quad) {
	if s.trace != nil {
		s.trace.Add(s.term(pattern.S), s.term(pattern.P), s.term(pattern.O))
	}
}

func (s *solver) has(t graph.Quad) bool {
	s.note(t)
	return s.data.Has(inUnion(t))
}

// matching yields the triples that match a pattern, in which None is a wildcard.
func (s *solver) matching(pattern graph.Quad) iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		for t := range s.data.Match(inUnion(pattern)) {
			if !s.alive() {
				return
			}
			if s.under != nil && !s.levels.holds(s.under.stratum-1, t) {
				continue
			}
			if !yield(t) {
				// This match has settled the matter, so the others do not count.
				s.note(t)
				return
			}
		}
		s.note(pattern)
	}
}

// neighbours returns the nodes that one step of a predicate leads to from a node, or backward from it.
func (s *solver) neighbours(node, predicate graph.ID, backward bool) (nodes []graph.ID) {
	if backward {
		for t := range s.matching(graph.Quad{P: predicate, O: node}) {
			nodes = append(nodes, t.S)
		}
		return nodes
	}
	for t := range s.matching(graph.Quad{S: node, P: predicate}) {
		nodes = append(nodes, t.O)
	}
	return nodes
}

type reachKey struct {
	node, predicate graph.ID
	backward        bool
	under           *rule
}

// reachable returns a node and all that steps of a predicate lead to from it, sorted.
func (s *solver) reachable(node, predicate graph.ID, backward bool) []graph.ID {
	key := reachKey{node, predicate, backward, s.under}
	if nodes, known := s.reached[key]; known {
		return nodes
	}
	nodes, seen := []graph.ID{node}, map[graph.ID]bool{node: true}
	for i := 0; i < len(nodes) && s.alive(); i++ {
		for _, next := range s.neighbours(nodes[i], predicate, backward) {
			if !seen[next] {
				nodes, seen[next] = append(nodes, next), true
			}
		}
	}
	slices.Sort(nodes)
	if s.reachedSize += len(nodes); s.reached == nil || s.reachedSize > maxReachedIDs {
		s.reached, s.reachedSize = map[reachKey][]graph.ID{}, len(nodes)
	}
	s.reached[key] = nodes
	return nodes
}

func (s *solver) reaches(t graph.Quad) bool {
	if t.S == t.O {
		return true
	}
	_, found := slices.BinarySearch(s.reachable(t.S, t.P, false), t.O)
	return found
}

// solve calls yield with the frame set to each solution of some goals of a rule, which it reorders. It
// returns false once yield has, and leaves the frame as it was.
func (s *solver) solve(r *rule, goals []*goal, f frame, yield func() bool) bool {
	if len(goals) == 0 {
		return yield()
	}
	if !s.alive() {
		return false
	}
	if len(goals) > 1 {
		i := s.choose(goals, f)
		goals[0], goals[i] = goals[i], goals[0]
	}
	g, rest := goals[0], goals[1:]
	switch g.kind {
	case matchGoal:
		return s.solveMatch(r, g.atom, rest, f, yield)
	case reachGoal:
		return s.solveReach(r, g.atom, rest, f, yield)
	case testGoal:
		return !g.test(s, f) || s.solve(r, rest, f, yield)
	case absentGoal:
		return !s.ignoresNegation && s.exists(r, g, f) || s.solve(r, rest, f, yield)
	default:
		value, earlier := g.value(s, f), f[g.into]
		if earlier != graph.None && earlier != value {
			return true
		}
		f[g.into] = value
		more := s.solve(r, rest, f, yield)
		f[g.into] = earlier
		return more
	}
}

func (s *solver) solveMatch(r *rule, a atom, rest []*goal, f frame, yield func() bool) bool {
	pattern := f.triple(a)
	if s.under == nil && f.binds(a[:]) {
		return !s.has(pattern) || s.solve(r, rest, f, yield)
	}
	for t := range s.matching(pattern) {
		bound, matches := f.unify(a, t)
		more := !matches || s.solve(r, rest, f, yield)
		f.unbind(a, bound)
		if !more {
			return false
		}
	}
	return true
}

func (s *solver) solveReach(r *rule, a atom, rest []*goal, f frame, yield func() bool) bool {
	t := f.triple(a)
	if f.binds(a[:]) {
		return !s.reaches(t) || s.solve(r, rest, f, yield)
	}
	from, far := t.S, a[2]
	if from == graph.None {
		from, far = t.O, a[0]
	}
	defer func() { f[far] = graph.None }()
	for _, f[far] = range s.reachable(from, t.P, t.S == graph.None) {
		if !s.solve(r, rest, f, yield) {
			return false
		}
	}
	return true
}

// exists reports whether the negated goals of a rule have a solution in the stratum below it.
func (s *solver) exists(r *rule, g *goal, f frame) bool {
	if s.levels.hidesFrom(r) {
		s.under = r
		defer func() { s.under = nil }()
	}
	return !s.solve(r, slices.Clone(g.inner), f, func() bool { return false })
}

// choose returns the goal to solve next: one that only tests, or else the one with the fewest matches.
// Negated goals come last, when all that they share with the others is bound.
func (s *solver) choose(goals []*goal, f frame) int {
	best, open := 0, 0
	for i, g := range goals {
		switch {
		case g.kind == absentGoal:
		case !g.readsTriples():
			if f.binds(g.needs) {
				return i
			}
		case f.binds(g.atom[:]):
			return i
		case g.canStart(f):
			best, open = i, open+1
		}
	}
	for i, least := 0, math.MaxInt; i < len(goals) && open > 1 && least > 1; i++ {
		if g := goals[i]; g.readsTriples() && g.canStart(f) {
			if n := s.estimate(g, f); n < least {
				best, least = i, n
			}
		}
	}
	return best
}

func (g *goal) canStart(f frame) bool {
	return g.kind == matchGoal || f[g.atom[0]] != graph.None || f[g.atom[2]] != graph.None
}

func (s *solver) estimate(g *goal, f frame) int {
	t := f.triple(g.atom)
	n := s.sizes.Estimate(inUnion(t))
	switch {
	case g.kind == matchGoal:
		return n
	case t.S != graph.None:
		return 1 + 4*n
	default: // Hierarchies fan out downwards.
		return 1 + 32*n
	}
}

// allows reports whether RDF has such a triple.
func allows(t graph.Quad) bool {
	return t.S.IsResource() && t.P.Kind() == rdf.KindIRI && t.O != graph.None && t.O != noValue
}

// conclude gives emit the heads of a solution.
func (s *solver) conclude(r *rule, f frame, emit func(graph.Quad)) {
	for _, head := range r.heads {
		if t := f.triple(head); allows(t) {
			emit(t)
		}
	}
}

// applyAll gives emit the heads of all the solutions of a rule that agree with a frame.
func (s *solver) applyAll(r *rule, f frame, emit func(graph.Quad)) {
	f = slices.Clone(f)
	s.solve(r, slices.Clone(r.body), f, func() bool {
		s.conclude(r, f, emit)
		return true
	})
}
