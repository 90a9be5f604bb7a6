package database_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/table"
)

func connect(t *testing.T, url string) (*database.Snapshot, error) {
	address, err := database.Parse(url)
	if err != nil {
		return nil, err
	}
	snapshot, err := address.Snapshot(t.Context())
	if err == nil {
		t.Cleanup(func() { snapshot.Close() })
	}
	return snapshot, err
}

func snapshotOf(t *testing.T, db *databasetest.Database) *database.Snapshot {
	snapshot, err := connect(t, db.URL)
	require.NoError(t, err)
	return snapshot
}

// read returns a column's values, as in "5^integer".
func read(ctx context.Context, s *database.Snapshot, relation database.Relation, column table.Column) (values []string, _ error) {
	rows, err := s.Open(ctx, relation, []table.Column{column})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		switch row, err := rows.Next(); {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return values, err
		case row[0].Null:
			values = append(values, "NULL")
		default:
			values = append(values, strings.Clone(row[0].Text+strings.Replace(row[0].Datatype.Value(), vocab.XSD, "^", 1)))
		}
	}
}

var tableT, columnV = database.Relation{Table: "t"}, table.Column{Name: "v"}

func TestNaturalForms(t *testing.T) {
	cases := []struct{ systems, sqlType, literal, want string }{
		{"", "BIGINT", "-9223372036854775808", "-9223372036854775808^integer"},
		{"", "INTEGER", "NULL", "NULL"},
		{"", "DECIMAL(10,2)", "19.90", "19.9^decimal"},
		{"", "DECIMAL(10,2)", "100", "100^decimal"},
		{"", "DECIMAL(10,2)", "-0.05", "-0.05^decimal"},
		{"", "DOUBLE PRECISION", "0.1", "1.0E-1^double"},
		{"", "BOOLEAN", "TRUE", "true^boolean"},
		{"", "BOOLEAN", "FALSE", "false^boolean"},
		{"", "DATE", "'2024-02-29'", "2024-02-29^date"},
		{"", "TIME(3)", "'08:05:00.250'", "08:05:00.25^time"},
		{"", "TIMESTAMP(3)", "'2024-02-29 23:00:10.000'", "2024-02-29T23:00:10^dateTime"},
		{"", "VARCHAR(9)", "''", ""},
		{"", "VARCHAR(9)", "'007 é😀'", "007 é😀"},
		{"postgres mysql", "DECIMAL(40,20)", "12345678901234567890.00000000000000000001", "12345678901234567890.00000000000000000001^decimal"},
		{"postgres mysql", "FLOAT(24)", "1234567.5", "1.2345675E6^double"},
		{"postgres sqlite", "TIMESTAMP WITH TIME ZONE", "'2024-03-01 01:30:00+05:30'", "2024-02-29T20:00:00Z^dateTime"},
		{"postgres sqlite", "TIME WITH TIME ZONE", "'01:30:00+02'", "23:30:00Z^time"},
		{"sqlite mysql", "BLOB", "X'00ff'", "00FF^hexBinary"},
		{"sqlite mysql", "BLOB", "X''", "^hexBinary"},
		{"postgres", "BYTEA", `'\x00ff'`, "00FF^hexBinary"},
		{"postgres", "DATE", "'infinity'", "infinity"},
		{"postgres", "NUMERIC", "'NaN'", "NaN"},
		{"postgres", "FLOAT8", "'-Infinity'", "-INF^double"},
		{"postgres", "INTERVAL", "'36 hours'", "PT36H"},
		{"postgres", "INTERVAL", "'-1.5 seconds'", "-PT1.5S"},
		{"postgres", "INTERVAL", "'-14 months -3 days'", "-P1Y2M3D"},
		{"postgres", "INTERVAL", "'1 day -0.25 seconds'", "PT23H59M59.75S"},
		{"postgres", "INTERVAL", "'1 month -1 day'", "P1M-1D"},
		{"mysql", "BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615^integer"},
		{"mysql", "INT(5) ZEROFILL", "42", "42^integer"},
		{"mysql", "BIT(1)", "1", "true^boolean"},
		{"mysql", "DATE", "'0000-00-00'", "0000-00-00"},
		{"mysql", "TIME", "'100:00:00'", "100:00:00"},
		{"sqlite", "INTEGER", "'n/a'", "n/a"},
		{"sqlite", "DATE", "'2023-02-29'", "2023-02-29"},
		{"sqlite", "DATE", "'2023-02-28 00:00:00.000'", "2023-02-28^date"},
		{"sqlite", "DATETIME", "1700000000", "1700000000^integer"},
		{"sqlite", "DATETIME", "'2024-02-29T10:00Z'", "2024-02-29T10:00:00Z^dateTime"},
		{"sqlite", "NUMERIC", "1e21", "1000000000000000000000^decimal"},
	}
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		for _, c := range cases {
			if c.systems != "" && !strings.Contains(c.systems, string(db.System)) {
				continue
			}
			db.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (v "+c.sqlType+"); INSERT INTO t VALUES ("+c.literal+")")
			snapshot := snapshotOf(t, db)
			got, err := read(t.Context(), snapshot, tableT, columnV)
			assert.NoError(t, errors.Join(err, snapshot.Close()))
			assert.Equal(t, []string{c.want}, got, "%s %s", c.sqlType, c.literal)
		}
	})
}

