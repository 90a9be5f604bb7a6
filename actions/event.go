package actions

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/rdf"
)

// Kinds returns every kind.
func Kinds() []Kind {
	return []Kind{
		KindProposal, KindDryRun, KindRefusal, KindDuplicate, KindReview, KindEscalation, KindInvalidation, KindExecution, KindExpiry,
		KindSettlement, KindControl, KindErasure, KindSource, KindFate, KindBundle,
	}
}

func encodeEntry(e *Entry) []byte {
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
	e.Origin = withoutResult(r.Origin)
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
	t.Put(numbered(eventKeys, e.Sequence), encodeEntry(&entry))
	if subscribe := t.service.config.Subscribe; subscribe != nil {
		return subscribe(t.Tx, t.dataset.Name(), e.Sequence-1)
	}
	return nil
}
