package rdfio_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func joined(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Each node has a context of its own, so the long context of its type is made anew for it.
func TestContextsOfJSONLDHoldBoundedMemory(t *testing.T) {
	const nodes, terms = 100, 7000
	context := `"@context": {"@vocab": "urn:", "T": {"@context": {` + joined(terms, func(i int) string { return fmt.Sprintf(`"t%d": "a:b"`, i) }) + `}}}`
	opening := func(i int) string { return fmt.Sprintf(`{"@context": {"x": "urn:%d"}, "@type": "T", `, i) }

	// Ever fewer keys, so that no node's members take the places of all those of the one before.
	siblings := joined(nodes, func(i int) string {
		return opening(i) + joined(nodes-i, func(k int) string { return fmt.Sprintf(`"k%d": 1`, k) }) + "}"
	})
	before, held := liveHeap(), 0
	reader := rdfio.NewReader(strings.NewReader("{"+context+`, "@graph": [`+siblings+`, {"last": 1}]}`), rdfio.JSONLD, rdfio.Options{})
	require.NoError(t, reader.Each(func(q rdf.Quad) error {
		if q.P == rdf.IRI("urn:last") {
			held = liveHeap() - before
		}
		return nil
	}))
	require.NotZero(t, held)
	require.Less(t, held, 64<<20)

	var nested strings.Builder
	for i := range nodes {
		nested.WriteString(opening(i) + `"p": `)
	}
	_, err := parse(rdfio.JSONLD, "{"+context+`, "p": `+nested.String()+"1"+strings.Repeat("}", nodes+1))
	require.True(t, fault.Is(err, fault.LimitExceeded), "%v", err)
}
