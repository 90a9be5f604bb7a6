package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
)

const (
	spillInUse   = `ontic_quota_used_ratio{quota="query_spill"}`
	spilledBytes = "ontic_query_spilled_bytes_total"
	// sortedPairs has 300,000 rows over a thousand numbers.
	sortedPairs = "SELECT ?b ?d { ?a ?p ?b . ?c ?q ?d FILTER (?d < 300) } ORDER BY DESC(?b) ?d"
)

func TestAQuerySpillsWithinItsQuota(t *testing.T) {
	s := startLimited(t, service.Limits{QueryMemory: 2 << 20, QuerySpill: 32 << 20})
	last := query(sortedPairs+" OFFSET 299999").header("Accept", "text/csv")
	equal(t, "the last row", strings.Fields(s.expect(http.StatusOK, last).body)[1], "0,299")
	equal(t, "something was spilled", s.metric(spilledBytes) > 0, true)

	refusal := s.fails(http.StatusUnprocessableEntity, fault.LimitExceeded, query(endlessRows+" ORDER BY ?b"))
	contains(t, refusal.Message, "limits.querySpill")
	s.awaitMetric(spillInUse, 0)

	// A client that leaves in the middle of an answer takes its files with it.
	unread := s.open(query(sortedPairs).header("Accept-Encoding", "identity"))
	equal(t, "the disk is in use", s.metric(spillInUse) > 0, true)
	check(t, unread.Body.Close())
	s.awaitMetric(spillInUse, 0)
}

func TestSortsSpillWhenOthersHoldTheMemory(t *testing.T) {
	s := startLimited(t, service.Limits{QueryMemory: 32 << 20, TotalQueryMemory: 32 << 20})
	// An answer that is not read keeps its sorted rows, and a few of those fill the total.
	var held []io.Closer
	for s.metric(spilledBytes) == 0 {
		answer := s.open(query(sortedPairs).header("Accept-Encoding", "identity"))
		held = append(held, answer.Body)
		if equal(t, "status", answer.StatusCode, http.StatusOK); len(held) > 8 {
			t.Fatal("the queries hold more than the total")
		}
	}
	equal(t, "one query fits", len(held) > 1, true)
	for _, body := range held {
		check(t, body.Close())
	}
}
