// Package api is Ontic's HTTP surface. It authenticates callers and translates between HTTP and
// package dataset; the rules about data live below it.
package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/memory"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/sparql/federation"
)

const (
	idleTimeout = 2 * time.Minute
	// drainTimeout is how long a shutdown lets requests finish.
	drainTimeout = 10 * time.Second
	// heldRequests is how many requests of the largest size may be in memory at once.
	heldRequests = 8
	// zstdBytes is the memory that a few bytes of zstd can make its decoder take.
	zstdBytes = 128 << 20
)

// A Server answers HTTP requests about the datasets of one catalog.
type Server struct {
	catalog     *dataset.Catalog
	log         *slog.Logger
	limits      Limits
	publicURL   string
	remote      *federation.Client
	cors        *corsPolicy
	router      *echo.Echo
	description func() openAPIDocument
	tls         *tls.Config // nil: plain HTTP
	issuer      *issuer     // nil: no JWTs
	throttle    *throttle
	demo        []DemoActor
	peers       *peer.Endpoint // nil on a lone node
	metrics     *metrics
	warnings    *rate.Limiter
	idPrefix    string
	requests    atomic.Uint64
	// authorizationServers issue the JWTs.
	authorizationServers []string
	// actions runs for as long as Serve does.
	actions       *actions.Service
	actionsConfig actions.Config
	// So does enclave.
	enclave       *enclave.Service
	enclaveConfig enclave.Config

	memory        int64 // that the process may use
	loadMemorySet bool
	guard         *memory.Guard
	querySlots    *semaphore.Weighted

	streams, heldBytes, queryBytes, loadBytes, zstdStreams quota
	// configuring keeps a change of one dataset option from undoing a concurrent change of another.
	configuring sync.Mutex
	// running is held for reading by every request, so that Serve can outlast them all.
	running sync.RWMutex
	// stopping ends when a shutdown begins, and with it the feeds, which never end by themselves.
	stopping context.Context
	stop     context.CancelFunc
}

// New returns a server for the catalog, which stays the caller's to close.
func New(catalog *dataset.Catalog, config Config, log *slog.Logger) (*Server, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	remote, err := federation.NewClient(federation.Config{
		AllowedHosts:     config.Federation.AllowedHosts,
		Timeout:          config.Federation.Timeout,
		MaxResponseBytes: int64(config.Federation.ResponseSize),
	})
	if err != nil {
		return nil, fmt.Errorf("federation: %w", err)
	}
	secure, err := config.TLS.serverConfig(log)
	if err != nil {
		return nil, err
	}
	s := &Server{
		catalog: catalog, log: log, remote: remote,
		tls: secure, issuer: newIssuer(config.OIDC, log), throttle: newThrottle(config.RateLimit),
		publicURL: strings.TrimSuffix(config.PublicURL, "/"),
		cors:      newCORSPolicy(config.CORS),
		router:    echo.New(),
		demo:      config.Demo,
	}
	s.setLimits(config.Limits, memory.Available())
	if config.OIDC != nil {
		s.authorizationServers = []string{config.OIDC.Issuer}
	}
	if s.actionsConfig, err = config.actionsConfig(log); err != nil {
		return nil, err
	}
	s.peers, _ = catalog.Cluster.Peers()
	s.warnings = rate.NewLimiter(warningsPerSecond, warningsPerSecond)
	s.metrics, s.idPrefix = newMetrics(catalog), strings.ToLower(rand.Text()[:10])+"-"
	s.joinFleet(config.Enclave)
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.router.HTTPErrorHandler = s.handleError
	s.description = sync.OnceValue(s.describeRoutes)
	s.addConsole()
	for _, r := range s.routes() {
		s.router.Add(r.method, r.path, s.handler(r))
		if r.method == http.MethodGet {
			s.router.Add(http.MethodHead, r.path, s.handler(r))
		}
	}
	return s, nil
}

func (s *Server) setLimits(given Limits, available int64) {
	l := given.withDefaults(available)
	s.limits, s.memory, s.loadMemorySet, s.guard = l, available, given.LoadMemory != 0, memory.NewGuard(available)
	s.querySlots = semaphore.NewWeighted(int64(l.ConcurrentQueries))
	s.streams = quota{unit: "loads, exports and feeds at once", limit: int64(l.ConcurrentStreams)}
	s.queryBytes = quota{unit: "bytes of memory for all queries", limit: int64(l.TotalQueryMemory)}
	s.loadBytes = quota{unit: "bytes of memory for all loads", limit: int64(l.LoadMemory)}
	s.heldBytes = quota{unit: "bytes of large requests in memory", limit: min(heldRequests*int64(l.RequestSize), max(available/8, 2*int64(l.RequestSize)))}
	s.zstdStreams = quota{unit: "zstd bodies at once", limit: max(available/4/zstdBytes, 2)}
}

// Serve answers requests until ctx ends. It then lets those in progress finish, for up to ten
// seconds, and returns when none is running. Call it once.
func (s *Server) Serve(ctx context.Context, l *net.TCPListener) (err error) {
	if s.enclave, err = enclave.Start(ctx, s.catalog, s.enclaveConfig); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.enclave.Close()) }()
	s.actions = actions.Start(s.catalog, s.actionsConfig)
	defer s.actions.Close()
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	go s.guard.Run(requests)
	clients := newListener(l, s.limits, s.memory)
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
	s.catalog.Cluster.HandOver()
	if s.peers != nil {
		s.peers.HandleForwarded(nil)
	}
	s.stop()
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
	if s.peers == nil {
		return
	}
	s.peers.HandleForwarded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
	if authority := s.catalog.Authority(); authority != "" {
		w.Header().Set(AuthorityHeader, authority)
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
		c := &call{Context: context, server: s, route: &r, forwarded: fromMember(context.Request())}
		c.name = c.segment("dataset")
		began := time.Now()
		err := s.answer(c, &r)
		s.observe(c, &r, meter, began, err)
		return err
	}
}

func (s *Server) answer(c *call, r *route) (err error) {
	defer recoverInto(&err)
	defer c.refund()
	defer c.endClaims()
	if err := s.cors.check(c.Request()); err != nil {
		return err
	}
	// The parameters say how fresh the catalog must be, but a caller without rights learns only that.
	badParameters := c.readParameters()
	if badParameters == nil {
		badParameters = c.readFreshness(r)
	}
	if s.peers != nil && r.need != nothing {
		err = s.admitInCluster(c, r, badParameters)
	} else {
		err = c.authorize(r.need)
	}
	if r.need != nothing && !c.forwarded {
		if err = s.throttle.admit(c, err); err == nil {
			connOf(c.ctx()).authorized.Store(true)
		}
	}
	if err = cmp.Or(err, badParameters); err != nil {
		return err
	}
	if s.peers != nil {
		return s.dispatch(c, r)
	}
	return r.handle(c)
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

type health struct {
	Status string `json:"status"`
}

func (s *Server) health(c *call) error { return sendJSON(c, http.StatusOK, health{"ok"}) }

func (s *Server) readiness(c *call) error {
	if s.stopping.Err() != nil {
		return fault.New(fault.Unavailable, "the server is shutting down")
	}
	if err := s.catalog.Cluster.Ready(); err != nil {
		return err
	}
	return s.health(c)
}
