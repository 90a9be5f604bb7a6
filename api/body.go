package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/service"
)

// unscheduledBody is the size up to which parsing a body is too quick to wait for a turn.
const unscheduledBody = 8 << 10

// A body is a request's bytes, bounded in size and in how slowly they may come.
type body struct {
	ctx     context.Context
	source  io.Reader
	control *http.ResponseController
	stall   stallBudget
	limit   service.Size
	read    int64
	// end is io.EOF, or why reading failed. That is the cause of whatever a parser then reports.
	end error
}

func (b *body) Read(p []byte) (int, error) {
	if b.end != nil { // after the end, a new deadline would cancel the request
		return 0, b.end
	}
	start := time.Now()
	b.end = b.control.SetReadDeadline(start.Add(b.stall.left))
	if b.end != nil {
		return 0, b.end
	}
	schedule.Pause(b.ctx)
	n, err := b.source.Read(p)
	b.read += int64(n)
	switch {
	case b.read > int64(b.limit):
		n, b.end = 0, service.TooLarge("the request is larger than the limit of %s", b.limit)
	case err == nil:
		b.stall.record(time.Since(start), n)
	case errors.Is(err, io.EOF):
		b.end = io.EOF
	case isTimeout(err):
		b.end = &statusError{http.StatusRequestTimeout, fault.New(fault.Timeout, "the request's body came too slowly")}
	default:
		b.end = fault.New(fault.InvalidArguments, "the request's body was broken off")
	}
	if b.read > unscheduledBody {
		_ = schedule.Yield(b.ctx) // The work on the body finds out that the request has ended.
	}
	return n, b.end
}

// explain turns an error met while reading or decoding the body into a fault.
func (b *body) explain(err error) error {
	if err == nil {
		return nil
	}
	if b.end != nil && !errors.Is(b.end, io.EOF) {
		return b.end
	}
	if _, ok := errors.AsType[*fault.Error](err); ok {
		return err
	}
	return fault.New(fault.InvalidArguments, "%w", err)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// withBody calls read with the body, less its Content-Encoding. Read's error comes back as it is.
func (c *call) withBody(limit service.Size, read func(io.Reader) error) (err error) {
	defer func() {
		if err != nil && !errors.Is(c.body.end, io.EOF) {
			// To keep the connection, net/http would wait for the rest before it sent the error.
			c.Response().Header().Set("Connection", "close")
		}
	}()
	r := c.Request()
	if r.ContentLength > int64(limit) {
		return service.TooLarge("the request is larger than the limit of %s", limit)
	}
	c.body = body{
		ctx: c.ctx(), source: r.Body, control: http.NewResponseController(c.Response().Writer),
		stall: newStallBudget(c.server.limits.ClientTimeout), limit: limit,
	}
	if r.ContentLength == 0 {
		c.body.end = io.EOF
	}
	var name string
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
		return read(&c.body)
	case "gzip":
		name = "body.gz"
	case "zstd":
		name = "body.zst"
	default:
		return badRequest(http.StatusUnsupportedMediaType, "the Content-Encoding may be gzip or zstd, not %q", coding)
	}
	return newExpansion(c).decompress(name, &c.body, read)
}

// hold charges what is read from content.
func (c *call) hold(content io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		if refusal := c.caller.Hold(n); refusal != nil {
			return 0, refusal
		}
		return n, err
	})
}

// bytes returns a body that is small enough to hold.
func (c *call) bytes() ([]byte, error) {
	var held bytes.Buffer
	held.Grow(int(min(c.Request().ContentLength, service.SmallBody)) + bytes.MinRead)
	err := c.withBody(c.server.limits.RequestSize, func(content io.Reader) error {
		_, err := held.ReadFrom(c.hold(content))
		return c.body.explain(err)
	})
	return held.Bytes(), err
}

// mediaTypeOf returns a Content-Type without its parameters. All text here is UTF-8, except that an
// XML document names its own encoding.
func mediaTypeOf(contentType string) (string, error) {
	mediaType, parameters, _ := strings.Cut(contentType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	if parameters == "" || strings.HasSuffix(mediaType, "xml") {
		return mediaType, nil
	}
	_, values, _ := mime.ParseMediaType(contentType) // malformed parameters name no charset
	switch strings.ToLower(values["charset"]) {
	case "", "utf-8", "utf8", "us-ascii":
		return mediaType, nil
	default:
		return "", badRequest(http.StatusUnsupportedMediaType, "the charset must be UTF-8, not %q", values["charset"])
	}
}
