package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology/contracts"
)

// standIns play every service and source that a package's contracts call, for one case. They answer
// real HTTP requests from the real executor, so that a contract's mapping is put to work. They keep a
// ledger of what they did, which in Ontic's protocol shows any call that was sent twice.
type standIns struct {
	pkg   *casePackage
	clock *clock
	// abandon ends the case, when it has no answer to give.
	abandon context.CancelCauseFunc

	mu sync.Mutex
	// script has the case's own answers, which come before the package's.
	script, usual map[string]*sequences
	outcomes      map[string]actions.Outcome // by key
	ledger        []purchase
	received      []receivedCall
}

// A purchase is a call that took effect.
type purchase struct {
	key, service, object string
	undone               bool
}

// sequences are one service's routes, with how many answers each has given.
type sequences struct {
	routes routes
	given  map[string]int
}

func sequencesOf(services Services) map[string]*sequences {
	all := map[string]*sequences{}
	for name, routes := range services {
		all[name] = &sequences{routes, map[string]int{}}
	}
	return all
}

// next returns the answer to a request, and whether it is in turn. After the last it returns that again.
func (s *sequences) next(t try, r *http.Request) (_ answer, found, inTurn bool) {
	if s == nil {
		return answer{}, false, false
	}
	route := t.route()
	if t.Mapped != nil {
		route = match(r, s.routes.patterns()...)
	}
	list, place := s.routes[route], s.given[route]
	if len(list) == 0 {
		return answer{}, false, false
	}
	s.given[route]++
	for _, a := range list {
		if place -= max(a.Times, 1); place < 0 || a.Repeat {
			return a, true, true
		}
	}
	return list[len(list)-1], true, false
}

func newStandIns(pkg *casePackage, clock *clock, abandon context.CancelCauseFunc) *standIns {
	return &standIns{pkg: pkg, clock: clock, abandon: abandon, usual: sequencesOf(pkg.services), outcomes: map[string]actions.Outcome{}}
}

// config returns the settings that send a server's calls to the stand-ins.
func (s *standIns) config() actions.Config {
	config := actions.Config{Executors: map[string]actions.Executor{}, Sources: s, Clock: s.clock}
	for name := range callsTo(s.pkg.contracts) {
		config.Executors[name] = executor{s, name}
	}
	return config
}

// Executor implements [actions.Sources]. No SQL is run.
func (s *standIns) Executor(_, source string) (actions.Executor, error) {
	return executor{s, source}, nil
}

// Wrote implements [actions.Sources]. No sync will echo the change.
func (*standIns) Wrote(*dataset.Tx, string, *dataset.Draft) {}

// Freshness implements [actions.Sources]. The case's data is all that the source holds.
func (s *standIns) Freshness(*dataset.Tx, string, string) (actions.Freshness, error) {
	return actions.Freshness{SyncedAt: s.clock.Now()}, nil
}

// play replaces the script, and forgets the calls received so far.
func (s *standIns) play(script Services) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.received = sequencesOf(script), nil
}

// unplayed returns the script's first answer that is still to be given, and what it is for.
func (s *standIns) unplayed() (first located) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, script := range s.script {
		for route, list := range script.routes {
			left := script.given[route]
			for _, a := range list {
				if left -= max(a.Times, 1); left < 0 && (!first.given() || a.line < first.line) {
					first = located{route + " of " + name, a.line}
				}
			}
		}
	}
	return first
}

func (s *standIns) calls() []receivedCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

func (s *standIns) purchases() []purchase {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ledger)
}

// An executor reaches one stand-in.
type executor struct {
	*standIns
	service string
}

// A try is one call or lookup.
type try struct {
	actions.Call
	service string
	lookup  bool
	// deadline is when the caller gives up, on the case's clock.
	deadline time.Time
}

// route is that of a try in Ontic's protocol.
func (t try) route() string {
	if t.lookup {
		return lookupRoute
	}
	return t.Operation
}

// Call implements [actions.Executor].
func (e executor) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return e.send(ctx, try{Call: call, service: e.service}, actions.Executor.Call)
}

// Lookup implements [actions.Executor].
func (e executor) Lookup(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return e.send(ctx, try{Call: call, service: e.service, lookup: true}, actions.Executor.Lookup)
}

// send gives each try a port of its own, since a mapped request need not say which call it is for.
func (s *standIns) send(ctx context.Context, t try, method func(actions.Executor, context.Context, actions.Call) (actions.Outcome, error)) (actions.Outcome, error) {
	if deadline, ok := ctx.Deadline(); ok {
		t.deadline = s.clock.Now().Add(time.Until(deadline))
	}
	var requests atomic.Int32
	url, stop, err := host(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t := t
		t.lookup = requests.Add(1) > 1 || t.lookup // A call may confirm a refusal with a lookup.
		s.serve(t, w, r)
	}))
	if err != nil {
		s.abandon(err)
		return actions.Outcome{}, err
	}
	defer stop() //nolint:errcheck // the outcome is in hand
	over, err := actions.NewHTTPExecutor(actions.HTTPService{URL: url})
	if err != nil {
		return actions.Outcome{}, err
	}
	outcome, err := method(over, context.WithoutCancel(ctx), t.Call) // A stand-in never waits, so only a busy machine could time out.
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.noteLocked(t, outcome)
	}
	return outcome, err
}

