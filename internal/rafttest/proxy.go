package rafttest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Proxy carries TCP connections to one loopback address. While it is cut it holds their bytes back,
// as a network that drops packets does, and afterwards delivers them late.
type Proxy struct {
	// Cut stops all traffic.
	Cut atomic.Bool
	// Carried counts the bytes passed on, and Leaked says that they held the secret.
	Carried atomic.Int64
	Leaked  atomic.Bool

	listener net.Listener
	target   string
	secret   []byte
	running  context.Context
}

// NewProxy starts a proxy that watches for a secret in clear text, and stops it when the test ends.
func NewProxy(t testing.TB, target, secret string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	running, stop := context.WithCancel(context.Background())
	p := &Proxy{listener: listener, target: target, secret: []byte(secret), running: running}
	var workers sync.WaitGroup
	workers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			workers.Go(func() { p.carry(conn) })
		}
	})
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
		workers.Wait()
	})
	return p
}

// Address returns where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

func (p *Proxy) carry(client net.Conn) {
	defer client.Close()
	p.awaitRepair()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(p.running, hangUp)()
	var directions sync.WaitGroup
	directions.Go(func() { p.pipe(server, client, hangUp) })
	directions.Go(func() { p.pipe(client, server, hangUp) })
	directions.Wait()
}

func (p *Proxy) pipe(to, from net.Conn, hangUp func()) {
	defer hangUp()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		p.awaitRepair()
		p.Carried.Add(int64(n))
		if bytes.Contains(buffer[:n], p.secret) {
			p.Leaked.Store(true)
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (p *Proxy) awaitRepair() {
	for p.Cut.Load() && p.running.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
