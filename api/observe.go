package api

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/wire"
)

const (
	maxRequestIDBytes = 128
	warningsPerSecond = 20
)

// identify gives a request its ID. One that the caller sent is kept if it is safe in a log.
func (s *Server) identify(w http.ResponseWriter, r *http.Request) {
	id := r.Header[wire.RequestIDHeader]
	if len(id) != 1 || id[0] == "" || len(id[0]) > maxRequestIDBytes || strings.ContainsFunc(id[0], func(c rune) bool { return c <= ' ' || c > '~' }) {
		var text [32]byte
		id = []string{string(strconv.AppendUint(append(text[:0], s.idPrefix...), s.requests.Add(1), 36))}
	}
	w.Header()[wire.RequestIDHeader], r.Header[wire.RequestIDHeader] = id, id
}

func requestID(c echo.Context) string { return c.Request().Header.Get(wire.RequestIDHeader) }

// A meter counts the requests of one route. Its series are made at first use and then kept, so a
// request looks up no labels.
type meter struct {
	seconds func() prometheus.Observer
	byClass [6]func() prometheus.Counter
}

func (m *metrics) meter(r *route) *meter {
	made := &meter{seconds: sync.OnceValue(func() prometheus.Observer { return m.seconds.WithLabelValues(r.Method, r.Path) })}
	for class := range made.byClass {
		made.byClass[class] = sync.OnceValue(func() prometheus.Counter {
			return m.requests.WithLabelValues(r.Method, r.Path, strconv.Itoa(class)+"xx")
		})
	}
	return made
}

// observe counts a request on the member that the client reached. It logs one that the server
// failed, up to a rate that an outage cannot turn into a flood, and at the debug level all.
func (s *Server) observe(c *call, m *meter, began time.Time, err error) {
	status, took := c.Response().Status, time.Since(began)
	if err != nil {
		code, failure := describeError(err, c.Request())
		status = code
		s.node.Observe(err)
		s.metrics.errors.WithLabelValues(strings.Split(string(failure.Code), ":")[0]).Inc()
	}
	if !c.op.Forwarded {
		m.seconds().Observe(took.Seconds())
		m.byClass[min(status/100, len(m.byClass)-1)]().Inc()
	}
	level := slog.LevelDebug
	if status > http.StatusInternalServerError && c.op.Right != wire.NoToken && c.ctx().Err() == nil && s.warnings.Allow() {
		level = slog.LevelWarn
	}
	if !s.log.Enabled(c.ctx(), level) {
		return
	}
	fields := []any{"request", requestID(c), "method", c.Request().Method, "path", c.Request().URL.Path, "status", status, "took", took}
	if grant, ok := c.caller.Grant(); ok {
		fields = append(fields, "actor", grant.Actor)
	}
	if err != nil && status >= http.StatusInternalServerError { // A refusal's text can quote the data.
		fields = append(fields, "error", err)
	}
	s.log.Log(c.ctx(), level, "request", fields...)
}
