package api

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/internal/fault"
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

// A payer is who a request counts against.
type payer struct {
	actor, address string
	failing        bool
}

type throttle struct {
	config RateLimit

	mu      sync.Mutex
	buckets map[payer]*rate.Limiter
	sweepAt int
}

func newThrottle(config RateLimit) *throttle {
	config.PerSecond = cmp.Or(config.PerSecond, defaultPerSecond)
	return &throttle{config: config, buckets: map[payer]*rate.Limiter{}}
}

// admit counts a call that has met this refusal, or none, and returns the refusal that it gets.
func (t *throttle) admit(c *call, refusal error) error {
	switch {
	case refusal == nil && c.token == nil:
		return t.count(c, payer{address: c.address()}, t.config.Rate, "requests")
	case refusal == nil:
		limit, named := t.config.Actors[c.token.Actor]
		if !named && !c.token.HasRole(RoleAdmin) {
			limit = t.config.Rate
		}
		return t.count(c, payer{actor: c.token.Actor}, limit, "requests")
	case fault.Is(refusal, fault.Unauthenticated) && c.Request().Header["Authorization"] != nil:
		// Good credentials pass regardless, or one bad client behind a proxy would lock out all the others.
		// Sending none is no failure: it is how clients ask for the challenge.
		who := payer{address: c.address(), failing: true}
		return cmp.Or(t.count(c, who, Rate{failuresPerSecond, failureBurst}, "wrong credentials"), refusal)
	default:
		return refusal
	}
}

// address names the client. One host has a whole /64 of IPv6 addresses.
func (c *call) address() string {
	remote, _ := netip.ParseAddrPort(c.Request().RemoteAddr) // it is a TCP address
	address := remote.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func (t *throttle) count(c *call, who payer, limit Rate, what string) error {
	if limit.PerSecond == 0 {
		return nil
	}
	wait := t.take(who, limit, time.Now())
	if wait == 0 {
		return nil
	}
	c.Response().Header().Set("Retry-After", strconv.Itoa(wait))
	refusal := fault.New(fault.LimitExceeded, "the limit is %g %s a second; try again in %d s", limit.PerSecond, what, wait)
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
