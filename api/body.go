package api

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A body is a request's bytes, bounded in size and in how slowly they may come.
type body struct {
	source   io.Reader
	control  *http.ResponseController
	patience patience
	limit    Size
	read     int64
	// end is io.EOF, or why reading failed. That is the cause of whatever a parser then reports.
	end error
}

func (b *body) Read(p []byte) (int, error) {
	if b.end != nil { // after the end, a new deadline would cancel the request
		return 0, b.end
	}
	start := time.Now()
	if b.end = b.control.SetReadDeadline(start.Add(b.patience.left)); b.end != nil {
		return 0, b.end
	}
	n, err := b.source.Read(p)
	b.read += int64(n)
	switch {
	case b.read > int64(b.limit):
		n, b.end = 0, tooLarge("the request is larger than the limit of %s", b.limit)
	case err == nil:
		b.patience.settle(time.Since(start), n)
	case errors.Is(err, io.EOF):
		b.end = io.EOF
	case isTimeout(err):
		b.end = &statusError{http.StatusRequestTimeout, fault.New(fault.Timeout, "the request's body came too slowly")}
	default:
		b.end = fault.New(fault.InvalidArguments, "the request's body was broken off")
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

func tooLarge(format string, args ...any) error {
	return &statusError{http.StatusRequestEntityTooLarge, fault.New(fault.LimitExceeded, format, args...)}
}

// Text compresses by far less than maxExpansion, so past freeExpansion such a ratio is refused
// without waiting for the size limit.
const (
	maxExpansion  = 500
	freeExpansion = 256 << 20
)

// An expansion bounds what a body decompresses to, over all the streams read through it.
type expansion struct {
	body        *body
	size        int64
	zstdStreams *quota
}

func (c *call) newExpansion() *expansion {
	return &expansion{body: &c.body, zstdStreams: &c.server.zstdStreams}
}

// decompress calls read with the content of a stream, which is compressed if its name says so.
func (e *expansion) decompress(name string, stream io.Reader, read func(io.Reader) error) error {
	if strings.EqualFold(path.Ext(name), ".zst") {
		if err := e.zstdStreams.take(1); err != nil {
			return err
		}
		defer e.zstdStreams.release(1)
	}
	content, err := rdfio.Decompress(name, stream)
	if err != nil {
		return e.body.explain(err)
	}
	defer content.Close()
	return read(e.bound(content))
}

func (e *expansion) bound(decompressed io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := decompressed.Read(p)
		switch e.size += int64(n); {
		case e.size > int64(e.body.limit):
			e.body.end = tooLarge("the request decompresses to more than the limit of %s", e.body.limit)
		case e.size > freeExpansion && e.size/maxExpansion > e.body.read:
			e.body.end = tooLarge("the request decompresses to more than %d times its size; send it uncompressed", maxExpansion)
		default:
			return n, err
		}
		return 0, e.body.end
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// withBody calls read with the body, less its Content-Encoding. Read's error comes back as it is.
func (c *call) withBody(limit Size, read func(io.Reader) error) (err error) {
	defer func() {
		if err != nil && !errors.Is(c.body.end, io.EOF) {
			// To keep the connection, net/http would wait for the rest before it sent the error.
			c.Response().Header().Set("Connection", "close")
		}
	}()
	r := c.Request()
	if r.ContentLength > int64(limit) {
		return tooLarge("the request is larger than the limit of %s", limit)
	}
	c.body = body{
		source: r.Body, control: http.NewResponseController(c.Response().Writer),
		patience: newPatience(c.server.limits.ClientTimeout), limit: limit,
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
	return c.newExpansion().decompress(name, &c.body, read)
}

// smallBody is how much memory any request gets: before its bytes have come, and outside the quota.
const smallBody = 64 << 10

// charge counts n more bytes of the request as held in memory, until it ends.
func (c *call) charge(n int) error {
	quota := &c.server.heldBytes
	if c.seen += int64(n); c.seen <= smallBody {
		return nil
	}
	if c.seen > quota.limit/2 {
		return tooLarge("the request expands to more than %s in memory", Size(quota.limit/2))
	}
	if err := quota.take(int64(n)); err != nil {
		return err
	}
	c.charged += int64(n)
	return nil
}

func (c *call) refund() {
	if c.charged > 0 {
		c.server.heldBytes.release(c.charged)
	}
}

// hold charges what is read from content.
func (c *call) hold(content io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		if refusal := c.charge(n); refusal != nil {
			return 0, refusal
		}
		return n, err
	})
}

// bytes returns a body that is small enough to hold.
func (c *call) bytes() ([]byte, error) {
	var held bytes.Buffer
	held.Grow(int(min(c.Request().ContentLength, smallBody)) + bytes.MinRead)
	err := c.withBody(c.server.limits.RequestSize, func(content io.Reader) error {
		_, err := held.ReadFrom(c.hold(content))
		return c.body.explain(err)
	})
	return held.Bytes(), err
}

// jsonText returns a JSON body without the byte order mark that RFC 8259, section 8.1, lets a parser ignore.
func (c *call) jsonText() ([]byte, error) {
	text, err := c.bytes()
	if err != nil {
		return nil, err
	}
	if err := strictjson.CheckUTF8(text); err != nil {
		return nil, fault.New(fault.InvalidArguments, "the JSON body is not valid (%w)", err)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))), c.claimValues(text)
}

// jsonValueBytes is about what a decoded value takes, however short its text.
const jsonValueBytes = 256

// claimValues claims memory for decoding a JSON text. Commas and brackets in strings count too, which
// adds little to prose.
func (c *call) claimValues(text []byte) error {
	values := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	if most := int(c.server.limits.QueryMemory / jsonValueBytes); values > most {
		return tooLarge("the JSON body has more than the %d values that limits.queryMemory allows; split it", most)
	}
	return c.claimSyntax(int64(values) * jsonValueBytes)
}

// decodeJSON reads a JSON body over value, which an empty body leaves alone.
func decodeJSON[T any](c *call, value *T) error {
	text, err := c.jsonText()
	if err != nil {
		return err
	}
	return parseJSON(text, value)
}

func parseJSON[T any](text []byte, value *T) error {
	if len(text) == 0 {
		return nil
	}
	if err := strictjson.Decode(text, value); err != nil {
		return fault.New(fault.InvalidArguments, "the JSON body is not valid (%w); /openapi.json has its schema", err)
	}
	return nil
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
