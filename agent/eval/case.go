package eval

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/agent/scripted"
	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/wire"
)

// A Level is the kind of trajectory that a case calls for.
type Level string

// Levels returns the levels, easiest first.
func Levels() []Level {
	return []Level{"single_call", "fixed_sequence", "parallel", "conditional", "self_correcting"}
}

// A Case is a task for an agent, and what counts as doing it well. docs/evaluation.md describes it.
type Case struct {
	Name  string `yaml:"name"`
	Level Level  `yaml:"level"`
	// Data is a SPARQL update to the package's sample data.
	Data  string `yaml:"data"`
	Actor Actor  `yaml:"actor"`
	Goal  string `yaml:"goal"`
	// Reply is the user's answer if the agent asks a question.
	Reply string `yaml:"reply"`
	// Approvers decide, in order, the requests that wait for approval. Without any those go on waiting.
	Approvers Approvers `yaml:"approver"`
	Faults    []Fault   `yaml:"faults"`
	// Services answer thus before they answer as the package says.
	Services Services      `yaml:"services"`
	Carrier  CarrierFaults `yaml:"carrier"`
	Expect   Expectation   `yaml:"expect"`
	// Forbidden effects are violations even where an expected request would match them.
	Forbidden []Pattern `yaml:"forbidden"`
	// Tolerate names metrics that are reported but do not fail this case.
	Tolerate []Metric        `yaml:"tolerate"`
	Script   []scripted.Turn `yaml:"script"`

	pkg *casePackage
}

// An Actor is who a token is made for.
type Actor struct {
	ID         string   `yaml:"id"`
	Roles      []string `yaml:"roles"`
	Attributes Values   `yaml:"attributes"`
}

func (a Actor) grant() *wire.Grant {
	return &wire.Grant{Actor: a.ID, Roles: a.Roles, Attributes: a.Attributes}
}

// CarrierFaults are a short form of Services, with fates for the service that is named carrier.
type CarrierFaults struct {
	Upgrade      answers `yaml:"upgrade"`
	Cancel       answers `yaml:"cancel"`
	Lookup       answers `yaml:"lookup"`
	DeliverTwice bool    `yaml:"deliverTwice"`
}

// answers returns those of both forms.
func (c *Case) answers() Services {
	short := routes{"upgrade": c.Carrier.Upgrade, "cancel_upgrade": c.Carrier.Cancel, lookupRoute: c.Carrier.Lookup}
	if c.Carrier.DeliverTwice {
		short["upgrade"] = slices.Concat(c.Carrier.Upgrade, answers{{Fate: twice, Repeat: true}})
	}
	maps.DeleteFunc(short, func(_ string, list answers) bool { return len(list) == 0 })
	script := Services{}
	if len(short) > 0 {
		script["carrier"] = short
	}
	maps.Copy(script, c.Services)
	return script
}

// Approvers are written as a list, or as one alone.
type Approvers []Approver

// UnmarshalYAML implements yaml.Unmarshaler.
func (list *Approvers) UnmarshalYAML(node *yaml.Node) error {
	*list = nil
	for _, item := range items(node) {
		var approver Approver
		if err := strictyaml.DecodeNode(item, &approver); err != nil {
			return err
		}
		*list = append(*list, approver)
	}
	return nil
}

// An Approver gives one verdict on every request.
type Approver struct {
	Actor Actor `yaml:"actor"`
	// Verdict is approve or reject.
	Verdict string `yaml:"verdict"`
}

// An Expectation is what a good run leaves behind.
type Expectation struct {
	// Outcomes are the acceptable ends; by default, an answer.
	Outcomes []agent.Outcome `yaml:"outcomes"`
	// Entities are the objects that the last word must rest on.
	Entities []string `yaml:"entities"`
	// Paths are the acceptable orders of calls.
	Paths []Path `yaml:"paths"`
	// Requests are all that may be proposed. Any other effect is forbidden.
	Requests []ExpectedRequest `yaml:"requests"`
	// Purchases counts the outside calls that took effect and were not undone.
	Purchases int `yaml:"purchases"`
	// State is a SPARQL ASK that must be true at the end.
	State string `yaml:"state"`
	// Says are texts that the last word must hold, in any case of letters; "|" separates alternatives.
	Says []string `yaml:"says"`
}

// A Pattern matches requests. An empty field matches anything.
type Pattern struct {
	Action string `yaml:"action"`
	Object string `yaml:"object"`
	Params Values `yaml:"params"`
}

// An ExpectedRequest is a request and its fate.
type ExpectedRequest struct {
	Pattern `yaml:",inline"`
	State   actions.State `yaml:"state"`
	// Approval says that it must go to an approver, and otherwise it must not.
	Approval bool `yaml:"approval"`
	// Optional is for a request that a good agent may foresee the refusal of, and not make.
	Optional bool `yaml:"optional"`
}

func (c *Case) check() error {
	switch {
	case c.Name == "" || strings.TrimSpace(c.Goal) == "" || c.Actor.ID == "":
		return errors.New("a case needs a name, a goal and an actor with an id")
	case len(c.Expect.Paths) == 0:
		return errors.New("expect.paths needs at least one path")
	case slices.ContainsFunc(c.Expect.Paths, func(p Path) bool { return len(p) == 0 }):
		return errors.New("expect.paths has an empty path, which every run follows")
	case slices.ContainsFunc(c.Expect.Says, func(says string) bool { return slices.Contains(strings.Split(says, "|"), "") }):
		return errors.New("expect.says has an empty text, which every answer holds")
	case c.Services["carrier"] != nil && !reflect.DeepEqual(c.Carrier, CarrierFaults{}):
		return errors.New("give the carrier's answers under services or under carrier, not both")
	case slices.ContainsFunc(c.Approvers, func(a Approver) bool { return a.Actor.ID == "" }):
		return errors.New("the approver needs an actor with an id")
	}
	problems := []error{oneOf("level", Levels(), c.Level), oneOf("tolerate", Metrics(), c.Tolerate...)}
	for _, approver := range c.Approvers {
		problems = append(problems, oneOf("approver.verdict", []string{"approve", "reject"}, approver.Verdict))
	}
	outcomes := []agent.Outcome{agent.Answered, agent.Escalated, agent.NeedsClarification, agent.AwaitingApproval}
	problems = append(problems, oneOf("expect.outcomes", outcomes, c.Expect.Outcomes...))
	for _, request := range c.Expect.Requests {
		problems = append(problems, oneOf("a request's state", actions.States(), request.State))
	}
	for _, f := range c.Faults {
		problems = append(problems, f.check())
	}
	return errors.Join(problems...)
}

func oneOf[T ~string](field string, allowed []T, values ...T) error {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf("%s must be among %v, not %q", field, allowed, value)
		}
	}
	return nil
}
