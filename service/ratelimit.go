package service

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

const (
	// defaultPerSecond is more than a server answers, unless it has dozens of cores.
	defaultPerSecond = 100_000
	// An address may fail to authenticate this often.
	failuresPerSecond, failureBurst = 100, 1000
)

// A Rate is a token bucket.
type Rate struct {
	PerSecond float64 `yaml:"perSecond"`
	// Burst is how many requests may come at once. It defaults to a second's worth.
	Burst int `yaml:"burst"`
}

// RateLimit bounds the requests of each actor, over all its tokens, and of each anonymous address.
// The role admin is limited only where Actors names the actor, and there a zero Rate is no limit.
type RateLimit struct {
	Rate   `yaml:",inline"`
	Actors map[string]Rate `yaml:"actors"`
}

func (r Rate) valid() bool { return r.PerSecond >= 0 && r.PerSecond <= math.MaxInt32 && r.Burst >= 0 }

func (l RateLimit) check() error {
	valid := l.valid()
	for _, r := range l.Actors {
		valid = valid && r.valid()
	}
	if !valid {
		return errors.New("rateLimit: perSecond and burst must be finite and not negative")
	}
	return nil
}

// A bucketKey names who a request counts against.
type bucketKey struct {
	actor, address string
	failing        bool
}

type rateLimiter struct {
	config   RateLimit
	refusals prometheus.Counter

	mu      sync.Mutex
	buckets map[bucketKey]*rate.Limiter
	sweepAt int
}

func newRateLimiter(config RateLimit, refusals prometheus.Counter) *rateLimiter {
	config.PerSecond = cmp.Or(config.PerSecond, defaultPerSecond)
	return &rateLimiter{config: config, refusals: refusals, buckets: map[bucketKey]*rate.Limiter{}}
}

// admit counts a request that has met this refusal, or none, and returns the refusal that it gets.
func (l *rateLimiter) admit(c *Caller, refusal error) error {
	switch {
	case refusal == nil && c.token == nil:
		return l.count(bucketKey{address: c.credentials.Address()}, l.config.Rate, "requests")
	case refusal == nil:
		limit, named := l.config.Actors[c.token.Actor]
		if !named && !c.token.HasRole(wire.RoleAdmin) {
			limit = l.config.Rate
		}
		return l.count(bucketKey{actor: c.token.Actor}, limit, "requests")
	case fault.Is(refusal, fault.Unauthenticated) && c.gaveCredentials():
		// Good credentials pass regardless, or one bad client behind a proxy would lock out all the others.
		// Sending none is no failure: it is how clients ask for the challenge.
		who := bucketKey{address: c.credentials.Address(), failing: true}
		return cmp.Or(l.count(who, Rate{failuresPerSecond, failureBurst}, "wrong credentials"), refusal)
	default:
		return refusal
	}
}

func (l *rateLimiter) count(who bucketKey, limit Rate, what string) error {
	if limit.PerSecond == 0 {
		return nil
	}
	wait := l.take(who, limit, time.Now())
	if wait == 0 {
		return nil
	}
	l.refusals.Inc()
	refusal := fault.New(fault.LimitExceeded, "the limit is %g %s a second; try again in %d s", limit.PerSecond, what, wait)
	refusal.Retryable = true
	return &LimitError{refusal, wait}
}

// take returns 0, or the seconds until a request would be admitted.
func (l *rateLimiter) take(who bucketKey, limit Rate, now time.Time) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[who]
	if bucket == nil {
		l.sweep(now)
		bucket = rate.NewLimiter(rate.Limit(limit.PerSecond), cmp.Or(limit.Burst, int(math.Ceil(limit.PerSecond))))
		l.buckets[who] = bucket
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(1, int(math.Ceil((1-bucket.TokensAt(now))/limit.PerSecond)))
}

// sweep drops the full buckets, which are as good as new, whenever their number has doubled.
func (l *rateLimiter) sweep(now time.Time) {
	if len(l.buckets) >= l.sweepAt {
		maps.DeleteFunc(l.buckets, func(_ bucketKey, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
		l.sweepAt = 2*len(l.buckets) + 1
	}
}

func (c *Caller) gaveCredentials() bool {
	_, given, _ := c.credentials.Secret()
	return given
}
