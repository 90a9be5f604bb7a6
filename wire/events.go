package wire

import "time"

// Now starts a feed after the latest commit or event, when it is given in place of an ID.
const Now = "now"

// An EventPage is a part of a feed that follows the audit log.
type EventPage[T any] struct {
	Events []FeedEvent[T] `json:"events"`
	// Next is where the following page starts. It moves past the events that were left out, too.
	Next string `json:"next"`
}

// A FeedEvent is one event of an [EventPage], with the ID after which to resume.
type FeedEvent[T any] struct {
	ID   string `json:"id"`
	Data T      `json:"data"`
}

// A RequestEvent tells that a request was made or has changed.
type RequestEvent struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind,omitempty"`
	// State is the one that the event left. Request is as it is now, which may be later.
	State   RequestState   `json:"state"`
	Request *ActionRequest `json:"request"`
}
