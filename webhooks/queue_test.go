package webhooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/wire"
)

// A script is a receiver on a fake clock. It answers with a status, or with 0 drops the connection.
type script struct {
	status     func(sequence uint64) int
	retryAfter string

	mu    sync.Mutex
	posts int
	taken []uint64
	last  time.Time // of a post that was taken
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	var n wire.Notification
	if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posts++
	status := s.status(n.Data.Sequence)
	if status == 0 {
		return nil, errors.New("dropped")
	}
	if status == http.StatusOK {
		s.taken, s.last = append(s.taken, n.Data.Sequence), time.Now()
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {s.retryAfter}}, Body: http.NoBody}, nil
}

// deliver sends events 1 to count, which take turns among some requests, until they are taken or time is up.
func (s *script) deliver(t *testing.T, count, requests uint64, limit time.Duration) (left queue) {
	t.Setenv("SECRET", "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cyBvbmx5")
	r, err := newReceiver(Endpoint{URL: "http://127.0.0.1/", SecretEnv: "SECRET"}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	r.client.Transport = s
	for n := range count {
		left = append(left, &delivery{message: message{Data: wire.NotificationData{Sequence: n + 1, Request: fmt.Sprint("req-", n%requests)}}})
	}
	for end := time.Now().Add(limit); len(left) > 0 && time.Now().Before(end); left = left.send(t.Context(), r) {
		time.Sleep(max(time.Until(left.due(r)), roundInterval))
	}
	return left
}

func TestAnOutageOfHoursCostsFewPostsAndKeepsTheOrder(t *testing.T) {
	for _, failure := range []int{0, http.StatusServiceUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			const events, requests = 200, 50
			back := time.Now().Add(3 * time.Hour)
			s := &script{status: func(uint64) int {
				if time.Now().Before(back) {
					return failure
				}
				return http.StatusOK
			}}
			require.Empty(t, s.deliver(t, events, requests, 4*time.Hour))
			require.Len(t, s.taken, events)
			require.Less(t, s.last.Sub(back), maxOutageBackoff+time.Second)
			require.Less(t, s.posts, events+3*3600/20*maxSubjects)
			for i, sequence := range s.taken {
				require.True(t, sequence <= requests || slices.Contains(s.taken[:i], sequence-requests), "event %d came early", sequence)
			}
		})
	}
}

func TestAnEventThatIsRefusedForEverIsKeptAndPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := &script{status: func(sequence uint64) int {
			if sequence == 1 {
				return http.StatusBadRequest
			}
			return http.StatusOK
		}}
		left := s.deliver(t, 6, 2, 24*time.Hour)
		require.Equal(t, []uint64{2, 4, 6, 3, 5}, s.taken)
		require.Less(t, s.last.Sub(began), 2*time.Second)
		require.Len(t, left, 1)
		require.Equal(t, "the receiver answered 400", left[0].problem)
		require.InDelta(t, 24*60/4.4, left[0].tries, 30)
	})
}

func TestEventsThatCrashTheReceiverDoNotStarveOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{status: func(sequence uint64) int {
			if sequence <= 2*maxSubjects {
				return http.StatusBadGateway
			}
			return http.StatusOK
		}}
		require.Len(t, s.deliver(t, 100, 100, time.Hour), 2*maxSubjects)
	})
}

func TestRetryAfterIsHeededUpToALimit(t *testing.T) {
	for header, want := range map[string]time.Duration{"120": 2 * time.Minute, "Sat, 01 Jan 2000 00:10:00 GMT": 10 * time.Minute, "999999": time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			began, s := time.Now(), &script{retryAfter: header}
			s.status = func(uint64) int {
				if s.posts == 1 {
					return http.StatusTooManyRequests
				}
				return http.StatusOK
			}
			require.Empty(t, s.deliver(t, 1, 1, 2*time.Hour))
			require.InDelta(t, want, s.last.Sub(began), float64(time.Second))
		})
	}
}

func TestEveryEventIsTakenOnceWhateverFails(t *testing.T) {
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			random, statuses := rand.New(rand.NewPCG(seed, 0)), []int{0, 200, 200, 200, 302, 400, 429, 500, 503}
			s := &script{status: func(uint64) int { return statuses[random.IntN(len(statuses))] }}
			require.Empty(t, s.deliver(t, 40, 1+seed, 48*time.Hour))
			slices.Sort(s.taken)
			require.Len(t, s.taken, 40)
			require.Len(t, slices.Compact(s.taken), 40)
		})
	}
}

func TestTheTypeOfEachEvent(t *testing.T) {
	of := func(kind actions.Kind, state actions.State) actions.Event {
		return actions.Event{Kind: kind, State: state, Request: "req-1"}
	}
	for _, c := range []struct {
		event actions.Event
		want  string
	}{
		{of(actions.KindProposal, actions.Executing), ""},
		{of(actions.KindProposal, actions.Shadow), "request.shadow"},
		{of(actions.KindReview, actions.Shadow), ""},
		{of(actions.KindRefusal, actions.NeedsApproval), ""},
		{of(actions.KindReview, actions.NeedsApproval), "request.approval_added"},
		{of(actions.KindEscalation, actions.NeedsApproval), "request.escalated"},
		{of(actions.KindDuplicate, actions.NeedsApproval), ""},
		{of(actions.KindInvalidation, actions.Rejected), "request.rejected"},
		{of(actions.KindExpiry, actions.Expired), "request.expired"},
		{of(actions.KindExecution, actions.OutcomeUnknown), "request.outcome_unknown"},
		{of(actions.KindSettlement, actions.Compensated), "request.compensated"},
		{actions.Event{Kind: actions.KindDryRun, State: actions.Denied}, ""},
		{actions.Event{Kind: actions.KindControl}, ""},
		{actions.Event{Kind: actions.KindSource, SourceState: wire.SourceEmpty}, "source.stopped"},
	} {
		require.Equal(t, c.want, typeOf(&c.event), "%+v", c.event)
		require.True(t, c.want == "" || slices.Contains(types(), c.want))
	}
}
