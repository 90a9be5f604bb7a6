// Package client is the Go client for Ontic's HTTP API. An error that the server reports is an
// [*Error].
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// Error is a failure with a stable code.
type Error = fault.Error

const (
	jsonType      = "application/json"
	dialTimeout   = 10 * time.Second
	transferBytes = 64 << 10
)

// A Client talks to one server with one token. It is safe for concurrent use.
type Client struct {
	server    string
	token     string
	http      *http.Client
	freshness wire.Freshness
	// dataset is set in the copy that a [Dataset] holds.
	dataset string
	// onCommit, unless nil, is told the commit that each answer reflects.
	onCommit func(id string)
}

// New returns a client for a server given as a URL or as HOST:PORT. The token may be empty.
func New(server, token string, options ...Option) (*Client, error) {
	address, err := ParseServer(server)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute, // the server allows two
		WriteBufferSize:     transferBytes,
		ReadBufferSize:      transferBytes,
		DisableCompression:  weburl.IsLoopback(address),
	}
	for _, option := range options {
		if err := option(transport); err != nil {
			return nil, err
		}
	}
	// A redirect would carry the token to whatever else listens on that host.
	refuse := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{server: address.String(), token: token, http: &http.Client{Transport: transport, CheckRedirect: refuse}}, nil
}

// ParseServer reads a server's address, given as a URL or as HOST:PORT.
func ParseServer(server string) (*url.URL, error) {
	text := server
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address := weburl.Parse(text)
	if address == nil {
		return nil, errors.New("the server must be a URL such as http://127.0.0.1:7470, without a password or parameters")
	}
	address.Path = strings.TrimRight(address.Path, "/")
	return address, nil
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// A request is what one call adds to its route.
type request struct {
	path        []string // the values of the path's parameters after the dataset
	params      params
	accept      string
	contentType string
	body        io.Reader
	header      map[string]string
}

// params are a query string's. Empty and false values are left out.
type params map[string]string

func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func (p params) encode() string {
	values := url.Values{}
	for name, value := range p {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

// do returns a successful response, whose body the caller must close.
func (c *Client) do(ctx context.Context, op routes.Operation, r request) (*http.Response, error) {
	sent, err := http.NewRequestWithContext(ctx, op.Method, c.server+op.Expand(c.dataset, r.path...)+r.params.encode(), r.body)
	if err != nil {
		return nil, err
	}
	set := func(name, value string) {
		if value != "" {
			sent.Header.Set(name, value)
		}
	}
	set("Accept", r.accept)
	set(wire.MinCommitHeader, c.freshness.AtLeast)
	if c.freshness.Local {
		set(wire.ConsistencyHeader, "local")
	}
	set("Content-Type", r.contentType)
	for name, value := range r.header {
		set(name, value)
	}
	if c.token != "" {
		set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(sent)
	if err != nil {
		return nil, c.unanswered(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, c.failureOf(response)
	}
	if id := response.Header.Get(wire.CommitHeader); id != "" && c.onCommit != nil {
		c.onCommit(id)
	}
	response.Body = wholeBody{response.Body}
	return response, nil
}

func (c *Client) unanswered(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fault.New(fault.Unavailable, "no server answers at %s: %w", c.server, failure.Err)
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted, so nothing was sent: %w", c.server, failure.Err)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("no answer came from %s, so the outcome is unknown: %w", c.server, err)
}

func (c *Client) failureOf(response *http.Response) error {
	var failure Error
	if json.NewDecoder(response.Body).Decode(&failure) != nil || failure.Code == "" {
		return fmt.Errorf("%s answered %s, and not as Ontic does", c.server, response.Status)
	}
	return &failure
}

// A wholeBody explains an answer that the server broke off.
type wholeBody struct{ io.ReadCloser }

func (b wholeBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the answer is incomplete: the server broke it off, as it does at its time and memory limits (%w)", err)
	}
	return n, err
}

// stream returns the body of the answer, which the caller must close.
func (c *Client) stream(ctx context.Context, op routes.Operation, r request) (io.ReadCloser, error) {
	response, err := c.do(ctx, op, r)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *Client) run(ctx context.Context, op routes.Operation, r request) error {
	body, err := c.stream(ctx, op, r)
	if err != nil {
		return err
	}
	return body.Close()
}

// fetch decodes the JSON answer to a request.
func fetch[In, Out any](ctx context.Context, c *Client, route routes.Route[In, Out], r request) (answer Out, _ error) {
	r.accept = jsonType
	body, err := c.stream(ctx, route.Operation, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(text, &answer)
	return answer, err
}

// exchange sends a JSON value and decodes the answer.
func exchange[In, Out any](ctx context.Context, c *Client, route routes.Route[In, Out], r request, value In) (answer Out, _ error) {
	text, err := json.Marshal(value)
	if err != nil {
		return answer, err
	}
	r.contentType, r.body = jsonType, bytes.NewReader(text)
	return fetch(ctx, c, route, r)
}

// pointer returns the address of an answer, or nil with an error.
func pointer[T any](answer T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return &answer, nil
}
