package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"
)

// An effect is what it can do to an actor that a rule holds, or gains a member. A helper may have both.
type effect uint8

const (
	grants effect = 1 << iota
	restricts
)

func (e effect) negated(negated bool) effect {
	if negated {
		return grants + restricts - e
	}
	return e
}

// ruleEffects follows the effects of the entry points into the rules that they use. Where it cannot tell, it takes a rule
// to grant, which leaves it with Rego's own meaning.
type ruleEffects struct {
	compiler *ast.Compiler
	found    map[*ast.Rule]effect
}

func effectsOfRules(compiler *ast.Compiler) map[*ast.Rule]effect {
	r := ruleEffects{compiler, map[*ast.Rule]effect{}}
	for name, rules := range entryPoints() {
		for _, rule := range rules {
			r.follow(packageRef(name, rule), grants.negated(rule == denyRule || rule == approvalRule || rule == hideRule))
		}
	}
	return r.found
}

// follow gives one effect to the rules at a reference.
func (r ruleEffects) follow(ref ast.Ref, given effect) {
	for _, rule := range rulesAt(r.compiler, ref) {
		value := rule.Head.Value
		isFalse := value.Equal(ast.BooleanTerm(false))
		e := given.negated(isFalse)
		isCondition := rule.Else == nil && (value == nil || isFalse || value.Equal(ast.BooleanTerm(true)))
		if !isCondition {
			e = grants
		}
		if r.found[rule]&e != 0 {
			continue
		}
		r.found[rule] |= e
		if !isCondition {
			r.followAll(rule, nil)
			continue
		}
		r.followAll(rule.Head, nil)
		r.followBody(rule.Body, e)
	}
}

func (r ruleEffects) followBody(body ast.Body, e effect) {
	for _, expr := range body {
		if not, ok := expr.Terms.(*ast.Not); ok {
			r.followBody(not.Body, e.negated(true))
			continue
		}
		tested, wantsNone := testedTerm(expr)
		if tested != nil {
			if ref, ok := tested.Value.(ast.Ref); ok {
				r.follow(ref, e.negated(expr.Negated != wantsNone))
			} else {
				tested = nil
			}
		}
		r.followAll(expr, tested)
	}
}

// followAll follows the references in some syntax whose effect is unknown.
func (r ruleEffects) followAll(node ast.Node, except *ast.Term) {
	ast.WalkTerms(node, func(term *ast.Term) bool {
		if ref, ok := term.Value.(ast.Ref); ok && term != except {
			r.follow(ref, grants)
		}
		return false
	})
}

// testedTerm returns the condition, function or set on which an expression rests, and whether it asks for that set to be empty.
func testedTerm(expr *ast.Expr) (tested *ast.Term, wantsNone bool) {
	var call ast.Call
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		return terms, false
	case *ast.SomeDecl:
		call, _ = terms.Symbols[0].Value.(ast.Call)
	case []*ast.Term:
		call = terms
	}
	if len(call) == 0 {
		return nil, false
	}
	name := call[0].String()
	if name == ast.Member.Name {
		return call[len(call)-1], false
	}
	if len(call) == 3 && call[2].Equal(ast.IntNumberTerm(0)) {
		counted, _ := call[1].Value.(ast.Call)
		asksForSome := name == ast.NotEqual.Name || name == checkedPrefix+ast.GreaterThan.Name
		if len(counted) == 2 && counted[0].String() == ast.Count.Name && (asksForSome || name == ast.Equal.Name) {
			return counted[1], !asksForSome
		}
	}
	return call[0], false
}
