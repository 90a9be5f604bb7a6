package contracts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The variables that only a mapped call has.
const (
	callKey = "call_key"
	undoKey = "undo_key"
)

// An httpCall maps a call, or its compensation, to an API that knows nothing of Ontic.
type httpCall struct {
	Exchange exchange `yaml:",inline"`
	// Idempotent says that the service acts at most once, however often it gets the request.
	Idempotent bool `yaml:"idempotent"`
	// Lookup finds a try whose answer was lost. Poll follows one whose answer was pending.
	Lookup *exchange `yaml:"lookup"`
	Poll   *exchange `yaml:"poll"`
	Undo   *httpCall `yaml:"undo"`

	// variables are those that it may use besides the bindings: keys and results.
	variables []string
	// polledBy are the names of its own results that Poll uses.
	polledBy []string
}

// An exchange is one request, and how to read its answer.
type exchange struct {
	Method  string              `yaml:"method"`
	Path    string              `yaml:"path"`
	Query   map[string]template `yaml:"query"`
	Headers map[string]template `yaml:"headers"`
	Body    template            `yaml:"body"`
	Form    template            `yaml:"form"`

	Find      jsonPath                `yaml:"find"`
	Responses []responseRule          `yaml:"responses"`
	Result    map[string]resultSource `yaml:"result"`
	Message   jsonPath                `yaml:"message"`

	segments []text // of Path
	// asks says that it is a lookup or a poll.
	asks bool
}

// selects reports whether the query says what the request is about, so that a lost value would widen it.
func (e *exchange) selects() bool { return e.asks || e.Method == http.MethodDelete }

// mappedCall checks the keys of a call that has http, and names its operations.
func (c *compiler) mappedCall(call *Call) error {
	switch {
	case call.HTTP == nil:
		return nil
	case call.Service == "" || call.Source != "":
		return errors.New("http needs a service: the name under which the server's configuration has its url")
	case call.Compensate != "":
		return errors.New("compensate names an operation of Ontic's protocol; give the request as http.undo")
	case call.HTTP.Undo != nil && call.HTTP.Undo.Undo != nil:
		return errors.New("http: undo: an undo cannot have one of its own")
	case call.HTTP.Undo != nil:
		call.Compensate = "undo"
	}
	call.Operation = cmp.Or(call.Operation, c.Name)
	return nil
}

// requests checks the mapped calls, once all the variables are declared.
func (c *compiler) requests() error {
	var results, mapped []string // the variables that earlier calls give, and those of them that are mapped
	for i, call := range c.Calls {
		if call.HTTP == nil {
			results = append(results, c.names[len(c.namesBeforeCalls()):]...)
			continue
		}
		own := call.HTTP.resultVariables()
		err := c.httpCall(call.HTTP, append([]string{callKey}, results...), callKey)
		if at := slices.IndexFunc(own, func(name string) bool { return slices.Contains(mapped, name) }); at >= 0 {
			err = fmt.Errorf("result: an earlier call gives $%s too, and this one would overwrite it; use another name", own[at])
		}
		results, mapped = append(results, own...), append(mapped, own...)
		if undo := call.HTTP.Undo; undo != nil && err == nil {
			err = under("undo", c.httpCall(undo, append([]string{callKey, undoKey}, results...), undoKey))
		}
		if err != nil {
			return fmt.Errorf("calls[%d].http: %w", i, err)
		}
	}
	for _, m := range c.results {
		if slices.Contains(c.output.Required, m.name) && m.schema.Default == nil && !slices.Contains(results, resultPrefix+m.name) {
			return fmt.Errorf("output requires %s, and no call gives it: add result: {%[1]s: $.PATH}", m.name)
		}
	}
	return nil
}