func TestADoubleIsWrittenAsTheDecimalThatIsWanted(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, "CREATE TABLE t (v DOUBLE PRECISION); INSERT INTO t VALUES (19.9), (2e-7)")
		got, err := read(t.Context(), snapshotOf(t, db), tableT, table.Column{Name: "v", Datatype: vocab.XSDDecimal})
		require.NoError(t, err)
		require.Equal(t, []string{"19.9^decimal", "0.0000002^decimal"}, got)
	})
}

func TestASnapshotIsOfOneMoment(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, "CREATE TABLE t (v INT); CREATE TABLE u (v INT); INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)")
		snapshot := snapshotOf(t, db)
		for _, relation := range []database.Relation{tableT, {Table: "u"}, {Query: "SELECT v FROM t; -- again"}} {
			db.Exec(t, "UPDATE t SET v = v + 1; UPDATE u SET v = v + 1")
			got, err := read(t.Context(), snapshot, relation, columnV)
			require.NoError(t, err)
			require.Equal(t, []string{"1^integer"}, got)
		}
	})
}

func TestErrorsSayWhatIsMissing(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, `CREATE TABLE orders (total INT, "Unit Price" INT)`)
		for _, c := range []struct {
			relation     database.Relation
			column, want string
			code         fault.Code
		}{
			{database.Relation{Table: "ordrs"}, "total", "did you mean orders?", fault.NotFound},
			{database.Relation{Table: "orders"}, "totl", "table orders has no column totl; did you mean total?", fault.NotFound},
			{database.Relation{Table: "orders"}, "unit_price", `did you mean "Unit Price"`, fault.NotFound},
			{database.Relation{Table: "orders"}, "x", "it has total, Unit Price", fault.NotFound},
			{database.Relation{Table: "orders; DROP TABLE orders"}, "total", "has no table", fault.NotFound},
			{database.Relation{Table: `"orders`}, "total", "not a table's name", fault.InvalidArguments},
			{database.Relation{Query: `SELECT "totl" FROM orders`}, "totl", "totl", fault.NotFound},
			{database.Relation{Query: `SELECT total, total FROM orders`}, "total", "total", fault.InvalidArguments},
			{database.Relation{Query: `SELEKT 1`}, "total", "SELEKT", fault.InvalidArguments},
		} {
			snapshot := snapshotOf(t, db)
			_, err := read(t.Context(), snapshot, c.relation, table.Column{Name: c.column})
			assert.ErrorContains(t, err, c.want)
			assert.True(t, fault.Is(err, c.code), "%v is not %s", err, c.code)
		}
	})
}

func TestAQueryOnlyReads(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, "CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
		statements := []string{"DELETE FROM t", "DELETE FROM t RETURNING v", "COMMIT"}
		folder := t.TempDir()
		if db.System == database.SQLite {
			other := databasetest.New(t, database.SQLite)
			statements = append(statements, "PRAGMA query_only = 0", "CREATE TEMP TABLE x (v)", "SELECT load_extension('x') AS v",
				"ATTACH '"+strings.TrimPrefix(other.URL, "sqlite:")+"' AS other", "VACUUM INTO '"+filepath.Join(folder, "copy")+"'")
		}
		for _, statement := range statements {
			for _, query := range []string{statement, "SELECT v FROM t) AS a; " + statement + "; SELECT * FROM (SELECT v FROM t"} {
				snapshot := snapshotOf(t, db)
				_, err := read(t.Context(), snapshot, database.Relation{Query: query}, columnV)
				// The driver runs only the last of several queries.
				if !strings.Contains(query, "; SELECT load_extension") {
					assert.True(t, fault.Is(err, fault.InvalidArguments), "%s: %v", query, err)
				}
				snapshot.Close()
			}
		}
		got, err := read(t.Context(), snapshotOf(t, db), tableT, columnV)
		require.NoError(t, err)
		require.Equal(t, []string{"1^integer"}, got)
		written, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, written)
	})
}

