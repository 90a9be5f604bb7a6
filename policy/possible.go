package policy

import (
	"context"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/ontology/contracts"
)

// MayAllow reports whether the policy could let an actor take an action, on some object and with some
// params. It is false only where that is sure from the actor and the contract alone, so it reads no data.
func (b *Bundle) MayAllow(ctx context.Context, actor *Actor, contract *contracts.Contract) bool {
	if b == nil {
		return false
	}
	key := strconv.AppendBool(sized.Append(appendActor(make([]byte, 0, 256), actor), contract.Name), contract.Reversible)
	key = strconv.AppendInt(key, int64(contract.Version), 10)
	if possible, known := b.possible.get(key); known {
		return possible
	}
	facts := Facts{Action: contract.Name, ActionVersion: contract.Version, Reversible: contract.Reversible}
	allowing, err := b.conditionsOf(ctx, packageRef(string(Action), allowRule).String()+" == true", actor, facts)
	possible := err != nil || len(allowing) > 0
	if possible {
		denying, _ := b.conditionsOf(ctx, packageRef(string(Action), denyRule).String()+"[_]", actor, facts) // A failure proves nothing.
		possible = !slices.ContainsFunc(denying, isUnconditional)
	}
	if ctx.Err() == nil {
		b.possible.put(key, possible)
	}
	return possible
}

// conditionsOf evaluates a query as far as the actor and the action allow. It returns the alternative
// conditions on the rest of the input under which the query holds.
func (b *Bundle) conditionsOf(ctx context.Context, query string, actor *Actor, facts Facts) (_ []ast.Body, err error) {
	defer recoverFromInput(&err)
	known, unknown := ActionInput(facts), []string{}
	for name := range known {
		if name != "action" {
			unknown = append(unknown, "input."+name)
			delete(known, name)
		}
	}
	input, err := newInput(actor, known)
	if err != nil {
		return nil, err
	}
	options := []func(*rego.Rego){rego.Query(query), rego.Compiler(b.compiler), rego.ParsedInput(input), rego.Unknowns(unknown), rego.StrictBuiltinErrors(true)}
	for _, builtin := range ownBuiltins() {
		options = append(options, builtin.Func)
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	partial, err := rego.New(options...).Partial(ctx)
	if err != nil {
		return nil, err
	}
	return partial.Queries, nil
}

// isUnconditional reports whether what is left of a query only binds its own variables.
func isUnconditional(left ast.Body) bool {
	return !slices.ContainsFunc(left, func(e *ast.Expr) bool {
		return !e.IsEquality() || e.Negated || !ast.IsConstant(e.Operand(1).Value) || !isVariable(e.Operand(0))
	})
}

func isVariable(t *ast.Term) bool {
	_, ok := t.Value.(ast.Var)
	return ok
}
