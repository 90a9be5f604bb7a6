package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/validation/report"
)

// The answer has to fit a model's context.
const maxProofs, maxProofLines = 5, 40

type explainRequest struct {
	Type  string `json:"object_type"`
	ID    string `json:"object_id"`
	Field string `json:"field"`
	Value string `json:"value"`
}

// Proofs is the answer of explain_fact.
type Proofs struct {
	// Proofs has a text for each inferred value.
	Proofs []string `json:"proofs"`
	// Asserted counts the values that were written and not inferred.
	Asserted  int  `json:"asserted"`
	Truncated bool `json:"truncated,omitempty"`
}

func explainFact() *tool {
	return &tool{
		name: "explain_fact", title: "Explain an inferred value", toolsets: []string{ReadToolset}, annotations: reads, needsInference: true,
		description: "Say why an object has an inferred value or type. In a proof, [rule] follows each inferred fact, and its premises are indented.",
		arguments: []argument{
			typeArgument, idArgument, optional("field", text, "A property or link. Without it, the object's types."),
			optional("value", text, "Only this value or id."),
		},
		output: outputOf[Proofs]("proofs", "asserted"),
		query: typed(func(ctx context.Context, s *scope, in explainRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, ID: in.ID}, 0)
			if err != nil {
				return nil, err
			}
			pattern, err := factsOf(view, in)
			if err != nil {
				return nil, err
			}
			return encode(s.prove(ctx, view, pattern, in.Value))
		}),
	}
}

// factsOf returns the triples that a request asks about, with the zero Term for the value.
func factsOf(view objects.View, in explainRequest) (rdf.Quad, error) {
	node, err := view.Locate(in.Type, in.ID)
	if err != nil || in.Field == "" {
		return rdf.Quad{S: node, P: vocab.RDFType}, err
	}
	field, err := view.ShownField(view.TypeOf(node), in.Field)
	switch {
	case err != nil:
		return rdf.Quad{}, err
	case field.Inverse:
		return rdf.Quad{P: field.Predicate, O: node}, nil
	default:
		return rdf.Quad{S: node, P: field.Predicate}, nil
	}
}

func (s *scope) prove(ctx context.Context, view objects.View, pattern rdf.Quad, only string) (Proofs, error) {
	answer := Proofs{Proofs: []string{}}
	prefixes, err := s.reader.Prefixes()
	predicate, used := view.Data.Lookup(pattern.P)
	if err != nil || !used {
		return answer, err
	}
	ids := graph.Quad{P: predicate, G: graph.UnionGraph}
	if pattern.S.IsZero() {
		ids.O, _ = view.Data.Lookup(pattern.O)
	} else {
		ids.S, _ = view.Data.Lookup(pattern.S)
	}
	for q := range view.Data.Match(ids) {
		fact := view.Data.Decode(q)
		value := fact.O
		if pattern.S.IsZero() {
			value = fact.S
		}
		if fact.P == vocab.RDFType && (value.IsBlank() || value.Value() == vocab.OWL+"Thing") || only != "" && !isNamed(view, value, only) {
			continue
		}
		explanation, err := s.reader.Explain(ctx, fact)
		switch {
		case err != nil:
			return answer, err
		case explanation.Status == report.Asserted:
			answer.Asserted++
		case len(answer.Proofs) == maxProofs:
			answer.Truncated = true
			return answer, nil
		default:
			lines := report.ProofLines(explanation.Steps, prefixes)
			answer.Truncated = answer.Truncated || len(lines) > maxProofLines
			answer.Proofs = append(answer.Proofs, strings.Join(lines[:min(len(lines), maxProofLines)], "\n"))
		}
	}
	return answer, nil
}

func isNamed(view objects.View, value rdf.Term, name string) bool {
	if t := view.Schema.TypeOfClass(value); t != nil && t.Name == name {
		return true
	}
	return value.Value() == name || value.IsResource() && view.Schema.ID(value) == name
}
