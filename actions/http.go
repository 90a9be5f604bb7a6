package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/onticdb/ontic/ontology/contracts"
)

// HTTPService is the operator's description of an outside service. Each field that ends in Env names an
// environment variable.
type HTTPService struct {
	URL string `json:"url" yaml:"url"`
	// TokenEnv gives a bearer token, and OAuth a way to get one. APIKey can go with either.
	TokenEnv string       `json:"tokenEnv,omitempty" yaml:"tokenEnv"`
	OAuth    *OAuthClient `json:"oauth,omitempty" yaml:"oauth"`
	APIKey   *APIKey      `json:"apiKey,omitempty" yaml:"apiKey"`
}

// An HTTPExecutor calls a service as a contract maps the call, or else by Ontic's own protocol. The two differ
// only in how a request is written and an answer is read.
type HTTPExecutor struct{ client *serviceClient }

// NewHTTPExecutor checks the description of a service, and reads its secrets.
func NewHTTPExecutor(service HTTPService) (*HTTPExecutor, error) {
	client, err := newServiceClient(service)
	if err != nil {
		return nil, err
	}
	return &HTTPExecutor{client}, nil
}

// A mapping writes the requests of one call. Pending is [Call.Pending].
type mapping interface {
	Call(pending json.RawMessage) (*contracts.HTTPRequest, error)
	Lookup(pending json.RawMessage) (*contracts.HTTPRequest, error)
	CanLookUp(pending json.RawMessage) bool
	Idempotent() bool
}

func mappingOf(call Call) mapping {
	if call.Mapped != nil {
		return call.Mapped
	}
	return nativeCall{call}
}

// Call implements [Executor].
func (e *HTTPExecutor) Call(ctx context.Context, call Call) (Outcome, error) {
	m := mappingOf(call)
	request, err := m.Call(call.Pending)
	if err != nil { // The values are fixed, so no try was or will be sent.
		return Outcome{Status: StatusFailed, Message: "the request cannot be made: " + err.Error()}, nil
	}
	a, err := e.client.exchange(ctx, request, m.Idempotent())
	if err != nil {
		return Outcome{}, err
	}
	switch means := a.meaningForCall(); {
	case means == contracts.Retry:
		return a.withoutOutcome(ErrNotSent)
	case means == contracts.Unknown || means == contracts.NotFound:
		return a.withoutOutcome(a.doubt())
	case a.isBareConflict() && call.InDoubt && call.Mapped != nil && m.Idempotent():
		// An earlier try holds the key. A search often shows only finished work, so an empty one would not refute that.
		return a.withoutOutcome(errStillAtWork)
	case means == contracts.Failed && !a.isFinalRefusal(call, m):
		return e.confirmRefusal(ctx, call, a)
	default:
		return a.outcome(means), nil
	}
}

// confirmRefusal asks what became of a call that was refused, but may have taken effect all the same.
func (e *HTTPExecutor) confirmRefusal(ctx context.Context, call Call, refusal *answer) (Outcome, error) {
	if !mappingOf(call).CanLookUp(call.Pending) {
		return refusal.withoutOutcome(refusal.doubt())
	}
	switch found, err := e.Lookup(ctx, call); {
	case err != nil:
		refusal.retryAfter = max(refusal.retryAfter, found.RetryAfter)
		return refusal.withoutOutcome(refusal.doubt())
	case found.Status == StatusNotFound:
		return refusal.outcome(contracts.Failed), nil
	default:
		return found, nil
	}
}

var errLookup = errors.New("the lookup failed")

// Lookup implements [Executor]. A 404 is an error unless the mapping says otherwise, since a wrong URL gives one too.
func (e *HTTPExecutor) Lookup(ctx context.Context, call Call) (Outcome, error) {
	request, err := mappingOf(call).Lookup(call.Pending)
	if err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", errLookup, err)
	}
	request.Header.Set("Cache-Control", "no-cache")
	a, err := e.client.exchange(ctx, request, true)
	switch {
	case err != nil: // It must not wrap ErrNotSent, which would be said of the call.
		return Outcome{}, fmt.Errorf("%w: %s", errLookup, err.Error())
	case a.Means == "" || a.Means == contracts.Retry || a.Means == contracts.Unknown:
		return a.withoutOutcome(errLookup)
	default:
		return a.outcome(a.Means), nil
	}
}

// meaningForCall falls back on the HTTP status where the mapping gives an answer no meaning.
func (a *answer) meaningForCall() contracts.Meaning {
	switch {
	case a.Means != "":
		return a.Means
	case slices.Contains([]int{http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests}, a.code):
		return contracts.Retry
	case isClientError(a.code):
		return contracts.Failed
	default:
		return contracts.Unknown
	}
}

// isClientError leaves out 408, which gateways also send when the service behind them is slow.
func isClientError(code int) bool { return code/100 == 4 && code != http.StatusRequestTimeout }

// isBareConflict reports a 409 that the mapping gives no meaning. Idempotent services say it of a key that is in use.
func (a *answer) isBareConflict() bool { return a.Means == "" && a.code == http.StatusConflict }

// isFinalRefusal reports whether a refusal shows that no try of the call took effect. A repeated try may be refused
// because the first succeeded, or by a gateway that knows nothing of the first.
func (a *answer) isFinalRefusal(call Call, m mapping) bool {
	switch {
	case a.Unconfirmed, a.isBareConflict() && m.Idempotent() && m.CanLookUp(call.Pending):
		return false
	case !call.InDoubt:
		return true
	default:
		judgedTheRequest := a.code/100 == 2 || slices.Contains(
			[]int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusConflict, http.StatusUnprocessableEntity}, a.code)
		return m.Idempotent() && judgedTheRequest && !a.isBareConflict()
	}
}

var errStillAtWork = errors.New("the service may still be at work")

// doubt returns the kind of error for an answer to a call that tells no outcome.
func (a *answer) doubt() error {
	// The service behind a gateway, or an earlier try with this key, may not have finished. Some gateways have codes
	// of their own above 504, such as 524 for a timeout.
	if a.code/100 == 2 || a.code >= http.StatusGatewayTimeout ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusBadGateway}, a.code) {
		return errStillAtWork
	}
	return ErrAnswered
}

func (a *answer) outcome(means contracts.Meaning) Outcome {
	outcome := Outcome{Status: Status(means), Result: a.Result, Message: a.Message, RetryAfter: a.retryAfter}
	if outcome.Message == "" && a.code/100 != 2 {
		outcome.Message = fmt.Sprintf("it answered %d %s", a.code, http.StatusText(a.code))
	}
	return outcome
}

// withoutOutcome leaves the service's message out of the error, which is logged: it may quote the params.
func (a *answer) withoutOutcome(kind error) (Outcome, error) {
	err := fmt.Errorf("%w: status %d", kind, a.code)
	if a.Doubt != "" {
		err = fmt.Errorf("%w: %s", err, a.Doubt)
	}
	return Outcome{RetryAfter: a.retryAfter}, err
}
