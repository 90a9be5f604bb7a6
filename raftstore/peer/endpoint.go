// Package peer connects the members of a cluster. One port on each carries both streams, for Raft,
// and HTTP calls, and every connection is TLS on which both ends prove their names.
package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	handshakeTimeout = 2 * time.Second
	acceptPause      = 50 * time.Millisecond
)

// After the TLS handshake the dialler sends one of these, then the length and text of the ID that it
// expects. The other end sends the first byte back if it is that node.
const (
	streamProtocol = 's'
	httpProtocol   = 'h'
)

// A Peer is another member.
type Peer struct {
	Name    string
	Address string
	// ID names the member's data directory, so that one which has lost its disk is not taken for its
	// former self. Empty accepts any.
	ID string
}

// A Gate fails if a member, though its certificate is good, may not make a call. The call's name is
// empty for a stream and for a forwarded request. It is asked at every request and every read.
type Gate func(member, call string) error

// An Endpoint is a member's port, and its connections to the others.
type Endpoint struct {
	listener net.Listener
	tls      *tls.Config
	gate     Gate
	running  context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup

	calls      *http.ServeMux
	server     *http.Server
	accepted   chan net.Conn
	transports sync.Map // Peer to *http.Transport

	mu        sync.Mutex
	forwarded http.Handler
}

// Listen opens a member's port. Nothing is answered until [Endpoint.Start]. A nil gate admits all.
func Listen(address string, credentials Credentials, gate Gate) (*Endpoint, error) {
	if gate == nil {
		gate = func(string, string) error { return nil }
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	e := &Endpoint{listener: listener, tls: credentials.tlsConfig(), gate: gate, calls: http.NewServeMux(), accepted: make(chan net.Conn)}
	e.running, e.stop = context.WithCancel(context.Background())
	e.server = e.newServer()
	return e, nil
}

// Address returns the address of the port.
func (e *Endpoint) Address() string { return e.listener.Addr().String() }

// Start answers as the node with an ID. It calls serve for each stream, and closes the stream after.
func (e *Endpoint) Start(id string, serve func(net.Conn)) {
	e.workers.Go(func() { _ = e.server.Serve(httpListener{e}) }) // It ends only with Close.
	e.workers.Go(func() {
		for e.running.Err() == nil {
			if conn, err := e.listener.Accept(); err == nil {
				e.workers.Go(func() { e.answer(conn, id, serve) })
			} else if !errors.Is(err, net.ErrClosed) {
				time.Sleep(acceptPause)
			}
		}
	})
}

// A memberConn hides its TLS from net/http, and closes without TLS's farewell, which can block.
type memberConn struct {
	net.Conn
	plain  net.Conn
	member string
}

func (c *memberConn) Close() error { return c.plain.Close() }

// A gatedStream ends when its member is shut out, however long it has been open.
type gatedStream struct {
	*memberConn
	gate Gate
}

func (s gatedStream) Read(p []byte) (int, error) {
	n, err := s.memberConn.Read(p)
	if refusal := s.gate(s.member, ""); refusal != nil {
		return 0, refusal
	}
	return n, err
}

func (e *Endpoint) answer(plain net.Conn, id string, serve func(net.Conn)) {
	defer context.AfterFunc(e.running, func() { _ = plain.Close() })()
	secure := tls.Server(plain, e.tls)
	protocol, err := readHandshake(secure, id)
	if err == nil {
		conn := &memberConn{secure, plain, secure.ConnectionState().PeerCertificates[0].Subject.CommonName}
		switch protocol {
		case streamProtocol:
			serve(gatedStream{conn, e.gate})
		case httpProtocol:
			select {
			case e.accepted <- conn:
				return
			case <-e.running.Done():
			}
		}
	}
	_ = plain.Close() // The dialler reports what went wrong.
}

func readHandshake(conn net.Conn, id string) (protocol byte, err error) {
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return 0, err
	}
	var head [2]byte
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return 0, err
	}
	wanted := make([]byte, head[1])
	if _, err := io.ReadFull(conn, wanted); err != nil {
		return 0, err
	}
	if len(wanted) > 0 && string(wanted) != id {
		return 0, errors.New("the connection is meant for another node")
	}
	_, err = conn.Write(head[:1])
	return head[0], errors.Join(err, conn.SetDeadline(time.Time{}))
}

// Dial opens a stream to a member.
func (e *Endpoint) Dial(ctx context.Context, to Peer) (net.Conn, error) {
	return e.dial(ctx, to, streamProtocol)
}

func (e *Endpoint) dial(ctx context.Context, to Peer, protocol byte) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return nil, fmt.Errorf("reach member %s: %w", to.Name, err)
	}
	keep := context.AfterFunc(ctx, func() { _ = plain.Close() })
	config := e.tls.Clone()
	config.ServerName = hostOf(to.Name)
	secure := tls.Client(plain, config)
	if _, err = secure.Write(append([]byte{protocol, byte(len(to.ID))}, to.ID...)); err == nil {
		_, err = io.ReadFull(secure, make([]byte, 1))
	}
	if err != nil || !keep() {
		return nil, fmt.Errorf("greet member %s at %s: %w", to.Name, to.Address, errors.Join(err, ctx.Err()))
	}
	return &memberConn{secure, plain, to.Name}, nil
}

// Close ends every connection that the endpoint accepted, and waits for those who serve streams.
func (e *Endpoint) Close() error {
	e.stop()
	err := errors.Join(e.listener.Close(), e.server.Close())
	for _, transport := range e.transports.Range {
		transport.(*http.Transport).CloseIdleConnections()
	}
	e.workers.Wait()
	return err
}
