package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"go.yaml.in/yaml/v3"
)

// A Meaning is what an answer says of a call.
type Meaning string

// The meanings. All but the last two are the statuses of Ontic's own protocol.
const (
	Succeeded Meaning = "succeeded"
	Failed    Meaning = "failed"
	Partial   Meaning = "partial"
	Pending   Meaning = "pending"
	NotFound  Meaning = "not_found"
	Retry     Meaning = "retry"   // nothing was done, and a later try may work
	Unknown   Meaning = "unknown" // the service may have acted
)

// A responseRule gives some answers a meaning.
type responseRule struct {
	Code  oneOrMore           `yaml:"code"`
	When  map[string]template `yaml:"when"`
	Means Meaning             `yaml:"means"`

	paths map[string]jsonPath // of When
}

type jsonPath struct{ *jsonpath.Path }

func (p *jsonPath) UnmarshalText(text []byte) (err error) {
	if p.Path, err = jsonpath.Parse(string(text)); err != nil {
		return fmt.Errorf("%q is not a JSONPath such as $.id or $.items[0].id: %w", text, err)
	}
	return nil
}

// A resultSource is where an answer has a member of the result: in its body, or in a header.
type resultSource struct {
	path    jsonPath
	header  string
	pattern *regexp.Regexp
}

func (s *resultSource) UnmarshalYAML(node *yaml.Node) error {
	return under(fmt.Sprintf("line %d: result", node.Line), s.read(node))
}

func (s *resultSource) read(node *yaml.Node) (err error) {
	if node.Kind == yaml.ScalarNode {
		return s.path.UnmarshalText([]byte(node.Value))
	}
	var keys map[string]string
	err = node.Decode(&keys)
	pattern := cmp.Or(keys["pattern"], "(.+)")
	delete(keys, "pattern")
	if s.header = keys["header"]; err != nil || s.header == "" || len(keys) > 1 {
		return errors.New("give a JSONPath such as $.id, or {header: NAME} with an optional pattern")
	}
	if s.pattern, err = regexp.Compile(pattern); err != nil || s.pattern.NumSubexp() != 1 {
		return fmt.Errorf("the pattern %q must be a regular expression with one group in parentheses", pattern)
	}
	return checkHeaderName(s.header)
}

var codePattern = regexp.MustCompile(`^[2-5](\d\d|xx)$`)

func (s templateScope) rule(r *responseRule) error {
	switch {
	case !slices.Contains([]Meaning{Succeeded, Failed, Partial, Pending, NotFound, Retry, Unknown}, r.Means):
		return errors.New("means: give succeeded, failed, partial, pending, not_found, retry or unknown")
	case len(r.Code) == 0 && len(r.When) == 0:
		return errors.New("give code, when or both")
	case slices.ContainsFunc(r.Code, func(code string) bool { return !codePattern.MatchString(code) }):
		return errors.New("code: give an HTTP status such as 409, a class such as 4xx, or a list of them")
	case len(r.Code) == 0:
		r.Code = oneOrMore{"2xx"}
	}
	r.paths = map[string]jsonPath{}
	for _, text := range slices.Sorted(maps.Keys(r.When)) {
		var path jsonPath
		if err := cmp.Or(path.UnmarshalText([]byte(text)), under(text, s.check(r.When[text], need{present: true, scalarOrList: true}))); err != nil {
			return under("when", err)
		}
		r.paths[text] = path
	}
	return nil
}

func (r responseRule) isFor(code int) bool {
	return slices.Contains(r.Code, strconv.Itoa(code)) || slices.Contains(r.Code, strconv.Itoa(code/100)+"xx")
}

func (r responseRule) isFor2xx() bool {
	return slices.ContainsFunc(r.Code, func(code string) bool { return code[0] == '2' })
}

// stateRules returns the rules that read the state of a record, as they would apply to any 2xx.
func (e *exchange) stateRules() (rules []responseRule) {
	for _, r := range e.Responses {
		if r.isFor2xx() && len(r.When) > 0 {
			r.Code = oneOrMore{"2xx"}
			rules = append(rules, r)
		}
	}
	return rules
}

func (e *exchange) readsState() bool { return len(e.stateRules()) > 0 }

func (e *exchange) canMean(meaning Meaning) bool {
	return slices.ContainsFunc(e.Responses, func(r responseRule) bool { return r.Means == meaning })
}

// An HTTPResponse is a service's answer.
type HTTPResponse struct {
	Code   int
	Header http.Header
	// Body is the decoded JSON, with each number a [json.Number]. It is nil if there is none.
	Body any
	// Unreadable says that there was a body, which was cut short, too long or not JSON.
	Unreadable bool
}

// A Reading is what a contract makes of an answer.
type Reading struct {
	// Means is empty for an error that no rule of the contract is about.
	Means Meaning
	// Result is a JSON object.
	Result json.RawMessage
	// Message is the service's.
	Message string
	// Doubt is what keeps an answer from meaning more than Unknown. It quotes nothing of the answer.
	Doubt string
	// Unconfirmed says that Failed may be the word of a gateway or an error handler, and not of the service.
	Unconfirmed bool
}

