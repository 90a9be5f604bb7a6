package api

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/service"
)

// minTransferRate is the speed, in bytes a second, below which a client uses up its stall budget.
const minTransferRate = 1 << 10

// A stallBudget is the time that a client may still keep the server waiting. Waiting spends it and
// moving bytes earns it back, so it ends both a stall and a trickle, but never a long transfer.
type stallBudget struct{ left, full time.Duration }

func newStallBudget(full time.Duration) stallBudget { return stallBudget{full, full} }

func (p *stallBudget) record(waited time.Duration, moved int) {
	p.left = min(p.full, p.left-waited+time.Duration(moved)*(time.Second/minTransferRate))
}

// A conn is a client's connection, on which no write waits for ever.
type conn struct {
	*net.TCPConn
	timeout time.Duration

	gathering bool
	gathered  []byte

	// authorized says that the request under way has the right to its route. Until then what is read
	// is counted, and what passes service.SmallHeader is charged to headerBytes.
	authorized  atomic.Bool
	read        atomic.Int64
	headerBytes *service.Holding
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if c.authorized.Load() || c.read.Add(int64(n)) <= service.SmallHeader {
		return n, err
	}
	if refusal := c.headerBytes.Take(int64(n) * service.HeaderWeight); refusal != nil {
		return 0, refusal
	}
	return n, err
}

func (c *conn) endRequest() {
	c.authorized.Store(false)
	c.read.Store(0)
	c.headerBytes.Release()
}

// Write renews its deadline for each piece, so that a client which reads steadily is not cut off
// for the size of the write.
func (c *conn) Write(p []byte) (int, error) {
	if c.gathering {
		c.gathered = append(c.gathered, p...)
		return len(p), nil
	}
	written, stall := 0, newStallBudget(c.timeout)
	for {
		if err := c.SetWriteDeadline(time.Now().Add(stall.left)); err != nil {
			return written, err
		}
		n, err := c.TCPConn.Write(p[written:])
		written += n
		stall.record(stall.left, n)
		if !isTimeout(err) || stall.left < c.timeout/2 {
			return written, err
		}
	}
}

// gather sends all that write writes with one system call. Otherwise net/http sends the first
// 4 KiB of an answer alone, and the client wakes twice.
func (c *conn) gather(scratch *[]byte, write func() error) error {
	c.gathering, c.gathered = true, (*scratch)[:0]
	err := write()
	*scratch, c.gathering, c.gathered = c.gathered, false, nil
	if err == nil {
		_, err = c.Write(*scratch)
	}
	return err
}

// resetConn ends a request's connection with a TCP reset, and without TLS's farewell.
func resetConn(ctx context.Context) {
	if c := connOf(ctx); c != nil {
		_, _ = c.SetLinger(0), c.Close() // either fails only if it has ended already
	}
}
