package sources_test

import (
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/wire"
)

func newFollowedShop(t *testing.T) *shop {
	t.Helper()
	s := openShop(t, databasetest.New(t, database.PostgreSQL), someRows, nil)
	require.Empty(t, s.sync("erp").Polled)
	return s
}

func (s *shop) count(query string) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.db.QueryRow("SELECT count(*) FROM "+query).Scan(&n))
	return n
}

const ownSlots = "pg_replication_slots WHERE database = current_database()"

func TestATransactionComesInUnaskedAsOneCommit(t *testing.T) {
	t.Parallel()
	s := newFollowedShop(t)
	before := s.commits()
	s.exec(`INSERT INTO orders VALUES (3, 13, 1); INSERT INTO customers VALUES (3, 13, 'Cy', NULL); UPDATE customers SET code = 14 WHERE id = 1`)
	rafttest.Eventually(t, "it comes in", func() bool { return s.commits() > before })
	s.want("o3 customer c3, quantity 1, type Order", "o1 quantity 5, tag gift, tag rush, type Order")
	s.change(`SET LOCAL synchronous_commit = off; UPDATE orders SET quantity = 2 WHERE id = 3`)
	s.want("o3 customer c3, quantity 2, type Order")
	require.Equal(t, before+2, s.commits())
}

func TestALongValueOutlastsAnUpdateThatDoesNotSendIt(t *testing.T) {
	t.Parallel()
	s, long := newFollowedShop(t), ""
	for len(long) < 4900 {
		long += rand.Text()
	}
	s.exec(`UPDATE customers SET name = '` + long + `' WHERE id = 2`)
	s.change(`UPDATE customers SET id = 7, tier = '' WHERE id = 2`)
	require.Subset(t, s.data(), []string{"c7 name " + long, "c7 tier", "o2 customer c7"})
}

func TestWhatTheLogDoesNotTellIsFoundAllTheSame(t *testing.T) {
	t.Parallel()
	s := newFollowedShop(t)
	for _, statements := range []string{
		`TRUNCATE tags; INSERT INTO tags VALUES (2, 'new')`,
		`ALTER TABLE orders ALTER quantity TYPE bigint USING quantity * 2`,
		`ALTER TABLE customers DROP tier; ALTER TABLE customers ADD tier text DEFAULT 'base'`,
		`CREATE TYPE level AS ENUM ('base'); ALTER TABLE customers ALTER tier DROP DEFAULT, ALTER tier TYPE level USING 'base'`,
		`ALTER TYPE level RENAME VALUE 'base' TO 'first'`,
		`ALTER TABLE tags RENAME TO old_tags; CREATE TABLE tags (LIKE old_tags INCLUDING ALL); INSERT INTO tags VALUES (1, 'other')`,
		`ALTER TABLE orders REPLICA IDENTITY FULL; UPDATE orders SET id = 5 WHERE id = 1`,
		`SELECT pg_terminate_backend(active_pid) FROM ` + ownSlots + `; UPDATE orders SET quantity = 3`,
		`UPDATE orders SET quantity = 4`,
	} {
		require.Empty(t, s.change(statements).Polled, statements)
		require.Equal(t, s.mapped().lines(), s.data(), statements)
	}

	before := s.data()
	for state, statements := range map[wire.SourceState][2]string{
		wire.SourceStopped: {`ALTER TABLE orders RENAME quantity TO units`, `ALTER TABLE orders RENAME units TO quantity`},
		wire.SourceEmpty:   {`DELETE FROM tags`, `INSERT INTO tags VALUES (1, 'other')`},
	} {
		s.exec(statements[0])
		_, err := s.trySync("erp")
		require.Error(t, err)
		status, err := s.service.Status(t.Context(), s.dataset, "erp")
		require.NoError(t, err)
		require.Equal(t, state, status.State)
		require.Equal(t, before, s.data())
		s.change(statements[1])
	}
}

func TestATableThatCannotBeFollowedIsPolledAndStaysWritable(t *testing.T) {
	t.Parallel()
	for reason, statements := range map[string]string{
		"no primary key": `ALTER TABLE tags DROP CONSTRAINT tags_pkey`,
		"row security":   `ALTER TABLE tags ENABLE ROW LEVEL SECURITY`,
		"is generated":   `ALTER TABLE customers DROP tier, ADD tier text GENERATED ALWAYS AS (lower(name)) STORED`,
	} {
		s := openShop(t, databasetest.New(t, database.PostgreSQL), someRows+";"+statements, nil)
		require.Contains(t, s.sync("erp").Polled, reason)
		s.change(`UPDATE tags SET tag = tag || '!'; UPDATE customers SET name = 'Zed'`)
		require.Equal(t, s.mapped().lines(), s.data())
		require.Zero(t, s.count("pg_publication")+s.count(ownSlots))
	}
}

func TestAUserWhoOwnsNothingUsesTheAdministratorsPublication(t *testing.T) {
	t.Parallel()
	db, user := databasetest.New(t, database.PostgreSQL), "reader_"+strings.ToLower(rand.Text())
	db.Exec(t, `CREATE ROLE `+user+` LOGIN REPLICATION PASSWORD 'secret-word'`)
	t.Cleanup(func() { db.Exec(t, `DROP OWNED BY `+user+`; DROP ROLE `+user) })
	address, err := url.Parse(db.URL)
	require.NoError(t, err)
	address.User = url.UserPassword(user, "secret-word")
	s := openShop(t, &databasetest.Database{URL: address.String(), DB: db.DB}, someRows+`; GRANT SELECT ON ALL TABLES IN SCHEMA public TO `+user, nil)
	require.Contains(t, s.sync("erp").Polled, "no publication named ontic")
	require.Empty(t, s.change(`CREATE PUBLICATION ontic FOR TABLE customers, orders, tags`).Polled)
	s.change(`UPDATE orders SET quantity = 9`)
	require.True(t, slices.Contains(s.data(), "o1 quantity 9"))
}

func TestNothingIsLeftInTheDatabaseOfADroppedSource(t *testing.T) {
	t.Parallel()
	s := newFollowedShop(t)
	require.Equal(t, 2, s.count("pg_publication")+s.count(ownSlots))
	require.NoError(t, s.catalog.Drop(t.Context(), "shop"))
	rafttest.Eventually(t, "the slot and the publication are gone", func() bool { return s.count("pg_publication")+s.count(ownSlots) == 0 })
}

func TestAServerThatIsDownKeepsNoLogInTheDatabase(t *testing.T) {
	t.Parallel()
	s := newFollowedShop(t)
	s.service.Close()
	rafttest.Eventually(t, "the slot is gone", func() bool { return s.count(ownSlots) == 0 })
	s.exec(`DELETE FROM orders WHERE id = 2`)
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations})
	rafttest.Eventually(t, "what it missed comes in", func() bool { return slices.Equal(s.mapped().lines(), s.data()) })
}
