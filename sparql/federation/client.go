// Package federation is the HTTP client of SERVICE and LOAD. It reaches only the hosts that it is
// given, uses no proxy, and sends no credentials.
package federation

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
)

// The limits that apply unless Config gives others.
const (
	DefaultTimeout          = 30 * time.Second
	DefaultMaxResponseBytes = 64 << 20
)

const (
	maxRedirects = 5
	product      = "Ontic"
)

// Config is what the operator allows.
type Config struct {
	// AllowedHosts are names or addresses, each with an optional port. Without one, only the
	// scheme's usual port is allowed.
	AllowedHosts []string
	// Timeout bounds one request, with any pause that the host asks for, to the end of its response.
	Timeout time.Duration
	// MaxResponseBytes bounds one response, after decompression.
	MaxResponseBytes int64
	// Contact is an e-mail address or a URL at which an endpoint's keepers can reach the operator. It goes in the
	// User-Agent, and some endpoints refuse a client without one.
	Contact string
}

// A Client is a sparql.Services and a sparql.Loader. It is safe for concurrent use.
type Client struct {
	http      http.Client
	allowed   allowList
	timeout   time.Duration
	maxBytes  int64
	userAgent string
}

// NewClient returns a client, or an error for a malformed host.
func NewClient(config Config) (*Client, error) {
	allowed, err := parseAllowList(config.AllowedHosts)
	if err != nil {
		return nil, err
	}
	if config.Timeout < 0 || config.MaxResponseBytes < 0 {
		return nil, fault.New(fault.InvalidArguments, "the limits on remote requests cannot be negative")
	}
	if strings.ContainsFunc(config.Contact, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`()\`, r) }) {
		return nil, fault.New(fault.InvalidArguments, "the contact %q must be an e-mail address or a URL, in ASCII and without brackets", config.Contact)
	}
	c := &Client{
		userAgent: product,
		allowed:   allowed,
		timeout:   cmp.Or(config.Timeout, DefaultTimeout),
		maxBytes:  cmp.Or(config.MaxResponseBytes, DefaultMaxResponseBytes),
	}
	if config.Contact != "" {
		c.userAgent += " (" + config.Contact + ")"
	}
	// Unlike http.DefaultTransport, this one takes no proxy from the environment.
	transport := &http.Transport{ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20}
	c.http.Transport = &pacedTransport{next: transport, until: map[string]time.Time{}}
	c.http.CheckRedirect = func(next *http.Request, previous []*http.Request) error {
		if len(previous) > maxRedirects {
			return fault.New(fault.InvalidArguments, "%s redirects more than %d times", previous[0].URL, maxRedirects)
		}
		next.Header.Del("Referer")
		return c.allowed.check(next.URL)
	}
	return c, nil
}

// A request is a GET, or a POST of a form.
type request struct {
	target *url.URL
	accept string
	form   string
	query  string // empty for LOAD
}

// exchange makes a request and gives a successful response to read, within the limits.
func (c *Client) exchange(ctx context.Context, r request, read func(*http.Response, io.Reader) error) error {
	schedule.Pause(ctx)
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.send(limited, r)
	if err == nil {
		defer response.Body.Close()
		err = c.receive(r, response, read)
	}
	name := r.target.Scheme + "://" + r.target.Host + r.target.EscapedPath()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if limited.Err() != nil {
		return fault.New(fault.Timeout, "%s did not answer within %v", name, c.timeout)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // it repeats the URL, query and all
	}
	code := fault.Unavailable
	if known, ok := errors.AsType[*fault.Error](err); ok {
		code = known.Code
	}
	return fault.New(code, "%s: %w", name, err)
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if err := c.allowed.check(r.target); err != nil {
		return nil, err
	}
	method := http.MethodGet
	if r.form != "" {
		method = http.MethodPost
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, r.target.String(), strings.NewReader(r.form))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", r.accept)
	outgoing.Header.Set("User-Agent", c.userAgent)
	if r.form != "" {
		outgoing.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return c.http.Do(outgoing)
}

// quotedBytes is how much of an error response is passed on.
const quotedBytes = 200

func (c *Client) receive(r request, response *http.Response, read func(*http.Response, io.Reader) error) error {
	if err := c.checkResponse(r, response); err != nil {
		return err
	}
	body := &boundedReader{source: response.Body, left: c.maxBytes}
	err := read(response, body)
	if body.left < 0 {
		return fault.New(fault.LimitExceeded, "the answer is longer than %d bytes", c.maxBytes)
	}
	// Several formats would read no bytes as no data, which a server that has failed did not mean.
	if body.left == c.maxBytes && body.ended {
		return fault.New(fault.InvalidArguments, "the answer is empty")
	}
	return cmp.Or(body.err, err)
}

// checkResponse refuses a response whose status or headers show that it is not the whole answer.
func (c *Client) checkResponse(r request, response *http.Response) error {
	status, header := response.StatusCode, response.Header
	switch {
	case status == http.StatusUnauthorized:
		return fault.New(fault.InvalidArguments, "the answer was status 401: SERVICE and LOAD send no credentials, so it must allow anonymous reading")
	case status == http.StatusForbidden && c.userAgent == product:
		reason, _ := io.ReadAll(io.LimitReader(response.Body, quotedBytes))
		return fault.New(fault.InvalidArguments, "the answer was status 403, %q; some endpoints want a contact, "+
			"which a server takes as federation.contact and a query over files as --contact", reason)
	case status != http.StatusOK && status != http.StatusPartialContent:
		code := fault.InvalidArguments
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			code = fault.Unavailable
		}
		reason, _ := io.ReadAll(io.LimitReader(response.Body, quotedBytes))
		return fault.New(code, "the answer was status %d, %q", status, reason)
	// Virtuoso marks in these headers, and nowhere else, an answer that it has cut short.
	case status == http.StatusPartialContent || reachedRowCap(header, r.query) || header.Get("X-SQL-State") != "":
		return fault.New(fault.LimitExceeded, "the endpoint gave only part of its answer")
	}
	// A sign-in or error page can come under a document's name, and XHTML can parse as RDF/XML.
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if mediaType == "text/html" || mediaType == "application/xhtml+xml" {
		return fault.New(fault.InvalidArguments, "the answer is a web page, of type %q", mediaType)
	}
	return nil
}

// A boundedReader fails past a length. It remembers why reading failed, which a parser would
// report as bad syntax.
type boundedReader struct {
	source io.Reader
	left   int64
	ended  bool
	err    error
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	r.ended = errors.Is(err, io.EOF)
	if err != nil && !r.ended {
		r.err = err
	}
	return n, err
}
