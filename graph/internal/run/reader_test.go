package run

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/memory/spill"
)

func TestARunWhoseIndexStaysInItsFile(t *testing.T) {
	if testing.Short() {
		t.Skip("a large run")
	}
	const groups, perGroup = 17_000, 1000
	file, err := mapped.Create(mapped.NewTemporaryDir(&spill.Space{Dir: t.TempDir()}), "", func(w *mapped.Writer) error {
		keys := NewWriter(w.Append, w.Pool())
		for n := range uint64(groups * perGroup) {
			keys.Add(Key{n / perGroup, n % perGroup})
		}
		keys.Close()
		w.EndSection()
		return nil
	})
	require.NoError(t, err)
	defer file.Release()
	run, random := Open(file.Section(0)), rand.New(rand.NewPCG(1, 2))
	require.NotZero(t, run.firstTable.Epoch(), "the index was copied")
	var reader Reader
	reader.Reset(&run)
	for _, group := range append(random.Perm(groups)[:500], 0, groups-1) {
		from, to := reader.Range(&Key{uint64(group)}, &Key{uint64(group), math.MaxUint64, math.MaxUint64, math.MaxUint64})
		require.Equal(t, [2]int{group * perGroup, (group + 1) * perGroup}, [2]int{from, to})
		require.Equal(t, Key{uint64(group), perGroup - 1}, reader.Key(to-1))
	}
}

func TestCodesOfEveryWidthReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for width := range 65 {
		keys := make([]Key, 1+random.IntN(3*blockRows))
		for i := range keys {
			keys[i] = Key{uint64(i / 200), random.Uint64() >> (64 - width), 1<<63 - random.Uint64()>>(64-width)}
			keys[i][3] = random.Uint64N(3)<<60 | random.Uint64()>>(64-min(width, clusterShift))
		}
		slices.SortFunc(keys, Compare)
		var encoded scratch.Buffer
		w := NewWriter(encoded.Append, nil)
		for _, key := range keys {
			w.Add(key)
		}
		w.Close()
		var got []Key
		for s := NewScanner(&encoded, len(keys)); s.decode(); {
			got = append(got, s.keys...)
		}
		require.Equal(t, keys, got, "width %d", width)
	}
}
