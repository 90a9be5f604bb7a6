package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

// Sources are the systems of record that datasets are synced from.
type Sources interface {
	// Executor returns what runs the Statements of a dataset's calls on a source, or says why nothing may.
	Executor(dataset, source string) (Executor, error)
	// Wrote is told of a change, in the transaction that commits it, whose request has written to a source.
	Wrote(tx *dataset.Tx, source string, change *dataset.Draft)
	// Freshness tells how well the state that a transaction sees reflects a source, for the object with an ID.
	Freshness(tx *dataset.Tx, source, object string) (Freshness, error)
}

// Freshness is what a dataset knows of how current it is.
type Freshness struct {
	// SyncedAt is the moment of the source that the dataset reflects. It is zero if there is none.
	SyncedAt time.Time
	// Doubt, if set, says why the object may be older than that.
	Doubt string
}

// noSources is all that an enclave or an evaluation has.
type noSources struct{}

func (noSources) Executor(string, string) (Executor, error) {
	return nil, errors.New("this server has no sources")
}

func (noSources) Wrote(*dataset.Tx, string, *dataset.Draft) {}

func (noSources) Freshness(*dataset.Tx, string, string) (Freshness, error) {
	return Freshness{Doubt: "this server has no sources"}, nil
}

// executor returns the one that makes a call for the session's dataset.
func (s Session) executor(call contracts.Call) (Executor, error) {
	if call.Source != "" {
		executor, err := s.service.config.Sources.Executor(s.dataset.Name(), call.Source)
		if err != nil {
			return nil, fmt.Errorf("writes to the source %q, but %w", call.Source, err)
		}
		return executor, nil
	}
	if executor := s.service.config.Executors[call.Service]; executor != nil {
		return executor, nil
	}
	return nil, fmt.Errorf("calls the service %q, which the operator has not configured", call.Service)
}

// staleSource is the details of a [fault.StaleSource].
type staleSource struct {
	Source        string   `json:"source"`
	LagSeconds    *float64 `json:"lagSeconds"`
	MaxLagSeconds float64  `json:"maxLagSeconds"`
}

// checkFresh refuses a request whose facts may be older than its contract allows.
func (a *assessment) checkFresh() error {
	for _, source := range slices.Sorted(maps.Keys(a.contract.Fresh)) {
		found, err := a.service.config.Sources.Freshness(a.Tx, source, a.Object.ID)
		if err != nil {
			return err
		}
		limit, lag := a.contract.Fresh[source], max(a.Time().Sub(found.SyncedAt), 0)
		details, problem := staleSource{Source: source, MaxLagSeconds: limit.Seconds()}, "it has not been synced"
		if !found.SyncedAt.IsZero() {
			if lag <= limit && found.Doubt == "" {
				continue
			}
			lag = lag.Round(time.Millisecond)
			details.LagSeconds, problem = new(lag.Seconds()), "its lag is "+lag.String()
		}
		if found.Doubt != "" {
			problem += ", and " + found.Doubt
		}
		stale := fault.New(fault.StaleSource, "%s needs the source %s to lag by at most %s: %s", a.Action, source, limit, problem)
		if stale.Details, err = json.Marshal(details); err != nil {
			return err
		}
		return stale
	}
	return nil
}
