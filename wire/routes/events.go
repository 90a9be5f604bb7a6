package routes

import (
	"slices"

	"github.com/onticdb/ontic/wire"
)

var following = []Param{
	{"after", "Start after the event with this ID or number, or now; by default at the first"}, pageSize,
	{"wait", "How long a poll waits for an event, at most 5m"},
}

// The feeds of the audit log, and the webhooks that are sent from it.
var (
	AuditEvents = get[wire.EventPage[wire.AuditEntry]]("/audit/events", wire.ToRead,
		"Follow the audit events that policy lets the caller read, polled or as server-sent events", slices.Concat(auditSubject, following)...)
	RequestEvents = get[wire.EventPage[wire.RequestEvent]]("/requests/events", wire.ToRead,
		"Follow the changes to the requests that the caller may see, polled or as server-sent events",
		slices.Concat([]Param{leftInState, onlyAction, onlyObject, onlyActor}, following)...)

	ListWebhooks   = get[wire.WebhookList]("/webhooks", wire.ToManageDataset, "Each webhook's lag, and the deliveries that fail")
	DiscardWebhook = send[None, wire.WebhookStatus]("POST", "/webhooks/:name/discard", wire.ToManageDataset,
		"Give up the events that a webhook has not taken; answers its status before that")
)
