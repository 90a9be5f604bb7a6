package commit

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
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
// inferences in the job's load.
func (s *stager) stageIfLarge(ctx context.Context, e *Evaluation) error {
	switch {
	case !e.isLarge():
		return nil
	case e.change.Load != nil:
		return s.stageInferences(ctx, e)
	default:
		return s.stageEdits(ctx, e)
	}
}

// stageInferences makes what is inferred from the caller's own load a supplement to it. The edit that follows the
// load stays apart, as it may have to be made again.
func (s *stager) stageInferences(ctx context.Context, e *Evaluation) error {
	if e.inferred == nil || e.change.Load.HasSupplement() {
		return nil
	}
	changes, data := e.Data.Changes(), e.Data.Snapshot()
	stage, load, err := s.fill(ctx, e, inferredOnly(data, changes.Added()), inferredOnly(data, changes.Removed()))
	if err != nil {
		return err
	}
	schedule.Pause(ctx)
	return stage.Supplement(e.change.Load, load)
}

// stageEdits makes a load of all that the evaluation changes.
func (s *stager) stageEdits(ctx context.Context, e *Evaluation) error {
	if e.made == nil || e.made.staged {
		return nil
	}
	// A load passes every claim, so this is the last moment to wait for one. The load of an edit that
	// is out of date must not be kept meanwhile, as the claim's owner may need its place.
	if s.job.Load != nil {
		s.job.Load.Withdraw()
		s.job.Load = nil
	}
	if err := e.CheckClaims(); err != nil {
		return err
	}
	changes := e.Data.Changes()
	stage, load, err := s.fill(ctx, e, changes.Added(), changes.Removed())
	if err != nil {
		return err
	}
	e.made.edits, e.made.staged = edits{}, true
	schedule.Pause(ctx)
	prepared, err := stage.Prepare(load)
	if err != nil {
		return err
	}
	s.job.Load, s.cleanups = prepared, append(s.cleanups, prepared.Close)
	return nil
}

// fill stages some changes of an evaluation as a closed load. The evaluation then lets go of its transaction, since
// building the load needs that memory.
func (s *stager) fill(ctx context.Context, e *Evaluation, added, removed iter.Seq[graph.Quad]) (*raftstore.Stage, *graph.Load, error) {
	stage := s.shard.NewStage(ctx)
	s.cleanups = append(s.cleanups, stage.Close)
	load := e.change.NewLoad(stage)
	err := load.AddChanges(e.Data.Snapshot(), added, removed, func() error {
		return cmp.Or(schedule.Yield(e.Context), e.claimMemory(load.PeakBytes(0)))
	})
	if err = cmp.Or(err, load.Close()); err != nil {
		return nil, nil, err
	}
	if e.inferred != nil {
		*e.inferred.first = edits{}
	}
	e.Data, e.Changed = graph.Empty().Begin(), true
	return stage, load, nil
}

func (e *Evaluation) claimMemory(bytes int64) error {
	if e.change.ClaimMemory == nil {
		return nil
	}
	return e.change.ClaimMemory(bytes)
}

func inferredOnly(terms *graph.Snapshot, quads iter.Seq[graph.Quad]) iter.Seq[graph.Quad] {
	inferred, known := terms.Lookup(InferredGraph)
	return func(yield func(graph.Quad) bool) {
		for q := range quads {
			if known && q.G == inferred && !yield(q) {
				return
			}
		}
	}
}
