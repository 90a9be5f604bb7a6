package actions_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/internal/rafttest"
)

// BenchmarkGraphOnly times an action, with its precondition, read view, policy and audit event,
// beside the validated SPARQL update that makes the same change.
func BenchmarkGraphOnly(b *testing.B) {
	const parcels = 25_000
	s := openShop(b, b.TempDir(), shopPackage(b))
	s.stock(parcels)
	s.serve()
	session := s.as(clerk())
	var serial atomic.Int64
	for _, clients := range []int{1, 16} {
		b.Run(fmt.Sprint("update/clients=", clients), func(b *testing.B) {
			rafttest.CommitConcurrently(b, clients, &serial, func(n int64) error {
				return s.update(fmt.Sprintf(`DELETE { id:p%[1]d :label ?old } INSERT { id:p%[1]d :label "%d" }
					WHERE { OPTIONAL { id:p%[1]d :label ?old } }`, n%parcels, n))
			})
		})
		b.Run(fmt.Sprint("action/clients=", clients), func(b *testing.B) {
			rafttest.CommitConcurrently(b, clients, &serial, func(n int64) error {
				request, err := session.Propose(b.Context(), relabel(fmt.Sprint("p", n%parcels), fmt.Sprint("-", n)))
				if err == nil && request.Commit == "" {
					err = fmt.Errorf("the request is %s", request.State)
				}
				return err
			})
		})
	}
}
