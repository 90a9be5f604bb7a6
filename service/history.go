package service

import (
	"context"

	"github.com/onticdb/ontic/actions"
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
	return namedHistory{d.As(c.actor()).Within(c.historyBudget()), c.node.actions.As(d, c.actor())}, nil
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

// namedHistory gives each commit the ID of the request that made it.
type namedHistory struct {
	dataset.Access
	requests actions.Session
}

func (h namedHistory) Commits(ctx context.Context, after string, limit int) ([]wire.Commit, error) {
	commits, err := h.Access.Commits(ctx, after, limit)
	name := h.namer(ctx, len(commits))
	for i := 0; err == nil && i < len(commits); i++ {
		err = name(&commits[i])
	}
	return commits, err
}

func (h namedHistory) Changes(ctx context.Context, after string, limit int, visit func(wire.Commit, Changes) error) error {
	name := h.namer(ctx, limit)
	return h.Access.Changes(ctx, after, limit, func(commit wire.Commit, changes Changes) error {
		if err := name(&commit); err != nil {
			return err
		}
		return visit(commit, changes)
	})
}

// namer returns a function for about so many commits, which come in order from one reader.
func (h namedHistory) namer(ctx context.Context, count int) func(*wire.Commit) error {
	const batch = 256
	if count <= 0 || count > batch {
		count = batch
	}
	// This replica has already applied the commits that it is showing.
	ctx = dataset.WithFreshness(ctx, dataset.Freshness{Local: true})
	var ids map[string]string
	var end uint64
	return func(commit *wire.Commit) (err error) {
		if commit.Actor == "" { // It has changed nothing in the caller's view.
			return nil
		}
		if commit.Number >= end {
			end = commit.Number + uint64(count)
			ids, err = h.requests.RequestsOfCommits(ctx, commit.Number, count)
		}
		commit.Request = ids[commit.ID]
		return err
	}
}
