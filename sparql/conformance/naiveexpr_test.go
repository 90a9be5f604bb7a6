package conformance

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

func (n naive) expr(expr algebra.Expr, row solution) rdf.Term {
	switch e := expr.(type) {
	case algebra.Var:
		return row[e]
	case *algebra.Constant:
		return e.Term
	case *algebra.Exists:
		n.outer = row
		return boolean(len(n.eval(e.Pattern)) > 0 != e.Not)
	}
	n.spend(50)
	call := expr.(*algebra.Call)
	args := make([]rdf.Term, len(call.Args))
	for i, arg := range call.Args {
		args[i] = n.expr(arg, row)
	}
	if form, ok := functionalForms[call.Func]; ok {
		return form(args)
	}
	if slices.ContainsFunc(args, rdf.Term.IsZero) {
		return rdf.Term{}
	}
	return functions[call.Func](args)
}

type function func(args []rdf.Term) rdf.Term

// functionalForms see the errors among their arguments.
var functionalForms = map[algebra.Func]function{
	algebra.FuncOr:    func(a []rdf.Term) rdf.Term { return connect(yes, a...) },
	algebra.FuncAnd:   func(a []rdf.Term) rdf.Term { return connect(no, a...) },
	algebra.FuncBound: func(a []rdf.Term) rdf.Term { return boolean(!a[0].IsZero()) },
	algebra.FuncIn:    in,
	algebra.FuncNotIn: func(a []rdf.Term) rdf.Term { return not(in(a)) },
	algebra.FuncIf:    func(a []rdf.Term) rdf.Term { return map[rdf.Term]rdf.Term{yes: a[1], no: a[2]}[truth(a[0])] },
	algebra.FuncCoalesce: func(a []rdf.Term) rdf.Term {
		return append(slices.DeleteFunc(a, rdf.Term.IsZero), rdf.Term{})[0]
	},
}

func in(args []rdf.Term) rdf.Term {
	var tests []rdf.Term
	for _, member := range args[1:] {
		tests = append(tests, equal(args[0], member))
	}
	return connect(yes, tests...)
}

