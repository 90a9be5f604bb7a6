package actions

import (
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// A State is where a request stands.
type State string

// The states.
const (
	Proposed       State = "proposed"        // a dry run that policy did not deny
	Shadow         State = "shadow"          // decided and recorded, never executed
	NeedsApproval  State = "needs_approval"  // waits for another actor
	Executing      State = "executing"       // its objects are reserved and its calls under way
	Succeeded      State = "succeeded"       // its effects are committed
	Failed         State = "failed"          // a call failed, and nothing was done
	OutcomeUnknown State = "outcome_unknown" // waits, with its objects reserved, to be settled
	Rejected       State = "rejected"        // a check failed, or a reviewer said no
	Denied         State = "denied"          // policy said no
	Expired        State = "expired"         // nobody approved it in time
	Compensated    State = "compensated"     // what its calls did has been undone
)

// States returns every state.
func States() []State {
	return []State{Proposed, Shadow, NeedsApproval, Executing, Succeeded, Failed, OutcomeUnknown, Rejected, Denied, Expired, Compensated}
}

// Open reports whether a request in this state will go on to another.
func (s State) Open() bool { return s == NeedsApproval || s == Executing || s == OutcomeUnknown }

// A Proposal asks for an action.
type Proposal struct {
	Action   string          `json:"action_type"`
	ObjectID string          `json:"object_id"`
	Params   json.RawMessage `json:"params,omitempty"`
	// IdempotencyKey is the actor's own name for the request. A dry run needs none.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	DryRun         bool   `json:"dry_run,omitempty"`
	// OntologyVersion, if set, must be the installed version's number, label, hash or model hash.
	OntologyVersion string `json:"ontology_version,omitempty"`
	// AgentVersion identifies the proposing agent's configuration, for the audit log.
	AgentVersion string `json:"agent_version,omitempty"`
	// Mention is the words by which a person named the object, unless they gave its ID. How surely
	// they lead to it is the match.confidence of approval rules and policies.
	Mention string `json:"mention,omitempty"`
	// Origin marks the replay of another authority's request. Only the embedding program can set it.
	Origin *Origin `json:"-"`
	// Guard, if set, is the embedding program's own check, made first and in the same transaction.
	Guard func(*dataset.Tx) error `json:"-"`
}

// A Success is a request at the moment its change is adopted.
type Success struct {
	*Request
	AgentVersion string
	Confidence   float64
	Draft        *dataset.Draft
}

// An Origin is where a replayed request was first made.
type Origin struct {
	Authority string `json:"authority"`
	// Request is its ID there, which the contract's $request stands for. No other request may have it.
	Request string `json:"request"`
	// Performed says that the calls were made there, with this result. They are not made again.
	Performed bool            `json:"performed,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	// Confidence, if set, is the match confidence that was worked out there.
	Confidence *float64 `json:"-"`
}

// An ObjectRef names an object at a version.
type ObjectRef struct {
	ID      string `json:"id"`
	Type    string `json:"type,omitempty"`
	Version uint64 `json:"version,omitempty"`
}

// A Change is what a request does to one field of one object.
type Change struct {
	Object  string            `json:"object"`
	Field   string            `json:"field"`
	Removed []json.RawMessage `json:"removed,omitempty"`
	Added   []json.RawMessage `json:"added,omitempty"`
}

// A Verb is something that a person does to a request.
type Verb string

// The verbs.
const (
	Approve Verb = "approve"
	Reject  Verb = "reject"
	Settle  Verb = "settle"
)

// A Review is a person's word on a request.
type Review struct {
	Verb    Verb      `json:"verb"`
	Actor   string    `json:"actor"`
	Time    time.Time `json:"time"`
	Comment string    `json:"comment,omitempty"`
}

// A Request is a proposal and all that became of it, as one actor may see it.
type Request struct {
	ID            string `json:"id"`
	State         State  `json:"state"`
	Action        string `json:"action"`
	ActionVersion int    `json:"actionVersion"`
	Actor         string `json:"actor"`
	// Object is the target, at the version on which the request was decided.
	Object   ObjectRef                  `json:"object"`
	Params   json.RawMessage            `json:"params,omitempty"`
	Decision *policy.Decision           `json:"decision,omitempty"`
	Evidence map[string]json.RawMessage `json:"evidence,omitempty"`
	Diff     []Change                   `json:"diff,omitempty"`
	// Expires is the end of the wait for approval.
	Expires    time.Time       `json:"expires,omitzero"`
	Review     *Review         `json:"review,omitempty"`
	Settlement *Review         `json:"settlement,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
	// Versions are those that Commit gave to the objects, by ID.
	Versions map[string]uint64 `json:"versions,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	// CommitKind is "local_commit" at an enclave, whose commits the core may yet refuse.
	CommitKind string       `json:"commitKind,omitempty"`
	Error      *fault.Error `json:"error,omitempty"`
	Warnings   []string     `json:"warnings,omitempty"`

	OntologyVersion int       `json:"ontologyVersion"`
	Authority       string    `json:"authority"`
	Origin          *Origin   `json:"origin,omitempty"`
	DryRun          bool      `json:"dryRun,omitempty"`
	Erased          bool      `json:"erased,omitempty"`
	Created         time.Time `json:"created"`
	Updated         time.Time `json:"updated"`
}