func (r *mappedRequest) read(response HTTPResponse) Reading {
	e := r.exchange
	if e.Find.Path != nil && response.Code/100 == 2 && response.Code != http.StatusAccepted && response.Body != nil {
		switch matches, found := e.matches(response.Body); {
		case !found:
			return Reading{Means: Unknown, Doubt: "the answer has nothing at the path of find"}
		case len(matches) == 0:
			return Reading{Means: NotFound}
		case len(matches) == 1:
			response.Body = matches[0]
		default:
			return Reading{Means: Unknown, Doubt: fmt.Sprintf("find has %d matches, and should have one", len(matches))}
		}
	}
	result, reading := e.resultOf(response), Reading{Message: MessageOf(response.Body)}
	if e.Message.Path != nil {
		reading.Message = cmp.Or(firstText(e.Message.Select(response.Body)), reading.Message)
	}
	var doubt string
	if i := slices.IndexFunc(e.Responses, func(rule responseRule) bool { return r.fits(rule, response) }); i >= 0 {
		reading.Means = e.Responses[i].Means
	} else if response.Code/100 == 2 {
		reading.Means, doubt = e.meaningOf2xx(response, result)
	}
	merged := maps.Clone(r.pending)
	maps.Copy(merged, result)
	if reading.Means == Succeeded {
		doubt = r.missingResult(response, merged)
	}
	if doubt != "" {
		return Reading{Means: Unknown, Doubt: doubt}
	}
	reading.Result = encodeOrNil(merged)
	return reading
}

// namesOnly matches the normal form of a JSONPath that has no wildcard, index or filter.
var namesOnly = regexp.MustCompile(`^\$(\["[^"]*"\])*$`)

// matches returns the items of the list at find, or else what find selects. A path of names alone must be found:
// if a misspelt name or an error under a 200 meant "no match", the call would be made twice.
func (e *exchange) matches(body any) (matches []any, found bool) {
	matches = e.Find.Select(body)
	if len(matches) == 1 {
		if items, isList := matches[0].([]any); isList {
			return items, true
		}
	}
	found = len(matches) > 0 || !namesOnly.MatchString(e.Find.String())
	return slices.DeleteFunc(matches, func(match any) bool { return match == nil }), found
}

func (r *mappedRequest) fits(rule responseRule, response HTTPResponse) bool {
	if !rule.isFor(response.Code) || len(rule.When) > 0 && response.Unreadable {
		return false
	}
	for text, path := range rule.paths {
		wanted, _, err := (&filler{values: r.values}).fill(rule.When[text])
		choices, isList := wanted.([]any)
		if !isList {
			choices = []any{wanted}
		}
		found := path.Select(response.Body)
		if len(found) == 0 {
			found = jsonpath.NodeList{nil}
		}
		isOther := func(value any) bool {
			return !slices.ContainsFunc(choices, func(choice any) bool { return sameScalar(choice, value) })
		}
		if err != nil || slices.ContainsFunc(found, isOther) {
			return false
		}
	}
	return true
}

// sameScalar takes 7 and "7" for the same, since reference pages seldom say which an error code is.
func sameScalar(a, b any) bool {
	x, xIsScalar := scalarText(a)
	y, yIsScalar := scalarText(b)
	if !xIsScalar || !yIsScalar {
		return a == nil && b == nil
	}
	order, known := compareJSON(encodeOrNil(a), encodeOrNil(b))
	return x == y || known && order == 0
}

// meaningOf2xx returns that of a 2xx which no rule fits, or else why it has none.
func (e *exchange) meaningOf2xx(response HTTPResponse, result Values) (_ Meaning, doubt string) {
	record, _ := response.Body.(Values)
	switch {
	case response.Code == http.StatusAccepted:
		return Pending, ""
	case slices.ContainsFunc(e.Responses, func(r responseRule) bool { return r.isFor(response.Code) }):
		return Unknown, "no rule of responses fits the answer"
	case e.asks && (len(record) == 0 || len(e.Result) > 0 && len(result) == 0):
		return Unknown, "the answer is not a record with the call's result; a search needs find"
	default:
		return Succeeded, ""
	}
}

// missingResult says what a success lacks that asking again may supply. If nothing can, the success stands, and
// the request fails at once on the output schema.
func (r *mappedRequest) missingResult(response HTTPResponse, result Values) string {
	output, canLookUp := r.call.contract.output, r.call.http.Lookup != nil && !r.exchange.asks
	for _, name := range slices.Sorted(maps.Keys(r.exchange.Result)) {
		_, given := result[name]
		if !given && (response.Unreadable && (canLookUp || r.call.http.Idempotent) || canLookUp && output != nil && slices.Contains(output.Required, name)) {
			return "the result " + name + " cannot be read from the answer"
		}
	}
	return ""
}

// resultOf leaves out what the answer does not have. A path that can select several values gives a list.
func (e *exchange) resultOf(response HTTPResponse) Values {
	result := Values{}
	for name, source := range e.Result {
		if source.header != "" {
			if match := source.pattern.FindStringSubmatch(response.Header.Get(source.header)); match != nil {
				result[name] = match[1]
			}
			continue
		}
		switch found := source.path.Select(response.Body); {
		case len(found) > 1, len(found) == 1 && strings.Contains(source.path.String(), "[*]"):
			result[name] = []any(found)
		case len(found) == 1 && found[0] != nil:
			result[name] = found[0]
		}
	}
	return result
}

// messagePaths are where APIs commonly explain a refusal, RFC 9457 and FHIR's OperationOutcome among them.
var messagePaths = []*jsonpath.Path{
	jsonpath.MustParse("$['message','detail','error_description']"),
	jsonpath.MustParse("$.error.message"),
	jsonpath.MustParse("$.errors[0]['message','detail','title']"),
	jsonpath.MustParse("$.issue[0].diagnostics"),
	jsonpath.MustParse("$.issue[0].details.text"),
	jsonpath.MustParse("$['reason','title','error']"),
}

// MessageOf returns the explanation in the decoded body of an answer, or "".
func MessageOf(body any) string {
	for _, path := range messagePaths {
		if message := firstText(path.Select(body)); message != "" {
			return message
		}
	}
	return ""
}

func firstText(nodes jsonpath.NodeList) string {
	for _, node := range nodes {
		if text, _ := node.(string); text != "" {
			return text
		}
	}
	return ""
}
