package actions_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/sleep"
)

// A fakeClock stands still, but for jumps to its next timer.
type fakeClock struct {
	mu     sync.Mutex
	now    time.Time
	timers []fakeTimer
	// limit is the time beyond which it does not go.
	limit time.Time
	// busy is shared by the service's handlers: a call must not outlast its deadline.
	busy sync.RWMutex
}

type fakeTimer struct {
	due  time.Time
	fire func()
}

func (c *fakeClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *fakeClock) AfterFunc(d time.Duration, fire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers = append(c.timers, fakeTimer{c.now.Add(d), fire})
}

// allow lets the clock go on for some time.
func (c *fakeClock) allow(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = c.now.Add(d)
}

// atLimit reports whether the clock has timers, none of which it may reach.
func (c *fakeClock) atLimit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.timers) > 0 && !slices.ContainsFunc(c.timers, func(t fakeTimer) bool { return !t.due.After(c.limit) })
}

func (c *fakeClock) jump() {
	c.busy.Lock()
	defer c.busy.Unlock()
	c.mu.Lock()
	slices.SortFunc(c.timers, func(a, b fakeTimer) int { return a.due.Compare(b.due) })
	if len(c.timers) == 0 || c.timers[0].due.After(c.limit) {
		c.mu.Unlock()
		return
	}
	next := c.timers[0]
	c.now, c.timers = next.due, c.timers[1:]
	c.mu.Unlock()
	next.fire()
}

const (
	ownRetries = "retries: {attempts: 3, timeout: 700ms, backoff: 2ms}"
	ownCall    = "{service: carrier, operation: upgrade, compensate: cancel_upgrade}"
	booking    = `{service: carrier, http: {method: POST, path: /bookings, body: {ref: $call_key, parcel: $this}, result: {confirmation: $.id}%s}}`
	byRef      = `, lookup: {path: /bookings, query: {ref: $call_key}, find: $.items}`
)

// A flakyService is down whenever its script says so, and otherwise passes requests on.
type flakyService struct {
	clock *fakeClock
	next  http.Handler

	mu     sync.Mutex
	script func(*http.Request) mishap
	posts  []time.Time
}

// A mishap is a status to answer with, after or instead of the work. The zero value is none.
type mishap struct {
	status     int
	afterWork  bool
	retryAfter string
	body       string
}

func (f *flakyService) follow(script func(*http.Request) mishap) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script = script
}

func (f *flakyService) postTimes() []time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.posts)
}

func (f *flakyService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.clock.busy.RLock()
	defer f.clock.busy.RUnlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Method == http.MethodPost {
		f.posts = append(f.posts, f.clock.Now())
	}
	var m mishap
	if f.script != nil {
		m = f.script(r)
	}
	if m.status == 0 {
		f.next.ServeHTTP(w, r)
		return
	} else if m.afterWork {
		f.next.ServeHTTP(httptest.NewRecorder(), r)
	}
	if m.retryAfter != "" {
		w.Header().Set("Retry-After", m.retryAfter)
	}
	w.WriteHeader(m.status)
	fmt.Fprint(w, m.body)
}

func always(m mishap) func(*http.Request) mishap { return func(*http.Request) mishap { return m } }

// bookings is an API that knows nothing of Ontic, and books again for each POST unless it heeds keys.
type bookings struct {
	heedsKeys bool
	refs      []string
}

