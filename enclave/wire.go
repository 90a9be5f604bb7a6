package enclave

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Target      = wire.AnnotationTarget
	Annotate    = wire.Annotate
	Annotations = wire.Annotations
	Briefing    = wire.Briefing
	Status      = wire.EnclaveStatus
	Bundle      = wire.Bundle
	Installed   = wire.InstalledBundle
	Report      = wire.ImportReport
	Imports     = wire.Imports
	Fate        = wire.Fate
	Outcome     = wire.FateOutcome
)

// The values of those types.
const (
	Accepted      = wire.FateAccepted
	Refused       = wire.FateRefused
	NeedsApproval = wire.FateNeedsApproval
	Waiting       = wire.FateWaiting
	Unjudged      = wire.FateUnjudged
)
