package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/onticdb/ontic/ontology/contracts"
)

// An Executor reaches one outside service. It must be safe for concurrent use, and heed its context.
type Executor interface {
	// Call performs an operation. After an error the call may or may not have had its effect, unless
	// the error wraps [ErrNotSent].
	Call(ctx context.Context, call Call) (Outcome, error)
	// Lookup returns the outcome of the call with the same key, and performs nothing.
	Lookup(ctx context.Context, call Call) (Outcome, error)
}

var (
	// ErrNotSent marks a call that certainly had no effect: it did not reach the service, or was turned away unread.
	ErrNotSent = errors.New("the call was not sent")
	// ErrAnswered marks a call that the service has finished with, without telling its outcome. A
	// lookup that then finds nothing proves that it had no effect.
	ErrAnswered = errors.New("the service answered with an error")
)

// A Call asks a service to perform an operation.
type Call struct {
	// Key is the idempotency key: the same on every try.
	Key       string                     `json:"key"`
	Operation string                     `json:"operation"`
	Request   string                     `json:"request"`
	Dataset   string                     `json:"dataset"`
	Action    string                     `json:"action"`
	Actor     string                     `json:"actor"`
	Object    ObjectRef                  `json:"object"`
	Params    json.RawMessage            `json:"params"`
	Context   map[string]json.RawMessage `json:"context,omitempty"`
	// Compensates is the key of the call that this one undoes.
	Compensates string `json:"compensates,omitempty"`
	// Statements are the transaction of a call to a source.
	Statements []contracts.BoundStatement `json:"-"`
	// Mapped is set if the contract describes the call as HTTP.
	Mapped *contracts.MappedCall `json:"-"`
	// Pending is the result that came with [StatusPending], such as the ID of a job.
	Pending json.RawMessage `json:"-"`
	// InDoubt says that an earlier try may have taken effect, so that a refusal of this one may prove nothing.
	InDoubt bool `json:"-"`
}

// A Status is what a service says of a call.
type Status string

// The statuses.
const (
	StatusSucceeded Status = "succeeded"
	StatusFailed    Status = "failed"    // final, and nothing was done
	StatusPartial   Status = "partial"   // final, and something was done that must be undone
	StatusPending   Status = "pending"   // not final yet
	StatusNotFound  Status = "not_found" // of a lookup: the service has not seen the key
)

func (s Status) final() bool { return s == StatusSucceeded || s == StatusFailed || s == StatusPartial }
func (s Status) known() bool { return s.final() || s == StatusPending || s == StatusNotFound }

// An Outcome is a service's answer to a call or a lookup.
type Outcome struct {
	Status Status `json:"status"`
	// Result is a JSON object.
	Result  json.RawMessage `json:"result,omitempty"`
	Message string          `json:"message,omitempty"`
	// RetryAfter is how long the service asked to be left alone. It counts even beside an error.
	RetryAfter time.Duration `json:"-"`
}

var errUnconfigured = fmt.Errorf("%w: the service is not configured", ErrNotSent)

// invoke calls a method of an executor that may be missing, may panic or may give an unknown status.
func invoke(ctx context.Context, executor Executor, method func(Executor, context.Context, Call) (Outcome, error), call Call) (outcome Outcome, err error) {
	if executor == nil {
		return outcome, errUnconfigured
	} else if ctx.Err() != nil {
		return outcome, fmt.Errorf("%w: %w", ErrNotSent, ctx.Err())
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the executor panicked: %v", cause)
		}
	}()
	outcome, err = method(executor, ctx, call)
	if err == nil && !outcome.Status.known() {
		err = errors.New("the reply has no known status")
	}
	return outcome, err
}
