package objects

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// XML Schema cannot compare a date with a date-time, nor a moment that has a time zone with a nearby
// one that has none, and a filter would drop those values unseen. This file says such comparisons in
// terms of the ones that it can make, by these rules:
//
//   - A date without a zone is the calendar day that a value is written with.
//   - A date with a zone is the 24 hours of that day there.
//   - A date-time or a time without a zone is in UTC.

const (
	day = 24 * time.Hour
	// zonelessLayout writes an xsd:dateTime without a time zone.
	zonelessLayout = "2006-01-02T15:04:05.999999999"
)

func hasDay(kind xsd.Kind) bool { return kind == xsd.Date || kind == xsd.DateTime }

func (f *Field) mayHoldMoments() bool {
	return len(f.Datatypes) == 0 || slices.ContainsFunc(f.Datatypes, func(datatype rdf.Term) bool { return hasDay(xsd.KindOf(datatype)) })
}

// parseMoment reads a date or a date-time.
func parseMoment(text string) (rdf.Term, bool) {
	t := rdf.Typed(text, vocab.XSDDate)
	if strings.Contains(text, "T") {
		t = rdf.Typed(text, vocab.XSDDateTime)
	}
	return t, xsd.Valid(t)
}

// compareMoment returns the condition that a value compares so with a date, a time or a part of a date.
func compareMoment(operator algebra.Func, operand rdf.Term) *condition {
	value := xsd.Parse(operand)
	offset, zoned := value.Zone()
	fields := value.Fields()
	if !hasDay(value.Kind()) || fields.Year < 1 || fields.Year > 9998 { // Only years of four digits sort as text.
		return compareInEitherForm(operator, operand, &value)
	}
	seconds, nanos, beyond := value.Instant()
	instant := time.Unix(seconds, int64(nanos)).UTC()
	midnight := time.Date(fields.Year, time.Month(fields.Month), fields.Day, 0, 0, 0, 0, time.UTC)
	m := &momentComparison{operator: operator, instant: instant, ofDates: withinDay(operator, midnight, writtenDay(vocab.XSDDate, time.DateOnly))}
	switch {
	case value.Kind() == xsd.DateTime && beyond != "":
		m.ofDateTimes = compareInEitherForm(operator, operand, &value)
	case value.Kind() == xsd.DateTime:
		m.ofDateTimes, m.exact = compareInstant(operator, instant), true
	case zoned:
		m.ofDateTimes = withinDay(operator, midnight.Add(-time.Duration(offset)*time.Minute), compareInstant)
	default:
		m.ofDateTimes = withinDay(operator, midnight, writtenDay(vocab.XSDDateTime, zonelessLayout))
	}
	return &condition{kind: anyOf, parts: []*condition{m.ofDateTimes, m.ofDates}, moment: m}
}

// A momentComparison compares dates and date-times with one of either.
type momentComparison struct {
	operator algebra.Func
	instant  time.Time // at which the operand begins
	exact    bool      // the operand is that instant
	// ofDates and ofDateTimes each hold of values of that kind only.
	ofDates, ofDateTimes *condition
}

func (m *momentComparison) term() rdf.Term {
	return rdf.Typed(m.instant.Format(time.RFC3339Nano), vocab.XSDDateTime)
}

// looseBounds returns plain comparisons that every value of a datatype passes if it passes this one.
func (m *momentComparison) looseBounds(datatype rdf.Term) *condition {
	const margin = 3 * day // for the length of a day, and the zones of both sides
	layout := time.RFC3339
	if datatype == vocab.XSDDate {
		layout = time.DateOnly
	}
	var bounds []*condition
	if m.operator != algebra.FuncLess && m.operator != algebra.FuncLessOrEqual {
		bounds = append(bounds, compareValue(algebra.FuncGreaterOrEqual, rdf.Typed(m.instant.Add(-margin).Format(layout), datatype)))
	}
	if m.operator != algebra.FuncGreater && m.operator != algebra.FuncGreaterOrEqual {
		bounds = append(bounds, compareValue(algebra.FuncLessOrEqual, rdf.Typed(m.instant.Add(margin).Format(layout), datatype)))
	}
	return combine(allOf, bounds...)
}

