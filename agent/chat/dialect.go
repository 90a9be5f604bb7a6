package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/onticdb/ontic/internal/modelhttp"
)

// An API is a protocol for asking a model.
type API string

// The APIs.
const (
	Completions API = "chat"
	Responses   API = "responses"
)

const (
	maxReplyBytes   = 16 << 20
	maxRefusalBytes = 8 << 10
)

// A request is one call, in no particular API's form.
type request struct {
	config   *Config
	messages []Message
	tools    []Tool
	limit    int // of the reply's tokens, or 0
}

// A dialect is the form of request that an endpoint takes.
type dialect struct {
	api API
	// newerLimit names a reply's limit max_completion_tokens. The older max_tokens is tried first, since
	// the servers that know only that one pass over the other in silence.
	newerLimit bool
}

// asksForResponses matches how OpenAI and Azure say that a model, or its use of tools, needs that API.
var asksForResponses = regexp.MustCompile(`(?i)/responses|responses api|OperationNotSupported`)

// corrected returns the dialect that a refusal asks for, which is d itself if it asks for none.
func (d dialect) corrected(r *refusal, chosen API) dialect {
	switch {
	case d.api == Responses || r.status != http.StatusBadRequest && r.status != http.StatusNotFound:
	case chosen == "" && asksForResponses.Match(r.body):
		d.api = Responses
	case bytes.Contains(r.body, []byte("max_completion_tokens")):
		d.newerLimit = true
	}
	return d
}

// open returns the stream of a reply, and the dialect that the endpoint took. A refused request costs nothing.
func (m *Model) open(ctx context.Context, r request) (io.ReadCloser, dialect, error) {
	for d := *m.dialect.Load(); ; {
		var events io.ReadCloser
		var err error
		if d.api == Responses {
			events, err = post(ctx, &m.config, "/responses", r.forResponses())
		} else {
			events, err = post(ctx, &m.config, "/chat/completions", r.forCompletions(d.newerLimit))
		}
		if err == nil {
			m.dialect.Store(&d)
		}
		refused, ok := errors.AsType[*refusal](err)
		if !ok || d.corrected(refused, m.config.API) == d {
			return events, d, err
		}
		d = d.corrected(refused, m.config.API)
	}
}

func post[T any](ctx context.Context, config *Config, path string, body T) (io.ReadCloser, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, config.URL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	if config.Key != "" {
		request.Header.Set("Authorization", "Bearer "+config.Key)
	}
	response, err := modelhttp.Client{}.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return http.MaxBytesReader(nil, response.Body, maxReplyBytes), nil
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // The status is the error, whatever follows it.
	return nil, &refusal{response.StatusCode, said}
}

// A refusal is an answer whose status is not 200.
type refusal struct {
	status int
	body   []byte
}

func (r *refusal) Error() string {
	var usual struct{ Error json.RawMessage }
	said := r.body
	if json.Unmarshal(said, &usual) == nil && isPresent(usual.Error) {
		said = usual.Error
	}
	return fmt.Sprintf("%d %s: %s", r.status, http.StatusText(r.status), messageOf(said))
}

// messageOf returns the message of an error in OpenAI's form, and any other error whole.
func messageOf(failure []byte) string {
	var usual struct{ Message, Object string }
	if json.Unmarshal(failure, &usual) == nil && usual.Message != "" && usual.Object == "" {
		return usual.Message
	}
	return strings.TrimSpace(string(failure))
}

func isPresent(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
