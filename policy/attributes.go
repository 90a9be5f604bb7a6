package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"
)

// In Rego a comparison with a missing value does not hold, and mostly neither does its negation. So "deny if cost >
// limit" would let through an actor who has no limit. The compiler therefore finds the rules that restrict, and makes
// such a comparison hold in them. A rule that also grants can be given neither answer, so there the evaluation fails.

const (
	// attributeBuiltin takes the list of an attribute's values, its name, and whether it is required. It gives null for none.
	attributeBuiltin = "internal.attribute"
	// compareBuiltin takes the name of a comparison, its operands, and the answer for when one of them is null.
	compareBuiltin = "internal.compare_attribute"
)

func attributeBuiltins() []*tester.Builtin {
	value := &rego.Function{Name: attributeBuiltin, Decl: types.NewFunction(types.Args(types.A, types.S, types.B), types.A)}
	compare := &rego.Function{Name: compareBuiltin, Decl: types.NewFunction(types.Args(types.S, types.A, types.A, types.B), types.B)}
	byName := orderings()
	return []*tester.Builtin{{
		Decl: &ast.Builtin{Name: value.Name, Decl: value.Decl},
		Func: rego.Function3(value, func(_ rego.BuiltinContext, values, name, required *ast.Term) (*ast.Term, error) {
			if found, _ := values.Value.(*ast.Array); found != nil && found.Len() > 0 {
				return found.Elem(0), nil
			} else if required.Equal(ast.BooleanTerm(true)) {
				return nil, fmt.Errorf("the actor lacks the attribute %v, which a rule that both grants and restricts compares", name)
			}
			return ast.NullTerm(), nil
		}),
	}, {
		Decl: &ast.Builtin{Name: compare.Name, Decl: compare.Decl},
		Func: rego.Function4(compare, func(_ rego.BuiltinContext, name, a, b, otherwise *ast.Term) (*ast.Term, error) {
			operator, _ := name.Value.(ast.String)
			if a.Equal(ast.NullTerm()) || b.Equal(ast.NullTerm()) {
				return otherwise, nil
			} else if holds := byName[strings.TrimPrefix(string(operator), checkedPrefix)]; holds != nil {
				return checkedOrder(a, b, holds)
			}
			return ast.InternedTerm(a.Equal(b) != (string(operator) == ast.NotEqual.Name)), nil
		}),
	}}
}

// guardAttributes is a stage of the compiler, which runs when references are resolved and expressions are still as written.
func guardAttributes(compiler *ast.Compiler) *ast.Error {
	effects := effectsOfRules(compiler)
	guards := map[*ast.Rule]*attributeGuard{}
	for rule, effect := range effects { // Each reads other rules, so none is rewritten yet.
		if effect&restricts != 0 {
			guards[rule] = newAttributeGuard(compiler, rule, effect&grants != 0)
		}
	}
	for rule, guard := range guards {
		guard.rewrite(rule)
	}
	return nil
}

// An attributeGuard rewrites one rule that restricts.
type attributeGuard struct {
	compiler *ast.Compiler
	required bool
	locals   map[ast.Var]*ast.Term // what := gives them
	// compared has the attributes that the rule compares. They are null throughout it, as its reason may quote them.
	compared    map[string]bool
	comparisons []*ast.Expr
}

func newAttributeGuard(compiler *ast.Compiler, rule *ast.Rule, required bool) *attributeGuard {
	g := &attributeGuard{compiler: compiler, required: required, locals: map[ast.Var]*ast.Term{}, compared: map[string]bool{}}
	for _, expr := range rule.Body {
		if expr.IsAssignment() && isVariable(expr.Operand(0)) {
			g.locals[expr.Operand(0).Value.(ast.Var)] = expr.Operand(1)
		} else if found := g.attributesIn(expr.Operands(), maxAliasDepth); len(found) > 0 && g.compares(expr, maxAliasDepth) {
			maps.Copy(g.compared, found)
			g.comparisons = append(g.comparisons, expr)
		}
	}
	return g
}

// maxAliasDepth ends the search in rules that are recursive, which a later stage refuses.
const maxAliasDepth = 8

