package agent

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/internal/fault"
)

// needTool is the kind of response with which the model asks for a tool that it was not shown.
const needTool = "need_tool"

// maxRequested leaves most places in a step to the ranking.
const maxRequested = 3

// aboutAnnotations matches a task that needs the tools for annotations, whose names no user says.
var aboutAnnotations = regexp.MustCompile(`(?i)\b((un|re)?tag(s|ged|ging)?|notes?|annotat\w+|remarks?|counters?)\b`)

// chooseTools returns the tools to show: those that the model or the task asks for, and then those of
// the greatest worth. Their order is fixed, so that an endpoint can reuse its work on the prompt.
func (r *runner) chooseTools(c *conversation, ceilings Ceilings) (shown []chat.Tool) {
	wanted := slices.Clip(c.Requested)
	if aboutAnnotations.MatchString(c.Task) {
		wanted = append(wanted, annotateObject, getAnnotations)
	}
	var chosen, others []*tool
	for _, t := range c.tools {
		if slices.Contains(wanted, t.name) {
			chosen = append(chosen, t)
		} else if t.kind != responding {
			others = append(others, t)
		}
	}
	at := rankingContext{c.Task, c.Previous, ceilings, r.config.Model.Prices().Input / 1e6}
	chosen = append(chosen, r.config.Statistics.rank(others, at, MaxTools-1-len(chosen))...)
	leftOut := slices.DeleteFunc(others, func(t *tool) bool { return slices.Contains(chosen, t) })
	for _, t := range c.tools {
		if t.kind == responding {
			t = respondTool(leftOut)
		} else if !slices.Contains(chosen, t) {
			continue
		}
		shown = append(shown, chat.Tool{Name: t.name, Description: t.description, Parameters: t.schema})
	}
	return shown
}

// request shows a tool from the next step on.
func (c *conversation) request(name string) {
	c.Requested = slices.Insert(slices.DeleteFunc(c.Requested, func(other string) bool { return other == name }), 0, name)
	c.Requested = c.Requested[:min(len(c.Requested), maxRequested)]
}

// offer answers a response of the kind needTool.
func (c *conversation) offer(asking *call, name string) {
	if t := c.find(name); t == nil || t.kind == responding {
		asking.block(fault.New(UnknownTool, "You have no further tool %q.", name))
		return
	}
	c.request(name)
	asking.answer = json.RawMessage(`{"available":true}`)
}
