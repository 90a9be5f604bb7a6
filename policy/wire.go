package policy

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Decision = wire.Decision
	Outcome  = wire.PolicyOutcome
)

// The values of those types.
const (
	Allow         = wire.PolicyAllow
	Deny          = wire.PolicyDeny
	NeedsApproval = wire.PolicyNeedsApproval
)
