package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/onticdb/ontic/ontology/contracts"
)

// A receivedCall is a try of a call, as a stand-in got it.
type receivedCall struct {
	try
	request *http.Request
	body    []byte
}

func (c receivedCall) String() string {
	if c.Mapped != nil {
		return c.request.Method + " " + c.request.URL.Path + " of " + c.service
	}
	return c.Operation + " of " + c.service
}

// An expectedCall gives some of what a call must hold.
type expectedCall struct {
	Service located           `yaml:"service"`
	Route   located           `yaml:"route"`
	Headers map[string]string `yaml:"headers"`
	Query   map[string]string `yaml:"query"`
	Form    map[string]string `yaml:"form"`
	JSON    jsonValue         `yaml:"json"`
}

func (c expectedCall) String() string { return c.Route.text + " of " + c.Service.text }

func (c expectedCall) check(step located, set *contracts.Set) error {
	if !c.Service.given() || !c.Route.given() {
		return cmp.Or(c.Service, c.Route, step).errorf("a call needs a service and a route")
	} else if c.Route.text == lookupRoute {
		return c.Route.errorf("lookups are not among the calls")
	}
	return checkRoute(set, c.Service, c.Route.text)
}

func (c expectedCall) goesWith(got receivedCall) bool {
	if got.Mapped != nil {
		return c.Service.text == got.service && match(got.request, c.Route.text) != ""
	}
	return c.Service.text == got.service && c.Route.text == got.Operation
}

// differences words what a call to the right route lacks.
func (c expectedCall) differences(got receivedCall) (found []string) {
	compare := func(part string, want map[string]string, values func(string) []string) {
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if sent := values(name); len(sent) == 0 || strings.Join(sent, ",") != want[name] {
				found = append(found, fmt.Sprintf("the %s %s to be %s, got %s", part, name, want[name], listed(sent)))
			}
		}
	}
	form, _ := url.ParseQuery(string(got.body)) // What is no form lacks the fields.
	compare("header", c.Headers, got.request.Header.Values)
	compare("query parameter", c.Query, func(name string) []string { return got.request.URL.Query()[name] })
	compare("form field", c.Form, func(name string) []string { return form[name] })
	if c.JSON != nil && !includes(decoded(got.body), decoded(json.RawMessage(c.JSON))) {
		found = append(found, fmt.Sprintf("the body to hold %s, got %s", c.JSON, cmp.Or(string(got.body), "none")))
	}
	return found
}

func (p *player) judgeCalls(at located, want []expectedCall) {
	got := p.server.standIns.calls()
	if !slices.EqualFunc(want, got, expectedCall.goesWith) {
		p.fail(at, "expected the calls %v, got %v", names(want), names(got))
		return
	}
	for i, call := range want {
		for _, difference := range call.differences(got[i]) {
			p.fail(call.Route, "in %s, expected %s", call, difference)
		}
	}
}

func names[T fmt.Stringer](values []T) string {
	var list []string
	for _, value := range values {
		list = append(list, value.String())
	}
	return "[" + strings.Join(list, ", ") + "]"
}
