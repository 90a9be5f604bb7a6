package database_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/table"
)

func TestOnlyChangesThatWaitCountAgainstTheMemoryOfAReplication(t *testing.T) {
	t.Parallel()
	db := databasetest.New(t, database.PostgreSQL)
	db.Exec(t, `CREATE TABLE notes (id serial PRIMARY KEY, body text)`)
	address, err := database.Parse(db.URL)
	require.NoError(t, err)
	r, err := address.Replicate(t.Context(), []*database.FollowedTable{{Relation: database.Relation{Table: "notes"}, Columns: []table.Column{{Name: "body"}}}})
	require.NoError(t, err)
	// The server drops the slot a moment after the connection, and until then refuses to drop the database.
	defer db.Exec(t, `SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = current_database()`)
	defer r.Close()
	transactions, err := r.Start(t.Context(), 10_000)
	require.NoError(t, err)
	nextChanges := func() int {
		for transaction := range transactions {
			if len(transaction.Changes) > 0 {
				return len(transaction.Changes)
			}
		}
		return 0
	}
	for range 5 {
		db.Exec(t, `INSERT INTO notes (body) SELECT repeat('x', 1000) FROM generate_series(1, 5)`)
		require.Equal(t, 5, nextChanges())
	}
	db.Exec(t, `INSERT INTO notes (body) SELECT repeat('x', 1000) FROM generate_series(1, 10)`)
	require.Zero(t, nextChanges())
	require.ErrorContains(t, r.Err(), "more than 10000 bytes")
}
