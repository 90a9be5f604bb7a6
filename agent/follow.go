package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/wire"
)

// pollInterval is the pause between looks at a request that is executing.
const pollInterval = 100 * time.Millisecond

// follow handles a call whose answer is an action request. It waits while the request executes, and
// then acts on its state: it pauses for approval, verifies a success or records a refusal.
func (r *runner) follow(ctx context.Context, c *call) *Ending {
	request, err := r.track(c)
	for err == nil && request.State == wire.StateExecuting && sleep.For(ctx, pollInterval) {
		if answer, failure := r.readDirectly(ctx, getRequest, map[string]string{"request_id": request.ID}); failure == nil {
			c.answer = answer
			request, err = r.track(c)
		}
	}
	if err != nil {
		return escalate(OutcomeUnknown, "The answer to %s is not a request: %v", c.Function.Name, err)
	}
	id := request.Object.ID
	c.unmet = request.State != wire.StateSucceeded && request.State != wire.StateProposed
	switch {
	case failedCheck(request):
		r.noteFailedCheck(ctx, c, id, request.Error)
	case request.State == wire.StateDenied || request.State == wire.StateRejected:
		r.Guard.Denied[id] = true
	case request.DryRun:
		r.Guard.Attempts[id]++
	case request.State == wire.StateNeedsApproval:
		return &Ending{Outcome: AwaitingApproval, Text: fmt.Sprintf("Request %s (%s on %s) waits for an approver.", request.ID, request.Action, id)}
	case request.State == wire.StateSucceeded:
		return r.verify(ctx, c, request)
	case request.State == wire.StateOutcomeUnknown || request.State == wire.StateExecuting:
		return r.escalateUnknown(ctx, "Request %s (%s on %s) is %s. A person must find out what happened before it is tried again.", request.ID, request.Action, id, request.State)
	}
	return nil
}

// track notes the request that a call answered with.
func (r *runner) track(c *call) (request wire.ActionRequest, _ error) {
	if err := json.Unmarshal(c.answer, &request); err != nil {
		return request, err
	}
	r.Evidence.noteAnswer(c.answer, c.step)
	if i := r.indexOfRequest(request.ID); i >= 0 && !request.DryRun {
		r.Requests[i] = request
	} else {
		r.Requests = append(r.Requests, request)
	}
	return request, nil
}

func (r *runner) indexOfRequest(id string) int {
	return slices.IndexFunc(r.Requests, func(request wire.ActionRequest) bool { return request.ID == id })
}

// verify reads back the known objects that a request changed, for the model to see, and holds each to
// the version that the request reported.
func (r *runner) verify(ctx context.Context, c *call, request wire.ActionRequest) *Ending {
	for _, id := range slices.Sorted(maps.Keys(request.Versions)) {
		if _, known := r.Evidence.Objects[id]; !known {
			continue
		}
		switch version, err := r.reread(ctx, c, id); {
		case err != nil && err.Code == fault.NotFound: // the action deleted it, or moved it out of sight
		case err != nil:
			return cmp.Or(r.stopped(ctx), escalate(Unverified, "Request %s succeeded, but %s could not be read back: %s", request.ID, id, err.Message))
		case version < request.Versions[id]:
			return escalate(Unverified, "Request %s left %s at version %d, but the store has version %d.", request.ID, id, request.Versions[id], version)
		}
	}
	return nil
}

// reread adds an object's present state to what the model is told about a call.
func (r *runner) reread(ctx context.Context, c *call, id string) (version uint64, _ *client.Error) {
	answer, err := r.readDirectly(ctx, getObject, map[string]string{"object_type": r.Evidence.Objects[id].Type, "object_id": id})
	if err != nil {
		return 0, err
	}
	var object Reference
	if err := json.Unmarshal(answer, &object); err != nil {
		return 0, fault.New(fault.Internal, "the answer is not an object: %w", err)
	}
	r.Evidence.noteAnswer(answer, c.step)
	if c.current == nil {
		c.current = map[string]json.RawMessage{}
	}
	c.current[id] = answer
	return object.Version, nil
}

// readDirectly calls a read tool for the loop's own purposes, not at the model's wish.
func (r *runner) readDirectly(ctx context.Context, name string, arguments map[string]string) (json.RawMessage, *client.Error) {
	start, encoded := time.Now(), mustEncode(arguments)
	answer, err := r.send(ctx, name, encoded, sendAttempts)
	r.record(Event{Kind: CheckEvent, Seconds: time.Since(start).Seconds(), Tool: name, Arguments: encoded, Result: answer, Error: err})
	return answer, err
}

func (c *Checkpoint) pending() (id string) {
	for _, request := range c.Requests {
		if request.State == wire.StateNeedsApproval && !request.DryRun {
			id = request.ID
		}
	}
	return id
}

// catchUp tells the model of a resumed run what became of its request. It does so as the result of a
// tool, since the request holds text that is not the user's.
func (r *runner) catchUp(ctx context.Context) *Ending {
	id := r.pending()
	if id == "" {
		return nil
	}
	arguments := map[string]string{"request_id": id}
	message := chat.Calling(getRequest, string(mustEncode(arguments)))
	look := &call{ToolCall: message.ToolCalls[0], step: r.Usage.Steps}
	if look.answer, look.err = r.readDirectly(ctx, getRequest, arguments); look.err != nil {
		return &Ending{Outcome: AwaitingApproval, Text: fmt.Sprintf("Request %s could not be read: %s", id, look.err.Message)}
	}
	end := r.follow(ctx, look)
	if end == nil {
		r.Conversation.Messages = append(r.Conversation.Messages, message, chat.Result(look.ToolCall, look.report()))
	}
	return end
}

// AwaitApproval returns once a paused run's request has been decided or has expired, or with an error
// when ctx ends first. It spends nothing of the run's ceilings.
func (a *Agent) AwaitApproval(ctx context.Context, paused *Checkpoint, every time.Duration) error {
	arguments := mustEncode(map[string]string{"request_id": paused.pending()})
	for {
		var request wire.ActionRequest
		answer, failure := a.send(ctx, getRequest, arguments, 1)
		switch {
		case failure != nil && !failure.Retryable:
			return failure
		case failure == nil && (json.Unmarshal(answer, &request) != nil || request.State != wire.StateNeedsApproval):
			return nil
		case !sleep.For(ctx, every):
			return ctx.Err()
		}
	}
}
