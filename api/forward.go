package api

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
)

// schemeHeader tells the answering member how the client reached the first one.
const schemeHeader = "Ontic-Forwarded-Scheme"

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
		return true, fault.New(fault.Unavailable, "the request changed nothing: %w", cluster.ErrElsewhere)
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
