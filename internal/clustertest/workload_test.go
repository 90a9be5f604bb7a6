//go:build unix

package clustertest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

const (
	shop      = "shop"
	registers = 3
	parcels   = 3000
	loadQuads = 4200 // enough to be staged
	// requestTimeout is when a client gives up on a member that is paused or cut off.
	requestTimeout = 4 * time.Second
)

// A workload is clients that write one dataset in every way at once, each through random members.
type workload struct {
	t       *testing.T
	fleet   *fleet
	carrier *carrier.Carrier
	history
	clerk, approver string // tokens

	writes                     atomic.Int64 // acknowledged
	seats                      sync.Map     // the number of a seat, to the holder whose claim was acknowledged
	slowSent, slowAcknowledged atomic.Int64
	slowClients                sync.WaitGroup
	loads                      []fate
	requests                   []string // the IDs, by parcel
	approvals                  []string // the IDs of the requests whose approval was acknowledged
}

func startWorkload(t *testing.T) *workload {
	t.Helper()
	w := &workload{t: t, fleet: newFleet(t, 3, 0), carrier: carrier.New(), history: history{began: time.Now()}}
	f := w.fleet
	// With so little memory every load is built in parts, and a large table spills.
	f.settings += "limits: {loadMemory: 1400KiB, queryMemory: 2MiB}\n"
	f.openShop(w.carrier, parcels)
	data := ""
	for n := range registers {
		data += fmt.Sprintf(":register%d :value 0 .\n", n)
	}
	insert(t, f.members[0].admin.Dataset(shop), data)
	w.clerk, w.approver = f.newToken("clerk", "clerk").Secret, f.newToken("approver", "approver").Secret
	return w
}

// openShop starts the members, with a carrier and some parcels. Pairs of old and new text are replaced
// in the contract.
func (f *fleet) openShop(service http.Handler, parcels int, replacements ...string) {
	t, server := f.t, httptest.NewServer(service)
	t.Cleanup(server.Close)
	f.settings += fmt.Sprintf("services: {carrier: {url: %q}}\n", server.URL)
	f.start(f.members...)
	f.settle()

	data, d := "", f.members[0].admin.Dataset(shop)
	for n := range parcels {
		data += fmt.Sprintf(":parcel%d a :Parcel ; :service 'standard' .\n", n)
	}
	insert(t, d, data)
	must(t, os.CopyFS(f.path(shop), os.DirFS("testdata/shop")))
	contract := f.path(shop + "/actions/upgrade.yaml")
	text, err := os.ReadFile(contract)
	must(t, err)
	must(t, os.WriteFile(contract, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600))
	pkg, err := ontology.ReadFS(os.DirFS(f.path(shop)))
	must(t, err)
	patiently(t, func() (dataset.Applied, error) { return d.Apply(t.Context(), pkg, client.Apply{}) })
}

// run starts the clients. They stop when the returned function is called.
func (w *workload) run(seed uint64, reads dataset.Freshness) (stop func()) {
	running, cancel := context.WithCancel(w.t.Context())
	var clients sync.WaitGroup
	repeat := func(id uint64, pause time.Duration, step func(*rand.Rand)) {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(seed, id)); running.Err() == nil; time.Sleep(pause) {
				step(random)
			}
		})
	}
	for id := range uint64(6) {
		repeat(id, 30*time.Millisecond, func(random *rand.Rand) { w.useRegister(random, reads) })
	}
	for id := range uint64(2) {
		repeat(10+id, 50*time.Millisecond, func(random *rand.Rand) { w.claimSeat(random, id) })
	}
	repeat(20, 1500*time.Millisecond, w.loadBatch)
	repeat(30, 200*time.Millisecond, w.upgradeParcel)
	stop = sync.OnceFunc(func() {
		cancel()
		clients.Wait()
		w.slowClients.Wait()
	})
	w.t.Cleanup(stop)
	return stop
}

func (w *workload) anyMember(random *rand.Rand) *member {
	members := w.fleet.all()
	return members[random.IntN(len(members))]
}

func (w *workload) useRegister(random *rand.Rand, reads dataset.Freshness) {
	ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
	defer cancel()
	register, expect := random.IntN(registers), -1
	if random.IntN(3) > 0 {
		var err error
		if expect, err = w.read(ctx, w.anyMember(random).admin.WithFreshness(reads).Dataset(shop), register); err != nil || random.IntN(2) == 0 {
			return
		}
	}
	if w.write(ctx, w.anyMember(random).admin.Dataset(shop), register, expect) == nil {
		w.writes.Add(1)
	}
}

