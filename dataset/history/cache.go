package history

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
)

const (
	maxCachedBytes  = 64 << 20
	maxCachedStates = 256
	// A cached state keeps the files of its view, so it does not stay long.
	cacheLifetime = 10 * time.Second
)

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

// findLocked returns the entry of a commit that has so many steps.
func (c *Cache) findLocked(view *raftstore.View, commit uint64, steps int) *cacheEntry {
	for _, e := range c.entries {
		if e.commit == commit && len(e.steps) == steps && e.view.SameCopy(view) {
			return e
		}
	}
	return nil
}

// share returns a commit's state, which it makes unless another reader has or is about to.
func (c *Cache) share(ctx context.Context, view *raftstore.View, commit uint64, create func() (State, error)) (state State, err error) {
	c.mu.Lock()
	for e := c.findLocked(view, commit, 0); e != nil; e = c.findLocked(view, commit, 0) {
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

// passing returns, of the states up to a size whose steps pass a commit or end there, the one that goes
// furthest. The caller releases it.
func (c *Cache) passing(view *raftstore.View, commit uint64, maxBytes int64) (state State, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if len(e.steps) > 0 && e.origin() <= commit && e.commit >= max(commit, state.commit) && e.size() <= maxBytes && e.view.SameCopy(view) {
			state, found = e.State, true
		}
	}
	if found {
		state.view.Retain()
	}
	return state, found
}

// replace puts a follower's state in the place of the one before it, which may be the zero State.
func (c *Cache) replace(earlier, state State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier.view != nil {
		c.dropLocked(c.findLocked(earlier.view, earlier.commit, len(earlier.steps)))
	}
	c.addLocked(state)
}

func (c *Cache) addLocked(state State) {
	if state.size() > maxCachedBytes || time.Now().After(state.expires) || c.findLocked(state.view, state.commit, len(state.steps)) != nil {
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
		if bytes += e.size(); bytes > maxCachedBytes || len(c.entries)-i > maxCachedStates {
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
