package federation

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/retryafter"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	// maxAttempts bounds the times that one request is sent to a host that keeps asking for a pause.
	maxAttempts = 3
	// maxPause keeps a host's slip, such as a date in the wrong year, from shutting it out until a restart.
	maxPause = 24 * time.Hour
)

// A pacedTransport obeys Retry-After. A pause holds for every request to that host, from any query, and for each
// step of a redirect.
type pacedTransport struct {
	next  http.RoundTripper
	mu    sync.Mutex
	until map[string]time.Time // by host; only allowed hosts get here
}

// RoundTrip implements http.RoundTripper.
func (t *pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	host := strings.ToLower(r.URL.Host)
	for attempt := 1; ; attempt++ {
		if err := t.wait(r.Context(), host); err != nil {
			return nil, err
		}
		response, err := t.next.RoundTrip(r)
		if err != nil || !t.notePause(host, response) || attempt == maxAttempts {
			return response, err
		}
		_ = response.Body.Close() // It is not read, so nothing can be lost.
		if r = r.Clone(r.Context()); r.GetBody != nil {
			if r.Body, err = r.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// wait returns once the host may be asked, or fails at once if that is after the request's deadline.
func (t *pacedTransport) wait(ctx context.Context, host string) error {
	for {
		t.mu.Lock()
		until := t.until[host]
		t.mu.Unlock()
		left := time.Until(until)
		if left <= 0 {
			return nil
		}
		if deadline, limited := ctx.Deadline(); limited && until.After(deadline) {
			return fault.New(fault.Unavailable, "the host has asked not to be called for another %v", left.Truncate(time.Second)+time.Second)
		}
		if !sleep.For(ctx, left) {
			return ctx.Err()
		}
	}
}

// notePause reports whether a response refuses the request for now, and says for how long.
func (t *pacedTransport) notePause(host string, response *http.Response) bool {
	pause, given := retryafter.Of(response.Header)
	if !given || response.StatusCode < http.StatusBadRequest {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(min(pause, maxPause)); until.After(t.until[host]) {
		t.until[host] = until
	}
	return true
}
