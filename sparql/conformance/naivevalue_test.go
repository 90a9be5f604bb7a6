package conformance

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// The naive evaluator knows the datatypes that the generator uses. The zero Term is an error.
var (
	yes = rdf.Typed("true", vocab.XSDBoolean)
	no  = rdf.Typed("false", vocab.XSDBoolean)
)

func boolean(b bool) rdf.Term {
	if b {
		return yes
	}
	return no
}

func integer(n int) rdf.Term { return rdf.Typed(strconv.Itoa(n), vocab.XSDInteger) }

// A class is a kind of value. The specification orders the first three and puts literals after them;
// the order among the classes of literal is the one that Ontic documents.
type class int

const (
	unboundClass class = iota
	blankClass
	iriClass
	numberClass
	booleanClass
	momentClass
	textClass
	unknownClass
	tripleClass
)

// valueOf returns a term's class and, for a number, boolean or date-time, its place on the number line.
func valueOf(t rdf.Term) (class, *big.Rat) {
	switch t.Datatype() {
	case vocab.XSDInteger, vocab.XSDInt, vocab.XSDDecimal, vocab.XSDDouble:
		if value, ok := new(big.Rat).SetString(t.Value()); ok {
			return numberClass, value
		}
	case vocab.XSDBoolean:
		if t.Value() == "true" || t.Value() == "1" {
			return booleanClass, big.NewRat(1, 1)
		}
		return booleanClass, new(big.Rat)
	case vocab.XSDDateTime:
		if moment, err := time.Parse(time.RFC3339, t.Value()); err == nil {
			return momentClass, big.NewRat(moment.UnixMilli(), 1)
		}
	}
	return classOfKind[t.Kind()], nil
}

var classOfKind = [...]class{
	rdf.KindBlank: blankClass, rdf.KindIRI: iriClass, rdf.KindString: textClass,
	rdf.KindLangString: textClass, rdf.KindTyped: unknownClass, rdf.KindTriple: tripleClass,
}

// compareOrder is the order of ORDER BY.
func compareOrder(a, b rdf.Term) int {
	classA, x := valueOf(a)
	classB, y := valueOf(b)
	switch {
	case classA != classB:
		return cmp.Compare(classA, classB)
	case x != nil:
		return x.Cmp(y)
	case classA == tripleClass:
		s1, p1, o1 := a.Triple()
		s2, p2, o2 := b.Triple()
		return cmp.Or(compareOrder(s1, s2), compareOrder(p1, p2), compareOrder(o1, o2))
	case classA == unknownClass:
		return cmp.Or(cmp.Compare(a.Datatype().Value(), b.Datatype().Value()), cmp.Compare(a.Value(), b.Value()))
	default:
		return cmp.Or(cmp.Compare(a.Value(), b.Value()), cmp.Compare(a.Language(), b.Language()))
	}
}

func equal(a, b rdf.Term) rdf.Term {
	classA, x := valueOf(a)
	classB, y := valueOf(b)
	tagged := a.Language() != "" || b.Language() != ""
	switch {
	case a.IsZero() || b.IsZero():
		return rdf.Term{}
	case a == b:
		return yes
	case a.IsTriple() && b.IsTriple():
		s1, p1, o1 := a.Triple()
		s2, p2, o2 := b.Triple()
		return connect(no, equal(s1, s2), equal(p1, p2), equal(o1, o2))
	case a.IsLiteral() && b.IsLiteral() && !tagged && (classA == unknownClass || classB == unknownClass):
		return rdf.Term{}
	default:
		return boolean(classA == classB && x != nil && x.Cmp(y) == 0)
	}
}

func less(a, b rdf.Term) rdf.Term {
	classA, x := valueOf(a)
	classB, _ := valueOf(b)
	if classA == classB && x != nil || a.Kind() == rdf.KindString && b.Kind() == rdf.KindString {
		return boolean(compareOrder(a, b) < 0)
	}
	return rdf.Term{}
}

// truth is the effective boolean value.
func truth(t rdf.Term) rdf.Term {
	switch class, value := valueOf(t); {
	case class == numberClass || class == booleanClass:
		return boolean(value.Sign() != 0)
	case t.Kind() == rdf.KindString:
		return boolean(t.Value() != "")
	default:
		return rdf.Term{}
	}
}

func not(t rdf.Term) rdf.Term {
	if t = truth(t); t.IsZero() {
		return t
	}
	return boolean(t == no)
}

// connect is || if decisive is yes, and && if it is no.
func connect(decisive rdf.Term, operands ...rdf.Term) rdf.Term {
	result := not(decisive)
	for _, operand := range operands {
		if operand = truth(operand); operand == decisive {
			return decisive
		} else if operand.IsZero() {
			result = operand
		}
	}
	return result
}

func arithmetic(operator algebra.Func, a, b rdf.Term) rdf.Term {
	classA, x := valueOf(a)
	classB, y := valueOf(b)
	if classA == momentClass && classB == momentClass && operator == algebra.FuncSubtract {
		panic(ambiguous) // an error, or a duration by extension
	}
	if classA != numberClass || classB != numberClass {
		return rdf.Term{}
	}
	switch operator {
	case algebra.FuncAdd:
		x.Add(x, y)
	case algebra.FuncSubtract:
		x.Sub(x, y)
	case algebra.FuncMultiply:
		x.Mul(x, y)
	default:
		x.Quo(x, y)
	}
	switch first, second := a.Datatype(), b.Datatype(); {
	case first == vocab.XSDDouble || second == vocab.XSDDouble:
		return double(x)
	case first == vocab.XSDDecimal || second == vocab.XSDDecimal || operator == algebra.FuncDivide:
		return decimal(x)
	default:
		return rdf.Typed(x.RatString(), vocab.XSDInteger)
	}
}

// decimal gives up on a fraction that does not end, since its precision is the implementation's choice.
func decimal(x *big.Rat) rdf.Term {
	digits, exact := x.FloatPrec()
	if !exact {
		panic(ambiguous)
	}
	return rdf.Typed(x.FloatString(max(digits, 1)), vocab.XSDDecimal)
}

// double gives up where rounding would make the order of a sum matter.
func double(x *big.Rat) rdf.Term {
	f, exact := x.Float64()
	if !exact || math.Abs(f) > 1e9 {
		panic(ambiguous)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	power, _ := strconv.Atoi(exponent)
	return rdf.Typed(fmt.Sprint(mantissa, "E", power), vocab.XSDDouble)
}
