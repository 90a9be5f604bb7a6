// Package sources keeps datasets in step with the databases and files that their packages map.
//
// A sync runs a source's mapping (read.go): in full, or for the subjects that PostgreSQL's log has touched
// (replicate.go). It compares what each row says of each subject with
// what the dataset last took from the source (plan.go). The dataset remembers that in control records,
// which commit with the quads (state.go, taken.go). Only the fields that the source has changed are written, so an
// edit stands until the source changes the same field (change.go). If the dataset refuses the commit, the
// rows that are to blame are held back and the rest is sent again (blame.go, hold.go). Rows that are held
// leave no trace in the records, so each reading in full tries them anew. While a log is followed, they are
// tried when there is a reason to (backlog.go, retry.go). A large first sync compares next to nothing (first.go).
//
// Actions use the sources through a [Gateway]. What they write back counts as taken from the source (echo.go).
package sources

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/sleep"
)

// watchInterval is the least time between two looks at a dataset that keeps changing.
const watchInterval = 250 * time.Millisecond

// Config holds the settings of a [Service].
type Config struct {
	// Locations are by the name of the source.
	Locations map[string]Location
	Logger    *slog.Logger
	// Run, if set, runs each sync within an actor's share of the server. claim is told the most bytes that
	// the sync holds before it commits, and the write is that of its commit.
	Run func(ctx context.Context, actor string, sync Work) error
	// Keep, if set, begins a claim of the memory that following a log holds between the syncs.
	Keep func(actor string) (claim func(bytes int64) error, release func())
}

// Work is a sync, as [Config.Run] sees it.
type Work func(ctx context.Context, write dataset.Write, claim func(bytes int64) error) error

// A Service syncs the sources of the datasets that this node leads. It is safe for concurrent use.
type Service struct {
	catalog *dataset.Catalog
	config  Config
	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu        sync.Mutex
	followers map[*dataset.Dataset]map[string]*follower
}

// Start starts to follow the sources. Close the service before the catalog.
func Start(catalog *dataset.Catalog, config Config) *Service {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Run == nil {
		config.Run = func(ctx context.Context, actor string, sync Work) error {
			return sync(ctx, dataset.Write{Actor: actor}, func(int64) error { return nil })
		}
	}
	if config.Keep == nil {
		config.Keep = func(string) (func(int64) error, func()) { return func(int64) error { return nil }, func() {} }
	}
	s := &Service{catalog: catalog, config: config, followers: map[*dataset.Dataset]map[string]*follower{}}
	s.running, s.stop = context.WithCancel(context.Background())
	if len(config.Locations) > 0 {
		s.workers.Go(s.followAll)
	}
	return s
}

// Close stops the syncs that are under way. Each has committed all or nothing.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
}

func (s *Service) followAll() {
	for running := true; running; running = sleep.For(s.running, watchInterval) {
		changed := s.catalog.Changed()
		for _, d := range s.catalog.List() {
			s.followersOf(d)
		}
		select {
		case <-changed:
		case <-s.running.Done():
		}
	}
}

// followersOf returns a dataset's followers by name, and starts them if it has had none.
func (s *Service) followersOf(d *dataset.Dataset) map[string]*follower {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, found := s.followers[d]; found || s.running.Err() != nil {
		return known
	}
	followers, merging := map[string]*follower{}, semaphore.NewWeighted(1)
	for name, location := range s.config.Locations {
		if location.allows(d.Name()) {
			f := &follower{service: s, dataset: d, name: name, location: location, merging: merging}
			f.requests, f.ended = make(chan request), make(chan struct{})
			followers[name], s.followers[d] = f, followers
			s.workers.Go(f.follow)
			if location.Write {
				s.workers.Go(f.keepPruning)
			}
		}
	}
	return followers
}
