package agent

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/client"
)

// An EventKind says what a trace event records.
type EventKind string

// The kinds of event.
const (
	// ModelEvent is one step: the tools shown and the model's reply.
	ModelEvent EventKind = "model"
	// CallEvent is a tool call that the model asked for.
	CallEvent EventKind = "call"
	// CheckEvent is a read that the loop made by itself, to refresh or verify.
	CheckEvent EventKind = "check"
	// EndEvent is the end of a run, or a pause in it.
	EndEvent EventKind = "end"
)

// An Event is one line of a trace. The loop writes it; the model cannot.
type Event struct {
	Run  string    `json:"run"`
	Time time.Time `json:"time"`
	Step int       `json:"step"`
	// Agent is the sub-agent at work, or empty for the main one.
	Agent   string    `json:"agent,omitempty"`
	Kind    EventKind `json:"kind"`
	Seconds float64   `json:"seconds,omitempty"`

	Shown []string `json:"shown,omitempty"`
	Text  string   `json:"text,omitempty"`
	Cost  float64  `json:"cost,omitempty"`

	Tool string `json:"tool,omitempty"`
	// Arguments are the model's, and Key is the idempotency key that the loop added to them.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Key       string          `json:"key,omitempty"`
	// Action and Object are set for a write.
	Action string          `json:"action,omitempty"`
	Object string          `json:"object,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *client.Error   `json:"error,omitempty"`
	// Blocked means that the error is a guard's, and the server was not asked.
	Blocked bool `json:"blocked,omitempty"`

	Outcome Outcome `json:"outcome,omitempty"`
}

func (r *runner) record(e Event) {
	e.Run, e.Step, e.Time = r.ID, cmp.Or(e.Step, r.Usage.Steps), time.Now().UTC()
	r.Trace = append(r.Trace, e)
	if r.config.Trace != nil {
		r.config.Trace(e)
	}
}
