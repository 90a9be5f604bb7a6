package api

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// replayBytes is how much of a body is kept, so that it can be sent to another member.
const replayBytes = 4 << 20

// A replay is a request's body, which can be read again while it is short.
type replay struct {
	source  io.Reader
	control *http.ResponseController

	// mu is needed because a transport may still be reading after its response has come.
	mu      sync.Mutex
	kept    []byte
	lost    bool // more was read than is kept
	ended   bool
	current *replayReader
}

// A replayReader is one reading of a replay.
type replayReader struct {
	*replay
	offset  int
	timeout time.Duration // for each read from the client; zero leaves deadlines to the reader
}

func newReplay(c *call) *replay {
	return &replay{source: c.Request().Body, control: http.NewResponseController(c.Response().Writer)}
}

func (r *replay) begin(timeout time.Duration) io.ReadCloser {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = &replayReader{replay: r, timeout: timeout}
	return r.current
}

// rewind ends the reading under way, and reports whether there can be another.
func (r *replay) rewind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = nil
	return !r.lost
}

func (r *replay) stop() { r.rewind() }

func (p *replayReader) Read(into []byte) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.current != p:
		return 0, io.ErrClosedPipe
	case p.ended: // After the end of a body, a deadline would cancel the request.
		err = p.control.SetReadDeadline(time.Time{})
	case p.timeout > 0:
		err = p.control.SetReadDeadline(time.Now().Add(p.timeout))
	}
	if p.offset < len(p.kept) || err != nil {
		n = copy(into, p.kept[p.offset:])
		p.offset += n
		return n, err
	}
	if p.ended {
		return 0, io.EOF
	}
	n, err = p.source.Read(into)
	p.ended = errors.Is(err, io.EOF)
	p.lost = p.lost || len(p.kept)+n > replayBytes || err != nil && !p.ended
	if !p.lost {
		p.kept = append(p.kept, into[:n]...)
		p.offset += n
	}
	return n, err
}

func (*replayReader) Close() error { return nil }
