package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/sources/table"
)

const (
	// statusInterval is how often the server is told that the follower lives, and is asked where its log ends.
	statusInterval = time.Second
	// silenceTimeout ends a connection on which those questions get no answer.
	silenceTimeout = time.Minute
	// waitingTransactions is how many are kept ready. The rest wait in the server's log.
	waitingTransactions = 4096
)

// A Transaction is one that the database has committed. One without changes only tells how far the log
// has been read.
type Transaction struct {
	End Position
	// Received is when the whole of it had come.
	Received time.Time
	Changes  []RowChange
}

// A RowChange replaces one row of a table. An insert has no OldKey, and a delete no Values.
type RowChange struct {
	Table  int
	OldKey *string
	Key    string
	Values []table.Value
	// Kept lists the columns whose values are long and the same as before, and so were not sent.
	Kept []int
}

// Start returns the transactions after the snapshot, in order. When the channel is closed, Err says why.
// It is closed too if those that have not been taken from it would need more than about so much memory.
func (r *Replication) Start(ctx context.Context, mostBytes int) (<-chan Transaction, error) {
	from, err := pglogrepl.ParseLSN(r.slot.ConsistentPoint)
	if err != nil {
		return nil, err
	}
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'", "publication_names '" + r.publication + "'"}}
	starting, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	if err := pglogrepl.StartReplication(starting, r.log, r.slot.SlotName, from, options); err != nil {
		return nil, r.address.unreachable(err)
	}
	ctx, r.stop = context.WithCancel(ctx)
	r.transactions = make(chan Transaction, waitingTransactions)
	go func() {
		defer close(r.transactions)
		r.err = damage.Catch(func() error { return (&receiver{Replication: r, position: from, mostBytes: mostBytes}).run(ctx) })
	}()
	return r.transactions, nil
}

// Err returns why the transactions have ended.
func (r *Replication) Err() error { return r.err }

type receiver struct {
	*Replication
	position Position // up to which all has been passed on
	open     *Transaction
	// bytes is the size of all changes so far. passedBytes has what it was as each transaction was passed on,
	// beginning with the last that has been taken.
	bytes, mostBytes int
	passedBytes      []int
}

// count adds the memory of a change to that of those which are waiting.
func (r *receiver) count(c RowChange) error {
	const changeBytes, valueBytes = 128, 56
	r.bytes += changeBytes + 2*len(c.Key)
	for _, v := range c.Values {
		r.bytes += valueBytes + len(v.Text)
	}
	if r.bytes-r.takenBytes() > r.mostBytes {
		return fmt.Errorf("the changes that wait take more than %d bytes", r.mostBytes)
	}
	return nil
}

func (r *receiver) takenBytes() int {
	taken := len(r.passedBytes) - len(r.transactions)
	if taken == 0 {
		return 0
	}
	r.passedBytes = r.passedBytes[taken-1:]
	return r.passedBytes[0]
}

func (r *receiver) run(ctx context.Context) error {
	for heard := time.Now(); time.Since(heard) < silenceTimeout; {
		if err := r.sendStatus(ctx, true); err != nil {
			return err
		}
		interval, cancel := context.WithTimeout(ctx, statusInterval)
		message, err := r.log.ReceiveMessage(interval)
		for ; err == nil; message, err = r.log.ReceiveMessage(interval) {
			if err = r.receive(ctx, message); err != nil {
				cancel()
				return err
			}
			heard = time.Now()
		}
		cancel()
		if ctx.Err() != nil || !pgconn.Timeout(err) {
			return r.address.unreachable(err)
		}
	}
	return r.address.unreachable(errors.New("it has stopped answering"))
}

// sendStatus lets the server drop the log that has been read. A temporary slot never needs it again.
func (r *receiver) sendStatus(ctx context.Context, asking bool) error {
	return pglogrepl.SendStandbyStatusUpdate(ctx, r.log, pglogrepl.StandbyStatusUpdate{WALWritePosition: r.position, ReplyRequested: asking})
}

func (r *receiver) receive(ctx context.Context, message pgproto3.BackendMessage) error {
	switch message := message.(type) {
	case *pgproto3.ErrorResponse:
		return pgconn.ErrorResponseToPgError(message)
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return r.address.unreachable(errors.New("it has ended the replication"))
	case *pgproto3.CopyData:
		if message.Data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
			return r.keepAlive(ctx, message.Data[1:])
		}
		data, err := pglogrepl.ParseXLogData(message.Data[1:])
		if err != nil {
			return err
		}
		decoded, err := pglogrepl.Parse(data.WALData)
		if err != nil {
			return err
		}
		return r.decode(ctx, decoded)
	default:
		return nil
	}
}

