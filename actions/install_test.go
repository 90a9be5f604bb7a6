package actions_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/wire"
)

func (s *shop) installNext(dryRun bool, replacements ...string) (dataset.Applied, error) {
	a := dataset.Apply{Package: shopPackage(s.t, replacements...)}
	a.DryRun = dryRun
	return s.service.Install(s.t.Context(), s.dataset, a, time.Minute)
}

func idsOf(requests []wire.AffectedRequest) (ids []string) {
	for _, request := range requests {
		ids = append(ids, request.ID)
	}
	return ids
}

const withComment = `:Parcel <http://www.w3.org/2000/01/rdf-schema#comment> "A box." . :Released sh:property`

func TestAVersionWaitsOnlyForTheRequestsThatItAffects(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.DropReply })
	unsettled := s.propose(upgrade("p1", "two_day"), actions.OutcomeUnknown)
	for _, change := range [][]string{{`allow if "clerk"`, `allow if "senior"`}, {":Released sh:property", withComment}, {"urgency > 5", "urgency > 6"}, {"maxLength 60", "maxLength 70"}} {
		applied, err := s.installNext(false, change...)
		require.NoError(t, err, change)
		require.True(t, applied.Changed)
	}
	for _, change := range [][]string{{"version: 2", "version: 3"}, {`"standard" "two_day"`, `"standard"`}} {
		preview, err := s.installNext(true, change...)
		require.NoError(t, err)
		require.Equal(t, []string{unsettled.ID}, idsOf(preview.WaitsFor), change)
		_, err = s.installNext(false, change...)
		wantCode(t, err, fault.Unavailable)
		require.ErrorContains(t, err, unsettled.ID)
	}
	s.carrier.SetFaults(nil)
	s.awaitState(unsettled.ID, actions.Succeeded)
	s.wantData(`id:p1 :service "two_day"`)
}

func TestAVersionIsNotStarvedByNewRequests(t *testing.T) {
	t.Parallel()
	const agents = 4
	s := openShop(t, t.TempDir(), shopPackage(t, "versionParam: version", ""))
	s.stock(agents)
	s.serve()
	// A call ends only when the next has begun or after a while, so there is always one under way.
	var calls atomic.Int32
	s.use(scripted(func(actions.Call) (actions.Outcome, error) {
		mine := calls.Add(1)
		for began := time.Now(); calls.Load() == mine && time.Since(began) < 300*time.Millisecond; {
			time.Sleep(time.Millisecond)
		}
		return succeeded(`{"confirmation":"c"}`), nil
	}))
	var stop atomic.Bool
	var group sync.WaitGroup
	for agent := range agents {
		group.Go(func() {
			for n := 0; !stop.Load(); n++ {
				p := upgrade(fmt.Sprint("p", agent), "two_day")
				p.IdempotencyKey = fmt.Sprint(agent, n)
				if agent%2 == 0 { // Its read_at is checked again under the version that it has waited for.
					p.ReadAt = s.head()
				}
				if request, err := s.as(clerk()).Propose(t.Context(), p); err != nil || request.State != actions.Succeeded {
					t.Errorf("%s, %v", jsonOf(request), err)
					return
				}
			}
		})
	}
	defer group.Wait()
	defer stop.Store(true)
	for version := 3; version < 6; version++ {
		before := calls.Load()
		rafttest.Eventually(t, "the agents are at work", func() bool { return calls.Load() > before+agents })
		_, err := s.installNext(false, "versionParam: version", "", "version: 2", fmt.Sprint("version: ", version))
		require.NoError(t, err)
	}
}

func TestAVersionEndsOnlyTheWaitingRequestsThatDependOnTheChange(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	urgently := func(parcel, label string) string {
		return s.propose(with(relabel(parcel, label), fmt.Sprintf(`{"label":%q,"urgency":9}`, label)), actions.NeedsApproval).ID
	}
	first, second := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID, s.propose(upgrade("p2", "next_day"), actions.NeedsApproval).ID
	short, long := urgently("p3", "a"), urgently("p4", "a long label")
	ends := func(want []string, replacements ...string) {
		t.Helper()
		for _, dryRun := range []bool{true, false} {
			applied, err := s.installNext(dryRun, replacements...)
			require.NoError(t, err)
			require.Equal(t, want, idsOf(applied.Ends))
			for _, id := range want {
				require.Equal(t, map[bool]actions.State{true: actions.NeedsApproval, false: actions.Rejected}[dryRun], s.request(id).State)
			}
		}
	}
	ends(nil, ":Released sh:property", withComment, "targets: [Parcel]", "targets: [Parcel]\ndescription: Goes faster. # and a comment")
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, first, ""))
	ends([]string{long}, "maxLength 60", "maxLength 5")
	ends([]string{second}, "maxLength 60", "maxLength 5", "; :rate $rate }", "}")
	require.Equal(t, fault.VersionSkew, s.request(second).Error.Code)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, short, ""))

	_, err := s.as(approver()).Approve(ctx, second, "")
	require.ErrorContains(t, err, "changes or removes the contract of upgrade")
	page, err := s.as(admin()).Audit(ctx, actions.AuditFilter{Kind: string(actions.KindInvalidation)})
	require.NoError(t, err)
	require.Len(t, page.Entries, 2)
	require.Contains(t, jsonOf(page), long)
}

func TestAMigrationEndsTheWaitingRequestsWhoseFactsItChanges(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	priced := s.propose(upgrade("p1", "next_day"), actions.NeedsApproval).ID
	other := s.propose(with(relabel("p2", "a"), `{"label":"a","urgency":9}`), actions.NeedsApproval).ID
	a := dataset.Apply{Package: shopPackage(t, `allow if "clerk"`, "# The same rule.\nallow if \"clerk\""), Migration: prologue + setValue("id:next", ":price", "43")}
	for _, a.DryRun = range []bool{true, false} {
		applied, err := s.service.Install(t.Context(), s.dataset, a, time.Minute)
		require.NoError(t, err)
		require.Equal(t, []string{priced}, idsOf(applied.Ends))
	}
	require.Equal(t, fault.StaleVersion, s.request(priced).Error.Code)
	s.in(actions.Succeeded)(s.as(approver()).Approve(t.Context(), other, ""))
}
