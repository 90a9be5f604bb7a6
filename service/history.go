package service

import (
	"context"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// Changes visits the quads that a commit added and removed.
type Changes = dataset.Changes

// History is what a dataset records about itself, as a caller may see it. See [dataset.Access] and
// [dataset.Dataset] for the methods.
type History interface {
	Describe(ctx context.Context) (wire.DatasetInfo, error)
	Violations(ctx context.Context) (*report.Report, error)
	Commits(ctx context.Context, after string, limit int) ([]wire.Commit, error)
	Changes(ctx context.Context, after string, limit int, visit func(wire.Commit, Changes) error) error
	Diff(ctx context.Context, from, to string, visit func(added bool, q rdf.Quad) error) error
	Wait(ctx context.Context, after string) error
	Ontology(ctx context.Context, number int) (*ontology.Package, wire.OntologyVersion, error)
	OntologyVersions(ctx context.Context) ([]wire.OntologyVersion, error)
	// CommitIDs lists the retained commits, oldest first, without the cost of finding out what the
	// caller may see of each.
	CommitIDs(ctx context.Context) ([]string, error)
}

// History needs [wire.ToRead].
func (c *Caller) History(name string) (History, error) {
	d, err := c.open(wire.ToRead, name)
	if err != nil {
		return nil, err
	}
	return d.As(c.actor()), nil
}
