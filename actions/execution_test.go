package actions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func TestCarrierFaults(t *testing.T) {
	t.Parallel()
	type faults = map[carrier.Step][]carrier.Fault
	down := []carrier.Fault{carrier.Unavailable, carrier.Unavailable, carrier.Unavailable}
	s := newShop(t)
	for n, c := range []struct {
		faults faults
		want   actions.State
		ledger string // whether each purchase is cancelled
	}{
		{faults{carrier.Upgrade: {carrier.DropReply}}, actions.Succeeded, "[false]"},
		{faults{carrier.Upgrade: {carrier.Stall}, carrier.Lookup: {carrier.Unavailable}}, actions.Succeeded, "[false]"},
		{faults{carrier.Upgrade: {carrier.DropRequest, carrier.Unavailable}}, actions.Succeeded, "[false]"},
		{faults{carrier.Upgrade: {carrier.Decline}}, actions.Failed, "null"},
		{faults{carrier.Upgrade: down}, actions.Failed, "null"},
		{faults{carrier.Upgrade: {carrier.DropRequest, carrier.Unavailable, carrier.Unavailable}}, actions.OutcomeUnknown, "null"},
		{faults{carrier.Upgrade: {carrier.DropReply}, carrier.Lookup: down}, actions.Succeeded, "[false]"},
		{faults{carrier.Upgrade: {carrier.Partial}, carrier.Cancel: {carrier.DropReply}}, actions.Compensated, "[true]"},
		{faults{carrier.Upgrade: {carrier.Partial}, carrier.Cancel: {carrier.Decline}}, actions.OutcomeUnknown, "[false]"},
	} {
		s.carrier.SetFaults(func(step carrier.Step) (next carrier.Fault) {
			if left := c.faults[step]; len(left) > 0 {
				next, c.faults[step] = left[0], left[1:]
			}
			return next
		})
		parcel := fmt.Sprint("p", n)
		s.propose(upgrade(parcel, "two_day"), c.want)
		var cancelled []bool
		for _, purchase := range s.carrier.Ledger() {
			if purchase.Order == parcel {
				cancelled = append(cancelled, purchase.Cancelled)
			}
		}
		wantJSON(t, cancelled, c.ledger)
		s.wantData(fmt.Sprintf(`id:%s :service ?s FILTER((?s = "two_day") = %t)`, parcel, c.want == actions.Succeeded))
	}
}

func TestReservationHoldsUntilAPersonSettles(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	s.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.DropReply })
	bought, lost := s.propose(upgrade("p1", "two_day"), actions.OutcomeUnknown), s.propose(upgrade("p2", "two_day"), actions.OutcomeUnknown)

	wantCode(t, s.update(`INSERT DATA { id:p1 :label "mine" }`), fault.Unavailable)
	wantCode(t, s.update(`DELETE DATA { id:two a :Rate }`), fault.Unavailable)
	s.refused(fault.Unavailable)(s.as(clerk()).Propose(ctx, relabel("p1", "mine")))
	_, err := s.dataset.Apply(ctx, dataset.Apply{Package: shopPackage(t, "version: 2", "version: 3")})
	wantCode(t, err, fault.Unavailable)
	_, err = s.dataset.Load(ctx, dataset.Load{Documents: func(yield func(dataset.Document) bool) {
		yield(func(add func(rdf.Quad) error) (err error) {
			for n := range 5000 {
				err = errors.Join(err, add(rdf.Quad{S: rdf.IRI(fmt.Sprint("https://example.org/shop/id/p", n)), P: vocab.RDFSComment, O: rdf.String("x")}))
			}
			return err
		})
	}})
	wantCode(t, err, fault.Unavailable)
	must(t, s.update(`INSERT DATA { id:p3 :label "free" }`))

	done := actions.Settlement{State: actions.Succeeded, Result: json.RawMessage(`{"confirmation":"by phone"}`)}
	s.refused(fault.Forbidden)(s.as(clerk()).Settle(ctx, bought.ID, done))
	s.in(actions.Succeeded)(s.as(approver()).Settle(ctx, bought.ID, done))
	done.Result = json.RawMessage(`{"confirmation":"by letter"}`)
	s.refused(fault.Precondition("awaiting_settlement"))(s.as(approver()).Settle(ctx, bought.ID, done))
	s.in(actions.Failed)(s.as(admin()).Settle(ctx, lost.ID, actions.Settlement{State: actions.Failed}))
	s.wantData(`id:p1 :service "two_day"; :confirmation "by phone" . id:p2 :service "standard"`)
	must(t, s.update(`INSERT DATA { id:p1 :label "mine" . id:p2 :label "mine" }`))
}

// scripted is an executor in Go that has never heard of any key.
type scripted func(actions.Call) (actions.Outcome, error)

func (f scripted) Call(_ context.Context, call actions.Call) (actions.Outcome, error) { return f(call) }

func (scripted) Lookup(context.Context, actions.Call) (actions.Outcome, error) {
	return actions.Outcome{Status: actions.StatusNotFound}, nil
}

func (s *shop) use(executor actions.Executor) {
	s.config.Executors = map[string]actions.Executor{carrier.Service: executor}
	s.restart()
}

func succeeded(result string) actions.Outcome {
	return actions.Outcome{Status: actions.StatusSucceeded, Result: json.RawMessage(result)}
}

