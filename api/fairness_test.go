package api_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	inSlots    = `ontic_core_requests{state="running"}`
	awaitSlots = `ontic_core_requests{state="waiting"}`
	slotWaits  = `ontic_queue_waits_total{queue="cores"}`
)

func (s *server) metric(series string) float64 {
	s.t.Helper()
	_, rest, found := strings.Cut(s.expect(http.StatusOK, request{path: "/metrics"}).body, "\n"+series+" ")
	if !found {
		s.t.Fatalf("there is no series %s", series)
	}
	value, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(value, 64))(s.t)
}

func (s *server) awaitMetric(series string, want float64) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); s.metric(series) != want; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s is %v, want %v", series, s.metric(series), want)
		}
	}
}

// flood sends a request many times at once. They run until stop is called, or the test ends.
func (s *server) flood(times int, r request) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var clients sync.WaitGroup
	for range times {
		built := s.build(ctx, r)
		clients.Go(func() {
			if answer, err := s.http.Do(built); err == nil {
				_, _ = io.Copy(io.Discard, answer.Body)
				_ = answer.Body.Close()
			}
		})
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func (s *server) readOnly(actor string) string {
	return s.token(dataset.Grant{Actor: actor, ReadOnly: true})
}

func TestOneActorsSlowQueriesLeaveRoomForOthers(t *testing.T) {
	const share = 128
	s := startLimited(t, service.Limits{})
	stop := s.flood(share, query(endlessSearch).as(s.readOnly("flooder")))
	s.awaitMetric(`ontic_quota_used_ratio{quota="queries"}`, 0.5)
	s.awaitMetric(awaitSlots, float64(share-schedule.DefaultSlots()))

	// A second token is the same actor.
	refusal := s.fails(http.StatusServiceUnavailable, fault.Unavailable, query("ASK {}").as(s.readOnly("flooder")))
	contains(t, refusal.Message, "your share")
	equal(t, "refusals", s.metric(`ontic_refusals_total{cause="queries_share"}`), 1)
	equal(t, "waits", s.metric(`ontic_queue_waits_total{queue="queries"}`), 1)

	s.commit("INSERT DATA { <urn:s> <urn:q> 1 }")
	equal(t, "a point read", s.rows(query("SELECT ?o { <urn:s> <urn:q> ?o }").as(s.readOnly("other"))), "1")
	equal(t, "a slow read", s.rows(query("SELECT (COUNT(*) AS ?n) { ?a <urn:p> ?b . ?c <urn:p> ?d FILTER (?b + ?d = 1) }")), "2")
	stop()
	s.awaitMetric(`ontic_quota_used_ratio{quota="queries"}`, 0)
	equal(t, "requests in slots", s.metric(inSlots)+s.metric(awaitSlots), 0)
}

// While one actor's endless queries fill the slots and no more, only work that asks for one causes a wait.
func TestEveryKindOfSlowWorkNeedsASlot(t *testing.T) {
	const size = 20_000
	s := start(t, service.Config{})
	var things strings.Builder
	for i := range size {
		fmt.Fprintf(&things, "<urn:s:%d> a <urn:ex:Thing> ; <urn:ex:size> %[1]d .\n", i)
	}
	const shapes = `@prefix sh: <http://www.w3.org/ns/shacl#> .
		<urn:ex:Shape> sh:targetClass <urn:ex:Thing> ; sh:property [ sh:path <urn:ex:size> ; sh:maxCount 1 ; sh:pattern "[0-9]" ] .`
	s.expect(http.StatusOK, turtle("PUT", "/ontology", shapes))
	first := s.commit("INSERT DATA { <urn:s> <urn:p> 1 }").Commit.ID
	s.expect(http.StatusOK, turtle("POST", "/load", things.String()))
	s.flood(schedule.DefaultSlots(), query(endlessSearch).as(s.readOnly("flooder")))

	const aggregate = `{"object_type": "Thing", "group_by": ["size"], "aggregates": ["count"]}`
	post := func(path, contentType, body string) request {
		return request{method: "POST", path: d + path, contentType: contentType, body: body}
	}
	for name, r := range map[string]request{
		"query":      query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o FILTER (STRLEN(STR(?s)) = 0) }"),
		"traversal":  post("/gizmo", "text/plain", `g.V().out().in().limit(20000).count()`),
		"tool":       toolCall("aggregate_objects", aggregate),
		"MCP":        post("/mcp", "application/json", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "aggregate_objects", "arguments": `+aggregate+`}}`),
		"validation": post("/validate", "text/turtle", shapes),
		"export":     {path: d + "/data"},
		"diff":       {path: d + "/diff?from=" + first},
		"load":       turtle("POST", "/load", numbers(size)),
	} {
		t.Run(name, func(t *testing.T) {
			s := s.in(t)
			s.awaitMetric(inSlots, float64(schedule.DefaultSlots()))
			before := s.metric(slotWaits)
			s.expect(http.StatusOK, r)
			if s.metric(slotWaits) == before {
				t.Error("it never waited for a slot")
			}
		})
	}

	// An update needs one only when it has outlasted its turn in the writer.
	s.flood(1, update("INSERT { ?a ?p 0 } WHERE { "+endlessSearch+" }"))
	s.awaitMetric(awaitSlots, 1)
}

func TestNoSlotIsHeldWhileAClientIsAwaited(t *testing.T) {
	s := startLimited(t, service.Limits{ClientTimeout: time.Hour, QueryTimeout: time.Hour})
	equal(t, "status of the unread answer", s.open(query(endlessRows)).StatusCode, http.StatusOK)
	upload := s.dialUpload(1 << 30)
	equal(t, "status of the unfinished upload", statusFrom(t, bufio.NewReader(upload)), http.StatusContinue)
	must(io.WriteString(upload, numbers(50_000)))(t)
	s.open(request{path: d + "/changes"}.header("Accept", "text/event-stream"))
	s.awaitMetric(inSlots, 0)
}

func TestOneActorCannotUseUpAQuota(t *testing.T) {
	feed := request{path: d + "/changes"}.header("Accept", "text/event-stream")
	for cause, limits := range map[string]service.Limits{"streams": {ConcurrentStreams: 16}, "connections": {Connections: 16}} {
		t.Run(cause, func(t *testing.T) {
			s := start(t, service.Config{Limits: limits})
			own := feed.as(s.readOnly("flooder"))
			for range 8 {
				equal(t, "status within the share", s.open(own).StatusCode, http.StatusOK)
			}
			s.fails(http.StatusServiceUnavailable, fault.Unavailable, own)
			equal(t, "another actor's status", s.open(feed).StatusCode, http.StatusOK)
			equal(t, "refusals", s.metric(`ontic_refusals_total{cause="`+cause+`_share"}`), 1)
		})
	}
}

func TestMetricsCountActionRequestsAndRateRefusals(t *testing.T) {
	s := startRail(t, nil)
	proposed := decode[wire.ActionRequest](t, s.expect(http.StatusOK, toolCall("wagon_flag_wagon", "{"+flagWagon).as(s.withRole("inspector"))).body)
	equal(t, "requests", s.metric(`ontic_action_requests{dataset="d",state="`+string(proposed.State)+`"}`), 1)
	equal(t, "failed requests", s.metric(`ontic_action_requests{dataset="d",state="failed"}`), 0)

	s = start(t, service.Config{RateLimit: service.RateLimit{Rate: service.Rate{PerSecond: 0.001, Burst: 1}}})
	limited := query("ASK {}").as(s.readOnly("limited"))
	s.expect(http.StatusOK, limited)
	s.expect(http.StatusTooManyRequests, limited)
	equal(t, "refusals", s.metric(`ontic_refusals_total{cause="rate"}`), 1)
}
