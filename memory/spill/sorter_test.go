package spill_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
)

type record struct{ key, value []byte }

// randomRecords have keys that repeat, begin one another, and share prefixes of many lengths.
func randomRecords(r *rand.Rand, n int) []record {
	records, alphabet := make([]record, n), [][]byte{{0, 255}, {0, 1, 'a', 'b', 254}, []byte("abcdefghijklmnopqrstuvwxyz")}[r.IntN(3)]
	for i := range records {
		var key []byte
		if i > 0 && r.IntN(4) > 0 {
			other := records[r.IntN(i)].key
			key = slices.Clone(other[:max(len(other)-r.IntN(4), 0)])
		}
		length := r.IntN(12)
		if r.IntN(2000) == 0 {
			length = 9000 // more than a buffer of the merge
		}
		for range length {
			key = append(key, alphabet[r.IntN(len(alphabet))])
		}
		records[i] = record{key, binary.AppendUvarint(make([]byte, r.IntN(2)*r.IntN(200)), uint64(i))}
	}
	return records
}

func sortAll(sorter *spill.Sorter, records []record) (sorted []record, _ error) {
	defer sorter.Close()
	for _, r := range records {
		if err := sorter.Add(r.key, r.value); err != nil {
			return nil, err
		}
	}
	for sorter.Next() {
		sorted = append(sorted, record{slices.Clone(sorter.Key()), slices.Clone(sorter.Value())})
	}
	return sorted, sorter.Err()
}

func TestSorterEqualsAStableSort(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		records := randomRecords(r, []int{0, 1, 2, 30, 400, 3000}[seed%6])
		budget := memory.Budget{Limit: []int64{512 << 10, 1 << 30}[r.IntN(2)], Spill: space, SpillAbove: []int64{0, 1, 5000, 100_000}[r.IntN(4)]}
		if seed%40 == 0 { // These make several runs that stay in memory.
			records, budget = randomRecords(r, 70_000), memory.Budget{Limit: 1 << 30}
		}
		account := &memory.Account{Budget: budget}
		sorter := spill.NewSorter(t.Context(), account)
		sorter.Parallel = r.IntN(2) == 0
		got, err := sortAll(sorter, records)
		slices.SortStableFunc(records, func(a, b record) int { return bytes.Compare(a.key, b.key) })
		if err != nil || !slices.EqualFunc(got, records, func(a, b record) bool { return bytes.Equal(a.key, b.key) && bytes.Equal(a.value, b.value) }) {
			t.Fatalf("seed %d: %d of %d records came, or not in order: %v", seed, len(got), len(records), err)
		}
		if account.Used() != 0 || account.HasFiles() || space.Used() != 0 {
			t.Fatalf("seed %d: %d bytes of memory and %d of disk are left", seed, account.Used(), space.Used())
		}
	}
	if space.Written() == 0 {
		t.Error("nothing has spilled")
	}
}

func TestSorterFailsCleanlyAtEveryWrite(t *testing.T) {
	records, low := randomRecords(rand.New(rand.NewPCG(1, 0)), 300), errors.New("the disk is nearly full")
	for allowed := 0; ; allowed++ {
		left := allowed
		space := &spill.Space{Dir: t.TempDir(), Reserve: func(int64) error {
			if left--; left < 0 {
				return low
			}
			return nil
		}}
		account := &memory.Account{Budget: memory.Budget{Limit: 1 << 20, Spill: space, SpillAbove: 8000}}
		got, err := sortAll(spill.NewSorter(t.Context(), account), records)
		if account.HasFiles() || account.Used() != 0 {
			t.Fatalf("after %d writes, files or %d bytes are left", allowed, account.Used())
		}
		if err == nil && len(got) == len(records) && allowed > 10 {
			return
		} else if !errors.Is(err, low) {
			t.Fatalf("after %d writes: %d records, and %v", allowed, len(got), err)
		}
	}
}

func TestSorterEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	sorter := spill.NewSorter(ctx, &memory.Account{Budget: memory.Budget{Limit: 1 << 30}})
	if _, err := sortAll(sorter, randomRecords(rand.New(rand.NewPCG(1, 0)), 10_000)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTextsKeepTheirOrderInKeys(t *testing.T) {
	texts := []string{"", "\x00", "\x00\x00", "\x00\x01", "\x01", "a", "a\x00", "a\x00b", "ab", "\xff"}
	var previous []byte
	for _, text := range texts {
		key := append(spill.AppendText(nil, text), 0xff)
		if got, rest := spill.CutText(nil, key); string(got) != text || len(rest) != 1 || bytes.Compare(previous, key) >= 0 {
			t.Errorf("%q is %q, and reads back as %q", text, key, got)
		}
		previous = key
	}
}

func TestSearchHashEqualsABinarySearch(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		hashes := make([]uint64, []int{0, 1, 5, 9000}[seed%4])
		for i := range hashes {
			if hashes[i] = r.Uint64() >> (seed % 3 * 20); i > 0 && r.IntN(2) == 0 {
				hashes[i] = hashes[r.IntN(min(i, 3))]
			}
		}
		slices.Sort(hashes)
		file, err := (&spill.Space{Dir: t.TempDir()}).Create()
		if err != nil {
			t.Fatal(err)
		}
		table := spill.NewTable[uint64](file, 2)
		for i, hash := range hashes {
			err = errors.Join(err, table.Append([]uint64{hash, uint64(i)}))
		}
		if err := errors.Join(err, table.Finish()); err != nil {
			t.Fatal(err)
		}
		for _, hash := range append(slices.Clone(hashes), 0, 1<<64-1, r.Uint64(), r.Uint64()>>30) {
			want := sort.Search(len(hashes), func(i int) bool { return hashes[i] >= hash })
			if got := table.SearchHash(hash); got != want || got < table.Len() && table.Row(got)[1] != uint64(want) {
				t.Fatalf("seed %d: %x is at %d, not %d", seed, hash, want, got)
			}
		}
		table.Close()
	}
}

func BenchmarkSorter(b *testing.B) {
	const records = 2_000_000
	for _, limit := range []int64{1 << 30, 16 << 20} {
		b.Run(fmt.Sprint(limit>>20, "MiB"), func(b *testing.B) {
			for b.Loop() {
				sorter := spill.NewSorter(b.Context(), &memory.Account{Budget: memory.Budget{Limit: limit}})
				key, r := []byte("https://example.org/people/"), rand.New(rand.NewPCG(1, 0))
				for range records {
					if err := sorter.Add(binary.BigEndian.AppendUint32(key[:27], r.Uint32()), key[:16]); err != nil {
						b.Fatal(err)
					}
					key = slices.Grow(key[:27], 4)
				}
				read := 0
				for sorter.Next() {
					read++
				}
				if sorter.Close(); read != records {
					b.Fatalf("%d records came", read)
				}
			}
		})
	}
}
