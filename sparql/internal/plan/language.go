package plan

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// foldLanguage returns a comparison with a language tag as one that ignores case, and any other expression as it is.
// Tags are kept in lower case, so LANG(?o) = "en-GB" would otherwise hold for no text.
func (p *planner) foldLanguage(e algebra.Expr) algebra.Expr {
	call, ok := e.(*algebra.Call)
	if !ok {
		return e
	}
	switch call.Func {
	case algebra.FuncEqual, algebra.FuncNotEqual, algebra.FuncSameTerm:
		ok = slices.ContainsFunc(call.Args, p.isLanguage)
	case algebra.FuncIn, algebra.FuncNotIn, algebra.FuncStrStarts, algebra.FuncStrEnds, algebra.FuncContains:
		ok = p.isLanguage(call.Args[0])
	default:
		ok = false
	}
	if !ok {
		return e
	}
	folded := &algebra.Call{Func: call.Func, Args: slices.Clone(call.Args)}
	for i, arg := range folded.Args {
		if constant, isConstant := arg.(*algebra.Constant); isConstant && constant.Term.Kind() == rdf.KindString {
			folded.Args[i] = &algebra.Constant{Term: rdf.String(strings.ToLower(constant.Term.Value()))}
		} else if v, isVar := arg.(algebra.Var); isVar && !p.isLanguage(v) {
			lower := &algebra.Call{Func: algebra.FuncLCase, Args: []algebra.Expr{v}}
			folded.Args[i] = &algebra.Call{Func: algebra.FuncCoalesce, Args: []algebra.Expr{lower, v}}
		} else if inner, isCall := arg.(*algebra.Call); isCall && givesText(inner) && !p.isLanguage(inner) {
			folded.Args[i] = &algebra.Call{Func: algebra.FuncLCase, Args: []algebra.Expr{inner}}
		}
	}
	return folded
}

func givesText(call *algebra.Call) bool {
	return slices.Contains([]algebra.Func{
		algebra.FuncStr, algebra.FuncConcat, algebra.FuncSubstr, algebra.FuncStrBefore, algebra.FuncStrAfter, algebra.FuncReplace,
	}, call.Func)
}

func (p *planner) isLanguage(e algebra.Expr) bool {
	switch e := e.(type) {
	case algebra.Var:
		return p.languageVars != nil && p.languageVars.Has(e)
	case *algebra.Call:
		return e.Func == algebra.FuncLang || e.Func == algebra.FuncStr && p.isLanguage(e.Args[0])
	default:
		return false
	}
}

// findLanguageVars notes, once some BIND holds a language tag, the variables that can hold nothing else.
func (p *planner) findLanguageVars(bind *algebra.Extend) {
	if p.languageVars != nil || !p.isLanguage(bind.Expr) {
		return
	}
	var tags, others algebra.VarSet
	algebra.Walk(p.Pattern, func(pattern algebra.Pattern) bool {
		switch pattern := pattern.(type) {
		case *algebra.Extend:
			if p.isLanguage(pattern.Expr) {
				tags.Add(pattern.Var)
			} else {
				others.Add(pattern.Var)
			}
		case *algebra.BGP, *algebra.PathPattern, *algebra.Values, *algebra.Service:
			others.AddInScope(pattern)
		}
		return true
	})
	p.languageVars = new(tags.Without(others))
}
