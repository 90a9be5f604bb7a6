package placement

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	State = wire.ReplicaState
)

// The values of those types.
const (
	Joining = wire.ReplicaJoining
	Serving = wire.ReplicaServing
	Leaving = wire.ReplicaLeaving
)
