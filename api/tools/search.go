package tools

import (
	"context"
	"encoding/json"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

var rankingArguments = []argument{
	optional("text", text, "Words to look for in the objects' texts and ids; typos are forgiven. The best matches come first, each with a score."),
	optional("meaning", text, "Instead of text: a description to match by meaning. Only if the server has embeddings."),
	optional("vector", schemaOf(`{"type":"array","items":{"type":"number"}}`), "Instead of text: an embedding to match."),
	optional("search_fields", textList, "Match text, meaning or vector in these properties only."),
}

func resolveEntity() *tool {
	return &tool{
		name: "resolve_entity", title: "Resolve a name", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Find the object that a name or a partial id stands for. Status resolved: use that object, and pass the " +
			"same words as mention if you act on it. ambiguous: ask the user which candidate is meant, and do not pick one. " +
			"not_found: there is none that you may see.",
		arguments: []argument{
			typeArgument, required("text", text, "The name or id, as the user wrote it."),
			optional("filter", record, "Other facts that the user gave, as the filter of search_objects."),
		},
		output: outputOf[wire.Resolution]("status", "object", "candidates"),
		query: typed(func(ctx context.Context, s *scope, in wire.ResolveRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, Filter: in.Filter}, 0)
			if err != nil {
				return nil, err
			}
			resolution, err := view.Resolve(ctx, in)
			if err != nil {
				return nil, err
			}
			return json.Marshal(resolution)
		}),
	}
}
