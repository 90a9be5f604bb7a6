package sources_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sources/database"
)

// withinMemory runs syncs that may claim only so many bytes.
func withinMemory(limit int64) func(context.Context, string, sources.Work) error {
	return func(ctx context.Context, actor string, sync sources.Work) error {
		return sync(ctx, dataset.Write{Actor: actor, LoadMemory: limit}, func(bytes int64) error {
			if bytes > limit {
				return fault.New(fault.LimitExceeded, "the sync claims %d bytes", bytes)
			}
			return nil
		})
	}
}

// The rows lie in files here, so it would fault to remember anything of them after their sync.
func TestASourceLargerThanTheMemoryComesIn(t *testing.T) {
	t.Parallel()
	for name, system := range map[string]database.System{"polled": database.SQLite, "followed": database.PostgreSQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, s := rand.New(rand.NewPCG(3, 18)), openShop(t, databasetest.New(t, system), "", nil)
			s.service.Close()
			s.exec(manyRows + `; UPDATE customers SET name = NULL WHERE id % 500 = 7; INSERT INTO tags VALUES (99, 'z')`)
			s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations, Run: withinMemory(128 << 10)})
			require.Equal(t, "c1007 c1507 c2007 c507 c7 o1007 o1507 o2007 o507 o7", heldObjects(s.sync("erp")))
			for step := range 6 {
				s.wantAllButHeld(s.change(transaction(r)), step)
			}
			s.change(`UPDATE customers SET name = 'N' WHERE id > 6 AND name IS NULL`)
			s.want("c2007 name N, type Customer", "o2007 customer c2007, quantity 1, type Order")
		})
	}
}

func TestASyncThatFindsTheDiskFullSaysSoAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, someRows, nil)
	s.sync("erp")
	before := s.data()
	s.service.Close()
	s.exec(`UPDATE customers SET tier = 'new'`)
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations, Run: withinMemory(4 << 10), Spill: &spill.Space{Dir: s.dir, Quota: 1}})
	_, err := s.trySync("erp")
	require.ErrorIs(t, err, spill.ErrNoRoom)
	require.Equal(t, before, s.data())
	status, err := s.service.Status(t.Context(), s.dataset, "erp")
	require.NoError(t, err)
	require.Contains(t, status.Problem, "no room for temporary files")
}
