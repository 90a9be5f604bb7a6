package main

import (
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/graph/traverse"
)

// traverse runs a query in one of Cayley's languages, whose answers are JSON.
func (q *queryCommand) traverse() error {
	run, ask := traverse.Gizmo, (*client.Dataset).Gizmo
	if q.language == "graphql" {
		run, ask = traverse.GraphQL, (*client.Dataset).GraphQL
	}
	if q.dataset != "" {
		return q.text.locate(q.askServer(ask, ""))
	}
	in := newInput(q.Command, q.input)
	snapshot, err := q.readFiles(in, false)
	if err != nil {
		return err
	}
	ctx, cancel := q.limited()
	defer cancel()
	answer, err := run(ctx, snapshot, q.text.content, traverse.Options{Prefixes: &in.prefixes, Base: q.text.base})
	if err != nil {
		return q.text.locate(err)
	}
	return printf(q.Command, "%s\n", answer)
}
