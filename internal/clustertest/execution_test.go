//go:build unix

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
)

// A trap stands before the carrier, and kills the server when an execution reaches a step. The
// server never hears of a step that it is killed after.
type trap struct {
	carrier *carrier.Carrier
	armed   atomic.Pointer[victim]
}

// firstAnswer is the step at which one racer has its answer, wherever the other executions are.
const firstAnswer = "the first answer"

type victim struct {
	step    string
	process *os.Process
}

func (tr *trap) spring(step string) (sprung bool) {
	v := tr.armed.Load()
	return v != nil && v.step == step && tr.armed.CompareAndSwap(v, nil) && v.process.Kill() == nil
}

func (tr *trap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	step := strings.TrimPrefix(r.URL.Path, "/")
	if r.Method == http.MethodGet {
		step = "lookup"
	}
	reach := func(step string) {
		if tr.spring(step) {
			panic(http.ErrAbortHandler)
		}
	}
	reach("before " + step)
	defer reach("after " + step)
	tr.carrier.ServeHTTP(w, r)
}

// misbehave has the carrier fail at random, but so that executions reach a step.
func (tr *trap) misbehave(random *rand.Rand, step string) {
	faults := []carrier.Fault{carrier.None, carrier.None, carrier.None, carrier.DropReply, carrier.DropRequest, carrier.Unavailable, carrier.Stall}
	tr.carrier.SetFaults(func(asked carrier.Step) carrier.Fault {
		switch {
		case asked == carrier.Upgrade && strings.HasSuffix(step, "cancel_upgrade"):
			return carrier.Partial
		case asked == carrier.Upgrade && strings.HasSuffix(step, "lookup"):
			return carrier.DropReply
		default:
			return faults[random.IntN(len(faults))]
		}
	})
}

// racers retry proposals, and remember the request that each parcel was answered with.
type racers struct {
	t        *testing.T
	dataset  *client.Dataset
	trap     *trap
	ids      sync.Map
	answered atomic.Int64
}

// race has rivals propose each of some parcels until it has ended or the server is gone.
func (r *racers) race(from, to, rivals int) {
	var group sync.WaitGroup
	for n := range (to - from) * rivals {
		group.Go(func() {
			for again := true; again; {
				again = r.propose(fmt.Sprint("parcel", from+n%(to-from)))
			}
			r.trap.spring(firstAnswer)
		})
	}
	group.Wait()
}

func (r *racers) propose(parcel string) (again bool) {
	request, err := r.dataset.Propose(r.t.Context(), actions.Proposal{
		Action: "upgrade", ObjectID: parcel, IdempotencyKey: parcel, Params: []byte(`{"targetService": "two_day", "cost": 20}`),
	})
	if err != nil {
		return fault.Is(err, fault.Unavailable) && r.trap.armed.Load() != nil
	}
	if first, _ := r.ids.LoadOrStore(parcel, request.ID); first != request.ID {
		r.t.Errorf("%s was answered with %s and with %s", parcel, first, request.ID)
	}
	r.answered.Add(1)
	return request.State == actions.Executing
}

func TestAServerKilledAtEachStepBuysNothingTwice(t *testing.T) {
	t.Parallel()
	const perRound, rivals = 5, 25
	steps := []string{firstAnswer, "before upgrade", "after upgrade", "before lookup", "after lookup", "before cancel_upgrade", "after cancel_upgrade", firstAnswer}
	f, tr, random := newFleet(t, 1, 0), &trap{carrier: carrier.New()}, rand.New(rand.NewPCG(1, 2))
	server, all := f.members[0], perRound*len(steps)
	f.openShop(tr, all, "timeout: 3s", "timeout: 700ms")
	r := &racers{t: t, trap: tr, dataset: f.client(server, f.newToken("clerk", "clerk").Secret).Dataset(shop)}

	for round, step := range steps {
		tr.misbehave(random, step)
		tr.armed.Store(&victim{step, server.process.Process})
		r.race(round*perRound, (round+1)*perRound, rivals)
		eventually(t, "the server is killed at "+step, func() bool { return tr.armed.Load() == nil })
		f.stop(syscall.SIGKILL, server)
		f.start(server)
		f.settle()
	}
	tr.armed.Store(&victim{step: "never"})
	if r.race(0, all, rivals); r.answered.Load() < 1000 {
		t.Fatalf("only %d retries were answered", r.answered.Load())
	}
	// A request whose lookups kept failing is shown as unknown, and has to end by itself once the carrier is well.
	tr.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.None })
	eventually(t, "no outcome is unknown", func() bool {
		page, err := server.admin.Dataset(shop).Requests(t.Context(), actions.RequestFilter{Limit: 1000})
		return err == nil && !slices.ContainsFunc(page.Requests, func(r *actions.Request) bool { return r.State == actions.OutcomeUnknown })
	})
	wantOnePurchaseEach(t, server.admin.Dataset(shop), tr.carrier.Ledger(), all)
}

func wantOnePurchaseEach(t *testing.T, d *client.Dataset, ledger []carrier.Purchase, parcels int) {
	t.Helper()
	purchases := map[string]carrier.Purchase{}
	for _, purchase := range ledger {
		if _, twice := purchases[purchase.Order]; twice {
			t.Errorf("%s was bought twice", purchase.Order)
		}
		purchases[purchase.Order] = purchase
	}
	page, err := d.Requests(t.Context(), actions.RequestFilter{Limit: 1000})
	if must(t, err); len(page.Requests) != parcels {
		t.Fatalf("there are %d requests for %d parcels", len(page.Requests), parcels)
	}
	for _, request := range page.Requests {
		purchase, want, service := purchases[request.Object.ID], actions.Succeeded, "two_day"
		if purchase.Cancelled {
			want, service = actions.Compensated, "standard"
		}
		if purchase.Key != request.ID || request.State != want {
			t.Errorf("the carrier has %+v for %+v", purchase, request)
		}
		wantRows(t, d, "SELECT ?service { "+request.Object.ID+" :service ?service }", "[["+service+"]]")
	}
	audit, err := d.VerifyAudit(t.Context())
	if must(t, err); !audit.Valid {
		t.Errorf("the audit log: %+v", audit)
	}
}
