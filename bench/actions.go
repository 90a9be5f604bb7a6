package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/onticdb/ontic/actions"
)

// A proposal is an action of the catalog's package, and the state that it must come to.
type proposal struct {
	action, params string
	state          actions.State
}

func restock() proposal      { return proposal{"restock", `{"units":5}`, actions.Succeeded} }
func largeRestock() proposal { return proposal{"restock", `{"units":5000}`, actions.NeedsApproval} }
func airFreight() proposal   { return proposal{"air_freight", `{}`, actions.Succeeded} }

// make proposes the action on a part, and returns the request's ID.
func (p proposal) make(dataset caller, part int) (string, error) {
	body := fmt.Sprintf(`{"action_type":%q,"object_id":"part-%d","params":%s,"idempotency_key":%q}`, p.action, part, p.params, rand.Text())
	request, err := decode[struct {
		ID    string
		State actions.State
	}](dataset, http.MethodPost, "/tools/propose_action", body)
	if err == nil && request.State != p.state {
		err = fmt.Errorf("request %s is %s, not %s", request.ID, request.State, p.state)
	}
	return request.ID, err
}

func (r *benchmark) actionJob(name string, dataset caller, p proposal) job {
	return job{name, func(repetition int) error {
		_, err := p.make(dataset, r.somePart(repetition))
		return err
	}}
}

func (s *serverBenchmark) timeActions() error {
	var approver caller
	var calls atomic.Int64
	call := func(repetition int) error {
		calls.Add(1)
		return s.actionJob("", s.buyer, airFreight()).work(repetition)
	}
	// An approval fails if its part has changed since the proposal, so no two clients share a part.
	free := make(chan int, writingClients)
	for i := range writingClients {
		free <- s.somePart(i)
	}
	approve := func(int) error {
		part := <-free
		defer func() { free <- part }()
		id, err := largeRestock().make(s.buyer, part)
		return cmp.Or(err, approver.expect(`"state":"succeeded"`, "/requests/"+id+"/approve", jsonType, "{}"))
	}
	const dryRun = `{"action_type":"restock","object_id":"part-0","params":{"units":5},"dry_run":true}`
	return s.scenario(
		untimed(func() (err error) {
			approver, err = s.server.actor("approver")
			return err
		}),
		s.repeated(job{"actions/dry run", func(int) error { return s.buyer.expect(`"diff"`, "/requests", jsonType, dryRun) }}),
		s.repeated(s.actionJob("actions/graph-only", s.buyer, restock())),
		s.repeated(job{"actions/proposed and approved", approve}),
		s.rated(job{"actions/proposed and approved, 16 clients", approve}),
		s.repeated(job{"actions/with an HTTP call", call}),
		s.rated(job{"actions/with an HTTP call, 16 clients", call}),
		untimed(func() error {
			if sold := len(s.carrier.Ledger()); int64(sold) != calls.Load() {
				return fmt.Errorf("the carrier has %d purchases for %d requests", sold, calls.Load())
			}
			return nil
		}))
}

// timeAudit reads the log that all the earlier actions have left. Its length depends on their speed,
// so what goes through all of it is given as events a second.
func (s *serverBenchmark) timeAudit() error {
	var before, head actions.Head
	readHead := func(into *actions.Head) step {
		return untimed(func() (err error) {
			*into, err = decode[actions.Head](s.admin, http.MethodGet, "/audit/head", "")
			return err
		})
	}
	events := func() int { return int(head.Events) }
	return s.scenario(
		readHead(&before),
		untimed(func() error { return concurrently(s.backlog(), s.actionJob("", s.buyer, restock()).work) }),
		readHead(&head),
		s.repeated(s.admin.findJob("audit/a page", `"sequence"`, min(100, s.backlog()), "/audit")),
		s.repeated(job{"audit/one object's event in the backlog", func(int) error {
			return s.admin.find(`"sequence"`, 1, fmt.Sprint("/audit?object=part-0&after=", before.Events))
		}}),
		s.repeated(s.buyer.findJob("audit/a page, restricted", `"sequence"`, min(100, s.backlog()), "/audit")),
		s.repeated(s.buyer.findJob("audit/a page of requests", `"state"`, min(100, s.backlog()), "/requests")),
		s.repeated(s.buyer.findJob("audit/the requests of one object", `"state"`, 1, "/requests?object=part-0")),
		s.counted("audit/export, events", events, func() error { return s.admin.find(`"sequence"`, events(), "/audit/export") }),
		s.counted("audit/verify, events", events, func() error {
			return s.admin.find(fmt.Sprintf(`"valid":true,"events":%d`, events()), 1, "/audit/verify")
		}))
}
