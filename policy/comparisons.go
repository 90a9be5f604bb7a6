package policy

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"
)

// Rego orders values of different types, every number before every string. So an amount of any size
// is within a limit that arrives as "25". The four ordering operators are therefore replaced by
// built-ins that fail where a number meets anything else, and a failure denies.

const checkedPrefix = "internal.checked_"

func orderings() map[string]func(order int) bool {
	return map[string]func(int) bool{
		ast.LessThan.Name:      func(order int) bool { return order < 0 },
		ast.LessThanEq.Name:    func(order int) bool { return order <= 0 },
		ast.GreaterThan.Name:   func(order int) bool { return order > 0 },
		ast.GreaterThanEq.Name: func(order int) bool { return order >= 0 },
	}
}

func checkedOrderings() (builtins []*tester.Builtin) {
	signature := types.NewFunction(types.Args(types.A, types.A), types.B)
	for name, holds := range orderings() {
		compare := func(_ rego.BuiltinContext, a, b *ast.Term) (*ast.Term, error) {
			return checkedOrder(a, b, holds)
		}
		builtins = append(builtins, &tester.Builtin{
			Decl: &ast.Builtin{Name: checkedPrefix + name, Decl: signature},
			Func: rego.Function2(&rego.Function{Name: checkedPrefix + name, Decl: signature}, compare),
		})
	}
	return builtins
}

func checkedOrder(a, b *ast.Term, holds func(order int) bool) (*ast.Term, error) {
	_, aIsNumber := a.Value.(ast.Number)
	if _, bIsNumber := b.Value.(ast.Number); aIsNumber != bIsNumber {
		return nil, fmt.Errorf("a %s cannot be ordered against a %s", ast.ValueName(a.Value), ast.ValueName(b.Value))
	}
	return ast.InternedTerm(holds(ast.Compare(a.Value, b.Value))), nil
}

// checkOrderings makes a module call the checked built-ins.
func checkOrderings(module *ast.Module) {
	checked := orderings()
	replace := func(call []*ast.Term) {
		if name := call[0].String(); checked[name] != nil {
			call[0] = operator(checkedPrefix + name).SetLocation(call[0].Location)
		}
	}
	ast.WalkExprs(module, func(expr *ast.Expr) bool {
		if call, ok := expr.Terms.([]*ast.Term); ok {
			replace(call)
		}
		return false
	})
	ast.WalkTerms(module, func(term *ast.Term) bool {
		if call, ok := term.Value.(ast.Call); ok {
			replace(call)
		}
		return false
	})
}
