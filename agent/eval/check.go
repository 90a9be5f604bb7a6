package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
)

// A checkCase is steps that actors take with no model, and what must come of each. docs/cases.md
// describes it.
type checkCase struct {
	Name located `yaml:"name"`
	// Data is a SPARQL update to the package's sample data.
	Data  located `yaml:"data"`
	Steps []step  `yaml:"steps"`

	file string
}

// A step does one thing: it looks, takes a verb to a request, or changes the dataset.
type step struct {
	As      located `yaml:"as"`
	Visible claims  `yaml:"visible"`
	Hidden  claims  `yaml:"hidden"`

	// These name an action. All but Propose mean the case's latest request for it, on Object if that is set.
	Propose located `yaml:"propose"`
	Approve located `yaml:"approve"`
	Reject  located `yaml:"reject"`
	Settle  located `yaml:"settle"`
	Await   located `yaml:"await"`

	// After is how much time passes first.
	After *time.Duration `yaml:"after"`
	// Outcome is the state to settle in.
	Outcome located `yaml:"outcome"`
	Object  located `yaml:"object"`
	Params  Values  `yaml:"params"`
	Mention string  `yaml:"mention"`
	DryRun  bool    `yaml:"dryRun"`
	// Meanwhile is a SPARQL update that commits between the actor's reading and its proposal.
	Meanwhile located `yaml:"meanwhile"`
	// Services answer thus until the next step, before they answer as the package says.
	Services Services        `yaml:"services"`
	Expect   *expectedEnding `yaml:"expect"`

	Update located `yaml:"update"`
	Stage  located `yaml:"stage"`
}

// An expectedEnding is how a step leaves its request. A list that is given is complete.
type expectedEnding struct {
	State   located    `yaml:"state"`
	Error   fault.Code `yaml:"error"`
	Reasons []string   `yaml:"reasons"`
	Says    []string   `yaml:"says"`
	// Approvals are the actors who have approved so far, in order.
	Approvals   []located      `yaml:"approvals"`
	EscalatedTo located        `yaml:"escalatedTo"`
	Changes     *claims        `yaml:"changes"`
	Calls       []expectedCall `yaml:"calls"`
}

// A located text knows its line, for the error that it may turn out to be.
type located struct {
	text string
	line int
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *located) UnmarshalYAML(node *yaml.Node) error {
	*l = located{node.Value, node.Line}
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		return l.errorf("expected a name or a text")
	}
	return nil
}

func (l located) given() bool { return l.text != "" }

func (l located) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", l.line, fmt.Sprintf(format, args...))
}

// among returns an error unless the text is missing or one of the names.
func (l located) among(what string, names []string) error {
	switch {
	case !l.given() || slices.Contains(names, l.text):
		return nil
	case len(names) == 0:
		return l.errorf("unknown %s %q: the package has none", what, l.text)
	default:
		return l.errorf("unknown %s %q; the choices are %s", what, l.text, strings.Join(slices.Sorted(slices.Values(names)), ", "))
	}
}

func texts[T ~string](values []T) (list []string) {
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}

// action returns the one that the step proposes, reviews or awaits.
func (s *step) action() located { return cmp.Or(s.Propose, s.Approve, s.Reject, s.Settle, s.Await) }

// place returns something of the step's whose line stands for it.
func (s *step) place() located {
	return cmp.Or(s.action(), s.Update, s.Stage, s.As, s.Object, s.Meanwhile)
}

// keys tells which of its keys the step has.
func (s *step) keys() map[string]bool {
	return map[string]bool{
		"as": s.As.given(), "visible": len(s.Visible) > 0, "hidden": len(s.Hidden) > 0,
		"propose": s.Propose.given(), "approve": s.Approve.given(), "reject": s.Reject.given(), "await": s.Await.given(),
		"object": s.Object.given(), "params": s.Params != nil, "mention": s.Mention != "", "dryRun": s.DryRun,
		"meanwhile": s.Meanwhile.given(), "services": s.Services != nil, "expect": s.Expect != nil,
		"update": s.Update.given(), "stage": s.Stage.given(),
		"settle": s.Settle.given(), "outcome": s.Outcome.given(), "after": s.After != nil,
	}
}

// checkKeys refuses a step that lacks a key, or has one that it would pass over.
func (s *step) checkKeys() error {
	kinds := []struct{ key, needs, takes string }{
		{"propose", "as object expect", "params mention dryRun meanwhile services after"},
		{"approve", "as expect", "object services after"},
		{"reject", "as expect", "object after"},
		{"settle", "as outcome expect", "object services after"},
		{"await", "expect", "object services after"},
		{"visible", "as", "hidden"},
		{"hidden", "as", ""},
		{"update", "", ""},
		{"stage", "", ""},
	}
	has := s.keys()
	for _, kind := range kinds {
		if !has[kind.key] {
			continue
		}
		for key := range strings.FieldsSeq(kind.needs) {
			if !has[key] {
				return fmt.Errorf("a step with %q needs %q", kind.key, key)
			}
		}
		allowed := strings.Fields(kind.key + " " + kind.needs + " " + kind.takes)
		for _, key := range slices.Sorted(maps.Keys(has)) {
			if has[key] && !slices.Contains(allowed, key) {
				return fmt.Errorf("a step with %q cannot have %q; its keys are %s", kind.key, key, strings.Join(allowed, ", "))
			}
		}
		return nil
	}
	return errors.New("a step needs visible, hidden, propose, approve, reject, settle, await, update or stage")
}

// check refuses what is wrong whatever the data holds.
func (c *checkCase) check(pkg *casePackage) error {
	if len(c.Steps) == 0 {
		return c.Name.errorf("the case has no steps")
	}
	var problems []error
	for i := range c.Steps {
		s := &c.Steps[i]
		if err := s.checkKeys(); err != nil {
			return cmp.Or(s.place(), c.Name).errorf("step %d: %v", i+1, err)
		}
		problems = append(problems,
			s.As.among("actor", slices.Collect(maps.Keys(pkg.actors))),
			s.action().among("action", pkg.actionNames()),
			s.Stage.among("stage", texts(actions.Stages())),
			s.Outcome.among("outcome", texts([]actions.State{actions.Succeeded, actions.Failed, actions.Compensated})),
			s.Services.check(pkg.contracts))
		if s.After != nil && *s.After <= 0 {
			problems = append(problems, s.place().errorf("after must be a time such as 30m"))
		}
		if s.Expect != nil {
			problems = append(problems, s.Expect.check(s.place(), pkg))
		}
	}
	if last := c.Steps[len(c.Steps)-1]; last.Update.given() || last.Stage.given() {
		problems = append(problems, last.place().errorf("the case ends with a step that checks nothing"))
	}
	return cmp.Or(problems...)
}

func (e *expectedEnding) check(at located, pkg *casePackage) error {
	switch {
	case !e.State.given() && e.Error == "":
		return at.errorf("expect needs a state or an error")
	case slices.Contains(e.Says, ""):
		return at.errorf("expect.says has an empty text, which every answer holds")
	}
	problems := []error{e.State.among("state", texts(actions.States()))}
	for _, approver := range e.Approvals {
		problems = append(problems, approver.among("actor", slices.Collect(maps.Keys(pkg.actors))))
	}
	for _, call := range e.Calls {
		problems = append(problems, call.check(at, pkg.contracts))
	}
	if e.Changes != nil {
		for _, change := range *e.Changes {
			if !change.hasValues {
				problems = append(problems, change.object.errorf("a change is written as `ID: {field: new value}`"))
			}
		}
	}
	return cmp.Or(problems...)
}
