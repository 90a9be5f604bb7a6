package agent

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/wire"
)

// Config is what an agent is made of. Only Model and Tools are required.
type Config struct {
	Model *chat.Model
	// Tools is usually a *client.Dataset that holds the actor's own token.
	Tools    Tools
	Ceilings Ceilings
	// Only, unless empty, names the tools to use.
	Only []string
	// Specialists are the sub-agents that the model may hand a task to. Nil means
	// [DefaultSpecialists], and empty means none.
	Specialists []Specialist
	// Statistics rank the tools, and learn from every run.
	Statistics *Statistics
	// Trace is called with each event as it happens. The calls of one run do not overlap.
	Trace func(Event)
}

// An Agent is safe for concurrent runs.
type Agent struct {
	config Config
	// version names the configuration in the audit log.
	version string
}

// New returns an agent. It makes no request.
func New(config Config) (*Agent, error) {
	if config.Model == nil || config.Tools == nil {
		return nil, errors.New("an agent needs a model and tools")
	}
	var err error
	if config.Ceilings, err = config.Ceilings.withDefaults(); err != nil {
		return nil, err
	}
	if config.Specialists == nil {
		config.Specialists = DefaultSpecialists()
	}
	if config.Statistics == nil {
		config.Statistics = new(Statistics)
	}
	digest := sha256.Sum256(fmt.Append(nil, instructions, config.Ceilings, config.Only, config.Specialists))
	return &Agent{config, fmt.Sprintf("%s@%x", config.Model.Name(), digest[:6])}, nil
}

// An Outcome is how a run ended or paused.
type Outcome string

// The outcomes. The last two are pauses.
const (
	Answered           Outcome = "answered"
	Escalated          Outcome = "escalated"
	NeedsClarification Outcome = "needs_clarification"
	AwaitingApproval   Outcome = "awaiting_approval"
)

// A Reason says why a run was escalated to a person.
type Reason string

// The reasons.
const (
	StepCeiling Reason = "step_ceiling"
	TimeCeiling Reason = "time_ceiling"
	CostCeiling Reason = "cost_ceiling"
	Interrupted Reason = "interrupted"
	ModelFailed Reason = "model_failed"
	// ModelGaveUp is the only reason whose text the model wrote.
	ModelGaveUp    Reason = "model_gave_up"
	RepairFailed   Reason = "repair_failed"
	OutcomeUnknown Reason = "outcome_unknown"
	Unverified     Reason = "unverified"
)

// An Ending is the last word of a run or a sub-agent.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Reason  Reason  `json:"reason,omitempty"`
	// Text is the answer, the question for the user, or what a person must look into.
	Text     string      `json:"text"`
	Evidence []Reference `json:"evidence,omitempty"`
}

func escalate(reason Reason, format string, args ...any) *Ending {
	return &Ending{Outcome: Escalated, Reason: reason, Text: fmt.Sprintf(format, args...)}
}

// A Result is a run so far.
type Result struct {
	Run string `json:"run"`
	Ending
	// Requests are the server's account of what was proposed, whatever Text says.
	Requests []wire.ActionRequest `json:"requests"`
	Usage    Usage                `json:"usage"`
	Trace    []Event              `json:"trace"`
	// Checkpoint is set if the run is paused.
	Checkpoint *Checkpoint `json:"-"`
}

// A Checkpoint is a paused run. Saved as JSON, it can be resumed by another process. It holds what
// the actor has read, and no credential.
type Checkpoint struct {
	ID           string               `json:"run"`
	Paused       Outcome              `json:"paused"`
	Conversation conversation         `json:"conversation"`
	Evidence     evidence             `json:"evidence"`
	Guard        guard                `json:"guard"`
	Requests     []wire.ActionRequest `json:"requests"`
	Usage        Usage                `json:"usage"`
	Trace        []Event              `json:"trace"`
}

// A runner carries out one run of an agent. The checkpoint is all of the run's state.
type runner struct {
	*Agent
	*Checkpoint
}

// Run works on a goal until it ends or pauses. An error means that it could not start.
func (a *Agent) Run(ctx context.Context, goal string) (*Result, error) {
	if strings.TrimSpace(goal) == "" {
		return nil, errors.New("the goal is empty")
	}
	r := &runner{a, &Checkpoint{
		ID: strings.ToLower(rand.Text()), Conversation: newConversation(goal), Evidence: newEvidence(), Guard: newGuard(),
		Requests: []wire.ActionRequest{},
	}}
	r.Evidence.noteUserText(goal)
	return r.runToEnd(ctx)
}

// Resume continues a paused run, on what is left of its ceilings, and uses the checkpoint up. The
// reply is the user's answer to the run's question. A run whose approval is still pending pauses again
// without calling the model.
func (a *Agent) Resume(ctx context.Context, paused *Checkpoint, reply string) (*Result, error) {
	switch hasReply := strings.TrimSpace(reply) != ""; {
	case !paused.resumable():
		return nil, errors.New("this is not the checkpoint of a paused run")
	case paused.Paused == NeedsClarification && !hasReply:
		return nil, errors.New("the run asked a question, and needs a reply")
	case paused.Paused == AwaitingApproval && hasReply:
		return nil, errors.New("the run waits for an approver, and takes no reply")
	case hasReply:
		paused.Conversation.Messages = append(paused.Conversation.Messages, chat.User(reply))
		paused.Conversation.Task += "\n" + reply
		paused.Evidence.noteUserText(reply)
	}
	return (&runner{a, paused}).runToEnd(ctx)
}

func (c *Checkpoint) resumable() bool {
	return c != nil && c.ID != "" && (c.Paused == NeedsClarification || c.Paused == AwaitingApproval) &&
		c.Evidence.Objects != nil && c.Evidence.Words != nil && c.Evidence.Named != nil &&
		c.Guard.Denied != nil && c.Guard.Attempts != nil && c.Guard.Invalid != nil
}

var errOutOfTime = errors.New("the time ceiling was reached")

func (r *runner) runToEnd(ctx context.Context) (*Result, error) {
	start := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, r.config.Ceilings.Time-r.Usage.elapsed(), errOutOfTime)
	defer cancel()
	var end *Ending
	if err := r.loadTools(ctx, &r.Conversation); err == nil {
		end = r.catchUp(ctx)
	} else if end = r.stopped(ctx); end == nil {
		return nil, err
	}
	if end == nil {
		end = r.converse(ctx, &r.Conversation)
	}
	if end.Outcome == NeedsClarification {
		r.Evidence.resolveDoubt(end.Evidence)
	}
	r.Usage.Seconds += time.Since(start).Seconds()
	r.record(Event{Kind: EndEvent, Outcome: end.Outcome, Text: end.Text})
	result := &Result{Run: r.ID, Ending: *end, Requests: slices.Clone(r.Requests), Usage: r.Usage, Trace: slices.Clip(r.Trace)}
	r.Paused = end.Outcome
	if r.resumable() {
		result.Checkpoint = r.Checkpoint
	}
	return result, nil
}

// stopped returns an ending if the run has no more time.
func (r *runner) stopped(ctx context.Context) *Ending {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return nil
	case errors.Is(cause, errOutOfTime):
		return escalate(TimeCeiling, "The ceiling of %s was reached before an answer.", r.config.Ceilings.Time)
	default:
		return escalate(Interrupted, "The run was interrupted before an answer.")
	}
}

// Tools are one actor's tools, such as those of a [client.Dataset].
type Tools interface {
	Tools(ctx context.Context) ([]wire.ToolDefinition, error)
	CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)
}
