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

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// schemeHeader tells the answering member how the client reached the first one.
const schemeHeader = "Ontic-Forwarded-Scheme"

// forward passes a request on to another member, with the caller's own credentials.
func forward(c *call, to *service.Member, body *replay) (elsewhere bool, _ error) {
	schedule.Pause(c.ctx())
	var sent atomic.Bool
	interim := newInterimAnswers(c)
	ctx := httptrace.WithClientTrace(c.ctx(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }, Got1xxResponse: wire.OnProgress(interim.report)})
	in := c.Request()
	out := memberRequest(ctx, c, in.Method, &url.URL{Path: in.URL.Path, RawPath: in.URL.RawPath, RawQuery: in.URL.RawQuery}, in.Header.Clone())
	for _, name := range []string{"Connection", "Keep-Alive", "Proxy-Connection", "Te", "Transfer-Encoding", "Upgrade", "Expect"} {
		delete(out.Header, name)
	}
	out.ContentLength = in.ContentLength
	if in.ContentLength != 0 {
		out.Body = body.begin(c.server.limits.ClientTimeout)
	}
	response, err := to.Forward(out)
	interim.end()
	switch {
	case err != nil && sent.Load() && !c.op.Safe:
		return false, fault.New(fault.Timeout, "member %s took the request and did not answer, so it may or may not have been committed; check before repeating it", to.Name)
	case err != nil && c.ctx().Err() != nil:
		return false, c.ctx().Err()
	case err != nil:
		return true, fault.New(fault.Unavailable, "member %s cannot be reached", to.Name)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusMisdirectedRequest {
		return true, fault.New(fault.Unavailable, "the request changed nothing: %w", service.ErrElsewhere)
	}
	c.server.metrics.forwarded.Inc()
	return false, relay(c, response)
}

func memberRequest(ctx context.Context, c *call, method string, target *url.URL, header http.Header) *http.Request {
	header.Set(schemeHeader, c.scheme())
	header.Set(wire.RequestIDHeader, requestID(c))
	return (&http.Request{Method: method, URL: target, Host: c.Request().Host, Header: header}).WithContext(ctx)
}

func (c *call) scheme() string {
	if c.Request().TLS != nil || c.op.Forwarded && c.Request().Header.Get(schemeHeader) == "https" {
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
		defer context.AfterFunc(c.server.node.Stopping(), func() {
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
