// Package perdataset runs background work for each dataset of a catalog, for as long as the dataset is on
// this node.
package perdataset

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/sleep"
)

// listInterval is the least time between two looks at a catalog that keeps changing.
const listInterval = 250 * time.Millisecond

// A Catalog lists the datasets of this node, as [dataset.Catalog] does.
type Catalog interface {
	List() []*dataset.Dataset
	// Changed returns a channel that is closed once List may give another answer.
	Changed() <-chan struct{}
}

// A Group keeps a worker of type W for each dataset. It is safe for concurrent use.
type Group[W any] struct {
	catalog    Catalog
	newWorker  func(context.Context, *dataset.Dataset) (W, []func())
	running    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu      sync.Mutex
	members map[*dataset.Dataset]member[W]
}

type member[W any] struct {
	worker W
	cancel context.CancelFunc
}

// New returns a group that is yet to be started. newWorker returns a dataset's worker and its loops, each of
// which gets a goroutine and must return when the context ends: when the dataset has gone, or the group closes.
func New[W any](catalog Catalog, newWorker func(context.Context, *dataset.Dataset) (_ W, loops []func())) *Group[W] {
	g := &Group[W]{catalog: catalog, newWorker: newWorker, members: map[*dataset.Dataset]member[W]{}}
	g.running, g.stop = context.WithCancel(context.Background())
	return g
}

// Start gives a worker to each dataset, and to those that come later.
func (g *Group[W]) Start() {
	g.goroutines.Go(func() {
		for running := true; running; running = sleep.For(g.running, listInterval) {
			changed := g.catalog.Changed()
			g.matchCatalog()
			select {
			case <-changed:
			case <-g.running.Done():
			}
		}
	})
}

// Close ends the workers' contexts, and waits for their loops.
func (g *Group[W]) Close() {
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.goroutines.Wait()
}

// Of returns a dataset's worker, which it starts if the group has yet to notice the dataset. If the dataset has
// gone or the group is closed, it returns one whose context and loops have ended.
func (g *Group[W]) Of(d *dataset.Dataset) W {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m, found := g.members[d]; found {
		return m.worker
	}
	if g.running.Err() == nil && slices.Contains(g.catalog.List(), d) {
		return g.addLocked(d)
	}
	ended, cancel := context.WithCancel(g.running)
	cancel()
	worker, loops := g.newWorker(ended, d)
	for _, loop := range loops {
		loop()
	}
	return worker
}

func (g *Group[W]) matchCatalog() {
	g.mu.Lock()
	defer g.mu.Unlock()
	listed := map[*dataset.Dataset]bool{}
	for _, d := range g.catalog.List() {
		listed[d] = true
		if _, found := g.members[d]; !found && g.running.Err() == nil {
			g.addLocked(d)
		}
	}
	for d, m := range g.members {
		if !listed[d] {
			m.cancel()
			delete(g.members, d)
		}
	}
}

func (g *Group[W]) addLocked(d *dataset.Dataset) W {
	ctx, cancel := context.WithCancel(g.running)
	worker, loops := g.newWorker(ctx, d)
	g.members[d] = member[W]{worker, cancel}
	for _, loop := range loops {
		g.goroutines.Go(loop)
	}
	return worker
}
