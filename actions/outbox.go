package actions

import (
	"fmt"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

// The audit log is also the outbox of webhooks: it is durable and ordered, and commits with what it tells.

// LastEvent returns the sequence number of a dataset's latest audit event, or 0.
func LastEvent(tx *dataset.Tx) (uint64, error) {
	t := txn{Tx: tx}
	_, err := t.load(ledgerKey, &t.ledger)
	return t.ledger.Events, err
}

// EventAt returns an audit event, which no policy has judged.
func EventAt(tx *dataset.Tx, sequence uint64) (Event, error) {
	_, event, err := (&txn{Tx: tx}).entry(sequence)
	return event, err
}

// LogSourceState logs that a source has failed or recovered. It must be all that its transaction logs.
func (s *Service) LogSourceState(tx *dataset.Tx, d *dataset.Dataset, actor, source string, state wire.SourceState) error {
	t, err := s.As(d, &policy.Actor{ID: actor}).begin(tx)
	if err != nil {
		return err
	}
	event := Event{Kind: KindSource, Source: source, SourceState: state, Note: fmt.Sprintf("source %s is %s", source, state)}
	if err := t.log(event, nil); err != nil {
		return err
	}
	return t.storeLedger()
}