// claimSeat races the other client for the seat of this moment. Each claim alone is valid.
func (w *workload) claimSeat(random *rand.Rand, id uint64) {
	ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
	defer cancel()
	seat, holder := w.now()/int64(200*time.Millisecond), fmt.Sprint("client", id)
	if _, err := update(ctx, w.anyMember(random).admin.Dataset(shop), fmt.Sprintf("INSERT DATA { :seat%d :holder :%s }", seat, holder)); err == nil {
		w.noteClaim(fmt.Sprint("seat", seat), holder)
	}
}

func (w *workload) noteClaim(seat, holder string) {
	if other, _ := w.seats.LoadOrStore(seat, holder); other != holder {
		w.t.Errorf("both claims to %s were acknowledged", seat)
	}
}

// slowPattern has one solution, which takes a few hundred milliseconds to find. It reads the registers,
// which others keep changing.
const slowPattern = `{ SELECT (COUNT(*) AS ?pairs) {
	{ SELECT ?a { ?a a :Parcel } LIMIT 150 } ?b a :Parcel . ?register :value ?value FILTER(STRLEN(CONCAT(STR(?a), STR(?b))) > -?value)
} } FILTER(?pairs > 0)`

// raceSlowly sends two slow claims to one seat, and a slow write to a register. They are not waited for, so
// the next fault strikes in the middle of them.
func (w *workload) raceSlowly(random *rand.Rand) {
	seat := fmt.Sprint("slowSeat", w.slowSent.Load())
	send := func(request func(context.Context, *client.Dataset) error) {
		d := w.anyMember(random).admin.Dataset(shop)
		w.slowSent.Add(1)
		w.slowClients.Go(func() {
			ctx, cancel := context.WithTimeout(w.t.Context(), 5*requestTimeout)
			defer cancel()
			if request(ctx, d) == nil {
				w.slowAcknowledged.Add(1)
			}
		})
	}
	for _, holder := range []string{"client0", "client1"} {
		send(func(ctx context.Context, d *client.Dataset) error {
			_, err := update(ctx, d, fmt.Sprintf("INSERT { :%s :holder :%s } WHERE { %s }", seat, holder, slowPattern))
			if err == nil {
				w.noteClaim(seat, holder)
			}
			return err
		})
	}
	register := random.IntN(registers)
	send(func(ctx context.Context, d *client.Dataset) error {
		return w.writeWhere(ctx, d, register, -1, slowPattern)
	})
	time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
}

func (w *workload) loadBatch(random *rand.Rand) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*requestTimeout)
	defer cancel()
	var merged atomic.Bool
	batch := loadOf(filler(fmt.Sprint("batch", len(w.loads)), loadQuads))
	batch.Progress = func(p wire.LoadProgress) { merged.CompareAndSwap(false, p.Phase == string(graph.MergingQuads)) }
	_, err := w.anyMember(random).admin.Dataset(shop).Load(ctx, batch)
	if err == nil && !merged.Load() {
		w.t.Error("a load was not built in parts, or a member did not pass its progress on")
	}
	w.loads = append(w.loads, fateOf(err))
}

// insist repeats an actor's request through random members until one gives an answer or a verdict.
func (w *workload) insist(random *rand.Rand, token string, send func(context.Context, *client.Dataset) (*actions.Request, error)) (*actions.Request, error) {
	for ; w.t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		c, err := client.New(w.anyMember(random).http, token)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
		request, err := send(ctx, c.Dataset(shop))
		cancel()
		c.Close()
		if failure, coded := errors.AsType[*client.Error](err); err == nil || coded && !failure.Retryable && failure.Code != fault.Timeout {
			return request, err
		}
	}
	return nil, w.t.Context().Err()
}

