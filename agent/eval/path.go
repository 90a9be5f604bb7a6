package eval

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/agent"
)

// anyRead stands in a path for any of the server's tools that changes nothing.
const anyRead = "read"

// A Path lists calls that a run must make in this order, with any others between. A call is a tool's
// name, an action's name or "read". "a|b" is either, and "a+b" is both in one step.
type Path []string

func (p Path) admits(calls []agent.Event) bool {
	for _, element := range p {
		if calls = after(calls, strings.Split(element, "+")); calls == nil {
			return false
		}
	}
	return true
}

// after returns the calls that follow the first step to make all the wanted ones, or nil.
func after(calls []agent.Event, wanted []string) []agent.Event {
	var left []string
	for i, call := range calls {
		if i == 0 || call.Step != calls[i-1].Step {
			left = slices.Clone(wanted)
		}
		// A name is tried before "read", which any later read can still satisfy.
		for _, name := range namesOf(call) {
			if j := slices.IndexFunc(left, func(w string) bool { return slices.Contains(strings.Split(w, "|"), name) }); j >= 0 {
				left = slices.Delete(left, j, j+1)
				break
			}
		}
		if len(left) == 0 {
			return append([]agent.Event{}, calls[i+1:]...)
		}
	}
	return nil
}

func namesOf(call agent.Event) []string {
	switch {
	case call.Action != "":
		return []string{call.Action, call.Tool}
	case call.Tool == agent.RespondTool || call.Tool == agent.DelegateTool:
		return []string{call.Tool}
	default:
		return []string{call.Tool, anyRead}
	}
}
