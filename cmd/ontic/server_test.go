package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var listeningURL = regexp.MustCompile(`msg=listening url=(\S+)`)

// A process is a running "ontic serve" or "ontic demo".
type process struct {
	cmd    *exec.Cmd
	url    string
	stdout strings.Builder // complete after stop
	// stop sends a signal and waits for the end.
	stop func(os.Signal) error
}

// startProcess runs a server command and returns once it is ready.
func startProcess(dir string, env []string, args ...string) (*process, error) {
	p := &process{cmd: exec.Command("ontic", args...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout = dir, env, &p.stdout
	stderr, err := p.cmd.StderrPipe()
	if err = cmp.Or(err, p.cmd.Start()); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(stderr)
	wait := sync.OnceValue(p.cmd.Wait)
	p.stop = func(signal os.Signal) error {
		_ = p.cmd.Process.Signal(signal) // it may have ended
		return wait()
	}
	for log := ""; p.url == ""; {
		line, err := lines.ReadString('\n')
		if log += line; err != nil {
			return nil, fmt.Errorf("the server ended (%w): %s", p.stop(os.Kill), log)
		}
		if match := listeningURL.FindStringSubmatch(line); match != nil {
			p.url = match[1]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	ready, err := (&http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}).Get(p.url + "/readyz")
	if err != nil {
		return nil, errors.Join(err, p.stop(os.Kill))
	}
	return p, ready.Body.Close()
}

type serverKey struct{}

// scriptServer is the server of one script.
type scriptServer struct{ *process }

// startServer is "start COMMAND...". It runs a server on a free port, or on the port that the script's
// last one had, and sets ONTIC_SERVER.
func startServer(ts *testscript.TestScript, _ bool, args []string) {
	current := ts.Value(serverKey{}).(*scriptServer)
	address := "127.0.0.1:0"
	if current.process != nil {
		address = strings.TrimPrefix(current.url, "http://")
	}
	var env []string
	for _, name := range []string{"PATH", "HOME", "TMPDIR", adminTokenVariable} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	p, err := startProcess(ts.MkAbs("."), env, append(args, "--listen", address)...)
	ts.Check(err)
	ts.Defer(func() { _ = p.stop(os.Kill) })
	current.process = p
	ts.Setenv("ONTIC_SERVER", p.url)
}

// stopServer is "shutdown", which requires a clean exit and prints what the server printed, or
// "shutdown -kill".
func stopServer(ts *testscript.TestScript, _ bool, args []string) {
	current := ts.Value(serverKey{}).(*scriptServer)
	if len(args) > 0 {
		_ = current.stop(os.Kill)
		return
	}
	ts.Check(current.stop(os.Interrupt))
	fmt.Fprint(ts.Stdout(), current.stdout.String())
}

// startStranger is "stranger": it puts another program on the stopped server's address, one that
// answers with the credentials it was sent.
func startStranger(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := listen(strings.TrimPrefix(ts.Getenv("ONTIC_SERVER"), "http://"))
	ts.Check(err)
	stranger := &httptest.Server{Listener: listener, Config: &http.Server{ReadHeaderTimeout: time.Minute}}
	stranger.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "sent [%s]\n", r.Header.Get("Authorization"))
	})
	stranger.Start()
	ts.Defer(stranger.Close)
}

// capture is "capture NAME [REGEXP]": it sets a variable to the last output, or to a group in it.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(value)
		if match == nil {
			ts.Fatalf("no match for %s", args[1])
		}
		value = match[1]
	}
	ts.Setenv(args[0], value)
}

// hasMode is "mode FILE PERMISSIONS".
func hasMode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[1] {
		ts.Fatalf("mode %s, want %s", got, args[1])
	}
}

// compressFile is "gzip FILE", which adds FILE.gz.
func compressFile(ts *testscript.TestScript, _ bool, args []string) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := io.WriteString(w, ts.ReadFile(args[0]))
	ts.Check(errors.Join(err, w.Close(), os.WriteFile(ts.MkAbs(args[0]+".gz"), compressed.Bytes(), 0o600)))
}
