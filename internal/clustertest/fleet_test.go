//go:build unix

package clustertest

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
)

var (
	must       = rafttest.Must
	eventually = rafttest.Eventually
	retry      = rafttest.Retry

	binary = flag.String("ontic", "", "the binary to test; by default it is built")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *binary != "" || testing.Short() {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "ontic")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	*binary = filepath.Join(dir, "ontic")
	if out, err := exec.Command("go", "build", "-o", *binary, "../../cmd/ontic").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
}

// A fleet is a cluster of processes. Each member has a fleet file of its own, in which the addresses
// of the others are proxies.
type fleet struct {
	t        testing.TB
	dir      string
	token    string
	replicas int
	settings string // more YAML for every member
	env      []string
	links    map[[2]string]*rafttest.Proxy

	flipped []string // the files that are damaged, and not known to be gone

	mu      sync.Mutex
	members []*member
}

type member struct {
	name, http, raft, data string
	reader                 bool
	settings               string
	admin                  *client.Client
	process                *exec.Cmd
}

// newFleet writes the files of members n1, n2 and so on, and starts none.
func newFleet(t testing.TB, size, replicas int) *fleet {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs a cluster of processes")
	}
	f := &fleet{t: t, dir: t.TempDir(), replicas: replicas, links: map[[2]string]*rafttest.Proxy{}}
	args := []string{"cluster", "init", "--out", f.dir}
	for n := range size {
		m := f.newMember(fmt.Sprint("n", n+1))
		f.members, args = append(f.members, m), append(args, "--member", m.spec())
	}
	f.run(nil, args...)
	secret, err := os.ReadFile(f.path("admin.token"))
	must(t, err)
	f.token = strings.TrimSpace(string(secret))
	t.Cleanup(f.close)
	return f
}

func startFleet(t testing.TB, size, replicas int) *fleet {
	t.Helper()
	f := newFleet(t, size, replicas)
	f.start(f.members...)
	f.settle()
	return f
}

func (f *fleet) close() {
	f.stop(syscall.SIGKILL, f.members...)
	logs, _ := filepath.Glob(f.path("*.log"))
	for _, path := range logs {
		text, _ := os.ReadFile(path)
		if strings.Contains(string(text), "panic") || strings.Contains(string(text), "DATA RACE") {
			f.t.Errorf("%s has a panic or a race", filepath.Base(path))
		}
		if f.t.Failed() {
			f.t.Logf("the end of %s:\n%s", filepath.Base(path), text[max(0, len(text)-4000):])
		}
	}
	for link, proxy := range f.links {
		if proxy.Leaked.Load() {
			f.t.Errorf("the admin token went from %s to %s in clear text", link[0], link[1])
		}
	}
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) newMember(name string) *member {
	return &member{name: name, http: rafttest.FreeAddress(f.t), raft: rafttest.FreeAddress(f.t), data: f.path("data-" + name)}
}

func (m *member) spec() string { return m.name + "=" + m.http + "," + m.raft }

func (f *fleet) all() []*member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.members)
}

func (f *fleet) setMembers(members []*member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members = members
}

func (f *fleet) except(m *member) []*member {
	return slices.DeleteFunc(f.all(), func(other *member) bool { return other == m })
}

func (f *fleet) command(via *member, args ...string) *exec.Cmd {
	cmd := exec.Command(*binary, args...)
	cmd.Env = append([]string{"HOME=" + f.dir}, f.env...)
	if via != nil {
		cmd.Env = append(cmd.Env, "ONTIC_SERVER="+via.http, "ONTIC_TOKEN="+f.token)
	}
	return cmd
}

func (f *fleet) try(via *member, args ...string) (string, error) {
	out, err := f.command(via, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("ontic %v: %w: %s", args, err, out)
	}
	return string(out), err
}

func (f *fleet) run(via *member, args ...string) string {
	f.t.Helper()
	out, err := f.try(via, args...)
	must(f.t, err)
	return out
}

func (f *fleet) link(from, to *member) *rafttest.Proxy {
	key := [2]string{from.name, to.name + " at " + to.raft}
	if f.links[key] == nil {
		f.links[key] = rafttest.NewProxy(f.t, to.raft, f.token)
	}
	return f.links[key]
}

func (f *fleet) writeFiles() {
	for _, own := range f.members {
		text := fmt.Sprintf("%s%scluster:\n  certificates: certs\n  adminToken: admin.token\n  replicas: %d\n  members:\n", f.settings, own.settings, f.replicas)
		for _, m := range f.members {
			address := m.raft
			if m != own {
				address = f.link(own, m).Address()
			}
			text += fmt.Sprintf("    - {name: %s, http: %q, raft: %q, readReplica: %t}\n", m.name, m.http, address, m.reader)
		}
		must(f.t, os.WriteFile(f.path("next.yaml"), []byte(text), 0o600))
		must(f.t, os.Rename(f.path("next.yaml"), f.path(own.name+".yaml")))
	}
}

func (f *fleet) start(members ...*member) {
	f.writeFiles()
	for _, m := range members {
		f.launch(m, "--config", f.path(m.name+".yaml"), "--node", m.name)
	}
}

