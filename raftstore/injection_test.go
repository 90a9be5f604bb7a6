package raftstore_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

var injectionSeeds = flag.Uint64("seeds", 2, "how many seeds the tests of injected faults run")

// A faultyDisk fails some of the steps that write a node's files, and flips a byte at some others.
type faultyDisk struct {
	dir   string
	shard atomic.Pointer[raftstore.Shard]

	// mu is also held during a read, which is promised only what was damaged before it began.
	mu       sync.Mutex
	random   *rand.Rand
	enabled  bool
	records  bool // may be flipped too
	flips    []flip
	injected int
}

type flip struct {
	path string
	at   int
	bits byte
}

func (d *faultyDisk) enable(enabled bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.enabled = enabled
}

func (d *faultyDisk) hook(step damage.Step, _ string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.enabled || d.random.IntN(12) > 0 {
		return nil
	}
	d.injected++
	switch {
	case d.random.IntN(2) == 0:
		d.flipLocked()
		return nil
	case step == damage.Sync:
		return fmt.Errorf("%w: %w", durable.ErrNotSynced, syscall.EIO)
	default:
		return syscall.EIO
	}
}

func (d *faultyDisk) flipLocked() {
	paths, _ := filepath.Glob(shardFiles(d.dir, "*", "*"))
	if d.records && d.random.IntN(4) == 0 {
		_, _ = rafttest.FlipText(shardFiles(d.dir, "state.db"), "version") // It may have none yet.
	} else if len(paths) > 0 {
		f := flip{path: paths[d.random.IntN(len(paths))], bits: byte(1 + d.random.IntN(255))}
		if info, err := os.Stat(f.path); err == nil && info.Size() > 0 {
			if f.at = d.random.IntN(int(info.Size())); rafttest.Flip(f.path, f.at, f.bits) == nil {
				d.flips = append(d.flips, f)
			}
		}
	}
	if view, err := d.shard.Load().View(); err == nil {
		view.Graph.Recheck()
		view.Release()
	}
}

// mend undoes the flips. Damage that had spread to another file would outlast that.
func (d *faultyDisk) mend() {
	for _, f := range d.flips {
		_ = rafttest.Flip(f.path, f.at, f.bits) // The file may have been deleted.
	}
	d.flips = nil
}

// An injection writes to a shard and keeps a model of it. Each write also stores its version.
type injection struct {
	*testing.T
	*rand.Rand
	versions []map[int]bool // the quads, by their numbers in the series
	// acknowledged is the version that every later read must have. Later ones are in doubt.
	acknowledged int
}

func forSeeds(t *testing.T, run func(*injection)) {
	for seed := range *injectionSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			run(&injection{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), versions: []map[int]bool{{}}})
		})
	}
}

func (in *injection) newDisk() *faultyDisk {
	return &faultyDisk{dir: in.TempDir(), random: rand.New(rand.NewPCG(in.Uint64(), 0))}
}

// allow ends the test on an error that no injected fault explains.
func (in *injection) allow(err error) bool {
	in.Helper()
	if err != nil && (strings.Contains(err.Error(), "panic") ||
		!raftstore.IsFailure(err) && !errors.Is(err, syscall.EIO) && !fault.Is(err, fault.Timeout) && !fault.Is(err, fault.Unavailable) &&
			!errors.Is(err, raftstore.ErrConflict) && !strings.Contains(err.Error(), "is damaged")) {
		in.Fatal(err)
	}
	return err == nil
}

// check holds a replica against the model.
func (in *injection) check(d *faultyDisk) error {
	view, err := d.shard.Load().Read(in.Context())
	if err != nil {
		return err
	}
	defer view.Release()
	d.mu.Lock()
	defer d.mu.Unlock()
	return damage.Catch(func() error {
		stored, err := view.Records.Get("version")
		if err != nil {
			return err
		}
		version, _ := strconv.Atoi(string(stored))
		if version < in.acknowledged || version >= len(in.versions) {
			in.Fatalf("the version is %q, and %d was acknowledged", stored, in.acknowledged)
		}
		held := map[rdf.Quad]bool{}
		for q := range view.Graph.All() {
			held[view.Graph.Decode(q)] = true
		}
		for n := range in.versions[version] {
			if _, found := view.Graph.Lookup(quad(n).O); !found || !held[quad(n)] {
				in.Fatalf("version %d lacks quad %d", version, n)
			}
		}
		if len(held) != len(in.versions[version]) {
			in.Fatalf("version %d has %d quads, want %d", version, len(held), len(in.versions[version]))
		}
		return nil
	})
}

