package reason

import (
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// An opaqueRule is a SHACL rule that goals cannot express, as it has an aggregate, an OPTIONAL or the like. The
// validator's code and the query engine evaluate it for one focus node at a time. The walk that finds what a change
// means for validation finds the focus nodes that a triple can bear on, or come from.
type opaqueRule struct {
	ruleSource
	*footprint
	roots      *shacl.RootSet
	conditions []*shacl.Shape
	triple     [3]*shacl.Expression
	// where selects the solutions of a SPARQL rule, whose template is filled here.
	where   *shacl.Query
	columns []algebra.Var
}

func newOpaqueRule(p *shacl.Program, source ruleSource) *opaqueRule {
	r := &opaqueRule{ruleSource: source, footprint: footprintOfSource(source.shape, source.Rule), conditions: p.ShapesFor(source.Conditions)}
	r.roots = shacl.NewRootSet(p, []*shacl.Shape{p.Shapes[source.shape.Index]}, r.addReads)
	if source.Construct == nil {
		for i, e := range source.Triple {
			r.triple[i] = p.Expression(e)
		}
		return r
	}
	for _, t := range source.Construct.Parsed.Template {
		p.Constant(t.P.Term)
	}
	selecting := *source.Construct.Parsed
	r.columns = solutionVars(&selecting)
	selecting.Form, selecting.Template, selecting.Projection = algebra.Select, nil, r.columns
	selecting.Pattern = &algebra.Project{Input: selecting.Pattern, Vars: r.columns}
	r.where = p.Query(source.Construct, &selecting, shapes.This)
	return r
}

func (r *opaqueRule) addReads(a *shacl.ReadAutomaton, root nfa.State, _ *shacl.Shape) {
	for _, condition := range r.conditions {
		a.AddCheck(root, condition)
	}
	if r.where == nil {
		a.AddTripleRule(root, r.triple)
	} else {
		a.AddConstruct(root, r.Construct)
	}
}

// infer returns what the rule concludes for the nodes of a job, perhaps with the evaluation's local IDs.
func (r *opaqueRule) infer(c *shacl.Checker, j shacl.Job) (inferred []graph.Quad) {
	for _, node := range j.Nodes {
		switch {
		case !c.Alive() || !c.ConformsToAll(r.conditions, node):
		case r.where != nil:
			inferred = r.appendConstructed(inferred, c, node)
		default:
			inferred = r.appendProduct(inferred, c, node)
		}
	}
	return inferred
}

func (r *opaqueRule) appendProduct(inferred []graph.Quad, c *shacl.Checker, focus graph.ID) []graph.Quad {
	predicates, objects := c.Evaluate(r.triple[1], focus), c.Evaluate(r.triple[2], focus)
	for _, s := range c.Evaluate(r.triple[0], focus) {
		for i := 0; i < len(predicates) && c.Alive(); i++ {
			for _, o := range objects {
				inferred = append(inferred, graph.Quad{S: s, P: predicates[i], O: o})
			}
		}
	}
	return inferred
}

func (r *opaqueRule) appendConstructed(inferred []graph.Quad, c *shacl.Checker, focus graph.ID) []graph.Quad {
	parsed, this := r.Construct.Parsed, c.Eval.Term(focus)
	solution := instantiation{source: r.ruleSource, this: this, values: make([]rdf.Term, len(parsed.Vars))}
	for row := range c.Eval.Rows(r.roots.Shapes[0], c.Answer(r.where, this)) {
		for i, v := range r.columns {
			solution.values[v] = row[i]
		}
		for _, preBound := range r.where.Bindings(this) {
			if v, used := parsed.Vars.Lookup(preBound.Name); used {
				solution.values[v] = preBound.Value
			}
		}
		for i := range parsed.Template {
			if s, p, o, complete := solution.triple(&parsed.Template[i]); complete {
				inferred = append(inferred, graph.Quad{S: c.Eval.ID(s), P: c.Eval.ID(p), O: c.Eval.ID(o)})
			}
		}
	}
	return inferred
}

func (s *solver) mayWrite(r *rule, t graph.Quad) bool {
	return slices.ContainsFunc(r.opaque.writes, func(written signature) bool {
		return (written.predicate.IsZero() || s.id(written.predicate) == t.P) && (written.class.IsZero() || s.id(written.class) == t.O)
	})
}

// applyOpaqueRules is applyOpaque for each opaque rule that the solver wants.
func (s *solver) applyOpaqueRules(older *graph.Snapshot, changed iter.Seq[graph.Quad], emit func(graph.Quad)) {
	for _, r := range s.opaque {
		if s.wants(r) {
			s.applyOpaque(r, older, changed, emit)
		}
	}
}

// applyOpaque applies a rule to the focus nodes that some triples can bear on, or with nil to all. Those are
// triples by which older, which may be the solver's own snapshot, differs from the latest.
func (s *solver) applyOpaque(r *rule, older *graph.Snapshot, changed iter.Seq[graph.Quad], emit func(graph.Quad)) {
	before, after := s.shapes.BeginChange(s.ctx, older, s.terms)
	defer s.end(before)
	defer s.end(after)
	s.trace.Follow(before, after)
	through, other := after, before
	if s.data != s.terms {
		through, other = before, after
	}
	affected := shacl.Everything(r.opaque.roots)
	if changed != nil {
		affected = r.opaque.roots.Affected(through, other, changed, nil)
		// What a rule read in one snapshot, it may have reached by a route that only the other has.
		if older != s.terms {
			affected.Join(r.opaque.roots.Affected(other, through, changed, nil))
		}
	}
	s.applyAt(r, affected, through, emit)
}

// applyOpaqueFor applies a rule to the focus nodes that may give one of some triples.
func (s *solver) applyOpaqueFor(r *rule, wanted []graph.Quad, emit func(graph.Quad)) {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(t graph.Quad) bool { return !s.mayWrite(r, t) })
	if len(wanted) > 0 {
		e := s.begin(s.data)
		defer s.end(e)
		s.applyAt(r, r.opaque.roots.Affected(e, e, nil, wanted), e, emit)
	}
}

