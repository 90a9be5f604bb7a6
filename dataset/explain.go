package dataset

import (
	"context"
	"maps"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/validation/report"
)

// Explain says why a triple holds, from what the reader may see and nothing else.
func (r *Reader) Explain(ctx context.Context, triple rdf.Quad) (*report.Explanation, error) {
	s, err := r.schema()
	if err != nil {
		return nil, err
	}
	explanation, err := s.Explain(ctx, r.snapshot, triple)
	return explanation, fault.Interrupted(err)
}

// Why is [Reader.Explain] for terms as people write them, with the dataset's prefixes.
func (r *Reader) Why(ctx context.Context, subject, predicate, object string) (*report.Explanation, error) {
	prefixes, err := r.Prefixes()
	if err != nil {
		return nil, err
	}
	triple, err := reason.ParseTriple(prefixes, subject, predicate, object)
	if err != nil {
		return nil, err
	}
	explanation, err := r.Explain(ctx, triple)
	if err != nil {
		return nil, err
	}
	explanation.Prefixes = maps.Collect(prefixes.All())
	return explanation, nil
}

// Infers reports whether the installed ontology has inference on.
func (r *Reader) Infers() bool {
	s, err := r.pipeline.Schemas.Installed(r.view.Records)
	return err == nil && s != nil && s.Infers()
}

// Functions returns the SHACL functions of the reader's ontology, for its queries to call. It may be nil.
func (r *Reader) Functions() *sparql.Functions {
	s, err := r.pipeline.Schemas.At(r.view.Records, r.commit.Time)
	if err != nil || s == nil {
		return nil
	}
	return s.Validator.Functions()
}
