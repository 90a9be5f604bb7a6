package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Triples returns the standard validation report (SHACL 3.6). What SHACL has no terms for, such as
// the number of focus nodes, is in comments on the report.
func (r *Report) Triples() []rdf.Quad {
	g := &reportGraph{stem: "report"}
	eachResult(r.Results, g.avoidLabelsOf)
	node := g.fresh()
	g.add(node, vocab.RDFType, vocab.SHValidationReport)
	g.add(node, vocab.SHConforms, rdf.Typed(strconv.FormatBool(r.Conforms), vocab.XSDBoolean))
	g.add(node, vocab.RDFSComment, rdf.String(r.Summary()))
	for _, reason := range r.Unchecked {
		g.add(node, vocab.RDFSComment, rdf.String("not checked: "+reason))
	}
	for _, note := range r.Notes {
		g.add(node, vocab.RDFSComment, rdf.String(note))
	}
	if len(r.Omitted) > 0 {
		g.add(node, vocab.RDFSComment, rdf.String(fmt.Sprintf("only %d of the results are listed", len(r.Results))))
	}
	for i := range r.Results {
		g.add(node, vocab.SHResult, g.result(&r.Results[i]))
	}
	return g.triples
}

func (r *Report) writeTurtle(w io.Writer) error {
	prefixes := new(rdf.Prefixes)
	prefixes.Merge(r.Prefixes)
	prefixes.Merge(vocab.Prefixes())
	return rdfio.WriteAll(w, rdfio.Turtle, r.Triples(), prefixes)
}

type reportGraph struct {
	triples []rdf.Quad
	stem    string // starts the label of each of the report's own blank nodes, and no other
	blanks  int
}

func (g *reportGraph) avoidLabelsOf(r *Result) {
	for _, t := range []rdf.Term{r.Focus, r.Value, r.Shape, r.Constraint} {
		for t.IsBlank() && strings.HasPrefix(t.Value(), g.stem) {
			g.stem += "_"
		}
	}
}

func (g *reportGraph) fresh() rdf.Term {
	g.blanks++
	return rdf.Blank(g.stem + strconv.Itoa(g.blanks))
}

// add ignores a zero object.
func (g *reportGraph) add(s, p, o rdf.Term) {
	if !o.IsZero() {
		g.triples = append(g.triples, rdf.Quad{S: s, P: p, O: o})
	}
}

func (g *reportGraph) result(r *Result) rdf.Term {
	node := g.fresh()
	g.add(node, vocab.RDFType, vocab.SHValidationResult)
	g.add(node, vocab.SHResultSeverity, r.Severity)
	g.add(node, vocab.SHFocusNode, r.Focus)
	g.add(node, vocab.SHResultPath, g.path(r.Path))
	g.add(node, vocab.SHValue, r.Value)
	g.add(node, vocab.SHSourceShape, r.Shape)
	g.add(node, vocab.SHSourceConstraint, r.Constraint)
	g.add(node, vocab.SHSourceConstraintComponent, r.Component)
	if len(r.Messages) == 0 {
		g.add(node, vocab.SHResultMessage, rdf.String(r.Message))
	}
	for _, message := range r.Messages {
		g.add(node, vocab.SHResultMessage, message)
	}
	for _, annotation := range r.Annotations {
		g.add(node, annotation.Property, annotation.Value)
	}
	if len(r.Inferred) > 0 {
		g.add(node, vocab.RDFSComment, rdf.String("rests on:\n"+strings.Join(ProofLines(r.Inferred, vocab.Prefixes()), "\n")))
	}
	for i := range r.Causes {
		g.add(node, vocab.SHDetail, g.result(&r.Causes[i]))
	}
	return node
}

func (g *reportGraph) path(p *propertypath.Path) rdf.Term {
	switch {
	case p == nil:
		return rdf.Term{}
	case p.Operator == propertypath.Predicate:
		return rdf.IRI(p.IRI)
	case p.Operator == propertypath.Sequence:
		return g.list(p.Operands)
	}
	node := g.fresh()
	if len(p.Operands) == 1 {
		g.add(node, p.Operator.Property(), g.path(p.Operands[0]))
	} else {
		g.add(node, p.Operator.Property(), g.list(p.Operands))
	}
	return node
}

func (g *reportGraph) list(paths []*propertypath.Path) rdf.Term {
	if len(paths) == 0 {
		return vocab.RDFNil
	}
	cell := g.fresh()
	g.add(cell, vocab.RDFFirst, g.path(paths[0]))
	g.add(cell, vocab.RDFRest, g.list(paths[1:]))
	return cell
}
