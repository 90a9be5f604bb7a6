package crdt

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Edit     = wire.AnnotationEdit
	State    = wire.AnnotationState
	NoteText = wire.NoteText
	Refused  = wire.RefusedAnnotation
	Merged   = wire.MergedAnnotations
)
