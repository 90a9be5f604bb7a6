package actions

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// An eventQuery is an audit filter as it is applied.
type eventQuery struct {
	AuditFilter
	canonicalID string // Object, in the form that events have
}

func (t *txn) queryOf(filter AuditFilter) eventQuery {
	return eventQuery{filter, t.canonicalID(filter.Object)}
}

// canonicalID returns nothing for what cannot be an object's ID. A refusal is logged with the ID as it was given.
func (t *txn) canonicalID(id string) string {
	if id != "" && t.Types != nil {
		if node, err := t.Types.Node(id); err == nil {
			return t.Types.ID(node)
		}
	}
	return ""
}

func (f *eventQuery) check() error {
	if f.Kind != "" && !slices.Contains(Kinds(), Kind(f.Kind)) {
		return fault.New(fault.InvalidArguments, "%q is not a kind of event: use one of %v", rdf.Excerpt(f.Kind), Kinds())
	}
	return checkState(State(f.State))
}

func (f *eventQuery) matches(e *Event) bool {
	return (matches(f.Actor, e.Actor) || f.Actor == e.Requester) && matches(f.Action, e.Action) && matches(f.Request, e.Request) &&
		matches(Kind(f.Kind), e.Kind) && matches(State(f.State), e.State) && f.matchesObject(e) &&
		!e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until))
}

func (f *eventQuery) matchesObject(e *Event) bool {
	return f.Object == "" || slices.ContainsFunc(objectsOf(e), func(id string) bool { return id == f.Object || id != "" && id == f.canonicalID })
}

func objectsOf(e *Event) []string {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(e.SourceVersions)), maps.Keys(e.Versions))
	if e.Object != nil {
		ids = append(ids, e.Object.ID)
	}
	return ids
}

// Audit returns a page of the events that the policy lets the actor read.
func (s Session) Audit(ctx context.Context, filter AuditFilter) (AuditPage, error) {
	limit, err := pageSize(filter.Limit)
	if err != nil {
		return AuditPage{}, err
	}
	return inspect(ctx, s, func(t *txn) (page AuditPage, err error) {
		page.Entries = []Entry{}
		page.Next, err = t.readAudit(filter, maxExamined, func(entry *Entry) (bool, error) {
			page.Entries = append(page.Entries, *entry)
			return len(page.Entries) < limit, nil
		})
		return page, err
	})
}

// ExportAudit writes the events that the policy lets the actor read, one [Entry] a line.
func (s Session) ExportAudit(ctx context.Context, w io.Writer, filter AuditFilter) error {
	out := bufio.NewWriter(w)
	_, err := inspect(ctx, s, func(t *txn) (uint64, error) {
		return t.readAudit(filter, t.ledger.Events, func(entry *Entry) (bool, error) {
			_, err := out.Write(append(encodeEntry(entry), '\n'))
			return true, err
		})
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// readAudit examines up to budget events, and returns the last of them if more follow.
func (t *txn) readAudit(filter AuditFilter, budget uint64, use func(*Entry) (more bool, err error)) (next uint64, err error) {
	f := t.queryOf(filter)
	v, err := t.reader()
	if err = cmp.Or(f.check(), err); err != nil {
		return 0, err
	}
	found := false
	for last, more := f.After, true; last < t.ledger.Events; last++ {
		if !more || last-f.After >= budget {
			return last, nil
		}
		entry, event, err := t.entry(last + 1)
		if err == nil && v.showEntry(&f, entry, &event) != nil {
			found = true
			more, err = use(entry)
		}
		if err = cmp.Or(err, t.Context().Err()); err != nil {
			return 0, err
		}
	}
	if found || f.After > 0 {
		return 0, nil
	}
	return 0, t.checkAction(f.Action)
}

func (t *txn) entry(sequence uint64) (*Entry, Event, error) {
	entry := new(Entry)
	if found, err := t.load(numbered(eventKeys, sequence), entry); err != nil || !found {
		return nil, Event{}, cmp.Or(err, fmt.Errorf("audit event %d is missing", sequence))
	}
	event, err := entry.Decode()
	return entry, event, err
}

// showEntry cuts an entry to what the actor may read and returns it, or nil if it is hidden or not asked for.
func (v *requestReader) showEntry(f *eventQuery, entry *Entry, event *Event) *Entry {
	if !f.matches(event) || !v.mayRead(entry, event) {
		return nil
	}
	if !v.mayReadArguments(entry, event) {
		entry.Arguments = nil
	}
	return entry
}

func (v *requestReader) mayRead(entry *Entry, event *Event) bool {
	if v.isAdmin() {
		return true
	}
	neverDeleted := func(node rdf.Term) bool {
		incarnation, err := v.Incarnation(node)
		return err == nil && incarnation == 0
	}
	// Reading the request costs more than all the rest, and only a deleted object makes it necessary.
	if v.view != nil && event.Request != "" && !v.allObjects(event, neverDeleted) {
		if r, err := v.record(event.Request); err != nil || v.isReplaced(r) {
			return false
		}
	}
	return (v.view == nil || v.allObjects(event, v.seesNode)) && v.ask(policy.Audit, v.actor, policy.AuditInput(entry.Event)).Outcome == policy.Allow
}

// mayReadArguments is false where another actor's arguments could hold the value of a hidden property,
// or name a hidden object.
func (v *requestReader) mayReadArguments(entry *Entry, event *Event) bool {
	if v.isAdmin() || event.Requester == v.actor.ID {
		return true
	}
	// A review or an expiry repeats params that may have been sent under an earlier version.
	sentUnder := event.OntologyVersion
	if event.Request != "" && event.Kind != KindProposal && v.Version.Number > 1 {
		r, err := v.record(event.Request)
		if err != nil {
			return false
		}
		sentUnder = r.OntologyVersion
	}
	sent, logged := v.pastView(sentUnder), v.pastView(event.OntologyVersion)
	if v.view == nil && sent == nil && logged == nil {
		return true
	}
	seesAllOf := func(node rdf.Term) bool {
		return v.seesAllOf(node) && sent.showsAllOf(v.data, node) && logged.showsAllOf(v.data, node)
	}
	var arguments Arguments
	return v.allObjects(event, seesAllOf) && json.Unmarshal(entry.Arguments, &arguments) == nil &&
		v.seesReferences(event.Action, event.ActionVersion, arguments.Params)
}

func (v *requestReader) allObjects(event *Event, sees func(rdf.Term) bool) bool {
	return !slices.ContainsFunc(objectsOf(event), func(id string) bool {
		node, err := v.Types.Node(id)
		return err != nil || !sees(node)
	})
}
