package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A translator turns a SHACL rule into rules with goals, one for each way through its alternatives. This file has
// targets, conditions, node expressions and paths, and translate_query.go has SPARQL.
type translator struct {
	// rule has the slots, which all the results share.
	*rule
	source ruleSource
	this   slot
	// names counts the calls that make a new name.
	names int
	// failed is set once something has no translation. The results then mean nothing.
	failed bool
}

// A branch is a conjunction of goals.
type branch struct {
	goals []*goal
	// scope has the variables of a query that the goals bind.
	scope algebra.VarSet
	// value holds the nodes of a node expression.
	value slot
}

// maxBranches bounds the rules that one SHACL rule becomes.
const maxBranches = 64

// translate reports whether a rule can be put as goals.
func translate(source ruleSource) (rules []*rule, ok bool) {
	t := &translator{rule: source.newRule(), source: source}
	t.this = t.variable()
	conditions := always()
	for _, condition := range source.Conditions {
		conditions = t.both(conditions, t.conformance(condition, t.this))
	}
	var bodies []body
	if source.Construct != nil {
		bodies = t.construct(source.Construct)
	} else {
		bodies = t.tripleRule()
	}
	for _, target := range source.shape.Targets {
		for _, start := range t.both(t.targeting(target), conditions) {
			for _, b := range bodies {
				rules = append(rules, t.assemble(target, start.goals, b))
			}
		}
	}
	for _, r := range rules {
		r.constants = slices.Clone(t.constants)
		r.recogniseClosure()
	}
	return rules, !t.failed && len(rules) <= maxBranches*len(source.shape.Targets)
}

// A body is a branch with what it concludes.
type body struct {
	goals []*goal
	heads []atom
}

func (t *translator) assemble(target shapes.Target, start []*goal, b body) *rule {
	r := t.source.newRule()
	r.heads, r.body = b.heads, slices.Concat(start, b.goals)
	switch end := slices.Index([]shapes.TargetKind{shapes.TargetSubjectsOf, shapes.TargetClass, shapes.TargetObjectsOf}, target.Kind); {
	case target.Kind == shapes.TargetClass:
		r.target = target.Term
	case end >= 0 && slices.ContainsFunc(b.goals, func(g *goal) bool {
		return g.kind == matchGoal && g.atom[1] == start[0].atom[1] && g.atom[end] == t.this
	}):
		r.body = r.body[1:] // The body implies the target.
	}
	if len(r.heads) == 1 {
		// "Unless it is there already" changes nothing.
		r.body = slices.DeleteFunc(r.body, func(g *goal) bool {
			return len(g.inner) == 1 && g.inner[0].kind == matchGoal && g.inner[0].atom == r.heads[0]
		})
		shortenOwnPath(r)
	}
	t.checkGoals(r.body, nil)
	return r
}

// shortenOwnPath makes "x p y, y p* z => x p z" the plain transitive rule, which has the same result.
func shortenOwnPath(r *rule) {
	head := r.heads[0]
	for i := 1; i < len(r.body); i++ {
		first, path := r.body[i-1], r.body[i]
		if first.kind != matchGoal || path.kind != reachGoal || first.atom != (atom{head[0], head[1], path.atom[0]}) || path.atom != (atom{path.atom[0], head[1], head[2]}) {
			continue
		}
		mentionsEnd := func(g *goal) bool {
			return g.kind != matchGoal && g.kind != reachGoal || slices.Contains(g.atom[:], path.atom[0]) || slices.Contains(g.atom[:], head[2])
		}
		if head[0] != head[2] && path.atom[0] != head[0] && path.atom[0] != head[2] && !slices.ContainsFunc(without(r.body, first, path), mentionsEnd) {
			r.body[i] = &goal{kind: matchGoal, atom: path.atom}
		}
	}
}

