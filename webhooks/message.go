package webhooks

import (
	"crypto/sha256"
	"fmt"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/wire"
)

// The types of event, beside those that requestPrefix makes of a request's state.
const (
	requestPrefix    = "request."
	approvalAdded    = "request.approval_added"
	requestEscalated = "request.escalated"
	requestAccepted  = "request.accepted"
	actionsSuspended = "actions.suspended"
	actionsResumed   = "actions.resumed"
	sourceStopped    = "source.stopped"
	sourceResumed    = "source.resumed"
)

func types() []string {
	var all []string
	for _, state := range actions.States() {
		if state != actions.Proposed && state != actions.Executing {
			all = append(all, requestPrefix+string(state))
		}
	}
	return append(all, approvalAdded, requestEscalated, requestAccepted, actionsSuspended, actionsResumed, sourceStopped, sourceResumed)
}

// typeOf returns the type under which an audit event is told, or nothing if it is not.
func typeOf(e *actions.Event) string {
	switch {
	case e.Suspended != nil && *e.Suspended:
		return actionsSuspended
	case e.Suspended != nil:
		return actionsResumed
	case e.SourceState == wire.SourceCurrent:
		return sourceResumed
	case e.SourceState != "":
		return sourceStopped
	case !e.ChangesRequest(), e.State == actions.Executing, e.State == actions.Shadow && e.Kind == actions.KindReview:
		return ""
	case e.Fate == wire.FateAccepted:
		return requestAccepted
	case e.Kind == actions.KindFate && e.State == actions.Succeeded:
		return ""
	case e.Kind == actions.KindEscalation:
		return requestEscalated
	case e.State == actions.NeedsApproval && e.Kind == actions.KindReview:
		return approvalAdded
	default:
		return requestPrefix + string(e.State)
	}
}

// A message is a notification, which follows from its audit event alone and so is the same on every try.
type message wire.Notification

// messageOf leaves out the target's ID, since a row filter can hide that an object exists and an ID can be a
// patient's number. It leaves out actors, error codes and notes too, which only the audit policy shows.
func messageOf(dataset string, e *actions.Event) message {
	m := message{Type: typeOf(e), Timestamp: e.Time, Data: wire.NotificationData{
		Dataset: dataset, Sequence: e.Sequence, Authority: e.Authority, Source: e.Source, State: string(e.SourceState),
	}}
	if e.ChangesRequest() {
		m.Data.Request, m.Data.Action, m.Data.State = e.Request, e.Action, string(e.State)
	}
	return m
}

// id takes in the time, because a dataset that is restored or made anew gives the same numbers to other events.
func (m *message) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", m.Data.Dataset, m.Data.Sequence, m.Timestamp.UnixNano()))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// A subject is a request, a source, or with neither the kill switch.
type subject struct{ request, source string }

func (m *message) subject() subject { return subject{m.Data.Request, m.Data.Source} }
