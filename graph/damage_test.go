package graph_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/rdf"
)

func (h *harness) wantDamage(err error, name string) {
	h.Helper()
	if !damage.In(err) || !strings.Contains(err.Error(), name) {
		h.Fatalf("got %v, want damage in %s", err, name)
	}
}

// readAll holds every quad, in every order, and every term against the model.
func (h *harness) readAll(s *graph.Snapshot) error {
	return damage.Catch(func() error {
		s.Recheck()
		h.model.check(h.T, h.generator, s)
		for q := range h.model {
			if id, ok := s.Lookup(q.O); !ok || s.Term(id) != q.O {
				h.Fatalf("%v is lost", q.O)
			}
		}
		return nil
	})
}

func TestAnyChangedByteGivesTheRightAnswerOrNamesItsFile(t *testing.T) {
	t.Parallel()
	h := newHarness(t, 1, 60)
	h.load()
	h.plainCommit()
	h.save()
	s := h.store.Snapshot()
	defer s.Release()
	files, met := s.Files(), 0
	const flips = 150
	for range flips {
		file := files[h.IntN(len(files))]
		path, at, bits := filepath.Join(h.dir, file.Name()), h.IntN(file.Size()), byte(1+h.IntN(255))
		h.must(rafttest.Flip(path, at, bits))
		h.wantDamage(file.Verify(io.Discard), file.Name())
		if err := h.readAll(s); err != nil {
			h.wantDamage(err, file.Name())
			met++
		}
		h.must(rafttest.Flip(path, at, bits))
	}
	h.must(h.readAll(s))
	if met < flips/4 {
		t.Errorf("the reads met only %d of the flips", met)
	}
}

func TestTruncatedMappingIsAnError(t *testing.T) {
	t.Parallel()
	for n := range 2 {
		h := newHarness(t, 1, 200)
		h.rewrite(func(node, _ int) rdf.Term { return iri("value", node) }, 0)
		h.save()
		s := h.store.Snapshot()
		h.must(h.readAll(s))
		name := s.Files()[n].Name()
		if os.Truncate(filepath.Join(h.dir, name), 0) != nil {
			t.Skip("skipped: this system does not cut a mapped file short")
		}
		// These blocks count as verified, so the read itself faults.
		if damage.Catch(func() error { decodeAll(s, s.All()); return nil }) == nil {
			t.Error("a file that is gone was read")
		}
		h.wantDamage(h.readAll(s), name)
		s.Release()
	}
}

// The byte changes after the merge has read it, and the blocks count as verified throughout.
func TestDamageDuringAMergeGetsNoFreshChecksum(t *testing.T) {
	t.Parallel()
	for _, extension := range []string{".quads", ".terms"} {
		h := newHarness(t, 1, 200)
		var victim string
		var err error
		h.store.Close()
		h.store, err = graph.OpenWith(h.dir, nil, graph.Options{Hook: func(step damage.Step, path string) error {
			if victim == "" || step != damage.Write || filepath.Ext(path) != extension {
				return nil
			}
			return rafttest.Flip(filepath.Join(h.dir, victim), 20, 1)
		}})
		h.must(err)
		for round := range 2 {
			h.rewrite(func(node, round int) rdf.Term { return iri("value", 1000*round+node) }, round)
			checkpoint := h.store.Checkpoint()
			_, err := checkpoint.Write()
			h.must(err)
			checkpoint.Done()
		}
		held := func() (names []string) {
			s := h.store.Snapshot()
			defer s.Release()
			for _, file := range s.Files() {
				if filepath.Ext(file.Name()) == extension {
					names = append(names, file.Name())
				}
			}
			return names
		}
		victim = held()[0]
		_, err = h.store.Compact(t.Context())
		if h.wantDamage(err, victim); len(held()) != 2 || held()[0] != victim {
			t.Errorf("after the merge the store has %v", held())
		}
	}
}