// checkGoals fails unless each path has an end that is known to be a node, and no triple is looked for with a
// computed value, which may be missing. The goals lie within others.
func (t *translator) checkGoals(goals, outer []*goal) {
	all := slices.Concat(goals, outer)
	isNode := func(s slot) bool {
		return !t.isVariable(s) || s == t.this && slices.ContainsFunc(all, func(g *goal) bool { return g.kind == bindGoal && g.into == s }) ||
			slices.ContainsFunc(all, func(g *goal) bool { return g.kind == matchGoal && (g.atom[0] == s || g.atom[2] == s) })
	}
	for _, g := range goals {
		isComputedForIt := func(other *goal) bool {
			return other != g && other.kind == bindGoal && other.mayFail &&
				(g.readsTriples() && slices.Contains(g.atom[:], other.into) || g.kind == bindGoal && g.into == other.into)
		}
		if g.kind == reachGoal && !isNode(g.atom[0]) && !isNode(g.atom[2]) || slices.ContainsFunc(all, isComputedForIt) {
			t.failed = true
		}
		if g.kind == absentGoal {
			t.checkGoals(g.inner, all)
		}
	}
}

func always() []branch { return []branch{{}} }

func all(goals ...*goal) []branch { return []branch{{goals: goals}} }

func (t *translator) fail() []branch {
	t.failed = true
	return nil
}

// both returns the conjunction of two sets of alternatives, with the value of the second.
func (t *translator) both(first, second []branch) (joined []branch) {
	if len(first)*len(second) > maxBranches {
		return t.fail()
	}
	for _, a := range first {
		for _, b := range second {
			joined = append(joined, branch{slices.Concat(a.goals, b.goals), a.scope.Union(b.scope), b.value})
		}
	}
	return joined
}

// none returns the goals that hold if none of some alternatives does. They alone have the slots from first on.
func (t *translator) none(alternatives []branch, first int) (goals []*goal) {
	var own []slot
	for s := slot(first); int(s) < len(t.constants); s++ {
		if t.isVariable(s) {
			own = append(own, s)
		}
	}
	for _, b := range alternatives {
		if slices.ContainsFunc(b.goals, func(g *goal) bool { return g.kind == absentGoal || g.kind == bindGoal }) {
			t.fail()
		}
		goals = append(goals, &goal{kind: absentGoal, inner: b.goals, own: own})
	}
	return goals
}

// equal returns the goal that gives a variable the value of a constant.
func (t *translator) equal(variable slot, term rdf.Term) *goal {
	constant := t.constant(term)
	return &goal{kind: bindGoal, into: variable, value: func(_ *solver, f frame) graph.ID { return f[constant] }}
}

func (t *translator) instanceOf(node slot, class rdf.Term) []branch {
	direct := t.variable()
	return all(match(node, t.constant(vocab.RDFType), direct), reach(direct, t.constant(vocab.RDFSSubClassOf), t.constant(class)))
}

func (t *translator) targeting(target shapes.Target) []branch {
	switch target.Kind {
	case shapes.TargetClass:
		return t.instanceOf(t.this, target.Term)
	case shapes.TargetSubjectsOf:
		return all(match(t.this, t.constant(target.Term), t.variable()))
	case shapes.TargetObjectsOf:
		return all(match(t.variable(), t.constant(target.Term), t.this))
	case shapes.TargetNode:
		return all(t.equal(t.this, target.Term))
	default:
		return t.selecting(target.Query)
	}
}

// conformance translates the shapes that only ask for some triples to be there, or not to be.
func (t *translator) conformance(s *shapes.Shape, node slot) []branch {
	if s.Cycle != 0 {
		return t.fail()
	}
	branches := always()
	for i := 0; i < len(s.Constraints) && !t.failed; i++ {
		if s.Path == nil {
			branches = t.both(branches, t.nodeConstraint(s.Constraints[i], node))
		} else {
			branches = t.both(branches, t.pathConstraint(s.Constraints[i], node, shacl.SPARQLPath(s.Path)))
		}
	}
	return branches
}

