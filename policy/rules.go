package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"
)

// reachedRules is a set of compiled rules. A rule stands for its else branches too.
type reachedRules map[*ast.Rule]bool

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

// rulesAt returns the rules that a reference to data can lead to.
func rulesAt(compiler *ast.Compiler, ref ast.Ref) []*ast.Rule {
	if !ref.HasPrefix(ast.DefaultRootRef) {
		return nil
	}
	return compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})
}

// entryRules returns the definitions of a package's entry points.
func entryRules(compiler *ast.Compiler, name string) (rules []*ast.Rule) {
	for _, rule := range entryPoints()[name] {
		rules = append(rules, rulesAt(compiler, packageRef(name, rule))...)
	}
	return rules
}

// rulesInEffect returns the entry points and all the rules that they use. Tests are not among them.
func rulesInEffect(compiler *ast.Compiler) reachedRules {
	var pending []*ast.Rule
	for name := range entryPoints() {
		pending = append(pending, entryRules(compiler, name)...)
	}
	reached := reachedRules{}
	for ; len(pending) > 0; pending = pending[1:] {
		if reached[pending[0]] {
			continue
		}
		reached[pending[0]] = true
		ast.WalkRefs(pending[0], func(ref ast.Ref) bool {
			pending = append(pending, rulesAt(compiler, ref)...)
			return false
		})
	}
	return reached
}
