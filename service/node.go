package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sparql/federation"
	"github.com/onticdb/ontic/webhooks"
)

// A Node serves the datasets of one catalog, alone or as a member of a cluster.
type Node struct {
	catalog *dataset.Catalog
	config  Config
	remote  *federation.Client
	issuer  *issuer        // nil: no JWTs
	peers   *peer.Endpoint // nil on a lone node

	webhooks *webhooks.Service

	// These are there while Run runs.
	sources *sources.Service
	actions *actions.Service
	enclave *enclave.Service

	limits    Limits // those of config, with the defaults filled in
	rates     *rateLimiter
	guard     *memory.Guard
	available int64 // bytes of memory
	scheduler *schedule.Scheduler
	quotas    quotas
	metrics   *metrics

	// configuring keeps a change of one dataset option from undoing a concurrent change of another.
	configuring sync.Mutex
	stopping    context.Context
	stop        context.CancelFunc
}

// New returns a node for the catalog, which stays the caller's to close.
func New(catalog *dataset.Catalog, config Config, log *slog.Logger) (*Node, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	remote, err := federation.NewClient(federation.Config{
		AllowedHosts:     config.Federation.AllowedHosts,
		Timeout:          config.Federation.Timeout,
		Contact:          config.Federation.Contact,
		MaxResponseBytes: int64(config.Federation.ResponseSize),
	})
	if err != nil {
		return nil, fmt.Errorf("federation: %w", err)
	}
	config.Actions, err = config.actionsConfig(log)
	if err != nil {
		return nil, err
	}
	config.Enclave.Logger = cmp.Or(config.Enclave.Logger, log)
	n := &Node{catalog: catalog, config: config, remote: remote, issuer: newIssuer(config.OIDC, log), metrics: newMetrics()}
	if n.webhooks, err = config.newWebhooks(catalog, log); err != nil {
		return nil, err
	}
	n.config.Actions.Subscribe = n.webhooks.Subscribe
	n.rates = newRateLimiter(config.RateLimit, n.metrics.refusals("rate"))
	n.config.Limits.QuerySpill = cmp.Or(config.Limits.QuerySpill, n.defaultQuerySpill())
	n.setLimits(memory.Available())
	catalog.SetSpill(n.newSpillSpace(backgroundShare))
	n.peers, _ = catalog.Cluster.Peers()
	n.stopping, n.stop = context.WithCancel(context.Background())
	return n, nil
}

// Run starts the node's background work, calls serve, and stops that work when serve has returned.
// Callers may be admitted only in between. The context of serve also ends if the node finds that it
// cannot take part in its cluster. Call Run once.
func (n *Node) Run(ctx context.Context, serve func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served := make(chan error, 1)
	go func() { served <- n.run(ctx, serve) }()
	select {
	case err := <-served:
		return err
	case err := <-n.catalog.Cluster.Failed():
		cancel()
		return errors.Join(err, <-served)
	}
}

func (n *Node) run(ctx context.Context, serve func(context.Context) error) (err error) {
	n.enclave, err = enclave.Start(ctx, n.catalog, n.config.Enclave)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, n.enclave.Close()) }()
	n.webhooks.Start()
	defer n.webhooks.Close()
	if n.config.Enclave.Name != "" {
		n.config.Actions.Admit = n.enclave.Admit
	}
	n.actions = actions.Start(n.catalog, n.config.Actions)
	defer n.actions.Close()
	defer n.enclave.JudgeWaiting(n.actions)()
	n.sources = n.startSources(sources.Config{Locations: n.config.Sources, Logger: n.config.Actions.Logger, StateChanged: n.actions.LogSourceState})
	defer n.sources.Close()
	serving, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	go n.guard.Run(serving)
	return serve(ctx)
}

// CatchUp is [actions.Service.CatchUp], for a node that is running.
func (n *Node) CatchUp(ctx context.Context, name string) error {
	d, err := n.catalog.Get(name)
	if err != nil {
		return err
	}
	return n.actions.CatchUp(ctx, d)
}

// BeginShutdown hands the node's leaderships to other members and takes no more requests from them.
// An interface calls it before it waits for its requests to finish.
func (n *Node) BeginShutdown() {
	n.catalog.Cluster.HandOver()
	n.HandleForwarded(nil)
	n.stop()
}

// Stopping ends when a shutdown begins. So must the change feeds, which never end by themselves.
func (n *Node) Stopping() context.Context { return n.stopping }

// Ready returns an error unless the node has caught up and its datasets have leaders.
func (n *Node) Ready() error {
	if n.stopping.Err() != nil {
		return fault.New(fault.Unavailable, "the server is shutting down")
	}
	return n.catalog.Cluster.Ready()
}

// Authority is "local" at an enclave, and empty elsewhere.
func (n *Node) Authority() string { return n.catalog.Authority() }

// Limits returns the limits that are in force.
func (n *Node) Limits() Limits { return n.limits }

// Issuers returns the URLs of those whose JWTs the node accepts.
func (n *Node) Issuers() []string {
	if n.issuer == nil {
		return nil
	}
	return []string{n.issuer.config.Issuer}
}
