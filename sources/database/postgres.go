package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = time.Second
)

var postgresTypes = map[uint32]sqlType{
	pgtype.Int2OID: sqlInteger, pgtype.Int4OID: sqlInteger, pgtype.Int8OID: sqlInteger, pgtype.OIDOID: sqlInteger,
	pgtype.NumericOID: sqlDecimal, pgtype.Float4OID: sqlDouble, pgtype.Float8OID: sqlDouble, pgtype.BoolOID: sqlBoolean,
	pgtype.DateOID: sqlDate, pgtype.TimeOID: sqlTime, pgtype.TimetzOID: sqlTime,
	pgtype.TimestampOID: sqlTimestamp, pgtype.TimestamptzOID: sqlTimestamp, pgtype.ByteaOID: sqlHexBinary,
	pgtype.BPCharOID: sqlPaddedText, pgtype.IntervalOID: sqlInterval,
}

// PostgresSettings returns those under which a session writes values as [Field.Value] reads them.
func PostgresSettings() map[string]string {
	return map[string]string{
		"client_encoding": "UTF8", "DateStyle": "ISO", "IntervalStyle": "iso_8601", "bytea_output": "hex", "extra_float_digits": "3",
	}
}

// Value returns what a snapshot would for a cell in PostgreSQL's text format, which is nil for NULL. The
// value may borrow the text.
func (f Field) Value(text []byte, wanted table.Column) table.Value {
	if wanted.Datatype == EqualityKey {
		return equalityKey(cell{text, f.kind})
	}
	_, value := naturalValue(nil, cell{text, f.kind}, xsd.KindOf(wanted.Datatype))
	return value
}

// PostgresConfig returns the settings for a connection of the caller's own.
func (a Address) PostgresConfig() (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(a.url.String())
	if err != nil {
		// The outer error quotes the URL, and hides only some ways to write a password.
		if cause := errors.Unwrap(err); cause != nil {
			return nil, fault.New(fault.InvalidArguments, "the URL's parameters are not valid: %v", cause)
		}
		return nil, fault.New(fault.InvalidArguments, "the URL's parameters are not valid")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

type postgresSession struct{ conn *pgconn.PgConn }

func openPostgres(ctx context.Context, address Address, exported string) (session, error) {
	config, err := address.PostgresConfig()
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	script := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
	if exported != "" {
		script += "SET TRANSACTION SNAPSHOT '" + strings.ReplaceAll(exported, "'", "''") + "';"
	}
	// Local settings pass through a connection pooler, which refuses most at connection.
	for name, value := range PostgresSettings() {
		script += "SET LOCAL " + name + " = '" + value + "';"
	}
	s := postgresSession{conn}
	// The first query fixes the moment.
	if err := conn.Exec(ctx, script+"SELECT 1").Close(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s postgresSession) describeTable(ctx context.Context, name []identifier) ([]Field, error) {
	// SELECT * would fail for a user who was granted only some columns.
	const readable = `SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
		AND has_column_privilege(attrelid, attnum, 'SELECT') ORDER BY attnum`
	qualified := PostgreSQL.qualified(name)
	result := s.conn.ExecParams(ctx, readable, [][]byte{[]byte(qualified)}, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) == 0 {
		return nil, result.Err
	}
	var fields []Field
	for _, row := range result.Rows {
		fields = append(fields, Field{Name: string(row[0])})
	}
	return s.describe(ctx, "SELECT "+selectList("", fields)+" FROM "+qualified)
}

func (s postgresSession) describe(ctx context.Context, query string) ([]Field, error) {
	statement, err := s.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	var fields []Field
	for _, field := range statement.Fields {
		kind, err := s.typeOf(ctx, field.DataTypeOID)
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{Name: field.Name, kind: kind})
	}
	return fields, nil
}

// typeOf looks up the types of extensions, whose OIDs differ between databases.
func (s postgresSession) typeOf(ctx context.Context, oid uint32) (sqlType, error) {
	const firstOwnOID = 16384
	if oid < firstOwnOID {
		return postgresTypes[oid], nil
	}
	name, err := value(ctx, s.conn, "SELECT typname FROM pg_type WHERE oid = $1", fmt.Sprint(oid))
	if name == "citext" {
		return sqlCaselessText, nil
	}
	return sqlText, err
}

// read uses the extended protocol, in which the server refuses a second statement.
func (s postgresSession) read(ctx context.Context, from string, fields []Field) (cursor, error) {
	ctx, cancel := context.WithCancel(ctx)
	c := &postgresCursor{verify: func() error { return s.verify(ctx) }, cancel: cancel, cells: make([]cell, len(fields))}
	for i, field := range fields {
		c.cells[i].kind = field.kind
	}
	c.result = s.conn.ExecParams(ctx, "SELECT "+selectList("", fields)+" FROM "+from, nil, nil, nil, nil)
	return c, nil
}

// verify fails if a table that has been read was truncated or rewritten after the snapshot, to which it
// then looks empty. The catalog's row is as of the snapshot, and the function's answer is as of now.
func (s postgresSession) verify(ctx context.Context) error {
	const query = `SELECT c.relname FROM pg_locks l JOIN pg_class c ON c.oid = l.relation WHERE l.pid = pg_backend_pid()
		AND c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))`
	rewritten, err := value(ctx, s.conn, query)
	if rewritten != "" {
		return fmt.Errorf("table %s was truncated or rewritten during the read; try again", rewritten)
	}
	return err
}

func (postgresSession) classify(err error) fault.Code {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(refusal.Code) < 2 {
		return fault.Unavailable
	}
	if refusal.Code == "42P01" || refusal.Code == "42703" { // an undefined table or column
		return fault.NotFound
	}
	switch class, _ := strconv.Atoi(refusal.Code[:2]); class {
	case 8, 40, 53, 55, 57, 58: // connections, conflicts, resources, locks, shutdowns and I/O
		return fault.Unavailable
	}
	return fault.InvalidArguments
}

func (s postgresSession) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return s.conn.Close(ctx)
}

type postgresCursor struct {
	result *pgconn.ResultReader
	verify func() error
	cancel context.CancelFunc
	cells  []cell
}

func (c *postgresCursor) next() ([]cell, error) {
	if !c.result.NextRow() {
		if _, err := c.result.Close(); err != nil {
			return nil, err
		}
		return nil, cmp.Or(c.verify(), io.EOF)
	}
	values := c.result.Values()
	for i := range c.cells {
		c.cells[i].text = values[i]
	}
	return c.cells, nil
}

// close gives up the connection if rows are left, since it could only be used again by reading them all.
func (c *postgresCursor) close() error {
	c.cancel()
	_, _ = c.result.Close() // next has reported any error that matters
	return nil
}
