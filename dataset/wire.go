package dataset

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	Commit          = wire.Commit
	Result          = wire.Result
	Info            = wire.DatasetInfo
	Options         = wire.DatasetOptions
	Retention       = wire.HistoryRetention
	Freshness       = wire.Freshness
	Grant           = wire.Grant
	Token           = wire.Token
	Member          = wire.Member
	Status          = wire.ClusterStatus
	MemberStatus    = wire.MemberStatus
	ShardStatus     = wire.ShardStatus
	ReplicaStatus   = wire.ReplicaStatus
	Progress        = wire.Progress
	OntologyVersion = wire.OntologyVersion
	Applied         = wire.Applied
	Reverted        = wire.Reverted
	Widening        = wire.Widening
	ObjectsResult   = wire.ObjectsResult
	EditedObject    = wire.EditedObject
)
