package database_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
)

const accounts = `CREATE TABLE accounts (id integer PRIMARY KEY, balance integer NOT NULL CHECK (balance >= 0)); INSERT INTO accounts VALUES (1, 100), (2, 0)`

// statement has a ? for each value. It may match any number of rows if rows is negative.
func statement(text string, rows int, values ...rdf.Term) contracts.BoundStatement {
	s := contracts.BoundStatement{Text: strings.Split(text, "?"), Values: values}
	if rows >= 0 {
		s.Rows = &rows
	}
	return s
}

func integer(n int) rdf.Term { return rdf.Typed(fmt.Sprint(n), vocab.XSDInteger) }

func transfer(amount, to int) []contracts.BoundStatement {
	return []contracts.BoundStatement{
		statement("UPDATE accounts SET balance = balance - ? WHERE id = 1", 1, integer(amount)),
		statement("UPDATE accounts SET balance = balance + ? WHERE id = ?", 1, integer(amount), integer(to)),
		statement("SELECT balance FROM accounts WHERE id = 1", 1),
	}
}

func parsed(t *testing.T, text string) database.Address {
	t.Helper()
	address, err := database.Parse(text)
	require.NoError(t, err)
	return address
}

func transact(t *testing.T, text, key string, statements ...contracts.BoundStatement) *database.Outcome {
	t.Helper()
	outcome, err := parsed(t, text).Transact(t.Context(), key, statements)
	require.NoError(t, err)
	return outcome
}

func requireBalance(t *testing.T, db *databasetest.Database, want int) {
	t.Helper()
	var balance int
	require.NoError(t, db.DB.QueryRow("SELECT balance FROM accounts WHERE id = 1").Scan(&balance))
	require.Equal(t, want, balance)
}

func leaves(balance int) *database.Outcome {
	return &database.Outcome{Result: map[string]json.RawMessage{"balance": fmt.Append(nil, balance)}}
}

func TestTransactionHasOneOutcome(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, accounts)
		lookUp := func(key string) *database.Outcome {
			outcome, err := parsed(t, db.URL).Outcome(t.Context(), key)
			require.NoError(t, err)
			return outcome
		}
		require.Nil(t, lookUp("a"), "before there is a table of calls")
		for range 2 {
			require.Equal(t, leaves(70), transact(t, db.URL, "a", transfer(30, 2)...))
			require.Equal(t, leaves(70), lookUp("a"))
		}
		require.Nil(t, lookUp("b"))

		gone := &database.Outcome{Failure: "statement 2 matched 0 rows, and must match 1"}
		require.Equal(t, gone, transact(t, db.URL, "b", transfer(5, 3)...))
		db.Exec(t, "INSERT INTO accounts VALUES (3, 0)")
		require.Equal(t, gone, transact(t, db.URL, "b", transfer(5, 3)...), "a late try must not succeed")
		require.Equal(t, gone, lookUp("b"))

		require.Regexp(t, "(?i)constraint", transact(t, db.URL, "c", transfer(71, 2)...).Failure)
		require.Contains(t, transact(t, db.URL, "d", transfer(1, 2)[0], statement("DELETE FROM nowhere", -1)).Failure, "nowhere")
		require.Contains(t, transact(t, db.URL, "e", statement("UPDATE accounts SET balance = 0", 1)).Failure, "matched 3 rows")
		require.Empty(t, transact(t, db.URL, "f", transfer(0, 2)...).Failure, "a row that keeps its values is matched")
		require.Empty(t, transact(t, db.URL, "g", transfer(0, 2)[0], statement("DELETE FROM accounts WHERE id = 9", 0)).Failure)
		requireBalance(t, db, 70)
	})
}

func TestRacingTriesCommitOnce(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, accounts)
		address := parsed(t, db.URL)
		// In the last round the losers break the constraint, and must still answer as the winner did.
		for round := 1; round <= 5; round++ {
			var tries errgroup.Group
			outcomes := make([]*database.Outcome, 6)
			for i := range outcomes {
				tries.Go(func() (err error) {
					for again := true; again; again = errors.Is(err, database.ErrNotCommitted) && t.Context().Err() == nil {
						outcomes[i], err = address.Transact(t.Context(), fmt.Sprint(round), transfer(20, 2))
					}
					return err
				})
			}
			require.NoError(t, tries.Wait())
			for _, outcome := range outcomes {
				require.Equal(t, leaves(100-20*round), outcome)
			}
			requireBalance(t, db, 100-20*round)
		}
	})
}

