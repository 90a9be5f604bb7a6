package expr

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// cost is the dearest thing that an expression does with a variable's term.
type cost uint8

const (
	readsID    cost = iota
	readsValue      // free for an inline ID, a dictionary read for any other
	readsText
)

// dependence is what an expression's value depends on.
type dependence uint8

const (
	onNothing dependence = iota
	onOneVariable
	onRow
)

// operand is a compiled expression with what its parent needs in order to optimise.
type operand struct {
	node     node
	depends  dependence
	variable algebra.Var // for onOneVariable
	cost     cost
}

func (o *operand) absorb(part operand) {
	o.cost = max(o.cost, part.cost)
	switch {
	case o.depends == onNothing:
		o.depends, o.variable = part.depends, part.variable
	case part.depends == onRow, part.depends == onOneVariable && part.variable != o.variable:
		o.depends = onRow
	}
}

func (e *Env) compile(x algebra.Expr) (operand, error) {
	switch x := x.(type) {
	case algebra.Var:
		return operand{node: &variable{number: x, out: value{env: e}}, depends: onOneVariable, variable: x}, nil
	case *algebra.Constant:
		c := &constant{}
		c.out = value{env: e, term: x.Term}
		c.out.id, _ = graph.Inline(x.Term)
		c.result = &c.out
		return operand{node: c}, nil
	case *algebra.Call:
		return e.compileCall(x)
	default:
		return operand{}, fault.New(fault.Internal, "an expression of type %T reached the evaluator", x)
	}
}

func (e *Env) compileCall(x *algebra.Call) (operand, error) {
	var whole operand
	parts := make([]operand, 0, 4)
	for _, argument := range x.Args {
		part, err := e.compile(argument)
		if err != nil {
			return whole, err
		}
		whole.absorb(part)
		parts = append(parts, part)
	}
	// Conjuncts are kept apart so that a filter can apply them one after another.
	if e.IsVolatile(x) || x.Func == algebra.FuncAnd && whole.depends != onNothing {
		whole.depends = onRow
	}
	// An added function is not called ahead of time: it may call itself under an IF that ends the recursion.
	if whole.depends == onNothing && e.options.Functions.find(x) != nil {
		whole.depends = onRow
	}
	args := make([]node, len(parts))
	for i, part := range parts {
		args[i] = part.node
		if whole.depends == onRow {
			args[i] = e.memoized(part)
		}
	}
	applied, own, err := e.apply(x, args)
	if err != nil {
		return whole, err
	}
	if whole.depends == onNothing {
		return operand{node: &constant{result: applied.eval(&row{}), out: value{env: e}}}, nil
	}
	whole.node, whole.cost = applied, max(whole.cost, own)
	return whole, nil
}

func (e *Env) apply(x *algebra.Call, args []node) (node, cost, error) {
	out := value{env: e}
	if err := e.options.Functions.Check(x); err != nil {
		return nil, readsID, err
	}
	if added := e.options.Functions.find(x); added != nil {
		return &extensionCall{iri: x.IRI, function: added, args: args, terms: make([]rdf.Term, len(args)), out: out}, readsText, nil
	}
	switch x.Func {
	case algebra.FuncOr, algebra.FuncAnd:
		return &logical{args: args, decisive: x.Func == algebra.FuncOr, out: out}, readsID, nil
	case algebra.FuncIf:
		return &conditional{condition: args[0], then: args[1], otherwise: args[2], env: e}, readsID, nil
	case algebra.FuncCoalesce:
		return coalesce(args), readsID, nil
	case algebra.FuncBound:
		return &bound{arg: args[0], out: out}, readsID, nil
	case algebra.FuncEqual, algebra.FuncNotEqual, algebra.FuncLess, algebra.FuncLessOrEqual,
		algebra.FuncGreater, algebra.FuncGreaterOrEqual:
		c := &comparison{left: args[0], right: args[1], test: testOf(x.Func), out: out}
		return c, c.prepare(), nil
	case algebra.FuncIn, algebra.FuncNotIn:
		m := &membership{arg: args[0], list: args[1:], negated: x.Func == algebra.FuncNotIn, out: out}
		return m, m.prepare(), nil
	case algebra.FuncAdd, algebra.FuncSubtract, algebra.FuncMultiply, algebra.FuncDivide:
		return &arithmetic{left: args[0], right: args[1], operator: x.Func, out: out}, readsValue, nil
	}
	c := &call{name: x.Func, args: args, in: make([]*value, len(args)), out: out}
	f, err := e.function(x, c)
	c.function, c.cost = f.apply, f.cost
	return c, f.cost, err
}

// function returns the functions that keep state or need preparing, or else a table entry.
func (e *Env) function(x *algebra.Call, c *call) (builtin, error) {
	switch args := c.args; x.Func {
	case algebra.FuncCustom:
		if entry, found := library[algebra.LibraryName(x.IRI)]; found {
			return entry.builtin, nil
		}
		return castFunction(x.IRI), nil
	case algebra.FuncRegex:
		c.matcher = newMatcher(e)
		return builtin{c.matcher.regex, readsText}, c.matcher.checkConstants(args[0], args[1], nil, args[2:])
	case algebra.FuncReplace:
		m := newMatcher(e)
		return builtin{m.replace, readsText}, m.checkConstants(args[0], args[1], args[2], args[3:])
	case algebra.FuncSameTerm:
		isIdentityConstant(args[0])
		isIdentityConstant(args[1])
	case algebra.FuncBNode:
		if len(args) > 0 && e.labelledBlanks == nil {
			e.labelledBlanks = map[blankLabel]graph.ID{}
		}
	}
	return builtins[x.Func], nil
}

// isIdentityConstant reports whether n is a constant that equals only itself. If so it gives the
// constant its ID, so that comparing with it reads no terms.
func isIdentityConstant(n node) bool {
	c, ok := n.(*constant)
	return ok && c.result != nil && hasIdentity(c.result.kind()) && c.result.asID() != graph.None
}

// hasIdentity reports whether a term of this kind equals no other term.
func hasIdentity(kind rdf.Kind) bool { return kind != rdf.KindTyped && kind != rdf.KindTriple }
