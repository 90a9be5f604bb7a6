package actions

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Proposal      = wire.Proposal
	Request       = wire.ActionRequest
	State         = wire.RequestState
	Origin        = wire.Origin
	ObjectRef     = wire.ObjectRef
	Change        = wire.FieldChange
	Review        = wire.Review
	Verb          = wire.Verb
	Settlement    = wire.Settlement
	RequestFilter = wire.RequestFilter
	RequestPage   = wire.RequestPage
	Controls      = wire.Controls
	Stage         = wire.Stage
	Suspension    = wire.Suspension
	Agreement     = wire.Agreement
	Entry         = wire.AuditEntry
	Event         = wire.AuditEvent
	Kind          = wire.EventKind
	Arguments     = wire.AuditArguments
	AuditFilter   = wire.AuditFilter
	AuditPage     = wire.AuditPage
	Head          = wire.AuditHead
	Verification  = wire.AuditVerification
)

// The values of those types.
const (
	Proposed       = wire.StateProposed
	Shadow         = wire.StateShadow
	NeedsApproval  = wire.StateNeedsApproval
	Executing      = wire.StateExecuting
	Succeeded      = wire.StateSucceeded
	Failed         = wire.StateFailed
	OutcomeUnknown = wire.StateOutcomeUnknown
	Rejected       = wire.StateRejected
	Denied         = wire.StateDenied
	Expired        = wire.StateExpired
	Compensated    = wire.StateCompensated

	Approve = wire.VerbApprove
	Reject  = wire.VerbReject
	Settle  = wire.VerbSettle

	StageReadOnly   = wire.StageReadOnly
	StageShadow     = wire.StageShadow
	StageSupervised = wire.StageSupervised
	StageApproved   = wire.StageApproved
	StageAutonomous = wire.StageAutonomous

	KindProposal     = wire.KindProposal
	KindDryRun       = wire.KindDryRun
	KindRefusal      = wire.KindRefusal
	KindReview       = wire.KindReview
	KindExecution    = wire.KindExecution
	KindExpiry       = wire.KindExpiry
	KindDuplicate    = wire.KindDuplicate
	KindEscalation   = wire.KindEscalation
	KindInvalidation = wire.KindInvalidation
	KindSettlement   = wire.KindSettlement
	KindControl      = wire.KindControl
	KindErasure      = wire.KindErasure
	KindSource       = wire.KindSource
	KindFate         = wire.KindFate
	KindBundle       = wire.KindBundle
)
