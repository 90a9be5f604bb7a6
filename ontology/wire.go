package ontology

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Diff           = wire.OntologyDiff
	Change         = wire.ChangeKind
	SettingChange  = wire.SettingChange
	ResourceChange = wire.ResourceChange
	FileChange     = wire.FileChange
)

// The values of those types.
const (
	Added   = wire.Added
	Removed = wire.Removed
	Changed = wire.Changed
)
