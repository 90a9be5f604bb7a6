package objects

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API.
//
//nolint:revive // Package wire declares and documents each.
type (
	GetRequest       = wire.GetRequest
	SearchRequest    = wire.SearchRequest
	LinksRequest     = wire.LinksRequest
	AggregateRequest = wire.AggregateRequest
	DescribeRequest  = wire.DescribeRequest
	ResolveRequest   = wire.ResolveRequest
	Object           = wire.Object
	Page             = wire.ObjectPage
	Groups           = wire.Groups
	Description      = wire.ObjectTypes
	TypeDescription  = wire.TypeDescription
	FieldDescription = wire.FieldDescription
	Resolution       = wire.Resolution
	Match            = wire.Match
	Names            = wire.Names
	Edit             = wire.Edit
	Op               = wire.Op
)

// The values of those types.
const (
	Resolved   = wire.Resolved
	Ambiguous  = wire.Ambiguous
	Unresolved = wire.Unresolved

	Put    = wire.OpPut
	Patch  = wire.OpPatch
	Delete = wire.OpDelete
)
