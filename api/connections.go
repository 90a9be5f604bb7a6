package api

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/onticdb/ontic/service"
)

// A listener bounds the number of connections, and the memory that their headers take. Both are
// spent before anybody is authenticated.
type listener struct {
	*net.TCPListener
	timeout time.Duration
	limit   int
	node    *service.Node

	mu   sync.Mutex
	open map[*conn]struct{}
}

func newListener(l *net.TCPListener, node *service.Node) *listener {
	limits := node.Limits()
	return &listener{TCPListener: l, timeout: limits.ClientTimeout, limit: limits.Connections, node: node, open: map[*conn]struct{}{}}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		c := &conn{TCPConn: accepted, timeout: l.timeout, headerBytes: l.node.HeaderMemory(hostOf(accepted.RemoteAddr().String()))}
		if l.admit(c) {
			return c, nil
		}
		_ = c.Close() // nothing was written
	}
}

// admit makes room, if it must, by closing any one connection that has no authorized request under
// way. So connections that only wait keep nobody out.
func (l *listener) admit(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other := range l.open {
		if len(l.open) < l.limit {
			break
		}
		if !other.authorized.Load() {
			delete(l.open, other)
			_ = other.Close() // fails only if it has ended already
		}
	}
	if len(l.open) >= l.limit {
		return false
	}
	l.open[c] = struct{}{}
	return true
}

// follow is the server's ConnState.
func (l *listener) follow(outer net.Conn, state http.ConnState) {
	if state != http.StateIdle && state != http.StateClosed {
		return
	}
	c := plainConn(outer)
	c.endRequest()
	if state == http.StateClosed {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, c)
	}
}

type connKey struct{}

func withConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// connOf returns nil for a request that another member has forwarded.
func connOf(ctx context.Context) *conn {
	c, _ := ctx.Value(connKey{}).(net.Conn)
	return plainConn(c)
}

func plainConn(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	plain, _ := c.(*conn)
	return plain
}
