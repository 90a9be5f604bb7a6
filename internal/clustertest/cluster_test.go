//go:build unix

package clustertest

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/wire"
)

const countAll = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"

func (f *fleet) newToken(actor string, roles ...string) wire.NewToken {
	return patiently(f.t, func() (wire.NewToken, error) {
		return f.members[0].admin.CreateToken(f.t.Context(), dataset.Grant{Actor: actor, Roles: roles})
	})
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is not in:\n%s", part, got)
		}
	}
}

// With one replica for each dataset, two of the three members hold none of it.
func TestAnyMemberAnswersForAnyDataset(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, 3, 1), t.Context()
	for n, m := range f.members {
		insert(t, m.admin.Dataset(fmt.Sprint("d", n)), fmt.Sprintf(":d%d :size %[1]d .", n))
	}
	holders := map[string]bool{}
	for _, shard := range f.settle().Shards[1:] {
		holders[shard.Leader] = len(shard.Replicas) == 1
	}
	if fmt.Sprint(holders) != "map[n1:true n2:true n3:true]" {
		t.Fatalf("the datasets are not spread: %v", holders)
	}

	writer := f.newToken("ana", wire.RoleWriter)
	for n, m := range f.members {
		result := patiently(t, func() (dataset.Result, error) {
			return update(ctx, f.client(m, writer.Secret).Dataset("d0"), fmt.Sprintf("INSERT DATA { :a :via %d }", n))
		})
		if result.Commit.Actor != "ana" {
			t.Errorf("through %s the commit is %+v", m.name, result.Commit)
		}
		next := f.members[(n+1)%3].admin
		wantRows(t, next.WithFreshness(dataset.Freshness{AtLeast: result.Commit.ID}).Dataset("d0"), countAll, fmt.Sprintf("[[%d]]", n+2))
		wantRows(t, next.Dataset("d0"), "SELECT ?a ?b { SERVICE <urn:ontic:dataset:d1> { :d1 :size ?a } SERVICE <urn:ontic:dataset:d2> { :d2 :size ?b } }", "[[1 2]]")
		if list := patiently(t, func() ([]dataset.Info, error) { return next.Datasets(ctx) }); len(list) != 3 || list[0].Quads != n+2 {
			t.Errorf("the list is %+v", list)
		}
		if _, err := query(ctx, next.WithFreshness(dataset.Freshness{AtLeast: "99-x"}).Dataset("d0"), countAll); !fault.Is(err, fault.NotFound) {
			t.Errorf("a read after a commit that was never made: %v", err)
		}
	}

	must(t, f.members[0].admin.RevokeToken(ctx, writer.ID))
	for _, m := range f.members {
		for _, reads := range []dataset.Freshness{{Local: true}, {}} {
			if _, err := query(ctx, f.client(m, writer.Secret).WithFreshness(reads).Dataset("d0"), countAll); !fault.Is(err, fault.Unauthenticated) {
				t.Errorf("a revoked token on %s: %v", m.name, err)
			}
		}
	}

	outsider := f.except(f.leader("d1"))[0]
	insert(t, outsider.admin.Dataset("d1"), filler("big", 250_000)) // too long to be replayed
	wantRows(t, outsider.admin.Dataset("d1"), countAll, "[[250001]]")
	wantForwardedFeed(t, f, outsider, "d1")
	status, header, _ := f.get(outsider, "/v1/datasets/d1", wire.RequestIDHeader, "trace-17")
	if id := header.Get(wire.RequestIDHeader); id != "trace-17" || status != http.StatusOK {
		t.Errorf("the answer is %d, with the ID %q", status, id)
	}
	_, _, metrics := f.get(outsider, "/metrics")
	wantText(t, metrics, "ontic_ready 1", `ontic_raft_has_leader{dataset="_catalog"} 1`, `ontic_errors_total{code="UNAUTHENTICATED"}`)
	if strings.Contains(metrics, "ontic_forwarded_requests_total 0") {
		t.Error("no forwarded request was counted")
	}
}

func wantForwardedFeed(t *testing.T, f *fleet, via *member, name string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+via.http+"/v1/datasets/"+name+"/changes?after=now", nil)
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + f.token}, "Accept": {"text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	commit := insert(t, via.admin.Dataset(name), ":feed :saw 1 .").Commit.ID
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), commit) {
			return
		}
	}
	t.Fatal("the feed ended before the commit")
}

