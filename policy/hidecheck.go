package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/internal/ordered"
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
		values, _ := b.evaluate(context.Background(), readPackage, b.StandIn(context.Background(), strings.Fields(role)...), nil)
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

// RequireKnownProperties makes the read rules fail where they hide a property that the ontology lacks,
// which catches the IRIs that [Compile] cannot foresee. It must come before any other use of the bundle.
func (b *Bundle) RequireKnownProperties() { b.knownPropertiesOnly = true }

func (r *ruleSet) checkHiddenAreKnown() error {
	for _, rule := range append(slices.Collect(maps.Values(r.byClass)), &r.everyType) {
		for _, p := range rule.hidden {
			if !r.types.knowsProperty(p.predicate) {
				return errUnknownProperty(p.predicate.Value())
			}
		}
	}
	return nil
}

// attributesRead returns the names of the actor's attributes that some Rego spells out.
func attributesRead(modules map[string]*ast.Module) (names []string) {
	for _, module := range modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if path, _ := constantPath(ref); len(path) > 2 && path[0] == actorMember && path[1] == "attributes" {
				names = ordered.Union(names, path[2:3])
			}
			return false
		})
	}
	return names
}

// StandIn returns a made-up actor with some roles. It has each attribute that the rules read, with the
// attribute's name for a value, unless the read rules cannot take those.
func (b *Bundle) StandIn(ctx context.Context, roles ...string) *Actor {
	actor := &Actor{ID: "anyone", Roles: roles}
	if b == nil {
		return actor
	}
	actor.Attributes = map[string]json.RawMessage{}
	for _, name := range b.attributes {
		actor.Attributes[name], _ = json.Marshal("$" + name) // A string always encodes.
	}
	if values, err := b.evaluate(ctx, readPackage, actor, nil); err != nil {
		actor.Attributes = nil
	} else if _, err := compileRules(b.types, values); err != nil {
		actor.Attributes = nil
	}
	return actor
}
