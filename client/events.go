package client

import (
	"context"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// AuditEvents returns a page of the feed of audit events. The poll's After is an event's ID or number,
// [wire.Now], or empty for the first event. It and the poll's Limit stand in for the filter's.
func (d *Dataset) AuditEvents(ctx context.Context, p Poll, filter wire.AuditFilter) (wire.EventPage[wire.AuditEntry], error) {
	return fetch(ctx, d.client, routes.AuditEvents, request{params: p.addTo(auditParams(filter))})
}

// RequestEvents is [Dataset.AuditEvents] for the changes to the requests that the actor may read.
func (d *Dataset) RequestEvents(ctx context.Context, p Poll, filter wire.RequestFilter) (wire.EventPage[wire.RequestEvent], error) {
	return fetch(ctx, d.client, routes.RequestEvents, request{params: p.addTo(requestParams(filter))})
}

// Webhooks returns how the dataset's deliveries to each webhook are going.
func (d *Dataset) Webhooks(ctx context.Context) ([]wire.WebhookStatus, error) {
	list, err := fetch(ctx, d.client, routes.ListWebhooks, request{})
	return list.Webhooks, err
}

// DiscardWebhook gives up the events that a webhook has not taken, and returns its status before that.
func (d *Dataset) DiscardWebhook(ctx context.Context, name string) (wire.WebhookStatus, error) {
	return fetch(ctx, d.client, routes.DiscardWebhook, request{path: []string{name}})
}