func TestFiveMembersSurviveLosingTwo(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, 5, 0), t.Context()
	var racers sync.WaitGroup
	for n, m := range f.members { // All of them create the dataset.
		racers.Go(func() { insert(t, m.admin.Dataset(shop), fmt.Sprintf(":a :b %d .", n)) })
	}
	racers.Wait()
	leader := f.leader(shop)
	rest := f.except(leader)
	f.stop(syscall.SIGKILL, leader, rest[0])
	insert(t, rest[1].admin.Dataset(shop), ":a :b 5 .")
	insert(t, rest[2].admin.Dataset("new"), ":a :b 0 .")
	wantRows(t, rest[3].admin.Dataset(shop), countAll, "[[6]]")

	// A third loss ends the quorum. Whoever is asked, the write is refused as safe to repeat.
	f.stop(syscall.SIGKILL, rest[1])
	for _, m := range rest[2:] {
		_, err := update(ctx, m.admin.Dataset(shop), "INSERT DATA { :a :b 'refused' }")
		if failure, ok := err.(*dataset.Error); !ok || failure.Code != fault.Unavailable || !failure.Retryable { //nolint:errorlint // It is not wrapped.
			t.Fatalf("a write without a quorum: %v", err)
		}
		wantRows(t, m.admin.WithFreshness(dataset.Freshness{Local: true}).Dataset(shop), countAll, "[[6]]")
		eventually(t, "it is not ready", func() bool {
			status, _, body := f.get(m, "/readyz")
			return status == http.StatusServiceUnavailable && strings.Contains(body, "no quorum")
		})
	}
	wantText(t, f.run(rest[3], "cluster", "status"), "unreachable", leader.name+" (down)")
	f.start(leader, rest[0], rest[1])
	f.wantSameStates()
	wantRows(t, leader.admin.Dataset(shop), countAll, "[[6]]")
}

func TestBackupGrowsIntoAClusterAndShrinksAgain(t *testing.T) {
	t.Parallel()
	old := startFleet(t, 2, 1)
	insert(t, old.members[0].admin.Dataset("a"), filler("p", 10_000))
	commit := insert(t, old.members[0].admin.Dataset("b"), ":a :b 1 .").Commit
	reader := old.newToken("reader")
	old.run(old.members[1], "backup", "--out", old.path("backup"))
	old.stop(syscall.SIGKILL, old.members...)

	// The restored directory runs alone, and is then the second member of a new cluster.
	f := newFleet(t, 3, 0)
	founder := f.members[1]
	wantText(t, f.run(nil, "restore", old.path("backup"), "--data-dir", founder.data), "[a, b]")
	f.launch(founder, "--listen", founder.http)
	insert(t, f.client(founder, old.token).Dataset("a"), ":alone :p 1 .")
	f.stop(syscall.SIGTERM, founder)
	f.start(f.members...)
	f.settle()
	f.add("far", true)
	if replicas := f.wantSameStates(); replicas != 3*4 {
		t.Fatalf("there are %d replicas", replicas)
	}
	far := f.members[3]
	wantRows(t, f.client(far, reader.Secret).Dataset("a"), countAll, "[[10001]]")
	wantRows(t, f.client(far, reader.Secret).WithFreshness(dataset.Freshness{AtLeast: commit.ID}).Dataset("b"), countAll, "[[1]]")
	insert(t, far.admin.Dataset("c"), ":made :through :far .")
	for _, shard := range f.settle().Shards {
		if r := shard.Replicas[0]; r.Member != "far" || r.Voter {
			t.Errorf("the read replica is %+v", r)
		}
	}

	f.remove(founder, founder)
	f.remove(far, f.members[0])
	f.remove(f.members[0], f.members[1])
	last := f.members[0]
	if out, err := f.try(last, "cluster", "remove", last.name); err == nil || !strings.Contains(out, "no quorum") {
		t.Errorf("removing the last member: %s", out)
	}
	insert(t, last.admin.Dataset("a"), ":last :p 1 .")
	wantRows(t, last.admin.Dataset("a"), countAll, "[[10002]]")
	f.stop(syscall.SIGTERM, last)
	out, _ := f.try(nil, "serve", "--data-dir", last.data, "--listen", last.http)
	wantText(t, out, "belongs to member "+last.name)
}

func TestMembersMoveAndBreak(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, 3, 0), t.Context()
	insert(t, f.members[0].admin.Dataset(shop), filler("p", 10_000))
	f.wantSameStates()

	// When a shutdown ends, another member leads already.
	leader := f.leader(shop)
	f.stop(syscall.SIGTERM, leader)
	witness := f.except(leader)[0]
	status := patiently(t, func() (dataset.Status, error) { return witness.admin.ClusterStatus(ctx, false) })
	if shardOf(status, shop).Leader == "" || shardOf(status, "").Leader == "" {
		t.Errorf("after the shutdown: %+v", status)
	}

	// It comes back at another path and other ports, with a corrupt file.
	moved := filepath.Join(f.dir, "another place")
	must(t, os.Rename(leader.data, moved))
	leader.data, leader.http, leader.raft, leader.admin = moved, rafttest.FreeAddress(t), rafttest.FreeAddress(t), nil
	damaged := corruptLargestFile(t, filepath.Join(moved, "shards", "2", "*", "graph", "*"))
	f.start(leader)
	wantRows(t, leader.admin.Dataset(shop), countAll, "[[10000]]")
	f.wantSameStates()
	wantText(t, f.log(leader), filepath.Base(damaged))
}

func corruptLargestFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	contents := map[string][]byte{}
	for _, path := range paths {
		contents[path], err = os.ReadFile(path)
		must(t, err)
	}
	path := slices.MaxFunc(paths, func(a, b string) int { return len(contents[a]) - len(contents[b]) })
	contents[path][len(contents[path])/2] ^= 1
	must(t, os.WriteFile(path, contents[path], 0o600))
	return path
}
