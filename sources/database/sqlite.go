package database

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/onticdb/ontic/internal/fault"
)

type sqliteSession struct {
	driverSession
	handle uintptr // SQLite's own, of the connection
}

// SQLiteDSN returns the name by which the driver opens the file, in the mode "ro" or "rw". Neither creates it.
func (a Address) SQLiteDSN(mode string) (string, error) {
	path, err := filepath.Abs(a.Path)
	if err != nil {
		return "", err
	}
	// SQLite's own error does not say why it cannot open a file.
	if _, err := os.Stat(path); err != nil {
		return "", errors.Unwrap(err)
	}
	// Without _dqs=0, a misspelt "column" is read as a string.
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "mode=" + mode + "&_busy_timeout=10000&_dqs=0&_defensive=1"}
	return dsn.String(), nil
}

func openSQLite(ctx context.Context, address Address) (session, error) {
	dsn, err := address.SQLiteDSN("ro")
	if err != nil {
		return nil, err
	}
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	// The first read fixes the moment.
	s, err := openDriver(ctx, connector, "BEGIN", "SELECT count(*) FROM sqlite_schema")
	if err != nil {
		return nil, err
	}
	opened := sqliteSession{driverSession: s}
	err = s.conn.Raw(func(conn any) error {
		opened.handle = uintptr(reflect.ValueOf(conn).Elem().FieldByName("db").Uint()) // the driver does not export it
		return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(onlyReads)
	})
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return opened, nil
}

// schemaPragmas only describe tables. A query reads them as pragma_table_info and the like.
var schemaPragmas = strings.Fields("table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list data_version")

// onlyReads keeps a mapping's query from attaching another file, writing one or ending the transaction. A
// read-only connection allows all three.
func onlyReads(action sqlite.AuthorizerActionCode, first, _, _, _ string) sqlite.AuthorizerReturnCode {
	switch {
	case action == sqlite.AuthSelect, action == sqlite.AuthRead, action == sqlite.AuthFunction, action == sqlite.AuthRecursive,
		action == sqlite.AuthPragma && slices.Contains(schemaPragmas, first),
		// Opening a virtual table asks for this, and does not use it.
		action == sqlite.AuthUpdate && first == "sqlite_master":
		return sqlite.AuthorizerOK
	default:
		return sqlite.AuthorizerDeny
	}
}

func (s sqliteSession) describeTable(ctx context.Context, name []identifier) ([]Field, error) {
	fields, err := s.describe(ctx, "SELECT * FROM "+SQLite.qualified(name)+" LIMIT 0")
	if err != nil && strings.Contains(err.Error(), "no such table") {
		return nil, nil
	}
	return fields, err
}

func (s sqliteSession) describe(ctx context.Context, query string) ([]Field, error) {
	return s.describeBy(ctx, query, sqliteDeclaredType)
}

// read selects +column, which is the same value without its declared type. The driver would otherwise
// parse dates itself, and lose whether they had a time zone.
func (s sqliteSession) read(ctx context.Context, from string, fields []Field) (cursor, error) {
	rows, err := s.query(ctx, "SELECT "+selectList("+", fields)+" FROM "+from, fields, sqliteCellType)
	if err != nil {
		return nil, err
	}
	c := &sqliteCursor{cursor: rows, interrupted: make(chan struct{})}
	c.stop = context.AfterFunc(ctx, func() {
		defer close(c.interrupted)
		tls := libc.NewTLS()
		defer tls.Close()
		sqlite3.Xsqlite3_interrupt(tls, s.handle)
	})
	return c, nil
}

// A sqliteCursor interrupts its query when the context ends. The driver does so only until the first row,
// and a slow query may search for the second for hours.
type sqliteCursor struct {
	cursor
	stop        func() bool
	interrupted chan struct{}
}

func (c *sqliteCursor) close() error {
	if !c.stop() {
		<-c.interrupted // the handle must outlive that
	}
	c.stop = func() bool { return true }
	return c.cursor.close()
}

func sqliteDeclaredType(name string) sqlType {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case has("BOOL"):
		return sqlBoolean
	case has("DATETIME", "TIMESTAMP"):
		return sqlTimestamp
	case has("DATE"):
		return sqlDate
	case has("TIME"):
		return sqlTime
	case has("DEC", "NUMERIC"):
		return sqlDecimal
	case has("INT"):
		return sqlInteger
	case has("REAL", "FLOAT", "DOUBLE"):
		return sqlDouble
	case has("BLOB", "BINARY"):
		return sqlBinary
	default:
		return sqlText
	}
}

// sqliteCellType goes by how a value is stored, unless its column's type is one that SQLite stores that way.
func sqliteCellType(declared, stored sqlType) sqlType {
	switch {
	case declared == sqlCaselessText,
		declared == sqlDecimal && (stored == sqlInteger || stored == sqlDouble),
		declared == sqlBoolean && (stored == sqlInteger || stored == sqlText),
		(declared == sqlDate || declared == sqlTime || declared == sqlTimestamp) && stored == sqlText:
		return declared
	default:
		return stored
	}
}

func (sqliteSession) classify(err error) fault.Code {
	const primaryCode = 0xFF
	refusal, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case strings.Contains(err.Error(), "no such table") || strings.Contains(err.Error(), "no such column"):
		return fault.NotFound
	case ok && !slices.Contains([]int{sqlite3.SQLITE_ERROR, sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_TOOBIG}, refusal.Code()&primaryCode):
		return fault.Unavailable
	default:
		return fault.InvalidArguments
	}
}
