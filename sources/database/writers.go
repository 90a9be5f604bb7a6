package database

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

// messageOf returns a database's own words. PostgreSQL's details, which quote whole rows, are left out.
func messageOf(err error) string {
	if known, ok := errors.AsType[*pgconn.PgError](err); ok {
		return known.Message
	}
	if known, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return known.Message
	}
	return err.Error()
}

type postgresWriter struct {
	postgresSession
	// untyped has the parameters whose place gives them no type, as in "$1 IS NULL". They are sent as text.
	untyped map[statementParameter]bool
}

type statementParameter struct{ statement, placeholder string }

var placeholderPattern = regexp.MustCompile(`\$\d+`)

func openPostgresWriter(ctx context.Context, address Address) (writeSession, error) {
	config, err := address.PostgresConfig()
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	conn, err := pgconn.ConnectConfig(ctx, config)
	return postgresWriter{postgresSession{conn}, map[statementParameter]bool{}}, err
}

func (w postgresWriter) begin(ctx context.Context) error {
	// A server that has lost its network must not keep rows locked.
	script := "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1min';"
	for name, value := range PostgresSettings() {
		script += "SET LOCAL " + name + " = '" + value + "';"
	}
	return w.exec(ctx, script)
}

func (w postgresWriter) exec(ctx context.Context, text string) error {
	return w.conn.Exec(ctx, text).Close()
}

func (w postgresWriter) rollback(ctx context.Context) bool {
	_ = w.exec(ctx, "ROLLBACK") // It fails only with the connection, whose end rolls back too.
	return false
}

// run uses the extended protocol, in which the server refuses a second statement.
func (w postgresWriter) run(ctx context.Context, s contracts.BoundStatement) (rows int64, last map[string]json.RawMessage, _ error) {
	values, types := make([][]byte, len(s.Values)), make([]uint32, len(s.Values))
	placeholder := func(i int) string { return "$" + strconv.Itoa(i+1) }
	text := withPlaceholders(s.Text, placeholder)
	for i := range values {
		values[i], types[i] = parameterOf(s.Values[i]).postgres()
		if w.untyped[statementParameter{text, placeholder(i)}] {
			types[i] = pgtype.TextOID
		}
	}
	result := w.conn.ExecParams(ctx, text, values, types, nil, nil)
	for result.NextRow() {
		last = map[string]json.RawMessage{}
		for i, field := range result.FieldDescriptions() {
			last[field.Name] = jsonOf(cell{result.Values()[i], postgresTypes[field.DataTypeOID]})
		}
	}
	tag, err := result.Close()
	const indeterminateDatatype = "42P18"
	if known, ok := errors.AsType[*pgconn.PgError](err); ok && known.Code == indeterminateDatatype {
		named := statementParameter{text, placeholderPattern.FindString(known.Message)}
		if named.placeholder != "" && !w.untyped[named] {
			w.untyped[named], err = true, errBeginAgain
		}
	}
	return tag.RowsAffected(), last, err
}

func withPlaceholders(parts []string, placeholder func(i int) string) string {
	var text strings.Builder
	for i, part := range parts {
		if i > 0 {
			text.WriteString(placeholder(i - 1))
		}
		text.WriteString(part)
	}
	return text.String()
}

// A driverWriter is what MySQL and SQLite share.
type driverWriter struct {
	driverSession
	// changed is the query for the number of rows that the last statement matched.
	changed  string
	argument func(parameter) (placeholder string, value any)
	typeOf   func(declared string, stored sqlType) sqlType
}

func (w driverWriter) exec(ctx context.Context, text string) error {
	_, err := w.conn.ExecContext(ctx, text)
	return err
}

func (w driverWriter) run(ctx context.Context, s contracts.BoundStatement) (rows int64, last map[string]json.RawMessage, _ error) {
	arguments := make([]any, len(s.Values))
	text := withPlaceholders(s.Text, func(i int) (placeholder string) {
		placeholder, arguments[i] = w.argument(parameterOf(s.Values[i]))
		return placeholder
	})
	statement, err := w.conn.PrepareContext(ctx, text)
	if err != nil {
		return 0, nil, err
	}
	defer statement.Close()
	result, err := statement.QueryContext(ctx, arguments...)
	if err != nil {
		return 0, nil, err
	}
	defer result.Close()
	columns, _ := result.ColumnTypes() // A statement that has no result has closed it.
	cells, targets := make([]returnedCell, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		cells[i].buffer, cells[i].declared, targets[i] = []byte{}, column.DatabaseTypeName(), &cells[i]
	}
	for ; result.Next(); rows++ {
		if err := result.Scan(targets...); err != nil {
			return 0, nil, err
		}
		last = map[string]json.RawMessage{}
		for i, c := range cells {
			last[columns[i].Name()] = jsonOf(cell{c.text, w.typeOf(c.declared, c.kind)})
		}
	}
	if err := errors.Join(result.Err(), result.Close()); err != nil || len(columns) > 0 {
		return rows, last, err
	}
	err = w.conn.QueryRowContext(ctx, w.changed).Scan(&rows)
	return rows, nil, err
}

