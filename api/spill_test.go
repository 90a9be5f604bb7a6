package api_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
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

func TestTheSPARQLOfAShapeSpillsWithinTheQuota(t *testing.T) {
	// This sets the budget of such queries to 32 MiB.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(128 << 20))
	s := startLimited(t, service.Limits{QuerySpill: 1 << 20})
	shapes := `PREFIX sh: <http://www.w3.org/ns/shacl#> [] sh:targetNode 1 ; sh:sparql [ sh:select """
		SELECT $this { { SELECT $this ?b ?d { ?a ?p ?b . ?c ?q ?d . ?e ?r ?f FILTER (?f < 9) } ORDER BY ?b ?d OFFSET 8000000 } }""" ] .`
	contains(t, s.do(turtle("POST", "/validate", shapes)).body, "limits.querySpill")
	s.awaitMetric(spillInUse, 0)
}

// A dry run's transaction stays in memory, unlike that of a commit.
func TestWhatADryRunOfAMigrationInsertsCountsAgainstItsBudget(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(128 << 20))
	s := startLimited(t, service.Limits{})
	pkg := must(ontology.ReadFS(fstest.MapFS{"ontic.yaml": {Data: []byte("name: pairs")}, "o.ttl": {Data: []byte("<urn:a> a <urn:b> .")}}))(t)
	_, err := s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: pkg, DryRun: true, Migration: "INSERT { ?a <urn:with> ?c } WHERE { ?a ?p ?b . ?c ?q ?d }"})
	contains(t, fmt.Sprint(err), "memory budget")
}
