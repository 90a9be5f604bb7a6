package policy

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/onticdb/ontic/internal/sized"
)

// maxCachedActors bounds a bundle's memory where an identity provider brings ever new actors.
const maxCachedActors = 10_000

// An actorCache keeps what a rule gives for each actor. Its keys come from appendActor.
type actorCache[T any] struct {
	mu     sync.RWMutex
	values map[string]T
}

func (c *actorCache[T]) get(key []byte) (T, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, known := c.values[string(key)]
	return value, known
}

func (c *actorCache[T]) put(key []byte, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) >= maxCachedActors {
		c.values = map[string]T{}
	}
	c.values[string(key)] = value
}

// appendActor appends bytes that differ for any two actors that a policy can tell apart.
func appendActor(dst []byte, actor *Actor) []byte {
	field := func(text string) { dst = sized.Append(dst, text) }
	field(actor.ID)
	dst = binary.AppendUvarint(dst, uint64(len(actor.Roles)))
	for _, role := range actor.Roles {
		field(role)
	}
	for _, name := range slices.Sorted(maps.Keys(actor.Attributes)) {
		field(name)
		field(string(actor.Attributes[name]))
	}
	return dst
}
