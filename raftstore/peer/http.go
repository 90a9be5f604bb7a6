package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

const (
	callPrefix = "/peer/"
	// A silent connection is pinged, so a request of any length notices a member that has gone.
	pingAfter   = time.Second
	pingTimeout = 2 * time.Second
	// A stream's window is a small share of the connection's, so slow readers hold up nobody else.
	streamWindow     = 1 << 20
	connectionWindow = 1 << 30
	maxStreams       = 4096
)

func http2Only() (*http.Protocols, *http.HTTP2Config) {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true) // The connection beneath is TLS already.
	return protocols, &http.HTTP2Config{
		SendPingTimeout: pingAfter, PingTimeout: pingTimeout, MaxConcurrentStreams: maxStreams,
		MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: connectionWindow,
	}
}

type callerKey struct{}

// Caller returns the name of the member that sent a request, or "" if it came from no member.
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}

func (e *Endpoint) newServer() *http.Server {
	server := &http.Server{
		Handler:           http.HandlerFunc(e.serveHTTP),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, callerKey{}, conn.(*memberConn).member)
		},
	}
	server.Protocols, server.HTTP2 = http2Only()
	return server
}

type httpListener struct{ endpoint *Endpoint }

func (l httpListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.endpoint.accepted:
		return conn, nil
	case <-l.endpoint.running.Done():
		return nil, net.ErrClosed
	}
}

func (httpListener) Close() error { return nil }

func (l httpListener) Addr() net.Addr { return l.endpoint.listener.Addr() }

func (e *Endpoint) serveHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	forwarded := e.forwarded
	e.mu.Unlock()
	switch {
	case strings.HasPrefix(r.URL.Path, callPrefix):
		e.calls.ServeHTTP(w, r)
	case forwarded == nil || e.gate(Caller(r.Context()), "") != nil:
		w.WriteHeader(http.StatusMisdirectedRequest)
	default:
		forwarded.ServeHTTP(w, r)
	}
}

// HandleForwarded sets who answers the requests that members send with [Endpoint.Forward]. While
// that is nil they get the status 421.
func (e *Endpoint) HandleForwarded(handler http.Handler) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.forwarded = handler
}

// Forward sends a request to a member. Its URL needs only a path and a query.
func (e *Endpoint) Forward(to Peer, r *http.Request) (*http.Response, error) {
	transport, ok := e.transports.Load(to)
	if !ok {
		made := &http.Transport{
			DisableCompression: true,
			DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return e.dial(ctx, to, httpProtocol) },
		}
		made.Protocols, made.HTTP2 = http2Only()
		transport, _ = e.transports.LoadOrStore(to, made)
	}
	r.URL.Scheme, r.URL.Host = "http", hostOf(to.Name)
	return transport.(*http.Transport).RoundTrip(r)
}

// HandleStream answers the calls with a name by writing a stream. An error after the first byte
// breaks the stream off.
func HandleStream[In any](e *Endpoint, name string, answer func(context.Context, In, io.Writer) error) {
	e.calls.HandleFunc("POST "+callPrefix+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		out := &watchedWriter{Writer: w}
		err := e.gate(Caller(r.Context()), name)
		if err == nil {
			err = json.NewDecoder(r.Body).Decode(&in)
		}
		if err == nil {
			err = answer(r.Context(), in, out)
		}
		if err == nil {
			return
		}
		if out.begun {
			panic(http.ErrAbortHandler)
		}
		failure, ok := errors.AsType[*fault.Error](err)
		if !ok {
			failure = fault.New(fault.Internal, "%w", err)
		}
		w.WriteHeader(http.StatusInternalServerError)
		_ = json.NewEncoder(w).Encode(failure) // It fails only if the caller has gone.
	})
}

type watchedWriter struct {
	io.Writer
	begun bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(p)
}

// Handle answers the calls with a name. [Caller] tells answer who is calling.
func Handle[In, Out any](e *Endpoint, name string, answer func(context.Context, In) (Out, error)) {
	HandleStream(e, name, func(ctx context.Context, in In, w io.Writer) error {
		out, err := answer(ctx, in)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(out)
	})
}

// CallStream calls a member's [HandleStream]. The caller closes the stream.
func CallStream[In any](ctx context.Context, e *Endpoint, to Peer, name string, in In) (io.ReadCloser, error) {
	text, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, callPrefix+name, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	response, err := e.Forward(to, request)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "member %s did not answer: %w", to.Name, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := new(fault.Error)
	if json.NewDecoder(response.Body).Decode(failure) != nil {
		return nil, fault.New(fault.Unavailable, "member %s answered %s", to.Name, response.Status)
	}
	return nil, failure
}

// Call calls a member's [Handle]. A fault that it returns arrives with its code.
func Call[Out, In any](ctx context.Context, e *Endpoint, to Peer, name string, in In) (out Out, _ error) {
	stream, err := CallStream(ctx, e, to, name, in)
	if err != nil {
		return out, err
	}
	defer stream.Close()
	if err := json.NewDecoder(stream).Decode(&out); err != nil {
		return out, fault.New(fault.Unavailable, "member %s broke off its answer: %w", to.Name, err)
	}
	return out, nil
}
