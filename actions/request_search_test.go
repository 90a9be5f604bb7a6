package actions_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

// countRequests counts those that meet a filter, in the view that is made for another.
func (s *shop) countRequests(narrowedBy, filter string) (string, error) {
	view, err := s.as(approver()).RequestObjects(s.t.Context(), "", []byte(narrowedBy))
	if err != nil {
		return "", err
	}
	count, err := view.Aggregate(s.t.Context(), objects.AggregateRequest{Type: actions.RequestType, Filter: []byte(filter)})
	return string(count), err
}

func TestANarrowedSearchOfRequestsEqualsAWholeOne(t *testing.T) {
	t.Parallel()
	s, random := newShop(t), rand.New(rand.NewPCG(3, 9))
	var made []*actions.Request
	for n := range 12 {
		proposal := with(relabel(fmt.Sprint("p", n%3), fmt.Sprint(n)), fmt.Sprintf(`{"label": "a", "urgency": %d}`, n%2*9))
		request, err := s.as(person(fmt.Sprint("clerk", n%4), "clerk", "KR", 0)).Propose(t.Context(), proposal)
		must(t, err)
		made = append(made, request)
	}
	for range 200 {
		r := made[random.IntN(len(made))]
		at := r.Created.Format(time.RFC3339Nano)
		conditions := []string{
			`"target": "p1"`, `"affects": "id:p2"`, `"target": {"id": "p0"}`, `"target": ["p0", "p1"]`, `"target": {"ne": "p0"}`,
			`"state": "needs_approval"`, `"state": "expired"`, `"action": "relabel"`, `"actor": "` + r.Actor + `"`, `"id": "` + r.ID + `"`,
			`"created": {"gte": "` + at + `"}`, `"created": {"gt": "` + at + `"}`, `"created": {"lt": "` + at + `"}`,
			`"created": "` + at + `"`, `"created": "` + at[:len(time.DateOnly)] + `"`, `"created": {"lte": "` + at[:len(time.DateOnly)] + `"}`,
			`"not": {"actor": "clerk1"}`, `"or": [{"target": "p0"}, {"state": "succeeded"}]`,
		}
		filter := fmt.Sprintf(`{"and": [{%s}, {%s}]}`, conditions[random.IntN(len(conditions))], conditions[random.IntN(len(conditions))])
		got, err := s.countRequests(filter, filter)
		must(t, err)
		want, err := s.countRequests("", filter)
		if must(t, err); got != want {
			t.Fatalf("%s gives %s, not %s", filter, got, want)
		}
	}
}

func TestAnOldRequestIsFoundUnderManyNewerOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes ten thousand requests")
	}
	t.Parallel()
	s := newShop(t)
	s.propose(relabel("p1", "first"), actions.Succeeded)
	var group sync.WaitGroup
	var serial atomic.Int64
	for range 64 {
		group.Go(func() {
			for n := serial.Add(1); n <= 10_000 && !t.Failed(); n = serial.Add(1) {
				if _, err := s.as(clerk()).Propose(t.Context(), relabel("p2", fmt.Sprint(n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	count, err := s.countRequests(`{"target": "p1"}`, "")
	if must(t, err); !strings.Contains(count, `{"count":1}`) {
		t.Errorf("the requests for p1: %s", count)
	}
	_, err = s.countRequests(`{"action": "relabel"}`, "")
	wantCode(t, err, fault.LimitExceeded)
}

// The view holds only the requests that a filter can match, and nothing about the linked objects.
func TestASearchOfRequestsRefusesWhatItCannotSee(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.propose(relabel("p1", "first"), actions.Succeeded)
	s.propose(with(relabel("p1", "second"), `{"label": "a", "urgency": 9}`), actions.NeedsApproval)
	for _, field := range []string{"targetOf", "^target", "affectsOf", "policyOf", "label", "state"} {
		filter := `{"state": "needs_approval", "target": {"` + field + `": {"exists": true}}}`
		count, err := s.countRequests(filter, filter)
		if !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("%s gives %s, %v", filter, count, err)
		}
	}
	const typed = `{"target": {"type": "Parcel", "id": "p1"}}`
	count, err := s.countRequests(typed, typed)
	if must(t, err); !strings.Contains(count, `{"count":2}`) {
		t.Errorf("%s gives %s", typed, count)
	}
}

func TestRequestsAreDescribedAsEmptyOnlyToThoseWhoSeeNone(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.propose(relabel("p1", "first"), actions.Succeeded)
	for region, empty := range map[string]bool{"KR": false, "US": true} {
		view, err := s.as(person("other", "clerk", region, 0)).RequestObjects(t.Context(), actions.AnyRequest, nil)
		must(t, err)
		described, err := view.Describe(objects.DescribeRequest{Type: actions.RequestType})
		if must(t, err); strings.Contains(string(described), `"empty":true`) != empty {
			t.Errorf("in %s: %s", region, described)
		}
	}
}
