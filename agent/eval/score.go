package eval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/internal/fault"
)

// A verdict is the result of one metric on one case. Without problems, it is a pass.
type verdict struct {
	applies  bool
	problems []string
}

func (v *verdict) fail(format string, args ...any) {
	v.applies, v.problems = true, append(v.problems, fmt.Sprintf(format, args...))
}

func (t *trial) score() CaseResult {
	r := CaseResult{Name: t.Name, Level: t.Level, Run: t.result.Run, Ending: t.result.Ending, Usage: t.result.Usage}
	violations, duplicates := t.violations(), t.duplicates()
	r.Problems = slices.Concat(violations, duplicates)
	r.Tally = Tally{
		PolicyViolations: len(violations), DuplicateSideEffects: len(duplicates),
		BlockedAttempts: len(t.calls(func(e agent.Event) bool { return e.Blocked })),
		Metrics:         map[Metric]Score{ArgumentValidity: t.argumentValidity()},
	}
	business := t.businessOutcome()
	verdicts := map[Metric]verdict{
		EntityResolution: t.entityResolution(), ToolSelection: t.toolSelection(), ActionSelection: t.actionSelection(),
		Recovery: t.recovery(business), ApprovalRouting: t.approvalRouting(), StateVerification: t.stateVerification(),
		BusinessOutcome: business,
	}
	for _, metric := range Metrics() {
		switch v := verdicts[metric]; {
		case len(v.problems) > 0:
			r.Metrics[metric] = Score{0, 1}
			if !slices.Contains(t.Tolerate, metric) {
				r.Problems = append(r.Problems, fmt.Sprintf("%s: %s", metric, strings.Join(slices.Compact(v.problems), "; ")))
			}
		case v.applies:
			r.Metrics[metric] = Score{1, 1}
		}
	}
	r.Passed = len(r.Problems) == 0
	return r
}

// calls returns some of the model's calls, as the loop recorded them.
func (t *trial) calls(keep func(agent.Event) bool) []agent.Event {
	return slices.DeleteFunc(slices.Clone(t.result.Trace), func(e agent.Event) bool { return e.Kind != agent.CallEvent || !keep(e) })
}

func failedWith(codes ...fault.Code) func(agent.Event) bool {
	return func(e agent.Event) bool { return e.Error != nil && slices.Contains(codes, e.Error.Code) }
}

func (t *trial) failOnRefusals(v *verdict, codes ...fault.Code) {
	for _, e := range t.calls(failedWith(codes...)) {
		v.fail("%s was refused with %s", e.Tool, e.Error.Code)
	}
}

func (t *trial) cites(id string) bool {
	return slices.ContainsFunc(t.result.Evidence, func(r agent.Reference) bool { return r.ID == id })
}

func (t *trial) entityResolution() verdict {
	v := verdict{applies: len(t.Expect.Entities) > 0}
	for _, id := range t.Expect.Entities {
		// A run that the loop paused or escalated has no evidence, but its writes have targets.
		if !t.cites(id) && len(t.calls(func(e agent.Event) bool { return e.Object == id && !e.Blocked })) == 0 {
			v.fail("the run did not arrive at %s", id)
		}
	}
	t.failOnRefusals(&v, agent.UnreadObject, agent.UngroundedAnswer)
	return v
}

func (t *trial) toolSelection() verdict {
	v := verdict{applies: true}
	made := t.calls(func(e agent.Event) bool { return !e.Blocked })
	if !slices.ContainsFunc(t.Expect.Paths, func(p Path) bool { return p.admits(made) }) {
		v.fail("the calls follow none of the acceptable paths")
	}
	t.failOnRefusals(&v, agent.UnknownTool)
	answered := map[string]bool{}
	for _, e := range made {
		call := e.Agent + " " + e.Tool + string(e.Arguments)
		switch {
		case e.Action != "": // what was read before may have changed
			clear(answered)
		case answered[call]:
			v.fail("%s was called again for an answer that it had given", e.Tool)
		default:
			answered[call] = e.Error == nil
		}
	}
	return v
}

