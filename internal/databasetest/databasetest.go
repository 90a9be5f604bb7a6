// Package databasetest gives a test an empty database of its own.
//
// SQLite needs nothing. The servers are named by ONTIC_TEST_POSTGRES and ONTIC_TEST_MYSQL, as URLs of users
// who may create databases, and a test that needs one is skipped without it. The script .ci/databases
// starts both.
package databasetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/sources/database"
)

var variables = map[database.System]string{database.PostgreSQL: "ONTIC_TEST_POSTGRES", database.MySQL: "ONTIC_TEST_MYSQL"}

// A Database is dropped when its test ends.
type Database struct {
	System database.System
	// URL is as a user would give it to Ontic.
	URL string
	// DB may write. In MySQL too, "name" is an identifier.
	DB *sql.DB
}

// Each runs a subtest on a new database of each system.
func Each(t *testing.T, test func(*testing.T, *Database)) {
	for _, system := range []database.System{database.SQLite, database.PostgreSQL, database.MySQL} {
		t.Run(string(system), func(t *testing.T) { test(t, New(t, system)) })
	}
}

// New creates a database.
func New(t testing.TB, system database.System) *Database {
	t.Helper()
	if system == database.SQLite {
		path := filepath.Join(t.TempDir(), "test.db")
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		d := open(t, system, "sqlite:"+path)
		d.Exec(t, "PRAGMA journal_mode = WAL") // so that a reader does not hold up a writer
		return d
	}
	server := os.Getenv(variables[system])
	if server == "" {
		t.Skipf("skipped: %s names no server", variables[system])
	}
	admin, name := open(t, system, server), "ontic_test_"+strings.ToLower(rand.Text())
	admin.Exec(t, "CREATE DATABASE "+name)
	t.Cleanup(func() {
		drop := "DROP DATABASE " + name
		if system == database.PostgreSQL {
			drop += " WITH (FORCE)"
		}
		admin.Exec(t, drop)
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return open(t, system, address.String())
}

func open(t testing.TB, system database.System, url string) *Database {
	address, err := database.Parse(url)
	require.NoError(t, err)
	d := &Database{System: system, URL: url}
	switch system {
	case database.PostgreSQL:
		d.DB, err = sql.Open("pgx", url)
	case database.MySQL:
		var config *mysql.Config
		config, err = address.MySQLConfig()
		require.NoError(t, err)
		config.MultiStatements, config.Params = true, map[string]string{"sql_mode": "'ANSI_QUOTES,PIPES_AS_CONCAT'"}
		d.DB, err = sql.Open("mysql", config.FormatDSN())
	default:
		d.DB, err = sql.Open("sqlite", address.Path+"?_busy_timeout=10000&_synchronous=OFF")
	}
	require.NoError(t, err)
	t.Cleanup(func() { d.DB.Close() })
	return d
}

// Exec runs a statement with its arguments, or several statements without any.
func (d *Database) Exec(t testing.TB, statements string, args ...any) {
	t.Helper()
	_, err := d.DB.Exec(statements, args...)
	require.NoError(t, err, statements)
}

// Snapshot opens the database as Ontic reads it. The caller closes that.
func (d *Database) Snapshot(t testing.TB) *database.Snapshot {
	t.Helper()
	address, err := database.Parse(d.URL)
	require.NoError(t, err)
	snapshot, err := address.Snapshot(t.Context())
	require.NoError(t, err)
	return snapshot
}
