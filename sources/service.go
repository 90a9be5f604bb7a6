// Package sources keeps datasets in step with the databases and files that their packages map.
//
// A sync runs a source's mapping (read.go, output.go): in full, or for the subjects that PostgreSQL's log has touched
// (replicate.go). It compares what each row says of each subject with
// what the dataset last took from the source (plan.go). The dataset remembers that in control records,
// which commit with the quads (state.go, taken.go). Only the fields that the source has changed are written, so an
// edit stands until the source changes the same field (change.go). If the dataset refuses the commit, the
// rows that are to blame are held back and the rest is sent again (blame.go, hold.go). Rows that are held
// leave no trace in the records, so each reading in full tries them anew. While a log is followed, they are
// tried when there is a reason to (backlog.go, retry.go). A large first sync compares next to nothing (first.go).
//
// Actions use the sources through a [Gateway]. What they write back counts as taken from the source (echo.go), and
// the source keeps each outcome until its request is long over (prune.go).
package sources

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/perdataset"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/wire"
)

// watchInterval is the least time between two looks at a dataset that keeps changing.
const watchInterval = 250 * time.Millisecond

// Config holds the settings of a [Service].
type Config struct {
	// Locations are by the name of the source.
	Locations map[string]Location
	Logger    *slog.Logger
	// Spill takes what does not fit in memory. Nil is [dataset.Catalog.NewSpace].
	Spill *spill.Space
	// Run, if set, runs each sync within an actor's share of the server. claim is told the most bytes that
	// the sync holds before it commits, and the write is that of its commit.
	Run func(ctx context.Context, actor string, sync Work) error
	// Keep, if set, begins a claim of the memory that following a log holds between the syncs.
	Keep func(actor string) (claim func(bytes int64) error, release func())
	// StateChanged, if set, runs in the transaction that records that a source has failed or recovered.
	StateChanged func(tx *dataset.Tx, d *dataset.Dataset, actor, source string, state wire.SourceState) error
}

// Work is a sync, as [Config.Run] sees it.
type Work func(ctx context.Context, write dataset.Write, claim func(bytes int64) error) error

// A Service syncs the sources of the datasets that this node leads. It is safe for concurrent use.
type Service struct {
	config Config
	// followers has each dataset's, by the name of the source.
	followers *perdataset.Group[map[string]*follower]
}

// Start starts to follow the sources. Close the service before the catalog.
func Start(catalog *dataset.Catalog, config Config) *Service {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Spill = cmp.Or(config.Spill, catalog.NewSpace())
	if config.Run == nil {
		config.Run = func(ctx context.Context, actor string, sync Work) error {
			return sync(ctx, dataset.Write{Actor: actor}, func(int64) error { return nil })
		}
	}
	if config.Keep == nil {
		config.Keep = func(string) (func(int64) error, func()) { return func(int64) error { return nil }, func() {} }
	}
	s := &Service{config: config}
	s.followers = perdataset.New(catalog, s.newFollowers)
	s.followers.Start()
	return s
}

// Close stops the syncs that are under way. Each has committed all or nothing.
func (s *Service) Close() { s.followers.Close() }

func (s *Service) newFollowers(ctx context.Context, d *dataset.Dataset) (_ map[string]*follower, loops []func()) {
	followers, merging := map[string]*follower{}, semaphore.NewWeighted(1)
	for name, location := range s.config.Locations {
		if location.allows(d.Name()) {
			f := &follower{service: s, dataset: d, name: name, location: location, merging: merging}
			f.requests, f.ended = make(chan request), make(chan struct{})
			followers[name], loops = f, append(loops, func() { f.follow(ctx) })
			if location.Write {
				loops = append(loops, func() { f.keepPruning(ctx) })
			}
		}
	}
	return followers, loops
}
