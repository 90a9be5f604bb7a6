package service

import (
	"crypto/sha256"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// HasDemo reports whether the node has actors among whom a visitor can switch.
func (n *Node) HasDemo() bool { return len(n.config.Demo) > 0 }

// DemoActors returns the actors that the caller can become, with their secrets. There are none unless
// the caller holds one of those secrets.
func (c *Caller) DemoActors() []wire.DemoActor {
	secret, _, _ := c.credentials.Secret() // Unreadable credentials give "", which is nobody's secret.
	held := sha256.Sum256([]byte(secret))  // Comparing hashes takes a time that tells nothing.
	if !slices.ContainsFunc(c.node.config.Demo, func(a wire.DemoActor) bool { return sha256.Sum256([]byte(a.Secret)) == held }) {
		return nil
	}
	return c.node.config.Demo
}

// DemoSecret returns the token of one of the [Caller.DemoActors].
func (c *Caller) DemoSecret(actor string) (string, error) {
	actors := c.DemoActors()
	if actors == nil {
		return "", fault.New(fault.Forbidden, "only the link that ontic demo printed can switch actors")
	}
	i := slices.IndexFunc(actors, func(a wire.DemoActor) bool { return a.Actor == actor })
	if i < 0 {
		return "", fault.New(fault.NotFound, "the demo has no actor %q", actor)
	}
	return actors[i].Secret, nil
}
