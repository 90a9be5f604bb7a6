package service

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/webhooks"
	"github.com/onticdb/ontic/wire"
)

func (c Config) newWebhooks(catalog *dataset.Catalog, log *slog.Logger) (*webhooks.Service, error) {
	for i, endpoint := range c.Webhooks {
		if _, known := c.Enclave.Enclaves[endpoint.Enclave]; endpoint.Enclave != "" && !known {
			return nil, fmt.Errorf("webhooks[%d]: the configuration has no enclave %q", i, endpoint.Enclave)
		}
	}
	return webhooks.New(catalog, c.Webhooks, c.Enclave.Name, log)
}

// Webhooks are one dataset's deliveries.
type Webhooks struct {
	service *webhooks.Service
	dataset *dataset.Dataset
	actor   string
}

// Webhooks needs [wire.ToManageDataset].
func (c *Caller) Webhooks(name string) (Webhooks, error) {
	d, err := c.open(wire.ToManageDataset, name)
	return Webhooks{c.node.webhooks, d, c.actor().ID}, err
}

// List returns the status of each.
func (w Webhooks) List(ctx context.Context) ([]wire.WebhookStatus, error) {
	return w.service.List(ctx, w.dataset)
}

// Discard gives up the events that one has not taken, and returns its status before that.
func (w Webhooks) Discard(ctx context.Context, name string) (wire.WebhookStatus, error) {
	return w.service.Discard(ctx, w.dataset, w.actor, name)
}

// collectWebhooks leaves out the datasets that this member does not lead, or cannot read now.
func (n nodeCollector) collectWebhooks(emit emitter) {
	if len(n.config.Webhooks) == 0 {
		return
	}
	for name, tries := range n.webhooks.Tries() {
		for result, count := range map[string]uint64{"delivered": tries.Delivered, "failed": tries.Failed} {
			emit(counter, "webhook_tries_total", "Tries to deliver an event.", float64(count), prometheus.Labels{"webhook": name, "result": result})
		}
	}
	local := dataset.WithFreshness(context.Background(), dataset.Freshness{Local: true})
	for _, d := range n.catalog.List() {
		if !d.Leads() {
			continue
		}
		list, _ := n.webhooks.List(local, d)
		for _, status := range list {
			if status.State != wire.WebhookUnconfigured {
				labels := prometheus.Labels{"dataset": d.Name(), "webhook": status.Name}
				emit(gauge, "webhook_pending_events", "Events that wait to be delivered.", float64(status.Pending), labels)
				emit(gauge, "webhook_lag_seconds", "The age of the oldest event that waits to be delivered.", status.LagSeconds, labels)
			}
		}
	}
}