func (f *fleet) launch(m *member, args ...string) {
	log, err := os.OpenFile(f.path(m.name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(f.t, err)
	defer log.Close()
	m.process = f.command(nil, append([]string{"serve", "--data-dir", m.data}, args...)...)
	m.process.Stderr = log
	must(f.t, m.process.Start())
	if m.admin == nil {
		m.admin = f.client(m, f.token)
	}
}

func (f *fleet) client(m *member, token string) *client.Client {
	c, err := client.New(m.http, token)
	must(f.t, err)
	f.t.Cleanup(c.Close)
	return c
}

func (f *fleet) log(m *member) string {
	text, err := os.ReadFile(f.path(m.name + ".log"))
	must(f.t, err)
	return string(text)
}

func (f *fleet) stop(signal syscall.Signal, members ...*member) {
	for _, m := range members {
		if m.process != nil {
			_ = m.process.Process.Signal(signal) // It may have ended by itself.
		}
	}
	for _, m := range members {
		if m.process != nil {
			if err := m.process.Wait(); err != nil && signal != syscall.SIGKILL {
				f.t.Errorf("%s did not stop cleanly: %v", m.name, err)
			}
			m.process = nil
		}
	}
}

func (f *fleet) add(name string, reader bool) {
	m := f.newMember(name)
	m.reader = reader
	retry(f.t, func() error {
		_, err := f.try(f.members[0], "cluster", "add", m.spec(), "--config", f.path("fleet.yaml"), fmt.Sprint("--read-replica=", reader))
		return err
	})
	m.admin = f.client(m, f.token)
	f.setMembers(append(f.all(), m))
	f.start(m)
}

func (f *fleet) remove(m, via *member) {
	retry(f.t, func() error {
		_, err := f.try(via, "cluster", "remove", m.name, "--config", f.path("fleet.yaml"))
		return err
	})
	f.stop(syscall.SIGTERM, m)
	f.setMembers(f.except(m))
	must(f.t, os.RemoveAll(m.data))
}

// cut blocks the connections that each of some members opens to each of some others.
func (f *fleet) cut(from, to []*member) {
	for _, a := range from {
		for _, b := range to {
			f.link(a, b).Cut.Store(true)
		}
	}
}

func (f *fleet) isolate(m *member) {
	f.cut([]*member{m}, f.except(m))
	f.cut(f.except(m), []*member{m})
}

func (f *fleet) heal() {
	for proxy := range maps.Values(f.links) {
		proxy.Cut.Store(false)
	}
}

// settle waits until every member is ready and every replica is in place, in every member's eyes.
func (f *fleet) settle() (status dataset.Status) {
	f.t.Helper()
	retry(f.t, func() (err error) {
		for _, m := range f.members {
			if status, err = m.admin.ClusterStatus(f.t.Context(), false); err != nil {
				return err
			}
			if len(status.Members) != len(f.members) || !settled(status) {
				return fmt.Errorf("the cluster has not settled: %+v", status)
			}
		}
		return nil
	})
	return status
}

func settled(status dataset.Status) bool {
	for _, shard := range status.Shards {
		unsettled := func(r dataset.ReplicaStatus) bool { return r.State != placement.Serving || !r.Running }
		if shard.Leader == "" || slices.ContainsFunc(shard.Replicas, unsettled) {
			return false
		}
	}
	return !slices.ContainsFunc(status.Members, func(m dataset.MemberStatus) bool { return !m.Ready })
}

func shardOf(status dataset.Status, name string) dataset.ShardStatus {
	if i := slices.IndexFunc(status.Shards, func(s dataset.ShardStatus) bool { return s.Dataset == name }); i >= 0 {
		return status.Shards[i]
	}
	return dataset.ShardStatus{}
}

func (f *fleet) leader(name string) (leader *member) {
	f.t.Helper()
	eventually(f.t, name+" has a leader", func() bool {
		for _, asked := range f.members {
			if status, err := asked.admin.ClusterStatus(f.t.Context(), false); err == nil {
				if i := slices.IndexFunc(f.members, func(m *member) bool { return m.name == shardOf(status, name).Leader }); i >= 0 {
					leader = f.members[i]
					return true
				}
			}
		}
		return false
	})
	return leader
}

// wantSameStates waits until the replicas of each shard have applied the same entries, and compares
// their hashes. It returns how many replicas there are.
func (f *fleet) wantSameStates() (replicas int) {
	f.t.Helper()
	f.settle()
	retry(f.t, func() error {
		status, err := f.members[0].admin.ClusterStatus(f.t.Context(), true)
		replicas = 0
		for _, shard := range status.Shards {
			for _, r := range shard.Replicas {
				first := shard.Replicas[0]
				if replicas++; r.Hash == "" || r.Position != first.Position {
					return fmt.Errorf("the replicas of %q are not at one position: %+v", shard.Dataset, shard.Replicas)
				} else if r.Hash != first.Hash {
					f.t.Fatalf("the replicas of %q differ: %+v", shard.Dataset, shard.Replicas)
				}
			}
		}
		return err
	})
	return replicas
}

// get returns the response to a GET as the admin, with its body read.
func (f *fleet) get(m *member, path string, header ...string) (status int, _ http.Header, text string) {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, "http://"+m.http+path, nil)
	must(f.t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+f.token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	must(f.t, err)
	var body strings.Builder
	_, err = io.Copy(&body, response.Body)
	must(f.t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, response.Header, body.String()
}
