package actions_test

import (
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
)

func TestApprovalTakesAnotherActorWhomPolicyAllows(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	s.refused(fault.Forbidden)(s.as(person("clerk", "approver", "KR", 100)).Approve(ctx, id, ""))
	s.refused(fault.Forbidden)(s.as(admin()).Approve(ctx, id, ""))
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, id, "fine"))
	s.refused(fault.Precondition("awaiting_approval"))(s.as(approver()).Approve(ctx, id, "fine"))
	s.refused(fault.Precondition("awaiting_approval"))(s.as(approver()).Reject(ctx, id, ""))
	s.in(actions.Rejected)(s.as(clerk()).Reject(ctx, s.propose(upgrade("p2", "next_day"), actions.NeedsApproval).ID, ""))
	wantJSON(t, len(s.carrier.Ledger()), "1")

	limitless := clerk()
	delete(limitless.Attributes, "approvalLimit")
	s.in(actions.NeedsApproval)(s.as(limitless).Propose(ctx, upgrade("p3", "two_day")))
}

func TestApprovalChecksAgain(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	var ids []string
	for _, parcel := range []string{"p0", "p1", "p2", "p3"} {
		ids = append(ids, s.propose(upgrade(parcel, "next_day"), actions.NeedsApproval).ID)
	}
	install := func(replacements ...string) {
		_, err := s.dataset.Apply(ctx, dataset.Apply{Package: shopPackage(t, replacements...)})
		must(t, err)
	}
	must(t, s.update(`INSERT DATA { id:p0 :label "touched" }`))
	s.refused(fault.StaleVersion)(s.as(approver()).Approve(ctx, ids[0], ""))
	must(t, s.update(`DELETE DATA { id:next :price 42 }; INSERT DATA { id:next :price 99 }`))
	s.refused(fault.StaleVersion)(s.as(approver()).Approve(ctx, ids[1], ""))
	// With the price changed, a sweep after the next version could end the other two as stale first.
	must(t, s.update(`DELETE DATA { id:next :price 99 }; INSERT DATA { id:next :price 42 }`))
	install(`allow if "clerk"`, `allow if "senior"`)
	s.in(actions.Denied)(s.as(approver()).Approve(ctx, ids[2], ""))
	install("version: 2", "version: 3")
	if _, err := s.as(approver()).Approve(ctx, ids[3], ""); err == nil { // Either this or a sweep ends it.
		t.Fatal("a request for a changed contract was approved")
	}
	wantJSON(t, []string{string(s.request(ids[3]).State), string(s.request(ids[3]).Error.Code)}, `["rejected","VERSION_SKEW"]`)
	wantJSON(t, s.carrier.Ledger(), "[]")
}

func TestApprovalExpires(t *testing.T) {
	t.Parallel()
	s := newShop(t, "24h", "20ms")
	id := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	s.awaitState(id, actions.Expired)
	s.refused(fault.Precondition("awaiting_approval"))(s.as(approver()).Approve(t.Context(), id, ""))
	page, err := s.as(admin()).Audit(t.Context(), actions.AuditFilter{Kind: "expiry"})
	must(t, err)
	wantJSON(t, len(page.Entries), "1")
}

func TestStages(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	stage := func(action string, stage actions.Stage) error {
		_, err := s.as(admin()).SetStage(ctx, action, stage)
		return err
	}
	_, err := s.as(clerk()).SetStage(ctx, "", actions.StageAutonomous)
	wantCode(t, err, fault.Forbidden)
	wantCode(t, stage("upgrade", actions.StageAutonomous), fault.InvalidArguments)

	must(t, stage("", actions.StageReadOnly))
	s.refused(fault.ActionsSuspended)(s.as(clerk()).Propose(ctx, upgrade("p1", "two_day")))

	must(t, stage("upgrade", actions.StageShadow))
	s.in(actions.Shadow)(s.as(approver()).Approve(ctx, s.propose(upgrade("p1", "two_day"), actions.Shadow).ID, ""))
	s.in(actions.Shadow)(s.as(approver()).Reject(ctx, s.propose(upgrade("p2", "two_day"), actions.Shadow).ID, ""))
	controls, err := s.as(clerk()).Controls(ctx)
	must(t, err)
	wantJSON(t, []any{controls.Shadow, s.carrier.Ledger()}, `[{"upgrade":{"agreed":1,"disagreed":1}},[]]`)

	must(t, stage("upgrade", ""))
	must(t, stage("", actions.StageApproved))
	s.propose(with(relabel("p1", "a"), `{"label":"a","urgency":9}`), actions.NeedsApproval)
	must(t, stage("", actions.StageAutonomous))
	s.propose(with(relabel("p2", "a"), `{"label":"a","urgency":9}`), actions.Succeeded)
	s.propose(upgrade("p3", "next_day"), actions.NeedsApproval)
}
