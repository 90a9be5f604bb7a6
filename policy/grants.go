package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

const (
	wildcard         = "*"
	defaultGraphName = "default"
)

// An allowEntry is a member of ontic.read.allow. One that names a property grants only that property,
// on the objects that other entries show.
type allowEntry struct {
	Type     string          `json:"type"`
	Filter   json.RawMessage `json:"filter"`
	Property *string         `json:"property"`
}

// A hideEntry is a member of ontic.read.hide. Without a property it hides the whole type.
type hideEntry struct {
	Type     string `json:"type"`
	Property string `json:"property"`
}

// compileRules builds a rule set from the values that the rules of ontic.read have for one actor.
func compileRules(types *vocabulary, values ruleValues) (*ruleSet, error) {
	r := newRuleSet(types)
	if err := errors.Join(eachMember(values, allowRule, r.allow), eachMember(values, hideRule, r.hide), eachMember(values, graphsRule, r.showGraph)); err != nil {
		return nil, err
	}
	if _, defined := values[graphsRule]; !defined {
		r.graphs = []rdf.Term{{}}
	}
	// Where no restriction depends on a type, no node has anything to gain by losing one.
	if r.everyType.granted && !r.anyRule((*classRule).restricts) {
		r.everyType.undeclared = true
	}
	return r, nil
}

// eachMember decodes the members of a set. An unknown key is an error: a misspelt "filter" must not
// grant every object.
func eachMember[T any](values ruleValues, rule string, use func(T) error) error {
	members, isSet := values[rule].([]any)
	if _, defined := values[rule]; defined && !isSet {
		return fmt.Errorf("%s must be a set: write \"%[1]s contains ...\"", rule)
	}
	for _, value := range members {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		var member T
		if err = strictjson.Decode(encoded, &member); err == nil {
			err = use(member)
		}
		if err != nil {
			return fmt.Errorf("%s contains %s: %w", rule, encoded, err)
		}
	}
	return nil
}

// ruleNamed returns the rule for a type's name, and the type, which is nil for the wildcard.
func (r *ruleSet) ruleNamed(name string) (*objects.Type, *classRule, error) {
	if name == wildcard {
		return nil, &r.everyType, nil
	}
	t, err := r.types.Type(name)
	if err != nil {
		return nil, nil, err
	}
	return t, r.ruleFor(t), nil
}

// propertyNamed resolves a field of a type, or a full IRI. The type is nil for the wildcard.
func propertyNamed(t *objects.Type, name string) (property, error) {
	err := errors.New("a property of every type must be given as a full IRI")
	if t != nil {
		var field *objects.Field
		if field, err = t.Field(name); err == nil {
			return property{field.Predicate, field.Inverse}, nil
		}
	}
	if isAbsoluteIRI(name) {
		return property{predicate: rdf.IRI(name)}, nil
	}
	return property{}, err
}

func (r *ruleSet) allow(g allowEntry) error {
	t, rule, err := r.ruleNamed(g.Type)
	switch {
	case err != nil:
		return err
	case g.Property != nil && g.Filter != nil:
		return errors.New("a grant of a property takes no filter: it holds on the objects that other grants show")
	case g.Property != nil:
		return rule.allowProperty(t, *g.Property)
	case g.Filter == nil:
		rule.granted, rule.filter, rule.filterTexts = true, nil, nil
		return nil
	case t == nil:
		return errors.New("a filter needs a type")
	default:
		return rule.allowMatches(t, g.Filter)
	}
}

func (c *classRule) allowProperty(t *objects.Type, name string) error {
	if name == wildcard {
		c.undeclared = true
		return nil
	}
	p, err := propertyNamed(t, name)
	c.named = append(c.named, p)
	return err
}

func (c *classRule) allowMatches(t *objects.Type, text json.RawMessage) error {
	if string(text) == "null" || string(text) == "{}" { // more likely a value that was missing than a wish to show everything
		return errors.New("the filter is empty: leave it out to grant every object")
	}
	filter, err := t.ParseFilter(text)
	switch {
	case err != nil:
		return err
	case !c.granted:
		c.granted, c.filter, c.filterTexts = true, filter, []string{string(text)}
	case c.filter != nil:
		c.filter, c.filterTexts = c.filter.Or(filter), append(c.filterTexts, string(text))
	}
	return nil
}

func (r *ruleSet) hide(c hideEntry) error {
	t, rule, err := r.ruleNamed(c.Type)
	switch {
	case err != nil:
		return err
	case c.Property == "" && t != nil:
		rule.typeHidden = true
		return nil
	}
	p, err := propertyNamed(t, c.Property)
	rule.hidden = r.types.withSubproperties(rule.hidden, p)
	return err
}

func (r *ruleSet) showGraph(name string) error {
	switch {
	case name == wildcard:
		r.everyGraph = true
	case name == defaultGraphName:
		r.graphs = append(r.graphs, rdf.Term{})
	case isAbsoluteIRI(name):
		r.graphs = append(r.graphs, rdf.IRI(name))
	default:
		return fmt.Errorf("a graph is %q, %q or a full IRI", defaultGraphName, wildcard)
	}
	return nil
}

// isAbsoluteIRI refuses what may be a prefixed name, which would be valid and match nothing.
func isAbsoluteIRI(text string) bool {
	return rdf.IsValidIRI(text) && (strings.Contains(text, "://") || strings.HasPrefix(text, "urn:") || strings.HasPrefix(text, "tag:"))
}

// checkConstants tries the constant parts of the read rules, so that a misspelt name is found when
// the policy is compiled, not when the first actor meets it.
func checkConstants(types *vocabulary, module *ast.Module) error {
	if !module.Package.Path.Equal(packageRef(readPackage)) {
		return nil
	}
	for _, rule := range module.Rules {
		if rule.Head.Key == nil || rule.Head.Value != nil {
			continue
		}
		if member, ok := constantPart(rule.Head.Key); ok {
			if _, err := compileRules(types, ruleValues{rule.Head.Ref().String(): []any{member}}); err != nil {
				return errorAt(rule.Location, "%v", err)
			}
		}
	}
	return nil
}

// constantPart returns a constant, or the constant entries of an object whose type is among them.
func constantPart(term *ast.Term) (any, bool) {
	if object, ok := term.Value.(ast.Object); ok {
		constant := ast.NewObject()
		object.Foreach(func(key, value *ast.Term) {
			if ast.IsConstant(key.Value) && ast.IsConstant(value.Value) {
				constant.Insert(key, value)
			}
		})
		name := constant.Get(ast.StringTerm("type"))
		if constant.Len() < object.Len() && (name == nil || name.Equal(ast.StringTerm(wildcard))) {
			return nil, false
		}
		term = ast.NewTerm(constant)
	}
	value, err := ast.JSON(term.Value)
	return value, err == nil && ast.IsConstant(term.Value)
}