func TestLaterFailureUndoesEarlierCallsInReverse(t *testing.T) {
	t.Parallel()
	s := newShop(t, "retries:", "  - {service: carrier, operation: book, compensate: unbook}\n  - {service: carrier, operation: bill}\nretries:")
	var calls []string
	s.use(scripted(func(call actions.Call) (actions.Outcome, error) {
		calls = append(calls, call.Operation+strings.TrimPrefix(call.Key, call.Request))
		if call.Operation == "bill" {
			return actions.Outcome{Status: actions.StatusFailed}, nil
		}
		return succeeded(`{}`), nil
	}))
	s.propose(upgrade("p1", "two_day"), actions.Compensated)
	wantJSON(t, calls, `["upgrade","book.2","bill.3","unbook.2.undo","cancel_upgrade.undo"]`)
}

func TestResultsAreVerifiedButCannotFailTheCommit(t *testing.T) {
	t.Parallel()
	s := newShop(t, "verify:", "verify:\n  - {name: real, ask: 'ASK { FILTER($result_confirmation != \"void\") }'}")
	must(t, s.update(`INSERT DATA { id:new a :Parcel; :region "KR"; :service "standard"; :held false; :confirmation "old" }`))
	results := map[string]string{"p1": `{"confirmation":7}`, "p2": `{"confirmation":"void"}`, "new": `{"confirmation":"second"}`}
	s.use(scripted(func(call actions.Call) (actions.Outcome, error) { return succeeded(results[call.Object.ID]), nil }))
	s.propose(upgrade("p1", "two_day"), actions.Compensated)
	wantJSON(t, s.propose(upgrade("p2", "two_day"), actions.Compensated).Error.Code, `"PRECONDITION_FAILED:real"`)
	wantJSON(t, len(s.propose(upgrade("new", "two_day"), actions.Succeeded).Warnings), "1")
	s.wantData(`id:new :service "two_day"; :confirmation "old"`)
}

func TestKillSwitchStopsAnExecutionBetweenTries(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	waiting := s.propose(upgrade("p2", "next_day"), actions.NeedsApproval)
	var tries atomic.Int32
	s.use(scripted(func(actions.Call) (actions.Outcome, error) {
		if tries.Add(1) > 1 {
			return succeeded(`{"confirmation":"late"}`), nil
		}
		_, err := s.as(person("duty", actions.RoleOperator, "KR", 0)).Suspend(ctx, "on-call", "incident")
		return actions.Outcome{}, errors.Join(err, actions.ErrAnswered)
	}))
	held := s.propose(upgrade("p1", "two_day"), actions.Executing)
	s.refused(fault.ActionsSuspended)(s.as(clerk()).Propose(ctx, relabel("p3", "a")))
	s.refused(fault.ActionsSuspended)(s.as(approver()).Approve(ctx, waiting.ID, ""))
	wantJSON(t, tries.Load(), "1")
	_, err := s.as(admin()).Resume(ctx)
	must(t, err)
	s.awaitState(held.ID, actions.Succeeded)
	s.propose(relabel("p3", "a"), actions.Succeeded)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, waiting.ID, ""))
}

func TestRivalKeysBuyOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	var rivals sync.WaitGroup
	for n := range 20 {
		rivals.Go(func() {
			p := upgrade("p1", "two_day")
			p.IdempotencyKey = fmt.Sprint(n)
			if _, err := s.as(clerk()).Propose(t.Context(), p); err != nil && !fault.Is(err, fault.StaleVersion) {
				t.Error(err)
			}
		})
	}
	rivals.Wait()
	wantJSON(t, len(s.carrier.Ledger()), "1")
}

func TestHTTPServices(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "s3cret-value")
	s := newShop(t)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status":"succeeded","result":{"confirmation":%q}}`, r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	executor, err := actions.NewHTTPExecutor(actions.HTTPService{URL: echo.URL, TokenEnv: "SHOP_TOKEN"})
	must(t, err)
	s.use(executor)
	wantJSON(t, s.propose(upgrade("p1", "two_day"), actions.Succeeded).Result, `{"confirmation":"Bearer [secret]"}`)

	// A server that was never reached did nothing.
	untrusted := httptest.NewUnstartedServer(s.carrier)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	s.use(carrierAt(t, untrusted.URL)[carrier.Service])
	s.propose(upgrade("p2", "two_day"), actions.Failed)
}

func TestRequestsThatBreakAShapeOnlyTogetherAreNotBothPromised(t *testing.T) {
	t.Parallel()
	const oneParcelForEachRate = `[ sh:path [ sh:inversePath :rate ] ; sh:maxCount 1 ] , [ sh:path :price ;`
	s, ctx := newShop(t, "[ sh:path :price ;", oneParcelForEachRate), t.Context()
	s.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.DropReply })
	first := s.propose(upgrade("p1", "two_day"), actions.OutcomeUnknown)
	s.carrier.SetFaults(nil)

	s.refused(fault.Unavailable)(s.as(clerk()).Propose(ctx, upgrade("p2", "two_day")))
	wantCode(t, s.update(`INSERT DATA { id:p3 :rate id:two }`), fault.Unavailable)

	s.in(actions.Failed)(s.as(admin()).Settle(ctx, first.ID, actions.Settlement{State: actions.Failed}))
	s.propose(upgrade("p2", "two_day"), actions.Succeeded) // The wait left its key free.
	s.refused(fault.ShapeViolation)(s.as(clerk()).Propose(ctx, upgrade("p3", "two_day")))
	s.wantData(`id:p2 :rate id:two FILTER NOT EXISTS { ?other :rate id:two FILTER(?other != id:p2) }`)
}