func (r *receiver) keepAlive(ctx context.Context, data []byte) error {
	message, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err == nil && r.open == nil && message.ServerWALEnd >= r.position {
		err = r.pass(ctx, Transaction{End: message.ServerWALEnd})
	}
	if err != nil || !message.ReplyRequested { // A busy server sends one after each transaction.
		return err
	}
	return r.sendStatus(ctx, false)
}

// pass hands a transaction on. The server would hang up on a follower that is silent while it is busy.
func (r *receiver) pass(ctx context.Context, t Transaction) error {
	r.position, t.Received = t.End, time.Now()
	for {
		var busy <-chan time.Time
		if len(r.transactions) == cap(r.transactions) {
			busy = time.After(statusInterval)
		}
		select {
		case r.transactions <- t:
			r.passedBytes = append(r.passedBytes, r.bytes)
			r.takenBytes() // This keeps the list short while nothing changes.
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-busy:
			if err := r.sendStatus(ctx, false); err != nil {
				return err
			}
		}
	}
}

func (r *receiver) decode(ctx context.Context, message pglogrepl.Message) error {
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		r.open = new(Transaction)
	case *pglogrepl.CommitMessage:
		done := *r.open
		done.End, r.open = m.TransactionEndLSN, nil
		return r.pass(ctx, done)
	case *pglogrepl.RelationMessage:
		for _, t := range r.tables {
			if t.OID == m.RelationID && !t.locate(m.Columns) {
				return ErrRedefined
			}
		}
	case *pglogrepl.TruncateMessage:
		if slices.ContainsFunc(r.tables, func(t *FollowedTable) bool { return slices.Contains(m.RelationIDs, t.OID) }) {
			return ErrRedefined
		}
	case *pglogrepl.InsertMessage:
		return r.change(m.RelationID, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		if m.OldTuple == nil { // The key is the same.
			return r.change(m.RelationID, m.NewTuple, m.NewTuple)
		}
		return r.change(m.RelationID, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return r.change(m.RelationID, m.OldTuple, nil)
	}
	return nil
}

// locate finds the fields among the columns that the log will send, and reports whether all are as declared.
func (t *FollowedTable) locate(sent []*pglogrepl.RelationMessageColumn) bool {
	t.places = t.places[:0]
	for i, field := range t.fields {
		place := slices.IndexFunc(sent, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == field.Name })
		const partOfKey = 1
		if place < 0 || i >= len(t.Columns) && sent[place].Flags != partOfKey {
			return false
		}
		for _, declared := range t.definition.Columns {
			if declared.Name == field.Name && declared.Type != sent[place].DataType {
				return false
			}
		}
		t.places = append(t.places, place)
	}
	return true
}

// change adds the change of a row to the open transaction, once for each table that follows it.
func (r *receiver) change(oid uint32, before, after *pglogrepl.TupleData) error {
	for i, t := range r.tables {
		if t.OID != oid {
			continue
		}
		c := RowChange{Table: i}
		var oldKey []table.Value
		if before != nil {
			var missing []int
			if oldKey, missing = t.read(before, len(t.Columns), len(t.fields)); missing != nil {
				return fmt.Errorf("the log does not have the key of a row of %s", t.Relation)
			}
			c.OldKey = new(keyOf(oldKey))
		}
		if after != nil {
			key, kept := t.read(after, len(t.Columns), len(t.fields))
			for _, column := range kept {
				key[column] = oldKey[column]
			}
			c.Key = keyOf(key)
			c.Values, c.Kept = t.read(after, 0, len(t.Columns))
		}
		if err := r.count(c); err != nil {
			return err
		}
		r.open.Changes = append(r.open.Changes, c)
	}
	return nil
}

// read returns the values of some of the fields, and which of them were not sent.
func (t *FollowedTable) read(tuple *pglogrepl.TupleData, from, to int) (values []table.Value, kept []int) {
	values = make([]table.Value, to-from)
	for i := range values {
		var wanted table.Column
		if from+i < len(t.Columns) {
			wanted = t.Columns[from+i]
		}
		switch cell := tuple.Columns[t.places[from+i]]; cell.DataType {
		case pglogrepl.TupleDataTypeToast:
			kept = append(kept, i)
		case pglogrepl.TupleDataTypeNull:
			values[i].Null = true
		default:
			values[i] = t.fields[from+i].Value(append([]byte{}, cell.Data...), wanted)
		}
	}
	return values, kept
}
