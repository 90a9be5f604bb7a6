package main

import "fmt"

// A toolCall gives a tool's arguments for a part, and a text that the answer must hold.
type toolCall struct {
	name, tool string
	arguments  func(part int) string
	want       string
}

func (r *benchmark) toolCalls() []toolCall {
	byID := func(more string) func(int) string {
		return func(part int) string {
			return fmt.Sprintf(`{"object_type":"Part","object_id":"part-%d"%s}`, part, more)
		}
	}
	byName := func(format string) func(int) string {
		return func(part int) string { return fmt.Sprintf(`{"object_type":"Part",`+format+`}`, r.data.partName(part)) }
	}
	fixed := func(arguments string) func(int) string { return func(int) string { return arguments } }
	return []toolCall{
		{"describe_ontology", "describe_ontology", fixed(`{}`), "Part"},
		{"get_object", "get_object", byID(""), "stock"},
		{"get_links", "get_links", byID(`,"link":"supplier"`), "supplier-"},
		{"search_objects, selective", "search_objects", byName(`"filter":{"name":%q}`), "stock"},
		{"search_objects, first page", "search_objects", fixed(`{"object_type":"Part","filter":{"stock":{"gt":2500}}}`), "stock"},
		{"search_objects, by text", "search_objects", byName(`"text":%q,"limit":5`), "stock"},
		{"resolve_entity", "resolve_entity", byName(`"text":%q`), "confidence"},
		{"aggregate_objects", "aggregate_objects", fixed(`{"object_type":"Part","group_by":["region"],"aggregates":["sum(stock)"]}`), "KR"},
		{"aggregate_objects, many groups", "aggregate_objects", fixed(`{"object_type":"Part","group_by":["supplier"],"aggregates":["avg(stock)"]}`), "supplier-"},
	}
}

// toolJobs calls each tool by its own route.
func (r *benchmark) toolJobs(dataset caller) (jobs []job) {
	for _, call := range r.toolCalls() {
		jobs = append(jobs, job{call.name, func(repetition int) error {
			return dataset.expect(call.want, "/tools/"+call.tool, jsonType, call.arguments(r.somePart(repetition)))
		}})
	}
	return jobs
}

func (r *benchmark) mcpJobs(dataset caller) (jobs []job) {
	const message = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	for _, call := range r.toolCalls() {
		jobs = append(jobs, job{call.name, func(repetition int) error {
			body := fmt.Sprintf(message, repetition, call.tool, call.arguments(r.somePart(repetition)))
			return dataset.expect(call.want, "/mcp", jsonType, body)
		}})
	}
	return jobs
}

func (r *benchmark) traversalJobs(dataset caller) []job {
	const part, property = "<https://example.org/catalog/id/part-%d>", "<https://example.org/catalog/ns#%s>"
	fits, supplier := fmt.Sprintf(property, "fits"), fmt.Sprintf(property, "supplier")
	traversal := func(name, path, format string) job {
		return job{name, func(repetition int) error {
			return dataset.expect("supplier-", path, "text/plain", fmt.Sprintf(format, r.somePart(repetition)))
		}}
	}
	ofAllParts := fmt.Sprintf(`g.V().has("rdf:type", "`+property+`").out("%s").out("%s").count()`, "Part", fits, supplier)
	return []job{
		{"gizmo/count two hops from every part", func(int) error { return dataset.expect("result", "/gizmo", "text/plain", ofAllParts) }},
		traversal("gizmo/two hops", "/gizmo", `g.V("`+part+`").out("`+fits+`").out("`+supplier+`").all()`),
		traversal("graphql/two hops", "/graphql", `{ part(id: "`+part+`") { `+fits+` { `+supplier+` { id } } } }`),
	}
}
