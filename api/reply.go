package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/onticdb/ontic/internal/schedule"
)

const (
	// holdSize is how much of an answer is held back. An answer within it goes out whole, with its
	// length, and an error within it still gets its own status.
	holdSize = 256 << 10
	// gzipSize is the size below which compressing does not save a packet.
	gzipSize = 1400
	// httpBufferSize is about what net/http sends in one write by itself.
	httpBufferSize = 3500
)

var (
	replies     = sync.Pool{New: func() any { return new(reply) }}
	gzipWriters = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
		return w
	}}
	varyHeader = []string{"Accept, Accept-Encoding, Authorization, Origin"}
	gzipHeader = []string{"gzip"}
)

// A reply is the body of a response while it is being written.
type reply struct {
	response *echo.Response
	request  *http.Request
	status   int
	offer    *offer

	held       []byte
	scratch    []byte
	compressed bytes.Buffer // what gzip has written and the client has yet to get
	begun      bool
	gzip       *gzip.Writer
}

// send answers with what write writes. If write fails, its error is left to the error handler.
func send(c echo.Context, status int, o *offer, write func(w *reply) error) error {
	r := replies.Get().(*reply)
	r.response, r.request, r.status, r.offer = c.Response(), c.Request(), status, o
	err := write(r)
	if err == nil {
		err = r.finish()
	}
	if r.gzip != nil {
		r.gzip.Reset(nil)
		gzipWriters.Put(r.gzip)
	}
	r.compressed.Reset()
	*r = reply{held: r.held[:0], scratch: r.scratch[:0], compressed: r.compressed}
	replies.Put(r)
	return err
}

func sendJSON[T any](c echo.Context, status int, value T) error {
	return send(c, status, &jsonOffer, func(w *reply) error { return encodeJSON(w, value) })
}

// sendEncoded answers with JSON text.
func sendEncoded(c echo.Context, text json.RawMessage) error {
	return send(c, http.StatusOK, &jsonOffer, func(w *reply) error {
		_, err := w.Write(append(text, '\n'))
		return err
	})
}

func encodeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // terms are written <like this>
	return encoder.Encode(value)
}

func (r *reply) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, holdSize) {
		if len(r.held)+len(piece) > holdSize {
			if err := r.release(nil); err != nil {
				return 0, err
			}
			if err := schedule.Yield(r.request.Context()); err != nil {
				return 0, err
			}
		}
		r.held = append(r.held, piece...)
	}
	return len(p), nil
}

// flush sends the client everything written so far.
func (r *reply) flush() error {
	if err := r.release((*gzip.Writer).Flush); err != nil {
		return err
	}
	return http.NewResponseController(r.response.Writer).Flush()
}

// release begins the answer if need be, and passes on the held bytes. If they are compressed, it
// calls end after them, unless that is nil.
func (r *reply) release(end func(*gzip.Writer) error) error {
	if !r.begun {
		r.begun = true
		if r.offer.format != eventsOffer.format && acceptsGzip(r.request.Header) {
			r.beginCompressing()
		}
		r.writeHeader()
	}
	out, err := r.take(end)
	if err == nil {
		_, err = r.response.Write(out)
	}
	return err
}

// take returns the held bytes as the client is to get them, valid until the next write. Compressing is
// the last work in the request's turn, since sending may have to wait for the client.
func (r *reply) take(end func(*gzip.Writer) error) (out []byte, err error) {
	defer schedule.Pause(r.request.Context())
	out, r.held = r.held, r.held[:0]
	if r.gzip == nil {
		return out, nil
	}
	_, err = r.gzip.Write(out)
	if err == nil && end != nil {
		err = end(r.gzip)
	}
	return r.compressed.Next(r.compressed.Len()), err
}

func (r *reply) finish() error {
	if !r.begun {
		return r.sendWhole()
	}
	return r.release((*gzip.Writer).Close)
}

func (r *reply) sendWhole() error {
	if len(r.held) >= gzipSize && acceptsGzip(r.request.Header) {
		r.beginCompressing()
	}
	out, err := r.take((*gzip.Writer).Close)
	if err != nil {
		return err
	}
	r.response.Header()["Content-Length"] = []string{strconv.Itoa(len(out))}
	r.writeHeader()
	if len(out) > httpBufferSize {
		if c, ok := r.request.Context().Value(connKey{}).(*conn); ok {
			return c.gather(&r.scratch, func() error { return r.writeAndFlush(out) })
		}
	}
	_, err = r.response.Write(out)
	return err
}

func (r *reply) writeAndFlush(out []byte) error {
	if _, err := r.response.Write(out); err != nil {
		return err
	}
	return http.NewResponseController(r.response.Writer).Flush()
}

func (r *reply) beginCompressing() {
	r.response.Header()["Content-Encoding"] = gzipHeader
	r.gzip = gzipWriters.Get().(*gzip.Writer)
	r.gzip.Reset(&r.compressed)
}

func (r *reply) writeHeader() {
	header := r.response.Header()
	header["Content-Type"] = r.offer.contentType
	header["Vary"] = varyHeader
	if strings.HasSuffix(r.offer.mediaType, "xml") {
		header["Content-Security-Policy"] = inertPolicy
	}
	r.response.WriteHeader(r.status)
}