func (t *translator) nodeConstraint(k *shapes.Constraint, node slot) (branches []branch) {
	if len(t.constants) > shapes.MaxParts {
		return t.fail()
	}
	switch first := len(t.constants); k.Kind {
	case shapes.Class:
		return t.instanceOf(node, k.Parameter)
	case shapes.Not:
		return all(t.none(t.conformance(k.Shapes[0], node), first)...)
	case shapes.Or:
		for _, s := range k.Shapes {
			branches = append(branches, t.conformance(s, node)...)
		}
		return branches
	case shapes.And, shapes.Node, shapes.Property:
		t.variable() // Shapes that share their parts count towards the limit too.
		branches = always()
		for _, s := range k.Shapes {
			branches = t.both(branches, t.conformance(s, node))
		}
		return branches
	default:
		return t.fail()
	}
}

func (t *translator) pathConstraint(k *shapes.Constraint, node slot, path algebra.Path) []branch {
	switch first := len(t.constants); {
	case k.Kind == shapes.HasValue:
		return t.path(node, path, t.constant(k.Parameter))
	case k.Kind == shapes.MinCount && k.Count == 1:
		return t.path(node, path, t.variable())
	case k.Kind == shapes.MaxCount && k.Count == 0:
		return all(t.none(t.path(node, path, t.variable()), first)...)
	case k.Kind == shapes.QualifiedMinCount && k.Count == 1 && len(k.Siblings) == 0:
		value := t.variable()
		return t.both(t.path(node, path, value), t.conformance(k.Shapes[0], value))
	default:
		return t.fail()
	}
}

func (t *translator) path(from slot, p algebra.Path, to slot) (branches []branch) {
	switch p := p.(type) {
	case *algebra.Link:
		return all(match(from, t.constant(p.IRI), to))
	case *algebra.Inverse:
		return t.path(to, p.Path, from)
	case *algebra.Alternative:
		for _, alternative := range p.Paths {
			branches = append(branches, t.path(from, alternative, to)...)
		}
		return branches
	case *algebra.Sequence:
		branches = always()
		for _, step := range p.Steps[:len(p.Steps)-1] {
			next := t.variable()
			branches, from = t.both(branches, t.path(from, step, next)), next
		}
		return t.both(branches, t.path(from, p.Steps[len(p.Steps)-1], to))
	case *algebra.OneOrMore:
		next := t.variable()
		return t.both(t.path(from, p.Path, next), t.closure(next, p.Path, to))
	case *algebra.ZeroOrMore:
		return t.closure(from, p.Path, to)
	default:
		return t.fail()
	}
}

func (t *translator) closure(from slot, step algebra.Path, to slot) []branch {
	switch step := step.(type) {
	case *algebra.Link:
		return all(reach(from, t.constant(step.IRI), to))
	case *algebra.Inverse:
		return t.closure(to, step.Path, from)
	default:
		return t.fail()
	}
}

func (t *translator) tripleRule() (bodies []body) {
	for _, s := range t.nodes(t.source.Triple[0]) {
		for _, p := range t.nodes(t.source.Triple[1]) {
			for _, o := range t.nodes(t.source.Triple[2]) {
				if bodies = append(bodies, body{slices.Concat(s.goals, p.goals, o.goals), []atom{{s.value, p.value, o.value}}}); len(bodies) > maxBranches {
					t.fail()
					return nil
				}
			}
		}
	}
	return bodies
}

func (t *translator) nodes(e *shapes.Expression) (branches []branch) {
	switch e.Kind {
	case shapes.FocusExpression:
		return []branch{{value: t.this}}
	case shapes.ConstantExpression:
		return []branch{{value: t.constant(e.Term)}}
	case shapes.UnionExpression:
		for _, operand := range e.Operands {
			branches = append(branches, t.nodes(operand)...)
		}
		return branches
	case shapes.PathExpression, shapes.FilterExpression:
		for _, input := range t.nodes(e.Operands[0]) {
			value := input.value
			var further []branch
			if e.Kind == shapes.PathExpression {
				value = t.variable()
				further = t.path(input.value, shacl.SPARQLPath(e.Path), value)
			} else {
				further = t.conformance(e.Shape, value)
			}
			branches = append(branches, t.both(t.both([]branch{input}, further), []branch{{value: value}})...)
		}
		return branches
	default:
		return t.fail()
	}
}
