package api

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func eventRoutes() []route {
	following := options{stream: true, gives: []offer{jsonOffer, eventsOffer}}
	return []route{
		bind(routes.AuditEvents, negotiating(followAudit), following),
		bind(routes.RequestEvents, negotiating(followRequests), following),

		giving(routes.ListWebhooks, (*call).webhooks, func(c *call, w service.Webhooks) (wire.WebhookList, error) {
			list, err := w.List(c.ctx())
			return wire.WebhookList{Webhooks: list}, err
		}).with(options{runs: service.OnLeader}), // Only the leader knows of the tries.
		giving(routes.DiscardWebhook, (*call).webhooks, func(c *call, w service.Webhooks) (wire.WebhookStatus, error) {
			return w.Discard(c.ctx(), c.segment("name"))
		}),
	}
}

func (c *call) webhooks() (service.Webhooks, error) { return c.caller.Webhooks(c.op.Dataset) }

func followAudit(c *call, chosen *offer) error {
	filter, badFilter := auditSubject(c)
	limit, badLimit := pageSize(c)
	if err := cmp.Or(badFilter, badLimit); err != nil {
		return err
	}
	filter.Limit = limit
	return followEvents(c, chosen, service.ActionLog.AuditEvents, filter)
}

func followRequests(c *call, chosen *offer) error {
	filter, err := requestFilter(c)
	if err != nil {
		return err
	}
	return followEvents(c, chosen, service.ActionLog.RequestEvents, filter)
}

// An eventReader is the method that reads a page of one of the audit log's feeds.
type eventReader[Filter, T any] func(_ service.ActionLog, _ context.Context, after string, _ Filter) (wire.EventPage[T], error)

// An eventFeed is a place in a dataset's audit log.
type eventFeed[Filter, T any] struct {
	log    service.ActionLog
	page   eventReader[Filter, T]
	filter Filter
	after  string
}

func (f *eventFeed[Filter, T]) read(ctx context.Context) (_ wire.EventPage[T], empty bool, _ error) {
	page, err := f.page(f.log, ctx, f.after, f.filter)
	f.after = page.Next
	return page, len(page.Events) == 0, err
}

func (f *eventFeed[Filter, T]) wait(ctx context.Context) error { return f.log.AwaitEvent(ctx, f.after) }

func followEvents[Filter, T any](c *call, chosen *offer, read eventReader[Filter, T], filter Filter) error {
	log, err := c.actionLog()
	if err != nil {
		return err
	}
	f := &eventFeed[Filter, T]{log, read, filter, startOfFeed(c)}
	if chosen.format == eventsOffer.format {
		return streamFeed(c, f, writeEvents[T])
	}
	page, err := pollFeed(c, f)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, page)
}

func writeEvents[T any](w io.Writer, page wire.EventPage[T]) (place string, _ error) {
	for _, event := range page.Events {
		if err := writeEvent(w, "id: "+event.ID, event.Data); err != nil {
			return "", err
		}
	}
	return page.Next, nil
}
