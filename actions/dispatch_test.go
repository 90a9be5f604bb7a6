package actions_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
)

// A gated service holds the calls of the clerk until it is opened, and answers all others at once.
type gated struct {
	open chan struct{}

	mu         sync.Mutex
	held, most int
	calls      map[string]int // by key
}

func (g *gated) count(key string, more int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held += more
	g.most = max(g.most, g.held)
	g.calls[key] += max(more, 0)
}

func (g *gated) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	g.count(call.Key, 1)
	defer g.count(call.Key, -1)
	if call.Actor == clerk().ID {
		select {
		case <-g.open:
		case <-ctx.Done():
			return actions.Outcome{}, ctx.Err()
		}
	}
	return succeeded(`{"confirmation":"c"}`), nil
}

func (*gated) Lookup(context.Context, actions.Call) (actions.Outcome, error) {
	return actions.Outcome{Status: actions.StatusPending}, nil
}

func (s *shop) awaitCount(state actions.State, want int) {
	s.t.Helper()
	rafttest.Eventually(s.t, fmt.Sprint(want, " requests are ", state), func() bool {
		counts, err := s.service.CountRequests(s.t.Context(), s.dataset)
		return err == nil && counts[state] == uint64(want)
	})
}

func TestABacklogTakesFewCallsAndHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	const backlog = 1050
	s := openShop(t, t.TempDir(), shopPackage(t, "timeout: 700ms", "timeout: 5m"))
	s.stock(backlog + 2)
	s.serve()
	service := &gated{open: make(chan struct{}), calls: map[string]int{}}
	s.config.Wait = time.Nanosecond
	s.use(service)
	var proposers errgroup.Group
	proposers.SetLimit(32)
	for n := range backlog {
		proposers.Go(func() error {
			_, err := s.as(clerk()).Propose(t.Context(), upgrade(fmt.Sprint("p", n), "two_day"))
			return err
		})
	}
	must(t, proposers.Wait())
	s.awaitCount(actions.Executing, backlog)

	other, err := s.as(person("other", "clerk", "KR", 25)).Propose(t.Context(), upgrade(fmt.Sprint("p", backlog), "two_day"))
	must(t, err)
	s.awaitState(other.ID, actions.Succeeded)
	must(t, s.update(fmt.Sprintf(`INSERT DATA { id:p%d :label "free" }`, backlog+1)))

	close(service.open)
	s.awaitCount(actions.Succeeded, backlog+1)
	if service.most > 256 || len(service.calls) != backlog+1 {
		t.Errorf("%d calls were under way at once, and %d requests made one", service.most, len(service.calls))
	}
	for key, times := range service.calls {
		if times != 1 {
			t.Fatalf("%s was called %d times", key, times)
		}
	}
}

// A request may be committed without its proposer learning of it, and so without being given a driver.
func TestARequestThatAnotherServiceLeftIsTakenUp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.propose(upgrade("p1", "two_day"), actions.Succeeded)
	closed := actions.Start(s.catalog, s.config)
	closed.Close()
	for _, parcel := range []string{"p2", "p3"} { // The first may be found by the sweep at the start.
		left, err := closed.As(s.dataset, clerk()).Propose(t.Context(), upgrade(parcel, "two_day"))
		must(t, err)
		s.awaitState(left.ID, actions.Succeeded)
	}
}

// A damaging service damages the dataset while it is being called.
type damaging struct {
	gated
	strike func()
}

func (d *damaging) Call(context.Context, actions.Call) (actions.Outcome, error) {
	d.strike()
	return succeeded(`{"confirmation":"c"}`), nil
}

// A lone node stays damaged, so a driver that went on trying would fill the log.
func TestDriversEndWhenTheirDatasetIsDamaged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := openShop(t, dir, shopPackage(t, "timeout: 700ms", "timeout: 5m"))
	s.stock(1)
	s.serve()
	var log bytes.Buffer
	s.config.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s.use(&damaging{strike: func() {
		for tries := 0; s.catalog.Cluster.Ready() == nil && t.Context().Err() == nil; tries++ {
			files, _ := filepath.Glob(filepath.Join(dir, "shards", "2", "*", "graph", "*"))
			for _, file := range files {
				_ = rafttest.Flip(file, 0, byte(1+tries%255)) // A merge may have deleted it.
			}
			_, _ = s.catalog.Cluster.Report(t.Context(), true) // The hashes read every file.
			time.Sleep(10 * time.Millisecond)
		}
	}})
	request, err := s.as(clerk()).Propose(t.Context(), upgrade("p0", "two_day"))
	must(t, err)
	s.service.Close()
	if request.State != actions.Executing || log.Len() > 0 {
		t.Errorf("the request is %s, and the log has %q", request.State, &log)
	}
}

// A countedCatalog counts how often it is listed.
type countedCatalog struct {
	*dataset.Catalog
	lists atomic.Int32
}

func (c *countedCatalog) List() []*dataset.Dataset {
	defer c.lists.Add(1)
	return c.Catalog.List()
}

func TestANewDatasetIsSweptWithoutPolling(t *testing.T) {
	t.Parallel()
	catalog, err := dataset.Open(t.TempDir(), dataset.Config{})
	must(t, err)
	defer catalog.Close()
	counted := &countedCatalog{Catalog: catalog}
	s := &shop{t: t, catalog: catalog, service: actions.Start(counted, actions.Config{})}
	defer s.service.Close()
	rafttest.Eventually(t, "the empty catalog is listed", func() bool { return counted.lists.Load() > 0 })

	_, err = catalog.Apply(t.Context(), "shop", dataset.Apply{Package: shopPackage(t, "expires: 24h", "expires: 1s")})
	must(t, err)
	s.dataset, err = catalog.Get("shop")
	must(t, err)
	s.stock(1)
	s.propose(upgrade("p0", "next_day"), actions.NeedsApproval)
	before := counted.lists.Load()
	s.awaitCount(actions.Expired, 1)
	if lists := counted.lists.Load() - before; lists > 1 {
		t.Errorf("the catalog was listed %d times while it did not change", lists)
	}
}
