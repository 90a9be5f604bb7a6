package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/sparql/results"
)

const (
	// schemeHeader tells the answering member how the client reached the first one.
	schemeHeader = "Ontic-Forwarded-Scheme"
	// replayBytes is how much of a body is kept, so that it can be sent to another member.
	replayBytes = 4 << 20
)

// forward passes a request on over the members' TLS. It carries the caller's own credential, which
// the other member checks again: no member speaks for an actor.
func (s *Server) forward(c *call, to peer.Peer, body *replay) (elsewhere bool, _ error) {
	var sent atomic.Bool
	ctx := httptrace.WithClientTrace(c.ctx(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	in := c.Request()
	out := c.memberRequest(ctx, in.Method, &url.URL{Path: in.URL.Path, RawPath: in.URL.RawPath, RawQuery: in.URL.RawQuery}, in.Header.Clone())
	for _, name := range []string{"Connection", "Keep-Alive", "Proxy-Connection", "Te", "Transfer-Encoding", "Upgrade", "Expect"} {
		delete(out.Header, name)
	}
	if out.ContentLength = in.ContentLength; in.ContentLength != 0 {
		out.Body = body.begin(s.limits.ClientTimeout)
	}
	response, err := s.peers.Forward(to, out)
	switch {
	case err != nil && sent.Load() && !c.safe():
		return false, fault.New(fault.Timeout, "member %s took the request and did not answer, so it may or may not have been committed; check before repeating it", to.Name)
	case err != nil && c.ctx().Err() != nil:
		return false, c.ctx().Err()
	case err != nil:
		return true, fault.New(fault.Unavailable, "member %s cannot be reached", to.Name)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusMisdirectedRequest {
		return true, fault.New(fault.Unavailable, "the request changed nothing: %w", dataset.ErrElsewhere)
	}
	s.metrics.forwarded.Inc()
	return false, relay(c, response)
}

func (c *call) memberRequest(ctx context.Context, method string, target *url.URL, header http.Header) *http.Request {
	header.Set(schemeHeader, c.scheme())
	header.Set(RequestIDHeader, requestID(c))
	return (&http.Request{Method: method, URL: target, Host: c.Request().Host, Header: header}).WithContext(ctx)
}

func (c *call) scheme() string {
	if c.Request().TLS != nil || c.forwarded && c.Request().Header.Get(schemeHeader) == "https" {
		return "https"
	}
	return "http"
}

func relay(c *call, response *http.Response) error {
	maps.Copy(c.Response().Header(), response.Header)
	c.Response().WriteHeader(response.StatusCode)
	var out io.Writer = c.Response()
	if response.ContentLength < 0 { // It may be a feed, whose events must not wait.
		c.Response().Flush()
		out = flushingWriter{c}
		defer context.AfterFunc(c.server.stopping, func() {
			if strings.HasPrefix(response.Header.Get("Content-Type"), eventsOffer.mediaType) {
				_ = response.Body.Close() // That ends the copy.
			}
		})()
	}
	_, err := io.Copy(out, response.Body)
	return err
}

type flushingWriter struct{ c *call }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.c.Response().Write(p)
	w.c.Response().Flush()
	return n, err
}

// A replay is a request's body, which can be read again while it is short.
type replay struct {
	source  io.Reader
	control *http.ResponseController

	// mu is needed because a transport may still be reading after its response has come.
	mu      sync.Mutex
	kept    []byte
	lost    bool // more was read than is kept
	ended   bool
	current *pass
}

// A pass is one reading of a replay.
type pass struct {
	*replay
	offset  int
	timeout time.Duration // for each read from the client; zero leaves deadlines to the reader
}

func newReplay(c *call) *replay {
	return &replay{source: c.Request().Body, control: http.NewResponseController(c.Response().Writer)}
}

func (r *replay) begin(timeout time.Duration) io.ReadCloser {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = &pass{replay: r, timeout: timeout}
	return r.current
}

// rewind ends the pass under way, and reports whether there can be another.
func (r *replay) rewind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = nil
	return !r.lost
}

func (r *replay) stop() { r.rewind() }

func (p *pass) Read(into []byte) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.current != p:
		return 0, io.ErrClosedPipe
	case p.ended: // After the end of a body, a deadline would cancel the request.
		err = p.control.SetReadDeadline(time.Time{})
	case p.timeout > 0:
		err = p.control.SetReadDeadline(time.Now().Add(p.timeout))
	}
	if p.offset < len(p.kept) || err != nil {
		n = copy(into, p.kept[p.offset:])
		p.offset += n
		return n, err
	}
	if p.ended {
		return 0, io.EOF
	}
	n, err = p.source.Read(into)
	p.ended = errors.Is(err, io.EOF)
	if p.lost = p.lost || len(p.kept)+n > replayBytes || err != nil && !p.ended; !p.lost {
		p.kept = append(p.kept, into[:n]...)
		p.offset += n
	}
	return n, err
}

func (*pass) Close() error { return nil }

// Select answers a SERVICE: for a dataset that only other members hold, from one of those.
func (l localServices) Select(ctx context.Context, endpoint, query string) (*results.Document, error) {
	s := l.call.server
	name, local := l.datasetAt(endpoint)
	if !local {
		return s.remote.Select(ctx, endpoint, query)
	}
	to, err := s.catalog.Locate(name, dataset.NeedsReplica)
	if to == nil {
		return nil, errors.Join(fault.New(fault.Unavailable, "dataset %q is moving between members", name), err)
	}
	header := http.Header{"Content-Type": {QueryType}, "Accept": {results.JSON.MediaType()}}
	if l.call.token != nil {
		header.Set("Authorization", "Bearer "+l.call.secret())
	}
	request := l.call.memberRequest(ctx, http.MethodPost, &url.URL{Path: datasetsPath + "/" + name + "/sparql"}, header)
	request.Body, request.ContentLength = io.NopCloser(strings.NewReader(query)), int64(len(query))
	response, err := s.peers.Forward(*to, request)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "member %s, which holds dataset %q, cannot be reached", to.Name, name)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failure := fault.New(fault.Unavailable, "dataset %q is moving between members", name)
		_ = json.NewDecoder(response.Body).Decode(failure) // A misdirected request has no body.
		return nil, failure
	}
	limited := &io.LimitedReader{R: response.Body, N: int64(s.limits.QueryMemory)}
	answer, err := results.Read(limited, results.JSON)
	if limited.N == 0 {
		return nil, fault.New(fault.LimitExceeded, "the answer from dataset %q is larger than %s", name, s.limits.QueryMemory)
	} else if err != nil {
		return nil, fault.New(fault.Unavailable, "member %s broke off its answer from dataset %q", to.Name, name)
	}
	return answer, nil
}
