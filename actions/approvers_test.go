package actions_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

func TestSeveralDifferentActorsMustApprove(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, "expires: 24h", "approvers: 2"), t.Context()
	second, third := person("second", "approver", "KR", 100), person("third", "approver", "KR", 100)
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	s.in(actions.NeedsApproval)(s.as(approver()).Approve(ctx, id, "one"))
	s.refused(fault.Precondition("another_approver"))(s.as(approver()).Approve(ctx, id, "again"))
	require.Empty(t, s.carrier.Ledger())
	done := s.in(actions.Succeeded)(s.as(second).Approve(ctx, id, "two"))
	require.Equal(t, []string{"approver", "one", "second", "two"}, []string{done.Approvals[0].Actor, done.Approvals[0].Comment, done.Approvals[1].Actor, done.Approvals[1].Comment})

	id = s.propose(upgrade("p2", "next_day"), actions.NeedsApproval).ID
	s.in(actions.NeedsApproval)(s.as(approver()).Approve(ctx, id, ""))
	s.in(actions.Rejected)(s.as(second).Reject(ctx, id, ""))

	// An approval that the policy would no longer allow does not count.
	id = s.propose(upgrade("p3", "next_day"), actions.NeedsApproval).ID
	s.in(actions.NeedsApproval)(s.as(approver()).Approve(ctx, id, ""))
	_, err := s.installNext(false, "expires: 24h", "approvers: 2", `deny contains "OVER_LIMIT"`, "deny contains \"LEFT\" if input.actor.id == \"approver\"\n\ndeny contains \"OVER_LIMIT\"")
	must(t, err)
	s.in(actions.NeedsApproval)(s.as(second).Approve(ctx, id, ""))
	s.in(actions.Succeeded)(s.as(third).Approve(ctx, id, ""))
}

func TestVerbsForetellWhatAReviewWouldMeet(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, "expires: 24h", "approvers: 2"), t.Context()
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	offered := func(actor *policy.Actor) string {
		verbs, err := s.as(actor).Verbs(ctx, id)
		must(t, err)
		require.Nil(t, verbs.Settle)
		return fmt.Sprint(verbs.Approve.Outcome, verbs.Approve.Reasons, " ", verbs.Reject.Outcome)
	}
	require.Equal(t, "deny[OWN_REQUEST] allow", offered(clerk()))
	require.Equal(t, "allow[] allow", offered(approver()))
	require.Contains(t, offered(person("junior", "approver", "KR", 1)), "deny[OVER_LIMIT]")
	s.in(actions.NeedsApproval)(s.as(approver()).Approve(ctx, id, ""))
	require.Equal(t, "deny[ALREADY_APPROVED] allow", offered(approver()))
	_, err := s.as(person("far", "approver", "US", 100)).Verbs(ctx, id)
	wantCode(t, err, fault.NotFound)
	s.in(actions.Rejected)(s.as(approver()).Reject(ctx, id, ""))
	verbs, err := s.as(approver()).Verbs(ctx, id)
	must(t, err)
	require.Zero(t, verbs)
}

func TestAWaitingRequestIsEscalated(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, "expires: 24h", "escalate: {after: 1s, to: director}",
		`deny contains "OVER_LIMIT"`, "allow if input.escalatedTo in input.actor.roles\n\ndeny contains \"OVER_LIMIT\""), t.Context()
	director := person("director", "director", "KR", 100)
	waiting := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval)
	require.Empty(t, waiting.EscalatedTo)
	s.restart()
	rafttest.Eventually(t, "it is escalated", func() bool { return s.request(waiting.ID).EscalatedTo == "director" })
	s.in(actions.Succeeded)(s.as(director).Approve(ctx, waiting.ID, ""))
	page, err := s.as(admin()).Audit(ctx, actions.AuditFilter{Kind: string(actions.KindEscalation)})
	must(t, err)
	require.Len(t, page.Entries, 1)
}

func TestTheReasonQuotesOnlyValuesThatItsReaderSees(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	waiting := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval)
	wantJSON(t, waiting.Explanations, `["the incremental cost of 42 is over clerk's approval limit of 25"]`)
	seen, err := s.as(person("colleague", "clerk", "KR", 0)).Request(t.Context(), waiting.ID)
	must(t, err)
	require.NotContains(t, jsonOf(seen.Explanations), "25")

	s = newShop(t, "evidence: [incrementalCost]", "")
	require.NotContains(t, jsonOf(s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).Explanations), "42")
}

func TestEveryValidProposalWaitsWhenSupervised(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	_, err := s.as(admin()).SetStage(ctx, "", actions.StageSupervised)
	must(t, err)
	id := s.propose(relabel("p1", "a"), actions.NeedsApproval).ID
	s.in(actions.Denied)(s.as(approver()).Propose(ctx, relabel("p2", "a")))
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, id, ""))
}

