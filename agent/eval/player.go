package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

const (
	// patience is how long, on the case's clock, a step follows its request after the last try could begin.
	patience = 2 * time.Hour
	// noWait has a proposal answer at once. It would wait in vain, as the clock stands still meanwhile.
	noWait = time.Nanosecond
)

// An Outcome is how one case of [Checks] ended. It stopped at the first step that had Problems.
type Outcome struct {
	Name     string    `json:"name"`
	File     string    `json:"file"`
	Passed   bool      `json:"passed"`
	Problems []Problem `json:"problems,omitempty"`
}

// A Problem says what a line of a case expected, and what came.
type Problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Run plays each case on a scratch server of its own. An error means that a case could not be judged.
func (c *Checks) Run(ctx context.Context) ([]Outcome, error) {
	var group errgroup.Group
	group.SetLimit(scriptedParallel)
	outcomes, failures := make([]Outcome, len(c.pkg.checks)), make([]error, len(c.pkg.checks))
	for i, each := range c.pkg.checks {
		group.Go(func() error {
			p := player{pkg: c.pkg}
			if err := p.play(ctx, each); err != nil {
				failures[i] = fmt.Errorf("%s: %v", each.file, err) //nolint:errorlint // a refusal in the setup is no verdict on the package
			}
			outcomes[i] = Outcome{Name: each.Name.text, File: each.file, Passed: len(p.problems) == 0, Problems: p.problems}
			return nil
		})
	}
	return outcomes, cmp.Or(group.Wait(), ctx.Err(), errors.Join(failures...))
}

// A player takes the steps of one case.
type player struct {
	pkg    *casePackage
	server scratch
	// requests are those that the case has made, in order.
	requests []*wire.ActionRequest
	problems []Problem
}

func (p *player) fail(at located, format string, args ...any) {
	p.problems = append(p.problems, Problem{at.line, fmt.Sprintf(format, args...)})
}

