package main

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/examples/commerce/carrier"
)

const (
	// The delta's jobs follow this many new parts, which is a little under a checkpoint's worth.
	deltaParts   = 5000
	tricklePause = 200 * time.Millisecond
	// A steady load is some 10,000 triples a second, which brings a checkpoint every few seconds.
	steadyPause = 500 * time.Microsecond
)

// A serverBenchmark times the jobs that need one server, with the catalog loaded and its package
// applied.
type serverBenchmark struct {
	*benchmark
	server *server
	// site is the enclave's one member.
	site    *server
	carrier *carrier.Carrier
	// The callers' URLs are the dataset's. The policy restricts what buyer sees.
	admin, buyer caller
}

func (r *benchmark) timeServer() error {
	s := &serverBenchmark{benchmark: r, carrier: carrier.New()}
	if err := s.configure(); err != nil {
		return err
	}
	defer s.server.kill()
	return inOrder(s.server.start, s.load, s.install, s.timeReads, s.timeVectors, s.timeDelta, s.timeHistory, s.timeWrites,
		s.timeActions, s.timeAudit, s.timeEnclave, s.timeConsole, s.timeOntology, s.timeBackup, s.timeRestart)
}

// configure writes the server's settings, and starts the outside services that they name.
func (s *serverBenchmark) configure() (err error) {
	s.carrier.HandleFunc("POST /embeddings", s.embed)
	outside := httptest.NewServer(s.carrier)
	s.atEnd(outside.Close)
	path := s.path("settings.yaml")
	settings := fmt.Appendf(nil, "services: {carrier: {url: %q}}\nembeddings: {url: %[1]q, model: bench}\n", outside.URL)
	if err := os.WriteFile(path, settings, 0o600); err != nil {
		return err
	}
	if s.server, err = s.newServer("core", "--config", path); err != nil {
		return err
	}
	return s.initEnclave(path)
}

func (s *serverBenchmark) load() error {
	if err := s.once("server/load", s.server.loadCatalog); err != nil {
		return err
	}
	s.record("server/peak memory of the load", s.server.peakMemory())
	size, err := s.server.graphBytes()
	s.record("server/graph files", fmt.Sprintf("%d B/triple", size/int64(s.data.triples())))
	return err
}

func (s *serverBenchmark) install() (err error) {
	if err := s.once("server/apply", s.server.applyPackage); err != nil {
		return err
	}
	s.admin = s.server.dataset(datasetName)
	s.buyer, err = s.server.actor("buyer")
	return err
}

func endpointOf(dataset caller) caller { return dataset.under("/sparql") }

func (s *serverBenchmark) timeReads() error {
	idle := newCaller("http://"+s.server.address, "")
	export := func(accept string) func(int) error {
		return func(int) error { return s.admin.get("/data?default", accept) }
	}
	err := s.repeat("server/",
		job{"empty request", func(int) error { return idle.get("/healthz", "") }},
		job{"validate", func(int) error { return s.admin.expect(`"conforms":true`, "/validate", "", "") }},
		job{"export ntriples", export("application/n-triples")},
		job{"export turtle", export("text/turtle")},
		job{"point query by cli", func(int) error {
			return s.server.cli("supplier-", "query", "--dataset", datasetName, prologue+"SELECT * { id:part-0 ?p ?o }")
		}})
	if err == nil && s.endpoint != "" {
		err = s.repeat("endpoint/", s.queryJobs(newCaller(s.endpoint, ""))...)
	}
	return cmp.Or(err,
		s.repeat("sparql/", s.queryJobs(endpointOf(s.admin))...),
		s.repeat("", s.traversalJobs(s.admin)...),
		s.timeText(),
		s.repeat("tools/", s.toolJobs(s.admin)...),
		s.repeat("mcp/", s.mcpJobs(s.admin)...),
		s.repeat("restricted sparql/", s.queryJobs(endpointOf(s.buyer))...),
		s.repeat("restricted tools/", s.toolJobs(s.buyer)...))
}

// insert adds new parts in one validated update.
func (r *benchmark) insert(dataset caller, parts int) error {
	var update strings.Builder
	update.WriteString(prologue + "INSERT DATA {\n")
	for range parts {
		update.WriteString(r.data.part(r.data.parts + int(r.nextPart.Add(1))))
	}
	return dataset.expect(fmt.Sprintf(`"added":%d`, parts*triplesPerPart), "/sparql", "application/sparql-update", update.String()+"}")
}

func (r *benchmark) insertJob(name string, dataset caller) job {
	return job{name, func(int) error { return r.insert(dataset, 1) }}
}

// timeDelta times the queries while recent writes are still unmerged. An idle server soon writes
// them out, so a trickle of writes goes on.
func (s *serverBenchmark) timeDelta() error {
	var jobs []job
	for _, j := range s.queryJobs(endpointOf(s.admin))[:len(queries())] {
		if s.wants("delta/" + j.name) {
			jobs = append(jobs, j)
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	if err := s.insert(s.admin, min(deltaParts, s.data.parts)); err != nil {
		return err
	}
	return s.whileWriting(1, tricklePause, func() error { return s.repeat("delta/", jobs...) })
}

// whileWriting runs work while some clients keep adding parts, with a pause after each.
func (s *serverBenchmark) whileWriting(clients int, pause time.Duration, work func() error) error {
	var writers errgroup.Group
	var finished atomic.Bool
	for range clients {
		writers.Go(func() (err error) {
			for ; err == nil && !finished.Load(); time.Sleep(pause) {
				err = s.insert(s.admin, 1)
			}
			return err
		})
	}
	err := work()
	finished.Store(true)
	return cmp.Or(err, writers.Wait())
}

func (s *serverBenchmark) timeWrites() error {
	tail := func(name string, duration time.Duration) func() error {
		return func() error {
			if !s.wants(name) {
				return nil
			}
			times, err := sample(s.queryJobs(endpointOf(s.admin))[0], duration)
			if err == nil {
				s.record(name, formatDuration(times[len(times)*99/100]))
			}
			return err
		}
	}
	return cmp.Or(
		tail("write/point query p99, quiet", 5*s.duration)(),
		s.whileWriting(1, steadyPause, tail("write/point query p99, under writes", 30*s.duration)),
		s.rate(s.insertJob("write/updates", s.admin)),
		s.rate(s.actionJob("write/actions", s.buyer, restock())))
}
