package enclave

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/rdf"
)

// A snapshotSource is the state of the core that an enclave's data was copied from. Zero means that there has
// been no snapshot, and so stands for objects as they were first made.
type snapshotSource struct {
	Dataset string `json:"dataset,omitempty"`
	Commit  uint64 `json:"commit,omitempty"`
}

// A localAction is a request that succeeded at an enclave, as the core is told of it.
type localAction struct {
	ID           string          `json:"id"`
	Time         time.Time       `json:"time"`
	Actor        string          `json:"actor"`
	Action       string          `json:"action"`
	Object       string          `json:"object"`
	Params       json.RawMessage `json:"params"`
	AgentVersion string          `json:"agentVersion,omitempty"`
	Confidence   float64         `json:"confidence"`
	// Model is the hash of the ontology version without its policy.
	Model string `json:"model"`
	// Performed says that the contract's outside calls were made, with this result.
	Performed bool            `json:"performed,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Source    snapshotSource  `json:"source"`
	// Follows has the ID of each object that the action changed. The value is the logged action that
	// changed it before, or empty if it was as Source left it.
	Follows map[string]string `json:"follows"`
	// Created are those of them that did not exist before it.
	Created []string `json:"created,omitempty"`
}

// A logEntry is an action in the enclave's log.
type logEntry struct {
	localAction
	Change change `json:"change"`
	// Redone, if set, is what the change did when it was applied again to a later snapshot.
	Redone *change `json:"redone,omitempty"`
	// Fate is the core's latest judgement of it, and Undone says that its change has been taken back.
	Fate   *Fate `json:"fate,omitempty"`
	Undone bool  `json:"undone,omitempty"`
}

func (e *logEntry) key() string { return fmt.Sprintf("%s%016x", logKeys, e.Time.UnixMicro()) }

func (e *logEntry) is(outcome Outcome) bool { return e.Fate != nil && e.Fate.Outcome == outcome }

func headKey(objectID string) string {
	return fmt.Sprintf("%s%x", headKeys, sha256.Sum256([]byte(objectID)))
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
		AgentVersion: done.AgentVersion, Confidence: done.Confidence, Model: governance.Contracts.ModelHash(),
		Performed: len(contract.Calls) > 0, Result: done.Result, Source: in.Source, Follows: map[string]string{},
	}}
	for i, node := range done.Draft.Objects {
		if node.IsBlank() && i > 0 {
			continue // a replay would give it another label
		}
		if err := e.noteChanged(tx, node, governance.Types.ID(node)); err != nil {
			return err
		}
	}
	return store(tx, e.key(), e)
}

// noteChanged records what the action found of an object, and makes it the last to have changed it.
func (a *localAction) noteChanged(tx *dataset.Tx, node rdf.Term, id string) error {
	previous, err := tx.Get(headKey(id))
	if err != nil {
		return err
	}
	a.Follows[id] = string(previous)
	tx.Put(headKey(id), []byte(a.ID))
	version, err := tx.ObjectVersion(node)
	if version == 0 {
		a.Created = append(a.Created, id)
	}
	return err
}

// Status describes the enclave that works on a dataset.
func (s *Service) Status(ctx context.Context, name string) (Status, error) {
	in, log, err := s.readLog(ctx, name)
	if err != nil {
		return Status{}, err
	}
	status := Status{Enclave: s.config.Name, Dataset: name, Authority: history.LocalAuthority, Bundle: in.Bundle, Actions: []Fate{}}
	for _, e := range log {
		fate := e.fate(Unjudged)
		if e.Fate != nil {
			fate = *e.Fate
		}
		if e.Undone && fate.Outcome != Refused {
			fate.Message = "its change is undone, as it follows a refused action"
		}
		status.Actions = append(status.Actions, fate)
	}
	return status, nil
}

func (s *Service) readLog(ctx context.Context, name string) (in *installation, log []*logEntry, _ error) {
	if err := s.requireEnclave(name); err != nil {
		return nil, nil, err
	}
	d, err := s.catalog.Get(name)
	if err != nil {
		return nil, nil, errNoBundle(s.config.Name)
	}
	err = d.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		if in, err = load[installation](tx.Get, installationKey); err != nil {
			return err
		} else if in == nil {
			return errNoBundle(s.config.Name)
		}
		log, err = loadAll[logEntry](tx, logKeys)
		return err
	})
	return in, log, err
}

// Export writes the parts of a delta: every action without a final fate, in order, and every
// annotation made at this enclave. No delta depends on another, so any of them may be lost.
func (s *Service) Export(ctx context.Context, name string, sink PartSink) error {
	_, log, err := s.readLog(ctx, name)
	if err != nil {
		return err
	}
	var open []localAction
	for _, e := range log {
		if !e.is(Accepted) && !e.is(Refused) {
			open = append(open, e.localAction)
		}
	}
	if err := writeValues(sink, actionsPart, open...); err != nil {
		return err
	}
	d, err := s.catalog.Get(name)
	if err != nil {
		return err
	}
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	return s.writeAnnotations(d, sink, func(e *crdt.Entry) bool { return e.Site == s.config.Name && !isOfDeleted(r, e) })
}
