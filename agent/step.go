package agent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/internal/toolschema"
)

const (
	maxCallsPerStep = 16
	// sendAttempts counts the tries of one call that fails in a way worth retrying.
	sendAttempts = 3
	firstBackoff = 50 * time.Millisecond
)

// A call is one tool call of the model's, and what became of it.
type call struct {
	chat.ToolCall
	tool      *tool // nil if the model made it up
	arguments map[string]json.RawMessage
	// step is when the model made the call. A sub-agent can move the run on before it is carried out.
	step int

	key     string
	answer  json.RawMessage
	err     *client.Error
	blocked bool
	// unmet is set beside an answer that is not what the model asked for, such as a denial.
	unmet   bool
	seconds float64
	// current holds the objects that the loop read after the call, by ID.
	current map[string]json.RawMessage
}

func (c *call) block(err *client.Error) { c.err, c.blocked = err, true }

func (c *call) isRead() bool { return c.blocked || c.tool.kind == reading }

// text returns an argument that is a string.
func (c *call) text(name string) (value string) {
	_ = json.Unmarshal(c.arguments[name], &value) // the server reports any other type
	return value
}

// decode reads the arguments of one of the loop's own tools, as leniently as the server reads those of its tools.
func (c *call) decode(into any) error {
	return json.Unmarshal(toolschema.New(c.tool.schema).Coerce(mustEncode(c.arguments)), into)
}

// report is what the model is told.
func (c *call) report() string {
	if c.err == nil && c.current == nil {
		return string(c.answer)
	}
	return string(mustEncode(struct {
		Error   *client.Error              `json:"error,omitempty"`
		Request json.RawMessage            `json:"request,omitempty"`
		Current map[string]json.RawMessage `json:"objects_now,omitempty"`
	}{c.err, c.answer, c.current}))
}

func (r *runner) parse(c *conversation, asked []chat.ToolCall) []*call {
	calls := make([]*call, len(asked))
	for i, a := range asked {
		next := &call{ToolCall: a, tool: c.find(a.Function.Name), step: r.Usage.Steps}
		// The arguments are encoded again on their way, so the server would never see a repeated key.
		ambiguous := strictjson.CheckUnambiguous([]byte(a.Function.Arguments))
		switch err := json.Unmarshal([]byte(a.Function.Arguments), &next.arguments); {
		case next.tool == nil:
			next.block(fault.New(UnknownTool, "You have no tool %q.", a.Function.Name))
		case err != nil || next.arguments == nil:
			next.block(fault.New(fault.InvalidArguments, "The arguments must be one JSON object."))
			asked[i].Function.Arguments = "{}" // endpoints refuse a conversation that holds broken JSON
		case ambiguous != nil:
			next.block(fault.New(fault.InvalidArguments, "The arguments are not valid: %w.", ambiguous))
		case i >= maxCallsPerStep:
			next.block(fault.New(Skipped, "A step may have at most %d calls.", maxCallsPerStep))
		case next.tool.kind == responding && len(asked) > 1:
			next.block(fault.New(Skipped, "Call %s alone, after you have seen the results.", RespondTool))
		}
		calls[i] = next
	}
	return calls
}

// act carries out one step's calls. Neighbouring reads run together, and everything else in order.
// Once a call has gone wrong no later write of the step is made, as it may have counted on that call.
func (r *runner) act(ctx context.Context, c *conversation, asked []chat.ToolCall) (end *Ending) {
	onPlan := true
	for calls := r.parse(c, asked); len(calls) > 0; {
		n := 0
		for n < len(calls) && calls[n].isRead() {
			n++
		}
		switch {
		case n > 0:
			r.read(ctx, calls[:n])
		case onPlan && end == nil:
			end = r.perform(ctx, c, calls[0])
		default:
			calls[0].block(fault.New(Skipped, "This was not done, because an earlier call of the same step did not succeed."))
		}
		n = max(n, 1)
		for _, done := range calls[:n] {
			onPlan = onPlan && done.err == nil && !done.unmet
			r.reportCall(c, done)
			if !r.Guard.allowsRepair(done) && end == nil {
				end = escalate(RepairFailed, "The arguments of %s were wrong twice: %s", done.Function.Name, done.err.Message)
			}
		}
		calls = calls[n:]
	}
	return end
}

func (r *runner) perform(ctx context.Context, c *conversation, next *call) *Ending {
	switch next.tool.kind {
	case writing:
		return r.write(ctx, c, next)
	case delegating:
		return r.delegate(ctx, c, next)
	}
	var said response
	if err := next.decode(&said); err != nil {
		next.block(fault.New(fault.InvalidArguments, "kind and text must be strings, and evidence a list of IDs."))
		return nil
	}
	if said.Kind == needTool {
		c.offer(next, said.Tool)
		return nil
	}
	end, refusal := r.checkResponse(said)
	if refusal != nil {
		next.block(refusal)
	} else {
		next.answer = json.RawMessage(`{"delivered":true}`)
	}
	return end
}

func (r *runner) read(ctx context.Context, calls []*call) {
	var group sync.WaitGroup
	for _, c := range calls {
		if !c.blocked {
			group.Go(func() {
				start := time.Now()
				c.answer, c.err = r.send(ctx, c.tool.name, json.RawMessage(c.Function.Arguments), sendAttempts)
				c.seconds = time.Since(start).Seconds()
			})
		}
	}
	group.Wait()
	for _, c := range calls {
		if c.err != nil && c.err.Code != fault.NotFound && c.err.Code != fault.TypeMismatch {
			continue
		}
		r.Evidence.noteAsked(c.Function.Arguments)
		if c.tool.name != describeOntology {
			r.Evidence.noteCommit(c.answer)
		}
		if r.Evidence.noteAnswer(c.answer, c.step) == 0 && c.tool.name != describeOntology {
			r.Evidence.Bare = true
		}
		if c.err == nil && c.tool.name == resolveEntity {
			r.Evidence.noteResolution(c.text("text"), c.answer)
		}
	}
}

// send calls the server.
func (a *Agent) send(ctx context.Context, name string, arguments json.RawMessage, attempts int) (json.RawMessage, *client.Error) {
	for wait := firstBackoff; ; wait *= 4 {
		answer, err := a.config.Tools.CallTool(ctx, name, arguments)
		if err == nil {
			return answer, nil
		}
		failure, ok := errors.AsType[*client.Error](err)
		if !ok {
			failure = fault.New(fault.Unavailable, "%w", err)
		}
		if attempts--; attempts == 0 || !failure.Retryable && !failure.Code.Inconclusive() || !sleep.For(ctx, wait) {
			return nil, failure
		}
	}
}

// reportCall tells the model, the trace and the statistics about a call.
func (r *runner) reportCall(c *conversation, done *call) {
	report := done.report()
	c.Messages = append(c.Messages, chat.Result(done.ToolCall, report))
	event := Event{
		Kind: CallEvent, Step: done.step, Agent: c.specialist, Seconds: done.seconds, Tool: done.Function.Name, Key: done.key,
		Arguments: mustEncode(done.Function.Arguments), Result: done.answer, Error: done.err, Blocked: done.blocked,
	}
	if done.arguments != nil {
		event.Arguments = json.RawMessage(strings.TrimSpace(done.Function.Arguments))
	}
	if done.tool != nil && done.tool.kind == writing {
		event.Action, event.Object = done.action(), done.object()
	}
	r.record(event)
	if !done.blocked {
		c.Previous = done.tool.name
		r.config.Statistics.noteCall(done.tool.name, done.seconds, len(report))
	}
}
