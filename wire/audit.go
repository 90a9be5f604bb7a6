package wire

import (
	"crypto/ed25519"
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// An AuditEntry is an event as it is stored and exported. Hashes are of the exact JSON text.
type AuditEntry struct {
	Hash string `json:"hash"`
	// Event decodes as an [AuditEvent], and Arguments, unless they are erased, as [AuditArguments].
	Event     json.RawMessage `json:"event"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Decode returns the entry's event.
func (e *AuditEntry) Decode() (event AuditEvent, err error) {
	err = json.Unmarshal(e.Event, &event)
	return event, err
}

// An AuditEvent is one link of the audit chain. It holds nothing that retention may have to erase.
type AuditEvent struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Kind     EventKind `json:"kind"`
	// Actor caused the event, and Requester proposed its request.
	Actor         string       `json:"actor"`
	Requester     string       `json:"requester,omitempty"`
	AgentVersion  string       `json:"agentVersion,omitempty"`
	Authority     string       `json:"authority"`
	Request       string       `json:"request,omitempty"`
	Origin        *Origin      `json:"origin,omitempty"`
	State         RequestState `json:"state,omitempty"`
	Action        string       `json:"action,omitempty"`
	ActionVersion int          `json:"actionVersion,omitempty"`
	Object        *ObjectRef   `json:"object,omitempty"`
	// SourceVersions are those of the affected objects before the request, and Versions those after.
	SourceVersions  map[string]uint64 `json:"sourceVersions,omitempty"`
	Versions        map[string]uint64 `json:"versions,omitempty"`
	OntologyVersion int               `json:"ontologyVersion,omitempty"`
	ModelHash       string            `json:"modelHash,omitempty"`
	Stage           Stage             `json:"stage,omitempty"`
	Decision        *Decision         `json:"decision,omitempty"`
	Review          *Review           `json:"review,omitempty"`
	Commit          string            `json:"commit,omitempty"`
	CommitKind      string            `json:"commitKind,omitempty"`
	Error           fault.Code        `json:"error,omitempty"`
	Note            string            `json:"note,omitempty"`
	// Suspended is set if the kill switch was thrown or reset, and says which.
	Suspended *bool `json:"suspended,omitempty"`
	// Source has failed or recovered, and is now in SourceState.
	Source      string      `json:"source,omitempty"`
	SourceState SourceState `json:"sourceState,omitempty"`
	// Fate is what a bundle has told of an enclave's request.
	Fate FateOutcome `json:"fate,omitempty"`
	// ErasedThrough is the last event whose arguments an erasure removed.
	ErasedThrough uint64 `json:"erasedThrough,omitempty"`
	ArgumentsHash string `json:"argumentsHash,omitempty"`
	// Previous is the hash of the event before, or empty.
	Previous string `json:"previous"`
}

// ChangesRequest reports whether the event made a request or changed one.
func (e *AuditEvent) ChangesRequest() bool {
	return e.Request != "" && e.Kind != KindRefusal && e.Kind != KindDuplicate
}

// An EventKind is the occasion of an audit event.
type EventKind string

// The kinds.
const (
	KindProposal     EventKind = "proposal"     // a request was recorded and decided
	KindDryRun       EventKind = "dry_run"      // a dry run was decided
	KindRefusal      EventKind = "refusal"      // something was refused that made or changed no request
	KindReview       EventKind = "review"       // a request was approved or rejected
	KindExecution    EventKind = "execution"    // a call or a compensation ended
	KindExpiry       EventKind = "expiry"       // a request was not approved in time
	KindDuplicate    EventKind = "duplicate"    // a proposal was answered with an identical request that waits
	KindEscalation   EventKind = "escalation"   // a request has waited so long that another role is called on
	KindInvalidation EventKind = "invalidation" // an ontology version ended a request that waited
	KindSettlement   EventKind = "settlement"   // a person gave a request its outcome
	KindControl      EventKind = "control"      // a stage, the kill switch or the retention changed
	KindErasure      EventKind = "erasure"      // arguments were erased
	KindSource       EventKind = "source"       // a source failed or recovered
	KindFate         EventKind = "fate"         // a bundle told what the core has made of an enclave's request
	KindBundle       EventKind = "bundle"       // a bundle withdrew data from an enclave, or replaced direct writes
)

// AuditArguments are the erasable part of an event.
type AuditArguments struct {
	// Salt keeps erased arguments from being guessed from their hash.
	Salt    string          `json:"salt"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Comment string          `json:"comment,omitempty"`
}

// An AuditFilter picks events. Empty fields match all.
type AuditFilter struct {
	// Actor matches who caused the event and who proposed its request.
	Actor   string    `json:"actor,omitempty"`
	Action  string    `json:"action,omitempty"`
	Object  string    `json:"object,omitempty"`
	Request string    `json:"request,omitempty"`
	Kind    string    `json:"kind,omitempty"`
	State   string    `json:"state,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	// After is the sequence number to go on from.
	After uint64 `json:"after,omitempty"`
	// Limit applies to pages, not to exports.
	Limit int `json:"limit,omitempty"`
}

// An AuditPage lists events, oldest first.
type AuditPage struct {
	Entries []AuditEntry `json:"entries"`
	// Next, unless zero, is the After of the next page.
	Next uint64 `json:"next,omitempty"`
}

// An AuditHead is a signed statement of how far an audit chain reached. Kept elsewhere, it shows any later
// change to the events up to it.
type AuditHead struct {
	Dataset   string            `json:"dataset"`
	Authority string            `json:"authority"`
	Events    uint64            `json:"events"`
	Hash      string            `json:"hash"`
	Time      time.Time         `json:"time"`
	PublicKey ed25519.PublicKey `json:"publicKey"`
	Signature []byte            `json:"signature"`
}

// AuditVerification is the verdict on a chain.
type AuditVerification struct {
	Valid bool `json:"valid"`
	// Events counts those that were found sound, and Erased those of them without their arguments.
	Events uint64 `json:"events"`
	Erased uint64 `json:"erased"`
	// Unsigned counts the events after the head, which are chained to it but which it does not cover.
	Unsigned uint64 `json:"unsigned,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

type (
	// An Erasure asks for the arguments of earlier audit events to be erased.
	Erasure struct {
		Before time.Time `json:"before"`
	}
	// Erased is the answer to an [Erasure].
	Erased struct {
		Events int `json:"events"`
	}
)