// under adds a key to an error that may be nil.
func under(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

func (h *httpCall) exchanges() []*exchange {
	return slices.DeleteFunc([]*exchange{&h.Exchange, h.Lookup, h.Poll}, func(e *exchange) bool { return e == nil })
}

func (h *httpCall) resultVariables() (names []string) {
	for _, e := range h.exchanges() {
		for _, name := range slices.Sorted(maps.Keys(e.Result)) {
			names = append(names, resultPrefix+name)
		}
	}
	return names
}

// httpCall takes the variables that the call may use besides the bindings, and the one that holds its own key.
func (c *compiler) httpCall(h *httpCall, others []string, key string) error {
	h.variables = slices.Concat(others, h.resultVariables())
	for _, name := range h.variables {
		if slices.Contains(c.namesBeforeCalls(), name) {
			return fmt.Errorf("$%s is a variable of the call: rename the param or column that has this name", name)
		}
	}
	call := templateScope{compiler: c, others: others, named: map[string]bool{}}
	if err := cmp.Or(call.exchange(&h.Exchange), h.checkKeyHeaders(key)); err != nil {
		return err
	}
	switch {
	case h.Exchange.Find.Path != nil:
		return errors.New("find belongs to a lookup or a poll")
	case h.Exchange.canMean(NotFound):
		return errors.New("responses: not_found is an answer to a lookup; for a call, write failed or retry")
	case h.Exchange.canMean(Pending) && h.Poll == nil && h.Lookup == nil && !h.Idempotent:
		return errors.New("responses: after pending there is no way to learn the outcome: add poll or lookup")
	case h.Poll == nil && h.Lookup == nil && h.Exchange.readsState() && !h.Exchange.canMean(Succeeded):
		return errNoSuccess
	}
	if h.Poll != nil {
		poll := templateScope{compiler: c, others: h.variables, named: map[string]bool{}}
		if err := poll.question(h.Poll, h); err != nil {
			return under("poll", err)
		}
		for _, name := range h.resultVariables() {
			if poll.named[name] {
				h.polledBy = append(h.polledBy, strings.TrimPrefix(name, resultPrefix))
			}
		}
	}
	if h.Lookup == nil {
		return nil
	}
	lookup := templateScope{compiler: c, others: others, named: map[string]bool{}}
	if err := lookup.question(h.Lookup, h); err != nil {
		return under("lookup", err)
	}
	inPath := slices.ContainsFunc(h.Lookup.segments, func(t text) bool { return len(t) > 1 })
	switch {
	case lookup.named[key] && !call.named[key] && !h.Idempotent:
		return fmt.Errorf("lookup: it asks for $%s, which the call does not send, so it would never find anything", key)
	case h.Lookup.Find.Path == nil && !h.Lookup.canMean(NotFound):
		return errors.New("lookup: say how the service answers that it has nothing: give a search find, such as $.items, " +
			"or add responses: [{code: 404, means: not_found}]")
	case h.Lookup.Find.Path == nil && !inPath && !h.Lookup.readsState():
		return errors.New("lookup: an empty list would count as a success: give find, the path of the matches, such as $.items or $")
	default:
		return nil
	}
}

var errNoSuccess = errors.New("responses: say which answer means succeeded, such as {when: {$.state: done}, means: succeeded}")

// checkKeyHeaders catches a compensation under the key of its call, which the service would answer from memory.
func (h *httpCall) checkKeyHeaders(key string) error {
	for name, value := range h.Exchange.Headers {
		switch {
		case !strings.Contains(strings.ToLower(name), "idempoten"):
		case !slices.Contains(value.text.variables(), key):
			return fmt.Errorf("headers: %s must hold $%s", name, key)
		case !h.Idempotent:
			return fmt.Errorf("headers: with %s, add idempotent: true", name)
		}
	}
	return nil
}

// question checks a lookup or a poll, and completes it from its call. It must not take for a success a record
// that the call would have read as a refusal.
func (s templateScope) question(e *exchange, h *httpCall) error {
	e.Method, e.asks = cmp.Or(e.Method, http.MethodGet), true
	if err := s.exchange(e); err != nil {
		return err
	}
	if e.Result == nil {
		e.Result = h.Exchange.Result
	}
	e.Message = cmp.Or(e.Message, h.Exchange.Message)
	if !slices.ContainsFunc(e.Responses, responseRule.isFor2xx) {
		e.Responses = append(e.Responses, h.Exchange.stateRules()...)
		if h.Poll != nil && h.Poll != e {
			e.Responses = append(e.Responses, h.Poll.stateRules()...)
		}
	}
	switch {
	case e.Method != http.MethodGet && e.Method != http.MethodPost:
		return errors.New("method: it must change nothing, so it is GET, or POST for a search")
	case len(s.named) == 0:
		return errors.New("it names no variable, so it cannot tell one call from another; use $call_key, or in poll $result_NAME")
	case (h.Poll != nil || e.readsState()) && !e.canMean(Succeeded):
		return errNoSuccess
	default:
		return nil
	}
}

var (
	methods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodGet}
	// pathLiteral has the characters of a segment that need no escape (RFC 3986, section 3.3).
	pathLiteral = regexp.MustCompile(`^[\w.~!$&'()*+,;=:@-]*$`)
	headerName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	// reservedHeader matches those that carry credentials, frame the request, or tell a proxy to send it elsewhere.
	reservedHeader = regexp.MustCompile(`(?i)authorization|authenticate|cookie|api-?key|(auth|access|security)-token|method-override|` +
		`^(host|connection|content-length|(transfer|accept|content)-encoding|te|trailer|upgrade|expect|keep-alive|forwarded|` +
		`x-(host|real-ip|http-method|rewrite-url|original-ur[li])|(proxy|x-forwarded|x-envoy)-.*)$`)
)

