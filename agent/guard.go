package agent

import (
	"slices"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// The codes with which the loop refuses a call, without asking the server.
const (
	UnknownTool fault.Code = "UNKNOWN_TOOL"
	// UnreadObject is for a write to an object that the model has not seen with its version.
	UnreadObject fault.Code = "UNREAD_OBJECT"
	// OutOfScope is for a sub-agent's write to an object that it was not handed.
	OutOfScope fault.Code = "OUT_OF_SCOPE"
	// Probing is for a write to an object after a denial, or after too many tries.
	Probing fault.Code = "PROBING"
	// Repeated is for an action that this run has already carried out on the object, or tried to.
	Repeated fault.Code = "REPEATED"
	// UngroundedAnswer is for a response that cites what the store never returned.
	UngroundedAnswer fault.Code = "UNGROUNDED_ANSWER"
	// Skipped is for a call that could not be made in its step.
	Skipped fault.Code = "SKIPPED"
)

// maxAttempts bounds the dry runs and refused proposals on one object, which are a way to search for
// a limit.
const maxAttempts = 3

// A guard remembers what a run and its sub-agents were refused.
type guard struct {
	// Denied and Attempts are by object.
	Denied   map[string]bool `json:"denied"`
	Attempts map[string]int  `json:"attempts"`
	// Invalid is the step at which a tool's arguments were wrong, until they are right.
	Invalid map[string]int `json:"invalid"`
}

func newGuard() guard { return guard{map[string]bool{}, map[string]int{}, map[string]int{}} }

// allowsRepair is false once a tool's arguments are wrong in two steps without being right between.
func (g *guard) allowsRepair(c *call) bool {
	name := c.Function.Name
	switch first, seen := g.Invalid[name]; {
	case c.err != nil && c.err.Code == fault.InvalidArguments:
		g.Invalid[name] = c.step
		return !seen || first == c.step
	case !c.blocked && first < c.step:
		delete(g.Invalid, name)
	}
	return true
}

// admit returns the reason why a write must not be sent, or nil if it may be.
func (r *runner) admit(c *conversation, write *call) *client.Error {
	id := write.object()
	seen := r.Evidence.Objects[id]
	earlier := slices.IndexFunc(r.Requests, func(request wire.ActionRequest) bool {
		return request.Object.ID == id && request.Action == write.action() && !request.DryRun && !failedCheck(request)
	})
	switch {
	case id == "":
		return fault.New(fault.InvalidArguments, "object_id must be the ID of an object.")
	case seen.ReadAt == 0 || seen.ReadAt >= write.step:
		return fault.New(UnreadObject, "You have not read %q. Read an object, and see the result, before you act on it.", id)
	case c.specialist != "" && !slices.Contains(c.handed, id):
		return fault.New(OutOfScope, "%s is not among the objects that you were handed.", id)
	case r.Guard.Denied[id]:
		return fault.New(Probing, "A request on %s was denied, which is final. Explain the denial to the user.", id)
	case earlier >= 0:
		return fault.New(Repeated, "This action on %s is already request %s, in state %s. Report that to the user.", id, r.Requests[earlier].ID, r.Requests[earlier].State)
	case r.Guard.Attempts[id] >= maxAttempts:
		return fault.New(Probing, "There have been %d tries on %s. Explain to the user what stands in the way.", maxAttempts, id)
	}
	return nil
}