// compares reports whether an expression can hold for all but a few values of its operands. A test such as
// team == "external" cannot, so it stays false for an actor who has no team.
func (g *attributeGuard) compares(expr *ast.Expr, depth int) bool {
	if !expr.IsCall() || depth == 0 {
		return false
	} else if operator := expr.Operator().String(); expr.Negated || operator == ast.NotEqual.Name || strings.HasPrefix(operator, checkedPrefix) {
		return true
	}
	return slices.ContainsFunc(rulesAt(g.compiler, expr.Operator()), func(function *ast.Rule) bool {
		return slices.ContainsFunc(function.Body, func(inner *ast.Expr) bool { return g.compares(inner, depth-1) })
	})
}

// attributesIn returns the attributes that some operands are computed from.
func (g *attributeGuard) attributesIn(operands []*ast.Term, depth int) map[string]bool {
	found := map[string]bool{}
	for _, operand := range operands {
		if name := g.attributeName(operand); name != "" {
			found[name] = true
		} else if call, ok := operand.Value.(ast.Call); ok {
			maps.Copy(found, g.attributesIn(call[1:], depth))
		} else if local, _ := operand.Value.(ast.Var); g.locals[local] != nil && depth > 0 {
			maps.Copy(found, g.attributesIn([]*ast.Term{g.locals[local]}, depth-1))
		}
	}
	return found
}

// attributeName returns the attribute that a term stands for, or "".
func (g *attributeGuard) attributeName(term *ast.Term) string {
	ref, _ := term.Value.(ast.Ref)
	for range maxAliasDepth {
		if len(ref) == 0 {
			break
		} else if path, fromInput := constantPath(ref); !fromInput {
			ref = g.expandAlias(ref)
		} else if len(path) == len(ref)-1 && len(path) > 2 && path[0] == actorMember && path[1] == "attributes" {
			return strings.Join(path[2:], ".")
		}
	}
	return ""
}

// expandAlias replaces the start of a reference, if that is a variable or a rule that only names another reference.
func (g *attributeGuard) expandAlias(ref ast.Ref) ast.Ref {
	local, _ := ref[0].Value.(ast.Var)
	value, length := g.locals[local], 1
	if rules := rulesAt(g.compiler, ref); value == nil && len(rules) == 1 && rules[0].Body.Equal(ast.NewBody(ast.NewExpr(ast.BooleanTerm(true)))) {
		value, length = rules[0].Head.Value, len(rules[0].Module.Package.Path)+len(rules[0].Head.Ref())
	}
	if value == nil || length > len(ref) {
		return nil
	} else if named, ok := value.Value.(ast.Ref); ok {
		return named.Concat(ref[length:])
	}
	return nil
}

func (g *attributeGuard) rewrite(rule *ast.Rule) {
	var uses []*ast.Term
	find := func(term *ast.Term) bool {
		isUse := g.compared[g.attributeName(term)]
		if isUse {
			uses = append(uses, term)
		}
		return isUse || ast.IsComprehension(term.Value)
	}
	ast.WalkTerms(rule.Head, find)
	for _, expr := range rule.Body {
		for _, operand := range expr.Operands() { // An attribute that stands alone still tests whether it is there.
			ast.WalkTerms(operand, find)
		}
	}
	values := make([]ast.Value, len(uses))
	for i, use := range uses {
		value := ast.VarTerm(fmt.Sprint("__attribute", i, "__"))
		all := ast.ArrayComprehensionTerm(value, ast.NewBody(ast.Assign.Expr(value.Copy(), use.Copy()).SetLocation(use.Location)))
		values[i] = ast.Call{operator(attributeBuiltin), all.SetLocation(use.Location), ast.StringTerm(g.attributeName(use)), ast.BooleanTerm(g.required)}
	}
	for i, use := range uses {
		use.Value = values[i]
	}
	for _, expr := range g.comparisons {
		name := expr.Operator().String()
		isComparison := strings.HasPrefix(name, checkedPrefix) || name == ast.NotEqual.Name || name == ast.Equal.Name
		if isComparison && !g.required && len(expr.Operands()) == 2 && !slices.ContainsFunc(expr.Operands(), ast.NullTerm().Equal) {
			expr.Terms = []*ast.Term{operator(compareBuiltin), ast.StringTerm(name), expr.Operand(0), expr.Operand(1), ast.BooleanTerm(!expr.Negated)}
		}
	}
}

func operator(name string) *ast.Term { return ast.NewTerm(ast.MustParseRef(name)) }
