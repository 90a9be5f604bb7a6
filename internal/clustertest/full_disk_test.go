//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
)

func TestHarmCanBeStoppedWhileADiskIsNearlyFull(t *testing.T) {
	t.Parallel()
	f, ctx := newFleet(t, 3, 0), t.Context()
	f.openShop(nil, 1)
	// A policy is stored with its whole package, which may be large.
	must(t, os.WriteFile(f.path(shop+"/terms.ttl"), []byte(prologue+filler("term", 30_000)), 0o600))
	f.run(f.members[0], "apply", "--dataset", shop, f.path(shop))
	operator, reader := f.newToken("operator", "operator"), f.newToken("clerk", "clerk")
	full := f.members[2]

	const countParcels = "SELECT (COUNT(*) AS ?n) { ?s a :Parcel }"
	// First a follower fills up, and then the leader too.
	for i, filling := range [][]*member{{full}, f.except(full)} {
		for _, m := range filling {
			f.stop(syscall.SIGTERM, m)
			m.settings = "diskReserve: 1000TiB\n"
			if i == 0 {
				must(t, os.RemoveAll(filepath.Join(m.data, "shards", "2"))) // It needs a snapshot to catch up.
			}
			f.start(m)
			f.settle()
		}
		for _, m := range f.members {
			eventually(t, "writes are refused, with the member's name", func() bool {
				_, err := update(ctx, m.admin.Dataset(shop), "INSERT { [] :try 1 } WHERE {}")
				named := []*member{full, f.leader(shop)}[i]
				return fault.Is(err, fault.Unavailable) && strings.Contains(err.Error(), "nearly full on member "+named.name)
			})
			wantRows(t, m.admin.Dataset(shop), countParcels, "[[1]]")
		}
		reason := fmt.Sprint("incident ", i)
		_, err := f.client(full, operator.Secret).Dataset(shop).Suspend(ctx, "operations", reason)
		must(t, err)
		_, _, controls := f.get(f.members[1], "/v1/datasets/"+shop+"/controls")
		wantText(t, controls, reason)
	}

	wantRows(t, f.client(full, reader.Secret).Dataset(shop), countParcels, "[[1]]")
	must(t, os.WriteFile(f.path(shop+"/policies/read.rego"), []byte("package ontic.read\n\nallow contains {\"type\": \"Parcel\", \"filter\": {\"service\": \"express\"}}\n"), 0o600))
	f.run(full, "apply", "--dataset", shop, f.path(shop))
	wantRows(t, f.client(full, reader.Secret).Dataset(shop), countParcels, "[[0]]")

	must(t, full.admin.RevokeToken(ctx, operator.ID))
	for _, m := range f.members {
		eventually(t, "the token is refused", func() bool {
			_, err := query(ctx, f.client(m, operator.Secret).WithFreshness(dataset.Freshness{Local: true}).Dataset(shop), countParcels)
			return fault.Is(err, fault.Unauthenticated)
		})
	}
	f.wantSameStates()
}
