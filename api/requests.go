package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
)

// The bodies of the routes about requests and controls.
type (
	// A Verdict goes with an approval or a rejection. Reason is another name for Comment.
	Verdict struct {
		Comment string `json:"comment,omitempty"`
		Reason  string `json:"reason,omitempty"`
	}
	// A StageChange sets the stage of an action, or without one of the dataset. The stage "inherit"
	// removes the setting.
	StageChange struct {
		Action string        `json:"action,omitempty"`
		Stage  actions.Stage `json:"stage"`
	}
	// A Suspension stops all execution. Its owner is who answers for lifting it.
	Suspension struct {
		Owner  string `json:"owner"`
		Reason string `json:"reason,omitempty"`
	}
	// Retention is how long arguments stay in the audit log; 0 is for ever, and must be said.
	Retention struct {
		KeepArgumentsSeconds *uint32 `json:"keepArgumentsSeconds"`
	}
)

// InheritStage stands for no stage of one's own in a [StageChange].
const InheritStage actions.Stage = "inherit"

const (
	requestsPath = datasetPath + "/requests"
	controlsPath = datasetPath + "/controls"
	maxListed    = 1000
)

func (s *Server) requestRoutes() []route {
	decide := func(verb string, decide func(actions.Session, context.Context, string, string) (*actions.Request, error), summary string) route {
		return taking(http.MethodPost, requestsPath+"/:id/"+verb, actOnDataset, summary, func(c *call, a actions.Session, v Verdict) (*actions.Request, error) {
			return decide(a, c.ctx(), c.segment("id"), cmp.Or(v.Comment, v.Reason))
		})
	}
	return []route{
		giving(http.MethodGet, requestsPath, readDataset, "List the action requests that the caller may see, newest first", listRequests,
			parameter{"state", "Only requests in this state; needs_approval lists the approval tasks"}, actionParam, objectParam, actorParam,
			pageSizeParam, parameter{"cursor", "The previous page's cursor"}),
		{
			method: http.MethodPost, path: requestsPath, need: actOnDataset, handle: func(c *call) error { return c.callTool(tools.ProposeAction) },
			summary: "Propose an action, as the tool " + tools.ProposeAction + " does", takes: takesJSON, gives: givesJSON,
			input: inline(jsonshape.Of[actions.Proposal]), output: jsonshape.Refer[actions.Request],
		},
		giving(http.MethodGet, requestsPath+"/:id", readDataset, "Read an action request", func(c *call, a actions.Session) (*actions.Request, error) {
			return a.Request(c.ctx(), c.segment("id"))
		}),
		decide("approve", actions.Session.Approve, "Approve another actor's request, or agree with a shadow one"),
		decide("reject", actions.Session.Reject, "Reject another actor's request, or disagree with a shadow one"),
		taking(http.MethodPost, requestsPath+"/:id/settle", actOnDataset, "Record what became of a request whose outcome is unknown",
			func(c *call, a actions.Session, settlement actions.Settlement) (*actions.Request, error) {
				return a.Settle(c.ctx(), c.segment("id"), settlement)
			}),
	}
}

func (s *Server) controlRoutes() []route {
	return []route{
		giving(http.MethodGet, controlsPath, readDataset, "The rollout stages, shadow agreement, kill switch and retention",
			func(c *call, a actions.Session) (actions.Controls, error) { return a.Controls(c.ctx()) }),
		taking(http.MethodPut, controlsPath+"/stage", manageDataset, "Set the rollout stage of the dataset or of one action", setStage),
		taking(http.MethodPut, controlsPath+"/suspension", actOnDataset, "Stop all execution; for the roles admin and operator",
			func(c *call, a actions.Session, in Suspension) (actions.Controls, error) {
				return a.Suspend(c.ctx(), in.Owner, in.Reason)
			}),
		giving(http.MethodDelete, controlsPath+"/suspension", manageDataset, "Let execution go on",
			func(c *call, a actions.Session) (actions.Controls, error) { return a.Resume(c.ctx()) }),
		taking(http.MethodPut, controlsPath+"/retention", manageDataset, "Set how long arguments stay in the audit log",
			func(c *call, a actions.Session, in Retention) (actions.Controls, error) {
				if in.KeepArgumentsSeconds == nil {
					return actions.Controls{}, fault.New(fault.InvalidArguments, "give keepArgumentsSeconds; 0 keeps the arguments for ever")
				}
				return a.SetRetention(c.ctx(), time.Duration(*in.KeepArgumentsSeconds)*time.Second)
			}),
	}
}

var (
	actionParam   = parameter{"action", "Only this action"}
	objectParam   = parameter{"object", "Only the object with this ID"}
	actorParam    = parameter{"actor", "Only this actor"}
	pageSizeParam = parameter{"limit", "The most to return: 100 by default, at most 1,000"}
)

func (c *call) pageSize() (int, error) {
	return c.params.number(pageSizeParam.name, 100, maxListed)
}

func (c *call) session() (actions.Session, error) {
	d, err := c.dataset()
	return c.server.actions.As(d, c.actor()), err
}

// giving returns a route that answers with what a session gives.
func giving[Out any](method, path string, need right, summary string, run func(*call, actions.Session) (Out, error), params ...parameter) route {
	handle := func(c *call) error {
		session, err := c.session()
		if err != nil {
			return err
		}
		answer, err := run(c, session)
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, answer)
	}
	return route{method: method, path: path, need: need, handle: handle, summary: summary, params: params, gives: givesJSON, output: jsonshape.Refer[Out]}
}

// taking is giving for a route with a JSON body.
func taking[In, Out any](method, path string, need right, summary string, run func(*call, actions.Session, In) (Out, error)) route {
	r := giving(method, path, need, summary, func(c *call, session actions.Session) (answer Out, _ error) {
		var in In
		if err := decodeJSON(c, &in); err != nil {
			return answer, err
		}
		return run(c, session, in)
	})
	r.takes, r.input = takesJSON, inline(jsonshape.OfInput[In])
	return r
}

func listRequests(c *call, session actions.Session) (actions.RequestPage, error) {
	limit, err := c.pageSize()
	if err != nil {
		return actions.RequestPage{}, err
	}
	get := c.params.get
	return session.Requests(c.ctx(), actions.RequestFilter{
		State: actions.State(get("state")), Action: get("action"), Object: get("object"), Actor: get("actor"), Cursor: get("cursor"), Limit: limit,
	})
}

// setStage wants a word for "no stage", so that a body with the stage left out cannot lift one.
func setStage(c *call, session actions.Session, change StageChange) (actions.Controls, error) {
	switch change.Stage {
	case "":
		return actions.Controls{}, fault.New(fault.InvalidArguments, "stage must be read_only, shadow, approved, autonomous or %s", InheritStage)
	case InheritStage:
		change.Stage = ""
	case actions.StageAutonomous:
		if c.name == c.server.catalog.Bundled() {
			return actions.Controls{}, fault.New(fault.Forbidden, "dataset %q follows signed bundles, whose approval rules %s would waive", c.name, change.Stage)
		}
	}
	return session.SetStage(c.ctx(), change.Action, change.Stage)
}