func (s *solver) begin(data *graph.Snapshot) *shacl.Evaluation {
	e := s.shapes.Begin(s.ctx, data)
	if s.trace != nil {
		latest := s.shapes.Begin(s.ctx, s.terms)
		defer latest.End()
		s.trace.Follow(e, latest)
	}
	return e
}

func (s *solver) end(e *shacl.Evaluation) {
	s.fail(e.Err())
	e.End()
}

// nodesAtOnce bounds the focus nodes whose conclusions are held together.
const nodesAtOnce = 1 << 15

func (s *solver) applyAt(r *rule, affected *shacl.Affected, e *shacl.Evaluation, emit func(graph.Quad)) {
	if affected.IsEmpty() {
		return
	}
	size := nodesAtOnce
	if view := s.viewFor(r, nil); view != s.data {
		e = s.begin(view)
		defer s.end(e)
		if !s.levels.exact {
			size = 1 // A prover is for one goroutine.
		}
	}
	for _, j := range affected.Jobs(e) {
		for nodes := range slices.Chunk(j.Nodes, size) {
			s.emitFrom(e, shacl.Gather(e, []shacl.Job{{Shape: j.Shape, Nodes: nodes}}, r.opaque.infer), emit)
		}
	}
}

func (s *solver) emitFrom(e *shacl.Evaluation, triples []graph.Quad, emit func(graph.Quad)) {
	own := func(id graph.ID) graph.ID {
		if isLocal(id) {
			return s.idOfValue(e.Term(id))
		}
		return id
	}
	s.fail(e.Err())
	for i := 0; i < len(triples) && s.alive(); i++ {
		if t := (graph.Quad{S: own(triples[i].S), P: own(triples[i].P), O: own(triples[i].O)}); allows(t) {
			emit(t)
		}
	}
}

// viewFor returns the snapshot as a rule sees it: the predicates that it reads negatively are as the stratum below
// left them. Unless shows is nil, it decides on the other inferred triples, and is told of the rest that are shown.
func (s *solver) viewFor(r *rule, shows func(t graph.Quad, decided bool) bool) *graph.Snapshot {
	hides := s.levels.hidesFrom(r) && (!s.levels.exact || !s.levels.states[r.stratum-1].Is(s.data))
	if !hides && shows == nil {
		return s.data
	}
	negated := map[graph.ID]bool{}
	for read, negative := range r.opaque.reads {
		if negative && read.predicate.IsZero() {
			negated[graph.None] = true
		} else if negative {
			negated[s.id(read.predicate)] = true
		}
	}
	inferred := s.id(rdf.IRI(Graph))
	return s.data.Filtered(graph.FilterFunc(func(q graph.Quad) bool {
		t, isNegated := withoutGraph(q), negated[q.P] || negated[graph.None]
		if q.G == inferred && isNegated && hides && !s.levels.holds(r.stratum-1, t) {
			return false
		}
		return shows == nil || shows(t, q.G != inferred || isNegated)
	}))
}

// An application is that of an opaque rule to a focus node. A prover evaluates it on the triples that it has proved.
// Those that the rule asks for in vain become goals, and it is evaluated again when one of them is proved.
type application struct {
	rule  *rule
	focus graph.ID
}

type applicationState struct {
	application
	queued bool
}

func (p *prover) expandOpaque(t graph.Quad) {
	for _, r := range p.opaque {
		if !p.wants(r) || !p.mayWrite(r, t) {
			continue
		}
		e, view := p.begin(p.data), p.begin(p.viewFor(r, nil))
		for _, j := range r.opaque.roots.Affected(e, e, nil, []graph.Quad{t}).Jobs(view) {
			for _, focus := range j.Nodes {
				if isLocal(focus) {
					focus = p.idOfValue(view.Term(focus))
				}
				p.addApplication(application{r, focus})
			}
		}
		p.end(e)
		p.end(view)
	}
}

func (p *prover) addApplication(a application) {
	if p.applications == nil {
		p.applications = map[application]*applicationState{}
	}
	if p.applications[a] == nil {
		p.applications[a] = &applicationState{application: a}
		p.schedule(p.applications[a])
	}
}

func (p *prover) schedule(a *applicationState) {
	if !a.queued {
		a.queued, p.queue = true, append(p.queue, searchTask{application: a})
	}
}

func (p *prover) apply(a *applicationState) {
	var read, missing []graph.Quad
	e := p.begin(p.viewFor(a.rule, func(t graph.Quad, decided bool) bool {
		verdict, known := p.verdicts[t]
		switch {
		case decided || verdict:
			read = append(read, t)
		case !known:
			missing = append(missing, t)
		}
		return decided || verdict
	}))
	defer p.end(e)
	focus := a.focus
	if isLocal(focus) {
		focus = e.ID(p.term(focus))
	}
	var concluded []graph.Quad
	for _, j := range shacl.EveryShapeAt([]graph.ID{focus}, a.rule.opaque.roots, e).Jobs(e) {
		concluded = append(concluded, a.rule.opaque.infer(e.Main, j)...)
	}
	a.queued = false
	for _, t := range distinct(missing) {
		g := p.openGoal(t)
		g.watchers = append(g.watchers, a)
	}
	by := step{rule: a.rule, premises: distinct(read)}
	p.emitFrom(e, concluded, func(t graph.Quad) { p.markProved(t, by) })
}
