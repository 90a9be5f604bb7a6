package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/onticdb/ontic/actions"
)

// A shipper is a service that has a slow shipment pending for ever, and finishes any other at once.
type shipper struct {
	// called has, by object, what to do when its slow call arrives.
	called sync.Map
}

func (s *shipper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call actions.Call
	status := actions.StatusPending
	if r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&call) == nil {
		if hangUp, slow := s.called.LoadAndDelete(call.Object.ID); slow {
			hangUp.(context.CancelFunc)()
		} else {
			status = actions.StatusSucceeded
		}
	}
	fmt.Fprintf(w, `{"status":%q}`, status)
}

// leaveExecuting proposes a slow shipment, and hangs up once the service has been called.
func (s *shipper) leaveExecuting(dataset caller, part int) error {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	id := fmt.Sprint("part-", part)
	s.called.Store(id, hangUp)
	body := fmt.Sprintf(`{"action_type":"sea_freight","object_id":%q,"params":{"slow":true},"idempotency_key":%[1]q}`, id)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, dataset.base+"/tools/propose_action", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", jsonType)
	request.Header.Set("Authorization", "Bearer "+dataset.token)
	response, err := dataset.client.Do(request)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Errorf("the service was not called for %s: %s", id, answer)
}

// timeExecuting times the same work before and after up to 10,000 requests are left waiting on a service.
func (r *benchmark) timeExecuting() error {
	service := new(shipper)
	outside := httptest.NewServer(service)
	defer outside.Close()
	path := r.path("executing.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "services: {carrier: {url: %q}}\n", outside.URL), 0o600); err != nil {
		return err
	}
	alone, err := r.newServer("executing", "--config", path)
	if err != nil {
		return err
	}
	defer alone.kill()

	var buyer, approver caller
	admin, executing := alone.dataset(datasetName), min(r.data.parts/10, 10_000)
	// The buyer sees every fourth part. The first of those are for the slow shipments.
	freePart := func(repetition int) int { return (executing + repetition%executing) * 4 }
	propose := func(p proposal) func(int) error {
		return func(repetition int) error {
			id, err := p.make(buyer, freePart(repetition))
			if err != nil || p.state != actions.NeedsApproval {
				return err
			}
			return approver.expect(`"state":"succeeded"`, "/requests/"+id+"/approve", jsonType, "{}")
		}
	}
	shipment := propose(proposal{"sea_freight", `{}`, actions.Succeeded})
	timeAll := func(prefix string) []step {
		return []step{
			r.repeated(r.insertJob(prefix+"write", admin)),
			r.repeated(job{prefix + "graph-only action", propose(restock())}),
			r.repeated(job{prefix + "action with a call", shipment}),
			r.repeated(job{prefix + "approval with a call", propose(proposal{"sea_freight", `{"value":5000}`, actions.NeedsApproval})}),
			r.background(prefix+"background, of a core", alone),
			untimed(func() error {
				alone.kill()
				return nil
			}),
			r.timed(prefix+"from a restart to an action", func() error {
				return inOrder(alone.start, func() error { return alone.retry(func() error { return shipment(0) }) })
			}),
		}
	}
	prepare := untimed(func() (err error) {
		if err := inOrder(alone.start, alone.loadCatalog, alone.applyPackage); err != nil {
			return err
		}
		var failure error
		buyer, err = alone.actor("buyer")
		approver, failure = alone.actor("approver")
		return cmp.Or(err, failure)
	})
	fill := r.counted("isolation/proposals that stay executing", func() int { return executing }, func() error {
		return concurrently(executing, func(i int) error { return service.leaveExecuting(buyer, i*4) })
	})
	stillExecuting := untimed(func() error { return admin.find(`"state":"executing"`, 1, "/requests?object=part-0") })
	steps := append([]step{prepare}, timeAll("isolation/none executing: ")...)
	steps = append(append(steps, fill), timeAll("isolation/many executing: ")...)
	return r.scenario(append(steps, stillExecuting)...)
}

// background records a server's use of the processor while nobody calls it.
func (r *benchmark) background(name string, s *server) step {
	return step{name, func() error {
		if !r.wants(name) {
			return nil
		}
		time.Sleep(25 * r.duration)
		before, err := s.metricSum("process_cpu_seconds_total")
		if err != nil {
			return err
		}
		began := time.Now()
		time.Sleep(25 * r.duration)
		after, err := s.metricSum("process_cpu_seconds_total")
		r.record(name, fmt.Sprintf("%.1f%%", 100*(after-before)/time.Since(began).Seconds()))
		return err
	}}
}
