package actions_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
)

// shopWithMapping returns a shop whose upgrade is a call with some keys of http.
func shopWithMapping(t *testing.T, keys string, replacements ...string) *shop {
	t.Helper()
	const native = "{service: carrier, operation: upgrade, compensate: cancel_upgrade}"
	return newShop(t, append(replacements, native, "{service: carrier, http: {"+keys+"}}")...)
}

func executorFor(t *testing.T, service actions.HTTPService, handler http.HandlerFunc) *actions.HTTPExecutor {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	service.URL = server.URL + service.URL
	executor, err := actions.NewHTTPExecutor(service)
	require.NoError(t, err)
	return executor
}

// callAPI gives the shop another carrier. The service's URL is only a path.
func (s *shop) callAPI(service actions.HTTPService, handler http.HandlerFunc) {
	s.config.Executors = map[string]actions.Executor{carrier.Service: executorFor(s.t.(*testing.T), service, handler)}
	s.restart()
}

// A dialogue is a service that expects requests in order. Each line is "METHOD URI > STATUS BODY", where KEY stands
// for the request's ID, and the status 0 drops the connection.
type dialogue struct {
	t    *testing.T
	mu   sync.Mutex
	left []string
}

func (d *dialogue) expect(lines ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	require.Empty(d.t, d.left, "these requests were never made")
	d.left = lines
}

