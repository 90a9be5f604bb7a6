package actions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/retryafter"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/ontology/contracts"
)

const maxAnswerBytes = 1 << 20

// A serviceClient sends requests to the address of one service, with its credentials. It uses transports and not an
// [http.Client], so no redirect is followed and no error quotes a URL, whose query may hold a key.
type serviceClient struct {
	base        string // without a slash at its end
	credentials *credentials
	// pooled keeps its connections. A request that must not be repeated takes a new one from unpooled: if the service
	// has just closed an idle connection, nothing tells whether the request arrived, and net/http may send it again.
	pooled, unpooled *http.Transport
}

func newServiceClient(service HTTPService) (_ *serviceClient, err error) {
	base := weburl.Parse(service.URL)
	if base == nil {
		return nil, fault.New(fault.InvalidArguments, "a service's url must be http or https, without a password or a query: give secrets through tokenEnv, apiKey or oauth")
	}
	c := &serviceClient{
		base:     strings.TrimRight(base.String(), "/"),
		pooled:   &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxCalls, IdleConnTimeout: 30 * time.Second},
		unpooled: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	}
	if c.credentials, err = newCredentials(service, c.unpooled); err != nil {
		return nil, fault.New(fault.InvalidArguments, "%w", err)
	}
	return c, nil
}

// An answer is what a mapping has made of a response.
type answer struct {
	contracts.Reading
	code       int
	retryAfter time.Duration
}

// exchange sends a request and reads its answer. Neither that nor an error holds a secret.
func (c *serviceClient) exchange(ctx context.Context, request *contracts.HTTPRequest, repeatable bool) (*answer, error) {
	transport := c.unpooled
	if repeatable {
		transport = c.pooled
	}
	response, token, err := c.send(ctx, request, transport)
	if err == nil && response.StatusCode == http.StatusUnauthorized && c.credentials.discard(token) {
		response.Body.Close()
		response, token, err = c.send(ctx, request, transport)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readAnswer(request, response, c.credentials.redactor(token)), nil
}

// send also returns the bearer token that it used.
func (c *serviceClient) send(ctx context.Context, r *contracts.HTTPRequest, transport *http.Transport) (_ *http.Response, token string, err error) {
	if token, err = c.credentials.bearer(ctx); err != nil {
		return nil, "", fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, r.Method, c.base+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, "", fmt.Errorf("%w: its URL is not valid", ErrNotSent)
	}
	// With GetBody, net/http would itself repeat a request that has an Idempotency-Key, before any lookup.
	request.GetBody = nil
	request.Header, request.URL.RawQuery = r.Header.Clone(), r.Query.Encode()
	c.credentials.authorize(request, token)
	response, err := transport.RoundTrip(request)
	if err == nil {
		return response, token, nil
	}
	err = errors.New(c.credentials.redactor(token).Replace(err.Error())) // It may quote a malformed response.
	if !connected.Load() {
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return nil, "", err
}

// readAnswer removes the secrets before a mapping sees the response, since a service may quote what it was sent.
func readAnswer(request *contracts.HTTPRequest, response *http.Response, secrets redactor) *answer {
	seen := contracts.HTTPResponse{Code: response.StatusCode, Header: secrets.header(response.Header)}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	isWhole := err == nil && len(text) <= maxAnswerBytes
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); isWhole && len(text) > 0 {
		seen.Body, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	seen.Body, seen.Unreadable = secrets.json(seen.Body), !isWhole || err != nil
	a := &answer{Reading: request.Read(seen), code: response.StatusCode}
	if a.Message == "" && isWhole && seen.Unreadable && strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		a.Message = secrets.Replace(string(text))
	}
	a.retryAfter, _ = retryafter.Of(response.Header)
	return a
}
