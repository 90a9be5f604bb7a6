package slab_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory/spill"
)

func TestItemsKeepTheirValuesWhereverTheyLie(t *testing.T) {
	for _, quota := range []int64{0, 1 << 20} {
		space := &spill.Space{Dir: t.TempDir(), Quota: quota}
		pool := slab.NewPool(space, 1<<20)
		list, arena := slab.List[slab.Ref]{Pool: pool}, slab.Arena{Pool: pool}
		for i := range 600_000 {
			list.Append(arena.Add(fmt.Append(nil, i)))
		}
		for i := range list.Len() {
			if got := string(arena.At(*list.At(i))); got != fmt.Sprint(i) {
				t.Fatalf("item %d is %q", i, got)
			}
		}
		require.LessOrEqual(t, pool.Held(), int64(1<<20))
		if quota == 0 {
			require.NoError(t, pool.Err())
			require.Greater(t, space.Used(), int64(6<<20))
		} else {
			require.ErrorIs(t, pool.Err(), spill.ErrNoRoom)
		}
		pool.Close()
		require.Zero(t, space.Used())
	}
}

func TestAFreedTableGivesItsRoomBack(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	pool := slab.NewPool(space, 1000)
	defer pool.Close()
	for _, length := range []int{100, 2 << 20} {
		table, err := slab.Make[uint64](pool, length)
		require.NoError(t, err)
		require.EqualValues(t, 8*length, pool.Held()+space.Used())
		slab.Free(pool, table[:1])
		require.Zero(t, pool.Held()+space.Used())
	}
}