func TestAnIdenticalProposalPointsToTheOneThatWaits(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	first, again := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval), upgrade("p1", "next_day")
	again.IdempotencyKey = "another"
	colleague := person("colleague", "clerk", "KR", 25)
	for _, session := range []actions.Session{s.as(clerk()), s.as(colleague)} {
		second := s.in(actions.NeedsApproval)(session.Propose(ctx, again))
		require.Equal(t, first.ID, second.ID)
		require.True(t, second.Duplicate)
	}
	s.in(actions.Rejected)(s.as(approver()).Reject(ctx, first.ID, ""))
	require.Equal(t, first.ID, s.propose(again, actions.Rejected).ID, "the key stays with that request")
	again.IdempotencyKey = "a third"
	third := s.propose(again, actions.NeedsApproval)
	require.NotEqual(t, first.ID, third.ID)

	must(t, s.update(setValue("id:next", ":price", "43")))
	again.IdempotencyKey = "on other facts"
	require.NotEqual(t, third.ID, s.propose(again, actions.NeedsApproval).ID)
}

func TestIdenticalProposalsAreFoundWhoeverElseHasProposed(t *testing.T) {
	t.Parallel()
	s := newShop(t, "INSERT { $this :label $label }", "INSERT { $this :label $actor }", "urgency > 5", "urgency > -1")
	colleague, ids := person("colleague", "clerk", "KR", 25), []string{}
	for n, session := range []actions.Session{s.as(clerk()), s.as(colleague), s.as(clerk()), s.as(colleague)} {
		p := relabel("p1", "a")
		p.IdempotencyKey = fmt.Sprint(n)
		if n >= 2 {
			p = with(p, `{"label": "a", "urgency": 0}`) // That is the default.
		}
		ids = append(ids, s.in(actions.NeedsApproval)(session.Propose(t.Context(), p)).ID)
		require.Equal(t, ids[n], s.in(actions.NeedsApproval)(session.Propose(t.Context(), p)).ID)
		s.refused(fault.IdempotencyConflict)(session.Propose(t.Context(), with(p, `{"label": "a", "urgency": 1}`)))
	}
	require.NotEqual(t, ids[0], ids[1])
	require.Equal(t, ids[:2], ids[2:])
}

func TestAProposalDoesNotPointToARequestThatCanNoLongerBeApproved(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, labelWithPrice...), t.Context()
	p := with(relabel("p1", "a"), `{"label":"a","urgency":9}`)
	first := s.propose(p, actions.NeedsApproval)
	p.IdempotencyKey = "minted from another ID"
	require.Equal(t, first.ID, s.propose(p, actions.NeedsApproval).ID)

	must(t, s.update(setValue("id:two", ":price", "19")))
	p.IdempotencyKey = "at another price"
	second := s.propose(p, actions.NeedsApproval)
	require.NotEqual(t, first.ID, second.ID)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, second.ID, ""))
}

// labelWithPrice makes the effects of relabel depend on an object that they do not change.
var labelWithPrice = []string{
	`[":region", ":label", ":held"]`, `[":region", ":label", ":held", ":price"]`,
	"INSERT { $this :label $label } WHERE {", "INSERT { $this :label ?new } WHERE { id:two :price ?price BIND(CONCAT($request, STR(?price)) AS ?new)",
}

func TestNobodyApprovesMoreThanTheySeeUnlessThePolicySaysSo(t *testing.T) {
	t.Parallel()
	alsoSecret := []string{"{Parcel: [label]}", "{Parcel: [label, secret]}", "$this :label $label }", `$this :label $label ; :secret "s3" }`}
	s, ctx := newShop(t, alsoSecret...), t.Context()
	id := s.propose(with(relabel("p1", "a"), `{"label":"a","urgency":9}`), actions.NeedsApproval).ID
	seen, err := s.as(approver()).Request(ctx, id)
	must(t, err)
	require.True(t, seen.HiddenChanges)
	require.NotContains(t, jsonOf(seen), "s3\"")
	_, err = s.as(approver()).Approve(ctx, id, "")
	wantCode(t, err, fault.Forbidden)
	require.ErrorContains(t, err, "hidden from you")

	_, err = s.installNext(false, append(alsoSecret, `deny contains "OVER_LIMIT"`, "allow_hidden_changes := true\n\ndeny contains \"OVER_LIMIT\"")...)
	must(t, err)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, id, ""))
}

