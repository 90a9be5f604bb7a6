//go:build unix

package clustertest

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset"
)

var (
	faultCount = flag.Int("faults", 12, "how many faults TestFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "the seed of its faults and clients")
	localReads = flag.Bool("local-reads", false, "make it read locally, which must fail it")
)

// faults returns the kinds of fault. Each strikes a victim, calls hold while it lasts, and mends it.
func (w *workload) faults(random *rand.Rand) map[string]func(victim *member) {
	f, hold := w.fleet, func() { time.Sleep(time.Duration(600+random.IntN(1400)) * time.Millisecond) }
	partition := func(cut func(victim *member)) func(*member) {
		return func(victim *member) {
			cut(victim)
			hold()
			f.heal()
		}
	}
	return map[string]func(*member){
		"kill -9": func(victim *member) {
			f.stop(syscall.SIGKILL, victim)
			hold()
			f.start(victim)
		},
		"kill -9 of all": func(*member) {
			f.stop(syscall.SIGKILL, f.members...)
			f.start(f.members...)
		},
		"shutdown": func(victim *member) {
			f.stop(syscall.SIGTERM, victim)
			f.start(victim)
		},
		"pause": func(victim *member) {
			must(f.t, victim.process.Process.Signal(syscall.SIGSTOP))
			hold()
			must(f.t, victim.process.Process.Signal(syscall.SIGCONT))
		},
		"partition":   partition(f.isolate),
		"cannot send": partition(func(victim *member) { f.cut([]*member{victim}, f.except(victim)) }),
		"cannot hear": partition(func(victim *member) { f.cut(f.except(victim), []*member{victim}) }),
		"lost disk": func(victim *member) {
			f.awaitRepairs()
			f.stop(syscall.SIGKILL, victim)
			must(f.t, os.RemoveAll(victim.data))
			f.start(victim)
			f.settle()
		},
		"changed byte": func(victim *member) {
			f.awaitRepairs()
			f.damage(victim, random)
			hold()
		},
		"changed byte while down": func(victim *member) {
			f.awaitRepairs()
			f.stop(syscall.SIGKILL, victim)
			f.damage(victim, random)
			f.start(victim)
		},
		"slow updates": func(*member) { w.raceSlowly(random) },
		// The change is not waited for, so the next fault strikes in the middle of it.
		"add or remove": func(victim *member) {
			if f.awaitRepairs(); len(f.members) > 3 {
				f.remove(victim, f.except(victim)[0])
				return
			}
			for _, name := range []string{"n1", "n2", "n3", "n4"} {
				if !slices.ContainsFunc(f.members, func(m *member) bool { return m.name == name }) {
					f.add(name, false)
					return
				}
			}
		},
	}
}

func TestFaults(t *testing.T) {
	w := startWorkload(t)
	f, random := w.fleet, rand.New(rand.NewPCG(*faultSeed, 0))
	stop := w.run(*faultSeed, dataset.Freshness{Local: *localReads})
	kinds := w.faults(random)
	names, injected := slices.Sorted(maps.Keys(kinds)), map[string]int{}
	for n := range *faultCount {
		if n%len(names) == 0 { // Every round has each kind once.
			random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		}
		name, victim := names[n%len(names)], f.members[random.IntN(len(f.members))]
		if random.IntN(3) > 0 {
			victim = f.leader(shop)
		}
		t.Logf("%s fault %d: %s, %s", time.Now().Format("15:04:05.000"), n+1, name, victim.name)
		kinds[name](victim)
		injected[name]++
		before := w.writes.Load()
		eventually(t, "writes go on", func() bool { return w.writes.Load() > before+10 })
	}
	stop()
	f.awaitRepairs()
	w.checkPurchases()
	must(t, w.checkRegisters())
	seats, loads, replicas := w.checkSeats(), w.checkLoads(), f.wantSameStates()
	if min(seats, loads, len(w.requests)) == 0 {
		t.Error("a kind of write never succeeded")
	}
	fates := map[fate]int{}
	for _, op := range w.operations {
		if op.write {
			fates[op.fate]++
		}
	}
	t.Logf("faults %v in %s", injected, time.Since(w.began).Round(time.Second))
	t.Logf("%d register operations; of the writes %d acknowledged, %d refused, %d unknown", len(w.operations), fates[acknowledged], fates[refused], fates[unknown])
	t.Logf("%d of %d slow updates acknowledged", w.slowAcknowledged.Load(), w.slowSent.Load())
	t.Logf("%d contested seats, %d of %d loads, %d purchases, %d approvals, %d replicas compared", seats, loads, len(w.loads), len(w.requests), len(w.approvals), replicas)
}

// The checker of TestFaults must reject what a local read shows on a member that is cut off.
func TestLocalReadsFailTheCheck(t *testing.T) {
	t.Parallel()
	w := startWorkload(t)
	f, ctx := w.fleet, t.Context()
	f.wantSameStates()
	victim := f.leader(shop)
	f.isolate(victim)
	retry(t, func() error { return w.write(ctx, f.except(victim)[0].admin.Dataset(shop), 0, -1) })
	if value, err := w.read(ctx, victim.admin.Dataset(shop), 0); fateOf(err) != refused {
		t.Fatalf("a linearizable read without a quorum gave %d, %v", value, err)
	}
	stale := patiently(t, func() (int, error) {
		return w.read(ctx, victim.admin.WithFreshness(dataset.Freshness{Local: true}).Dataset(shop), 0)
	})
	staleRead := len(w.operations) - 1
	f.heal()
	if err := w.checkRegisters(); stale != 0 || err == nil || !strings.Contains(err.Error(), "Illegal") {
		t.Fatalf("the local read gave %d, and the check %v", stale, err)
	}
	w.operations = slices.Delete(w.operations, staleRead, staleRead+1)
	must(t, w.checkRegisters())
}

// BenchmarkFailover times from the kill of a dataset's leader to the next acknowledged write.
func BenchmarkFailover(b *testing.B) {
	f := startFleet(b, 3, 0)
	insert(b, f.members[0].admin.Dataset(shop), ":a :b 0 .")
	var worst time.Duration
	for n := 1; b.Loop(); n++ {
		b.StopTimer()
		f.settle()
		leader := f.leader(shop)
		b.StartTimer()
		killed := time.Now()
		f.stop(syscall.SIGKILL, leader)
		insert(b, f.except(leader)[0].admin.Dataset(shop), ":a :b "+strconv.Itoa(n)+" .")
		worst = max(worst, time.Since(killed))
		b.StopTimer()
		f.start(leader)
		b.StartTimer()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "mean-s")
	b.ReportMetric(worst.Seconds(), "worst-s")
}
