package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/rafttest"
)

const (
	adminToken   = "bench-admin-0123456789abcdef0123456789abcdef"
	startTimeout = 5 * time.Minute
)

// A server is a child process on loopback.
type server struct {
	bench              *benchmark
	name, dir, address string
	// entry is how a fleet file's commands take it, and flags are what it is started with.
	entry   string
	flags   []string
	process *exec.Cmd
	exited  chan struct{}
}

// newServer returns a server that has not been started, and that ends with the run.
func (r *benchmark) newServer(name string, flags ...string) (*server, error) {
	var addresses [2]string
	for i := range addresses {
		claim, err := rafttest.ClaimAddress()
		if err != nil {
			return nil, err
		}
		addresses[i] = claim.LocalAddr().String()
		r.atEnd(func() { _ = claim.Close() })
	}
	s := &server{
		bench: r, name: name, dir: r.path("servers", name), address: addresses[0],
		entry: name + "=" + addresses[0] + "," + addresses[1], flags: flags,
	}
	r.atEnd(s.kill)
	return s, nil
}

func (s *server) env() []string {
	return []string{
		"ONTIC_SERVER=http://" + s.address, "ONTIC_TOKEN=" + adminToken, "ONTIC_ADMIN_TOKEN=" + adminToken, "XDG_DATA_HOME=" + s.bench.dir,
	}
}

// cli runs a command on the server, and fails unless it prints a text.
func (s *server) cli(text string, args ...string) error {
	return s.bench.expect(s.env(), text, args...)
}

func (s *server) loadCatalog() error {
	return s.cli(fmt.Sprintf(`"added": %d`, s.bench.data.triples()), "load", "--format", "json", "--dataset", datasetName, s.bench.file)
}

func (s *server) applyPackage() error {
	return s.cli(`"changed": true`, "apply", "--format", "json", "--dataset", datasetName, s.bench.path("catalog"))
}

// root returns the administrator's caller for the whole server.
func (s *server) root() caller { return newCaller("http://"+s.address, adminToken) }

// dataset returns the administrator's caller for a dataset.
func (s *server) dataset(name string) caller { return s.root().under("/v1/datasets/" + name) }

// actor returns a caller for the catalog's dataset, with a new token. The policy shows it one region.
func (s *server) actor(role string) (caller, error) {
	var token strings.Builder
	err := s.bench.command(&token, s.env(), "token", "create", "--actor", role, "--role", role, "--attr", "region="+regionOf(0))
	return newCaller(s.dataset(datasetName).base, strings.TrimSpace(token.String())), err
}

// start returns when the server is ready.
func (s *server) start() error { return startAll(s) }

// startAll starts servers that may need each other to be ready.
func startAll(servers ...*server) error {
	for _, s := range servers {
		if err := s.launch(); err != nil {
			return err
		}
	}
	for _, s := range servers {
		probe := newCaller("http://"+s.address, "")
		if err := s.retry(func() error { return probe.get("/readyz", "") }); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) launch() error {
	process := exec.Command(s.bench.binary, append([]string{"serve", "--data-dir", s.dir, "--listen", s.address}, s.flags...)...)
	process.Env = append(os.Environ(), s.env()...)
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, make(chan struct{}, 1)
	go func() {
		_ = process.Wait() // it ends by being killed
		s.exited <- struct{}{}
	}()
	return nil
}

// retry repeats a request until it succeeds, for as long as the server runs.
func (s *server) retry(request func() error) error {
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		err := request()
		if err == nil {
			return nil
		}
		if len(s.exited) > 0 || time.Since(began) > startTimeout {
			return errors.Join(fmt.Errorf("the server %s has ended, or takes too long", s.name), err)
		}
	}
}

// kill ends the server as a crash would.
func (s *server) kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended by itself
		<-s.exited
		s.process = nil
	}
}

// peakMemory is the server's peak resident size, where the system tells it.
func (s *server) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%d MiB", kibibytes>>10)
}

// graphBytes is the size of the dictionary and the indexes.
func (s *server) graphBytes() (total int64, err error) {
	err = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Base(filepath.Dir(path)) != "graph" {
			return nil // The running server deletes files.
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total, err
}
