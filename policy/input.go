package policy

import (
	"encoding/json"
	"strconv"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
)

// This file declares the keys of the policy's input. Callers build their facts with these functions,
// and the lint learns from the same functions which keys there are and what types they have.

// Facts describe an action request to the policy.
type Facts struct {
	Action        string
	ActionVersion int
	Reversible    bool

	ObjectID, ObjectType string
	ObjectVersion        uint64
	// Properties and Links hold the values of the object's fields, by name. A field may be left out
	// unless [Bundle.MayReadField] reports it.
	Properties, Links map[string]any

	Params     contracts.Values
	Context    map[string]any
	Confidence float64
	Stage      string
}

// ActionInput returns the facts of an [Action] question.
func ActionInput(f Facts) map[string]any {
	return map[string]any{
		"action": map[string]any{"name": f.Action, "version": f.ActionVersion, "reversible": f.Reversible},
		"object": map[string]any{
			"id": f.ObjectID, "type": f.ObjectType, "version": json.Number(strconv.FormatUint(f.ObjectVersion, 10)),
			"properties": f.Properties, "links": f.Links,
		},
		"params":  f.Params,
		"context": f.Context,
		"match":   map[string]any{"confidence": f.Confidence},
		"stage":   f.Stage,
	}
}

// A Review is what an [Approval] question adds to the facts of a request.
type Review struct {
	Requester Actor
	Verb      string
	// Approvers have approved the waiting request so far. EscalatedTo is a role, or empty.
	Approvers   []Actor
	EscalatedTo string
}

// ApprovalInput returns the facts of an [Approval] question, given the request's ActionInput.
func ApprovalInput(action map[string]any, r Review) map[string]any {
	action["requester"], action["verb"] = r.Requester, r.Verb
	action["approvers"], action["escalatedTo"] = r.Approvers, r.EscalatedTo
	return action
}

// AuditInput returns the facts of an [Audit] question.
func AuditInput(event json.RawMessage) map[string]any { return map[string]any{"event": event} }

// MayReadField reports whether any rule could depend on a field of an action's object.
func (b *Bundle) MayReadField(f *objects.Field) bool {
	if f.Link {
		return b.MayRead("object", "links", f.Name)
	}
	return b.MayRead("object", "properties", f.Name)
}
