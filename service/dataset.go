package service

import (
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/federation"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/wire"
)

// At picks the commit to read. The zero value is the latest.
type At = dataset.At

// A Dataset is one that a caller may query.
type Dataset struct {
	caller  *Caller
	dataset *dataset.Dataset
}

// Dataset needs [wire.ToQuery].
func (c *Caller) Dataset(name string) (Dataset, error) {
	d, err := c.open(wire.ToQuery, name)
	return Dataset{c, d}, err
}

// Datasets describes those that the caller may read, whichever members hold them.
func (c *Caller) Datasets(ctx context.Context) ([]wire.DatasetInfo, error) {
	infos := []wire.DatasetInfo{}
	for _, name := range c.node.catalog.Names() {
		if c.Require(wire.ToRead, name) != nil {
			continue
		}
		info, err := c.node.catalog.Describe(ctx, name, c.actor())
		if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Forbidden) { // dropped meanwhile, or its policy fails
			continue
		}
		if raftstore.IsFailure(err) {
			info = wire.DatasetInfo{Name: name, Failure: err.Error()}
			info.Options, _ = c.node.catalog.Options(name)
		} else if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Read opens a reader, which must be closed. Reading the past needs [wire.ToRead].
func (d Dataset) Read(ctx context.Context, at At) (Reader, error) {
	if at != (At{}) {
		if err := d.caller.Require(wire.ToRead, d.dataset.Name()); err != nil {
			return Reader{}, err
		}
	}
	actor := d.caller.actor()
	reader, err := d.dataset.As(actor).Within(d.caller.historyBudget()).Read(ctx, at)
	if err != nil {
		return Reader{}, err
	}
	// Whatever the reader is used for, only a few of an actor's requests get to use one at once.
	if err := schedule.Yield(ctx); err != nil {
		reader.Close()
		return Reader{}, fault.Interrupted(err)
	}
	return Reader{d.caller, actor, d.dataset, reader, reader}, nil
}

// Query calls query with a reader, as one of the limited number of queries that may run at once. It
// has the node's time limit, or the timeout if that is set and shorter.
func (d Dataset) Query(ctx context.Context, at At, timeout time.Duration, query func(context.Context, Reader) error) error {
	node := d.caller.node
	place := d.caller.holding(node.quotas.queries)
	waited, err := place.await(ctx, queryWait)
	node.metrics.queryWaited(waited)
	if err != nil {
		return err
	}
	defer place.Release()
	defer schedule.Pause(ctx) // What follows a query is its sending, or an action.
	ctx, cancel := node.withTimeLimit(ctx, timeout)
	defer cancel()
	reader, err := d.Read(ctx, at)
	if err != nil {
		return err
	}
	defer reader.Close()
	return query(ctx, reader)
}

// SPARQLOptions returns the options that hold the parsing and the running of SPARQL to the caller's
// share of memory, and to the hosts that the node may reach.
func (c *Caller) SPARQLOptions() (syntax.Options, sparql.Options) {
	budget := c.queryBudget()
	return syntax.Options{Memory: memory.Budget{Limit: budget.Limit, Claim: c.ClaimSyntax}},
		sparql.Options{Memory: budget, Services: c.node.remote, Loader: c.node.remote}
}

// Federation returns the client for SERVICE endpoints on other servers.
func (n *Node) Federation() *federation.Client { return n.remote }

// OpenService opens a dataset that a SERVICE clause names. It returns nil if only other members hold it.
func (c *Caller) OpenService(ctx context.Context, name string) (*sparql.Local, error) {
	if _, known := c.node.catalog.Options(name); !known {
		if err := c.node.catalog.Cluster.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	d, err := c.Dataset(name)
	if errors.Is(err, ErrElsewhere) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	reader, err := d.Read(ctx, At{})
	if err != nil {
		return nil, err
	}
	return &sparql.Local{Snapshot: reader.Snapshot(), Close: reader.Close}, nil
}

func (c *Caller) queryBudget() memory.Budget {
	return memory.Budget{Limit: int64(c.node.limits.QueryMemory), Claim: c.claimQuery, TryClaim: c.tryClaimQuery, Spill: c.spill}
}
