package actions

import (
	"encoding/json"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// facts returns the policy's input about a request. The contract is nil if it is no longer installed.
func (t *txn) facts(r *record, contract *contracts.Contract, params contracts.Values) map[string]any {
	context := make(map[string]any, len(r.Context))
	for name, value := range r.Context {
		context[name] = value
	}
	properties, links := t.targetFields(r, contract)
	return policy.ActionInput(policy.Facts{
		Action: r.Action, ActionVersion: r.ActionVersion, Reversible: contract != nil && contract.Reversible,
		ObjectID: r.Object.ID, ObjectType: r.Object.Type, ObjectVersion: r.Object.Version, Properties: properties, Links: links,
		Params: params, Context: context, Confidence: r.Confidence, Stage: string(r.Stage),
	})
}

// targetFields returns those of the target's fields that the contract may read. Those that no rule
// names are left out too: a link can have a great many values.
func (t *txn) targetFields(r *record, contract *contracts.Contract) (properties, links map[string]any) {
	properties, links = map[string]any{}, map[string]any{}
	objectType, err := t.Types.Type(r.Object.Type)
	if err != nil || contract == nil {
		return properties, links
	}
	for _, f := range objectType.Fields() {
		if !contract.Reads(f.Predicate) || !t.Policy.MayReadField(f) {
			continue
		}
		holder := properties
		if f.Link {
			holder = links
		}
		switch values := t.fieldValues(r.target(), f); {
		case len(values) == 1 && f.Single:
			holder[f.Name] = values[0]
		case len(values) > 0:
			holder[f.Name] = values
		}
	}
	return properties, links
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
