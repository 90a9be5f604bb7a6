package reason

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

// An explanation lists at most so many steps with their premises, and so many premises for each.
const maxSteps, maxPremises = 100, 50

// Explain says why a triple holds. It reads nothing but the snapshot, so a filtered one gives a proof from the
// triples that it shows, or none.
func (r *Reasoner) Explain(ctx context.Context, data *graph.Snapshot, triple rdf.Quad) (*report.Explanation, error) {
	p := r.newExplainer(ctx, data)
	e := &report.Explanation{Triple: report.TripleOf(triple), Status: report.Absent}
	switch t := (graph.Quad{S: p.id(triple.S), P: p.id(triple.P), O: p.id(triple.O)}); {
	case !p.has(t):
	case p.isGiven(t):
		e.Status = report.Asserted
	default:
		e.Status = report.Inferred
		e.Steps, e.Truncated = p.explain([]graph.Quad{t})
	}
	return e, p.err()
}

func (r *Reasoner) newExplainer(ctx context.Context, data *graph.Snapshot) *prover {
	j := r.program().newJob(ctx)
	p := j.newProver(data, data, upTo(j.strata), &levels{job: j, states: []*graph.Snapshot{data}})
	// Which proof is found must not depend on what a filter hides.
	p.steps, p.sizes = map[graph.Quad]step{}, data
	return p
}

// explain lists the steps of some triples, and then breadth first those of their premises.
func (p *prover) explain(triples []graph.Quad) (steps []report.Step, truncated bool) {
	queued := map[graph.Quad]bool{}
	for _, t := range triples {
		queued[t] = true
	}
	for i := 0; i < len(triples) && p.alive(); i++ {
		listed := report.Step{Triple: p.describe(triples[i])}
		if p.proves(triples[i]) {
			by := p.steps[triples[i]]
			premises := p.premisesOf(by)
			shown := premises[:min(len(premises), maxPremises)]
			if i >= maxSteps {
				shown, truncated = nil, true
			}
			listed.Rule, listed.Unless, listed.Omitted = by.rule.name, p.unless(by), len(premises)-len(shown)
			if by.rule.shape.IsIRI() {
				listed.Shape = by.rule.shape.Value()
			}
			for _, premise := range shown {
				listed.Premises = append(listed.Premises, p.describe(premise))
				if !queued[premise] && !p.isGiven(premise) {
					triples, queued[premise] = append(triples, premise), true
				}
			}
		}
		steps = append(steps, listed)
	}
	return steps, truncated
}

func (p *prover) describe(t graph.Quad) report.Triple {
	return report.TripleOf(rdf.Quad{S: p.term(t.S), P: p.term(t.P), O: p.term(t.O)})
}

// premisesOf returns the premises of a step without repeats, and each path as its triples.
func (p *prover) premisesOf(by step) (premises []graph.Quad) {
	for _, t := range by.premises {
		for t.G == pathGraph {
			path := p.steps[t].premises
			if t = path[len(path)-1]; len(path) > 1 {
				premises = append(premises, path[0])
			}
		}
		premises = append(premises, t)
	}
	seen := map[graph.Quad]bool{}
	return slices.DeleteFunc(premises, func(t graph.Quad) bool {
		defer func() { seen[t] = true }()
		return seen[t]
	})
}

func (p *prover) unless(by step) (groups [][]report.Triple) {
	for _, g := range by.rule.body {
		var patterns []report.Triple
		for _, inner := range g.inner {
			if inner.readsTriples() {
				patterns = append(patterns, p.describe(by.frame.triple(inner.atom)))
			}
		}
		if patterns != nil {
			groups = append(groups, patterns)
		}
	}
	return groups
}

// ParseTriple reads three terms as Turtle has them, with some prefixes. An IRI may also be bare, and a blank node keeps
// its label.
func ParseTriple(prefixes *rdf.Prefixes, subject, predicate, object string) (triple rdf.Quad, err error) {
	known := maps.Collect(vocab.Prefixes().All())
	maps.Insert(known, prefixes.All())
	terms := [...]*rdf.Term{&triple.S, &triple.P, &triple.O}
	for i, text := range [...]string{subject, predicate, object} {
		if *terms[i], err = parseTerm(known, strings.TrimSpace(text)); err != nil {
			return triple, fault.New(fault.InvalidArguments, "the %s %.200q is not an RDF term: write prefix:name with a known prefix, <IRI>, or a literal as in Turtle",
				[...]string{"subject", "predicate", "object"}[i], text)
		}
	}
	return triple, nil
}

func parseTerm(prefixes map[string]string, text string) (rdf.Term, error) {
	prefix, rest, _ := strings.Cut(text, ":")
	switch {
	case text == "a":
		return vocab.RDFType, nil
	case prefix == "_":
		return rdfio.ParseTerm(text)
	case (strings.HasPrefix(rest, "//") || prefix == "urn" && prefixes[prefix] == "") && rdf.IsValidIRI(text):
		return rdf.IRI(text), nil
	}
	var document strings.Builder
	for name, namespace := range prefixes {
		if strings.Contains(text, name+":") {
			document.WriteString("PREFIX " + name + ": " + rdf.IRI(namespace).String() + "\n")
		}
	}
	if namespace, known := prefixes[prefix]; known && strings.Contains(rest, "/") && rdf.IsValidIRI(namespace+rest) {
		return rdf.IRI(namespace + rest), nil // Turtle would want the slash escaped.
	}
	quads, err := rdfio.NewReader(strings.NewReader(document.String()+"<urn:s> <urn:p> "+text+"\n."), rdfio.Turtle, rdfio.Options{}).All()
	if err != nil || len(quads) != 1 || quads[0].O.IsBlank() {
		return rdf.Term{}, fault.New(fault.InvalidArguments, "not one term")
	}
	return quads[0].O, nil
}
