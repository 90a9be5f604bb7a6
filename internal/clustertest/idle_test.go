//go:build unix

package clustertest

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
)

// idleTime is a little longer than a dataset takes to fall quiescent.
const idleTime = 14 * time.Second

// No request is made for the datasets, so only the members' watch over each other can wake them.
func TestIdleDatasetsReplaceALeaderThatIsCutOff(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, 3, 0), t.Context()
	for n := range 6 {
		insert(t, f.members[n%3].admin.Dataset(fmt.Sprint("d", n)), ":a :b 0 .")
	}
	f.settle()
	time.Sleep(idleTime)
	cutOff := f.leader("d0")
	other := f.except(cutOff)[0]
	f.isolate(cutOff)
	ledOnlyBy := func(asked *member, leads func(name string) bool) func() bool {
		return func() bool {
			status, err := asked.admin.ClusterStatus(ctx, false)
			return err == nil && !slices.ContainsFunc(status.Shards, func(s dataset.ShardStatus) bool { return !leads(s.Leader) })
		}
	}
	rafttest.Eventually(t, "the others lead every dataset", ledOnlyBy(other, func(name string) bool { return name != "" && name != cutOff.name }))
	rafttest.Eventually(t, "the member knows that it leads none", ledOnlyBy(cutOff, func(name string) bool { return name == "" }))

	insert(t, other.admin.Dataset("d0"), ":a :b 1 .")
	if rows, err := query(ctx, cutOff.admin.Dataset("d0"), countAll); err == nil {
		t.Errorf("the member that is cut off answers %v", rows)
	}
	f.heal()
	wantRows(t, cutOff.admin.Dataset("d0"), countAll, "[[2]]")
	f.settle()
	f.wantSameStates()
}

// BenchmarkIdleFailover times the first write to an idle dataset, the first read of another at a follower,
// and a write to a third after its leader is killed or frozen.
func BenchmarkIdleFailover(b *testing.B) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		b.Run(name, func(b *testing.B) {
			f := startFleet(b, 3, 0)
			for _, name := range []string{"written", "read", shop} {
				insert(b, f.members[0].admin.Dataset(name), ":a :b 0 .")
			}
			f.settle()
			time.Sleep(idleTime)
			timed := func(unit string, work func()) {
				began := time.Now()
				work()
				b.ReportMetric(float64(time.Since(began).Microseconds())/1000, unit)
			}
			writer, reader, leader := f.leader("written"), f.except(f.leader("read"))[0], f.leader(shop)
			timed("write-ms", func() { insert(b, writer.admin.Dataset("written"), ":a :b 1 .") })
			timed("read-ms", func() { wantRows(b, reader.admin.Dataset("read"), countAll, "[[1]]") })
			timed("failover-ms", func() {
				must(b, leader.process.Process.Signal(signal))
				wantRows(b, f.except(leader)[0].admin.Dataset(shop), countAll, "[[1]]")
				insert(b, f.except(leader)[0].admin.Dataset(shop), ":a :b 1 .")
			})
			f.stop(syscall.SIGKILL, leader)
		})
	}
}
