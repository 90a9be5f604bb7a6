package policy

import (
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
)

// A Question names the Rego package, under ontic, that decides something.
type Question string

// The questions.
const (
	Action   Question = "action"   // may this actor take this action?
	Approval Question = "approval" // may this actor approve or reject this request?
	Audit    Question = "audit"    // may this actor read this audit event?
)

// The reason codes of denials that no rule gave.
const (
	ReasonNoPolicy = "NO_POLICY"
	ReasonNoRule   = "NO_RULE"
	ReasonError    = "POLICY_ERROR"
)

// Decide answers a question about an actor. The input document is the facts, which must encode as
// JSON, and "actor". Whatever goes wrong is a denial. Rego runs once for inputs that agree on all that
// the rules can read.
func (b *Bundle) Decide(ctx context.Context, question Question, actor *Actor, facts map[string]any) Decision {
	if b == nil {
		return Decision{Outcome: Deny, Reasons: []string{ReasonNoPolicy}}
	}
	key := b.reads.key(question, actor, facts)
	decision, known := b.decisions.get(key)
	if !known {
		decision = b.decide(ctx, question, actor, facts)
		if key != nil && decision.Cause == nil {
			b.decisions.put(key, decision)
		}
	}
	decision.Reasons = slices.Clone(decision.Reasons)
	return decision
}

func (b *Bundle) decide(ctx context.Context, question Question, actor *Actor, facts map[string]any) Decision {
	values, err := b.evaluate(ctx, string(question), actor, facts)
	denials, badDenials := values.strings(denyRule)
	approvals, badApprovals := values.strings(approvalRule)
	allowed, _ := values[allowRule].(bool)

	d := Decision{Outcome: Deny, PolicyVersion: b.version, Cause: errors.Join(err, badDenials, badApprovals)}
	switch {
	case d.Cause != nil:
		d.Reasons = []string{ReasonError}
	case len(denials) > 0:
		d.Reasons = denials
	case !allowed:
		d.Reasons = []string{ReasonNoRule}
	case len(approvals) > 0:
		d.Outcome, d.Reasons = NeedsApproval, approvals
	default:
		d.Outcome = Allow
		d.AllowsHiddenChanges, _ = values[allowHiddenRule].(bool)
	}
	return d
}

// Toolsets returns the names of an actor's toolsets, and whether the policy assigns toolsets at all.
// Rego runs once for each actor, and the names must not be changed.
func (b *Bundle) Toolsets(ctx context.Context, actor *Actor) (names []string, defined bool, err error) {
	if b == nil {
		return nil, false, nil
	}
	if _, defined = b.queries[toolsPackage]; !defined {
		return nil, false, nil
	}
	key := appendActor(make([]byte, 0, 256), actor)
	if names, known := b.toolsets.get(key); known {
		return names, true, nil
	}
	values, err := b.evaluate(ctx, toolsPackage, actor, nil)
	if err == nil {
		names, err = values.strings(toolsetsRule)
	}
	if err != nil {
		return nil, true, errFailed(toolsPackage, err)
	}
	b.toolsets.put(key, names)
	return names, true, nil
}

// errFailed is for the packages whose input is the actor alone, so that the cause is no secret.
func errFailed(name string, cause error) error {
	return fault.New(fault.Forbidden, "access is denied because the policy %s.%s failed: %w", rootPackage, name, cause)
}
