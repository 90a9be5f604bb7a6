package graph_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
)

// partsOf gives the changes of some commits, in the form that [graph.Store.Retain] takes.
func partsOf(s *graph.Snapshot, commits []pastCommit) func(func(*graph.Changes, []byte) error) error {
	return func(add func(*graph.Changes, []byte) error) error {
		for _, commit := range commits {
			load, _ := s.Retained(commit.load)
			if err := add(load, commit.patch); err != nil {
				return err
			}
		}
		return nil
	}
}

// sum returns the net change of some commits, and the snapshot with its terms.
func (h *harness) sum(s *graph.Snapshot, commits ...pastCommit) (*graph.Changes, *graph.Snapshot) {
	sum := s.Sum()
	h.must(partsOf(s, commits)(func(load *graph.Changes, patch []byte) error {
		sum.Add(load)
		return sum.AddPatch(patch, h.Context().Err)
	}))
	net, terms, err := sum.Finish()
	h.must(err)
	return net, terms
}

func (h *harness) undo(s *graph.Snapshot, commits ...pastCommit) *graph.Snapshot {
	net, terms := h.sum(s, commits...)
	return terms.Without(net)
}

// condense puts one retained sum in the place of some commits, while the store goes on changing.
func (h *harness) condense(name string) {
	if len(h.history) == 0 {
		return
	}
	first := h.IntN(len(h.history))
	end := first + 1 + h.IntN(min(len(h.history)-first, 4))
	s, commits := h.store.Snapshot(), slices.Clone(h.history[first:end])
	defer s.Release()
	h.must(h.store.Retain(h.Context(), name, func(add func(*graph.Changes, []byte) error) error {
		for range h.IntN(4) {
			[]func(){h.plainCommit, h.plainCheckpoint, h.compact, h.load}[h.IntN(4)]()
		}
		return partsOf(s, commits)(add)
	}))
	for _, commit := range commits {
		h.store.Forget(commit.load)
	}
	h.history = slices.Replace(h.history, first, end, pastCommit{before: commits[0].before, load: name})
}

// clear removes every quad, so that a compaction drops the terms that only patches have.
func (h *harness) clear() {
	s := h.store.Snapshot()
	defer s.Release()
	txn := s.Begin()
	for q := range s.All() {
		txn.Delete(q)
	}
	h.store.Commit(txn)
	h.history, h.model = append(h.history, pastCommit{before: h.model, patch: txn.AppendPatch(nil)}), model{}
	h.save()
	h.compact()
}

func TestSumsAgreeWithMap(t *testing.T) {
	if testing.Short() {
		t.Skip("a long comparison with a model")
	}
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHarness(t, seed, []int{4, 12, 150}[seed%3])
			for step := range 30 {
				condense := func() { h.condense(fmt.Sprint("sum ", step)) }
				steps := []func(){h.plainCommit, h.plainCommit, h.plainCommit, h.load, h.clear, h.compact, condense, condense}
				steps[h.IntN(len(steps))]()
				if len(h.history) == 0 {
					continue
				}
				s, first := h.store.Snapshot(), h.IntN(len(h.history))
				commits := slices.Clone(h.history[first:])
				h.Shuffle(len(commits), func(i, j int) { commits[i], commits[j] = commits[j], commits[i] })
				h.history[first].before.check(t, h.generator, h.undo(s, commits...))
				s.Release()
			}
		})
	}
}

func TestAReplayAgreesWithMap(t *testing.T) {
	for seed, length := range []int{1, 5, 30, 100} {
		h := newHarness(t, uint64(seed), []int{150, 12, 4, 4}[seed])
		h.load()
		h.plainCommit()
		start := h.store.Snapshot()
		defer start.Release()
		h.history = nil
		var patches [][]byte
		for i := range length {
			h.plainCommit()
			patches = append(patches, h.history[i].patch)
		}
		replay, err := start.Replay(patches)
		h.must(err)
		end := replay.End
		h.model.check(t, h.generator, end)
		h.history[0].before.check(t, h.generator, start)
		states := append(slices.Clip(h.history), pastCommit{before: h.model})
		for i, step := range replay.Steps {
			before, after := states[i].before, states[i+1].before
			want := maps.Clone(before)
			maps.Copy(want, decodeAll(end, slices.Values(step.Added)))
			for _, q := range step.Removed {
				delete(want, end.Decode(q))
			}
			if !maps.Equal(decodeAll(end, step.Before.All()), before) || !maps.Equal(decodeAll(end, step.After.All()), after) || !maps.Equal(want, after) {
				t.Fatalf("step %d of %d is not its commit", i, length)
			}
		}
	}
}