func checkHeaderName(name string) error {
	switch {
	case !headerName.MatchString(name):
		return fmt.Errorf("%q is not the name of a header: use letters, digits and '-'", name)
	case reservedHeader.MatchString(name):
		return fmt.Errorf("a contract cannot set or read %s; the operator gives the address and the credentials under services", name)
	default:
		return nil
	}
}

func (s templateScope) exchange(e *exchange) error {
	switch {
	case !slices.Contains(methods, e.Method):
		return fmt.Errorf("method: give one of %s", strings.Join(methods, ", "))
	case !e.Body.isNull() && !e.Form.isNull():
		return errors.New("give body or form, not both")
	case e.Method == http.MethodGet && (!e.Body.isNull() || !e.Form.isNull()):
		return errors.New("a GET has no body: use query, or method: POST")
	case !e.Form.isNull() && e.Form.members == nil:
		return errors.New("form: give names with values")
	}
	err := cmp.Or(under("path", s.path(e)), under("body", s.check(e.Body, need{})), under("form", s.check(e.Form, need{})))
	for _, name := range slices.Sorted(maps.Keys(e.Query)) {
		err = cmp.Or(err, under("query: "+name, s.check(e.Query[name], need{present: e.selects(), scalarOrList: true})))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		err = cmp.Or(err, under("headers", checkHeaderName(name)), under("headers: "+name, s.check(e.Headers[name], need{scalar: true})))
	}
	for i := range e.Responses {
		err = cmp.Or(err, under(fmt.Sprintf("responses[%d]", i), s.rule(&e.Responses[i])))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Result)) {
		if source := e.Result[name]; !variablePattern.MatchString(name) || source.path.Path == nil && source.header == "" {
			err = cmp.Or(err, fmt.Errorf("result: %q must be letters, digits and underscores, and have a JSONPath such as $.id", name))
		}
	}
	return err
}

func (s templateScope) path(e *exchange) error {
	rest, rooted := strings.CutPrefix(e.Path, "/")
	switch {
	case !rooted:
		return errors.New("begin it with /; it follows the url that the operator gives the service")
	case strings.Contains(rest, "?"):
		return errors.New("give what follows ? as query: {NAME: VALUE}")
	case strings.Contains(e.Path, "//"):
		return errors.New("it has an empty segment")
	}
	for source := range strings.SplitSeq(rest, "/") {
		segment := parseText(source)
		for i := 0; i < len(segment); i += 2 {
			switch literal := segment[i]; {
			case strings.Contains(literal, "{") || i == 0 && strings.HasPrefix(literal, ":"):
				return fmt.Errorf("write a variable as $NAME, not as %s", source)
			case !pathLiteral.MatchString(literal) || isDotSegment(literal) && len(segment) == 1:
				return fmt.Errorf("%q is not a plain segment: it may not be . or .., nor have a space, a %% or another character that a URL escapes", source)
			}
		}
		if err := s.checkText(segment); err != nil {
			return err
		}
		e.segments = append(e.segments, segment)
	}
	return nil
}

// isDotSegment also knows "..;x", since some servers drop what follows a semicolon.
func isDotSegment(segment string) bool {
	name, _, _ := strings.Cut(segment, ";")
	name = strings.TrimSpace(name)
	return name == "." || name == ".."
}
