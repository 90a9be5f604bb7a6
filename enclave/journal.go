package enclave

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// A localAction is a request that succeeded at an enclave, as the core is told of it.
type localAction struct {
	ID           string          `json:"id"`
	Time         time.Time       `json:"time"`
	Actor        string          `json:"actor"`
	Action       string          `json:"action"`
	Object       string          `json:"object"`
	Params       json.RawMessage `json:"params,omitempty"`
	AgentVersion string          `json:"agentVersion,omitempty"`
	Confidence   float64         `json:"confidence"`
	actions.Basis
	// Performed says that the contract's outside calls were made, with this result.
	Performed bool            `json:"performed,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Source    snapshotSource  `json:"source"`
	// Follows has the ID of each object that the action changed. The value is the logged action that
	// changed it before, or empty if it was as Source left it.
	Follows map[string]string `json:"follows"`
	// After has, for the latter, the last action of the enclave that Source held. It matters if the core loses Source.
	After map[string]string `json:"after,omitempty"`
	// Created are the objects that did not exist before it.
	Created []string `json:"created,omitempty"`
	// Undone says that its change has been taken back.
	Undone bool `json:"undone,omitempty"`
	// Accepted, in a delta, says that the core has accepted it once, and is told of it only in case it has forgotten.
	Accepted bool `json:"accepted,omitempty"`
	// Erased says that the enclave no longer has its params and result.
	Erased bool `json:"erased,omitempty"`
}

func (a *localAction) fate(outcome Outcome) Fate {
	return Fate{ID: a.ID, Action: a.Action, Object: a.Object, Actor: a.Actor, Outcome: outcome, Performed: a.Performed}
}

// A logEntry is an action as the enclave keeps it.
type logEntry struct {
	localAction
	Change change `json:"change,omitzero"`
	// Redone, if set, is what the change did when it was applied again to a later snapshot.
	Redone *change `json:"redone,omitempty"`
	// Fate is the core's latest judgement of it.
	Fate *Fate `json:"fate,omitempty"`
	// Settled says that only a restore of the core can give it another fate. The entry then leaves its params, result
	// and change to the request, so that erasing those leaves no copy.
	Settled bool `json:"settled,omitempty"`
}

func (e *logEntry) key() string {
	if e.Settled {
		return fmt.Sprintf("%s%016x", settledKeys, math.MaxInt64-e.Time.UnixMicro())
	}
	return fmt.Sprintf("%s%016x", logKeys, e.Time.UnixMicro())
}

func (e *logEntry) is(outcome Outcome) bool { return e.Fate != nil && e.Fate.Outcome == outcome }

// shownFate is the fate as the enclave's users get it. An action that follows a refused one is refused for them
// before the core has said so, as its change is gone.
func (e *logEntry) shownFate() Fate {
	switch {
	case e.Undone && !e.is(Refused):
		fate := e.fate(Refused)
		fate.Code, fate.Message = fault.Precondition(predecessorCheck), followsRefused
		return fate
	case e.Fate == nil:
		return e.fate(Unjudged)
	default:
		return *e.Fate
	}
}

func (e *logEntry) settle() {
	e.Settled, e.Params, e.Result, e.Change, e.Redone = true, nil, nil, change{}, nil
}

// recallArguments gives a settled entry the params and the result of its request.
func (e *logEntry) recallArguments(tx *dataset.Tx) error {
	request, err := actions.RequestIn(tx, e.ID)
	if err == nil {
		e.Params, e.Result, e.Erased = request.Params, request.Result, request.Erased
	}
	return err
}

func objectKey(prefix, objectID string) string {
	return fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(objectID)))
}

// Journal logs a request in the commit that makes it succeed, if its dataset came from a bundle. It
// is for [actions.Config].
func Journal(tx *dataset.Tx, done actions.Success) error {
	in, err := load[installation](tx.Get, installationKey)
	if err != nil || in == nil {
		return err
	}
	governance, err := tx.Governance()
	if err != nil {
		return err
	}
	contract, err := governance.Contracts.Get(done.Action)
	if err != nil {
		return err
	}
	e := logEntry{Change: newChange(done.Draft.Removed, done.Draft.Added), localAction: localAction{
		ID: done.ID, Time: tx.Time(), Actor: done.Actor, Action: done.Action, Object: done.Object.ID, Params: done.Params,
		AgentVersion: done.AgentVersion, Confidence: done.Confidence, Basis: done.Basis,
		Performed: len(contract.Calls) > 0, Result: done.Result, Source: in.Source, Follows: map[string]string{}, After: map[string]string{},
	}}
	for i, node := range done.Draft.Objects {
		if node.IsBlank() && i > 0 {
			continue // a replay would give it another label
		}
		if err := e.noteChanged(tx, node, governance.Types.ID(node)); err != nil {
			return err
		}
	}
	done.Fate = &wire.RequestFate{Outcome: Unjudged}
	return store(tx, e.key(), e)
}

// noteChanged records what the action found of an object, and makes it the last to have changed it.
func (a *localAction) noteChanged(tx *dataset.Tx, node rdf.Term, id string) error {
	previous, err := tx.Get(objectKey(headKeys, id))
	if err != nil {
		return err
	}
	a.Follows[id] = string(previous)
	tx.Put(objectKey(headKeys, id), []byte(a.ID))
	if settled, err := tx.Get(objectKey(lastSettledKeys, id)); err != nil {
		return err
	} else if previous == nil && settled != nil {
		a.After[id] = string(settled)
	}
	version, err := tx.ObjectVersion(node)
	if version == 0 {
		a.Created = append(a.Created, id)
	}
	return err
}
