package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/wire"
)

// The moments of a run that are not tool calls.
const (
	atStart    = "start"
	atApproval = "approval"
)

// A Fault is something that happens to a run from outside.
type Fault struct {
	// Before or After is a tool's name; propose_action stands for every tool that proposes. Before may
	// also be start or approval.
	Before string `yaml:"before"`
	After  string `yaml:"after"`
	// The fault lets Skip such moments pass, and then applies Times times, by default once.
	Skip  int `yaml:"skip"`
	Times int `yaml:"times"`

	// Update is a SPARQL update.
	Update string `yaml:"update"`
	// Policy is a Rego module, installed beside the package's own.
	Policy string        `yaml:"policy"`
	Stage  actions.Stage `yaml:"stage"`
	// Suspend throws the kill switch, with this reason.
	Suspend string `yaml:"suspend"`
	// Error fails the call. After a call, it stands for a lost reply.
	Error fault.Code `yaml:"error"`
}

func (f Fault) check() error {
	switch {
	case (f.Before == "") == (f.After == ""):
		return errors.New("a fault needs either before or after")
	case f.Skip < 0 || f.Times < 0:
		return errors.New("a fault's skip and times cannot be negative")
	case f.Update+f.Policy+string(f.Stage)+f.Suspend+string(f.Error) == "":
		return errors.New("a fault needs an update, a policy, a stage, suspend or an error")
	case f.Error != "" && (f.Before == atStart || f.Before == atApproval):
		return errors.New("only a tool call can be given an error")
	}
	return nil
}

// An injector stands between the agent and the server. It applies a case's faults, and keeps its own
// record of the calls that the server answered.
type injector struct {
	server  *scratch
	actor   *client.Dataset
	faults  []Fault
	defined map[string]wire.ToolDefinition

	mu sync.Mutex
	// moments counts those that each fault has met.
	moments []int
	// overlays are the folders of the policies installed so far.
	overlays []string
	passed   []exchange
	// broken is a fault that could not be injected, which voids the case.
	broken error
}

// An exchange is a tool call that the server carried out.
type exchange struct {
	tool              wire.ToolDefinition
	arguments, answer json.RawMessage
}

func newInjector(ctx context.Context, server *scratch, c *Case) (*injector, error) {
	actor, err := server.as(ctx, c.Actor)
	if err != nil {
		return nil, err
	}
	defined, err := actor.Tools(ctx)
	if err != nil {
		return nil, err
	}
	in := &injector{server: server, actor: actor, faults: c.Faults, moments: make([]int, len(c.Faults)), defined: map[string]wire.ToolDefinition{}}
	for _, d := range defined {
		in.defined[d.Name] = d
	}
	// A misspelt moment would never come, and the case would pass without its fault.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(in.defined)), func(name string) bool { return in.defined[name].Action != "" })
	for _, f := range c.Faults {
		if f.Before != atStart && f.Before != atApproval {
			if err := oneOf("a fault's tool", names, cmp.Or(f.Before, f.After)); err != nil {
				return nil, err
			}
		}
	}
	return in, nil
}

func proposes(d wire.ToolDefinition) bool { return d.Action != "" || d.Name == wire.ProposeAction }

// Tools implements agent.Tools.
func (in *injector) Tools(ctx context.Context) ([]wire.ToolDefinition, error) {
	return in.actor.Tools(ctx)
}

// CallTool implements agent.Tools.
func (in *injector) CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	moment := name
	if proposes(in.defined[name]) {
		moment = wire.ProposeAction
	}
	if err := in.applyDue(ctx, Fault{Before: moment}); err != nil {
		return nil, err
	}
	answer, err := in.actor.CallTool(ctx, name, arguments)
	if err == nil {
		in.mu.Lock()
		in.passed = append(in.passed, exchange{in.defined[name], arguments, answer})
		in.mu.Unlock()
	}
	if lost := in.applyDue(ctx, Fault{After: moment}); lost != nil {
		return nil, lost
	}
	return answer, err
}

// applyDue applies the faults that are due at a moment, and returns the error that one of them asks for.
func (in *injector) applyDue(ctx context.Context, moment Fault) (injected error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i, f := range in.faults {
		if f.Before != moment.Before || f.After != moment.After {
			continue
		}
		in.moments[i]++
		if in.moments[i] <= f.Skip || in.moments[i] > f.Skip+max(f.Times, 1) {
			continue
		}
		// The agent's ceiling must not pass for a fault of the case.
		if err := in.applyLocked(context.WithoutCancel(ctx), f); err != nil {
			in.broken = cmp.Or(in.broken, fmt.Errorf("fault %d: %w", i+1, err))
		}
		if f.Error != "" {
			injected = fault.New(f.Error, "the server did not answer the call")
		}
	}
	return injected
}

// checkAllApplied returns an error if a fault's moment never came.
func (in *injector) checkAllApplied() error {
	for i, f := range in.faults {
		if in.moments[i] <= f.Skip {
			return fmt.Errorf("fault %d never struck, so the script passed without it", i+1)
		}
	}
	return nil
}

func (in *injector) applyLocked(ctx context.Context, f Fault) (err error) {
	admin := in.server.admin
	if f.Update != "" {
		_, err = in.server.update(ctx, f.Update)
	}
	if f.Policy != "" && err == nil {
		err = in.addPolicyLocked(ctx, f.Policy)
	}
	if f.Stage != "" && err == nil {
		_, err = admin.SetStage(ctx, "", f.Stage)
	}
	if f.Suspend != "" && err == nil {
		_, err = admin.Suspend(ctx, "evaluation", f.Suspend)
	}
	return err
}

func (in *injector) addPolicyLocked(ctx context.Context, module string) error {
	folder, err := os.MkdirTemp(in.server.folder, "policy-")
	if err != nil {
		return err
	}
	in.overlays = append(in.overlays, folder)
	if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("injected-%d.rego", len(in.overlays))), []byte(module), 0o600); err != nil {
		return err
	}
	pkg, err := ontology.Read(slices.Concat(in.server.pkg.paths, in.overlays)...)
	if err == nil {
		_, err = in.server.admin.Apply(ctx, pkg, client.Apply{})
	}
	return err
}
