package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/wire"
)

// keyArgument is required by the schemas, so that a model always gives one. A dry run may lack it.
const keyArgument = "idempotency_key"

// maxNameLength is the shortest limit on a tool's name among the model providers.
const maxNameLength = 64

const outcomes = "Answers the request; read its state. succeeded: done. needs_approval: a person must decide, so tell the " +
	"user and do not propose it again. executing: ask get_request later. denied or rejected: final, do not work around it. " +
	"failed: not done. outcome_unknown: it is being found out, so do not retry. After STALE_VERSION, read again what it names."

var (
	proposalArguments = []argument{
		required(keyArgument, `{"type":"string","minLength":1}`, "A new unique string for each intent. If a call fails "+
			"to answer, repeat it with the same key and arguments: the action will happen only once."),
		optional("dry_run", `{"type":"boolean"}`, "Only return the decision and the changes that would be made."),
		optional(wire.ReadAt, text, "From the first answer that this rests on; refuses the request if its facts have changed since."),
		optional("ontology_version", text, "From describe_ontology; refuses the request if the ontology has changed since."),
		optional("agent_version", text, "The version of your configuration, for the audit log."),
		optional("mention", text, "If the object came from resolve_entity, the text that you gave it. A doubtful match may need approval."),
	}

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
			required("action_type", text, "An action's name from describe_ontology."), idArgument,
			optional("params", record, "The action's parameters, by its schema in describe_ontology."),
		}, proposalArguments),
		output: jsonshape.Of[wire.ActionRequest],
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
		output:    jsonshape.Of[wire.ActionRequest],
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

// tool returns the action as a tool of its own, named for its target: order_expedite_shipment.
func (o offer) tool() *tool {
	contract := o.contract
	name := notInNames.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(o.target.Name, "${1}_$2"))+"_"+contract.Name, "_")
	params := contract.Input
	if bytes.Contains(params, []byte(`"$ref"`)) && !bytes.Contains(params, []byte(`"$id"`)) {
		params = withMember(params, "$id", "urn:ontic:params:"+name) // keeps "#" meaning the params
	}
	return &tool{
		name: name[max(0, len(name)-maxNameLength):], title: o.target.Name + ": " + contract.Name, action: contract.Name,
		annotations: wire.ToolHints{Destructive: !contract.Reversible, Idempotent: true, OpenWorld: len(contract.Calls) > 0},
		description: strings.TrimSpace(contract.Description + " " + outcomes),
		arguments: slices.Concat([]argument{
			required("object_id", text, "The id of the "+o.target.Name+". Read it first, and never guess one."),
			required("params", string(params), ""),
		}, proposalArguments),
		output: jsonshape.Of[wire.ActionRequest],
		act:    proposing(contract.Name),
	}
}
