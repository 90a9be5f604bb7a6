package reason

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
)

// Validator finds the quads of one graph that a validation result rests on.
type Validator interface {
	Support(ctx context.Context, data *graph.Snapshot, result *report.Result, in graph.ID) ([]graph.Quad, error)
}

// maxExplainedResults bounds the results of one report that are looked at, as each takes many checks.
const maxExplainedResults = 20

// ExplainResults gives the first results of a report the proofs of the inferred triples that they rest on. The
// snapshot is the one that was validated, as the report's reader may see it.
func (r *Reasoner) ExplainResults(ctx context.Context, v Validator, data *graph.Snapshot, found *report.Report) error {
	if !r.infers || found == nil || len(found.Results) == 0 {
		return nil
	}
	inferred, known := data.Lookup(rdf.IRI(Graph))
	if !known {
		return nil
	}
	p := r.newExplainer(ctx, data)
	for i := range found.Results[:min(len(found.Results), maxExplainedResults)] {
		support, err := v.Support(ctx, data, &found.Results[i], inferred)
		if err != nil {
			return err
		}
		found.Results[i].Inferred, _ = p.explain(distinct(support))
	}
	return p.err()
}
