package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// A Specialist is a narrower agent. It starts from a stated task and object references, not from the
// conversation. It shares the run's ceilings and guards, acts only on the objects that it was handed,
// and cannot delegate.
type Specialist struct {
	Name, Description string
	// Tools are those of the main agent's that it may use.
	Tools []string
}

// DefaultSpecialists are one that only reads and one that acts.
func DefaultSpecialists() []Specialist {
	return []Specialist{
		{"investigator", "finds facts and changes nothing", []string{describeOntology, searchObjects, resolveEntity, getObject, getLinks, aggregateObjects}},
		{"operator", "carries out an action on the objects handed to it", []string{describeOntology, getObject, getLinks, wire.ProposeAction}},
	}
}

// A handoff is the arguments of the delegate tool.
type handoff struct {
	To      string   `json:"to"`
	Task    string   `json:"task"`
	Objects []string `json:"objects"`
}

func delegateTool(specialists []Specialist) *tool {
	var names, roles []string
	for _, s := range specialists {
		names, roles = append(names, s.Name), append(roles, s.Name+" "+s.Description)
	}
	return &tool{
		name: DelegateTool, kind: delegating,
		description: "Hand one part of the work to a specialist, which sees only the task and objects that you give. Its steps count " +
			"as yours. " + strings.Join(roles, "; ") + ".",
		schema: fmt.Appendf(nil, `{"type":"object","required":["to","task"],"properties":{"to":{"type":"string","enum":%s},`+
			`"task":{"type":"string"},"objects":{"type":"array","items":{"type":"string"},"description":"IDs that tools have returned."}}}`, mustEncode(names)),
	}
}

// delegate runs a sub-agent. Its own last word goes back to the main agent, and whatever the loop
// decided ends the whole run.
func (r *runner) delegate(ctx context.Context, parent *conversation, c *call) *Ending {
	sub := r.newSubConversation(parent, c)
	if sub == nil {
		return nil
	}
	start := time.Now()
	end := r.converse(ctx, sub)
	c.answer, c.seconds, c.unmet = mustEncode(end), time.Since(start).Seconds(), end.Outcome != Answered
	if end.Outcome == Answered || end.Outcome == NeedsClarification || end.Reason == ModelGaveUp {
		return nil
	}
	return end
}

// newSubConversation returns the sub-agent's conversation, or blocks the call.
func (r *runner) newSubConversation(parent *conversation, c *call) *conversation {
	var h handoff
	err := c.decode(&h)
	i := slices.IndexFunc(r.config.Specialists, func(s Specialist) bool { return s.Name == h.To })
	if err != nil || i < 0 || strings.TrimSpace(h.Task) == "" {
		c.block(fault.New(fault.InvalidArguments, "Give to (a specialist's name), task (a string) and objects (a list of IDs)."))
		return nil
	}
	references := []Reference{}
	for _, id := range h.Objects {
		seen, ok := r.Evidence.Objects[id]
		if !ok {
			c.block(fault.New(UnreadObject, "The store never returned %q.", id))
			return nil
		}
		references = append(references, seen.Reference)
	}
	sub := newConversation(fmt.Sprintf("%s\n\nObjects: %s", h.Task, mustEncode(references)))
	sub.specialist, sub.handed = h.To, h.Objects
	for _, t := range parent.tools {
		if t.kind == responding || t.kind != delegating && slices.Contains(r.config.Specialists[i].Tools, t.name) {
			sub.tools = append(sub.tools, t)
		}
	}
	return &sub
}