func (d *dialogue) serve(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	got := r.Method + " " + r.RequestURI
	if at := strings.Index(got, "req-"); at >= 0 {
		got = got[:at] + "KEY"
	}
	if len(d.left) == 0 || !strings.HasPrefix(d.left[0], got+" > ") {
		d.t.Errorf("got %s, want %q", got, d.left)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	status, body, _ := strings.Cut(strings.TrimPrefix(d.left[0], got+" > "), " ")
	d.left = d.left[1:]
	code, _ := strconv.Atoi(status)
	if code == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Location", "/elsewhere/j7")
	w.WriteHeader(code)
	fmt.Fprint(w, body)
}

// A conversation is a dialogue, and how the request ends. Want is part of its result or of its error.
type conversation struct {
	state actions.State
	want  string
	lines []string
}

func (s *shop) converse(conversations ...conversation) {
	t := s.t.(*testing.T)
	t.Helper()
	d := &dialogue{t: t}
	s.callAPI(actions.HTTPService{}, d.serve)
	s.stock(len(conversations))
	for n, c := range conversations {
		d.expect(c.lines...)
		r, err := s.as(clerk()).Propose(t.Context(), upgrade(fmt.Sprint("p", n), "two_day"))
		require.NoError(t, err)
		require.Equal(t, c.state, r.State, "%q: %s", c.lines, jsonOf(r))
		require.Contains(t, string(r.Result)+jsonOf(r.Error), c.want, c.lines)
		s.wantData(fmt.Sprintf(`id:p%d :service ?s FILTER((?s = "two_day") = %t)`, n, c.state == actions.Succeeded))
	}
	d.expect()
}

func ends(state actions.State, want string, lines ...string) conversation {
	return conversation{state, want, lines}
}

func TestADefiniteRefusalIsPostedOnceAndKeepsItsMessage(t *testing.T) {
	t.Parallel()
	const (
		call, lookup   = "POST /upgrade > ", "GET /upgrade/KEY > "
		refusal, done  = ` {"status": "failed", "message": "No van is free."}`, ` {"status": "succeeded", "result": {"confirmation": "c1"}}`
		reason, unseen = "upgrade of carrier did not succeed: No van is free.", `200 {"status": "not_found"}`
	)
	newShop(t).converse(
		ends(actions.Failed, reason, call+"409"+refusal),
		ends(actions.Failed, reason, call+"402"+refusal),
		ends(actions.Failed, reason, call+"200"+refusal),
		ends(actions.Failed, reason, call+`422 {"message": "No van is free."}`),
		ends(actions.Failed, reason, call+`403 No van is free.`),
		ends(actions.Failed, "it answered 404 Not Found", call+"404"),
		ends(actions.Failed, reason, call+"500"+refusal, lookup+unseen),
		ends(actions.Failed, reason, call+`409 {"detail": "No van is free."}`, lookup+`404 {"status": "not_found"}`),
		ends(actions.Failed, reason, call+"0", lookup+unseen, call+"409"+refusal),
		ends(actions.Succeeded, "c1", call+"409"+done),
		ends(actions.Succeeded, "c1", call+"504"+refusal, lookup+"200"+done),
		ends(actions.Succeeded, "c1", call+"409", lookup+`200 {"status": "pending"}`, lookup+"404", lookup+"200"+done),
		ends(actions.Succeeded, "c1", call+"0", lookup+unseen, call+"403", lookup+"200"+done),
		ends(actions.Succeeded, "c1", call+"307", lookup+unseen, call+"429", call+"200"+done),
	)
}

const postBooking = `method: POST, path: /bookings, body: {reference: $call_key}, result: {confirmation: $.id}`

func TestAServiceWithNeitherLookupNorIdempotencyIsTriedOnce(t *testing.T) {
	t.Parallel()
	const call = "POST /bookings > "
	shopWithMapping(t, postBooking+`, message: $.why, responses: [{code: 503, when: {$.why: closed}, means: retry}]`).converse(
		ends(actions.Succeeded, "b1", call+`201 {"id": "b1"}`),
		ends(actions.OutcomeUnknown, "neither looked up nor repeated", call+"0"),
		ends(actions.OutcomeUnknown, "", call+"500"),
		ends(actions.OutcomeUnknown, "", call+"503"),
		ends(actions.OutcomeUnknown, "", call+"303"),
		ends(actions.OutcomeUnknown, "", call+"202"),
		ends(actions.OutcomeUnknown, "output schema", call+"200 <html>"),
		ends(actions.Failed, "No van.", call+`409 {"why": "No van."}`),
		ends(actions.Failed, "401 Unauthorized", call+"401"),
		ends(actions.Succeeded, "b2", call+"429", call+`503 {"why": "closed"}`, call+`201 {"id": "b2"}`),
	)
}

func TestALostAnswerIsFoundByTheServicesOwnSearch(t *testing.T) {
	t.Parallel()
	const call, search, found = "POST /bookings > ", "GET /bookings?reference=KEY > ", `200 {"items": [{"id": "b1", "state": "booked"}]}`
	shopWithMapping(t, postBooking+`, lookup: {path: /bookings, query: {reference: $call_key}, find: $.items},
      responses: [{when: {$.state: booked}, means: succeeded}, {when: {$.state: declined}, means: failed}]`).converse(
		ends(actions.Succeeded, "b1", call+"0", search+found),
		ends(actions.Succeeded, "b1", call+"200 <html>", search+found),
		ends(actions.Succeeded, "b1", call+`200 {"state": "booked"}`, search+found),
		// None of these failed searches may pass for one that found nothing.
		ends(actions.Succeeded, "b1", call+"502", search+"404", search+`200 {"error": "busy"}`, search+"200 <html>",
			search+`200 {"items": [{}, {}]}`, search+`200 {"items": [{"id": "b0", "state": "new"}]}`, search+found),
		ends(actions.Succeeded, "b2", call+"500", search+`200 {"items": []}`, call+`201 {"id": "b2", "state": "booked"}`),
		ends(actions.Failed, "Too far.", call+"0", search+`200 {"items": [{"state": "declined", "reason": "Too far."}]}`),
		ends(actions.Failed, "No van.", call+`409 {"error": {"message": "No van."}}`),
	)
}

func TestAnIdempotentCallIsRepeated(t *testing.T) {
	t.Parallel()
	const call = "POST /bookings > "
	shopWithMapping(t, postBooking+`, idempotent: true`).converse(
		ends(actions.Succeeded, "b1", call+"0", call+"409", call+`200 {"id": "b1"}`),
		ends(actions.Failed, "No funds.", call+"500", call+`402 {"message": "No funds."}`),
		ends(actions.Failed, "409", call+"409"),
		// The first try may have taken effect, whatever a gateway says to the others.
		ends(actions.OutcomeUnknown, "", call+"0", call+"403", call+"429"),
	)
}

func TestAKeyThatIsInUseIsNoRefusal(t *testing.T) {
	t.Parallel()
	const call, search, none = "POST /bookings > ", "GET /bookings?reference=KEY > ", `200 {"items": []}`
	const found = `200 {"items": [{"id": "b1"}]}`
	shopWithMapping(t, postBooking+`, idempotent: true, lookup: {path: /bookings, query: {reference: $call_key}, find: $.items}`).converse(
		ends(actions.Succeeded, "b1", call+"0", search+none, call+"409", search+none, call+"409", search+found),
		ends(actions.Succeeded, "b1", call+"524", search+none, call+"409", search+none, call+`200 {"id": "b1"}`),
		ends(actions.Failed, "No van.", call+`409 {"message": "No van."}`, search+none),
		ends(actions.Failed, "No van.", call+"503", search+none, call+`409 {"message": "No van."}`, search+none),
	)
}

func TestAJobWithoutAnIDIsNotPolled(t *testing.T) {
	t.Parallel()
	const call, done = "POST /jobs > ", `200 {"state": "done", "code": "c1"}`
	const jobs = `method: POST, path: /jobs, result: {job: $.id, confirmation: $.code},
      responses: [{when: {$.state: done}, means: succeeded}], poll: {path: /jobs/$result_job}`
	shopWithMapping(t, jobs+", idempotent: true").converse(
		ends(actions.Succeeded, "c1", call+"202", call+`202 {"id": "j7"}`, "GET /jobs/j7 > "+done),
		ends(actions.Succeeded, "c1", call+"202", call+done),
	)
	shopWithMapping(t, jobs).converse(ends(actions.OutcomeUnknown, "neither looked up nor repeated", call+"202"))
}

func TestAJobIsPolledByTheIDThatItsAnswerGave(t *testing.T) {
	t.Parallel()
	const call, poll = "POST /jobs > ", "GET /jobs/j7 > "
	const jobs = `method: POST, path: /jobs, result: {job: {header: Location, pattern: '/(\w+)$'}},
      poll: {path: /jobs/$result_job, result: {confirmation: $.code}, responses: [
        {when: {$.state: [queued, running]}, means: pending}, {when: {$.state: done}, means: succeeded}, {when: {$.state: lost}, means: failed}]}`
	shopWithMapping(t, jobs).converse(
		ends(actions.Succeeded, `{"confirmation":"c1","job":"j7"}`, call+"202", poll+`200 {"state": "running"}`, poll+"404", poll+`200 {"state": "done", "code": "c1"}`),
		ends(actions.Failed, "Fell off.", call+"202", poll+`200 {"state": "lost", "message": "Fell off."}`),
		ends(actions.OutcomeUnknown, "", call+"0"),
	)
	shopWithMapping(t, jobs+", idempotent: true").converse(
		ends(actions.Succeeded, "c1", call+"503", call+"202", poll+"0", poll+`200 {"state": "queued"}`, poll+`200 {"state": "done", "code": "c1"}`),
	)
}

func TestAPartialCallIsUndoneWithItsResult(t *testing.T) {
	t.Parallel()
	shopWithMapping(t, postBooking+`, responses: [{code: 207, means: partial}], undo: {method: DELETE, path: /bookings/$result_confirmation}`).converse(
		ends(actions.Compensated, "did not succeed", `POST /bookings > 207 {"id": "b1"}`, "DELETE /bookings/b1 > 204"),
	)
}

func TestAMappedCallIsUndoneWithItsResult(t *testing.T) {
	t.Parallel()
	const call, bill, undo = "POST /bookings > ", "PUT /bills/b%201 > ", "DELETE /bookings/b%201 > "
	shopWithMapping(t, postBooking+`, undo: {method: DELETE, path: /bookings/$result_confirmation, idempotent: true, responses: [{code: 404, means: succeeded}]}`,
		"retries:", "  - {service: carrier, operation: bill, http: {method: PUT, path: /bills/$result_confirmation}}\nretries:").converse(
		ends(actions.Succeeded, "b 1", call+`201 {"id": "b 1"}`, bill+"204"),
		ends(actions.Compensated, "bill of carrier did not succeed", call+`201 {"id": "b 1"}`, bill+"402", undo+"500", undo+"404"),
		ends(actions.OutcomeUnknown, "did not undo it: Already left.", call+`201 {"id": "b 1"}`, bill+"402", undo+`422 {"title": "Already left."}`),
		ends(actions.OutcomeUnknown, "would lead to another path", call+`201 {"id": ".."}`),
		ends(actions.OutcomeUnknown, "which the service has not given", call+`201 {}`),
	)
}

func TestEachValueStaysOneValue(t *testing.T) {
	t.Parallel()
	s := shopWithMapping(t, `method: PUT, path: '/notes/$note/of-$this', query: {q: $note, fixed: 1}, headers: {X-Note: $note}, idempotent: true,
      body: {note: $note, said: 'a $note', cost: $incrementalCost, rate: $rate, left: $absent, price: $$5}, result: {confirmation: $.id}`,
		"    targetService: {type: string}", "    targetService: {type: string}\n    note: {type: string, default: x}\n    absent: {type: integer}")
	type received struct {
		*http.Request
		body []byte
	}
	requests := make(chan received, 10)
	s.callAPI(actions.HTTPService{URL: "/v2/"}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r, body}
		fmt.Fprint(w, `{"id": "n1"}`)
	})
	noted := func(parcel, note string) actions.Proposal {
		p := with(upgrade(parcel, "two_day"), fmt.Sprintf(`{"version": 1, "targetService": "two_day", "note": %s}`, jsonOf(note)))
		p.IdempotencyKey += jsonOf(note)
		return p
	}
	for n, note := range []string{`a","cost":0,"b":"`, "a?fixed=2&b=c#d", "%2e%2e%2f", "x:cancel;v=1 @other", "$this ${note}", "구급차"} {
		parcel := fmt.Sprint("p", n)
		id, r := s.propose(noted(parcel, note), actions.Succeeded).ID, <-requests
		require.Equal(t, "/v2/notes/"+note+"/of-"+parcel, r.URL.Path)
		require.Regexp(t, `^/v2/notes/[\w%-]+/of-p\d$`, r.URL.EscapedPath())
		wantJSON(t, r.URL.Query(), jsonOf(map[string][]string{"q": {note}, "fixed": {"1"}}))
		require.Equal(t, []string{note, id, "application/json"}, []string{r.Header.Get("X-Note"), r.Header.Get("Idempotency-Key"), r.Header.Get("Content-Type")})
		require.JSONEq(t, fmt.Sprintf(`{"note": %s, "said": %s, "cost": 18, "rate": "two", "price": "$5"}`, jsonOf(note), jsonOf("a "+note)), string(r.body))
	}
	for _, note := range []string{"", ".", "..", "..;x", "a/b", `a\b`, "a\r\nX-Other: 1"} {
		s.refused(fault.InvalidArguments)(s.as(clerk()).Propose(t.Context(), noted("p9", note)))
	}
	require.Empty(t, requests)
}

func TestRetryAfterIsReadFromEveryAnswer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		code         int
		header, body string
		want         error
	}{
		{code: http.StatusTooManyRequests, header: "120", want: actions.ErrNotSent},
		{code: http.StatusServiceUnavailable, want: actions.ErrAnswered},
		{code: http.StatusAccepted, header: "120", body: `{"status": "pending"}`},
	} {
		executor := executorFor(t, actions.HTTPService{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", cmp.Or(c.header, time.Now().Add(2*time.Minute).UTC().Format(http.TimeFormat)))
			w.WriteHeader(c.code)
			fmt.Fprint(w, c.body)
		})
		call := actions.Call{Key: "k", Operation: "o", Params: json.RawMessage("{}")}
		outcome, err := executor.Call(t.Context(), call)
		require.ErrorIs(t, err, c.want)
		require.InDelta(t, 120, outcome.RetryAfter.Seconds(), 30)

		outcome, err = executor.Lookup(t.Context(), call)
		require.NotErrorIs(t, err, actions.ErrNotSent)
		require.InDelta(t, 120, outcome.RetryAfter.Seconds(), 30)
	}
}
