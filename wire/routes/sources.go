package routes

import "github.com/onticdb/ontic/wire"

// The sources that a dataset follows.
var (
	ListSources  = get[wire.SourceList]("/sources", wire.ToManageDataset, "Each source's state and lag, the rows held back, and the conflicts")
	SourceStatus = get[wire.SourceStatus]("/sources/:name", wire.ToManageDataset, "One source's status")
	SyncSource   = send[wire.SyncRequest, wire.SourceStatus]("POST", "/sources/:name/sync", wire.ToManageDataset,
		"Answer once the dataset reflects the source as of this request")
	Provenance = get[wire.Provenance]("/objects/:type/:id/provenance", wire.ToRead, "The source of each of an object's values, and how fresh that is")
)
