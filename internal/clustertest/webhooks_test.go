//go:build unix

package clustertest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/webhooktest"
	"github.com/onticdb/ontic/wire"
)

// Each leader is lost with events that the receiver has refused, and one of them is the server of a feed.
func TestNotificationsOutliveTheirLeaders(t *testing.T) {
	t.Parallel()
	f, receiver := newFleet(t, 3, 0), webhooktest.Start(t)
	f.settings, f.env = fmt.Sprintf("webhooks: [{url: %q, secretEnv: SECRET}]\n", receiver.URL), []string{"SECRET=" + webhooktest.Secret}
	f.start(f.members...)
	f.settle()
	insert(t, f.members[0].admin.Dataset(shop), ":parcel a :Parcel .")
	flip := func(via *member) {
		for _, args := range [][]string{{"suspend", "--owner", "ops"}, {"resume"}} {
			retry(t, func() error {
				_, err := f.try(via, slices.Concat([]string{"stage"}, args, []string{"--dataset", shop})...)
				return err
			})
		}
	}

	const rounds, events = 2, 2 * 2 * 2
	followed := make(chan []uint64, 1)
	go func(d *client.Dataset) { followed <- followKillSwitch(t, d, events) }(f.leader(shop).admin.Dataset(shop))
	for round := range rounds {
		leader, tried := f.leader(shop), len(receiver.Tried(0))
		receiver.Status.Store(http.StatusServiceUnavailable)
		flip(leader)
		receiver.Tried(tried + 1)
		if round == 0 {
			f.stop(syscall.SIGKILL, leader)
		} else {
			f.isolate(leader)
		}
		witness := f.except(leader)[0]
		flip(witness)
		receiver.Status.Store(http.StatusOK)
		eventually(t, "the new leader has delivered all", func() bool {
			list, err := witness.admin.Dataset(shop).Webhooks(t.Context())
			return err == nil && list[0].State == wire.WebhookCurrent
		})
		if f.heal(); round == 0 {
			f.start(leader)
		}
		f.settle()
	}

	logged, taken := followKillSwitch(t, f.members[0].admin.Dataset(shop), events), map[uint64]bool{}
	for _, post := range receiver.Taken(events) {
		taken[post.Data.Sequence] = true
	}
	require.Equal(t, logged, slices.Sorted(maps.Keys(taken)))
	require.Equal(t, logged, <-followed)
	f.wantSameStates()
}

// followKillSwitch returns the numbers of the first events that threw or reset the kill switch.
func followKillSwitch(t *testing.T, d *client.Dataset, count int) (sequences []uint64) {
	for entry, err := range d.FollowAudit(t.Context(), "", wire.AuditFilter{}) {
		if err != nil {
			continue // After one that cannot pass the loop ends, and the list is short.
		}
		if event, err := entry.Data.Decode(); err == nil && event.Suspended != nil {
			sequences = append(sequences, event.Sequence)
		}
		if len(sequences) == count {
			break
		}
	}
	return sequences
}
