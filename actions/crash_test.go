package actions_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/examples/commerce/carrier"
)

// The steps at which the server is killed. At "any" the kill comes from outside, after a few answers.
func killSteps() []string {
	return []string{"any", "before call", "after call", "before lookup", "after lookup", "before undo", "after undo", "any"}
}

func crashPackageEdits() []string { return []string{"attempts: 3", "attempts: 20"} }

// dying kills its process at a step.
type dying struct {
	actions.Executor
	step string
}

func (d dying) around(name string, do func() (actions.Outcome, error)) (actions.Outcome, error) {
	dieAt := func(step string) {
		if self, err := os.FindProcess(os.Getpid()); err == nil && step == d.step && self.Kill() == nil {
			select {}
		}
	}
	dieAt("before " + name)
	defer dieAt("after " + name)
	return do()
}

func (d dying) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	name := "call"
	if call.Compensates != "" {
		name = "undo"
	}
	return d.around(name, func() (actions.Outcome, error) { return d.Executor.Call(ctx, call) })
}

func (d dying) Lookup(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return d.around("lookup", func() (actions.Outcome, error) { return d.Executor.Lookup(ctx, call) })
}

// serveUntilKilled is the child process. GET /PARCEL proposes its upgrade.
func serveUntilKilled(t *testing.T, dir string) {
	s := openShop(t, dir, shopPackage(t, crashPackageEdits()...))
	executor := dying{carrierAt(t, os.Getenv("SHOP_CARRIER"))[carrier.Service], os.Getenv("SHOP_KILL")}
	s.service = actions.Start(s.catalog, actions.Config{Executors: map[string]actions.Executor{carrier.Service: executor}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, err := s.as(clerk()).Propose(r.Context(), upgrade(r.URL.Path[1:], "two_day"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, jsonOf(request))
	}))
	fmt.Println(server.URL)
	_, err := io.Copy(io.Discard, os.Stdin) // ends if the parent dies
	must(t, err)
}

func startServer(t *testing.T, dir, carrierURL, step string) (*exec.Cmd, string) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledAtEachStep$")
	cmd.Env = append(os.Environ(), "SHOP_DIR="+dir, "SHOP_CARRIER="+carrierURL, "SHOP_KILL="+step)
	_, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	// A server that dies while it resumes an earlier request never says where it listens.
	line, _ := bufio.NewReader(output).ReadString('\n')
	if line != "" && !strings.HasPrefix(line, "http") {
		t.Fatalf("the server said %s", line)
	}
	return cmd, strings.TrimSpace(line)
}

// racers retry proposals, and remember the request that each parcel was answered with.
type racers struct {
	t        *testing.T
	ids      sync.Map
	answered atomic.Int64
}

func (r *racers) ask(url, parcel string) (state actions.State) {
	response, err := http.Get(url + "/" + parcel)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	var request actions.Request
	if json.NewDecoder(response.Body).Decode(&request) != nil {
		return ""
	}
	if first, _ := r.ids.LoadOrStore(parcel, request.ID); first != request.ID {
		r.t.Errorf("%s was answered with %s and with %s", parcel, first, request.ID)
	}
	r.answered.Add(1)
	return request.State
}

// race has rivals propose each of some parcels until it has ended or the server is gone.
func (r *racers) race(url string, from, to, rivals int, ended func()) {
	var group sync.WaitGroup
	for n := range (to - from) * rivals {
		group.Go(func() {
			for state := actions.Executing; state == actions.Executing; {
				state = r.ask(url, fmt.Sprint("p", from+n%(to-from)))
			}
			ended()
		})
	}
	group.Wait()
}

func TestKilledAtEachStep(t *testing.T) {
	if dir := os.Getenv("SHOP_DIR"); dir != "" {
		serveUntilKilled(t, dir)
		return
	}
	t.Parallel()
	const perRound, rivals = 5, 25
	dir, mock, parcels := t.TempDir(), carrier.New(), perRound*len(killSteps())
	s := openShop(t, dir, shopPackage(t, crashPackageEdits()...))
	s.stock(parcels)
	must(t, s.catalog.Close())
	carrierServer := httptest.NewServer(mock)
	defer carrierServer.Close()

	random, r := rand.New(rand.NewPCG(1, 2)), &racers{t: t}
	faults := []carrier.Fault{carrier.None, carrier.None, carrier.None, carrier.DropReply, carrier.DropRequest, carrier.Unavailable, carrier.Stall}
	for round, step := range killSteps() {
		mock.SetFaults(func(asked carrier.Step) carrier.Fault {
			switch {
			case asked == carrier.Upgrade && strings.HasSuffix(step, "undo"):
				return carrier.Partial
			case asked == carrier.Upgrade && strings.HasSuffix(step, "lookup"):
				return carrier.DropReply
			default:
				return faults[random.IntN(len(faults))]
			}
		})
		cmd, url := startServer(t, dir, carrierServer.URL, step)
		r.race(url, round*perRound, (round+1)*perRound, rivals, func() {
			if step == "any" {
				_ = cmd.Process.Kill() // fails once it is dead
			}
		})
		survived := time.AfterFunc(time.Minute, func() {
			t.Errorf("the server never reached the step %q: %v", step, cmd.Process.Kill())
		})
		if err := cmd.Wait(); err == nil || !survived.Stop() {
			t.Fatalf("the server was not killed at %q", step)
		}
	}
	cmd, url := startServer(t, dir, carrierServer.URL, "")
	r.race(url, 0, parcels, rivals, func() {})
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // reports the kill
	if r.answered.Load() < 1000 {
		t.Fatalf("only %d retries were answered", r.answered.Load())
	}

	s = openShop(t, dir, shopPackage(t, crashPackageEdits()...))
	s.serve()
	wantOnePurchaseEach(s, mock.Ledger(), parcels)
	wantJSON(t, func() bool { export, head := s.export(); return verify(t, export, head).Valid }(), "true")
}

func wantOnePurchaseEach(s *shop, ledger []carrier.Purchase, parcels int) {
	purchases := map[string]carrier.Purchase{}
	for _, purchase := range ledger {
		if _, twice := purchases[purchase.Order]; twice {
			s.t.Errorf("%s was bought twice", purchase.Order)
		}
		purchases[purchase.Order] = purchase
	}
	page, err := s.as(admin()).Requests(s.t.Context(), actions.RequestFilter{Limit: 1000})
	must(s.t, err)
	wantJSON(s.t, len(page.Requests), fmt.Sprint(parcels))
	for _, request := range page.Requests {
		purchase, want, service := purchases[request.Object.ID], actions.Succeeded, "two_day"
		if purchase.Cancelled {
			want, service = actions.Compensated, "standard"
		}
		if purchase.Key != request.ID || request.State != want {
			s.t.Errorf("the carrier has %+v for %s", purchase, jsonOf(request))
		}
		s.wantData(fmt.Sprintf("id:%s :service %q", request.Object.ID, service))
	}
}
