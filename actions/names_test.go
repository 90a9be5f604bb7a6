package actions_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

func TestAFilterOfRequestsRefusesAValueThatNoneCanHave(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	s.propose(relabel("p1", "first"), actions.Succeeded)
	for filter, want := range map[string]string{
		`{"state": "pending"}`:         `"pending" is not a value of state; choose from "proposed", "shadow", "needs_approval", "executing", "succeeded"`,
		`{"state": {"ne": "success"}}`: `"success" is not a value of state`,
		`{"decision": "allowed"}`:      `choose from "allow", "needs_approval", "deny"`,
		`{"action": "relable"}`:        `choose from "relabel", "upgrade"`,
	} {
		_, err := s.countRequests(filter, filter)
		wantCode(t, err, fault.InvalidArguments)
		require.ErrorContains(t, err, want)
	}
	_, err := s.as(admin()).Requests(ctx, actions.RequestFilter{Action: "relable"})
	require.ErrorContains(t, err, "the actions are: relabel, upgrade")
	_, err = s.as(admin()).Audit(ctx, actions.AuditFilter{Action: "relable"})
	require.ErrorContains(t, err, "the actions are: relabel, upgrade")

	s.install("name: relabel", "name: retag")
	count, err := s.countRequests(`{"action": "relabel"}`, `{"action": "relabel"}`)
	require.NoError(t, err)
	require.Contains(t, count, `{"count":1}`)
	requests, err := s.as(admin()).Requests(ctx, actions.RequestFilter{Action: "relabel"})
	require.NoError(t, err)
	require.Len(t, requests.Requests, 1)
	events, err := s.as(admin()).Audit(ctx, actions.AuditFilter{Action: "relabel", Object: "https://example.org/shop/id/p1"})
	require.NoError(t, err)
	require.Len(t, events.Entries, 1)
}

func TestUndeclaredAndRepeatedParamsAreRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for params, want := range map[string]string{
		`{"label": "a", "urgncy": 9}`:                `additional properties 'urgncy' not allowed`,
		`{"label": "a", "urgency": 9, "urgency": 0}`: `"urgency" is repeated`,
	} {
		_, err := s.as(clerk()).Propose(t.Context(), with(relabel("p1", "a"), params))
		wantCode(t, err, fault.InvalidArguments)
		require.ErrorContains(t, err, want)
	}
}

// Package policy cannot import this one, so it has its own lists of what rules are given.
func TestAPolicyMayNameAllThatItIsGiven(t *testing.T) {
	t.Parallel()
	var rules strings.Builder
	for field := range reflect.TypeFor[actions.Event]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fmt.Fprintf(&rules, "allow if input.event.%s\n", name)
	}
	for member, values := range map[string]string{
		"state": jsonOf(actions.States()), "kind": jsonOf(actions.Kinds()), "stage": jsonOf(actions.Stages()),
	} {
		fmt.Fprintf(&rules, "allow if input.event.%s in %s\n", member, values)
	}
	verbs := "allow if input.verb in " + jsonOf([]actions.Verb{actions.Approve, actions.Reject, actions.Settle})
	_, err := policy.Compile(shopPackage(t, ownEvents, rules.String(), `allow if "approver" in input.actor.roles`, verbs))
	require.NoError(t, err)
}