// A returnedCell takes a time too, since SQLite's driver parses what a column of dates returns.
type returnedCell struct {
	scannedCell
	declared string
}

func (c *returnedCell) Scan(value any) error {
	if moment, ok := value.(time.Time); ok && moment.Location() == time.UTC {
		value = moment.Format(dateLayout + " " + timeLayout)
	} else if ok {
		value = moment.Format(time.RFC3339Nano)
	}
	return c.scannedCell.Scan(value)
}

type mysqlWriter struct{ driverWriter }

func openMySQLWriter(ctx context.Context, address Address) (writeSession, error) {
	config, err := address.MySQLConfig()
	if err != nil {
		return nil, err
	}
	// A row that already has the new values counts, as it does in the other databases.
	config.ClientFoundRows, config.InterpolateParams = true, false
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// Without a strict mode, a value that does not fit its column would be cut to fit.
	s, err := openDriver(ctx, connector, "SET autocommit = 1, SESSION sql_mode = "+
		"CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'ANSI_QUOTES', 'PIPES_AS_CONCAT', 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES')")
	typeOf := func(declared string, _ sqlType) sqlType { return mysqlType(declared) }
	return mysqlWriter{driverWriter{s, "SELECT ROW_COUNT()", parameter.mysql, typeOf}}, err
}

func (w mysqlWriter) begin(ctx context.Context) error { return w.exec(ctx, "START TRANSACTION") }

func (mysqlWriter) classify(err error) fault.Code { return mysqlSession{}.classify(err) }

func (w mysqlWriter) rollback(ctx context.Context) bool {
	const incompleteRollback = 1196
	var level, message string
	var code int
	return w.exec(ctx, "ROLLBACK") == nil && w.conn.QueryRowContext(ctx, "SHOW WARNINGS").Scan(&level, &code, &message) == nil && code == incompleteRollback
}

type sqliteWriter struct {
	driverWriter
	// trusted is set while Ontic's own SQL runs.
	trusted bool
}

func openSQLiteWriter(ctx context.Context, address Address) (writeSession, error) {
	dsn, err := address.SQLiteDSN("rw")
	if err != nil {
		return nil, err
	}
	connector, err := sqlite.NewConnector(dsn + "&_foreign_keys=1")
	if err != nil {
		return nil, err
	}
	s, err := openDriver(ctx, connector)
	if err != nil {
		return nil, err
	}
	typeOf := func(declared string, stored sqlType) sqlType {
		return sqliteCellType(sqliteDeclaredType(declared), stored)
	}
	w := &sqliteWriter{driverWriter: driverWriter{s, "SELECT changes()", parameter.sqlite, typeOf}}
	if err := s.conn.Raw(func(conn any) error { return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(w.authorize) }); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return w, nil
}

// authorize lets a contract change rows, beside what a mapping may do.
func (w *sqliteWriter) authorize(action sqlite.AuthorizerActionCode, first, second, schema, trigger string) sqlite.AuthorizerReturnCode {
	if w.trusted || action == sqlite.AuthInsert || action == sqlite.AuthUpdate || action == sqlite.AuthDelete {
		return sqlite.AuthorizerOK
	}
	return onlyReads(action, first, second, schema, trigger)
}

func (w *sqliteWriter) exec(ctx context.Context, text string) error {
	w.trusted = true
	defer func() { w.trusted = false }()
	return w.driverWriter.exec(ctx, text)
}

// begin takes the lock at once: SQLite does not wait for one that a transaction asks for after it has read.
func (w *sqliteWriter) begin(ctx context.Context) error { return w.exec(ctx, "BEGIN IMMEDIATE") }

func (w *sqliteWriter) rollback(ctx context.Context) bool {
	_ = w.exec(ctx, "ROLLBACK") // Some errors have rolled back already.
	return false
}

func (*sqliteWriter) classify(err error) fault.Code {
	const primaryCode = 0xFF
	if known, ok := errors.AsType[*sqlite.Error](err); ok && slices.Contains([]int{sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH}, known.Code()&primaryCode) {
		return fault.InvalidArguments
	}
	return sqliteSession{}.classify(err)
}
