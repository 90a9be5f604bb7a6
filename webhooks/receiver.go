package webhooks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/internal/retryafter"
)

const (
	// maxPosts bounds the requests under way to one receiver, from all datasets.
	maxPosts    = 32
	postTimeout = 15 * time.Second
	// maxAnswerBytes is how much of an answer is read, so that its connection can be used again.
	maxAnswerBytes = 64 << 10

	firstBackoff = 500 * time.Millisecond
	// maxOutageBackoff is how long a receiver that is back may have to wait.
	maxOutageBackoff = 30 * time.Second
	// maxRefusalBackoff is longer, since each refused event is tried on its own.
	maxRefusalBackoff = 5 * time.Minute
	maxRetryAfter     = time.Hour
)

// Tries counts this process's tries to deliver to one receiver.
type Tries struct{ Delivered, Failed uint64 }

// A receiver is an endpoint as all the datasets share it. When it is unavailable, they all pause.
type receiver struct {
	Endpoint
	address  *url.URL
	signers  []*standardwebhooks.Webhook
	client   *http.Client
	posts    chan struct{}
	log      *slog.Logger
	warnings rate.Sometimes

	mu     sync.Mutex
	tries  Tries
	pauses int // since it last answered
	resume time.Time
}

func newReceiver(e Endpoint, log *slog.Logger) (*receiver, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	address, badAddress := e.address()
	signers, badSecret := e.signers(log)
	if err := cmp.Or(badAddress, badSecret); err != nil {
		return nil, err
	}
	e.Name = cmp.Or(e.Name, defaultName(address))
	return &receiver{
		Endpoint: e, address: address, signers: signers, posts: make(chan struct{}, maxPosts),
		log: log.With("webhook", e.Name), warnings: rate.Sometimes{Interval: time.Minute},
		client: &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxPosts, IdleConnTimeout: 30 * time.Second},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Timeout:       postTimeout,
		},
	}, nil
}

// An answer is what came of a post.
type answer struct {
	// problem is empty if the receiver took the event.
	problem string
	// unavailable blames the receiver as a whole. Any other problem may be with this event alone.
	unavailable bool
	retryAfter  time.Duration
}

// admit waits for leave to post, and reports false if the receiver is to be left alone or the context ends.
func (r *receiver) admit(ctx context.Context) bool {
	select {
	case r.posts <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	if r.isPaused() {
		r.release()
		return false
	}
	return true
}

func (r *receiver) release() { <-r.posts }

func (r *receiver) isPaused() bool { return time.Now().Before(r.pausedUntil()) }

// try posts a message. A post that the context cuts short does not count as a try.
func (r *receiver) try(ctx context.Context, m *message) (_ answer, tried bool) {
	a := r.post(ctx, m)
	if a.problem != "" && ctx.Err() != nil {
		return a, false
	}
	r.note(a)
	if a.problem != "" {
		r.warnings.Do(func() {
			r.log.Warn("a webhook was not delivered, and will be tried again", "dataset", m.Data.Dataset, "id", m.id(), "problem", a.problem)
		})
	}
	return a, true
}

func (r *receiver) post(ctx context.Context, m *message) answer {
	request, err := r.signedRequest(ctx, m)
	if err != nil {
		return answer{problem: describe(err)}
	}
	response, err := r.client.Do(request)
	if err != nil {
		return answer{problem: describe(err), unavailable: true}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes)
	if response.StatusCode/100 == 2 {
		return answer{}
	}
	a := answer{problem: fmt.Sprint("the receiver answered ", response.StatusCode)}
	a.retryAfter, _ = retryafter.Of(response.Header)
	a.retryAfter = min(a.retryAfter, maxRetryAfter)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		a.unavailable = true
	}
	return a
}

func (r *receiver) signedRequest(ctx context.Context, m *message) (*http.Request, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	id, now, signatures := m.id(), time.Now(), make([]string, len(r.signers))
	for i, signer := range r.signers {
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Ontic")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

// describe words a failure without the URL. Errors of the network and of certificates name its host, and
// one about a malformed answer quotes what may be an echo of the request.
func describe(err error) string {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return fmt.Sprint("the receiver did not answer within ", postTimeout)
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host's name was not resolved: " + failure.Err
	}
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		return "the connection failed: " + failure.Err.Error()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the receiver's certificate has expired, is for another host, or is not trusted"
	}
	return "the receiver closed the connection, or did not answer in the URL's protocol"
}

func (r *receiver) note(a answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a.problem == "" {
		r.tries.Delivered++
	} else {
		r.tries.Failed++
	}
	now := time.Now()
	if !a.unavailable {
		r.pauses = 0
		return
	}
	if !now.Before(r.resume) { // Posts that were under way together count as one.
		r.pauses++
		r.resume = now.Add(backoff(r.pauses, maxOutageBackoff))
	}
	r.resume = later(r.resume, now.Add(a.retryAfter))
}

func (r *receiver) pausedUntil() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resume
}

func (r *receiver) counted() Tries {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tries
}

// backoff doubles with each failure, and is cut by up to a quarter at random so that retries spread out.
func backoff(failures int, limit time.Duration) time.Duration {
	const maxDoublings = 16
	pause := min(firstBackoff<<min(failures-1, maxDoublings), limit)
	return pause - rand.N(pause/4)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
