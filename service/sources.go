package service

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

// Sources are those of one dataset. Their status shows rows that no read policy has judged.
type Sources struct {
	service *sources.Service
	dataset *dataset.Dataset
}

// Sources needs [wire.ToManageDataset].
func (c *Caller) Sources(name string) (Sources, error) {
	d, err := c.open(wire.ToManageDataset, name)
	return Sources{c.node.sources, d}, err
}

// List returns the status of each.
func (s Sources) List(ctx context.Context) ([]wire.SourceStatus, error) {
	return s.service.List(ctx, s.dataset)
}

// Status returns that of one.
func (s Sources) Status(ctx context.Context, name string) (wire.SourceStatus, error) {
	return s.service.Status(ctx, s.dataset, name)
}

// Sync returns once the dataset reflects a source as it is now.
func (s Sources) Sync(ctx context.Context, name string, request wire.SyncRequest) (wire.SourceStatus, error) {
	return s.service.Sync(ctx, s.dataset, name, request)
}

// Provenance tells where those of a node's values came from that the caller can see.
func (r Reader) Provenance(node rdf.Term) (wire.Provenance, error) {
	return sources.ProvenanceOf(r.whole, node)
}

// startSources follows none at an enclave, whose data comes from the core.
func (n *Node) startSources(config sources.Config) *sources.Service {
	if n.config.Enclave.Name != "" {
		config.Locations = nil
	}
	// A sync has a share of the cores and the memory, as an actor's load would.
	config.Run = func(ctx context.Context, actor string, sync sources.Work) error {
		c := Caller{node: n, token: &wire.Token{Grant: wire.Grant{Actor: actor}}}
		ctx, err := c.Begin(ctx, Operation{Right: wire.ToWrite})
		defer c.Close()
		if err != nil {
			return err
		}
		return c.Guard(ctx, func(ctx context.Context) error {
			return sync(ctx, dataset.Write{Actor: actor, ClaimLoadMemory: c.claimLoad, LoadMemory: int64(c.node.largestLoad())}, c.ClaimParsing)
		})
	}
	config.Keep = func(actor string) (func(int64) error, func()) {
		c := &Caller{node: n, share: actor}
		c.memory.load.holding = c.holding(n.quotas.loadBytes)
		return c.claimLoad, c.memory.load.end
	}
	return sources.Start(n.catalog, config)
}

// collectSources leaves out a dataset that cannot be read now.
func (n nodeCollector) collectSources(emit emitter) {
	local := dataset.WithFreshness(context.Background(), dataset.Freshness{Local: true})
	for _, d := range n.catalog.List() {
		list, _ := n.sources.Summaries(local, d)
		for _, status := range list {
			labels := prometheus.Labels{"dataset": d.Name(), "source": status.Name}
			emit(gauge, "source_current", "Whether the last sync of a source ended well.", number(status.State == wire.SourceCurrent), labels)
			emit(gauge, "source_held_rows", "Rows of a source that are held back.", float64(status.HeldCount), labels)
			emit(counter, "source_conflicts_total", "Edits that a source has replaced.", float64(status.ConflictCount), labels)
			if !status.SyncedAt.IsZero() {
				emit(gauge, "source_lag_seconds", "The age of what the dataset has from a source.", status.LagSeconds, labels)
			}
		}
	}
}
