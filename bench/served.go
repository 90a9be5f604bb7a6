package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// The delta's jobs follow this many new parts, which is a little under a checkpoint's worth.
	deltaParts   = 5000
	tricklePause = 200 * time.Millisecond
	// A steady load is some 10,000 triples a second, which brings a checkpoint every few seconds.
	steadyPause = 500 * time.Microsecond
)

// A served is a run's server, with the catalog loaded and its package applied.
type served struct {
	*run
	server *server
	// The callers' URLs are the dataset's. The policy restricts what buyer sees.
	admin, buyer caller
}

func (r *run) timeServer() error {
	server, err := newServer(r.binary, filepath.Join(r.dir, "data"))
	if err != nil {
		return err
	}
	defer server.kill()
	s := &served{run: r, server: server}
	for _, step := range []func() error{server.start, s.load, s.install, s.timeReads, s.timeDelta, s.timeWrites, s.timeRestart} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *served) cli(out io.Writer, args ...string) error {
	return s.command(out, s.server.env(), args...)
}

func (s *served) load() error {
	if err := s.once("server/load", func() error { return s.cli(nil, "load", "--dataset", "bench", s.file) }); err != nil {
		return err
	}
	s.record("server/peak memory of the load", s.server.peakMemory())
	size, err := s.server.graphBytes()
	s.record("server/graph files", fmt.Sprintf("%d B/triple", size/int64(s.data.parts*triplesPerPart)))
	return err
}

func (s *served) install() error {
	err := s.once("server/apply", func() error { return s.cli(nil, "apply", "--dataset", "bench", filepath.Join(s.dir, "catalog")) })
	if err != nil {
		return err
	}
	var token strings.Builder
	err = s.cli(&token, "token", "create", "--actor", "buyer", "--role", "buyer", "--attr", "region="+regionOf(0))
	base := "http://" + s.server.address + "/v1/datasets/bench"
	s.admin, s.buyer = newCaller(base, adminToken), newCaller(base, strings.TrimSpace(token.String()))
	return err
}

func endpointOf(dataset caller) caller {
	dataset.base += "/sparql"
	return dataset
}

func (s *served) timeReads() error {
	idle := newCaller("http://"+s.server.address, "")
	export := func(accept string) func(int) error {
		return func(int) error { return s.admin.get("/data?default", accept) }
	}
	err := s.repeat("server/",
		job{"empty request", func(int) error { return idle.get("/healthz", "") }},
		job{"validate", func(int) error { return s.admin.expect(`"conforms":true`, "/validate", "", "") }},
		job{"export ntriples", export("application/n-triples")},
		job{"export turtle", export("text/turtle")},
		s.commandJob("point query by cli", s.server.env(), "query", "--dataset", "bench", prologue+"SELECT * { id:part-0 ?p ?o }"))
	if err == nil && s.endpoint != "" {
		err = s.repeat("endpoint/", s.queryJobs(newCaller(s.endpoint, ""))...)
	}
	return cmp.Or(err,
		s.repeat("sparql/", s.queryJobs(endpointOf(s.admin))...),
		s.repeat("", s.traversalJobs(s.admin)...),
		s.timeFirstSearch(),
		s.repeat("tools/", s.toolJobs(s.admin)...),
		s.repeat("mcp/", s.mcpJobs(s.admin)...),
		s.repeat("restricted sparql/", s.queryJobs(endpointOf(s.buyer))...),
		s.repeat("restricted tools/", s.toolJobs(s.buyer)...))
}

// timeFirstSearch times the search that builds the text index, so that no other job pays for it.
func (s *served) timeFirstSearch() error {
	const name = "tools/first search by text"
	if !s.wants(name) && !s.wants("tools/search_objects, by text") {
		return nil
	}
	return s.once(name, func() error {
		return s.admin.expect("part-0", "/tools/search_objects", jsonType, `{"object_type":"Part","text":"part-0"}`)
	})
}

// insert adds new parts in one validated update.
func (s *served) insert(parts int) error {
	var update strings.Builder
	update.WriteString(prologue + "INSERT DATA {\n")
	for range parts {
		update.WriteString(s.data.part(s.data.parts + int(s.nextPart.Add(1))))
	}
	return s.admin.do(io.Discard, http.MethodPost, "/sparql", "application/sparql-update", "", update.String()+"}")
}

// timeDelta times the queries while recent writes are still unmerged. An idle server soon writes
// them out, so a trickle of writes goes on.
func (s *served) timeDelta() error {
	var jobs []job
	for _, j := range s.queryJobs(endpointOf(s.admin))[:len(queries())] {
		if s.wants("delta/" + j.name) {
			jobs = append(jobs, j)
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	if err := s.insert(min(deltaParts, s.data.parts)); err != nil {
		return err
	}
	return s.whileWriting(1, tricklePause, func() error { return s.repeat("delta/", jobs...) })
}

// whileWriting runs work while some clients keep adding parts, with a pause after each.
func (s *served) whileWriting(clients int, pause time.Duration, work func() error) error {
	var writers errgroup.Group
	var finished atomic.Bool
	for range clients {
		writers.Go(func() (err error) {
			for ; err == nil && !finished.Load(); time.Sleep(pause) {
				err = s.insert(1)
			}
			return err
		})
	}
	err := work()
	finished.Store(true)
	return cmp.Or(err, writers.Wait())
}

func (s *served) timeWrites() error {
	tail := func(name string) func() error {
		return func() error {
			if !s.wants(name) {
				return nil
			}
			times, err := sample(s.queryJobs(endpointOf(s.admin))[0], 40*s.patience)
			if err == nil {
				s.record(name, formatDuration(times[len(times)*99/100]))
			}
			return err
		}
	}
	return cmp.Or(
		tail("write/point query p99, quiet")(),
		s.whileWriting(1, steadyPause, tail("write/point query p99, under writes")),
		s.rate(job{"write/updates", func(int) error { return s.insert(1) }}),
		s.rate(s.actionJob(s.buyer)))
}

func (s *served) timeRestart() error {
	if !s.wants("server/restart after a crash") {
		return nil
	}
	s.server.kill()
	return s.once("server/restart after a crash", s.server.start)
}
