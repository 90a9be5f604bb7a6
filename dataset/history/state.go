package history

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
)

const (
	defaultMemoryLimit = 1 << 30

	maxCachedBytes  = 64 << 20
	maxCachedStates = 256
	// A cached state keeps the files of its view, so it does not stay long.
	cacheLifetime = 10 * time.Second
)

// A State is all the data as one commit left it.
type State struct {
	Data *graph.Snapshot

	commit  uint64
	view    *raftstore.View // which Data derives from
	bytes   int64           // what Data holds beside that
	expires time.Time
}

// Release ends the use of the state's data.
func (s State) Release() { s.view.Release() }

// StateAt returns the data as a commit left it. The caller releases it.
func (r Reader) StateAt(ctx context.Context, commit uint64) (State, error) {
	state, err := r.Cache.share(ctx, r.View, commit, func() (State, error) {
		view, err := r.Shard.Indexed(ctx, r.View, commit, r.View.Head.Number)
		if err != nil {
			return State{}, err
		}
		defer view.Release()
		state, err := r.rewind(ctx, view, commit)
		if err == nil {
			view.Retain()
		}
		return state, err
	})
	if err != nil {
		return State{}, err
	}
	if err := r.hold(state.bytes); err != nil {
		state.Release()
		return State{}, err
	}
	return state, nil
}

// rewind undoes the commits of a view after one. The state does not retain the view.
func (r Reader) rewind(ctx context.Context, view *raftstore.View, commit uint64) (State, error) {
	latest := State{Data: view.Graph, commit: view.Head.Number, view: view, expires: time.Now().Add(cacheLifetime)}
	net, state, err := r.sum(ctx, latest, commit, latest.commit)
	if err == nil {
		state.Data, state.commit = state.Data.Without(net), commit
	}
	return state, err
}

// sum returns the net change of the commits after from, up to to, and the state with the terms of that.
func (r Reader) sum(ctx context.Context, state State, from, to uint64) (net *graph.Changes, _ State, err error) {
	sum := state.Data.Sum()
	err = state.view.Changes(from, to, func(retained *graph.Changes, patch []byte) error {
		progress := func() error {
			if err := r.hold(state.bytes + sum.Bytes() + int64(len(patch))); err != nil {
				return err
			}
			return schedule.Yield(ctx)
		}
		if retained != nil {
			sum.Add(retained)
		}
		if err := sum.AddPatch(patch, progress); err != nil {
			return err
		}
		// A few quads can be large, and AddPatch goes by their number.
		return progress()
	})
	if err == nil {
		net, state.Data, err = sum.Finish()
		state.bytes += sum.Bytes()
	}
	return net, state, err
}

func (r Reader) limit() int64 { return r.Memory.OrDefault(defaultMemoryLimit).Limit }

// hold charges the budget with all that the reader holds.
func (r Reader) hold(bytes int64) error {
	if bytes > r.limit() {
		return fault.New(fault.LimitExceeded, "reading this far back needs more than %s of memory: ask for a later commit", humanize.IBytes(uint64(r.limit())))
	}
	return r.Memory.Report(bytes)
}

// A Cache keeps the earlier states that were read in the last seconds, of any datasets. So readers of one
// commit make its state once, and a follower goes on from where its last page ended. The zero Cache is
// ready for use.
type Cache struct {
	mu      sync.Mutex
	entries []*cacheEntry // oldest first
}

type cacheEntry struct {
	State
	making chan struct{} // set in the place of a state that is being made, and closed when that ends
	expiry *time.Timer
}

func (c *Cache) findLocked(view *raftstore.View, commit uint64) *cacheEntry {
	for _, e := range c.entries {
		if e.commit == commit && e.view.SameCopy(view) {
			return e
		}
	}
	return nil
}

// share returns a commit's state, which it makes unless another reader has or is about to.
func (c *Cache) share(ctx context.Context, view *raftstore.View, commit uint64, create func() (State, error)) (state State, err error) {
	c.mu.Lock()
	for e := c.findLocked(view, commit); e != nil; e = c.findLocked(view, commit) {
		making := e.making
		if making == nil {
			defer c.mu.Unlock()
			e.view.Retain()
			return e.State, nil
		}
		c.mu.Unlock()
		schedule.Pause(ctx)
		select {
		case <-making:
		case <-ctx.Done():
			return State{}, ctx.Err()
		}
		c.mu.Lock()
	}
	place := &cacheEntry{State: State{commit: commit, view: view}, making: make(chan struct{})}
	c.entries = append(c.entries, place)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.entries = slices.DeleteFunc(c.entries, func(e *cacheEntry) bool { return e == place })
		if err == nil && state.view != nil {
			c.addLocked(state)
		}
		close(place.making)
	}()
	return create()
}

// replace puts a state in the place of the one that it has been derived from, whose memory it shares.
func (c *Cache) replace(commit uint64, state State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(c.findLocked(state.view, commit))
	c.addLocked(state)
}

func (c *Cache) addLocked(state State) {
	if state.bytes > maxCachedBytes || time.Now().After(state.expires) || c.findLocked(state.view, state.commit) != nil {
		return
	}
	state.view.Retain()
	added := &cacheEntry{State: state}
	added.expiry = time.AfterFunc(time.Until(state.expires), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.dropLocked(added)
	})
	c.entries = append(c.entries, added)
	var bytes int64
	for i, e := range slices.Backward(c.entries) {
		if bytes += e.bytes; bytes > maxCachedBytes || len(c.entries)-i > maxCachedStates {
			c.dropOldestLocked(i + 1)
			break
		}
	}
}

func (c *Cache) dropOldestLocked(count int) {
	for _, e := range slices.Clone(c.entries[:count]) {
		c.dropLocked(e)
	}
}

// dropLocked drops an entry, unless it is gone or still being made.
func (c *Cache) dropLocked(e *cacheEntry) {
	if i := slices.Index(c.entries, e); i >= 0 && e.making == nil {
		c.entries = slices.Delete(c.entries, i, i+1)
		e.expiry.Stop()
		e.Release()
	}
}

// Clear lets go of every state.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropOldestLocked(len(c.entries))
}
