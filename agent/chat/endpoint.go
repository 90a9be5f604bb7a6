package chat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	maxReplyBytes = 16 << 20
	// busyAttempts counts the tries of a request that the endpoint turns away for now.
	busyAttempts = 5
	firstPause   = 250 * time.Millisecond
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
		if attempt == busyAttempts || !waitOut(request, response, firstPause<<(attempt-1)) {
			body := http.MaxBytesReader(nil, response.Body, maxReplyBytes)
			response.Body = &events{Closer: body, lines: bufio.NewReader(body)}
			return response, nil
		}
		response.Body.Close()
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}

// waitOut pauses after a refusal that costs nothing and will pass: a rate limit, a full queue or a
// model that is loading. It reports whether to try again, which needs time left after the pause.
func waitOut(request *http.Request, response *http.Response, pause time.Duration) bool {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return false
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	}
	if deadline, ok := request.Context().Deadline(); ok && time.Until(deadline) <= pause {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-request.Context().Done():
		return false
	}
}

// events is a reply's body. Some builds of llama.cpp report a failure, such as a full context, in a
// field named error, which the client would skip. Here it ends the stream.
type events struct {
	io.Closer
	lines *bufio.Reader
	line  []byte
	err   error
}

func (e *events) Read(p []byte) (int, error) {
	if len(e.line) == 0 && e.err == nil {
		e.line, e.err = e.lines.ReadBytes('\n')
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
