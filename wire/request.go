package wire

import (
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// ReadAt is the member of a read tool's answer that names its commit, and the argument that takes it back.
const ReadAt = "read_at"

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
	// ReadAt, if set, is the commit at which the proposer read its facts. The proposal is refused if
	// anything that the contract reads has changed since.
	ReadAt string `json:"read_at,omitempty"`
	// AgentVersion identifies the proposing agent's configuration, for the audit log.
	AgentVersion string `json:"agent_version,omitempty"`
	// Mention is the words by which a person named the object, unless they gave its ID. How surely
	// they lead to it is the match.confidence of approval rules and policies.
	Mention string `json:"mention,omitempty"`
	// Origin marks the replay of another authority's request. Only the embedding program can set it.
	Origin *Origin `json:"-"`
}

// An ActionRequest is a proposal and all that became of it, as one actor may see it.
type ActionRequest struct {
	ID            string       `json:"id"`
	State         RequestState `json:"state"`
	Action        string       `json:"action"`
	ActionVersion int          `json:"actionVersion"`
	Actor         string       `json:"actor"`
	// Object is the target, at the version on which the request was decided.
	Object   ObjectRef                  `json:"object"`
	Params   json.RawMessage            `json:"params,omitempty"`
	Decision *Decision                  `json:"decision,omitempty"`
	Evidence map[string]json.RawMessage `json:"evidence,omitempty"`
	Diff     []FieldChange              `json:"diff,omitempty"`
	// Quads is Diff in RDF. Only the embedding program gets it.
	Quads QuadDiff `json:"-"`
	// HiddenChanges says that Diff lacks changes which the read policy hides from this reviewer.
	HiddenChanges bool `json:"hiddenChanges,omitempty"`
	// Explanations say in words why it needs approval.
	Explanations []string `json:"explanations,omitempty"`
	// Duplicate says that the proposal made no request, as this identical one was waiting.
	Duplicate bool `json:"duplicate,omitempty"`
	// Expires is the end of the wait for approval.
	Expires time.Time `json:"expires,omitzero"`
	// Approvals are those so far, of the ApproversNeeded. EscalatedTo is the role that was called on.
	ApproversNeeded int      `json:"approversNeeded,omitempty"`
	Approvals       []Review `json:"approvals,omitempty"`
	EscalatedTo     string   `json:"escalatedTo,omitempty"`
	// Review is the one that ended the wait.
	Review     *Review         `json:"review,omitempty"`
	Settlement *Review         `json:"settlement,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
	// Versions are those that Commit gave to the objects, by ID.
	Versions map[string]uint64 `json:"versions,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	// CommitKind is "local_commit" at an enclave, whose commits the core may yet refuse.
	CommitKind string `json:"commitKind,omitempty"`
	// Fate is the core's word on that commit. A refusal also makes the request rejected, with an Error.
	Fate     *RequestFate `json:"fate,omitempty"`
	Error    *fault.Error `json:"error,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`

	OntologyVersion int       `json:"ontologyVersion"`
	Authority       string    `json:"authority"`
	Origin          *Origin   `json:"origin,omitempty"`
	DryRun          bool      `json:"dryRun,omitempty"`
	Erased          bool      `json:"erased,omitempty"`
	Created         time.Time `json:"created"`
	Updated         time.Time `json:"updated"`
}

// Provisional reports whether a request has succeeded only at an enclave, so that the core may yet refuse it.
func (r *ActionRequest) Provisional() bool {
	return r.State == StateSucceeded && r.CommitKind != "" && (r.Fate == nil || r.Fate.Outcome != FateAccepted)
}

// A RequestFate is what the core has made of an enclave's request, as far as bundles have told.
type RequestFate struct {
	Outcome FateOutcome `json:"outcome"`
	// Request is its ID at the core, if it became a request there.
	Request string `json:"request,omitempty"`
	// Reason says why the outcome is not final.
	Reason string `json:"reason,omitempty"`
}

// A RequestState is where a request stands.
type RequestState string

// The states.
const (
	StateProposed       RequestState = "proposed"        // a dry run that policy did not deny
	StateShadow         RequestState = "shadow"          // decided and recorded, never executed
	StateNeedsApproval  RequestState = "needs_approval"  // waits for another actor
	StateExecuting      RequestState = "executing"       // its objects are reserved and its calls under way
	StateSucceeded      RequestState = "succeeded"       // its effects are committed
	StateFailed         RequestState = "failed"          // a call failed, and nothing was done
	StateOutcomeUnknown RequestState = "outcome_unknown" // waits, with its objects reserved, for the service or a person
	StateRejected       RequestState = "rejected"        // a check failed, or a reviewer or an enclave's core said no
	StateDenied         RequestState = "denied"          // policy said no
	StateExpired        RequestState = "expired"         // nobody approved it in time
	StateCompensated    RequestState = "compensated"     // what its calls did has been undone
)

