package report_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

func TestNewBoundedEqualsSortingAll(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		shapes, limit := 1+random.IntN(6), 1+random.IntN(8)
		var results []report.Result
		var pointers []*report.Result
		for _, n := range random.Perm(random.IntN(120)) {
			shape := random.IntN(1 + random.IntN(shapes))
			severity := []rdf.Term{vocab.SHViolation, vocab.SHWarning}[shape%2]
			result := report.Result{Group: report.Group{Severity: severity, Shape: rdf.IRI(fmt.Sprint("urn:s", shape))}, Focus: rdf.IRI(fmt.Sprint("urn:n", n))}
			results, pointers = append(results, result), append(pointers, &result)
		}
		require.Equal(t, report.New(results, 7, nil).Bounded(limit), report.NewBounded(slices.Values(pointers), limit, 7, nil), "seed %d", seed)
	}
}
