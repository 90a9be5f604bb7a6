package wire

import "time"

// A Notification is the body of a webhook. No read policy judges it, so it has only names from the package or
// the configuration, the request's ID and a state. The receiver reads the rest under a token of its own.
type Notification struct {
	Type string `json:"type"`
	// Timestamp is when the event happened, however much later it is delivered.
	Timestamp time.Time        `json:"timestamp"`
	Data      NotificationData `json:"data"`
}

// NotificationData says what a [Notification] is about.
type NotificationData struct {
	Dataset string `json:"dataset"`
	// Sequence is the number of the audit event, which orders a dataset's notifications.
	Sequence  uint64 `json:"sequence"`
	Authority string `json:"authority"`
	Request   string `json:"request,omitempty"`
	Action    string `json:"action,omitempty"`
	Source    string `json:"source,omitempty"`
	// State is the [RequestState] or the [SourceState] that the event left.
	State string `json:"state,omitempty"`
}

// A WebhookState says how a dataset's deliveries to a webhook are going.
type WebhookState string

// The states of a webhook.
const (
	WebhookCurrent WebhookState = "current" // the receiver has taken every event
	WebhookSending WebhookState = "sending"
	WebhookFailing WebhookState = "failing" // an event has been tried in vain, and will be tried again
	// WebhookUnconfigured has a place in the dataset's audit log, but is no longer in the configuration.
	WebhookUnconfigured WebhookState = "unconfigured"
)

// WebhookStatus describes one dataset's deliveries to one webhook.
type WebhookStatus struct {
	Name  string       `json:"name"`
	State WebhookState `json:"state"`
	// Pending counts the events that wait to be delivered, and Unread the later audit events, of any kind.
	Pending int    `json:"pending"`
	Unread  uint64 `json:"unread"`
	// LagSeconds is the age of the oldest pending event.
	LagSeconds float64 `json:"lagSeconds"`
	// Failures lists the oldest 100 of the pending events that have been tried.
	Failures []WebhookFailure `json:"failures"`
}

// A WebhookFailure is an event that a receiver has not taken yet.
type WebhookFailure struct {
	// ID is its webhook-id.
	ID       string `json:"id"`
	Type     string `json:"type"`
	Sequence uint64 `json:"sequence"`
	Tries    int    `json:"tries"`
	Problem  string `json:"problem"`
}

// WebhookList has a dataset's webhooks in the order of the configuration, and then those that have left it.
type WebhookList struct {
	Webhooks []WebhookStatus `json:"webhooks"`
}
