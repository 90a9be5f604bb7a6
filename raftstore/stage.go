package raftstore

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"syscall"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
)

const (
	chunkBytes = 1 << 20
	// queuedChunks is how far a stage's writer may run ahead of the log.
	queuedChunks = 16
	// stageCopies counts the copies of a staged byte on disk: in the log, staged, and in the graph.
	stageCopies = 3
	// builtCopies is about what building a load takes of the disk at its peak, for each staged byte.
	builtCopies = 2
)

func errStageExpired() error {
	return fault.New(fault.Unavailable, "the write was not committed: the leader changed while it was being sent")
}

// A Stage replicates a stream in chunks, in the background, while its one writer goes on. Nothing
// is proposed until a chunk is full. What no batch has used by Close is left to be expired.
type Stage struct {
	shard *Shard
	ctx   context.Context
	fail  context.CancelCauseFunc
	ref   stageRef
	entry []byte // the chunk being filled, after its header
	room  int
	queue chan []byte
	spare chan []byte
	seal  func()
	sent  chan struct{}
}

// NewStage opens a stage, which the caller must close.
func (s *Shard) NewStage(ctx context.Context) *Stage {
	stage := &Stage{
		shard: s,
		ref:   stageRef{id: StageID(randomID())},
		queue: make(chan []byte, queuedChunks),
		spare: make(chan []byte, queuedChunks+3),
		sent:  make(chan struct{}),
	}
	stage.ctx, stage.fail = context.WithCancelCause(ctx)
	stage.seal = sync.OnceFunc(func() { close(stage.queue) })
	s.yielding.Lock()
	s.machine.openStages.Store(stage.ref.id, nil)
	s.yielding.Unlock()
	go stage.send()
	return stage
}

// AbandonedStages lists the stages in a view that are not open on this node. On the leader these are
// the remains of loads that failed, or that a restart or an election cut off.
func (s *Shard) AbandonedStages(view *View) []StageID {
	var abandoned []StageID
	for id := range view.stages {
		if _, open := s.machine.openStages.Load(id); !open {
			abandoned = append(abandoned, id)
		}
	}
	return abandoned
}

func (s *Stage) send() {
	defer close(s.sent)
	var total uint64
	for entry := range s.queue {
		if s.ctx.Err() != nil {
			continue
		}
		total += uint64(len(entry))
		// The chunks so far are on disk already, but the graph that will be built from them is not.
		err := s.shard.CheckSpace(builtCopies*total + stageCopies*chunkBytes)
		if err == nil {
			err = s.shard.proposeChunk(s.ctx, entry)
		}
		if err != nil {
			s.fail(err)
		}
		s.spare <- entry[:0]
	}
}

func (s *Stage) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.room == 0 {
			s.beginChunk()
		}
		n := min(len(rest), s.room)
		s.entry, rest = append(s.entry, rest[:n]...), rest[n:]
		s.ref.size += uint64(n)
		if s.room -= n; s.room == 0 {
			s.queue <- s.entry
		}
	}
	if err := context.Cause(s.ctx); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Stage) beginChunk() {
	const headerBytes = 32
	var buffer []byte
	select {
	case buffer = <-s.spare:
	default:
		if s.Proposed() { // The first buffer grows by itself, as most loads are small.
			buffer = make([]byte, 0, headerBytes+chunkBytes)
		}
	}
	s.entry, s.room = appendNumbers(buffer, entryChunk, uint64(s.ref.id), s.ref.size), chunkBytes
}

// Proposed reports whether the stream is long enough that some of it has gone to the log.
func (s *Stage) Proposed() bool { return s.ref.size >= chunkBytes }

func (s *Stage) flush() {
	if s.room > 0 {
		s.queue <- s.entry
		s.room = 0
	}
}

// finish waits until the whole stream is committed.
func (s *Stage) finish() error {
	s.flush()
	s.seal()
	<-s.sent
	return context.Cause(s.ctx)
}

