package raftstore

import (
	"context"

	"github.com/onticdb/ontic/graph"
)

// largeStageBytes is the size from which a node builds others' loads one at a time. Each fitted its
// leader's memory, but there can be many leaders.
const largeStageBytes = 4 << 20

// A prebuild is a load that a follower builds while the leader builds and validates its own, so that
// the entry which commits it is quick to apply. It is only ever a head start: without one, that
// entry builds the load.
type prebuild struct {
	stage    StageID
	cancel   context.CancelFunc
	done     chan struct{}
	prepared *graph.Prepared // nil if the build failed
}

// applySeal starts to build a complete stage, unless this replica is its writer or is building another.
func (m *machine) applySeal(ref stageRef) (held bool) {
	if !m.state.holds(ref) {
		return false
	}
	if _, own := m.openStages.Load(ref.id); own {
		return true
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &prebuild{stage: ref.id, cancel: cancel, done: make(chan struct{})}
	if !m.prebuild.CompareAndSwap(nil, p) {
		cancel()
		return true
	}
	f, staged := m.files, m.state.Stages[ref.id]
	go func() {
		defer close(p.done)
		p.prepared, _ = m.prepareStaged(ctx, f, staged) // A failure that matters comes again at the commit.
	}()
	return true
}

// discardPrebuild makes way for another load, as a graph has one prepared at a time.
func (m *machine) discardPrebuild() { m.prebuild.Swap(nil).discard() }

func (p *prebuild) discard() {
	if p == nil {
		return
	}
	p.cancel()
	<-p.done
	if p.prepared != nil {
		p.prepared.Close()
	}
}

// discardExpiredPrebuild ends the build of a stage that has gone.
func (m *machine) discardExpiredPrebuild() {
	if p := m.prebuild.Load(); p != nil {
		if _, held := m.state.Stages[p.stage]; !held {
			m.discardPrebuild()
		}
	}
}

// takeLoad returns a stage's load, built. The caller closes it.
func (m *machine) takeLoad(id StageID) (*graph.Prepared, error) {
	p := m.prebuild.Swap(nil)
	if p != nil && p.stage == id {
		defer p.cancel()
		<-p.done
		if p.prepared != nil {
			m.prebuilt.Add(1)
			return p.prepared, nil
		}
	}
	p.discard()
	return m.prepareStaged(context.Background(), m.files, m.state.Stages[id])
}

func (m *machine) prepareStaged(ctx context.Context, f *replicaFiles, staged stagedFile) (*graph.Prepared, error) {
	if staged.Size >= largeStageBytes {
		if err := m.node.largeBuilds.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer m.node.largeBuilds.Release(1)
	}
	load, err := f.readLoad(staged)
	if err != nil {
		return nil, err
	}
	return f.graph.Prepare(ctx, load)
}
