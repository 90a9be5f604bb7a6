package policy

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/onticdb/ontic/internal/sized"
)

// maxCached bounds the entries of a cache, which is emptied when it is full.
const maxCached = 10_000

// A cache keeps the results of some rules. Its keys must encode everything that those rules can read.
type cache[T any] struct {
	mu     sync.RWMutex
	values map[string]T
}

func (c *cache[T]) get(key []byte) (T, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, known := c.values[string(key)]
	return value, known
}

func (c *cache[T]) put(key []byte, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[string]T{}
	}
	c.values[string(key)] = value
}

// appendActor appends bytes that differ for any two actors that a policy can tell apart.
func appendActor(key []byte, actor *Actor) []byte {
	key = binary.AppendUvarint(sized.Append(key, actor.ID), uint64(len(actor.Roles)))
	for _, role := range actor.Roles {
		key = sized.Append(key, role)
	}
	key = binary.AppendUvarint(key, uint64(len(actor.Attributes)))
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(actor.Attributes))
	slices.Sort(names)
	for _, name := range names {
		key = sized.Append(sized.Append(key, name), string(actor.Attributes[name]))
	}
	return key
}
