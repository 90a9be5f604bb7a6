package actions

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// A Kind is the occasion of an audit event.
type Kind string

// The kinds.
const (
	KindProposal   Kind = "proposal"   // a request was recorded and decided
	KindDryRun     Kind = "dry_run"    // a dry run was decided
	KindRefusal    Kind = "refusal"    // something was refused that made or changed no request
	KindReview     Kind = "review"     // a request was approved or rejected
	KindExecution  Kind = "execution"  // a call or a compensation ended
	KindExpiry     Kind = "expiry"     // a request was not approved in time
	KindSettlement Kind = "settlement" // a person gave a request its outcome
	KindControl    Kind = "control"    // a stage, the kill switch or the retention changed
	KindErasure    Kind = "erasure"    // arguments were erased
)

// Kinds returns every kind.
func Kinds() []Kind {
	return []Kind{KindProposal, KindDryRun, KindRefusal, KindReview, KindExecution, KindExpiry, KindSettlement, KindControl, KindErasure}
}

// An Event is one link of the audit chain. It holds nothing that retention may have to erase.
type Event struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Kind     Kind      `json:"kind"`
	// Actor caused the event, and Requester proposed its request.
	Actor         string     `json:"actor"`
	Requester     string     `json:"requester,omitempty"`
	AgentVersion  string     `json:"agentVersion,omitempty"`
	Authority     string     `json:"authority"`
	Request       string     `json:"request,omitempty"`
	Origin        *Origin    `json:"origin,omitempty"`
	State         State      `json:"state,omitempty"`
	Action        string     `json:"action,omitempty"`
	ActionVersion int        `json:"actionVersion,omitempty"`
	Object        *ObjectRef `json:"object,omitempty"`
	// SourceVersions are those of the affected objects before the request, and Versions those after.
	SourceVersions  map[string]uint64 `json:"sourceVersions,omitempty"`
	Versions        map[string]uint64 `json:"versions,omitempty"`
	OntologyVersion int               `json:"ontologyVersion,omitempty"`
	ModelHash       string            `json:"modelHash,omitempty"`
	Stage           Stage             `json:"stage,omitempty"`
	Decision        *policy.Decision  `json:"decision,omitempty"`
	Review          *Review           `json:"review,omitempty"`
	Commit          string            `json:"commit,omitempty"`
	CommitKind      string            `json:"commitKind,omitempty"`
	Error           fault.Code        `json:"error,omitempty"`
	Note            string            `json:"note,omitempty"`
	// ErasedThrough is the last event whose arguments an erasure removed.
	ErasedThrough uint64 `json:"erasedThrough,omitempty"`
	ArgumentsHash string `json:"argumentsHash,omitempty"`
	// Previous is the hash of the event before, or empty.
	Previous string `json:"previous"`
}

// Arguments are the erasable part of an event.
type Arguments struct {
	// Salt keeps erased arguments from being guessed from their hash.
	Salt    string          `json:"salt"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Comment string          `json:"comment,omitempty"`
}

// An Entry is an event as it is stored and exported. Hashes are of the exact JSON text.
type Entry struct {
	Hash string `json:"hash"`
	// Event decodes as an [Event], and Arguments, unless they are erased, as [Arguments].
	Event     json.RawMessage `json:"event"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Decode returns the entry's event.
func (e *Entry) Decode() (event Event, err error) {
	err = json.Unmarshal(e.Event, &event)
	return event, err
}

func (e *Entry) encode() []byte {
	if e.Arguments == nil {
		return slices.Concat([]byte(`{"hash":"`+e.Hash+`","event":`), e.Event, []byte("}"))
	}
	return slices.Concat([]byte(`{"hash":"`+e.Hash+`","event":`), e.Event, []byte(`,"arguments":`), e.Arguments, []byte("}"))
}

func hashOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func (t *txn) eventOf(r *record, kind Kind) Event {
	e := Event{
		Kind: kind, Requester: r.Actor, AgentVersion: r.AgentVersion, State: r.State, Action: r.Action,
		ActionVersion: r.ActionVersion, Object: &r.Object, ModelHash: r.ModelHash, Stage: r.Stage, Decision: r.Decision, Commit: r.Commit,
		CommitKind: r.CommitKind,
	}
	if !r.DryRun {
		e.Request = r.ID
	}
	if r.Origin != nil {
		e.Origin = &Origin{Authority: r.Origin.Authority, Request: r.Origin.Request, Performed: r.Origin.Performed}
	}
	for _, object := range r.Objects {
		id := t.Types.ID(rdf.Term(object.Node))
		if object.Before > 0 {
			e.SourceVersions = put(e.SourceVersions, id, object.Before)
		}
		if object.After > 0 {
			e.Versions = put(e.Versions, id, object.After)
		}
	}
	if r.Review != nil {
		e.Review = &Review{Verb: r.Review.Verb, Actor: r.Review.Actor, Time: r.Review.Time}
	}
	if r.Error != nil {
		e.Error = r.Error.Code
	}
	return e
}

func argumentsOf(r *record) *Arguments {
	arguments := &Arguments{Params: r.Params, Result: r.Result}
	for _, review := range []*Review{r.Review, r.Settlement} {
		if review != nil {
			arguments.Comment = review.Comment
		}
	}
	return arguments
}

// log appends an event to the chain.
func (t *txn) log(e Event, arguments *Arguments) (err error) {
	var entry Entry
	if arguments != nil {
		arguments.Salt = rand.Text()
		if entry.Arguments, err = json.Marshal(arguments); err != nil {
			return err
		}
		e.ArgumentsHash = hashOf(entry.Arguments)
	}
	e.Sequence, e.Previous, e.Time = t.ledger.Events+1, t.ledger.Hash, t.Time()
	e.Actor, e.Authority, e.OntologyVersion = t.actor.ID, t.service.config.Authority, t.Version.Number
	if entry.Event, err = json.Marshal(&e); err != nil {
		return err
	}
	entry.Hash = hashOf(entry.Event)
	t.ledger.Events, t.ledger.Hash = e.Sequence, entry.Hash
	t.Put(numbered(eventKeys, e.Sequence), entry.encode())
	return nil
}
