package service

import (
	"context"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// Changes visits the quads that a commit added and removed.
type Changes = dataset.Changes

// A Page is some consecutive commits.
type Page = history.Page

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
	PageAfter(ctx context.Context, after string, limit int) (Page, error)
	PageUntil(ctx context.Context, until string, limit int) (Page, error)
}

// History needs [wire.ToRead].
func (c *Caller) History(name string) (History, error) {
	d, err := c.open(wire.ToRead, name)
	if err != nil {
		return nil, err
	}
	return d.As(c.actor()).Within(c.historyBudget()), nil
}

// historyBudget charges what one read of the past holds to the memory for queries. Unlike a query's claim it
// is given back when the read ends, since a stream of changes makes one read after another.
func (c *Caller) historyBudget() memory.Budget {
	holding := c.holding(c.node.quotas.queryBytes)
	return memory.Budget{Limit: int64(c.node.limits.QueryMemory), Claim: func(bytes int64) error {
		if bytes == 0 {
			holding.Release()
		} else if more := bytes - bytes%claimStep - holding.units.Load(); more > 0 {
			return holding.Take(more)
		}
		return nil
	}}
}
