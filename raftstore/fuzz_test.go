package raftstore

import (
	"bytes"
	"cmp"
	"log/slog"
	"reflect"
	"runtime"
	"testing"

	"github.com/lni/dragonboat/v4/statemachine"
	"go.etcd.io/bbolt"
	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

const seedStage = 9

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyMachine(t testing.TB) *machine {
	t.Helper()
	n := &Node{config: Config{Logger: slog.New(slog.DiscardHandler)}, dir: &directory{path: t.TempDir()}, largeBuilds: semaphore.NewWeighted(1)}
	m, err := n.openMachine(1, false)
	check(t, err)
	t.Cleanup(func() { check(t, m.Close()) })
	return m
}

func applyNext(m *machine, entry []byte) error {
	_, err := m.Update([]statemachine.Entry{{Index: m.state.Applied + 1, Cmd: entry}})
	return cmp.Or(err, m.failure())
}

func digest(t testing.TB, m *machine) string {
	t.Helper()
	view, err := m.acquire()
	check(t, err)
	defer view.Release()
	hash, err := view.Hash(t.Context())
	check(t, err)
	return hash
}

// seedBatch returns an encoded batch with a commit and records.
func seedBatch(t testing.TB) []byte {
	t.Helper()
	empty := emptyMachine(t).files.graph.Snapshot()
	defer empty.Release()
	txn := empty.Begin()
	txn.InsertTerms(rdf.Quad{S: rdf.IRI("urn:s"), P: rdf.IRI("urn:p"), O: rdf.String("a text that is stored")})
	batch := Batch{KeepFrom: 1, Expire: []StageID{4}, Effects: []Effect{
		{Commit: &Commit{Number: 1, Actor: "ana", Added: 1}, Patch: txn.AppendPatch(nil)},
		{Records: []Record{{"set", []byte("value")}, {Key: "deleted"}}},
	}}
	return batch.append(nil)
}

func FuzzBatch(f *testing.F) {
	seed := seedBatch(f)
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Add(appendNumbers(nil, 0, 0, 0, 1<<60))
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := decodeBatch(data)
		if err != nil {
			return
		}
		again, err := decodeBatch(batch.append(nil))
		if err != nil || !reflect.DeepEqual(again, batch) {
			t.Fatalf("%+v came back as %+v, %v", batch, again, err)
		}
	})
}

// An entry is an error or applies, and then a second copy of it changes nothing.
func FuzzEntry(f *testing.F) {
	batch := seedBatch(f)
	size := uint64(len(batch))
	f.Add(append(appendNumbers(nil, entryBatch, 0, 1), batch...))
	f.Add(appendNumbers(nil, entryStagedBatch, 0, 1, seedStage, size))
	f.Add(append(appendNumbers(nil, entryChunk, seedStage, size), "more"...))
	f.Add(appendNumbers(nil, entrySeal, seedStage, size))
	f.Add([]byte{entryBatch})
	f.Fuzz(func(t *testing.T, entry []byte) {
		d := &decoder{rest: entry}
		if kind, parent, id := d.number(), d.number(), d.number(); kind == entryBatch {
			// No leader makes these: a batch that is its own parent, or one that drops a history of any length.
			if b, err := decodeBatch(d.rest); err == nil && (id == parent || b.KeepFrom > 1000) {
				return
			}
		}
		m := emptyMachine(t)
		check(t, applyNext(m, append(appendNumbers(nil, entryChunk, seedStage, 0), batch...)))
		if applyNext(m, entry) != nil {
			return
		}
		once, staged := digest(t, m), m.state.Stages[seedStage]
		check(t, applyNext(m, entry))
		if digest(t, m) != once || m.state.Stages[seedStage] != staged {
			t.Fatal("the second copy changed the state")
		}
	})
}

// A snapshot that is refused leaves the files as they were, and the replica out of service.
func FuzzSnapshot(f *testing.F) {
	source := emptyMachine(f)
	check(f, applyNext(source, append(appendNumbers(nil, entryBatch, 0, 1), seedBatch(f)...)))
	check(f, applyNext(source, append(appendNumbers(nil, entryChunk, seedStage, 0), "chunk"...)))
	prepared, err := source.PrepareSnapshot()
	check(f, err)
	var seed bytes.Buffer
	check(f, source.SaveSnapshot(prepared, &seed, nil))
	whole := digest(f, source)
	f.Add(seed.Bytes())
	f.Add(seed.Bytes()[:seed.Len()-1])
	f.Add(sized.Append(sized.Append(nil, `{"files":[{"path":"../outside"}]}`), ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := emptyMachine(t)
		check(t, m.RecoverFromSnapshot(bytes.NewReader(data), nil))
		copies, err := numberedEntries(m.dir)
		check(t, err)
		if refused := m.failure() != nil; len(copies) != 1 || refused != (copies[0] == 1) || bytes.Equal(data, seed.Bytes()) && digest(t, m) != whole {
			t.Fatalf("the copies are %v after the outcome %v", copies, m.failure())
		}
	})
}

// It is not parallel, so that no other test allocates.
func TestDamagedSizeInASnapshotTakesLittleMemory(t *testing.T) {
	m := emptyMachine(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := cmp.Or(m.RecoverFromSnapshot(bytes.NewReader(appendNumbers(nil, bbolt.MaxValueSize)), nil), m.failure())
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 64<<20 {
		t.Fatalf("got %v, after allocating %d bytes", err, taken)
	}
}
