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

// A grant is a member of ontic.read.allow.
type grant struct {
	Type   string          `json:"type"`
	Filter json.RawMessage `json:"filter"`
}

// A concealment is a member of ontic.read.hide.
type concealment struct {
	Type     string `json:"type"`
	Property string `json:"property"`
}

// newView compiles the rules of ontic.read. It returns nil if they restrict nothing.
func newView(types *vocabulary, values ruleValues) (*View, error) {
	v := &View{types: types, rules: map[rdf.Term]*classRule{}, inherited: map[rdf.Term][]*classRule{}, surveys: usualSurveys()}
	if err := errors.Join(eachMember(values, allowRule, v.allow), eachMember(values, hideRule, v.hide), eachMember(values, graphsRule, v.showGraph)); err != nil {
		return nil, err
	}
	if _, defined := values[graphsRule]; !defined {
		v.graphs = []rdf.Term{{}}
	}
	for _, rule := range v.rules {
		if rule.filter != nil || rule.concealed || len(rule.hidden) > 0 {
			return v, nil
		}
	}
	if v.others && v.everyGraph && len(v.hidden) == 0 {
		return nil, nil
	}
	return v, nil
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

func (v *View) ruleFor(typeName string) (*objects.Type, *classRule, error) {
	t, err := v.types.Type(typeName)
	if err != nil {
		return nil, nil, err
	}
	if v.rules[t.Class] == nil {
		v.rules[t.Class] = new(classRule)
		for _, class := range t.Classes() {
			v.inherited[class] = append(v.inherited[class], v.rules[t.Class])
		}
	}
	return t, v.rules[t.Class], nil
}

func (v *View) allow(g grant) error {
	if g.Type == wildcard {
		if v.others = true; g.Filter != nil {
			return errors.New("a filter needs a type")
		}
		return nil
	}
	t, rule, err := v.ruleFor(g.Type)
	if err != nil {
		return err
	}
	switch string(g.Filter) {
	case "":
		rule.granted, rule.filter = true, nil
		return nil
	case "null", "{}": // more likely a value that was missing than a wish to show everything
		return errors.New("the filter is empty: leave it out to grant every object")
	}
	filter, err := t.ParseFilter(g.Filter)
	switch {
	case err != nil:
		return err
	case !rule.granted:
		rule.granted, rule.filter = true, filter
	case rule.filter != nil:
		rule.filter = rule.filter.Or(filter)
	}
	return nil
}

func (v *View) hide(c concealment) error {
	if c.Type == wildcard {
		if !isAbsoluteIRI(c.Property) {
			return errors.New("a property that is hidden on every type must be given as a full IRI")
		}
		v.hidden = v.types.withSubproperties(v.hidden, property{predicate: rdf.IRI(c.Property)})
		return nil
	}
	t, rule, err := v.ruleFor(c.Type)
	switch {
	case err != nil:
		return err
	case c.Property == "":
		rule.concealed = true
		return nil
	}
	field, err := t.Field(c.Property)
	if err == nil {
		rule.hidden = v.types.withSubproperties(rule.hidden, property{field.Predicate, field.Inverse})
	} else if isAbsoluteIRI(c.Property) {
		rule.hidden, err = v.types.withSubproperties(rule.hidden, property{predicate: rdf.IRI(c.Property)}), nil
	}
	return err
}

func (v *View) showGraph(name string) error {
	switch {
	case name == wildcard:
		v.everyGraph = true
	case name == defaultGraphName:
		v.graphs = append(v.graphs, rdf.Term{})
	case isAbsoluteIRI(name):
		v.graphs = append(v.graphs, rdf.IRI(name))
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
			if _, err := newView(types, ruleValues{rule.Head.Ref().String(): []any{member}}); err != nil {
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
