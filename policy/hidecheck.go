package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/rdf"
)

// maxProbedRoles bounds the evaluations that it takes to try a policy's roles.
const maxProbedRoles = 500

// stringsIn returns the distinct string constants of some Rego, in order.
func stringsIn[Node *ast.Module | *ast.Rule](nodes ...Node) (found []string) {
	for _, node := range nodes {
		ast.WalkTerms(node, func(term *ast.Term) bool {
			if text, ok := term.Value.(ast.String); ok {
				found = append(found, string(text))
			}
			return false
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// possibleRoles returns the constants of a policy that could be the name of a role.
func possibleRoles(modules map[string]*ast.Module) []string {
	roles := slices.DeleteFunc(stringsIn(slices.Collect(maps.Values(modules))...), func(text string) bool {
		return text == "" || text == RoleAdmin || strings.Contains(text, "://")
	})
	return roles[:min(len(roles), maxProbedRoles)]
}

// checkHiddenProperties refuses a hide rule that names a property which the ontology does not have:
// a misspelt IRI hides nothing. It reads the rules' constants, and for IRIs that are put together it
// runs the rules for each role that they may know.
func (b *Bundle) checkHiddenProperties(modules map[string]*ast.Module) error {
	var faults []error
	var first *ast.Rule
	reported := map[string]bool{}
	check := func(rule *ast.Rule, iri string) {
		if isAbsoluteIRI(iri) && !b.types.knowsProperty(rdf.IRI(iri)) && !reported[iri] {
			reported[iri] = true
			faults = append(faults, errorAt(rule.Location, "%v", errUnknownProperty(iri)))
		}
	}
	for _, rule := range hideRules(modules) {
		if first == nil {
			first = rule
		}
		for _, text := range stringsIn(rule) {
			if namesProperty(rule, text) {
				check(rule, text)
			}
		}
	}
	if first == nil {
		return nil
	}
	for _, role := range append([]string{""}, b.roles...) {
		// Rules may fail for an actor that is made up, and then they show nothing to a real one either.
		values, _ := b.evaluate(context.Background(), readPackage, &Actor{ID: "probe", Roles: strings.Fields(role)}, nil)
		_ = eachMember(values, hideRule, func(c hideEntry) error {
			check(first, c.Property)
			return nil
		})
	}
	return errors.Join(faults...)
}

func hideRules(modules map[string]*ast.Module) (rules []*ast.Rule) {
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if module := modules[name]; module.Package.Path.Equal(packageRef(readPackage)) {
			for _, rule := range module.Rules {
				if rule.Head.Ref()[0].String() == hideRule {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

// namesProperty reports whether a constant of a hide rule may end up as its property: it is the
// property, or a member of a collection from which the rule takes that.
func namesProperty(rule *ast.Rule, text string) (found bool) {
	if rule.Head.Key == nil {
		return false
	}
	member, ok := rule.Head.Key.Value.(ast.Object)
	if !ok {
		return false
	}
	wanted, property := ast.StringTerm(text), member.Get(ast.StringTerm("property"))
	if property == nil || ast.IsConstant(property.Value) {
		return wanted.Equal(property)
	}
	for _, expr := range rule.Body {
		if declaration, ok := expr.Terms.(*ast.SomeDecl); ok {
			call, isIn := declaration.Symbols[0].Value.(ast.Call)
			if isIn && call[len(call)-2].Equal(property) {
				ast.WalkTerms(call[len(call)-1], func(term *ast.Term) bool {
					found = found || term.Equal(wanted)
					return found
				})
			}
		}
	}
	return found
}

func errUnknownProperty(iri string) error {
	return fmt.Errorf("hide names <%s>, which the ontology does not have, so it would hide nothing: correct the IRI, or declare it with \"<%[1]s> a rdf:Property\"", iri)
}
