package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"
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

	held    []byte
	scratch []byte
	stream  io.Writer // nil until the answer has begun
	gzip    *gzip.Writer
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
	*r = reply{held: r.held[:0], scratch: r.scratch[:0]}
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
	if len(r.held)+len(p) > holdSize {
		if err := r.release(); err != nil {
			return 0, err
		}
		if len(p) > holdSize {
			return r.stream.Write(p)
		}
	}
	r.held = append(r.held, p...)
	return len(p), nil
}

// flush sends the client everything written so far.
func (r *reply) flush() error {
	if err := r.release(); err != nil {
		return err
	}
	if r.gzip != nil {
		if err := r.gzip.Flush(); err != nil {
			return err
		}
	}
	return http.NewResponseController(r.response.Writer).Flush()
}

// release begins the answer if need be, and passes on the held bytes.
func (r *reply) release() error {
	if r.stream == nil {
		r.stream = r.response
		if r.offer.format != eventsOffer.format && acceptsGzip(r.request.Header) {
			r.stream = r.compressTo(r.response)
		}
		r.writeHeader()
	}
	_, err := r.stream.Write(r.held)
	r.held = r.held[:0]
	return err
}

func (r *reply) finish() error {
	if r.stream == nil {
		return r.sendWhole()
	}
	if err := r.release(); err != nil || r.gzip == nil {
		return err
	}
	return r.gzip.Close()
}

func (r *reply) sendWhole() error {
	if len(r.held) >= gzipSize && acceptsGzip(r.request.Header) {
		compressed := bytes.NewBuffer(r.scratch)
		if _, err := r.compressTo(compressed).Write(r.held); err != nil {
			return err
		}
		if err := r.gzip.Close(); err != nil {
			return err
		}
		r.held, r.scratch = compressed.Bytes(), r.held
	}
	r.response.Header()["Content-Length"] = []string{strconv.Itoa(len(r.held))}
	r.writeHeader()
	if len(r.held) > httpBufferSize {
		if c, ok := r.request.Context().Value(connKey{}).(*conn); ok {
			return c.gather(&r.scratch, r.writeAndFlush)
		}
	}
	_, err := r.response.Write(r.held)
	return err
}

func (r *reply) writeAndFlush() error {
	if _, err := r.response.Write(r.held); err != nil {
		return err
	}
	return http.NewResponseController(r.response.Writer).Flush()
}

func (r *reply) compressTo(w io.Writer) io.Writer {
	r.response.Header()["Content-Encoding"] = gzipHeader
	r.gzip = gzipWriters.Get().(*gzip.Writer)
	r.gzip.Reset(w)
	return r.gzip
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
