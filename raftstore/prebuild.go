package raftstore

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// largeStageBytes is the size from which a node builds others' loads one at a time. Each fitted its
// leader's memory, but there can be many leaders.
const largeStageBytes = 4 << 20

// A prebuild is a load that a follower builds while the leader builds and validates its own, so that
// the entry which commits it is quick to apply. It is only ever a head start: without one, that
// entry builds the load.
type prebuild struct {
	stages   []stageRef
	cancel   context.CancelFunc
	done     chan struct{}
	prepared *graph.Prepared // nil if the build failed
}

// applySeal starts to build the last of some complete stages, which supplements the others. It does not if this
// replica is their writer, or is building anything but those others.
func (m *machine) applySeal(stages []stageRef) (held bool) {
	if !m.state.holds(stages...) {
		return false
	}
	last, earlier := stages[len(stages)-1], m.prebuild.Load()
	if _, own := m.openStages.Load(last.id); own || !earlier.builds(stages[:len(stages)-1]) {
		return true
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &prebuild{stages: stages, cancel: cancel, done: make(chan struct{})}
	if !m.prebuild.CompareAndSwap(earlier, p) {
		cancel()
		return true
	}
	f, staged := m.files, m.state.Stages[last.id]
	go func() {
		defer close(p.done)
		var base *graph.Prepared
		if earlier != nil {
			context.AfterFunc(ctx, earlier.cancel)
			<-earlier.done
			if base = earlier.prepared; base == nil {
				return
			}
		}
		p.prepared, _ = m.buildStaged(ctx, f, staged, base) // A failure that matters comes again at the commit.
	}()
	return true
}

// builds reports whether a prebuild is of just these stages. A nil one is of none.
func (p *prebuild) builds(stages []stageRef) bool {
	if p == nil {
		return len(stages) == 0
	}
	return slices.Equal(p.stages, stages)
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
	if p := m.prebuild.Load(); p != nil && !m.state.holds(p.stages...) {
		m.discardPrebuild()
	}
}

// takeLoad returns the load of some stages, built. The caller closes it.
func (m *machine) takeLoad(stages []stageRef) (prepared *graph.Prepared, err error) {
	p := m.prebuild.Swap(nil)
	if p.builds(stages) {
		defer p.cancel()
		<-p.done
		if p.prepared != nil {
			m.prebuilt.Add(1)
			return p.prepared, nil
		}
	}
	p.discard()
	for i := 0; i < len(stages) && err == nil; i++ {
		prepared, err = m.buildStaged(context.Background(), m.files, m.state.Stages[stages[i].id], prepared)
	}
	return prepared, err
}

// buildStaged builds a load or, unless base is nil, a supplement to that. If it fails, it closes base.
func (m *machine) buildStaged(ctx context.Context, f *replicaFiles, staged stagedFile, base *graph.Prepared) (prepared *graph.Prepared, err error) {
	defer func() {
		if prepared == nil && base != nil {
			base.Close()
		}
	}()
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
	if base == nil {
		return f.graph.Prepare(ctx, load)
	}
	if err := base.Supplement(ctx, load); err != nil {
		return nil, err
	}
	return base, nil
}
