package shacl

import (
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/search"
	"github.com/onticdb/ontic/shapes"
)

// admits checks one value node against a constraint that judges each on its own. It decides from
// the ID where it can.
func (c *Checker) admits(k *constraint, value graph.ID) bool {
	switch k.Kind {
	case shapes.NodeKind:
		return slices.Contains(k.kinds, value.Kind())
	case shapes.Datatype:
		if value.IsInline() {
			return value.InlineDatatype() == k.Parameter
		}
		if value.Kind() == rdf.KindString {
			return k.Parameter == vocab.XSDString
		}
	case shapes.MinExclusive, shapes.MinInclusive, shapes.MaxExclusive, shapes.MaxInclusive:
		if order, decided := compareInline(value, k.inline); decided {
			return k.inRange(order)
		}
	case shapes.Node, shapes.And:
		return c.ConformsToAll(k.shapes, value)
	case shapes.Not:
		return !c.conforms(k.shapes[0], value)
	case shapes.Satisfies:
		return c.isTrue(k.expression, value)
	case shapes.Or:
		return c.countConforming(k.shapes, value, 1) == 1
	case shapes.Xone:
		return c.countConforming(k.shapes, value, 2) == 1
	default:
	}
	return c.admitsCached(k, value)
}

// A testCache remembers recent verdicts on IDs, so that a value that many nodes share is decoded or
// looked up once. A collision only costs the test again.
type testCache struct {
	generation uint32
	entries    [1 << testCacheBits]struct {
		value      graph.ID
		generation uint32
		// verdict is the constraint's number doubled, plus one if it admits the value.
		verdict uint32
	}
}

const testCacheBits = 14

func (t *testCache) invalidate() {
	if t.generation++; t.generation == 0 {
		*t = testCache{generation: 1}
	}
}

func (c *Checker) admitsCached(k *constraint, value graph.ID) bool {
	const fibonacci = 0x9E3779B97F4A7C15
	entry := &c.tests.entries[(uint64(value)+uint64(k.number)<<32)*fibonacci>>(64-testCacheBits)]
	if entry.value != value || entry.generation != c.tests.generation || entry.verdict/2 != k.number {
		entry.value, entry.generation, entry.verdict = value, c.tests.generation, 2*k.number
		if c.test(k, value) {
			entry.verdict++
		}
	}
	return entry.verdict%2 == 1
}

// test checks a value against a constraint that refers to no shape. For sh:closed the value is a
// predicate.
func (c *Checker) test(k *constraint, value graph.ID) bool {
	if k.Kind == shapes.Class {
		return c.isInstance(value, c.ID(k.parameter))
	}
	term := c.borrow(0, value)
	hasText := term.IsIRI() || term.IsLiteral()
	switch k.Kind {
	case shapes.In, shapes.Closed:
		return k.members[term]
	case shapes.Datatype:
		return term.Datatype() == k.Parameter && xsd.Valid(term) && (!search.IsVector(term) || search.VectorOf(term) != nil)
	case shapes.MinLength:
		return hasText && utf8.RuneCountInString(term.Value()) >= k.Count
	case shapes.MaxLength:
		return hasText && (len(term.Value()) <= k.Count || utf8.RuneCountInString(term.Value()) <= k.Count)
	case shapes.Pattern:
		return hasText && c.matches(k, term.Value())
	case shapes.LanguageIn:
		return slices.ContainsFunc(k.Terms, func(tags rdf.Term) bool { return xsd.LangMatches(term.Language(), tags.Value()) })
	default:
		return k.inRange(xsd.Compare(xsd.Parse(term), k.bound))
	}
}

func (c *Checker) matches(k *constraint, text string) bool {
	matched, err := k.Regexp.MatchContext(c.ctx, text)
	if errors.Is(err, xsd.ErrRegexpTime) {
		err = fault.New(fault.LimitExceeded, "sh:pattern %s: %w", k.Parameter, err)
	}
	c.Eval.fail(err)
	return matched
}

// inRange reports whether a value that compares so with the bound is admitted.
func (k *constraint) inRange(order xsd.Order) bool {
	switch order {
	case xsd.Less:
		return k.Kind == shapes.MaxExclusive || k.Kind == shapes.MaxInclusive
	case xsd.Greater:
		return k.Kind == shapes.MinExclusive || k.Kind == shapes.MinInclusive
	case xsd.Equal:
		return k.Kind == shapes.MinInclusive || k.Kind == shapes.MaxInclusive
	default:
		return false
	}
}

func (r *reader) compare(a, b graph.ID) xsd.Order {
	if order, decided := compareInline(a, b); decided {
		return order
	}
	return xsd.Compare(xsd.Parse(r.borrow(0, a)), xsd.Parse(r.borrow(1, b)))
}

// compareInline compares two integers, or two instants that both have a time zone or both lack one.
func compareInline(a, b graph.ID) (order xsd.Order, decided bool) {
	orders := [...]xsd.Order{xsd.Less, xsd.Equal, xsd.Greater}
	if m, ok := a.Integer(); ok {
		n, ok := b.Integer()
		return orders[1+cmp.Compare(m, n)], ok
	}
	if m, ok := a.DateTime(); ok {
		n, ok := b.DateTime()
		return orders[1+cmp.Compare(m.UnixMilli, n.UnixMilli)], ok && m.Zoned == n.Zoned
	}
	return order, false
}
