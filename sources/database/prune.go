package database

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

const (
	// keysPerReading bounds the memory of pruning, and keysPerDelete the time for which it holds locks.
	keysPerReading = 100_000
	keysPerDelete  = 500
)

// PruneCalls deletes the outcomes that were recorded before about some time, and whose keys isOver accepts. A
// transaction with such a key would run again.
func (a Address) PruneCalls(ctx context.Context, before time.Time, isOver func(key string) (bool, error)) error {
	for {
		keys, err := a.oldCalls(ctx, before, isOver)
		if err != nil || len(keys) == 0 {
			return err
		}
		if deleted, err := a.deleteCalls(ctx, keys); err != nil || deleted < keysPerReading {
			return err
		}
	}
}

func (a Address) oldCalls(ctx context.Context, before time.Time, isOver func(key string) (bool, error)) (keys []rdf.Term, _ error) {
	snapshot, err := a.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	query := "SELECT call_key FROM " + contracts.CallsTable + " WHERE recorded_at < '" + before.UTC().Format(time.DateTime) + "'"
	rows, err := snapshot.Open(ctx, Relation{Query: query}, []table.Column{{Name: "call_key"}})
	if fault.Is(err, fault.NotFound) { // Nothing has been written back yet.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(keys) < keysPerReading {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		key := strings.Clone(row[0].Text)
		if over, err := isOver(key); err != nil {
			return nil, err
		} else if over {
			keys = append(keys, rdf.String(key))
		}
	}
	return keys, nil
}

func (a Address) deleteCalls(ctx context.Context, keys []rdf.Term) (deleted int64, _ error) {
	w, err := a.openWriter(ctx, "")
	if err != nil {
		return 0, err
	}
	defer w.close()
	for batch := range slices.Chunk(keys, keysPerDelete) {
		text := slices.Repeat([]string{", "}, len(batch)+1)
		text[0], text[len(batch)] = "DELETE FROM "+contracts.CallsTable+" WHERE call_key IN (", ")"
		rows, _, err := w.run(ctx, contracts.BoundStatement{Text: text, Values: batch})
		if deleted += rows; err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}