// Open reports whether a request in this state will go on to another.
func (s RequestState) Open() bool {
	return s == StateNeedsApproval || s == StateExecuting || s == StateOutcomeUnknown
}

// An Origin is where a replayed request was first made.
type Origin struct {
	Authority string `json:"authority"`
	// Request is its ID there, which the contract's $request stands for. No other request may have it.
	Request string `json:"request"`
	// Performed says that the calls were made there, with this result. They are not made again.
	Performed bool            `json:"performed,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
}

// An ObjectRef names an object at a version.
type ObjectRef struct {
	ID      string `json:"id"`
	Type    string `json:"type,omitempty"`
	Version uint64 `json:"version,omitempty"`
}

// A QuadDiff is the quads that a request removes and adds.
type QuadDiff struct{ Removed, Added []rdf.Quad }

// A FieldChange is what a request does to one field of one object.
type FieldChange struct {
	Object  string            `json:"object"`
	Field   string            `json:"field"`
	Removed []json.RawMessage `json:"removed,omitempty"`
	Added   []json.RawMessage `json:"added,omitempty"`
}

// A Review is a person's word on a request.
type Review struct {
	Verb    Verb      `json:"verb"`
	Actor   string    `json:"actor"`
	Time    time.Time `json:"time"`
	Comment string    `json:"comment,omitempty"`
}

// A Verb is something that a person does to a request.
type Verb string

// The verbs.
const (
	VerbApprove Verb = "approve"
	VerbReject  Verb = "reject"
	VerbSettle  Verb = "settle"
)

// RequestVerbs is the answer to GET /requests/{id}/verbs: whether the caller may use each verb. One that does not
// apply to the request's state is nil.
type RequestVerbs struct {
	Approve *Decision `json:"approve,omitempty"`
	Reject  *Decision `json:"reject,omitempty"`
	Settle  *Decision `json:"settle,omitempty"`
}

// A Settlement is what a person has found out about a request whose outcome was unknown.
type Settlement struct {
	// State is succeeded, which commits the effects, or else failed or compensated.
	State RequestState `json:"state"`
	// Result, if set, stands for the result of the calls.
	Result  json.RawMessage `json:"result,omitempty"`
	Comment string          `json:"comment,omitempty"`
}

// A RequestFilter picks requests. Empty fields match all.
type RequestFilter struct {
	State  RequestState `json:"state,omitempty"`
	Action string       `json:"action,omitempty"`
	// Object is the ID of the target, or of another object that the request changes.
	Object string `json:"object,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// A RequestPage lists requests, newest first.
type RequestPage struct {
	Requests   []*ActionRequest `json:"requests"`
	NextCursor string           `json:"next_cursor,omitempty"`
}

// A Decision is an outcome and what it rests on.
type Decision struct {
	Outcome PolicyOutcome `json:"outcome"`
	// Reasons are the codes of the rules that denied or asked for approval, sorted.
	Reasons       []string `json:"reasons,omitempty"`
	PolicyVersion string   `json:"policyVersion,omitempty"`
	// AllowsHiddenChanges is the policy's leave to approve a request of which a part is hidden.
	AllowsHiddenChanges bool `json:"-"`
	// Cause is the error behind the reason POLICY_ERROR. It can quote the input, so it is for the operator.
	Cause error `json:"-"`
}

// A PolicyOutcome is the answer to a question.
type PolicyOutcome string

// The outcomes.
const (
	PolicyAllow         PolicyOutcome = "allow"
	PolicyDeny          PolicyOutcome = "deny"
	PolicyNeedsApproval PolicyOutcome = "needs_approval"
)

// A Verdict goes with an approval or a rejection. Reason is another name for Comment.
type Verdict struct {
	Comment string `json:"comment,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Decided is the details of the error for a review of a request that no longer waits for one.
type Decided struct {
	Request string       `json:"request"`
	State   RequestState `json:"state"`
	// Review, if a person decided, says who and when.
	Review *Review `json:"review,omitempty"`
}

// StaleRead is the details of the error for a proposal whose facts have changed since its ReadAt.
type StaleRead struct {
	// ReadAt is the commit up to which Changed goes.
	ReadAt  string        `json:"read_at"`
	Changed []ChangedFact `json:"changed"`
	// More says that Changed is not all: there are too many, or they cannot be named to the proposer.
	More bool `json:"more,omitempty"`
}

// A ChangedFact names a field of an object, or with no field an object that has come or gone. Version is the
// object's present one, if the change has raised it.
type ChangedFact struct {
	Object  string `json:"object"`
	Field   string `json:"field,omitempty"`
	Version uint64 `json:"version,omitempty"`
}

// MissingArgument is the details of the error for a proposal that lacks an argument which its contract requires.
type MissingArgument struct {
	Name string `json:"missing"`
}
