package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/onticdb/ontic/sources/table"
)

const (
	// setupTimeout bounds the waits for locks and for older transactions, which a new slot must outlast.
	setupTimeout = 5 * time.Second
	// controlTimeout bounds a query of the catalog or of the log's position.
	controlTimeout = 30 * time.Second
)

// A Replication follows some PostgreSQL tables by logical replication, from a snapshot of them.
//
// Its slot is temporary. The database thus never keeps its log for a follower that is down, and nothing is
// left when one goes for good. A follower that comes back begins with a new snapshot.
type Replication struct {
	address Address
	tables  []*FollowedTable
	// control is for queries, and log for the replication protocol.
	control, log      *pgconn.PgConn
	oids, publication string
	slot              pglogrepl.CreateReplicationSlotResult

	// These are set by Start. err is set before transactions is closed.
	transactions chan Transaction
	stop         context.CancelFunc
	err          error
}

// Replicate prepares to follow some tables. Its error says why that cannot be done.
func (a Address) Replicate(ctx context.Context, tables []*FollowedTable) (*Replication, error) {
	r := &Replication{address: a, tables: tables}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	if err := r.prepare(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Replication) prepare(ctx context.Context) error {
	config, err := r.address.PostgresConfig()
	if err != nil {
		return err
	}
	if r.control, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return r.address.unreachable(err)
	}
	level, err := value(ctx, r.control, "SHOW wal_level")
	if err != nil || level != "logical" {
		return cmp.Or(err, fmt.Errorf("the server's wal_level is %s, not logical", level))
	}
	for _, t := range r.tables {
		if err := t.inspect(ctx, r.control); err != nil {
			return err
		}
	}
	config = config.Copy()
	maps.Copy(config.RuntimeParams, PostgresSettings())
	config.RuntimeParams["replication"], config.RuntimeParams["lock_timeout"] = "database", strconv.Itoa(int(setupTimeout.Milliseconds()))
	if r.log, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return r.address.unreachable(err)
	}
	if err := r.control.Exec(ctx, "SET synchronous_commit = local; SET lock_timeout = "+config.RuntimeParams["lock_timeout"]).Close(); err != nil {
		return err
	}
	if r.publication, err = r.publish(ctx); err != nil {
		return err
	}
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: true, Mode: pglogrepl.LogicalReplication, SnapshotAction: "EXPORT_SNAPSHOT"}
	if r.slot, err = pglogrepl.CreateReplicationSlot(ctx, r.log, "ontic_"+strings.ToLower(rand.Text()), "pgoutput", options); err != nil {
		return fmt.Errorf("no replication slot could be made: %w", err)
	}
	return nil
}

// Copy gives each row of each table as it was when the slot was made, with its key. The row is valid only
// during the call. Copy comes before Start.
func (r *Replication) Copy(ctx context.Context, visit func(table int, key string, row []table.Value) error) error {
	snapshot, err := r.address.SnapshotAt(ctx, r.slot.SnapshotName)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	for i, t := range r.tables {
		rows, err := snapshot.Open(ctx, t.Relation, t.withKey())
		if err != nil {
			return err
		}
		for err == nil {
			var row []table.Value
			if row, err = rows.Next(); err == nil {
				err = visit(i, keyOf(row[len(t.Columns):]), row[:len(t.Columns)])
			}
		}
		if closeErr := rows.Close(); !errors.Is(err, io.EOF) || closeErr != nil {
			return errors.Join(err, closeErr)
		}
	}
	// A table that was rewritten or truncated after the snapshot was taken reads as empty in it.
	return r.Verify(ctx)
}

// keyOf returns a text that people can read, and that no other values have.
func keyOf(values []table.Value) string {
	if len(values) == 1 {
		return strings.Clone(values[0].Text)
	}
	var key []byte
	for _, v := range values {
		key = append(strconv.AppendQuote(key, v.Text), ' ')
	}
	return string(key[:len(key)-1])
}

// A Position is a place in the log.
type Position = pglogrepl.LSN

// Now returns a position past every transaction that is durable. With exact, it is also past those that
// have been committed without waiting for the disk, at the price of a record in the log.
func (r *Replication) Now(ctx context.Context, exact bool) (Position, error) {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	query := "SELECT pg_current_wal_flush_lsn()"
	if exact {
		query = "SELECT pg_logical_emit_message(true, 'ontic', '')"
	}
	text, err := value(ctx, r.control, query)
	if err != nil {
		return 0, r.address.unreachable(err)
	}
	position, err := pglogrepl.ParseLSN(text)
	return position, cmp.Or(err, r.Verify(ctx))
}

// Close ends the replication, and with it the slot.
func (r *Replication) Close() {
	if r.stop != nil {
		r.stop()
		for range r.transactions { //nolint:revive // The receiver has ended when the channel is closed.
		}
	}
	for _, conn := range []*pgconn.PgConn{r.log, r.control} {
		if conn != nil {
			_ = postgresSession{conn}.close() // Nothing is lost with it.
		}
	}
}
