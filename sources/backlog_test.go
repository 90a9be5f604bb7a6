package sources_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sources/database"
)

var backlogSeed = flag.Uint64("backlog-seed", 4, "the seed of the comparison of following with polling")

// manyBadRows are too many to be tried again at once.
const manyBadRows = `INSERT INTO orders SELECT i, NULL, 0 FROM generate_series(1000, 1299) i`

// A poll tries every row. A follower tries few, and this one also keeps its first sync in pages.
func TestFollowingHoldsBackWhatPollingDoes(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/shop/sources/erp.ttl")
	require.NoError(t, err)
	// The code 0 is then no value, and the tag % makes no subject.
	unreadable := strings.NewReplacer(
		`[ rr:predicate :tier ;`, `[ rr:predicate :code ; rr:objectMap [ rr:column "code" ; rr:datatype xsd:positiveInteger ] ], [ rr:predicate :tier ;`,
		`o{order_id}"`, `t{order_id}{tag}" ; rr:termType rml:UnsafeIRI`).Replace(string(text))
	t.Run("rows that break shapes", func(t *testing.T) { compareFollowingWithPolling(t, nil) })
	t.Run("rows that cannot be read", func(t *testing.T) { compareFollowingWithPolling(t, files{"sources/erp.ttl": unreadable}) })
}

func compareFollowingWithPolling(t *testing.T, more files) {
	db := databasetest.New(t, database.PostgreSQL)
	db.Exec(t, tables+";"+lastingRows+";"+manyBadRows+"; INSERT INTO customers VALUES (1, 1, 'A', NULL), (2, 2, NULL, NULL); INSERT INTO orders VALUES (1, 1, 1), (2, 2, 1)")
	start := func(poll bool) *shop {
		s := &shop{t: t, dir: t.TempDir(), db: db.DB, locations: map[string]sources.Location{"erp": {URL: db.URL, Every: time.Hour, Poll: poll}}}
		s.open()
		t.Cleanup(s.close)
		s.apply(more)
		s.sync("erp")
		return s
	}
	polling := start(true)
	db.Exec(t, `INSERT INTO customers SELECT i, i, 'N', NULL FROM generate_series(1000, 2999) i`)
	following, random, held := start(false), rand.New(rand.NewPCG(*backlogSeed, 18)), 0
	for step := range 60 {
		statements := strings.ReplaceAll(transaction(random), "'y'", "'%'")
		followed, polled := following.change(statements), polling.sync("erp")
		require.Equal(t, heldObjects(polled), heldObjects(followed), "step %d: %s", step, statements)
		require.Equal(t, polled.HeldCount, followed.HeldCount, "step %d: %s", step, statements)
		require.Equal(t, polling.data(), following.data(), "step %d: %s", step, statements)
		held += polled.HeldCount - 300
	}
	require.Greater(t, held, 20)
}

func TestALargeBacklogIsTriedUnasked(t *testing.T) {
	t.Parallel()
	s := openShop(t, databasetest.New(t, database.PostgreSQL), someRows+`; INSERT INTO orders SELECT i, 11, 1 FROM generate_series(1000, 1299) i`,
		files{"more.ttl": `:Order sh:property [ sh:path (:customer :note); sh:minCount 1 ] .`})
	require.Greater(t, s.sync("erp").HeldCount, 300)
	s.edit(`INSERT DATA { id:c1 :note "known" }`)
	rafttest.Eventually(t, "all but the other customer's come in", func() bool {
		status, err := s.service.Status(t.Context(), s.dataset, "erp")
		return err == nil && heldObjects(status) == "o2"
	})
}

func TestTheListOfOverAThousandHeldRowsIsKeptUp(t *testing.T) {
	t.Parallel()
	s := openShop(t, databasetest.New(t, database.PostgreSQL), someRows+`; INSERT INTO orders SELECT i, NULL, 0 FROM generate_series(1000, 2099) i`, nil)
	require.Equal(t, "o1000", s.sync("erp").Held[0].Object)
	status := s.change(`UPDATE orders SET quantity = 1 WHERE id = 1000`)
	require.Equal(t, "o1001", status.Held[0].Object)
	require.Equal(t, 1099, status.HeldCount)
	require.Len(t, s.change(`UPDATE orders SET quantity = 1 WHERE id < 2090`).Held, 10)
}

func TestFollowingClaimsTheMemoryThatItKeeps(t *testing.T) {
	t.Parallel()
	s := openShop(t, databasetest.New(t, database.PostgreSQL), someRows, nil)
	s.service.Close()
	var kept atomic.Int64
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations, Keep: func(string) (func(int64) error, func()) {
		return func(bytes int64) error { kept.Store(bytes); return nil }, func() { kept.Store(0) }
	}})
	s.sync("erp")
	s.exec(`INSERT INTO customers SELECT i, i, repeat('x', 1000), NULL FROM generate_series(100, 1099) i`)
	rafttest.Eventually(t, "the new rows count", func() bool { return kept.Load() > 1_000_000 })
	s.service.Close()
	require.Zero(t, kept.Load())
}