// noteLocked keeps the books by what an answer meant, which for a mapped API only the contract knows.
func (s *standIns) noteLocked(t try, outcome actions.Outcome) {
	sameKey := func(p purchase) bool { return p.key == t.Key }
	switch outcome.Status {
	case actions.StatusNotFound:
		return
	case actions.StatusFailed:
		if t.Mapped != nil || s.outcomes[t.Key].Status == actions.StatusPending {
			s.ledger = slices.DeleteFunc(s.ledger, sameKey)
		}
	case actions.StatusSucceeded, actions.StatusPartial, actions.StatusPending:
		if !slices.ContainsFunc(s.ledger, sameKey) {
			s.performLocked(t)
		}
	}
	s.outcomes[t.Key] = outcome
}

func (s *standIns) performLocked(t try) {
	if t.Compensates == "" {
		s.ledger = append(s.ledger, purchase{key: t.Key, service: t.service, object: t.Object.ID})
	} else if i := slices.IndexFunc(s.ledger, func(p purchase) bool { return p.key == t.Compensates }); i >= 0 {
		s.ledger[i].undone = true
	}
}

func (s *standIns) serve(t try, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	a := s.choose(t, r, body)
	switch a.Fate {
	case unavailable:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case stall:
		s.clock.moveTo(t.deadline)
		panic(http.ErrAbortHandler)
	case dropRequest, dropReply:
		panic(http.ErrAbortHandler)
	case asUsual, decline, partial, twice:
	}
	if a.JSON != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, value := range a.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(a.Status)
	_, _ = w.Write(a.JSON) // fails only if the caller has gone
}

// choose does the work that a request asks for, as far as its fate allows, and returns its answer.
func (s *standIns) choose(t try, r *http.Request, body []byte) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.lookup {
		s.received = append(s.received, receivedCall{t, r.Clone(context.Background()), body})
	}
	a, _, scripted := s.script[t.service].next(t, r)
	if !scripted {
		a = answer{Fate: asUsual}
	}
	if a.Status != 0 || a.Fate == unavailable || a.Fate == dropRequest {
		return a
	}
	usual, found, _ := s.usual[t.service].next(t, r)
	switch {
	case a.Fate != asUsual || a.Result != nil || a.Message != "":
		if a.Result == nil {
			a.Result = usual.Result
		}
	case found:
		a = usual
	}
	if t.Mapped != nil && a.Status == 0 && a.Fate == asUsual {
		s.abandon(fmt.Errorf("the stand-in for %s has no answer to %q: add that route under services.%[1]s", t.service, r.Method+" "+r.URL.Path))
		return answer{Fate: dropRequest}
	}
	switch {
	case a.Status != 0 || a.Fate == unavailable || a.Fate == dropRequest:
	case t.Mapped == nil:
		a.Status = http.StatusOK
		a.JSON, _ = json.Marshal(s.outcomeLocked(t, a)) // its result was JSON
	case !t.lookup:
		s.noteLocked(t, actions.Outcome{Status: actions.StatusSucceeded})
	}
	return a
}

// outcomeLocked plays Ontic's protocol.
func (s *standIns) outcomeLocked(t try, a answer) actions.Outcome {
	if t.lookup {
		known := s.outcomes[t.Key]
		known.Status = cmp.Or(known.Status, actions.StatusNotFound)
		return known
	}
	outcome := actions.Outcome{Status: actions.StatusFailed, Message: cmp.Or(a.Message, "The service declined.")}
	if a.Fate != decline {
		s.performLocked(t)
		result := a.Result
		if contract, err := s.pkg.contracts.Get(t.Action); err == nil && result == nil {
			result = sampleResult(contract)
		}
		outcome = actions.Outcome{Status: actions.StatusSucceeded, Message: a.Message}
		outcome.Result, _ = json.Marshal(result) // its values are JSON
	}
	if a.Fate == twice {
		s.performLocked(t)
	}
	if a.Fate == partial {
		outcome.Status, outcome.Message = actions.StatusPartial, cmp.Or(a.Message, "Only a part was done.")
	}
	s.outcomes[t.Key] = outcome
	return outcome
}

// sampleResult makes up the plainest value for each property that a contract's output requires.
func sampleResult(contract *contracts.Contract) Values {
	var output struct {
		Required   []string
		Properties map[string]struct {
			Type any
			Enum []json.RawMessage
		}
	}
	_ = json.Unmarshal(contract.Output, &output) // A schema of another form needs a result from the package.
	samples := map[string]string{"integer": "1", "number": "1", "boolean": "true", "array": "[]", "object": "{}"}
	result := Values{}
	for _, name := range output.Required {
		property := output.Properties[name]
		result[name] = append(property.Enum, json.RawMessage(cmp.Or(samples[fmt.Sprint(property.Type)], `"stand-in"`)))[0]
	}
	return result
}