func TestAMissingSQLiteFileIsNotCreated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a?b#c%.db")
	_, err := connect(t, "sqlite:"+path)
	require.True(t, fault.Is(err, fault.Unavailable), err)
	require.NoFileExists(t, path)
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err = connect(t, "sqlite:"+path)
	require.NoError(t, err)
}

func TestErrorsHoldNoPassword(t *testing.T) {
	// This server hangs up on everyone.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	for _, scheme := range []string{"postgres", "mysql", "oracle", "jdbc:postgresql"} {
		for _, rest := range []string{
			"u:hunter2@HOST/db", "u:hunter2@HOST/db?sslmode=x&tls=x", "u@HOST/db?password=hunter2", "u@HOST/db?password=hunter2&sslmode=x&tls=x",
			"u:hunter2%zz@HOST/db", "u:12/hunter2@HOST/db", "u:12?hunter2@HOST/db", "u:12#hunter2@HOST/db", "u:a@hunter2@HOST/db",
		} {
			_, err := connect(t, scheme+"://"+strings.Replace(rest, "HOST", listener.Addr().String(), 1))
			require.Error(t, err)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestAWrongPasswordIsNotAMissingTable(t *testing.T) {
	for _, system := range []database.System{database.PostgreSQL, database.MySQL} {
		t.Run(string(system), func(t *testing.T) {
			address, err := url.Parse(databasetest.New(t, system).URL)
			require.NoError(t, err)
			address.User = url.UserPassword("nobody_here", "hunter2")
			_, err = connect(t, address.String())
			require.True(t, fault.Is(err, fault.Unavailable), err)
			require.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestALostConnectionIsNotTheEndOfATable(t *testing.T) {
	db := databasetest.New(t, database.PostgreSQL)
	query := "SELECT CASE WHEN i = 5000 THEN pg_terminate_backend(pg_backend_pid()) END AS v FROM generate_series(1, 100000) i"
	_, err := read(t.Context(), snapshotOf(t, db), database.Relation{Query: query}, columnV)
	require.True(t, fault.Is(err, fault.Unavailable), err)
}

func TestTextThatIsNotUTF8SpoilsOnlyItsRow(t *testing.T) {
	db := databasetest.New(t, database.SQLite)
	db.Exec(t, "CREATE TABLE t (v TEXT); INSERT INTO t VALUES (CAST(X'ff' AS TEXT))")
	_, err := read(t.Context(), snapshotOf(t, db), tableT, columnV)
	require.ErrorAs(t, err, new(*table.RowError))
}

func TestATableThatIsReloadedAfterTheSnapshotDoesNotReadAsEmpty(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		if db.System == database.SQLite {
			t.Skip("SQLite has no TRUNCATE")
		}
		db.Exec(t, "CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
		snapshot := snapshotOf(t, db)
		db.Exec(t, "TRUNCATE t; INSERT INTO t VALUES (2)")
		_, err := read(t.Context(), snapshot, tableT, columnV)
		require.True(t, fault.Is(err, fault.Unavailable), err)
	})
}

func TestCancellingEndsAQueryThatGivesNoMoreRows(t *testing.T) {
	const endless = "WITH RECURSIVE n(v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM n) SELECT v FROM n WHERE v < 2"
	ctx, cancel := context.WithCancel(t.Context())
	rows, err := snapshotOf(t, databasetest.New(t, database.SQLite)).Open(ctx, database.Relation{Query: endless}, []table.Column{columnV})
	require.NoError(t, err)
	defer rows.Close()
	_, err = rows.Next()
	require.NoError(t, err)
	time.AfterFunc(20*time.Millisecond, cancel)
	_, err = rows.Next()
	require.ErrorIs(t, err, context.Canceled)
}