// cutAt returns a URL for the database whose connections break in place of the answer to some SQL.
func cutAt(t *testing.T, db *databasetest.Database, text string) string {
	address, err := url.Parse(db.URL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	host := address.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", host)
			if err != nil {
				client.Close()
				continue
			}
			var sent atomic.Bool
			go relay(server, client, func(data []byte) bool { sent.Store(sent.Load() || bytes.Contains(data, []byte(text))); return true })
			go relay(client, server, func([]byte) bool { return !sent.Load() })
		}
	}()
	address.Host = listener.Addr().String()
	address.RawQuery = map[database.System]string{database.PostgreSQL: "sslmode=disable", database.MySQL: "tls=false"}[db.System]
	return address.String()
}

func relay(to io.WriteCloser, from io.Reader, passes func([]byte) bool) {
	defer to.Close()
	buffer := make([]byte, 1<<16)
	for n, err := from.Read(buffer); err == nil && passes(buffer[:n]); n, err = from.Read(buffer) {
		_, _ = to.Write(buffer[:n])
	}
}

func eachServer(t *testing.T, test func(*testing.T, *databasetest.Database)) {
	for _, system := range []database.System{database.PostgreSQL, database.MySQL} {
		t.Run(string(system), func(t *testing.T) { test(t, databasetest.New(t, system)) })
	}
}

func TestLostAnswers(t *testing.T) {
	eachServer(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, accounts)
		_, err := parsed(t, cutAt(t, db, "balance +")).Transact(t.Context(), "a", transfer(30, 2))
		require.ErrorIs(t, err, database.ErrNotCommitted)
		requireBalance(t, db, 100)

		_, err = parsed(t, cutAt(t, db, "COMMIT")).Transact(t.Context(), "a", transfer(30, 2))
		require.Error(t, err)
		require.NotErrorIs(t, err, database.ErrNotCommitted)
		outcome, err := parsed(t, db.URL).Outcome(t.Context(), "a")
		require.NoError(t, err)
		require.Equal(t, leaves(70), outcome)
		require.Equal(t, leaves(70), transact(t, db.URL, "a", transfer(30, 2)...))
		requireBalance(t, db, 70)
	})
}

func TestValuesKeepTheirTypes(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		moment := map[database.System]string{database.MySQL: "datetime"}[db.System]
		db.Exec(t, "CREATE TABLE kinds (note varchar(99), blank varchar(9), absent integer, big bigint, price decimal(20, 2), done boolean, due date, seen "+
			cmp.Or(moment, "timestamp")+")")
		const note = `O'Brien \'); DROP TABLE kinds; -- $1 ? 한`
		outcome := transact(t, db.URL, "a",
			statement("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", 1, rdf.String(note), rdf.String(""), rdf.Term{},
				rdf.Typed("9007199254740993", vocab.XSDInteger), rdf.Typed("12.50", vocab.XSDDecimal), rdf.Typed("true", vocab.XSDBoolean),
				rdf.Typed("2026-03-01", vocab.XSDDate), rdf.Typed("2026-03-01T09:30:00+09:00", vocab.XSDDateTime)),
			statement("SELECT note, blank, absent, big, price, due, seen FROM kinds WHERE done AND ? < 10 AND ? < 10 AND price = ?", 1,
				integer(9), rdf.Typed("9.5", vocab.XSDDecimal), rdf.Typed("12.5", vocab.XSDDecimal)))
		require.Empty(t, outcome.Failure)
		quoted, _ := json.Marshal(note)
		for name, want := range map[string]string{
			"note": string(quoted), "blank": `""`, "absent": "null", "big": "9007199254740993", "price": "12.5", "due": `"2026-03-01"`, "seen": `"2026-03-01T00:30:00"`,
		} {
			require.Equal(t, want, string(outcome.Result[name]), name)
		}
		if db.System != database.SQLite {
			require.Regexp(t, "too long", transact(t, db.URL, "b", statement("UPDATE kinds SET blank = ?", 1, rdf.String(note))).Failure)
			exact := transact(t, db.URL, "c", statement("SELECT price + ? AS total FROM kinds", 1, rdf.Typed("12345678901234567.01", vocab.XSDDecimal)))
			require.Equal(t, "12345678901234579.51", string(exact.Result["total"]))
		}
	})
}

