package expr

import (
	"cmp"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// test is the set of orders for which a comparison is true.
type test uint8

const (
	isLess test = 1 << iota
	isEqual
	isGreater
	isUnordered

	isNotEqual = isLess | isGreater | isUnordered
)

func testOf(operator algebra.Func) test {
	return [...]test{
		algebra.FuncEqual: isEqual, algebra.FuncNotEqual: isNotEqual,
		algebra.FuncLess: isLess, algebra.FuncLessOrEqual: isLess | isEqual,
		algebra.FuncGreater: isGreater, algebra.FuncGreaterOrEqual: isGreater | isEqual,
	}[operator]
}

func (t test) accepts(order xsd.Order) bool { return t>>uint8(order-xsd.Less)&1 != 0 }

func (t test) isEquality() bool { return t == isEqual || t == isNotEqual }

// isError reports whether a comparison with this outcome is an error.
func isError(order xsd.Order) bool { return order == xsd.Indeterminate || order == xsd.Incomparable }

type comparison struct {
	left, right node
	test        test
	out         value
	column      scratch[graph.ID]
	open        []int32
	bySummary   *summaryTest
}

func (c *comparison) prepare() cost {
	if c.test.isEquality() && (isIdentityConstant(c.left) || isIdentityConstant(c.right)) {
		return readsID
	}
	return readsValue
}

func (c *comparison) eval(r *row) *value {
	a := c.left.eval(r)
	if a == nil {
		return nil
	}
	b := c.right.eval(r)
	if b == nil {
		return nil
	}
	order, decided := compareIDs(a.id, b.id, c.test.isEquality())
	switch {
	case decided:
	case c.test.isEquality():
		order = equate(a, b)
	default:
		order = xsd.Compare(*a.asTyped(), *b.asTyped())
	}
	if isError(order) {
		return nil
	}
	return c.out.setBool(c.test.accepts(order))
}

// compareIDs settles the common comparisons from IDs alone. None is never settled.
func compareIDs(a, b graph.ID, equality bool) (order xsd.Order, decided bool) {
	if !a.IsInline() || !b.IsInline() {
		decided = equality && a != graph.None && b != graph.None && equalOnlyIfSame(a.Kind(), b.Kind())
		return identityOrder(a == b), decided
	}
	if _, isInteger := a.Integer(); isInteger && (a^b).Kind() == rdf.KindNone {
		return xsd.Order(count(a > b) - count(a < b)), true
	}
	if x, ok := exactOf(a); ok {
		y, both := exactOf(b)
		difference, fits := x.plus(y.negated())
		return xsd.Order(cmp.Compare(difference.unscaled, 0)), both && fits
	}
	x, ok := a.DateTime()
	y, same := b.DateTime()
	if !ok {
		x, ok = a.Date()
		y, same = b.Date()
	}
	return xsd.Order(cmp.Compare(x.UnixMilli, y.UnixMilli)), ok && same && x.Zoned == y.Zoned
}

// equalOnlyIfSame reports whether = is sameTerm for terms of these kinds.
func equalOnlyIfSame(a, b rdf.Kind) bool {
	if a == b {
		return hasIdentity(a)
	}
	return (a != rdf.KindTyped || b != rdf.KindString) && (a != rdf.KindString || b != rdf.KindTyped)
}

func identityOrder(same bool) xsd.Order {
	if same {
		return xsd.Equal
	}
	return xsd.Unordered
}

func sameTerm(a, b *value) bool {
	if a.id != graph.None && b.id != graph.None {
		return a.id == b.id
	}
	return a.kind() == b.kind() && a.asTerm() == b.asTerm()
}

// equate compares for = and != (SPARQL 1.2, sameValue). Literals of two known value spaces are
// unequal; a literal whose value is not known might equal any other, which is an error.
func equate(a, b *value) xsd.Order {
	x, y := a.kind(), b.kind()
	switch {
	case x == rdf.KindTriple && y == rdf.KindTriple:
		return equateTriples(a.asTerm(), b.asTerm())
	case equalOnlyIfSame(x, y):
		return identityOrder(sameTerm(a, b))
	case a.asTyped().Kind() == xsd.None || b.asTyped().Kind() == xsd.None:
		if sameTerm(a, b) {
			return xsd.Equal
		}
		return xsd.Incomparable
	}
	if order := xsd.Compare(a.typed, b.typed); order != xsd.Incomparable {
		return order
	}
	return xsd.Unordered
}

// equateTriples relies on a subject or predicate never being a literal or a triple term.
func equateTriples(a, b rdf.Term) xsd.Order {
	for a.IsTriple() && b.IsTriple() {
		s1, p1, o1 := a.Triple()
		s2, p2, o2 := b.Triple()
		if s1 != s2 || p1 != p2 {
			return xsd.Unordered
		}
		a, b = o1, o2
	}
	return equate(&value{term: a}, &value{term: b})
}
