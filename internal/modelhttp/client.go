// Package modelhttp sends requests to the endpoint of a language or embedding model.
package modelhttp

import (
	"errors"
	"net/http"
	"time"

	"github.com/onticdb/ontic/internal/retryafter"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	// busyAttempts counts the tries of a request that the endpoint turns away for now.
	busyAttempts = 5
	firstPause   = 250 * time.Millisecond
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
)

// ErrRedirected is the error for a redirect, which would carry the key and the data elsewhere.
var ErrRedirected = errors.New("the endpoint answered with a redirect, which is not followed")

// A Client sends each request to its own address alone, and waits while the endpoint is busy.
type Client struct {
	// Timeout, unless zero, bounds each try and each pause between two.
	Timeout time.Duration
}

// Do sends a request, whose body must be one that [http.NewRequest] can replay.
func (c Client) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{Timeout: c.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return ErrRedirected }}
	for attempt := 1; ; attempt++ {
		response, err := client.Do(request)
		if err != nil || attempt == busyAttempts || !c.waitToRetry(request, response, firstPause<<(attempt-1)) {
			return response, err
		}
		response.Body.Close()
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}

// waitToRetry pauses after a refusal that costs nothing and will pass: a rate limit, a full queue, or a
// model that is loading or restarting behind a proxy. It reports whether to try again, which needs
// time left after the pause.
func (c Client) waitToRetry(request *http.Request, response *http.Response, pause time.Duration) bool {
	switch response.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, statusOverloaded:
	default:
		return false
	}
	if asked, ok := retryAfter(response.Header); ok {
		pause = asked
	}
	if deadline, ok := request.Context().Deadline(); ok && time.Until(deadline) <= pause || c.Timeout > 0 && pause > c.Timeout {
		return false
	}
	return sleep.For(request.Context(), pause)
}

// retryAfter reads OpenAI's header of milliseconds, or else the standard one: seconds or a date.
func retryAfter(header http.Header) (pause time.Duration, given bool) {
	if pause, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && pause >= 0 {
		return pause, true
	}
	return retryafter.Of(header)
}
