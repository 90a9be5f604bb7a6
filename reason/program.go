package reason

import (
	"runtime"
	"slices"

	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// A program is all the rules of a model, compiled. It speaks of terms, and belongs to no snapshot.
type program struct {
	model *shapes.Model
	// rules have goals, and opaque rules have none.
	rules, opaque []*rule
	entries       entryIndexes
	// shapes evaluates the opaque rules, if there are any.
	shapes *shacl.Program

	strata int
	// settled is set if every rule is, so that the stratum of a triple never matters.
	settled bool
	// computes is set if a rule can make new terms, and volatile if it can give another answer each time.
	computes, volatile bool
	makesNames         bool
	// predicates has those that the rules read or write, and the zero Term for any.
	predicates map[rdf.Term]bool

	tuning
}

// tuning has the choices of method that change no result. Tests vary them.
type tuning struct {
	// leastBudget is the steps that maintenance may take however small the graph.
	leastBudget   int
	fewNeighbours int
	// maxDerived bounds the conclusions that a worker holds uncompressed, and maxMaintained the quads of a change that
	// is maintained. Inference from scratch holds no more than that, and so takes larger changes.
	maxDerived, maxMaintained int
	// firstMergedSearch is the steps of proof after which an Entailment first looks for what owl:sameAs has merged.
	firstMergedSearch int
	// allOpaque compiles no SHACL rule to goals.
	allOpaque bool
}

func defaultTuning() tuning {
	// Each quad may take a few hundred bytes while it is worked on, and one inference only a part of the memory.
	quads := int(memory.Available() >> 10)
	return tuning{
		leastBudget: 1 << 20, fewNeighbours: fewNeighbours, firstMergedSearch: 1 << 12,
		maxDerived: min(quads/runtime.GOMAXPROCS(0)+1, 1<<20), maxMaintained: quads,
	}
}

func newProgram(model *shapes.Model, choices tuning) *program {
	p := &program{model: model, tuning: choices, rules: axiomRules(model.RDFS, model.OWL)}
	p.predicates = map[rdf.Term]bool{{}: len(p.rules) > 0}
	var units []*unit
	for _, shape := range model.Shapes {
		for position, source := range shape.Rules {
			units = append(units, p.addRule(ruleSource{source, shape, position}))
		}
	}
	p.strata, p.settled = stratify(model, units), true
	for _, u := range units {
		for _, r := range u.rules {
			r.stratum, r.negates, r.settled = u.stratum, u.negates(rdf.Term{}), u.settled
		}
		p.settled, p.volatile = p.settled && u.settled, p.volatile || u.volatile
		for read := range u.reads {
			p.predicates[read.predicate] = true
		}
		for _, written := range u.writes {
			p.predicates[written.predicate] = true
		}
	}
	p.entries = indexEntries(p.rules)
	return p
}

// A ruleSource is a SHACL rule with its place in the model.
type ruleSource struct {
	*shapes.Rule
	shape    *shapes.Shape
	position int // among the shape's rules
}

func (s ruleSource) newRule() *rule {
	if s.Construct != nil {
		return &rule{name: "sh:SPARQLRule", shape: s.shape.Node}
	}
	return &rule{name: "sh:TripleRule", shape: s.shape.Node}
}

func (p *program) addRule(source ruleSource) *unit {
	if rules, translated := translate(source); translated && !p.allOpaque {
		p.rules = append(p.rules, rules...)
		p.makesNames = p.makesNames || source.Construct != nil && shacl.IsVolatile(source.Construct)
		for _, r := range rules {
			p.computes = p.computes || slices.ContainsFunc(r.body, func(g *goal) bool { return g.kind == bindGoal })
		}
		return &unit{footprint: footprintOfGoals(rules), order: source.Order, rules: rules}
	}
	if p.shapes == nil {
		p.shapes = shacl.NewProgram(p.model)
	}
	r := source.newRule()
	r.opaque = newOpaqueRule(p.shapes, source)
	p.opaque, p.computes = append(p.opaque, r), true
	return &unit{footprint: r.opaque.footprint, order: source.Order, rules: []*rule{r}}
}

func (p *program) mentions(predicate rdf.Term) bool {
	return p.predicates[predicate] || p.predicates[rdf.Term{}]
}

func (p *program) name(term rdf.Term) string {
	if term.IsBlank() {
		return "a blank node"
	}
	return p.model.Prefixes.Format(term)
}
