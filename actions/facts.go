package actions

import (
	"encoding/json"
	"strconv"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// facts returns the policy's input about a request. The contract is nil if it is no longer installed.
func (t *txn) facts(r *record, contract *contracts.Contract, params contracts.Values) map[string]any {
	context := make(map[string]any, len(r.Context))
	for name, value := range r.Context {
		context[name] = value
	}
	return map[string]any{
		"action":  map[string]any{"name": r.Action, "version": r.ActionVersion, "reversible": contract != nil && contract.Reversible},
		"object":  t.objectFacts(r, contract),
		"params":  params,
		"context": context,
		"match":   map[string]any{"confidence": r.Confidence},
		"stage":   string(r.Stage),
	}
}

// objectFacts describes the target by those of its fields that the contract may read. Those
// that no rule names are left out too: a link can have a great many values.
func (t *txn) objectFacts(r *record, contract *contracts.Contract) map[string]any {
	properties, links := map[string]any{}, map[string]any{}
	if objectType, err := t.Types.Type(r.Object.Type); err == nil && contract != nil {
		for _, f := range objectType.Fields() {
			member, holder := "properties", properties
			if f.Link {
				member, holder = "links", links
			}
			if !contract.Reads(f.Predicate) || !t.Policy.MayRead("object", member, f.Name) {
				continue
			}
			switch values := t.fieldValues(r.target(), f); {
			case len(values) == 1 && f.Single:
				holder[f.Name] = values[0]
			case len(values) > 0:
				holder[f.Name] = values
			}
		}
	}
	version := json.Number(strconv.FormatUint(r.Object.Version, 10))
	return map[string]any{"id": r.Object.ID, "type": r.Object.Type, "version": version, "properties": properties, "links": links}
}

func (t *txn) fieldValues(node rdf.Term, f *objects.Field) (values []any) {
	data := t.Snapshot()
	id, known := data.Lookup(node)
	predicate, used := data.Lookup(f.Predicate)
	if !known || !used {
		return nil
	}
	pattern := graph.Quad{S: id, P: predicate, G: graph.UnionGraph}
	if f.Inverse {
		pattern.S, pattern.O = graph.None, id
	}
	for q := range data.Match(pattern) {
		if f.Inverse {
			q.O = q.S
		}
		if value := data.Term(q.O); value.Kind() == rdf.KindString {
			values = append(values, value.Value())
		} else {
			values = append(values, json.RawMessage(t.Types.AppendValue(nil, value)))
		}
	}
	return values
}
