package chat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/onticdb/ontic/internal/retryafter"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	maxReplyBytes = 16 << 20
	// busyAttempts counts the tries of a request that the endpoint turns away for now.
	busyAttempts = 5
	firstPause   = 250 * time.Millisecond
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
)

// endpoint sends requests to the configured address alone, waits while it is busy, and bounds the
// replies.
type endpoint struct{}

func (endpoint) Do(request *http.Request) (*http.Response, error) {
	// A redirect would carry the key and the data elsewhere.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("the endpoint answered with a redirect, which is not followed")
	}}
	for attempt := 1; ; attempt++ {
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		if attempt == busyAttempts || !waitToRetry(request, response, firstPause<<(attempt-1)) {
			body := http.MaxBytesReader(nil, response.Body, maxReplyBytes)
			response.Body = &eventFilter{Closer: body, lines: bufio.NewReader(body)}
			return response, nil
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
func waitToRetry(request *http.Request, response *http.Response, pause time.Duration) bool {
	switch response.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, statusOverloaded:
	default:
		return false
	}
	if asked, ok := retryAfter(response.Header); ok {
		pause = asked
	}
	if deadline, ok := request.Context().Deadline(); ok && time.Until(deadline) <= pause {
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

// eventFilter is a reply's body, without two things that the client would misread. Comments keep a slow
// reply's connection alive; the client gives up after some, and would take them for part of a later
// error. Some builds of llama.cpp report a failure, such as a full context, in a field named error,
// which the client would skip; here it ends the stream.
type eventFilter struct {
	io.Closer
	lines *bufio.Reader
	line  []byte
	err   error
}

func (e *eventFilter) Read(p []byte) (int, error) {
	for len(e.line) == 0 && e.err == nil {
		if e.line, e.err = e.lines.ReadBytes('\n'); bytes.HasPrefix(e.line, []byte(":")) || len(bytes.TrimSpace(e.line)) == 0 {
			e.line = nil
		}
		if failure, ok := bytes.CutPrefix(e.line, []byte("error: {")); ok {
			e.line, e.err = nil, errors.New("{"+string(bytes.TrimSpace(failure)))
		}
	}
	if len(e.line) == 0 {
		return 0, e.err
	}
	n := copy(p, e.line)
	e.line = e.line[n:]
	return n, nil
}
