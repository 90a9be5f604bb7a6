package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"
)

// reachedRules are compiled rules, each with its else branches.
type reachedRules map[*ast.Rule]bool

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

// rulesAt returns the rules that a reference to data can lead to.
func rulesAt(compiler *ast.Compiler, ref ast.Ref) []*ast.Rule {
	return compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})
}

// askedRules returns the rules that Ontic asks a package under ontic for.
func askedRules(compiler *ast.Compiler, name string) (rules []*ast.Rule) {
	for _, rule := range entryPoints()[name] {
		rules = append(rules, rulesAt(compiler, packageRef(name, rule))...)
	}
	return rules
}

// rulesInEffect returns the rules that are asked for and all that they use. Tests are not among them.
func rulesInEffect(compiler *ast.Compiler) reachedRules {
	var pending []*ast.Rule
	for name := range entryPoints() {
		pending = append(pending, askedRules(compiler, name)...)
	}
	reached := reachedRules{}
	for ; len(pending) > 0; pending = pending[1:] {
		if reached[pending[0]] {
			continue
		}
		reached[pending[0]] = true
		ast.WalkRefs(pending[0], func(ref ast.Ref) bool {
			if ref.HasPrefix(ast.DefaultRootRef) {
				pending = append(pending, rulesAt(compiler, ref)...)
			}
			return false
		})
	}
	return reached
}
