package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// keyArgument is required by the schemas, so that a model always gives one. A dry run may lack it.
const keyArgument = "idempotency_key"

const (
	actionArgument = "action_type"
	paramsArgument = "params"
)

// maxNameLength leaves 24 of the 64 characters that providers allow to a host's prefix, such as mcp__commerce__.
const maxNameLength = 40

const outcomes = "Read the answer's state. succeeded: done. needs_approval: tell the user. executing, outcome_unknown: ask " +
	"get_request later. denied, rejected, failed: not done. Never propose it again or work around it, except after STALE_VERSION and a new read."

var (
	proposalArguments = []argument{
		required(keyArgument, text, "New for each intent. Repeat an unanswered call with the same key: it acts once."),
		optional("dry_run", schemaOf(`{"type":"boolean"}`), "Only show the decision and the changes."),
		optional(wire.ReadAt, text, "From your first read; refuses if its facts have changed."),
		optional("ontology_version", text, "From describe_ontology."),
		optional("agent_version", text, "For the audit log."),
		optional("mention", text, "The text given to resolve_entity, if it found the object."),
	}

	spellable  = regexp.MustCompile(`^[A-Za-z][ -~]*$`)
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInNames = regexp.MustCompile(`[^a-zA-Z0-9_]+`)
)

func proposeAction() *tool {
	return &tool{
		name: wire.ProposeAction, title: "Propose an action", toolsets: []string{ActToolset},
		annotations: wire.ToolHints{Destructive: true, Idempotent: true, OpenWorld: true},
		description: "Ask for an action on one object; this is the only way to change anything. Read the object first. The " +
			"server checks preconditions and policy, and then acts or asks for approval. " + outcomes,
		arguments: slices.Concat([]argument{
			required(actionArgument, text, "An action's name from describe_ontology."), idArgument,
			optional(paramsArgument, record, "The action's parameters, by its schema in describe_ontology."),
		}, proposalArguments),
		output: requestOutput,
		act:    proposing(""),
	}
}

// proposing returns the work of an action's own tool, or with no action that of propose_action.
func proposing(action string) func(context.Context, *Caller, json.RawMessage) (json.RawMessage, error) {
	return func(ctx context.Context, c *Caller, arguments json.RawMessage) (json.RawMessage, error) {
		proposal, err := decode[wire.Proposal](arguments)
		if err != nil {
			return nil, c.refuse(ctx, action, arguments, err)
		}
		proposal.Action = cmp.Or(action, proposal.Action)
		session, err := c.caller.Actions(c.name)
		if err != nil {
			return nil, err
		}
		return encode(session.Propose(ctx, proposal))
	}
}

// refuse logs a proposal that was turned away, with as much of it as can be read, and returns the cause.
func (c *Caller) refuse(ctx context.Context, action string, arguments json.RawMessage, cause error) error {
	session, err := c.caller.Actions(c.name)
	if err != nil { // A caller who cannot act cannot write to the log either.
		return cause
	}
	var attempt wire.Proposal
	_ = json.Unmarshal(arguments, &attempt) // Unlike the strict decoder, this one goes on after a bad member.
	attempt.Action = cmp.Or(action, attempt.Action)
	return session.Refuse(ctx, attempt, cause)
}

// auditRefusal logs a call that was turned away if it was a proposal, and returns the cause. The tool
// is nil if the caller does not have it.
func (c *Caller) auditRefusal(ctx context.Context, name string, t *tool, arguments json.RawMessage, cause error) error {
	var action string
	if t != nil {
		action = t.action
	}
	refused := fault.Is(cause, fault.Forbidden) || fault.Is(cause, fault.InvalidArguments)
	if !refused || name != wire.ProposeAction && action == "" {
		return cause
	}
	return c.refuse(ctx, action, arguments, cause)
}

func getRequest() *tool {
	type input struct {
		ID string `json:"request_id"`
	}
	return &tool{
		name: "get_request", title: "Get an action request", toolsets: []string{ReadToolset, ActToolset}, annotations: reads,
		description: "Read the present state of an action request, with its decision, changes and result. Use it for a " +
			"request that was executing or needed approval.",
		arguments: []argument{required("request_id", text, "The id in the answer to a proposal.")},
		output:    requestOutput,
		act: typed(func(ctx context.Context, c *Caller, in input) (json.RawMessage, error) {
			log, err := c.caller.ActionLog(c.name)
			if err != nil {
				return nil, err
			}
			return encode(log.Request(ctx, in.ID))
		}),
	}
}

func encode[T any](answer T, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // a model reads this text, and reasons hold comparisons
	err = encoder.Encode(answer)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// name is that of the action's own tool: order_expedite_shipment. One that is too long, or that has lost
// its type's letters, gives way to the action's name with a digest that keeps it apart from the others.
func (o offer) name() string {
	name := notInNames.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(o.target.Name, "${1}_$2"))+"_"+o.contract.Name, "_")
	if len(name) <= maxNameLength && spellable.MatchString(o.target.Name) {
		return name
	}
	digest := fmt.Sprintf("_%x", sha256.Sum256([]byte(o.target.Name+" "+o.contract.Name)))[:7]
	return o.contract.Name[:min(len(o.contract.Name), maxNameLength-len(digest))] + digest
}

// tool returns the action as a tool of its own.
func (o offer) tool() *tool {
	contract := o.contract
	return &tool{
		name: o.name(), title: o.target.Name + ": " + contract.Name, action: contract.Name,
		annotations: wire.ToolHints{Destructive: !contract.Reversible, Idempotent: true, OpenWorld: len(contract.Calls) > 0},
		description: strings.TrimSpace(contract.Description + " " + outcomes),
		arguments: slices.Concat([]argument{
			required("object_id", text, "The id of the "+o.target.Name+". Read it first."),
			required(paramsArgument, contract.ParamsSchema, ""),
		}, proposalArguments),
		output: requestOutput,
		act:    proposing(contract.Name),
	}
}