var functions = map[algebra.Func]function{
	algebra.FuncNot:            func(a []rdf.Term) rdf.Term { return not(a[0]) },
	algebra.FuncEqual:          func(a []rdf.Term) rdf.Term { return equal(a[0], a[1]) },
	algebra.FuncNotEqual:       func(a []rdf.Term) rdf.Term { return not(equal(a[0], a[1])) },
	algebra.FuncLess:           func(a []rdf.Term) rdf.Term { return less(a[0], a[1]) },
	algebra.FuncGreater:        func(a []rdf.Term) rdf.Term { return less(a[1], a[0]) },
	algebra.FuncLessOrEqual:    func(a []rdf.Term) rdf.Term { return not(less(a[1], a[0])) },
	algebra.FuncGreaterOrEqual: func(a []rdf.Term) rdf.Term { return not(less(a[0], a[1])) },
	algebra.FuncAdd:            operator(algebra.FuncAdd),
	algebra.FuncSubtract:       operator(algebra.FuncSubtract),
	algebra.FuncMultiply:       operator(algebra.FuncMultiply),
	algebra.FuncDivide:         operator(algebra.FuncDivide),
	algebra.FuncSameTerm:       func(a []rdf.Term) rdf.Term { return boolean(a[0] == a[1]) },
	algebra.FuncIsIRI:          func(a []rdf.Term) rdf.Term { return boolean(a[0].IsIRI()) },
	algebra.FuncIsBlank:        func(a []rdf.Term) rdf.Term { return boolean(a[0].IsBlank()) },
	algebra.FuncIsLiteral:      func(a []rdf.Term) rdf.Term { return boolean(a[0].IsLiteral()) },
	algebra.FuncIsTriple:       func(a []rdf.Term) rdf.Term { return boolean(a[0].IsTriple()) },
	algebra.FuncIsNumeric:      func(a []rdf.Term) rdf.Term { c, _ := valueOf(a[0]); return boolean(c == numberClass) },
	algebra.FuncDatatype:       func(a []rdf.Term) rdf.Term { return a[0].Datatype() },
	algebra.FuncObject:         func(a []rdf.Term) rdf.Term { _, _, o := a[0].Triple(); return o },
	algebra.FuncStr:            func(a []rdf.Term) rdf.Term { return only(a[0].IsIRI() || a[0].IsLiteral(), rdf.String(a[0].Value())) },
	algebra.FuncLang:           func(a []rdf.Term) rdf.Term { return only(a[0].IsLiteral(), rdf.String(a[0].Language())) },
	algebra.FuncStrLen:         func(a []rdf.Term) rdf.Term { return only(isText(a[0]), integer(utf8.RuneCountInString(a[0].Value()))) },
	algebra.FuncContains:       textTest(strings.Contains),
	algebra.FuncStrStarts:      textTest(strings.HasPrefix),
	algebra.FuncStrEnds:        textTest(strings.HasSuffix),
	algebra.FuncRegex:          textTest(func(text, pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }),
	algebra.FuncUCase:          func(a []rdf.Term) rdf.Term { return textLike(a[0], strings.ToUpper(a[0].Value())) },
	algebra.FuncConcat:         concat,
	algebra.FuncAbs:            compared(func(x *big.Rat) *big.Rat { return x.Abs(x) }),
	algebra.FuncFloor:          compared(floor),
	algebra.FuncCeil:           compared(func(x *big.Rat) *big.Rat { return x.Neg(floor(x.Neg(x))) }),
	algebra.FuncRound:          compared(func(x *big.Rat) *big.Rat { return floor(x.Add(x, big.NewRat(1, 2))) }),
	algebra.FuncYear:           datePart(time.Time.Year),
	algebra.FuncMonth:          datePart(func(t time.Time) int { return int(t.Month()) }),
	algebra.FuncDay:            datePart(time.Time.Day),
	algebra.FuncTriple: func(a []rdf.Term) rdf.Term {
		return only((a[0].IsIRI() || a[0].IsBlank()) && a[1].IsIRI(), rdf.TripleTerm(a[0], a[1], a[2]))
	},
}

func operator(f algebra.Func) function {
	return func(a []rdf.Term) rdf.Term { return arithmetic(f, a[0], a[1]) }
}

// compared is for a function whose result the generator only compares, so that its datatype does not matter.
func compared(f func(*big.Rat) *big.Rat) function {
	return func(a []rdf.Term) rdf.Term {
		if c, x := valueOf(a[0]); c == numberClass {
			return rdf.Typed(f(x).FloatString(4), vocab.XSDDecimal)
		}
		return rdf.Term{}
	}
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

func datePart(part func(time.Time) int) function {
	return func(a []rdf.Term) rdf.Term {
		moment, err := time.Parse(time.RFC3339, a[0].Value())
		return only(err == nil && a[0].Datatype() == vocab.XSDDateTime, integer(part(moment)))
	}
}

// textLike returns a text with the language of a model, which must be a text itself.
func textLike(model rdf.Term, text string) rdf.Term {
	if model.Language() != "" {
		return rdf.LangString(text, model.Language(), rdf.NoDirection)
	}
	return only(isText(model), rdf.String(text))
}

func concat(a []rdf.Term) rdf.Term {
	text := a[0].Value() + a[1].Value()
	if a[0].Language() != a[1].Language() {
		return only(isText(a[0]) && isText(a[1]), rdf.String(text))
	}
	return only(isText(a[1]), textLike(a[0], text))
}

// textTest takes a simple literal as its second argument.
func textTest(test func(text, part string) bool) function {
	return func(a []rdf.Term) rdf.Term { return only(isText(a[0]), boolean(test(a[0].Value(), a[1].Value()))) }
}

func isText(t rdf.Term) bool { return t.Kind() == rdf.KindString || t.Kind() == rdf.KindLangString }

func only(defined bool, t rdf.Term) rdf.Term {
	if defined {
		return t
	}
	return rdf.Term{}
}
