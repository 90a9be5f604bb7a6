package actions

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/ontology/contracts"
)

// HTTPService is the operator's description of an outside service.
type HTTPService struct {
	URL string `json:"url" yaml:"url"`
	// TokenEnv, if set, names the environment variable that holds the service's bearer token.
	TokenEnv string `json:"tokenEnv,omitempty" yaml:"tokenEnv"`
}

// An HTTPExecutor calls a service with POST {url}/{operation}, and looks an outcome up with
// GET {url}/{operation}/{key}.
type HTTPExecutor struct {
	base   *url.URL
	token  string
	client *http.Client
}

// NewHTTPExecutor checks the description of a service, and reads its token.
func NewHTTPExecutor(service HTTPService) (*HTTPExecutor, error) {
	base := weburl.Parse(service.URL)
	if base == nil {
		return nil, fault.New(fault.InvalidArguments, "a service's url must be http or https, without a password or a query: give secrets through tokenEnv")
	}
	e := &HTTPExecutor{base: base, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxCalls, IdleConnTimeout: 30 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if service.TokenEnv != "" {
		if e.token = strings.TrimSpace(os.Getenv(service.TokenEnv)); e.token == "" {
			return nil, fault.New(fault.InvalidArguments, "the environment variable %s, which should hold a service's token, is not set", service.TokenEnv)
		}
	}
	return e, nil
}

// Call implements [Executor].
func (e *HTTPExecutor) Call(ctx context.Context, call Call) (Outcome, error) {
	body, err := json.Marshal(call)
	if err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.base.JoinPath(call.Operation).String(), bytes.NewReader(body))
	if err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	// With GetBody, net/http would itself repeat a request that has this header, before any lookup.
	request.GetBody = nil
	request.Header.Set("Idempotency-Key", call.Key)
	request.Header.Set("Content-Type", "application/json")
	status, outcome, err := e.send(request)
	switch {
	case err != nil && !connected.Load():
		return Outcome{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return Outcome{Status: StatusFailed, Message: outcome.Message}, nil
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout || status == http.StatusConflict:
		// The service behind a gateway, or an earlier try with this key, may still be at work.
		return Outcome{}, fmt.Errorf("status %d", status)
	case status >= http.StatusMultipleChoices:
		return Outcome{}, fmt.Errorf("%w: status %d", ErrAnswered, status)
	default:
		return outcome, err
	}
}

// Lookup implements [Executor]. A 404 is an error, since a wrong URL gives one too.
func (e *HTTPExecutor) Lookup(ctx context.Context, call Call) (Outcome, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.base.JoinPath(call.Operation, call.Key).String(), nil)
	if err != nil {
		return Outcome{}, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	status, outcome, err := e.send(request)
	if status >= http.StatusMultipleChoices {
		return Outcome{}, fmt.Errorf("status %d", status)
	}
	return outcome, err
}

func (e *HTTPExecutor) send(request *http.Request) (status int, outcome Outcome, err error) {
	if e.token != "" {
		request.Header.Set("Authorization", "Bearer "+e.token)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return 0, outcome, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 2*contracts.MaxValueBytes))
	if e.token != "" { // A service may quote what it was sent, and its reply goes into the log.
		body = bytes.ReplaceAll(body, []byte(e.token), []byte("[secret]"))
	}
	if err == nil && json.Unmarshal(body, &outcome) != nil {
		err = errors.New("the reply is too long or is not a JSON outcome")
	}
	return response.StatusCode, outcome, err
}