func TestDeferredConstraintFailsTheTransaction(t *testing.T) {
	for _, system := range []database.System{database.SQLite, database.PostgreSQL} {
		t.Run(string(system), func(t *testing.T) {
			db := databasetest.New(t, system)
			db.Exec(t, accounts+"; CREATE TABLE cards (id integer, account integer REFERENCES accounts DEFERRABLE INITIALLY DEFERRED)")
			issue := func(account int) contracts.BoundStatement {
				return statement("INSERT INTO cards VALUES (7, ?) RETURNING id", 1, integer(account))
			}
			require.Regexp(t, "(?i)foreign key", transact(t, db.URL, "a", transfer(1, 2)[0], issue(9)).Failure)
			require.Equal(t, "7", string(transact(t, db.URL, "b", issue(1)).Result["id"]))
			requireBalance(t, db, 100)
		})
	}
}

func TestTableWithoutTransactionsIsPartial(t *testing.T) {
	db := databasetest.New(t, database.MySQL)
	db.Exec(t, accounts+"; ALTER TABLE accounts ENGINE = MyISAM")
	require.True(t, transact(t, db.URL, "a", transfer(30, 9)...).Partial)
}

func TestSQLiteStatementsStayInTheirTransaction(t *testing.T) {
	db, other := databasetest.New(t, database.SQLite), filepath.Join(t.TempDir(), "other.db")
	db.Exec(t, accounts)
	for _, text := range []string{"COMMIT", "ATTACH '" + other + "' AS other", "PRAGMA foreign_keys = 0", "DROP TABLE accounts"} {
		require.Contains(t, transact(t, db.URL, text[:4], transfer(1, 2)[0], statement(text, -1)).Failure, "not authorized", text)
	}
	requireBalance(t, db, 100)
	require.NoFileExists(t, other)
}

func TestMissingGrantsAreExplained(t *testing.T) {
	eachServer(t, func(t *testing.T, db *databasetest.Database) {
		user, password := "clerk_"+strings.ToLower(rand.Text()[:10]), rand.Text()
		create, drop := "CREATE USER "+user+" PASSWORD '"+password+"'; REVOKE CREATE ON SCHEMA public FROM PUBLIC", "DROP OWNED BY "+user+"; DROP USER "+user
		if db.System == database.MySQL {
			create, drop = "CREATE USER "+user+" IDENTIFIED BY '"+password+"'", "DROP USER "+user
		}
		db.Exec(t, accounts+";"+create+"; GRANT SELECT, UPDATE ON accounts TO "+user)
		t.Cleanup(func() { db.Exec(t, drop) })
		address, err := url.Parse(db.URL)
		require.NoError(t, err)

		address.User = url.UserPassword(user, password+"x")
		_, err = parsed(t, address.String()).Transact(t.Context(), "a", transfer(30, 2))
		require.ErrorIs(t, err, database.ErrNotCommitted)
		require.NotContains(t, err.Error(), password)

		address.User = url.UserPassword(user, password)
		_, advice, found := strings.Cut(transact(t, address.String(), "a", transfer(30, 2)...).Failure, "An administrator can run: ")
		require.True(t, found)
		advice = strings.Replace(advice, "the source's user", user, 1)
		db.Exec(t, strings.Replace(advice, "SELECT, INSERT", "SELECT", 1))
		require.Contains(t, transact(t, address.String(), "b", transfer(30, 2)...).Failure, "GRANT SELECT, INSERT")
		requireBalance(t, db, 100)
		db.Exec(t, advice)
		require.Equal(t, leaves(70), transact(t, address.String(), "c", transfer(30, 2)...))
	})
}

func TestMySQLKeepsTheMomentOfATimeWithAZone(t *testing.T) {
	db := databasetest.New(t, database.MySQL)
	db.Exec(t, "CREATE TABLE visits (seen timestamp(3))")
	outcome := transact(t, db.URL+"?time_zone="+url.QueryEscape("'+09:00'"), "a",
		statement("INSERT INTO visits VALUES (?)", 1, rdf.Typed("2001-09-09T03:46:40.25+02:00", vocab.XSDDateTime)),
		statement("SELECT UNIX_TIMESTAMP(seen) AS moment FROM visits", 1))
	require.Equal(t, "1000000000.25", string(outcome.Result["moment"]), outcome.Failure)
}

func TestAParameterNeedsNoPlaceThatGivesItAType(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		db.Exec(t, accounts)
		outcome := transact(t, db.URL, "a", append(transfer(30, 2),
			statement("SELECT concat('<', ?, '>') AS tag FROM accounts WHERE id = 1 AND ? IS NULL AND ? IS NOT NULL", 1, rdf.String("a"), rdf.Term{}, rdf.String("b")))...)
		var tag string
		require.NoError(t, json.Unmarshal(outcome.Result["tag"], &tag), outcome.Failure)
		require.Equal(t, "<a>", tag)
		requireBalance(t, db, 70)
	})
}
