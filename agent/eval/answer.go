package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/ontology/contracts"
)

// Services say how the stand-ins for outside services and sources answer, by the names that contracts
// call them.
type Services map[string]routes

// routes have the answers for each operation of Ontic's protocol, for its lookups, and for each pattern
// of a mapped API, such as "GET /jobs/{id}".
type routes map[string]answers

const lookupRoute = "lookup"

// answers are given in order.
type answers []answer

// An answer is what a stand-in does with one request. Without a Status it is worded in Ontic's protocol.
type answer struct {
	Fate    fate   `yaml:"fate"`
	Result  Values `yaml:"result"`
	Message string `yaml:"message"`

	Status  int               `yaml:"status"`
	Headers map[string]string `yaml:"headers"`
	JSON    jsonValue         `yaml:"json"`

	// It is given Times times, by default once, or with Repeat for ever.
	Times  int  `yaml:"times"`
	Repeat bool `yaml:"repeat"`

	line int
}

// A fate is a way to handle a request.
type fate string

const (
	asUsual     fate = "none"
	unavailable fate = "unavailable"  // do nothing, and answer 503
	dropRequest fate = "drop_request" // do nothing, and close the connection
	dropReply   fate = "drop_reply"   // do the work, and close the connection
	stall       fate = "stall"        // do the work, and give no answer before the caller's deadline
	// These are only for calls in Ontic's protocol.
	decline fate = "decline" // do nothing, and say so
	partial fate = "partial" // do the work, and report it half done
	twice   fate = "twice"   // do the work twice, as if the network had repeated the request
)

func networkFates() []fate { return []fate{asUsual, unavailable, dropRequest, dropReply, stall} }

func allFates() []fate { return append(networkFates(), decline, partial, twice) }

// UnmarshalYAML reads one answer or a list. A word alone is a fate.
func (list *answers) UnmarshalYAML(node *yaml.Node) error {
	for _, item := range items(node) {
		a := answer{Fate: fate(item.Value), line: item.Line}
		if item.Kind != yaml.ScalarNode {
			if err := strictyaml.DecodeNode(item, &a); err != nil {
				return err
			}
		}
		a.Fate = cmp.Or(a.Fate, asUsual)
		if err := a.check(); err != nil {
			return a.errorf("%v", err)
		}
		*list = append(*list, a)
	}
	if i := slices.IndexFunc(*list, func(a answer) bool { return a.Repeat }); i >= 0 && i+1 < len(*list) {
		return (*list)[i+1].errorf("this answer comes after one that repeats for ever")
	}
	return nil
}

func (a answer) errorf(format string, args ...any) error {
	return located{line: a.line}.errorf(format, args...)
}

func (a answer) check() error {
	switch {
	case a.Times < 0 || a.Times > 0 && a.Repeat:
		return errors.New("an answer has times, from 1, or repeat, or neither")
	case a.Status == 0 && (a.Headers != nil || a.JSON != nil):
		return errors.New("an answer with headers or json needs a status, such as 200")
	case a.Status != 0 && (a.Status < 200 || a.Status > 599):
		return errors.New("status must be from 200 to 599")
	case a.Status != 0 && (a.Fate != asUsual || a.Result != nil || a.Message != ""):
		return errors.New("an answer with a status is sent as it is written, so it cannot have a fate, a result or a message")
	}
	return oneOf("a fate", allFates(), a.Fate)
}

func isPattern(route string) bool { return strings.Contains(route, "/") }

// newMux returns what finds the most specific of some patterns.
func newMux(patterns ...string) (mux *http.ServeMux, err error) {
	mux = http.NewServeMux()
	for _, pattern := range patterns {
		if !addPattern(mux, pattern) {
			return nil, fmt.Errorf("the route %q must be a method and a path without a query, such as GET /jobs/{id}, and unlike the other routes", pattern)
		}
	}
	return mux, nil
}

// addPattern reports whether a pattern is well-formed and new. The library tells that only by a panic.
func addPattern(mux *http.ServeMux, pattern string) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	method, path, _ := strings.Cut(pattern, " ")
	if strings.HasSuffix(pattern, "/") {
		pattern += "{$}" // or it would match every path below
	}
	mux.Handle(pattern, http.NotFoundHandler())
	return method == strings.ToUpper(method) && strings.HasPrefix(path, "/") && !strings.Contains(path, "?")
}

// match returns the pattern that a request has, or "".
func match(r *http.Request, patterns ...string) string {
	mux, err := newMux(patterns...)
	if err != nil {
		return "" // They were checked when they were read.
	}
	_, pattern := mux.Handler(r)
	return strings.TrimSuffix(pattern, "{$}")
}

func (r routes) patterns() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(route string) bool { return !isPattern(route) })
}

// haveFailure reports whether the caller would see some answer go wrong.
func (s Services) haveFailure() bool {
	for _, routes := range s {
		for _, list := range routes {
			if slices.ContainsFunc(list, func(a answer) bool { return a.Fate != asUsual && a.Fate != twice || a.Status >= http.StatusBadRequest }) {
				return true
			}
		}
	}
	return false
}

// check refuses an answer that no request could get.
func (s Services) check(set *contracts.Set) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if len(s[name]) == 0 {
			return fmt.Errorf("services.%s has no answers", name)
		}
		for _, route := range slices.Sorted(maps.Keys(s[name])) {
			list := s[name][route]
			if len(list) == 0 {
				return fmt.Errorf("services.%s has no answer for %s", name, route)
			}
			if err := checkRoute(set, located{name, list[0].line}, route); err != nil {
				return err
			} else if _, err := newMux(s[name].patterns()...); err != nil {
				return list[0].errorf("%v", err)
			}
			for _, a := range list {
				if (isPattern(route) || route == lookupRoute) && (!slices.Contains(networkFates(), a.Fate) || a.Result != nil || a.Message != "") {
					return a.errorf("an answer to %s is a status with json, or one of %v", route, networkFates())
				}
			}
		}
	}
	return nil
}

// checkRoute returns an error unless some contract may call a service in that way.
func checkRoute(set *contracts.Set, service located, route string) error {
	var operations []string
	mapped := false
	for _, call := range callsTo(set)[service.text] {
		if call.HTTP != nil {
			mapped = true
		} else {
			operations = append(operations, call.Operation, cmp.Or(call.Compensate, call.Operation), lookupRoute)
		}
	}
	switch err := service.among("service", slices.Collect(maps.Keys(callsTo(set)))); {
	case err != nil:
		return err
	case mapped && (isPattern(route) || len(operations) == 0):
		if _, err := newMux(route); err != nil {
			return service.errorf("%v", err)
		}
		return nil
	default:
		slices.Sort(operations)
		return located{route, service.line}.among("operation", slices.Compact(operations))
	}
}

// callsTo returns the contracts' calls by the service or source that they go to.
func callsTo(set *contracts.Set) map[string][]contracts.Call {
	calls := map[string][]contracts.Call{}
	for _, contract := range set.All() {
		for _, call := range contract.Calls {
			calls[call.Callee()] = append(calls[call.Callee()], call)
		}
	}
	return calls
}
