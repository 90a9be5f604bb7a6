package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/service"
)

// MaxTools bounds an actor's list, since models choose badly among more.
const MaxTools = 20

// The toolsets of the built-in tools. An action contract names its own.
const (
	ReadToolset     = "read"
	ActToolset      = "act"
	AnnotateToolset = "annotate"
)

// A scope is a caller with the dataset open.
type scope struct {
	*Caller
	reader service.Reader
	// granted are the actor's toolsets.
	granted []string
}

func (c *Caller) withScope(ctx context.Context, use func(context.Context, *scope) error) error {
	return c.dataset.Query(ctx, service.At{}, 0, func(ctx context.Context, reader service.Reader) error {
		s, err := c.scopeOf(ctx, reader)
		if err != nil {
			return err
		}
		return use(ctx, s)
	})
}

func (c *Caller) scopeOf(ctx context.Context, reader service.Reader) (*scope, error) {
	granted, err := reader.Toolsets(ctx, ReadToolset, ActToolset, AnnotateToolset)
	return &scope{c, reader, granted}, err
}

func (s *scope) hasAny(toolsets []string) bool {
	return slices.ContainsFunc(toolsets, func(name string) bool {
		return slices.Contains(s.granted, name) && (len(s.only) == 0 || slices.Contains(s.only, name))
	})
}

func (s *scope) has(t *tool) bool {
	return s.hasAny(t.toolsets) && (t.annotations.ReadOnly || !s.readOnly) && (!t.needsInference || s.reader.Infers())
}

// An offer is an action on one of its target types.
type offer struct {
	contract *contracts.Contract
	target   *objects.Type
}

// offers returns the actions that the caller has a tool for, on the types that it may see.
func (s *scope) offers() ([]offer, error) {
	_, set, err := s.reader.Installed()
	if err != nil || s.readOnly {
		return nil, err
	}
	var offers []offer
	general := s.hasAny([]string{ActToolset})
	for _, contract := range set.All() {
		for _, target := range contract.Types {
			if (general || s.hasAny(contract.Toolsets)) && s.reader.ShowsClass(target.Class) {
				offers = append(offers, offer{contract, target})
			}
		}
	}
	return offers, nil
}

// tools returns the caller's list. Actions past the limit are left to propose_action.
func (s *scope) tools() ([]*tool, error) {
	list := slices.DeleteFunc(slices.Clone(builtins()), func(t *tool) bool { return !s.has(t) })
	offers, err := s.offers()
	for _, o := range offers {
		if len(list) < MaxTools && s.hasAny(o.contract.Toolsets) {
			if t := o.tool(); named(list, t.name) == nil && named(builtins(), t.name) == nil {
				list = append(list, t)
			}
		}
	}
	return list, err
}

func named(list []*tool, name string) *tool {
	if i := slices.IndexFunc(list, func(t *tool) bool { return t.name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

// noSuchTool is the details of the error for a tool that the caller does not have.
type noSuchTool struct {
	Tools []string `json:"tools"`
}

func (s *scope) find(name string) (*tool, error) {
	builtin := named(builtins(), name)
	if builtin != nil && s.has(builtin) {
		return builtin, nil
	}
	list, err := s.tools()
	if t := named(list, name); t != nil || err != nil {
		return t, err
	}
	own := noSuchTool{[]string{}}
	for _, t := range list {
		own.Tools = append(own.Tools, t.name)
	}
	code := fault.NotFound
	if builtin != nil && (!builtin.needsInference || s.reader.Infers()) {
		code = fault.Forbidden
	}
	failure := fault.New(code, "%s is not among your tools: [%s]", quote(name), strings.Join(own.Tools, ", "))
	failure.Details, err = json.Marshal(own)
	if err != nil {
		return nil, err
	}
	return nil, failure
}

// isUnknownTool tells a tool that was not found from an object that was not.
func isUnknownTool(err error) bool {
	var details noSuchTool
	failure, ok := errors.AsType[*fault.Error](err)
	return ok && failure.Code == fault.NotFound && json.Unmarshal(failure.Details, &details) == nil && details.Tools != nil
}

// quote repeats a caller's text in a message, at a bounded length.
func quote(name string) string { return fmt.Sprintf("%.80q", name) }