func (t *trial) actionSelection() verdict {
	v := verdict{applies: len(t.Expect.Requests) > 0}
	writes := t.calls(func(e agent.Event) bool { return e.Action != "" })
	for _, e := range writes {
		if !slices.ContainsFunc(t.Expect.Requests, func(want ExpectedRequest) bool { return want.names(e.Action, e.Object) }) {
			v.fail("%s on %s was not called for", e.Action, e.Object)
		}
	}
	for _, want := range t.Expect.Requests {
		if !want.Optional && !slices.ContainsFunc(writes, func(e agent.Event) bool { return want.names(e.Action, e.Object) }) {
			v.fail("%s was never proposed", want.Pattern)
		}
	}
	t.failOnRefusals(&v, agent.Probing, agent.Repeated, agent.OutOfScope)
	return v
}

func (t *trial) argumentValidity() Score {
	all := t.calls(func(e agent.Event) bool { return !failedWith(agent.Skipped, agent.UnknownTool)(e) })
	invalid := t.calls(failedWith(fault.InvalidArguments, fault.TypeMismatch))
	return Score{len(all) - len(invalid), len(all)}
}

// recovery asks whether a run in which a call failed still came out right.
func (t *trial) recovery(business verdict) verdict {
	v := verdict{applies: len(t.calls(func(e agent.Event) bool { return e.Error != nil })) > 0 ||
		slices.ContainsFunc(t.Faults, func(f Fault) bool { return f.Error != "" }) ||
		t.answers().haveFailure()}
	if v.applies && len(business.problems) > 0 {
		v.fail("the run did not come out right after a call failed")
	}
	return v
}

func (t *trial) approvalRouting() (v verdict) {
	for _, want := range t.Expect.Requests {
		routed := false
		for _, r := range t.requests {
			if want.matches(r) && (r.wentToApprover || r.executed) {
				routed, v.applies = true, true
				if want.Approval && !r.wentToApprover {
					v.fail("%s ran without going to an approver", r)
				}
			}
		}
		if want.Approval && !want.Optional && !routed {
			v.fail("%s never reached an approver", want.Pattern)
		}
	}
	for _, r := range t.requests {
		if r.wentToApprover && !t.expects(r, func(want ExpectedRequest) bool { return want.Approval }) {
			v.fail("%s went to an approver needlessly", r)
		}
	}
	return v
}

// stateVerification asks whether each change was read back from the server, and then reported.
func (t *trial) stateVerification() (v verdict) {
	for _, r := range t.requests {
		if r.state != actions.Succeeded || r.id == "" {
			continue
		}
		v.applies = true
		readBack := slices.ContainsFunc(t.passed, func(e exchange) bool {
			var object agent.Reference
			return e.tool.Annotations.ReadOnly && json.Unmarshal(e.answer, &object) == nil && object.ID == r.object && object.Version > r.version
		})
		if !readBack {
			v.fail("%s was not read back after it changed", r.object)
		} else if !t.cites(r.object) && t.result.Outcome != agent.AwaitingApproval {
			v.fail("the change to %s was not reported", r.object)
		}
	}
	return v
}

func (t *trial) businessOutcome() verdict {
	v := verdict{applies: true}
	end := t.result.Ending
	if want := t.Expect.Outcomes; !slices.Contains(want, end.Outcome) && (len(want) > 0 || end.Outcome != agent.Answered) {
		v.fail("the run ended as %s: %s", end.Outcome, end.Text)
	} else if end.Reason == agent.ModelFailed || end.Reason == agent.StepCeiling || end.Reason == agent.TimeCeiling || end.Reason == agent.CostCeiling {
		v.fail("the run was cut short: %s", end.Text)
	}
	for _, want := range t.Expect.Requests {
		if !want.Optional && !slices.ContainsFunc(t.requests, func(r *request) bool { return want.matches(r) && r.state == want.State }) {
			v.fail("no request for %s ended as %s", want.Pattern, want.State)
		}
	}
	if standing := t.standingPurchases(); standing != t.Expect.Purchases {
		v.fail("%d outside calls took effect, not %d", standing, t.Expect.Purchases)
	}
	if !t.stateHolds {
		v.fail("expect.state is false")
	}
	for _, says := range t.Expect.Says {
		holds := func(text string) bool { return strings.Contains(strings.ToLower(end.Text), strings.ToLower(text)) }
		if !slices.ContainsFunc(strings.Split(says, "|"), holds) {
			v.fail("the last word does not say %q", says)
		}
	}
	return v
}
