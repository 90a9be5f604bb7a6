package algebra

import "github.com/onticdb/ontic/rdf"

// Expr is an expression: a Var, *Constant, *Call or *Exists.
type Expr interface{ isExpr() }

// Constant is an IRI, a literal or a triple term.
type Constant struct{ Term rdf.Term }

// Call applies an operator or a function. The parser has checked the number of arguments, except
// for FuncCustom.
type Call struct {
	Func Func
	Args []Expr
	IRI  rdf.Term // FuncCustom only
}

// Exists is EXISTS, or NOT EXISTS.
type Exists struct {
	Pattern Pattern
	Not     bool
}

func (Var) isExpr()       {}
func (*Constant) isExpr() {}
func (*Call) isExpr()     {}
func (*Exists) isExpr()   {}
