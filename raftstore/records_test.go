package raftstore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/raftstore"
)

func recordKey(n int) string { return fmt.Sprintf("%c/%02d", 'a'+n%3, n) }

const recordKeys = 40

// Every view must keep its own records, whatever later checkpoints write over them.
func TestRecordsAgainstAMap(t *testing.T) {
	t.Parallel()
	type observation struct {
		view *raftstore.View
		want map[string]string
	}
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	model := map[string]string{}
	for range 3 {
		node, shard := openLone(t, dir)
		seen := []observation{{read(t, shard), maps.Clone(model)}}
		for step := range 60 {
			var changes []raftstore.Record
			for range 1 + random.IntN(6) {
				change := raftstore.Record{Key: recordKey(random.IntN(recordKeys))}
				delete(model, change.Key)
				if random.IntN(3) > 0 {
					change.Value = fmt.Append(nil, step, random.Int())
					model[change.Key] = string(change.Value)
				}
				changes = append(changes, change)
			}
			view := seen[len(seen)-1].view
			revision := view.Records.Revise()
			revision.Set(changes...)
			wantRecords(t, revision.Records, model)
			batch := &raftstore.Batch{Effects: []raftstore.Effect{{Records: changes}}}
			if random.IntN(3) == 0 {
				staged := map[string]string{}
				for _, change := range changes[:len(changes)/2+1] {
					staged[change.Key] = string(change.Value)
				}
				batch.Staged, batch.Effects[0].Records = []*raftstore.StagedRecords{stageRecords(t, shard, staged)}, changes[len(changes)/2+1:]
			}
			must(t, shard.Propose(t.Context(), view, batch))
			checkpointed := make(chan error, 1)
			if random.IntN(4) == 0 {
				go func() { checkpointed <- shard.Checkpoint() }()
			} else {
				checkpointed <- nil
			}
			seen = append(seen, observation{read(t, shard), maps.Clone(model)})
			for _, old := range []observation{seen[len(seen)-1], seen[random.IntN(len(seen))]} {
				wantRecords(t, old.view.Records, old.want)
			}
			must(t, <-checkpointed)
		}
		must(t, node.Close())
	}
}

func wantRecords(t *testing.T, records raftstore.Records, want map[string]string) {
	t.Helper()
	for n := range recordKeys {
		value, err := records.Get(recordKey(n))
		if wanted, exists := want[recordKey(n)]; err != nil || string(value) != wanted || exists != (value != nil) {
			t.Fatalf("%s is %q, %v; want %q", recordKey(n), value, err, wanted)
		}
	}
	for _, prefix := range []string{"", "b/", "z"} {
		var got, wanted []string
		must(t, records.Scan(prefix, func(record raftstore.Record) error {
			got = append(got, record.Key+"="+string(record.Value))
			return nil
		}))
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if strings.HasPrefix(key, prefix) {
				wanted = append(wanted, key+"="+want[key])
			}
		}
		if !slices.Equal(got, wanted) {
			t.Fatalf("scan of %q:\n got %v\nwant %v", prefix, got, wanted)
		}
	}
}