func (p *player) play(ctx context.Context, c *checkCase) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer func() { err = errors.Join(err, p.server.close()) }()
	if ctx, err = p.server.open(ctx, p.pkg, noWait); err != nil {
		return c.Name.errorf("%v", err)
	}
	if err := p.update(ctx, c.Data); err != nil {
		return err
	}
	for i := 0; i < len(c.Steps) && len(p.problems) == 0; i++ {
		s := &c.Steps[i]
		p.server.standIns.play(s.Services)
		switch {
		case s.Update.given():
			err = p.update(ctx, s.Update)
		case s.Stage.given():
			_, err = p.server.admin.SetStage(ctx, "", actions.Stage(s.Stage.text))
		case s.Expect != nil:
			err = p.act(ctx, s, "step-"+strconv.Itoa(i+1))
		default:
			err = p.look(ctx, s)
		}
		if ctx.Err() != nil {
			return s.place().errorf("%v", context.Cause(ctx))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// update refuses one that changes nothing, as it would with a misspelt name.
func (p *player) update(ctx context.Context, sparql located) error {
	if !sparql.given() {
		return nil
	}
	result, err := p.server.update(ctx, sparql.text)
	if err != nil {
		return sparql.errorf("%v", err)
	} else if !result.Changed {
		return sparql.errorf("the update changes nothing")
	}
	return nil
}

// An ending is what came of a step.
type ending struct {
	// refusal is the error that the actor got, if it got one.
	refusal *fault.Error
	// shown is the request as the actor has it, and whole as an administrator does. Both are empty if
	// there is none.
	shown, whole wire.ActionRequest
}

// act takes a step that makes a request or moves one on, and judges it.
func (p *player) act(ctx context.Context, s *step, key string) error {
	before, err := p.server.view(ctx, nil)
	if err != nil {
		return err
	}
	defer before.reader.Close()
	if s.After != nil {
		if err := p.server.letPass(ctx, *s.After); err != nil {
			return err
		}
	}
	actor := p.server.admin
	if s.As.given() {
		if actor, err = p.server.as(ctx, p.pkg.actors[s.As.text]); err != nil {
			return s.As.errorf("%v", err)
		}
	}
	var id string
	var answer *wire.ActionRequest
	if s.Propose.given() {
		proposal, err := p.proposal(ctx, s)
		if err := cmp.Or(err, p.update(ctx, s.Meanwhile)); err != nil {
			return err
		}
		proposal.IdempotencyKey = key
		answer, err = propose(ctx, actor, proposal)
		if problem := p.checkNamesInParams(ctx, s, proposal, err); problem != nil {
			return problem
		}
		return p.conclude(ctx, s, actor, before, "", answer, err)
	}
	if id, err = p.latest(s); err != nil {
		return err
	}
	switch {
	case s.Approve.given():
		answer, err = actor.Approve(ctx, id, "")
	case s.Reject.given():
		answer, err = actor.Reject(ctx, id, "")
	case s.Settle.given():
		answer, err = actor.Settle(ctx, id, wire.Settlement{State: actions.State(s.Outcome.text)})
	default:
		answer, err = actor.Request(ctx, id)
	}
	return p.conclude(ctx, s, actor, before, id, answer, err)
}

// proposal is that of an actor who has just read the data: it has read_at, and the target's ID and version
// where the contract takes them as params.
func (p *player) proposal(ctx context.Context, s *step) (wire.Proposal, error) {
	data, err := p.server.view(ctx, nil)
	if err != nil {
		return wire.Proposal{}, err
	}
	defer data.reader.Close()
	proposal := wire.Proposal{Action: s.Propose.text, ObjectID: s.Object.text, Mention: s.Mention, DryRun: s.DryRun, ReadAt: data.reader.Commit().ID}
	target, err := data.find(claim{object: s.Object})
	if err != nil {
		return proposal, err
	}
	contract, err := p.pkg.contracts.Get(proposal.Action)
	if err != nil {
		return proposal, err
	}
	version, err := data.Version(target.node)
	if err != nil {
		return proposal, err
	}
	params := Values{contract.VersionParam: strconv.AppendUint(nil, version, 10)}
	params[contract.IDParam] = data.Schema.AppendValue(nil, target.node)
	delete(params, "")
	maps.Copy(params, s.Params)
	proposal.Params, err = json.Marshal(params)
	return proposal, err
}

// propose uses the action's own tool if the policy gives the actor that and not the general one.
func propose(ctx context.Context, actor *client.Dataset, proposal wire.Proposal) (*wire.ActionRequest, error) {
	tools, err := actor.Tools(ctx)
	if err != nil {
		return nil, err
	}
	own := slices.IndexFunc(tools, func(d wire.ToolDefinition) bool { return d.Action == proposal.Action })
	if own < 0 || slices.ContainsFunc(tools, func(d wire.ToolDefinition) bool { return d.Name == wire.ProposeAction }) {
		return actor.Propose(ctx, proposal)
	}
	arguments, err := json.Marshal(struct {
		wire.Proposal
		Action string `json:"action_type,omitempty"` // hides the proposal's
	}{Proposal: proposal})
	if err != nil {
		return nil, err
	}
	answer, err := actor.CallTool(ctx, tools[own].Name, arguments)
	if err != nil {
		return nil, err
	}
	var request wire.ActionRequest
	return &request, json.Unmarshal(answer, &request)
}

// checkNamesInParams keeps a misspelt param, or a misspelt ID in one, from earning the refusal that a
// step expects.
func (p *player) checkNamesInParams(ctx context.Context, s *step, proposal wire.Proposal, refusal error) error {
	switch {
	case fault.Is(refusal, fault.InvalidArguments):
		for _, name := range slices.Sorted(maps.Keys(s.Params)) {
			if declared := p.pkg.actionParams()[proposal.Action]; !slices.Contains(declared, name) {
				return located{name, s.Propose.line}.among("param", declared)
			}
		}
	case fault.Is(refusal, fault.NotFound) && !s.Meanwhile.given():
		proposal.DryRun = true
		if _, err := p.server.admin.Propose(ctx, proposal); fault.Is(err, fault.NotFound) {
			return s.Propose.errorf("a param names an object that the data does not have: %v", err)
		}
	}
	return nil
}

// latest returns the ID of the request that a step is about.
func (p *player) latest(s *step) (string, error) {
	for _, r := range slices.Backward(p.requests) {
		if r.Action == s.action().text && (!s.Object.given() || r.Object.ID == s.Object.text) {
			return r.ID, nil
		}
	}
	return "", s.action().errorf("no earlier step made a request for %s", strings.TrimSpace(s.action().text+" "+s.Object.text))
}

// conclude follows the answer to a step until the request has got as far as it will, and judges that.
func (p *player) conclude(ctx context.Context, s *step, actor *client.Dataset, before view, id string, answer *wire.ActionRequest, err error) error {
	var end ending
	if end.refusal, _ = errors.AsType[*fault.Error](err); end.refusal != nil {
		var details struct{ Request string }
		_ = json.Unmarshal(end.refusal.Details, &details) // An early refusal names no request.
		id = cmp.Or(id, details.Request)
	} else if err != nil {
		return err
	} else if end.shown, end.whole = *answer, *answer; !answer.DryRun {
		id = answer.ID
	}
	if id != "" {
		whole, err := p.await(ctx, id, s, end.refusal != nil)
		if err != nil {
			return err
		}
		end.whole = *whole
		// The request's own change may have taken it out of the actor's sight.
		if later, err := actor.Request(ctx, id); err == nil {
			end.shown = *later
		}
	}
	if s.Propose.given() && id != "" && end.refusal == nil {
		p.requests = append(p.requests, &end.whole)
	}
	return p.judge(ctx, s, end, before)
}

// await lets time pass until a request's calls have ended, or until the step's answers have been given and
// have left it in the expected state.
func (p *player) await(ctx context.Context, id string, s *step, refused bool) (r *wire.ActionRequest, _ error) {
	contract, err := p.pkg.contracts.Get(s.action().text)
	if err != nil {
		return nil, err
	}
	err = p.server.skipPauses(ctx, contract.Retries.Within+patience, func() (_ bool, err error) {
		if r, err = p.server.admin.Request(ctx, id); err != nil {
			return false, err
		}
		asExpected := string(r.State) == s.Expect.State.text && !p.server.standIns.unplayed().given()
		return refused || asExpected || r.State != actions.Executing && r.State != actions.OutcomeUnknown, nil
	})
	return r, err
}