// rewriteMoments returns a condition on a field's values that means the same as c in this data. Where the
// values are all inline and of one datatype, it has plain comparisons, by which the planner narrows its scan.
func (q *query) rewriteMoments(f *Field, c *condition) *condition {
	if c.moment == nil {
		if c.kind != allOf || !slices.ContainsFunc(c.parts, func(part *condition) bool { return part.moment != nil }) {
			return c
		}
		parts := make([]*condition, len(c.parts))
		for i, part := range c.parts {
			parts[i] = q.rewriteMoments(f, part)
		}
		return combine(allOf, parts...)
	}
	pattern, values := graph.Quad{P: lookUp(q.data, f.Predicate), G: graph.UnionGraph}, q.data.Cursor(graph.POS)
	if pattern.P == graph.None {
		return c
	}
	// IDs sort by datatype and then by zone, with none first. Date-times come last of all.
	values.Seek(pattern)
	first, _ := values.Next()
	if least, isDateTime := first.O.DateTime(); isDateTime && least.Zoned && c.moment.exact {
		return compareValue(c.moment.operator, c.moment.term())
	} else if isDateTime {
		return combine(allOf, c.moment.looseBounds(vocab.XSDDateTime), c.moment.ofDateTimes)
	}
	leastDateTime, _ := graph.Inline(rdf.Typed("0001-01-01T00:00:00", vocab.XSDDateTime))
	values.SeekRange(pattern, leastDateTime, math.MaxUint64)
	if _, isDate := first.O.Date(); isDate && values.Count() == 0 {
		return combine(allOf, c.moment.looseBounds(vocab.XSDDate), c.moment.ofDates)
	}
	return c
}

// withinDay compares with the whole day that begins at start. It gives bound only >= and <.
func withinDay(operator algebra.Func, start time.Time, bound func(algebra.Func, time.Time) *condition) *condition {
	switch end := start.Add(day); operator {
	case algebra.FuncGreater:
		return bound(algebra.FuncGreaterOrEqual, end)
	case algebra.FuncLessOrEqual:
		return bound(algebra.FuncLess, end)
	case algebra.FuncEqual:
		return combine(allOf, bound(algebra.FuncGreaterOrEqual, start), bound(algebra.FuncLess, end))
	default:
		return bound(operator, start)
	}
}

// writtenDay returns the bound on the day that the values of a datatype are written with. Their text
// decides. Before it comes a comparison by value that is wide enough for any zone, which is faster and
// keeps other datatypes out.
func writtenDay(datatype rdf.Term, layout string) func(algebra.Func, time.Time) *condition {
	return func(operator algebra.Func, midnight time.Time) *condition {
		margin := 2 * day
		if operator == algebra.FuncGreaterOrEqual {
			margin = -margin
		}
		roughly := compareValue(operator, rdf.Typed(midnight.Add(margin).Format(layout), datatype))
		return combine(allOf, roughly, compareText(operator, midnight.Format(time.DateOnly)))
	}
}

// compareInstant compares date-times with and without a zone. Where a value can be compared with both
// forms of the instant, the two agree.
func compareInstant(operator algebra.Func, instant time.Time) *condition {
	text := instant.Format(zonelessLayout)
	return combine(anyOf, compareValue(operator, rdf.Typed(text+"Z", vocab.XSDDateTime)), compareValue(operator, rdf.Typed(text, vocab.XSDDateTime)))
}

// compareInEitherForm is compareInstant for the other kinds of moment, which have no conversion to UTC.
func compareInEitherForm(operator algebra.Func, operand rdf.Term, value *xsd.Value) *condition {
	offset, zoned := value.Zone()
	other := operand.Value() + "Z"
	switch {
	case offset != 0 || value.Kind() == xsd.None:
		return compareValue(operator, operand)
	case zoned:
		other = strings.TrimSuffix(string(value.AppendCanonical(nil)), "Z")
	}
	return combine(anyOf, compareValue(operator, operand), compareValue(operator, rdf.Typed(other, operand.Datatype())))
}
