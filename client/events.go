package client

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

const (
	followWait = 30 * time.Second
	// followPause comes after a poll that failed.
	followPause = time.Second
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

// FollowAudit yields each audit event after a place as it happens, until the context ends. After an error that
// is an [*Error] with Retryable set, such as a restart of the server, a loop that goes on gets the next event
// with none lost or repeated. Any other error is the last.
func (d *Dataset) FollowAudit(ctx context.Context, after string, filter wire.AuditFilter) iter.Seq2[wire.FeedEvent[wire.AuditEntry], error] {
	return follow(ctx, d.AuditEvents, after, filter)
}

// FollowRequests is [Dataset.FollowAudit] for the changes to the requests that the actor may read.
func (d *Dataset) FollowRequests(ctx context.Context, after string, filter wire.RequestFilter) iter.Seq2[wire.FeedEvent[wire.RequestEvent], error] {
	return follow(ctx, d.RequestEvents, after, filter)
}

func follow[Filter, T any](ctx context.Context, read func(context.Context, Poll, Filter) (wire.EventPage[T], error), after string, filter Filter,
) iter.Seq2[wire.FeedEvent[T], error] {
	return func(yield func(wire.FeedEvent[T], error) bool) {
		// The first poll does not wait, so that "now" becomes a place to resume from.
		for poll := (Poll{After: after}); ; {
			// The deadline finds a connection that has died in silence.
			polling, cancel := context.WithTimeout(ctx, 2*followWait)
			page, err := read(polling, poll, filter)
			cancel()
			if err != nil {
				retryable, err := feedError(ctx, err)
				if !yield(wire.FeedEvent[T]{}, err) || !retryable {
					return
				}
				sleep.For(ctx, followPause)
				poll.Wait = 0
				continue
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
			poll = Poll{After: page.Next, Wait: followWait}
		}
	}
}

// feedError marks as retryable all but the server's refusals, since a poll can always be repeated.
func feedError(ctx context.Context, err error) (retryable bool, _ error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if failure, ok := errors.AsType[*Error](err); ok && (failure.Retryable || !failure.Code.Inconclusive()) {
		return failure.Retryable, err
	}
	return true, fault.New(fault.Unavailable, "%w", err)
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
