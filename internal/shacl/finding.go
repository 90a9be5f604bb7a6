package shacl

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

// A Finding is a result, with what it takes to tell whether a change has made it worse.
type Finding struct {
	report.Result
	Origin Origin
	// identity is what the result is about: its shape, constraint, focus node, path and value.
	identity report.Key
	// offenders are the values of which there are too many, and shortfall is how many are missing.
	offenders []graph.ID
	shortfall int
	// focus is the focus node. Only it can be an offender that the snapshot lacks, and so have another ID in the next.
	focus graph.ID
	explanation
}

// An Origin is the target whose check gave a finding.
type Origin struct {
	Shape *Shape
	Node  rdf.Term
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
func (c *Checker) findings(root pair, failures []failure) []*Finding {
	from := Origin{root.shape, c.Eval.Term(root.node)}
	findings := make([]*Finding, len(failures))
	for i := range failures {
		if !c.Alive() {
			return nil
		}
		findings[i] = c.explain(&failures[i], causeDepth, causeBudget)
	}
	sortFindings(findings)
	occurrence := 0
	for i, f := range findings {
		occurrence++
		if i == 0 || f.identity != findings[i-1].identity {
			occurrence = 0
		}
		f.Origin = from
		f.Key = Digest(binary.AppendUvarint(f.identity[:], uint64(occurrence)), from.Shape.Node, from.Node)
	}
	return findings
}

func sortFindings(findings []*Finding) {
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(slices.Compare(a.identity[:], b.identity[:]), cmp.Compare(a.Message, b.Message))
	})
}

// Digest hashes some bytes and terms into a key.
func Digest(start []byte, terms ...rdf.Term) report.Key {
	text := append(make([]byte, 0, 1024), start...)
	for _, t := range terms {
		text = sized.Append(text, t.Key())
	}
	sum := sha256.Sum256(text)
	return report.Key(sum[:len(report.Key{})])
}

func (c *Checker) explain(f *failure, depth, budget int) *Finding {
	s, k := f.shape, f.constraint
	found := &Finding{Result: report.Result{
		Group: report.Group{Severity: s.Severity, Shape: s.Node, Owner: s.Owner, Component: k.Component, Path: s.Path},
		Focus: c.Eval.Term(f.node),
		Value: c.Eval.Term(f.value),
	}, focus: f.node}
	detail := c.Eval.Term(f.other)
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
		found.explanation = c.causesOf(causeKey{k, f.value, depth, budget})
		found.Causes = ResultsOf(found.causes)
	case shapes.SPARQL:
		if path := lookup(f.solution, "path"); path.IsIRI() {
			found.Path, detail = &shapes.Path{IRI: path.Value()}, path
		}
		if k.Component == vocab.SHSPARQLConstraintComponent {
			found.Constraint = k.Parameter
		}
		found.Annotations = annotationsOf(k.Query, f.solution)
	case shapes.Satisfies:
		found.Constraint = k.Parameter
	default:
	}
	found.Message, found.Messages = c.messages(f, detail)
	found.identity = Digest(nil, s.Node, k.Component, k.Parameter, found.Focus, found.Value, detail)
	return found
}

// A causeKey asks why a value does not conform to the shapes that a constraint refers to.
type causeKey struct {
	constraint    *constraint
	value         graph.ID
	depth, budget int
}

type explanation struct {
	causes []*Finding
	// partial is set if there are more causes than are listed.
	partial bool
}

func (c *Checker) causesOf(q causeKey) explanation {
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
		c.sortByTerms(c.collect(pair{s, q.value}))
	}
	failures := c.failures[mark:]
	e := explanation{causes: make([]*Finding, min(len(failures), q.budget)), partial: len(failures) > q.budget}
	for i := range e.causes {
		e.causes[i] = c.explain(&failures[i], q.depth-1, q.budget/len(e.causes))
	}
	c.failures, c.explanations[q] = c.failures[:mark], e
	return e
}

// sortByTerms puts failures in an order that does not depend on IDs. Those differ between replicas, and between two
// evaluations of one change, which must still list the same causes.
func (c *Checker) sortByTerms(failures []failure) {
	compare := func(a, b graph.ID) int {
		if a == b {
			return 0
		}
		return cmp.Compare(c.borrow(0, a).Key(), c.borrow(1, b).Key())
	}
	slices.SortFunc(failures, func(a, b failure) int {
		if a.constraint != b.constraint {
			return cmp.Or(cmp.Compare(a.shape.Index, b.shape.Index),
				cmp.Compare(slices.Index(a.shape.constraints, a.constraint), slices.Index(b.shape.constraints, b.constraint)))
		}
		return cmp.Or(compare(a.node, b.node), compare(a.value, b.value), compare(a.other, b.other),
			slices.CompareFunc(a.solution, b.solution, func(a, b shapes.Argument) int { return cmp.Compare(a.Value.Key(), b.Value.Key()) }))
	})
}

// WorseThan reports whether a finding has an offence that an earlier one of the same identity did
// not have.
func (f *Finding) WorseThan(earlier *Finding) bool {
	isNew := func(offender graph.ID) bool {
		if offender == f.focus {
			offender = earlier.focus
		}
		return !contains(earlier.offenders, offender)
	}
	if f.shortfall > earlier.shortfall || slices.ContainsFunc(f.offenders, isNew) {
		return true
	}
	// A new cause under sh:or or sh:xone may be a step towards one of the alternatives.
	if f.Component != vocab.SHNodeConstraintComponent && f.Component != vocab.SHAndConstraintComponent {
		return false
	}
	return slices.ContainsFunc(f.causes, func(cause *Finding) bool {
		i := slices.IndexFunc(earlier.causes, func(old *Finding) bool { return old.identity == cause.identity })
		return i < 0 && !earlier.partial || i >= 0 && cause.WorseThan(earlier.causes[i])
	})
}

// ResultsOf returns the result of each finding.
func ResultsOf(findings []*Finding) []report.Result {
	if len(findings) == 0 {
		return nil
	}
	results := make([]report.Result, len(findings))
	for i, f := range findings {
		results[i] = f.Result
	}
	return results
}

func annotationsOf(query *shapes.Query, solution []shapes.Argument) (annotations []report.Annotation) {
	for _, declared := range query.Annotations {
		values := declared.Defaults
		if value := lookup(solution, declared.Variable); !value.IsZero() {
			values = []rdf.Term{value}
		}
		for _, value := range values {
			annotations = append(annotations, report.Annotation{Property: declared.Property, Value: value})
		}
	}
	return annotations
}
