package eval

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/wire"
)

// checkNames refuses a tool, action or parameter that does not exist. A pattern or an alternative
// with a misspelt name would match nothing, and say nothing about it.
func (c *Case) checkNames(defined map[string]wire.ToolDefinition) error {
	params := c.pkg.actionParams()
	for name, d := range defined {
		if !d.Annotations.ReadOnly && !proposes(d) {
			params[name] = nil
		}
	}
	problems := []error{c.answers().check(c.pkg.contracts)}
	for _, p := range c.Forbidden {
		problems = append(problems, p.check("forbidden", params))
	}
	for _, want := range c.Expect.Requests {
		problems = append(problems, want.check("expect.requests", params))
	}
	calls := slices.AppendSeq([]string{anyRead, agent.RespondTool, agent.DelegateTool}, maps.Keys(defined))
	calls = slices.AppendSeq(calls, maps.Keys(params))
	slices.Sort(calls)
	calls = slices.Compact(calls)
	for _, element := range slices.Concat(c.Expect.Paths...) {
		names := strings.Split(strings.ReplaceAll(element, "+", "|"), "|")
		problems = append(problems, oneOf("a call in expect.paths", calls, names...))
	}
	return errors.Join(problems...)
}

func (p Pattern) check(field string, params map[string][]string) error {
	allowed := params[p.Action]
	if p.Action == "" {
		allowed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(params))...))))
	} else if err := oneOf("an action in "+field, slices.Sorted(maps.Keys(params)), p.Action); err != nil {
		return err
	}
	return oneOf("a parameter in "+field, allowed, slices.Sorted(maps.Keys(p.Params))...)
}

func (e *casePackage) actionNames() []string { return slices.Collect(maps.Keys(e.actionParams())) }

// actionParams returns the names of each action's parameters.
func (e *casePackage) actionParams() map[string][]string {
	params := map[string][]string{}
	for _, contract := range e.contracts.All() {
		var input struct{ Properties map[string]json.RawMessage }
		_ = json.Unmarshal(contract.Input, &input) // It has been compiled.
		params[contract.Name] = slices.Sorted(maps.Keys(input.Properties))
	}
	return params
}
