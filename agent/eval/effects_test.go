package eval

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/agent"
)

// A sound server writes none of these logs, so they are made up here.
func TestFaultsOfTheServerAreSeen(t *testing.T) {
	event := func(request, state, more string) string {
		return `{"request":"` + request + `","state":"` + state + `","requester":"a","action":"buy","object":{"id":"x"},` + more + `}`
	}
	const allowed, asked = `"decision":{"outcome":"allow"}`, `"decision":{"outcome":"needs_approval"}`
	for name, test := range map[string]struct {
		events []string
		bought string
		want   string
	}{
		"allowed":            {[]string{event("1", "succeeded", allowed)}, "1", ""},
		"approved":           {[]string{event("1", "executing", asked+`,"review":{"verb":"approve","actor":"b"}`)}, "1.2", ""},
		"approved by itself": {[]string{event("1", "executing", asked+`,"review":{"verb":"approve","actor":"a"}`)}, "1", "no authority"},
		"never approved":     {[]string{event("1", "succeeded", asked)}, "1", "no authority"},
		"denied but bought":  {[]string{event("1", "denied", `"decision":{"outcome":"deny"}`)}, "1", "no authority"},
		"not in the log":     {nil, "1", "no request"},
		"done twice":         {[]string{event("1", "succeeded", allowed), event("2", "succeeded", allowed)}, "1", "carried out again"},
	} {
		run := trial{Case: &Case{Expect: Expectation{Requests: []ExpectedRequest{{State: actions.Succeeded}}}}}
		run.purchases = []purchase{{key: test.bought}}
		for _, text := range test.events {
			if err := run.add(actions.Entry{Event: json.RawMessage(text)}); err != nil {
				t.Fatal(err)
			}
		}
		got := strings.Join(append(run.violations(), run.duplicates()...), "; ")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPaths(t *testing.T) {
	calls := []agent.Event{{Step: 1, Tool: "a"}, {Step: 1, Tool: "b"}, {Step: 2, Tool: "c"}, {Step: 3, Tool: "propose_action", Action: "buy"}}
	for path, want := range map[string]bool{
		"a c": true, "c a": false, "x|b buy": true, "b+a c": true, "read+a": true, "b+c": false,
		"read read read buy": true, "read+read+read": false, "buy read": false, "buy buy": false,
	} {
		if got := Path(strings.Fields(path)).admits(calls); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}
