package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	adminToken   = "bench-admin-0123456789abcdef0123456789abcdef"
	startTimeout = 5 * time.Minute
)

// A server is a child process on loopback.
type server struct {
	binary, dir, address string
	process              *exec.Cmd
	exited               chan struct{}
}

func newServer(binary, dir string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &server{binary: binary, dir: dir, address: listener.Addr().String()}, listener.Close()
}

func (s *server) env() []string {
	return []string{"ONTIC_SERVER=http://" + s.address, "ONTIC_TOKEN=" + adminToken, "ONTIC_ADMIN_TOKEN=" + adminToken}
}

// start returns when the server is ready.
func (s *server) start() error {
	process := exec.Command(s.binary, "serve", "--data-dir", s.dir, "--listen", s.address)
	process.Env = append(os.Environ(), s.env()...)
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, make(chan struct{}, 1)
	go func() {
		_ = process.Wait() // it ends by being killed
		s.exited <- struct{}{}
	}()
	probe := newCaller("http://"+s.address, "")
	for began := time.Now(); probe.get("/readyz", "") != nil; time.Sleep(2 * time.Millisecond) {
		if len(s.exited) > 0 || time.Since(began) > startTimeout {
			return errors.New("the server did not become ready")
		}
	}
	return nil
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
			return nil //nolint:nilerr // The running server deletes files.
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total, err
}

// A caller makes requests under one URL with one token, over connections that it keeps.
type caller struct {
	base, token string
	client      *http.Client
}

func newCaller(base, token string) caller {
	transport := &http.Transport{MaxIdleConnsPerHost: writingClients, DisableCompression: true}
	return caller{base, token, &http.Client{Transport: transport}}
}

func (c caller) get(path, accept string) error {
	return c.do(io.Discard, http.MethodGet, path, "", accept, "")
}

func (c caller) do(sink io.Writer, method, path, contentType, accept, body string) error {
	request, err := http.NewRequest(method, c.base+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	for name, value := range map[string]string{"Content-Type": contentType, "Accept": accept} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("%s: %s", response.Status, problem)
	}
	_, err = io.Copy(sink, response.Body)
	return err
}

// expect posts a request, and fails unless the answer holds a text: a job that finds nothing, or is
// refused with status 200, would time the wrong work.
func (c caller) expect(text, path, contentType, body string) error {
	var answer strings.Builder
	if err := c.do(&answer, http.MethodPost, path, contentType, "application/json, text/event-stream", body); err != nil {
		return err
	}
	if !strings.Contains(answer.String(), text) {
		return fmt.Errorf("the answer lacks %q: %.500s", text, answer.String())
	}
	return nil
}
