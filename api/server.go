package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	idleTimeout = 2 * time.Minute
	// drainTimeout is how long a shutdown lets requests finish.
	drainTimeout = 10 * time.Second
)

// A Server answers HTTP requests to one node.
type Server struct {
	node        *service.Node
	log         *slog.Logger
	limits      service.Limits
	publicURL   string
	cors        *corsPolicy
	tls         *tls.Config // nil: plain HTTP
	router      *echo.Echo
	description func() openAPIDocument
	typedRoutes func() typedRoutes
	metrics     *metrics
	warnings    *rate.Limiter
	idPrefix    string
	requests    atomic.Uint64
	// running is held for reading by every request, so that Serve can outlast them all.
	running sync.RWMutex
}

// New returns a server for the node.
func New(node *service.Node, config Config, log *slog.Logger) (*Server, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	secure, err := config.TLS.serverConfig(log)
	if err != nil {
		return nil, err
	}
	s := &Server{
		node: node, log: log, limits: node.Limits(), tls: secure,
		publicURL: strings.TrimSuffix(config.PublicURL, "/"),
		cors:      newCORSPolicy(config.CORS),
		router:    echo.New(),
		metrics:   newMetrics(node.Collector()),
		warnings:  rate.NewLimiter(warningsPerSecond, warningsPerSecond),
		idPrefix:  strings.ToLower(rand.Text()[:10]) + "-",
	}
	table := allRoutes(node.HasDemo())
	s.description = sync.OnceValue(func() openAPIDocument { return describeRoutes(table) })
	s.typedRoutes = sync.OnceValue(func() typedRoutes { return describeTypedRoutes(table) })
	s.router.HTTPErrorHandler = s.handleError
	addConsole(s.router)
	for _, r := range table {
		s.router.Add(r.Method, r.Path, s.handler(r))
		if r.Method == http.MethodGet {
			s.router.Add(http.MethodHead, r.Path, s.handler(r))
		}
	}
	return s, nil
}

// Serve answers requests until ctx ends. It then lets those in progress finish, for up to ten
// seconds, and returns when none is running. Call it once, within [service.Node.Run].
func (s *Server) Serve(ctx context.Context, l *net.TCPListener) (err error) {
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	clients := newListener(l, s.node)
	server := &http.Server{
		ConnState:   clients.follow,
		Handler:     http.HandlerFunc(s.serveHTTP),
		ReadTimeout: s.limits.ClientTimeout, // a body extends it as it arrives
		IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return requests },
		ConnContext: withConn,
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	var connections net.Listener = clients
	if s.tls != nil {
		connections = tls.NewListener(connections, s.tls)
	}
	s.takeForwarded(requests)
	go func() { failed <- server.Serve(connections) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.node.BeginShutdown()
	drain, cancel := context.WithTimeout(requests, drainTimeout)
	defer cancel()
	context.AfterFunc(drain, abort) // Shutdown does not know of forwarded requests.
	if server.Shutdown(drain) != nil {
		abort()
		err = cmp.Or(err, server.Close())
	}
	s.running.Lock()
	defer s.running.Unlock()
	return err
}

// takeForwarded answers the other members' requests. They are cancelled when ctx ends.
func (s *Server) takeForwarded(ctx context.Context) {
	s.node.HandleForwarded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		s.serveHTTP(w, r.WithContext(own))
	}))
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	s.running.RLock()
	defer s.running.RUnlock()
	s.identify(w, r)
	if authority := s.node.Authority(); authority != "" {
		w.Header().Set(wire.AuthorityHeader, authority)
	}
	if r.Header["Origin"] != nil && s.cors.answer(w, r) {
		return
	}
	s.router.ServeHTTP(w, r)
}

// handler wraps a route in what every request goes through.
func (s *Server) handler(r route) echo.HandlerFunc {
	meter := s.metrics.meter(&r)
	return func(context echo.Context) error {
		c := &call{Context: context, server: s, route: &r, status: http.StatusOK}
		c.caller = s.node.NewCaller(c)
		c.op = service.Operation{
			Dataset: c.segment("dataset"), Right: r.Right, Placement: r.runs,
			Safe: isSafe(c.Request()), Forwarded: service.IsForwarded(c.Request()),
		}
		began := time.Now()
		err := answer(c)
		s.observe(c, meter, began, err)
		return err
	}
}

// answer checks a request, has the node admit it, and runs it where the node says.
func answer(c *call) (err error) {
	defer damage.Guard(&err)()
	defer c.caller.Close()
	if err := c.server.cors.check(c.Request()); err != nil {
		return err
	}
	// The parameters say how fresh the catalog must be, but a caller without rights learns only that.
	badParameters := readParameters(c)
	if badParameters == nil {
		badParameters = readConsistency(c)
	}
	c.op.Malformed = badParameters != nil
	if err := c.caller.Admit(c.ctx(), c.op); err != nil {
		return err
	}
	ctx, err := c.caller.Begin(c.ctx(), c.op)
	if err != nil {
		return err
	}
	c.SetRequest(c.Request().WithContext(ctx))
	if c.op.Right != wire.NoToken && !c.op.Forwarded {
		connOf(c.ctx()).authorized.Store(true)
	}
	switch {
	case badParameters != nil:
		return badParameters
	case c.server.node.NeedsRouting(c.op):
		return dispatch(c)
	default:
		return c.route.handle(c)
	}
}
