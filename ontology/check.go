package ontology

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// GraphIRI names the graph in which a dataset shows its installed ontology.
const GraphIRI = "urn:ontic:ontology"

// Findings are the outcome of Check.
type Findings struct {
	// Warnings name what is legal in the package but probably not meant.
	Warnings []string `json:"warnings"`
	// Report is the validation of the sample data.
	Report    *report.Report `json:"report"`
	Questions []Outcome      `json:"questions"`
}

// Passed reports whether the data has no violation and every question has its expected answer.
func (f *Findings) Passed() bool {
	return f.Report.Violations() == 0 && !slices.ContainsFunc(f.Questions, func(o Outcome) bool { return !o.Passed })
}

// Check lints the package, validates sample data and asks the competency questions. It sees the
// data as a dataset with this package installed would. Ill-formed shapes, queries or expected
// answers are errors, and so are shapes that cannot be checked in full.
func (p *Package) Check(ctx context.Context, data *graph.Snapshot) (*Findings, error) {
	model, err := p.Compile()
	if err != nil {
		return nil, err
	}
	if err := model.CheckComplete(); err != nil {
		return nil, err
	}
	questions, err := p.questions()
	if err != nil {
		return nil, err
	}
	reasoner, validator := reason.New(model), validation.New(model)
	if data, err = p.install(ctx, reasoner, data); err != nil {
		return nil, err
	}
	findings := &Findings{Warnings: p.lint(model), Questions: []Outcome{}}
	if findings.Report, err = validator.ValidateBounded(ctx, data); err != nil {
		return nil, err
	}
	if err := reasoner.ExplainResults(ctx, validator, data, findings.Report); err != nil {
		return nil, err
	}
	findings.Report.Notes = without(findings.Report.Notes, findings.Warnings)
	for _, q := range questions {
		outcome, err := q.ask(ctx, data, p.prefixes, validator.Functions())
		if err != nil {
			return nil, err
		}
		findings.Questions = append(findings.Questions, outcome)
	}
	return findings, nil
}

func (p *Package) install(ctx context.Context, reasoner *reason.Reasoner, data *graph.Snapshot) (*graph.Snapshot, error) {
	txn, name := data.Begin(), rdf.IRI(GraphIRI)
	for _, q := range p.triples {
		q.G = name
		txn.InsertTerms(q)
	}
	return reasoner.Closure(ctx, txn.Snapshot())
}
