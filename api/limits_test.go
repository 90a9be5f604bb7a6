package api_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// Over a thousand triples, the first has a trillion rows and the second finds none of them.
const (
	endlessRows   = "SELECT * { ?a ?p ?b . ?c ?q ?d . ?e ?r ?f . ?g ?s ?h }"
	endlessSearch = "SELECT * { ?a ?p ?b . ?c ?q ?d . ?e ?r ?f . ?g ?s ?h FILTER (?b + ?d + ?f + ?h < 0) }"
)

func startLimited(t *testing.T, limits service.Limits) *server {
	s := start(t, service.Config{Limits: limits})
	s.expect(http.StatusOK, turtle("POST", "/data?default", numbers(1000)))
	return s
}

// eventually waits for a state that the server reaches by itself.
func (s *server) eventually(status int, r request) response {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if answer := s.do(r); answer.StatusCode == status {
			return answer
		}
	}
	return s.expect(status, r)
}

// dial sends the start of a request by hand.
func (s *server) dial(format string, args ...any) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(s.t)
	s.t.Cleanup(func() { _ = conn.Close() })
	check(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	must(fmt.Fprintf(conn, format, args...))(s.t)
	return conn
}

func (s *server) dialUpload(length int) net.Conn {
	return s.dial("POST %s/data?default HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Type: text/turtle\r\n"+
		"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", d, s.admin, length)
}

func statusFrom(t *testing.T, r *bufio.Reader) int {
	t.Helper()
	answer, err := http.ReadResponse(r, nil)
	check(t, err)
	check(t, answer.Body.Close())
	return answer.StatusCode
}

func TestTimeAndMemoryLimits(t *testing.T) {
	s := startLimited(t, service.Limits{QueryMemory: 1 << 20, QuerySpill: 1 << 20})
	s.fails(http.StatusGatewayTimeout, fault.Timeout, query(endlessSearch).with("timeout=50ms"))
	s.fails(http.StatusUnprocessableEntity, fault.LimitExceeded, query(endlessRows+" ORDER BY ?b"))

	short := startLimited(t, service.Limits{QueryTimeout: 50 * time.Millisecond})
	short.fails(http.StatusGatewayTimeout, fault.Timeout, query(endlessSearch).with("timeout=1h"))
}

func TestAnAnswerThatHasBegunIsBrokenOff(t *testing.T) {
	s := startLimited(t, service.Limits{QueryMemory: 8 << 20, QuerySpill: 1 << 20})
	growing := query(strings.Replace(endlessRows, "*", "DISTINCT ?a ?c ?e ?g", 1))
	for _, encoding := range []string{"identity", "gzip"} {
		answer := s.open(growing.header("Accept-Encoding", encoding))
		equal(t, "status", answer.StatusCode, http.StatusOK)
		if _, err := io.Copy(io.Discard, answer.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: the answer ended with %v", encoding, err)
		}
	}
	old := s.dial("GET %s HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", growing.path, s.admin)
	if _, err := io.Copy(io.Discard, old); err == nil {
		t.Error("over HTTP/1.0 the answer ended as a whole one does")
	}
}

func TestQueriesAreBoundedAndStopWhenTheClientLeaves(t *testing.T) {
	s := startLimited(t, service.Limits{ConcurrentQueries: 1, QueryTimeout: time.Hour})
	ctx, leave := context.WithCancel(t.Context())
	go func(r *http.Request) {
		for ctx.Err() == nil { // until it gets the slot
			if answer, err := s.http.Do(r); err == nil {
				_ = answer.Body.Close()
			}
		}
	}(s.build(ctx, query(endlessSearch)))
	busy := s.eventually(http.StatusServiceUnavailable, query("ASK {}"))
	equal(t, "Retry-After", busy.Header.Get("Retry-After"), "1")
	equal(t, "retryable", decode[fault.Error](t, busy.body).Retryable, true)
	s.commit("INSERT DATA { <urn:s> <urn:p> 1 }")
	leave()
	s.eventually(http.StatusOK, query("ASK {}"))
}

func TestSlowClientsAreDropped(t *testing.T) {
	s := startLimited(t, service.Limits{ClientTimeout: 500 * time.Millisecond, ConcurrentQueries: 1, QueryTimeout: time.Hour})
	headless := s.dial("GET /healthz HTTP/1.1\r\n")
	refused := s.dial("POST %s/load HTTP/1.1\r\nHost: h\r\nContent-Length: 100\r\n\r\n", d)

	trickle := s.dialUpload(1 << 20)
	answers := bufio.NewReader(trickle)
	equal(t, "status", statusFrom(t, answers), http.StatusContinue)
	go func() {
		for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
			_, err = io.WriteString(trickle, "[] a [] .\n")
		}
	}()
	equal(t, "status of a trickle", statusFrom(t, answers), http.StatusRequestTimeout)
	equal(t, "size", s.size(), 1000)

	must(io.ReadAll(headless))(t)
	must(io.ReadAll(refused))(t)

	equal(t, "status of the unread answer", s.open(query(endlessRows)).StatusCode, http.StatusOK)
	s.eventually(http.StatusOK, query("ASK {}"))
}

func TestAQueryOutlastsTheClientTimeout(t *testing.T) {
	s := startLimited(t, service.Limits{ClientTimeout: 500 * time.Millisecond})
	r := request{method: "POST", path: d + "/sparql?timeout=1s", contentType: wire.QueryType, body: endlessSearch}
	contains(t, s.fails(http.StatusGatewayTimeout, fault.Timeout, r).Message, "time limit")
}

