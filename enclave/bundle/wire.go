package bundle

import "github.com/onticdb/ontic/wire"

// The types that this package shares with the HTTP API. Package wire declares and documents them.
type (
	Ontology = wire.BundleOntology
)
