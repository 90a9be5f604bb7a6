package api

import (
	"cmp"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

const maxListed = 1000

func requestRoutes() []route {
	return []route{
		giving(routes.ListRequests, (*call).actionLog, listRequests),
		bind(routes.Propose, propose, options{input: inline(jsonshape.Of[wire.Proposal])}),
		bind(routes.Act, act, options{}),
		giving(routes.GetRequest, (*call).actionLog, func(c *call, log service.ActionLog) (*wire.ActionRequest, error) {
			return log.Request(c.ctx(), c.segment("id"))
		}),
		giving(routes.GetVerbs, (*call).actionLog, func(c *call, log service.ActionLog) (wire.RequestVerbs, error) {
			return log.Verbs(c.ctx(), c.segment("id"))
		}),
		taking(routes.Approve, (*call).actions, func(c *call, a service.Actions, v wire.Verdict) (*wire.ActionRequest, error) {
			return a.Approve(c.ctx(), c.segment("id"), cmp.Or(v.Comment, v.Reason))
		}),
		taking(routes.Reject, (*call).actions, func(c *call, a service.Actions, v wire.Verdict) (*wire.ActionRequest, error) {
			return a.Reject(c.ctx(), c.segment("id"), cmp.Or(v.Comment, v.Reason))
		}),
		taking(routes.Settle, (*call).actions, func(c *call, a service.Actions, s wire.Settlement) (*wire.ActionRequest, error) {
			return a.Settle(c.ctx(), c.segment("id"), s)
		}),

		giving(routes.GetControls, (*call).actionLog, func(c *call, log service.ActionLog) (wire.Controls, error) {
			return log.Controls(c.ctx())
		}),
		taking(routes.SetStage, (*call).controls, setStage),
		taking(routes.Suspend, (*call).actions, func(c *call, a service.Actions, s wire.SuspendRequest) (wire.Controls, error) {
			return a.Suspend(c.ctx(), s.Owner, s.Reason)
		}),
		giving(routes.Resume, (*call).controls, func(c *call, controls service.Controls) (wire.Controls, error) {
			return controls.ResumeIf(c.ctx(), c.params.get("id"))
		}),
		taking(routes.SetRetention, (*call).controls, setRetention),
	}
}

func pageSize(c *call) (int, error) {
	return c.params.number("limit", 100, maxListed)
}

func requestFilter(c *call) (wire.RequestFilter, error) {
	limit, err := pageSize(c)
	get := c.params.get
	return wire.RequestFilter{
		State: wire.RequestState(get("state")), Action: get("action"), Object: get("object"), Actor: get("actor"), Cursor: get("cursor"), Limit: limit,
	}, err
}

func listRequests(c *call, log service.ActionLog) (wire.RequestPage, error) {
	filter, err := requestFilter(c)
	if err != nil {
		return wire.RequestPage{}, err
	}
	return log.Requests(c.ctx(), filter)
}

// setStage wants a word for "no stage", so that a body with the stage left out cannot lift one.
func setStage(c *call, controls service.Controls, change wire.StageChange) (wire.Controls, error) {
	switch change.Stage {
	case "":
		return wire.Controls{}, fault.New(fault.InvalidArguments, "stage must be read_only, shadow, supervised, approved, autonomous or %s", wire.InheritStage)
	case wire.InheritStage:
		change.Stage = ""
	}
	return controls.SetStage(c.ctx(), change.Action, change.Stage)
}

func setRetention(c *call, controls service.Controls, in wire.ArgumentRetention) (wire.Controls, error) {
	if in.KeepArgumentsSeconds == nil {
		return wire.Controls{}, fault.New(fault.InvalidArguments, "give keepArgumentsSeconds; 0 keeps the arguments for ever")
	}
	return controls.SetRetention(c.ctx(), time.Duration(*in.KeepArgumentsSeconds)*time.Second)
}
