package writer

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/raftstore"
)

func numberedKeys(count int) (keys []string) {
	for n := range count {
		keys = append(keys, fmt.Sprint("r/", n))
	}
	return keys
}

// The rewrite appends to its records. Others overwrite some of them after it has been worked out.
func TestATurnOnlyCorrectsAStagedRewrite(t *testing.T) {
	t.Parallel()
	const count = 2 * maxCorrections
	for _, c := range []struct {
		name                    string
		overwritten, lookedAtIn int
	}{
		{"a few are overwritten", 10, 10},
		{"so many that it is made anew", maxCorrections + 2, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w, proceed := startHeld(t)
			proceed()
			want := map[string]string{}
			for _, key := range numberedKeys(count) {
				want[key] = "+"
			}
			overwrite := sync.OnceFunc(func() {
				_, err := w.Submit(t.Context(), &Job{Actor: "other", Run: func(tx *Tx) error {
					for _, key := range numberedKeys(c.overwritten) {
						tx.Put(key, []byte("other"))
						want[key] = "other+"
					}
					return nil
				}})
				require.NoError(t, err)
			})
			var inTurns int
			tx, err := w.Submit(t.Context(), &Job{Run: func(tx *Tx) error {
				err := tx.Rewrite(Rewrite{
					Prefix: "r/", Name: 1, Count: count, Keys: slices.Values(numberedKeys(count)), Amended: maps.Keys(map[string]bool{}),
					Value: func(_ string, old []byte) ([]byte, error) {
						if !tx.Outside() {
							inTurns++
						}
						return []byte(string(old) + "+"), nil
					},
				})
				if tx.Outside() {
					overwrite()
				}
				return err
			}})
			require.NoError(t, err)
			require.Equal(t, c.lookedAtIn, inTurns)
			require.Len(t, tx.recordChanges, c.lookedAtIn)

			view, err := w.shard.Read(t.Context())
			require.NoError(t, err)
			defer view.Release()
			got := map[string]string{}
			require.NoError(t, view.Records.Scan("r/", func(r raftstore.Record) error {
				got[r.Key] = string(r.Value)
				return nil
			}))
			require.Equal(t, want, got)
			require.Len(t, w.shard.AbandonedStages(view), view.Stages(), "a stage is still open")
		})
	}
}