// Reread implements [graph.Rereader]. It is for [Stage.Prepare], which keeps the replica's files open.
func (s *Stage) Reread(read func(io.Reader) error) error {
	if err := s.finish(); err != nil {
		return err
	}
	view, err := s.shard.View()
	if err != nil {
		return err
	}
	// A build takes long, and a view would keep the records from being reorganised meanwhile.
	files, staged := view.files, view.stages[s.ref.id]
	view.Release()
	if staged.Size != s.ref.size {
		return errStageExpired()
	}
	return files.readStaged(staged, read)
}

// Close stops the stage.
func (s *Stage) Close() {
	s.fail(context.Canceled)
	s.seal()
	<-s.sent
	s.shard.machine.openStages.Delete(s.ref.id)
}

// A PreparedLoad is a load that is built on this replica and staged on a quorum.
type PreparedLoad struct {
	*graph.Prepared
	// stages has that of the load, and then those of its supplements.
	stages  []stageRef
	machine *machine
	release func() // lets the machine close
}

// Prepare builds the closed load whose stream was written to the stage, while the last chunks
// commit. A shard has one prepared load at a time. The caller closes it before the stage.
func (s *Stage) Prepare(load *graph.Load) (*PreparedLoad, error) {
	stages := s.announce(nil)
	m := s.shard.machine
	m.discardPrebuild()
	m.inUse.RLock()
	if m.closed {
		m.inUse.RUnlock()
		return nil, errStopped()
	}
	prepared, err := m.files.graph.Prepare(s.ctx, load)
	if err != nil {
		m.inUse.RUnlock()
		return nil, s.explainBuildError(err)
	}
	p := &PreparedLoad{Prepared: prepared, stages: stages, machine: m, release: sync.OnceFunc(m.inUse.RUnlock)}
	if err := s.finish(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Supplement is Prepare for a load that is committed with another: see [graph.Prepared.Supplement].
func (s *Stage) Supplement(p *PreparedLoad, load *graph.Load) error {
	p.stages = s.announce(p.stages)
	if err := p.Supplement(s.ctx, load); err != nil {
		return s.explainBuildError(err)
	}
	return s.finish()
}

// announce ends the stream, and tells the followers that they may build it after some earlier stages. It returns
// those with its own.
func (s *Stage) announce(earlier []stageRef) []stageRef {
	s.flush()
	stages := slices.Concat(earlier, []stageRef{s.ref})
	if !s.shard.node.standalone() {
		s.queue <- appendStageRefs(appendNumbers(nil, entrySeal), stages...)
	}
	return stages
}

func (s *Stage) explainBuildError(err error) error {
	if cause := context.Cause(s.ctx); cause != nil {
		return cause
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fault.New(fault.Unavailable, "%w, so the load could not be built and changed nothing", ErrDiskFull)
	}
	return err
}

// HasSupplement reports whether [Stage.Supplement] has been given the load.
func (p *PreparedLoad) HasSupplement() bool { return len(p.stages) > 1 }

// Check fails if a batch on view could not commit the load, because a stage has expired.
func (p *PreparedLoad) Check(view *View) error {
	for _, ref := range p.stages {
		if view.stages[ref.id].Size != ref.size {
			return errStageExpired()
		}
	}
	return nil
}

// View returns the state that this replica has applied, and the load on top of that very state. The
// caller releases the view.
func (p *PreparedLoad) View() (*View, *graph.Txn, error) {
	p.machine.mu.Lock()
	defer p.machine.mu.Unlock()
	loaded := p.Txn()
	view, err := p.machine.acquire()
	return view, loaded, err
}

// Withdraw is [graph.Prepared.Withdraw].
func (p *PreparedLoad) Withdraw() {
	p.Prepared.Withdraw()
	p.release()
}

// Close releases the load, committed or not.
func (p *PreparedLoad) Close() {
	p.Prepared.Close()
	p.release()
}
