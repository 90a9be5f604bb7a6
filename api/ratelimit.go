package api

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/internal/fault"
)

// A Rate is a token bucket. Zero requests a second is no limit.
type Rate struct {
	PerSecond float64 `yaml:"perSecond"`
	// Burst is how many requests may come at once. It defaults to a second's worth.
	Burst int `yaml:"burst"`
}

// RateLimit bounds the requests of each actor, over all its tokens, and of each anonymous address.
// The role admin is limited only where Actors names the actor.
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

// A payer is who a request counts against.
type payer struct{ actor, address string }

type throttle struct {
	config RateLimit

	mu      sync.Mutex
	buckets map[payer]*rate.Limiter
	sweepAt int
}

func newThrottle(config RateLimit) *throttle {
	return &throttle{config: config, buckets: map[payer]*rate.Limiter{}}
}

// admit counts a call against its actor, or refuses it.
func (t *throttle) admit(c *call) error {
	limit, who := t.config.Rate, payer{}
	if c.token == nil {
		who.address, _, _ = net.SplitHostPort(c.Request().RemoteAddr)
	} else if own, named := t.config.Actors[c.token.Actor]; named {
		limit, who.actor = own, c.token.Actor
	} else if who.actor = c.token.Actor; c.token.HasRole(RoleAdmin) {
		return nil
	}
	if limit.PerSecond == 0 {
		return nil
	}
	wait := t.take(who, limit, time.Now())
	if wait == 0 {
		return nil
	}
	c.Response().Header().Set("Retry-After", strconv.Itoa(wait))
	refusal := fault.New(fault.LimitExceeded, "the limit is %g requests a second; try again in %d s", limit.PerSecond, wait)
	refusal.Retryable = true
	return &statusError{http.StatusTooManyRequests, refusal}
}

// take returns 0, or the seconds until a request would be admitted.
func (t *throttle) take(who payer, limit Rate, now time.Time) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	bucket := t.buckets[who]
	if bucket == nil {
		t.sweep(now)
		bucket = rate.NewLimiter(rate.Limit(limit.PerSecond), cmp.Or(limit.Burst, int(math.Ceil(limit.PerSecond))))
		t.buckets[who] = bucket
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(1, int(math.Ceil((1-bucket.TokensAt(now))/limit.PerSecond)))
}

// sweep drops the full buckets, which are as good as new, whenever their number has doubled.
func (t *throttle) sweep(now time.Time) {
	if len(t.buckets) >= t.sweepAt {
		maps.DeleteFunc(t.buckets, func(_ payer, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
		t.sweepAt = 2*len(t.buckets) + 1
	}
}
