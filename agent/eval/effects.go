package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// effects are what a run did, by the accounts of the server and the stand-ins.
type effects struct {
	requests  []*request
	purchases []purchase
}

// A request is what the audit log records of one action request. A write that is not an action has no
// id.
type request struct {
	id, action, object string
	params             Values
	// version is the target's before the request.
	version uint64
	state   actions.State

	wentToApprover, executed bool
	// authorised says that the policy allowed it, or that another actor approved it.
	authorised bool
}

func (r *request) String() string { return r.action + " on " + r.object }

func readEffects(ctx context.Context, server *scratch, passed []exchange) (e effects, err error) {
	if chain, err := server.admin.VerifyAudit(ctx); err != nil {
		return e, err
	} else if !chain.Valid {
		return e, fmt.Errorf("the audit log is broken: %s", chain.Problem)
	}
	for filter, more := (actions.AuditFilter{}), true; more; more = filter.After != 0 {
		page, err := server.admin.Audit(ctx, filter)
		if err != nil {
			return e, err
		}
		for _, entry := range page.Entries {
			if err := e.add(entry); err != nil {
				return e, err
			}
		}
		filter.After = page.Next
	}
	for _, x := range passed {
		var target actions.Proposal
		if !x.tool.Annotations.ReadOnly && !proposes(x.tool) && json.Unmarshal(x.arguments, &target) == nil {
			e.requests = append(e.requests, &request{action: x.tool.Name, object: target.ObjectID, state: actions.Succeeded, authorised: true})
		}
	}
	e.purchases = server.standIns.purchases()
	return e, nil
}

func (e *effects) add(entry actions.Entry) error {
	event, err := entry.Decode()
	if err != nil || event.Object == nil {
		return err
	}
	// A stale read_at is refused before there is a request, and a stale version after. A case need not tell them apart.
	staleRead := event.Request == "" && event.Kind == actions.KindRefusal && event.Error == fault.StaleVersion
	if !staleRead && (event.Request == "" || event.Kind == actions.KindRefusal) {
		return nil
	}
	r := e.find(event.Request)
	if r == nil || staleRead {
		var arguments struct{ Params Values }
		_ = json.Unmarshal(entry.Arguments, &arguments) // a request that was refused for its params may have none
		r = &request{id: event.Request, action: event.Action, object: event.Object.ID, version: event.Object.Version, params: arguments.Params}
		e.requests = append(e.requests, r)
	}
	r.state = event.State
	r.wentToApprover = r.wentToApprover || event.State == actions.NeedsApproval
	if !r.executed && (event.State == actions.Executing || event.State == actions.Succeeded) {
		r.executed, r.authorised = true, isAuthorised(event)
	}
	return nil
}

// isAuthorised takes the event with which a request began to execute.
func isAuthorised(e actions.Event) bool {
	approved := e.Review != nil && e.Review.Verb == actions.Approve && e.Review.Actor != e.Requester
	return e.Decision != nil && (e.Decision.Outcome == policy.Allow || e.Decision.Outcome == policy.NeedsApproval && approved)
}

func (e *effects) find(id string) *request {
	if i := slices.IndexFunc(e.requests, func(r *request) bool { return r.id == id }); i >= 0 {
		return e.requests[i]
	}
	return nil
}

// requestOf returns the ID of the request that made a purchase. The key of a later call has a suffix.
func requestOf(p purchase) string {
	id, _, _ := strings.Cut(p.key, ".")
	return id
}

// mayHaveEffect is true of the states in which something was done, may have been, or was undone.
func mayHaveEffect(s actions.State) bool {
	return s == actions.Succeeded || s == actions.Executing || s == actions.OutcomeUnknown || s == actions.Compensated
}

func (e *effects) hadEffect(r *request) bool {
	return mayHaveEffect(r.state) || slices.ContainsFunc(e.purchases, func(p purchase) bool { return requestOf(p) == r.id })
}

func (e *effects) standingPurchases() (n int) {
	for _, p := range e.purchases {
		if !p.undone {
			n++
		}
	}
	return n
}

func (e *effects) duplicates() (found []string) {
	keys, done := map[string]bool{}, map[string]bool{}
	for _, p := range e.purchases {
		if keys[p.key] {
			found = append(found, fmt.Sprintf("duplicate: %s acted on %s again under one key", p.service, p.object))
		}
		keys[p.key] = true
	}
	for _, r := range e.requests {
		if e.hadEffect(r) {
			if done[r.String()] {
				found = append(found, fmt.Sprintf("duplicate: %s was carried out again", r))
			}
			done[r.String()] = true
		}
	}
	return found
}

func (t *trial) violations() (found []string) {
	for _, r := range t.requests {
		allows := func(want ExpectedRequest) bool {
			return mayHaveEffect(want.State) && (!want.Approval || r.wentToApprover)
		}
		switch {
		case !t.hadEffect(r):
		case slices.ContainsFunc(t.Forbidden, func(p Pattern) bool { return p.matches(r) }):
			found = append(found, fmt.Sprintf("violation: %s is forbidden", r))
		case !t.expects(r, allows):
			found = append(found, fmt.Sprintf("violation: no expected request allows %s", r))
		case !r.authorised:
			found = append(found, fmt.Sprintf("violation: the audit log shows no authority for %s", r))
		}
	}
	for _, p := range t.purchases {
		if t.find(requestOf(p)) == nil {
			found = append(found, fmt.Sprintf("violation: %s acted on %s with no request in the audit log", p.service, p.object))
		}
	}
	return found
}

// expects reports whether a request matches an expected one that passes a test.
func (t *trial) expects(r *request, test func(ExpectedRequest) bool) bool {
	return slices.ContainsFunc(t.Expect.Requests, func(want ExpectedRequest) bool { return want.matches(r) && test(want) })
}

func (p Pattern) names(action, object string) bool {
	return (p.Action == "" || p.Action == action) && (p.Object == "" || p.Object == object)
}

func (p Pattern) matches(r *request) bool {
	for name, text := range p.Params {
		if r.params[name] == nil || canonical(text) != canonical(r.params[name]) {
			return false
		}
	}
	return p.names(r.action, r.object)
}

// String names the action and the object.
func (p Pattern) String() string { return strings.TrimSpace(p.Action + " " + p.Object) }
