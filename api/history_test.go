package api_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

type feedCommit struct {
	dataset.Commit
	Changes []wire.QuadChange
}

type feedPage struct {
	Next    string
	Commits []feedCommit
}

func startWithHistory(t *testing.T) (s *server, first, second dataset.Commit) {
	s = start(t, service.Config{})
	first = s.commit(`INSERT DATA { <urn:s> <urn:p> "one" }`).Commit
	second = s.commit(`DELETE WHERE { ?s ?p ?o } ; INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> "t\nwo"@en } }`).Commit
	return s, first, second
}

func TestAsOf(t *testing.T) {
	s, first, second := startWithHistory(t)
	values := query("SELECT ?o { ?s ?p ?o }")
	equal(t, "now", s.rows(values), "\"t\nwo\"")
	equal(t, "commit header", s.do(values).Header.Get(wire.CommitHeader), second.ID)
	for _, at := range []string{first.ID, url.QueryEscape(first.Time.Format(time.RFC3339Nano))} {
		equal(t, at, s.rows(values.with("as-of="+at)), "one")
	}
	contains(t, s.expect(http.StatusOK, request{path: d + "/data?default&as-of=" + first.ID}).body, `"one"`)
	s.fails(http.StatusNotFound, fault.NotFound, values.with("as-of=99"))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, values.with("as-of="))

	s.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"history": {"commits": -1}}`})
	s.commit("CLEAR ALL")
	s.fails(http.StatusGone, fault.HistoryExpired, values.with("as-of="+first.ID))
	s.fails(http.StatusGone, fault.HistoryExpired, request{path: d + "/changes?after=" + first.ID}.header("Accept", "text/event-stream"))
}

func TestPolledFeedResumes(t *testing.T) {
	s, first, second := startWithHistory(t)
	poll := func(params string) feedPage {
		return decode[feedPage](t, s.expect(http.StatusOK, request{path: d + "/changes?" + params}).body)
	}
	equal(t, "commits", len(poll("").Commits), 2)
	page := poll("limit=1")
	added := wire.QuadChange{Op: "add", Subject: "<urn:s>", Predicate: "<urn:p>", Object: `"one"`}
	equal(t, "first page", fmt.Sprint(page), fmt.Sprint(feedPage{first.ID, []feedCommit{{first, []wire.QuadChange{added}}}}))
	page = poll("after=" + page.Next)
	equal(t, "second page", page.Commits[0].Commit, second)
	equal(t, "its changes", len(page.Commits[0].Changes), 2)
	for _, params := range []string{"after=now", "wait=10ms&after=" + second.ID} {
		equal(t, params, fmt.Sprint(poll(params)), fmt.Sprint(feedPage{Next: second.ID}))
	}

	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		time.Sleep(50 * time.Millisecond)
		s.commit("CLEAR ALL")
	})
	equal(t, "removed after the wait", poll("wait=1m&after=" + second.ID).Commits[0].Removed, 1)
}

func TestRDFPatch(t *testing.T) {
	s, first, second := startWithHistory(t)
	for _, path := range []string{"/diff?from=", "/changes?after="} {
		patch := s.expect(http.StatusOK, request{path: d + path + first.ID}.header("Accept", wire.PatchType)).body
		if !strings.HasPrefix(patch, fmt.Sprintf("H id <urn:ontic:commit:%s> .\nH prev <urn:ontic:commit:%s> .\n", second.ID, first.ID)) ||
			!strings.HasSuffix(patch, "\nTC .\n") {
			t.Errorf("%s gave:\n%s", path, patch)
		}
		contains(t, patch, "\nTX .\n")
		contains(t, patch, "\nD <urn:s> <urn:p> \"one\" .\n")
		contains(t, patch, "\nA <urn:s> <urn:p> \"t\\nwo\"@en <urn:g> .\n")
	}
	net := decode[struct{ Changes []wire.QuadChange }](t, s.expect(http.StatusOK, request{path: d + "/diff?from=0"}).body)
	equal(t, "net difference", fmt.Sprint(net.Changes), `[{add <urn:s> <urn:p> "t\nwo"@en <urn:g>}]`)
}

// nextEvent returns the fields of the next event that has data.
func nextEvent(t *testing.T, lines *bufio.Reader) map[string]string {
	t.Helper()
	event := map[string]string{}
	for {
		line := strings.TrimSuffix(must(lines.ReadString('\n'))(t), "\n")
		if name, value, ok := strings.Cut(line, ": "); ok {
			event[name] += value + "\n"
		} else if event["data"] != "" {
			return event
		} else {
			clear(event)
		}
	}
}

func TestServerSentEvents(t *testing.T) {
	s, first, second := startWithHistory(t)
	token := must(s.client().CreateToken(t.Context(), dataset.Grant{Actor: "follower"}))(t)
	follow := func(params string) *bufio.Reader {
		r := request{path: d + "/changes?" + params, token: token.Secret, headers: headers{"Accept": "text/event-stream", "Last-Event-ID": first.ID}}
		return bufio.NewReader(s.open(r).Body)
	}
	contains(t, nextEvent(t, follow("format=patch"))["data"], "\nD <urn:s> <urn:p> \"one\" .\n")
	events := follow("after=0")
	event := nextEvent(t, events)
	equal(t, "id", event["id"], second.ID+"\n")
	equal(t, "data", decode[feedCommit](t, event["data"]).Commit, second)

	third := s.commit("CLEAR ALL").Commit
	equal(t, "a live commit", nextEvent(t, events)["id"], third.ID+"\n")

	check(t, s.client().RevokeToken(t.Context(), token.ID))
	s.commit("INSERT DATA { <urn:secret> <urn:p> 1 }")
	event = nextEvent(t, events)
	equal(t, "after revocation", event["event"], "error\n")
	equal(t, "code", decode[fault.Error](t, event["data"]).Code, fault.Unauthenticated)
}

func TestAServiceOnTheQuerysOwnDatasetReadsItsCommit(t *testing.T) {
	s, first, _ := startWithHistory(t)
	s.expect(http.StatusCreated, request{method: "POST", path: "/v1/datasets/e/load", contentType: "text/turtle", body: "<urn:s> <urn:q> 2 ."})
	earlier := func(endpoint string) string {
		return s.rows(query("SELECT ?o { SERVICE <" + endpoint + "> { ?s ?p ?o } }").with("as-of=" + first.ID))
	}
	equal(t, "by name", earlier("urn:ontic:dataset:d"), "one")
	equal(t, "by URL", earlier(s.url+d+"/sparql"), "one")
	equal(t, "another dataset", earlier("urn:ontic:dataset:e"), "2")
}

func TestThePastCountsTowardsTheMemoryForQueries(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{QueryMemory: 256 << 10}})
	first := s.commit("INSERT DATA { <urn:s> <urn:p> 0 }").Commit
	var last dataset.Commit
	// These take few bytes as patches, so they stay out of the index.
	for round := range 40 {
		var objects strings.Builder
		for i := range 100 {
			fmt.Fprintf(&objects, ", %d", 1+round*100+i)
		}
		last = s.commit("INSERT DATA { <urn:s> <urn:p> 0" + objects.String() + " }").Commit
	}
	ask := query("ASK { <urn:s> <urn:p> 0 }")
	s.expect(http.StatusOK, ask.with(fmt.Sprint("as-of=", last.Number-1)))
	for _, r := range []request{ask.with("as-of=" + first.ID), {path: d + "/diff?from=" + first.ID}} {
		contains(t, s.do(r).body, string(fault.LimitExceeded))
	}
}
