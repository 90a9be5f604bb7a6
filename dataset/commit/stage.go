package commit

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// MaxUnstaged is the number of quads up to which a change is cheaper as a patch than as a staged load.
const MaxUnstaged = 4096

func (e *Evaluation) addLoad() error {
	if e.Visible != nil {
		return fault.New(fault.Unavailable, "the read policy changed during the load, which changed nothing")
	}
	return e.SetLoad()
}

// NewLoad starts a load for the change, whose stream goes to a stage.
func (c *Change) NewLoad(stage *raftstore.Stage) *graph.Load {
	return graph.NewLoadWith(graph.LoadOptions{
		PartBytes: graph.PartBytes(c.LoadMemory), Stream: stage, Reread: stage.Reread,
		Progress: func(phase graph.LoadPhase, done, total int64) {
			c.Report(wire.LoadProgress{Phase: string(phase), Done: done, Total: total})
		},
	})
}

// Report tells Progress, if that is set.
func (c *Change) Report(progress wire.LoadProgress) {
	if c.Progress != nil {
		c.Progress(progress)
	}
}

// A stager turns the large edits of a job into a load, outside the writer. A load is replicated and built
// while other writes go on, and is then committed in time that does not grow with it.
type stager struct {
	shard *raftstore.Shard
	job   *writer.Job
	// cleanups end the stages and loads. One that is replaced stays open, as the job's results may still
	// read from it.
	cleanups []func()
}

func (s *stager) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// stageIfLarge takes an evaluation that has been accepted. The job's later ones then find its edits and
// inferences in the job's load. The caller's own load is staged again, with what is inferred from it.
func (s *stager) stageIfLarge(ctx context.Context, e *Evaluation) error {
	ownLoad := e.change.Load != nil
	if !e.isLarge() || !ownLoad && (e.made == nil || e.made.staged) || ownLoad && (e.inferred == nil || s.job.Load != e.change.Load) {
		return nil
	}
	if !ownLoad {
		// A load passes every claim, so this is the last moment to wait for one. The load of an edit that
		// is out of date must not be kept meanwhile, as the claim's owner may need its place.
		s.withdraw()
		if err := e.CheckClaims(); err != nil {
			return err
		}
	}
	stage := s.shard.NewStage(ctx)
	s.cleanups = append(s.cleanups, stage.Close)
	load := e.change.NewLoad(stage)
	if err := cmp.Or(fillLoad(load, e), load.Close()); err != nil {
		return err
	}
	if e.inferred != nil {
		*e.inferred.first = edits{}
	}
	if !ownLoad {
		e.made.edits, e.made.staged = edits{}, true
	}
	// Building the load needs the memory of the edits.
	e.Data, e.Changed = graph.Empty().Begin(), true
	s.withdraw()
	schedule.Pause(ctx)
	prepared, err := stage.Prepare(load)
	if err != nil {
		return err
	}
	s.job.Load, s.cleanups = prepared, append(s.cleanups, prepared.Close)
	return nil
}

func (s *stager) withdraw() {
	if s.job.Load != nil {
		s.job.Load.Withdraw()
		s.job.Load = nil
	}
}

// fillLoad gives a load the change of an evaluation.
func fillLoad(load *graph.Load, e *Evaluation) error {
	changes, data := e.Data.Changes(), e.Data.Snapshot()
	added, removed, replaced := decode(data, changes.Added()), decode(data, changes.Removed()), 0
	if e.change.Load != nil {
		// The edit that follows the caller's load stays apart, as it may have to be made again.
		added, removed, replaced = inferredOnly(added), inferredOnly(removed), e.Commit.Removed
	}
	add := adder(load, e, replaced)
	endAdditions := sync.OnceValue(func() error {
		defer load.StartRemoving()
		return addAll(add, added)
	})
	if e.change.Load != nil {
		given, err := e.change.Load.Reread(e.View)
		if err != nil {
			return err
		}
		for _, name := range given.Replaced() {
			load.ReplaceGraph(name)
		}
		err = given.Each(func(q rdf.Quad, removes bool) error {
			if removes {
				if err := endAdditions(); err != nil {
					return err
				}
			}
			return add(q)
		})
		if err != nil {
			return err
		}
	}
	if err := endAdditions(); err != nil {
		return err
	}
	return addAll(add, removed)
}

// adder returns the load's Add, which now and then yields and claims memory.
func adder(load *graph.Load, e *Evaluation, replaced int) func(rdf.Quad) error {
	const checkEvery = 1024
	count := 0
	return func(q rdf.Quad) error {
		count++
		if err := load.Add(q); err != nil || count%checkEvery != 0 {
			return err
		}
		return cmp.Or(schedule.Yield(e.Context), e.claimMemory(load.PeakBytes(replaced)))
	}
}

func addAll(add func(rdf.Quad) error, quads iter.Seq[rdf.Quad]) error {
	for q := range quads {
		if err := add(q); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evaluation) claimMemory(bytes int64) error {
	if e.change.ClaimMemory == nil {
		return nil
	}
	return e.change.ClaimMemory(bytes)
}

func inferredOnly(quads iter.Seq[rdf.Quad]) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		for q := range quads {
			if q.G == InferredGraph && !yield(q) {
				return
			}
		}
	}
}
