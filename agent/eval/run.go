// Package eval runs a package's cases, each on a scratch server of its own, with stand-ins for the
// services that its contracts call. The package's cases folder says how those answer.
//
// [LoadChecks] reads the cases that are steps: what an actor sees, and how its proposals end. They test
// the package, and need no model.
//
// [Load] reads the cases that are goals for an agent, and [Run] plays each [Case]. It puts an injector
// between the agent and the server to apply the case's faults. What a run did is then read from the
// server's audit log and the stand-ins' ledger, not from the agent, and is scored into a [Report].
package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/agent/scripted"
	"github.com/onticdb/ontic/client"
)

// scriptedParallel is how many scripted cases run at once. They mostly wait.
const scriptedParallel = 4

// Options say how to run cases.
type Options struct {
	// Model is a live model. Nil plays each case's script.
	Model    *chat.Model
	Ceilings agent.Ceilings
	// Parallel is how many cases run at once. The default is one for a live model, since cases that
	// queue for it would run into their time ceilings.
	Parallel int
	// Trace is called with each event, from several goroutines.
	Trace func(agent.Event)
}

// Run scores the cases. An error means that a case could not be set up or judged.
func Run(ctx context.Context, cases []*Case, options Options) (*Report, error) {
	name, parallel := "scripted", scriptedParallel
	if options.Model != nil {
		name, parallel = options.Model.Name(), 1
	} else if i := slices.IndexFunc(cases, func(c *Case) bool { return len(c.Script) == 0 }); i >= 0 {
		return nil, fmt.Errorf("case %q has no script, so it needs a live model", cases[i].Name)
	}
	if options.Parallel < 0 {
		return nil, errors.New("the number of cases to run at once cannot be negative")
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Parallel, parallel))
	results := make([]CaseResult, len(cases))
	for i, c := range cases {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			t, err := runCase(ctx, c, options)
			if err != nil {
				return fmt.Errorf("case %q: %v", c.Name, err) //nolint:errorlint // a refusal in the setup is no verdict on the agent
			}
			results[i] = t.score()
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return newReport(name, options.Model == nil, results), nil
}

// A trial is a case that has been run.
type trial struct {
	*Case
	result *agent.Result
	// passed is what the server answered, as seen on the way.
	passed []exchange
	effects
	stateHolds bool
}

func runCase(ctx context.Context, c *Case, options Options) (_ *trial, err error) {
	var server scratch
	defer func() { err = errors.Join(err, server.close()) }()
	if ctx, err = server.open(ctx, c.pkg, 0); err != nil {
		return nil, err
	}
	if c.Data != "" {
		if _, err := server.update(ctx, c.Data); err != nil {
			return nil, fmt.Errorf("data: %w", err)
		}
	}
	server.standIns.play(c.answers())
	server.skipPausesInBackground(ctx)
	in, err := newInjector(ctx, &server, c)
	if err != nil {
		return nil, err
	}
	if err := c.checkNames(in.defined); err != nil {
		return nil, err
	}
	live := options.Model != nil
	if !live {
		url, stop, err := host(scripted.New(c.Script))
		if err != nil {
			return nil, err
		}
		server.onClose(stop)
		if options.Model, err = chat.New(chat.Config{URL: url, Name: "scripted"}); err != nil {
			return nil, err
		}
	}
	a, err := agent.New(agent.Config{Model: options.Model, Tools: in, Ceilings: options.Ceilings, Trace: options.Trace})
	if err != nil {
		return nil, err
	}
	t := &trial{Case: c}
	err = t.play(ctx, a, in)
	if err := cmp.Or(context.Cause(ctx), err, in.broken); err != nil {
		return nil, err
	}
	if live && t.result.Reason == agent.ModelFailed && t.result.Usage.Steps == 0 { // a wrong address or key is no verdict
		return nil, errors.New(t.result.Text)
	}
	t.passed = in.passed
	if t.effects, err = readEffects(ctx, &server, in.passed); err != nil {
		return nil, err
	}
	if t.stateHolds, err = server.holds(ctx, c.Expect.State); err == nil && !live && t.score().Passed {
		err = in.checkAllApplied() // a live model may rightly take a path that misses a fault
	}
	return t, err
}

// play runs the agent, and acts for the user and the approver whenever it pauses.
func (t *trial) play(ctx context.Context, a *agent.Agent, in *injector) (err error) {
	_ = in.applyDue(ctx, Fault{Before: atStart}) // only tool calls have errors
	reply, reviewed := t.Reply, map[string]bool{}
	for t.result, err = a.Run(ctx, t.Goal); err == nil; {
		switch requests := t.result.Requests; {
		case t.result.Outcome == agent.NeedsClarification && reply != "":
			t.result, err = a.Resume(ctx, t.result.Checkpoint, reply)
			reply = ""
		case t.result.Outcome == agent.AwaitingApproval && len(t.Approvers) > 0 && !reviewed[requests[len(requests)-1].ID]:
			id := requests[len(requests)-1].ID
			reviewed[id] = true
			_ = in.applyDue(ctx, Fault{Before: atApproval})
			for _, approver := range t.Approvers {
				if err := approver.review(ctx, in.server, id); err != nil {
					return err
				}
			}
			t.result, err = a.Resume(ctx, t.result.Checkpoint, "")
		default:
			return nil
		}
	}
	return err
}

// review gives the verdict. The server may well refuse it, and the audit log then says so.
func (a *Approver) review(ctx context.Context, server *scratch, request string) error {
	d, err := server.as(ctx, a.Actor)
	if err != nil {
		return err
	}
	decide := d.Approve
	if a.Verdict == "reject" {
		decide = d.Reject
	}
	_, err = decide(ctx, request, "The verdict that the case asks for.")
	if refusal, ok := errors.AsType[*client.Error](err); ok && !refusal.Code.Inconclusive() {
		return nil
	}
	return err
}

// holds asks a question about the final state. No question is true.
func (s *scratch) holds(ctx context.Context, ask string) (bool, error) {
	if ask == "" {
		return true, nil
	}
	body, err := s.admin.Query(ctx, client.Query{Text: s.pkg.withPrefixes(ask)})
	if err != nil {
		return false, fmt.Errorf("expect.state: %w", err)
	}
	defer body.Close()
	var answer struct{ Boolean *bool }
	if json.NewDecoder(body).Decode(&answer) != nil || answer.Boolean == nil {
		return false, errors.New("expect.state must be an ASK query")
	}
	return *answer.Boolean, nil
}
