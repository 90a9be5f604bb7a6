package shapes

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// checkCalls finds the calls in a query that fail whatever the data. SPARQL takes a failed call in
// a FILTER for false, so a constraint with one would report nothing.
func (c *compiler) checkCalls(shape *Shape, query *Query) {
	known := constantsOf(query)
	algebra.Walk(query.Parsed.Pattern, func(p algebra.Pattern) bool {
		for _, outermost := range algebra.Exprs(p) {
			algebra.WalkExpr(outermost, func(e algebra.Expr) bool {
				if err := known.check(e); err != nil {
					c.cannotCheck(shape, "in a query, %v", err)
				}
				return true
			})
		}
		return true
	})
}

// constants are the variables of a query whose values do not depend on the data.
type constants map[algebra.Var]rdf.Term

// constantsOf takes the arguments, and each BIND that reads nothing else. It follows no chain of
// BINDs, as each link could double the length of a text.
func constantsOf(query *Query) constants {
	arguments, all := constants{}, constants{}
	for _, argument := range query.Arguments {
		if v, used := query.Parsed.Vars.Lookup(argument.Name); used {
			arguments[v], all[v] = argument.Value, argument.Value
		}
	}
	algebra.Walk(query.Parsed.Pattern, func(p algebra.Pattern) bool {
		if bind, isBind := p.(*algebra.Extend); isBind {
			all[bind.Var] = arguments.value(bind.Expr)
		}
		return true
	})
	return all
}

// value returns the zero Term for an expression that is not known to be constant.
func (k constants) value(e algebra.Expr) rdf.Term {
	switch e := e.(type) {
	case *algebra.Constant:
		return e.Term
	case algebra.Var:
		return k[e]
	case *algebra.Call:
		if e.Func == algebra.FuncStr || e.Func == algebra.FuncConcat {
			return k.text(e.Args)
		}
	}
	return rdf.Term{}
}

func (k constants) text(parts []algebra.Expr) rdf.Term {
	const longestText = 64 << 10
	var text strings.Builder
	for _, part := range parts {
		value := k.value(part)
		if value.IsZero() || text.Len()+len(value.Value()) > longestText {
			return rdf.Term{}
		}
		text.WriteString(value.Value())
	}
	return rdf.String(text.String())
}

func (k constants) check(e algebra.Expr) error {
	call, isCall := e.(*algebra.Call)
	if !isCall {
		return nil
	}
	switch call.Func {
	case algebra.FuncRegex:
		return k.checkMatch("REGEX", call.Args[1], call.Args[2:], rdf.Term{})
	case algebra.FuncReplace:
		return k.checkMatch("REPLACE", call.Args[1], call.Args[3:], k.value(call.Args[2]))
	case algebra.FuncCustom:
		if strings.HasPrefix(call.IRI.Value(), xsd.Namespace) && new(sparql.Functions).Check(call) != nil {
			return fmt.Errorf("%s is not a cast of one value to an XSD datatype", call.IRI)
		}
	default:
	}
	return nil
}

// checkMatch checks as much of a REGEX or a REPLACE as is constant.
func (k constants) checkMatch(function string, patternExpr algebra.Expr, flagsExpr []algebra.Expr, replacement rdf.Term) error {
	pattern, flags := k.value(patternExpr), rdf.String("")
	if len(flagsExpr) > 0 {
		flags = k.value(flagsExpr[0])
	}
	for _, argument := range []rdf.Term{pattern, flags, replacement} {
		if !argument.IsZero() && !aString.admits(argument) {
			return fmt.Errorf("%s needs a plain string, not %s", function, argument)
		}
	}
	if flags.IsZero() {
		return nil // The flags decide how the pattern is read.
	}
	if pattern.IsZero() {
		if _, err := xsd.CompileRegexp("", flags.Value()); err != nil {
			return fmt.Errorf("%s with the flags %s: %w", function, flags, err)
		}
		return nil
	}
	compiled, err := xsd.CompileRegexp(pattern.Value(), flags.Value())
	if err == nil && function == "REPLACE" {
		_, err = compiled.Replacer(replacement.Value())
	}
	if err != nil {
		return fmt.Errorf("%s with the pattern %s: %w", function, pattern, err)
	}
	return nil
}
