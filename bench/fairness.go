package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/wire"
)

// slowRequest is a request that takes long, or for ever, on a large catalog.
type slowRequest struct{ name, path, contentType, body string }

const endlessQuery = `SELECT (COUNT(*) AS ?n) { ?a :stock ?x . ?b :stock ?y . ?c :stock ?z . ?d :stock ?w FILTER(?x + ?y + ?z + ?w < 0) }`

func slowRequests() []slowRequest {
	const fits = `.both("<https://example.org/catalog/ns#fits>")`
	const aggregate = `{"object_type":"Part","group_by":["name"],"aggregates":["sum(stock)"]}`
	return []slowRequest{
		{"queries", "/sparql", wire.QueryType, prologue + endlessQuery},
		{"traversals", "/gizmo", "text/plain", "g.V()" + strings.Repeat(fits, 12) + ".count()"},
		{"aggregates over MCP", "/mcp", jsonType, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"aggregate_objects","arguments":` + aggregate + `}}`},
		{"validations", "/validate", "text/turtle", ""},
		{"exports", "/data", "", ""},
	}
}

// A flood is one actor's clients, each of which sends a slow request again whenever it has its answer.
type flood struct {
	stop     func()
	answered atomic.Int64
}

// startFlood returns once every client has begun to send.
func startFlood(from caller, slow slowRequest, clients int) *flood {
	ctx, cancel := context.WithCancel(context.Background())
	var running, begun sync.WaitGroup
	f := &flood{stop: func() {
		cancel()
		running.Wait()
	}}
	begun.Add(clients)
	for range clients {
		running.Go(func() {
			for begun.Done(); ctx.Err() == nil; {
				if slow.send(ctx, from) {
					f.answered.Add(1)
				} else {
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	begun.Wait()
	return f
}

// send reports whether the request had a whole answer. A flood expects refusals.
func (s slowRequest) send(ctx context.Context, from caller) bool {
	method := http.MethodPost
	if s.contentType == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, from.base+s.path, strings.NewReader(s.body))
	if err != nil {
		return false
	}
	request.Header = http.Header{"Authorization": {"Bearer " + from.token}, "Content-Type": {s.contentType}, "Accept": {"*/*"}}
	response, err := from.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}

// timeFairness floods one node, and then the leader of three, with one user's slow requests.
func (r *benchmark) timeFairness() error {
	alone, err := r.newServer("fair")
	if err != nil {
		return err
	}
	defer alone.kill()
	slow := slowRequests()
	steps := []step{untimed(func() error { return inOrder(alone.start, alone.loadCatalog, alone.applyPackage) })}
	for _, clients := range []int{0, 32, 100} {
		steps = append(steps, r.beside("", &alone, slow[0], clients))
	}
	for _, request := range slow {
		steps = append(steps, r.beside("", &alone, request, 128))
	}
	if err := r.scenario(append(steps, r.shares(alone))...); err != nil {
		return err
	}
	alone.kill()

	c := &cluster{benchmark: r}
	defer c.kill()
	steps = []step{untimed(func() error {
		if err := c.startAs("fair"); err != nil {
			return err
		}
		first := c.members[0]
		return inOrder(first.loadCatalog, first.applyPackage, c.settle, func() error { return first.retry(c.findLeader) })
	})}
	for _, clients := range []int{32, 100, 128} {
		steps = append(steps, r.beside(", three nodes", &c.leader, slow[0], clients))
	}
	return r.scenario(steps...)
}

// startAs starts three members whose names begin with a prefix.
func (c *cluster) startAs(prefix string) error {
	if err := c.initialiseAs(prefix); err != nil {
		return err
	}
	return startAll(c.members...)
}

func (c *cluster) kill() {
	for _, member := range c.members {
		member.kill()
	}
}

// reader returns a caller with a read-only token that sees the whole catalog.
func (s *server) reader(actor string) (caller, error) {
	var token strings.Builder
	err := s.bench.command(&token, s.env(), "token", "create", "--actor", actor, "--role", "admin", "--read-only")
	return newCaller(s.dataset(datasetName).base, strings.TrimSpace(token.String())), err
}

// beside records the 99th percentiles of one actor's point reads and small writes during another's
// flood, and the elections meanwhile. Any of them that fails is an error.
func (r *benchmark) beside(where string, at **server, slow slowRequest, clients int) step {
	name := fmt.Sprintf("isolation/p99 read, write beside %d slow %s%s", clients, slow.name, where)
	return step{name, func() error {
		if !r.wants(name) {
			return nil
		}
		s := *at
		flooder, err := s.reader("flooder")
		if err != nil {
			return err
		}
		before, err := s.metricSum("ontic_raft_leader_changes_total")
		if err != nil {
			return err
		}
		defer startFlood(flooder, slow, clients).stop()
		other := s.dataset(datasetName)
		var p99 [2]string
		var both errgroup.Group
		for i, j := range []job{other.findJob("", "supplier-", 1, pointPath()), r.insertJob("", other)} {
			both.Go(func() (err error) {
				p99[i], err = pacedP99(j, 25*r.duration)
				return err
			})
		}
		if err := both.Wait(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		after, err := s.metricSum("ontic_raft_leader_changes_total")
		r.record(name, fmt.Sprintf("%s, %s, %.0f elections", p99[0], p99[1], after-before))
		return err
	}}
}

// pacedP99 leaves a gap before each repetition, so that it has to wake the server as a user's would.
func pacedP99(j job, duration time.Duration) (string, error) {
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || time.Since(start) < duration; {
		time.Sleep(5 * time.Millisecond)
		took, err := sample(j, 0)
		if err != nil {
			return "", err
		}
		times = append(times, took[0])
	}
	slices.Sort(times)
	return formatDuration(times[len(times)*99/100]), nil
}

// shares records how many equal queries two actors get answered, of whom one sends eight times as many.
func (r *benchmark) shares(s *server) step {
	const name = "isolation/queries answered for 32 clients, and for another actor's 4"
	query := slowRequest{path: "/sparql?query=" + url.QueryEscape(prologue+`SELECT (COUNT(*) AS ?n) { { SELECT ?name { ?part :name ?name } LIMIT 10000 } FILTER(STRLEN(?name) < 0) }`)}
	return step{name, func() error {
		if !r.wants(name) {
			return nil
		}
		var floods []*flood
		for _, clients := range []int{32, 4} {
			from, err := s.reader(fmt.Sprint("with-", clients))
			if err != nil {
				return err
			}
			f := startFlood(from, query, clients)
			defer f.stop()
			floods = append(floods, f)
		}
		time.Sleep(25 * r.duration)
		r.record(name, fmt.Sprintf("%d, %d", floods[0].answered.Load(), floods[1].answered.Load()))
		return nil
	}}
}

// metricSum adds up the series of one of the server's metrics.
func (s *server) metricSum(name string) (sum float64, _ error) {
	root := s.root()
	defer root.client.CloseIdleConnections()
	var text strings.Builder
	if err := root.do(&text, http.MethodGet, "/metrics", "", "", ""); err != nil {
		return 0, err
	}
	for line := range strings.Lines(text.String()) {
		if strings.HasPrefix(line, name) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, nil
}
