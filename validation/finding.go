package validation

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// A finding is a result, with what it takes to tell whether a change has made it worse.
type finding struct {
	report.Result
	root origin
	// identity is what the result is about: its shape, constraint, focus node, path and value.
	identity report.Key
	// offenders are the values of which there are too many, and shortfall is how many are missing.
	offenders []graph.ID
	shortfall int
	explanation
}

// An origin is the target whose check gave a finding.
type origin struct {
	shape *shape
	node  rdf.Term
}

// The causes of one result are bounded in depth, and in number at each depth.
const (
	causeDepth  = 3
	causeBudget = 12
)

// findings explains the failures of one target.
//
// A key covers the target as well as the result, because nested property shapes can report the
// same thing for two targets, and either may go without the other. Results that are still alike,
// such as two solutions of a query, are numbered.
func (c *checker) findings(root pair, failures []failure) []*finding {
	from := origin{root.shape, c.run.term(root.node)}
	findings := make([]*finding, len(failures))
	for i := range failures {
		if !c.alive() {
			return nil
		}
		findings[i] = c.explain(&failures[i], causeDepth, causeBudget)
	}
	sortFindings(findings)
	occurrence := 0
	for i, f := range findings {
		if occurrence++; i == 0 || f.identity != findings[i-1].identity {
			occurrence = 0
		}
		f.root = from
		f.Key = digest(binary.AppendUvarint(f.identity[:], uint64(occurrence)), from.shape.Node, from.node)
	}
	return findings
}

func sortFindings(findings []*finding) {
	slices.SortFunc(findings, func(a, b *finding) int {
		return cmp.Or(slices.Compare(a.identity[:], b.identity[:]), cmp.Compare(a.Message, b.Message))
	})
}

func digest(start []byte, terms ...rdf.Term) report.Key {
	text := append(make([]byte, 0, 1024), start...)
	for _, t := range terms {
		text = sized.Append(text, t.Key())
	}
	sum := sha256.Sum256(text)
	return report.Key(sum[:len(report.Key{})])
}

func (c *checker) explain(f *failure, depth, budget int) *finding {
	s, k := f.shape, f.constraint
	found := &finding{Result: report.Result{
		Group: report.Group{Severity: s.Severity, Shape: s.Node, Owner: s.Owner, Component: k.Component, Path: s.Path},
		Focus: c.run.term(f.node),
		Value: c.run.term(f.value),
	}}
	detail := c.run.term(f.other)
	switch k.Kind {
	case shapes.Closed:
		found.Path = &shapes.Path{IRI: detail.Value()}
	case shapes.MinCount, shapes.QualifiedMinCount:
		found.shortfall = k.Count - len(f.counted)
	case shapes.MaxCount, shapes.QualifiedMaxCount:
		found.offenders = f.counted
	case shapes.UniqueLang:
		found.offenders, detail = f.counted, rdf.String(c.borrow(0, f.counted[0]).Language())
	case shapes.Node, shapes.And, shapes.Or, shapes.Xone:
		found.explanation = c.causesOf(question{k, f.value, depth, budget})
		found.Causes = resultsOf(found.causes)
	case shapes.SPARQL:
		if path := lookup(f.solution, "path"); path.IsIRI() {
			found.Path, detail = &shapes.Path{IRI: path.Value()}, path
		}
		if k.Component == vocab.SHSPARQLConstraintComponent {
			found.Constraint = k.Parameter
		}
	default:
	}
	found.Message, found.Messages = c.messages(f, detail)
	found.identity = digest(nil, s.Node, k.Component, k.Parameter, found.Focus, found.Value, detail)
	return found
}

// A question asks why a value does not conform to the shapes that a constraint refers to.
type question struct {
	constraint    *constraint
	value         graph.ID
	depth, budget int
}

type explanation struct {
	causes []*finding
	// partial is set if there are more causes than are listed.
	partial bool
}

func (c *checker) causesOf(q question) explanation {
	if q.constraint.Kind == shapes.Xone && c.countConforming(q.constraint.shapes, q.value, 1) > 0 {
		return explanation{}
	}
	if known, found := c.explanations[q]; found {
		return known
	}
	if q.depth == 0 {
		return explanation{partial: true}
	}
	mark := len(c.failures)
	for _, s := range q.constraint.shapes {
		c.collect(pair{s, q.value})
	}
	failures := c.failures[mark:]
	e := explanation{causes: make([]*finding, min(len(failures), q.budget)), partial: len(failures) > q.budget}
	for i := range e.causes {
		e.causes[i] = c.explain(&failures[i], q.depth-1, q.budget/len(e.causes))
	}
	c.failures, c.explanations[q] = c.failures[:mark], e
	return e
}

// worseThan reports whether a finding has an offence that an earlier one of the same identity did
// not have.
func (f *finding) worseThan(earlier *finding) bool {
	if f.shortfall > earlier.shortfall || slices.ContainsFunc(f.offenders, func(id graph.ID) bool { return !contains(earlier.offenders, id) }) {
		return true
	}
	// A new cause under sh:or or sh:xone may be a step towards one of the alternatives.
	if f.Component != vocab.SHNodeConstraintComponent && f.Component != vocab.SHAndConstraintComponent {
		return false
	}
	return slices.ContainsFunc(f.causes, func(cause *finding) bool {
		i := slices.IndexFunc(earlier.causes, func(old *finding) bool { return old.identity == cause.identity })
		return i < 0 && !earlier.partial || i >= 0 && cause.worseThan(earlier.causes[i])
	})
}

func resultsOf(findings []*finding) []report.Result {
	if len(findings) == 0 {
		return nil
	}
	results := make([]report.Result, len(findings))
	for i, f := range findings {
		results[i] = f.Result
	}
	return results
}