func TestDecidingADecidedRequestSaysWhoDecidedAndWhen(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	done := s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, id, "fine"))
	_, err := s.as(person("second", "approver", "KR", 100)).Approve(ctx, id, "me too")
	wantCode(t, err, fault.Precondition("awaiting_approval"))
	require.ErrorContains(t, err, "approved by approver at ")
	refusal, _ := errors.AsType[*fault.Error](err)
	var decided wire.Decided
	must(t, json.Unmarshal(refusal.Details, &decided))
	wantJSON(t, decided, jsonOf(wire.Decided{Request: id, State: actions.Succeeded, Review: done.Review}))
}

func TestTheKillSwitchKeepsItsOwnerAndAnOldResumeLiftsNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	first, err := s.as(admin()).Suspend(ctx, "payments", "double charges")
	must(t, err)
	second, err := s.as(admin()).Suspend(ctx, "security", "a leaked key")
	must(t, err)
	thrown := second.Suspension
	require.Equal(t, []string{"payments", "double charges", "security"}, []string{thrown.Owner, thrown.Reason, thrown.Also[0].Owner})

	_, err = s.as(admin()).ResumeIf(ctx, first.Suspension.ID)
	wantCode(t, err, fault.StaleVersion)
	require.ErrorContains(t, err, "a leaked key")
	s.refused(fault.ActionsSuspended)(s.as(clerk()).Propose(ctx, relabel("p1", "a")))
	_, err = s.as(admin()).ResumeIf(ctx, thrown.ID)
	must(t, err)
	s.propose(relabel("p1", "a"), actions.Succeeded)
}

func TestAResumeWithoutAnIDLeavesAnotherActorsLaterThrow(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	operator := &policy.Actor{ID: "guard", Roles: []string{actions.RoleOperator}}
	throw := func(actor *policy.Actor, reason string) {
		_, err := s.as(actor).Suspend(ctx, actor.ID, reason)
		must(t, err)
	}
	throw(admin(), "double charges")
	throw(operator, "a leaked key")
	_, err := s.as(admin()).Resume(ctx)
	wantCode(t, err, fault.StaleVersion)
	require.ErrorContains(t, err, "a leaked key")

	throw(admin(), "still looking") // Its answer lists the operator's.
	_, err = s.as(admin()).Resume(ctx)
	must(t, err)
	throw(operator, "a drill")
	_, err = s.as(admin()).Resume(ctx)
	must(t, err)
}

func TestAWaitingRequestSaysThatItsTargetHasChanged(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	waiting := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval)
	s.propose(relabel("p2", "a"), actions.Succeeded)
	require.Empty(t, s.request(waiting.ID).Warnings)

	s.propose(relabel("p1", "a"), actions.Succeeded)
	page, err := s.as(approver()).Requests(ctx, actions.RequestFilter{State: actions.NeedsApproval})
	must(t, err)
	require.Equal(t, []string{"p1 has gone from version 1 to 2 since the request was made, so an approval would be refused; reject it and propose again"},
		page.Requests[0].Warnings)

	// The requester still reads the request once its target has left their view, but learns nothing of the target.
	must(t, s.update(setValue("id:p1", ":region", `"US"`)))
	own, err := s.as(clerk()).Request(ctx, waiting.ID)
	must(t, err)
	require.Empty(t, own.Warnings)

	must(t, s.update("DELETE WHERE { id:p1 ?p ?o }"))
	unrestricted, err := s.as(admin()).Request(ctx, waiting.ID)
	must(t, err)
	require.Contains(t, jsonOf(unrestricted.Warnings), "p1 has been deleted")
	require.Empty(t, s.in(actions.Rejected)(s.as(admin()).Reject(ctx, waiting.ID, "")).Warnings)
}

func TestThePolicyCanAskForApproversOfDifferentRoles(t *testing.T) {
	t.Parallel()
	const rule = `deny contains "SAME_ROLE" if { some earlier in input.approvers; earlier.roles == input.actor.roles }
allow if "director" in input.actor.roles
deny contains "OVER_LIMIT"`
	s, ctx := newShop(t, "expires: 24h", "approvers: 2", `deny contains "OVER_LIMIT"`, rule), t.Context()
	second, director := person("second", "approver", "KR", 100), person("director", "director", "KR", 100)
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	s.in(actions.NeedsApproval)(s.as(approver()).Approve(ctx, id, ""))
	s.refused(fault.Forbidden)(s.as(second).Approve(ctx, id, ""))

	// An approval that has lapsed does not keep its role taken.
	_, err := s.installNext(false, "expires: 24h", "approvers: 2", `deny contains "OVER_LIMIT"`, "deny contains \"LEFT\" if input.actor.id == \"approver\"\n"+rule)
	must(t, err)
	s.in(actions.NeedsApproval)(s.as(second).Approve(ctx, id, ""))
	s.in(actions.Succeeded)(s.as(director).Approve(ctx, id, ""))
}