// upgradeParcel proposes a purchase, twice under one key. Every other one needs an approval.
func (w *workload) upgradeParcel(random *rand.Rand) {
	n := len(w.requests)
	if n == parcels {
		return
	}
	propose := func(ctx context.Context, d *client.Dataset) (*actions.Request, error) {
		return d.Propose(ctx, actions.Proposal{
			Action: "upgrade", ObjectID: fmt.Sprint("parcel", n), IdempotencyKey: strconv.Itoa(n),
			Params: fmt.Appendf(nil, `{"targetService": "two_day", "cost": %d}`, 20+n%2*20),
		})
	}
	first, err := w.insist(random, w.clerk, propose)
	if err != nil {
		w.t.Errorf("proposal %d: %v", n, err)
		return
	}
	w.requests = append(w.requests, first.ID)
	if again, err := w.insist(random, w.clerk, propose); err != nil || again.ID != first.ID {
		w.t.Errorf("proposal %d became request %s, and then %+v, %v", n, first.ID, again, err)
	}
	if first.State == actions.NeedsApproval {
		// A repeat is refused if the first try committed. That the request succeeds is checked later.
		if _, err := w.insist(random, w.approver, func(ctx context.Context, d *client.Dataset) (*actions.Request, error) {
			return d.Approve(ctx, first.ID, "")
		}); err == nil {
			w.approvals = append(w.approvals, first.ID)
		}
	}
}

func (w *workload) rows(text string) [][]string {
	return patiently(w.t, func() ([][]string, error) { return query(w.t.Context(), w.fleet.members[0].admin.Dataset(shop), text) })
}

func (w *workload) checkRegisters() error {
	for register := range registers {
		patiently(w.t, func() (int, error) { return w.read(w.t.Context(), w.fleet.members[0].admin.Dataset(shop), register) })
	}
	receipts := map[int]int{}
	for _, row := range w.rows("SELECT ?value { ?receipt :receiptOf ?value }") {
		value, _ := strconv.Atoi(row[0])
		receipts[value]++
	}
	return w.check(receipts)
}

func (w *workload) checkSeats() (claimed int) {
	holders := map[string]string{}
	for _, row := range w.rows("SELECT ?seat ?holder { ?seat :holder ?holder }") {
		holders[row[0]] += row[1]
	}
	for seat, holder := range w.seats.Range {
		if claimed++; holders[seat.(string)] != holder {
			w.t.Errorf("%s went to %s, and is held by %q", seat, holder, holders[seat.(string)])
		}
	}
	report := patiently(w.t, func() (*report.Report, error) { return w.fleet.members[0].admin.Dataset(shop).Validate(w.t.Context()) })
	if !report.Conforms {
		w.t.Errorf("the data does not conform: %+v", report)
	}
	return claimed
}

func (w *workload) checkLoads() (committed int) {
	for n, told := range w.loads {
		count, _ := strconv.Atoi(w.rows(fmt.Sprintf("SELECT (COUNT(*) AS ?n) { ?s :batch%d ?o }", n))[0][0])
		if whole, none := count == loadQuads, count == 0; !whole && !none || told == acknowledged && none || told == refused && whole {
			w.t.Errorf("load %d, of fate %d, left %d of its %d quads", n, told, count, loadQuads)
		}
		committed += count / loadQuads
	}
	return committed
}

// checkPurchases wants every request to succeed, with one purchase, and the audit log whole.
func (w *workload) checkPurchases() {
	t, d := w.t, w.fleet.members[0].admin.Dataset(shop)
	for _, id := range w.requests {
		var request *actions.Request
		eventually(t, "request "+id+" ends", func() bool {
			request = patiently(t, func() (*actions.Request, error) { return d.Request(t.Context(), id) })
			return request.State != actions.Executing
		})
		if request.State != actions.Succeeded {
			t.Errorf("request %s ended as %+v", id, request)
		}
	}
	bought := map[string]int{}
	for _, purchase := range w.carrier.Ledger() {
		bought[purchase.Key]++
	}
	for _, id := range w.requests {
		if bought[id] != 1 {
			t.Errorf("the carrier sold request %s %d times", id, bought[id])
		}
	}
	upgraded := w.rows("SELECT ?parcel { ?parcel :service 'two_day' }")
	if len(bought) != len(w.requests) || len(upgraded) != len(w.requests) {
		t.Errorf("%d requests made %d purchases and upgraded %d parcels", len(w.requests), len(bought), len(upgraded))
	}
	for _, id := range w.approvals {
		page := patiently(t, func() (actions.AuditPage, error) {
			return d.Audit(t.Context(), actions.AuditFilter{Request: id, Actor: "approver"})
		})
		if len(page.Entries) == 0 {
			t.Errorf("the approval of %s is not in the audit log", id)
		}
	}
	audit := patiently(t, func() (actions.Verification, error) { return d.VerifyAudit(t.Context()) })
	if !audit.Valid || audit.Events < uint64(2*len(w.requests)) {
		t.Errorf("the audit log of %d requests: %+v", len(w.requests), audit)
	}
}