func (b *bookings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		if i := slices.Index(b.refs, r.URL.Query().Get("ref")); i >= 0 {
			fmt.Fprintf(w, `{"items": [{"id": "B%d"}]}`, i)
		} else {
			fmt.Fprint(w, `{"items": []}`)
		}
		return
	}
	var sent struct{ Ref string }
	_ = json.NewDecoder(r.Body).Decode(&sent) // An empty reference fails the test's count.
	if !b.heedsKeys || !slices.Contains(b.refs, sent.Ref) {
		b.refs = append(b.refs, sent.Ref)
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"id": "B%d"}`, slices.Index(b.refs, sent.Ref))
}

// newFlakyShop returns a shop with the default retries, on a fake clock. A nil API is the carrier.
func newFlakyShop(t *testing.T, api http.Handler, replacements ...string) (*shop, *flakyService) {
	t.Helper()
	s := newShop(t, append(replacements, ownRetries, "")...)
	f := &flakyService{clock: &fakeClock{now: time.Now()}, next: api}
	if api == nil {
		f.next = s.carrier
	}
	server := httptest.NewServer(f)
	var ticker sync.WaitGroup
	ticker.Go(func() {
		for sleep.For(t.Context(), time.Millisecond) {
			f.clock.jump()
		}
	})
	s.config.Clock, s.config.Wait = f.clock, time.Millisecond
	s.use(carrierAt(t, server.URL)[carrier.Service])
	t.Cleanup(func() {
		ticker.Wait()
		s.service.Close()
		server.Close()
	})
	return s, f
}

func (s *shop) begin(parcel string) (id string) {
	s.t.Helper()
	request, err := s.as(clerk()).Propose(s.t.Context(), upgrade(parcel, "two_day"))
	must(s.t, err)
	return request.ID
}

func (s *shop) request(id string) *actions.Request {
	s.t.Helper()
	request, err := s.as(admin()).Request(s.t.Context(), id)
	must(s.t, err)
	return request
}

// pass lets some time go by for a lone request.
func (f *flakyService) pass(t *testing.T, d time.Duration) {
	t.Helper()
	f.clock.allow(d)
	rafttest.Eventually(t, "the time has passed", f.clock.atLimit)
}

func TestAnUnknownOutcomeResolvesItselfAfterAnOutageAndARestart(t *testing.T) {
	t.Parallel()
	for _, afterWork := range []bool{false, true} {
		s, f := newFlakyShop(t, nil)
		f.follow(always(mishap{status: http.StatusServiceUnavailable, afterWork: afterWork}))
		id := s.begin("p1")
		f.pass(t, 30*time.Second)
		require.Equal(t, actions.Executing, s.request(id).State)
		f.pass(t, 20*time.Minute)
		require.Equal(t, actions.OutcomeUnknown, s.request(id).State)
		require.Contains(t, jsonOf(s.request(id).Warnings), "Ontic keeps asking")

		s.restart()
		f.follow(nil)
		f.clock.allow(10 * time.Minute)
		s.awaitState(id, actions.Succeeded)
		require.Nil(t, s.request(id).Error)
		require.Len(t, s.carrier.Ledger(), 1)
		s.wantData(`id:p1 :service "two_day"`)
	}
}

func TestAWarningSaysWhetherOnticStillAsks(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, &bookings{heedsKeys: true}, ownCall, fmt.Sprintf(booking, ", idempotent: true"), ownRetries, "retries: {within: 10m}")
	f.follow(always(mishap{status: http.StatusServiceUnavailable}))
	id := s.begin("p1")
	f.pass(t, 5*time.Minute)
	require.Equal(t, actions.OutcomeUnknown, s.request(id).State)
	require.Contains(t, jsonOf(s.request(id).Warnings), "Ontic keeps asking")
	f.clock.allow(time.Hour)
	rafttest.Eventually(t, "it is left to a person", func() bool { return len(s.request(id).Warnings) == 0 })
	require.Equal(t, actions.OutcomeUnknown, s.request(id).State)
}

func TestWhoeverSettlesIsToldOfTheOtherCalls(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, nil, ownCall, ownCall+"\n  - {service: carrier, operation: bill}\n  - {service: carrier, operation: print}")
	f.follow(func(r *http.Request) mishap {
		if strings.HasPrefix(r.URL.Path, "/bill") {
			return mishap{status: http.StatusServiceUnavailable}
		}
		return mishap{}
	})
	id := s.begin("p1")
	f.pass(t, 5*time.Minute)
	require.Equal(t, []string{
		"bill of carrier has given no outcome yet (tries: 1); Ontic keeps asking",
		"upgrade of carrier has taken effect, and settling the request does not undo it",
		"print of carrier has not been called, and settling the request does not call it",
	}, s.request(id).Warnings)
}

func TestEveryTryNamesItsObjectsAsTheFirstDid(t *testing.T) {
	t.Parallel()
	byParcel := strings.ReplaceAll(fmt.Sprintf(booking, byRef), "$call_key", "$this")
	api := &bookings{}
	s, f := newFlakyShop(t, api, ownCall, byParcel)
	f.follow(always(mishap{status: http.StatusServiceUnavailable, afterWork: true}))
	id := s.begin("p1")
	f.pass(t, time.Minute)
	_, err := s.installNext(false, ownCall, byParcel, ownRetries, "", "/shop/id/", "/shop/other/")
	must(t, err)
	f.follow(nil)
	f.clock.allow(time.Hour)
	s.awaitState(id, actions.Succeeded)
	f.follow(nil) // It orders the handlers' writes before the read below.
	require.Equal(t, []string{"p1"}, api.refs)
}

func TestRetryAfterIsHeededAcrossARestart(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, nil)
	f.follow(always(mishap{status: http.StatusTooManyRequests, retryAfter: "120"}))
	id := s.begin("p1")
	f.pass(t, time.Minute)
	s.restart()
	f.follow(nil)
	f.clock.allow(time.Hour)
	s.awaitState(id, actions.Succeeded)
	posts := f.postTimes()
	require.Len(t, posts, 2)
	require.GreaterOrEqual(t, posts[1].Sub(posts[0]), 2*time.Minute)
}

func TestTriesEndWithTheTimeThatTheContractAllows(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, nil, ownRetries, "retries: {within: 10m}")
	f.follow(always(mishap{status: http.StatusTooManyRequests}))
	id := s.begin("p1")
	f.pass(t, 9*time.Minute)
	require.Equal(t, actions.Executing, s.request(id).State, "nothing is in doubt")
	f.clock.allow(time.Hour)
	s.awaitState(id, actions.Failed)
	posts := f.postTimes()
	require.Less(t, posts[len(posts)-1].Sub(posts[0]), 10*time.Minute)
	require.Less(t, len(posts), 60, "the pauses grow")
	must(t, s.update(`INSERT DATA { id:p1 :label "free again" }`))
}

func TestAPersonCanStopTheTries(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, nil)
	f.follow(always(mishap{status: http.StatusTooManyRequests}))
	id := s.begin("p1")
	f.pass(t, time.Minute)
	s.refused(fault.Precondition("awaiting_settlement"))(s.as(admin()).Settle(t.Context(), id, actions.Settlement{State: actions.Succeeded}))
	s.in(actions.Failed)(s.as(admin()).Settle(t.Context(), id, actions.Settlement{State: actions.Failed}))
	f.follow(nil)
	f.clock.allow(time.Hour)
	s.awaitState(s.begin("p2"), actions.Succeeded)
	require.Len(t, s.carrier.Ledger(), 1)
}

func TestADefiniteRefusalIsPostedOnce(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, nil)
	f.follow(always(mishap{status: http.StatusConflict, body: `{"status": "failed", "message": "no van is free"}`}))
	f.clock.allow(time.Hour)
	id := s.begin("p1")
	s.awaitState(id, actions.Failed)
	require.Contains(t, s.request(id).Error.Message, "no van is free")
	require.Len(t, f.postTimes(), 1)
}

func TestAServiceWithNeitherLookupNorKeysIsTriedOnce(t *testing.T) {
	t.Parallel()
	s, f := newFlakyShop(t, &bookings{}, ownCall, fmt.Sprintf(booking, ""))
	f.follow(always(mishap{status: http.StatusBadGateway, afterWork: true}))
	f.clock.allow(24 * time.Hour)
	id := s.begin("p1")
	s.awaitState(id, actions.OutcomeUnknown)
	f.follow(nil)
	s.restart()
	s.awaitState(s.begin("p2"), actions.Succeeded)
	require.Equal(t, actions.OutcomeUnknown, s.request(id).State)
	require.Len(t, f.postTimes(), 2)
}

// The service is down for minutes at a time and loses answers in between, while rivals repeat their proposals and
// the executions are cut off at random points.
func TestRacingRetriesThroughOutagesAndRestartsActOnce(t *testing.T) {
	t.Parallel()
	const parcels, rivals = 6, 4
	for name, c := range map[string]struct {
		api  *bookings
		call string
	}{
		"our protocol":   {nil, ownCall},
		"a lookup alone": {&bookings{}, fmt.Sprintf(booking, byRef)},
		"keys alone":     {&bookings{heedsKeys: true}, fmt.Sprintf(booking, ", idempotent: true")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var api http.Handler
			if c.api != nil {
				api = c.api
			}
			s, f := newFlakyShop(t, api, ownCall, c.call)
			random, start := rand.New(rand.NewPCG(3, 4)), f.clock.Now()
			f.follow(func(*http.Request) mishap {
				switch age := f.clock.Now().Sub(start); {
				case age < 3*time.Minute || age > 4*time.Minute && age < 11*time.Minute:
					return mishap{status: http.StatusServiceUnavailable, afterWork: random.IntN(4) == 0}
				case random.IntN(2) == 0:
					return mishap{status: http.StatusGatewayTimeout, afterWork: random.IntN(2) == 0}
				default:
					return mishap{}
				}
			})
			f.clock.allow(5 * time.Hour)
			var ids [parcels][]string
			for range 6 {
				var mu sync.Mutex
				var group sync.WaitGroup
				for n := range parcels * rivals {
					group.Go(func() {
						request, err := s.as(clerk()).Propose(t.Context(), upgrade(fmt.Sprint("p", n%parcels), "two_day"))
						if err != nil {
							t.Error(err)
							return
						}
						mu.Lock()
						defer mu.Unlock()
						ids[n%parcels] = append(ids[n%parcels], request.ID)
					})
				}
				group.Wait()
				s.restart()
			}
			var want []string
			for _, answers := range ids {
				require.Len(t, slices.Compact(answers), 1)
				s.awaitState(answers[0], actions.Succeeded)
				want = append(want, answers[0])
			}
			f.follow(nil) // It orders the handlers' writes before the reads below.
			var done []string
			if c.api != nil {
				done = c.api.refs
			}
			for _, purchase := range s.carrier.Ledger() {
				done = append(done, purchase.Key)
			}
			require.ElementsMatch(t, want, done, strings.Join(done, " "))
			require.Greater(t, f.clock.Now().Sub(start), 3*time.Minute)
		})
	}
}