func TestSizeLimits(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{RequestSize: 1 << 10, UploadSize: 4 << 10}})
	padding := strings.Repeat(" ", 8<<10)
	for _, r := range []request{update(padding), turtle("POST", "/validate", padding), turtle("POST", "/load", numbers(1)+padding)} {
		s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, r)
		r.body = compress(t, r.body)
		s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, r.header("Content-Encoding", "gzip"))
	}
	chunked := s.dial("POST %s/load HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Type: text/turtle\r\n"+
		"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", d, s.admin, len(padding), padding)
	equal(t, "status without a length", statusFrom(t, bufio.NewReader(chunked)), http.StatusRequestEntityTooLarge)
	equal(t, "size", s.size(), 0)
}

func TestLargeRequestsShareAQuota(t *testing.T) {
	const size, requests = 1 << 20, 12
	s := start(t, service.Config{Limits: service.Limits{RequestSize: size}})
	padding := strings.Repeat(" ", size-1)
	// Each lacks its last byte, so it stays in memory unless it is refused.
	answers := make(chan string, requests)
	var unfinished []net.Conn
	for range requests {
		conn := s.dial("POST %s/sparql HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
			d, s.admin, wire.UpdateType, size)
		unfinished = append(unfinished, conn)
		go func() {
			_, _ = io.WriteString(conn, padding) // the server may close first
			status, _ := bufio.NewReader(conn).ReadString('\n')
			answers <- status
		}()
	}
	contains(t, <-answers, " 503 ")
	s.commit("CLEAR ALL")
	for _, conn := range unfinished {
		check(t, conn.Close())
	}
	for range requests {
		s.eventually(http.StatusOK, update(padding))
	}
	longTerms := "@prefix : <urn:" + strings.Repeat("x", 10_000) + "> . :s :p " + strings.Repeat(":o, ", 1000) + ":o ."
	s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, turtle("POST", "/validate", longTerms))
}

func TestARefusalDoesNotWaitForTheRestOfTheBody(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{ClientTimeout: time.Hour, RequestSize: 10}})
	conn := s.dial("POST %s/sparql HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\nContent-Length: 100\r\n\r\n", d, s.admin, wire.QueryType)
	equal(t, "status", statusFrom(t, bufio.NewReader(conn)), http.StatusRequestEntityTooLarge)
}

func TestExtremeExpansionIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("decompresses 256 MiB")
	}
	frame := must(zstd.NewWriter(nil))(t).EncodeAll([]byte("#"+strings.Repeat("x", 1<<20)+"\n"), nil)
	s := start(t, service.Config{})
	bomb := turtle("POST", "/load", strings.Repeat(string(frame), 1000)).header("Content-Encoding", "zstd")
	contains(t, s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, bomb).Message, "times its size")
}

func TestShutdownFinishesWritesAndEndsFeeds(t *testing.T) {
	s := start(t, service.Config{})
	feed := s.open(request{path: d + "/changes"}.header("Accept", "text/event-stream"))
	upload := s.dialUpload(len(numbers(3)))
	answers := bufio.NewReader(upload)
	equal(t, "status", statusFrom(t, answers), http.StatusContinue)
	go s.stop()
	must(io.ReadAll(feed.Body))(t)
	must(io.WriteString(upload, numbers(3)))(t)
	equal(t, "status", statusFrom(t, answers), http.StatusOK)
}

func TestWaitingConnectionsMakeWayAndWorkingOnesDoNot(t *testing.T) {
	s := serve(t, service.Config{Limits: service.Limits{Connections: 2, ClientTimeout: time.Hour}})
	must(s.catalog.Create(t.Context(), "d", dataset.Options{}))(t)
	upload := s.dialUpload(len(numbers(3)))
	answers := bufio.NewReader(upload)
	equal(t, "status", statusFrom(t, answers), http.StatusContinue)
	var waiting []net.Conn
	for range 20 {
		waiting = append(waiting, s.dial("GET /healthz HTTP/1.1\r\n"))
	}
	equal(t, "status of a newcomer", statusFrom(t, bufio.NewReader(s.dial("GET /healthz HTTP/1.0\r\n\r\n"))), http.StatusOK)
	for _, conn := range waiting {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a waiting connection was kept")
		}
	}
	must(io.WriteString(upload, numbers(3)))(t)
	equal(t, "status", statusFrom(t, answers), http.StatusOK)
}

func TestLongURLsGiveTheirMemoryBack(t *testing.T) {
	unlimited := debug.SetMemoryLimit(512 << 20) // which leaves headers room for two of the longest
	s := start(t, service.Config{})
	debug.SetMemoryLimit(unlimited)
	long := query("ASK {}" + strings.Repeat(" ", 900<<10))
	for range 5 {
		s.expect(http.StatusOK, long)
	}
	ended := make(chan struct{}, 3)
	for range cap(ended) {
		conn := s.dial("GET ")
		go func() {
			_, _ = io.WriteString(conn, long.path) // the server may close first
			_, _ = io.ReadAll(conn)                // a reset ends it too
			ended <- struct{}{}
		}()
	}
	select {
	case <-ended:
	case <-time.After(20 * time.Second): // less than the client's timeout
		t.Error("three unfinished headers were held")
	}
	s.expect(http.StatusOK, query("ASK {}"))
}

func TestABurstOfShortQueriesWaitsItsTurn(t *testing.T) {
	s := startLimited(t, service.Limits{ConcurrentQueries: 1})
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() {
			equal(t, "status", s.do(query("SELECT (SUM(?o) AS ?n) { ?s ?p ?o }")).StatusCode, http.StatusOK)
		})
	}
	clients.Wait()
}
