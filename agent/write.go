package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

func (c *call) object() string { return c.text("object_id") }

func (c *call) action() string {
	if c.tool.proposes {
		return cmp.Or(c.tool.action, c.text("action_type"))
	}
	return c.tool.name
}

// write sends a write that the guards admit, and follows it to its outcome.
func (r *runner) write(ctx context.Context, c *conversation, w *call) *Ending {
	if refusal := r.admit(c, w); refusal != nil {
		w.block(refusal)
		return nil
	}
	if end := r.stopped(ctx); end != nil {
		w.block(fault.New(Skipped, "The run has no more time."))
		return end
	}
	arguments, attempts := r.completeArguments(w), 1
	if w.key != "" { // only then is a repeat harmless
		attempts = sendAttempts
	}
	start := time.Now()
	w.answer, w.err = r.send(ctx, w.tool.name, arguments, attempts)
	for tries := 1; r.Evidence.catchUpOn(w) && tries < sendAttempts; tries++ {
		w.answer, w.err = r.send(ctx, w.tool.name, r.completeArguments(w), attempts)
	}
	w.seconds = time.Since(start).Seconds()
	switch {
	case w.err != nil:
		return r.handleRefusal(ctx, w)
	case w.tool.proposes:
		return r.follow(ctx, w)
	}
	r.Evidence.noteAnswer(w.answer, w.step)
	return nil
}

// completeArguments returns the model's arguments with the loop's own. The key depends on nothing but the run
// and the intent, so a retry, or a checkpoint that is resumed twice, has one effect.
func (r *runner) completeArguments(w *call) json.RawMessage {
	arguments := maps.Clone(w.arguments)
	maps.DeleteFunc(arguments, func(name string, _ json.RawMessage) bool { return slices.Contains(w.tool.supplied, name) })
	intent := canonical(mustEncode(arguments))
	values := map[string]string{versionArgument: r.version, mentionArgument: r.Evidence.mentionOf(w.object()), wire.ReadAt: r.Evidence.readAtFor(w)}
	if slices.Contains(w.tool.supplied, keyArgument) {
		digest := sha256.Sum256(fmt.Appendf(nil, "%s %s", w.tool.name, intent))
		w.key = fmt.Sprintf("%s-%x", r.ID, digest[:8])
		values[keyArgument] = w.key
	}
	for _, name := range w.tool.supplied {
		if values[name] != "" {
			arguments[name] = mustEncode(values[name])
		}
	}
	return mustEncode(arguments)
}

// canonical sorts the members of valid JSON at every depth.
func canonical(text json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return text
	}
	return mustEncode(value)
}

func (r *runner) handleRefusal(ctx context.Context, w *call) *Ending {
	switch id := w.object(); {
	case w.err.Code.Inconclusive():
		return r.escalateUnknown(ctx, "It is not known whether %s on %s was carried out (idempotency key %q): %s", w.action(), id, w.key, w.err.Message)
	case w.err.Code == fault.Forbidden:
		r.Guard.Denied[id] = true
	case w.err.Code != fault.InvalidArguments:
		r.noteFailedCheck(ctx, w, id, w.err)
	}
	return nil
}

// failedCheck tells a request that was stale, or failed a precondition, from one that a person rejected.
func failedCheck(request wire.ActionRequest) bool {
	return request.State == wire.StateRejected && request.Error != nil && (request.Review == nil || request.Review.Verb != wire.VerbReject)
}

// noteFailedCheck counts a failed check against its object, and refreshes a stale one so that the
// model can plan again.
func (r *runner) noteFailedCheck(ctx context.Context, c *call, id string, failure *client.Error) {
	r.Guard.Attempts[id]++
	r.Evidence.noteAnswer(failure.Details, c.step)
	if failure.Code == fault.StaleVersion {
		r.rereadStale(ctx, c, id, failure)
	}
}

// escalateUnknown escalates a write without an outcome, under the ceiling's name if that is what cut it off.
func (r *runner) escalateUnknown(ctx context.Context, format string, args ...any) *Ending {
	end := escalate(OutcomeUnknown, format, args...)
	if stop := r.stopped(ctx); stop != nil {
		end.Reason, end.Text = stop.Reason, stop.Text+" "+end.Text
	}
	return end
}