// write commits a patch or a load on the version that the shard has.
func (in *injection) write(shard *raftstore.Shard) (err error) {
	defer damage.Guard(&err)()
	view, err := shard.Read(in.Context())
	if err != nil {
		return err
	}
	defer view.Release()
	stored, err := view.Records.Get("version")
	if err != nil {
		return err
	}
	base, _ := strconv.Atoi(string(stored))
	next, version := maps.Clone(in.versions[base]), len(in.versions)
	batch := &raftstore.Batch{KeepFrom: view.Head.Number, Expire: shard.AbandonedStages(view), Effects: []raftstore.Effect{{
		Commit:  &raftstore.Commit{Number: view.Head.Number + 1},
		Records: []raftstore.Record{{Key: "version", Value: fmt.Append(nil, version)}},
	}}}
	const series, changes = 300, 40
	if in.IntN(4) == 0 {
		stage := shard.NewStage(in.Context())
		defer stage.Close()
		load := graph.NewLoadWith(graph.LoadOptions{Stream: stage, Reread: stage.Reread, PartBytes: int64(in.IntN(2)) << 12})
		for range changes {
			n := in.IntN(series)
			next[n], _ = true, load.Add(quad(n)) // Close reports it.
		}
		if err := load.Close(); err != nil {
			return err
		}
		if batch.Load, err = stage.Prepare(load); err != nil {
			return err
		}
		defer batch.Load.Close()
	} else {
		txn := view.Graph.Begin()
		for range changes {
			if n := in.IntN(series); next[n] {
				txn.DeleteTerms(quad(n))
				delete(next, n)
			} else {
				txn.InsertTerms(quad(n))
				next[n] = true
			}
		}
		batch.Effects[0].Patch, batch.Effects[0].Txn = txn.AppendPatch(nil), txn
	}
	in.versions = append(in.versions, next)
	if err = shard.Propose(in.Context(), view, batch); err == nil {
		in.acknowledged = version
	}
	return err
}

// maintain does one kind of background work now. Merges follow each checkpoint by themselves.
func (in *injection) maintain(shard *raftstore.Shard) error {
	switch in.IntN(6) {
	case 0:
		return shard.TrimLog(in.Context(), 0)
	case 1:
		return shard.Export(in.Context(), io.Discard)
	case 2:
		return shard.Scrub()
	default:
		return shard.Checkpoint()
	}
}

func TestInjectedFaultsOnALoneNode(t *testing.T) {
	t.Parallel()
	forSeeds(t, func(in *injection) {
		d := in.newDisk()
		var node *raftstore.Node
		restart := func() {
			if d.enable(false); node != nil {
				in.allow(node.Close())
			}
			d.mend()
			var err error
			node, err = raftstore.Open(d.dir, raftstore.Config{Hook: d.hook})
			must(in.T, err)
			d.shard.Store(start(in.T, node))
			must(in.T, errors.Join(in.check(d), d.shard.Load().Scrub()))
		}
		restart()
		defer func() { must(in.T, node.Close()) }()
		for range 60 {
			d.enable(true)
			shard := d.shard.Load()
			in.allow(in.write(shard))
			in.allow(in.maintain(shard))
			if err := in.check(d); !in.allow(err) {
				restart()
			}
		}
		restart()
		if d.injected < 3 || in.acknowledged < 20 {
			in.Errorf("%d faults were injected, and version %d acknowledged", d.injected, in.acknowledged)
		}
	})
}

// One replica's disk is sound. The other is now and then away for long enough to need a snapshot.
func TestInjectedFaultsInAGroup(t *testing.T) {
	t.Parallel()
	forSeeds(t, func(in *injection) {
		var cluster rafttest.Cluster
		sound, faulty := in.newDisk(), in.newDisk()
		faulty.records = true
		healthy := start(in.T, cluster.Open(in.T, sound.dir))
		sound.shard.Store(healthy)
		cluster.Hook = faulty.hook
		node := cluster.Open(in.T, faulty.dir)
		faulty.shard.Store(hostNonVoter(in.T, healthy, node, 2))
		restore := func() {
			rafttest.Retry(in.T, func() error {
				shard := faulty.shard.Load()
				healthy.Feed(2)
				err := repair(in.Context(), shard, healthy, func() { must(in.T, in.write(healthy)) })
				if err == nil {
					err = in.check(faulty)
				}
				in.allow(err)
				return err
			})
		}
		for round := range 30 {
			faulty.enable(true)
			if round == 10 {
				in.allow(node.Close())
				must(in.T, errors.Join(in.write(healthy), healthy.TrimLog(in.Context(), 0)))
				node = cluster.Open(in.T, faulty.dir)
				shard, err := node.Start(testShard)
				must(in.T, err)
				faulty.shard.Store(shard)
			}
			must(in.T, in.write(healthy))
			restore()
			in.allow(in.maintain(faulty.shard.Load()))
		}
		faulty.enable(false)
		in.allow(faulty.shard.Load().Scrub())
		restore()

		// What the faulty replica exports in the end is the model too.
		var export bytes.Buffer
		must(in.T, faulty.shard.Load().Export(in.Context(), &export))
		copied, err := raftstore.Open(in.TempDir(), raftstore.Config{})
		must(in.T, err)
		defer func() { must(in.T, copied.Close()) }()
		must(in.T, copied.Import(in.Context(), testShard, &export, func(raftstore.Records) ([]raftstore.Record, error) { return nil, nil }))
		sound.shard.Store(copied.Running(testShard))
		err = in.check(sound)
		must(in.T, err)
		if faulty.injected < 3 {
			in.Errorf("%d faults were injected", faulty.injected)
		}
	})
}
