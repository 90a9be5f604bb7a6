package graph

import "math"

// An Interval bounds numbers or, if Moments is set, dates and date-times. Those count in seconds
// since 1970, and as if in UTC where they have no time zone. Both ends are included.
type Interval struct {
	Moments     bool
	Least, Most float64
}

// A Span is the IDs from Lo to Hi, both included.
type Span struct{ Lo, Hi ID }

// maxValueRanges bounds the seeks of SpansWithin. Each time zone and fraction of a second has its own
// range.
const maxValueRanges = 64

// SpansWithin returns ascending spans that hold every object of a predicate whose value may lie in an
// interval, and the count of their quads. A typed literal that is not inline may have any value, so
// all of those are included. The pattern must bind P alone.
func (s *Snapshot) SpansWithin(pattern Quad, values Interval) (spans []Span, count int) {
	c := s.pooledCursor(POS)
	defer s.cursors[POS].Put(c)
	add := func(span Span) {
		c.SeekRange(pattern, span.Lo, span.Hi)
		if n := c.Count(); n > 0 {
			spans, count = append(spans, span), count+n
		}
	}
	add(Span{tagTyped, tagTyped | payloadMask})
	rest := Span{tagInteger, tagDecimal | payloadMask}
	if values.Moments {
		rest = Span{tagDate, tagDateTime | payloadMask}
	}
	for range maxValueRanges {
		c.SeekRange(pattern, rest.Lo, rest.Hi)
		q, found := c.Next()
		if !found {
			return spans, count
		}
		f := valueRangeOf(q.O)
		add(f.within(values))
		rest.Lo = f.Hi + 1
	}
	add(rest)
	return spans, count
}

// A valueRange is consecutive inline IDs whose values ascend in equal steps.
type valueRange struct {
	Span
	// The ID that is n after zero has the value start + n/perUnit.
	zero           ID
	start, perUnit float64
}

// valueRangeOf returns the range that holds an inline number, date or date-time.
func valueRangeOf(id ID) valueRange {
	around := func(bits int) Span { return Span{id &^ (1<<bits - 1), id | (1<<bits - 1)} }
	switch id.tag() {
	case tagInteger:
		return valueRange{Span: around(payloadBits), zero: tagInteger | integerBias, perUnit: 1}
	case tagDecimal:
		_, scale, _ := id.Decimal()
		span := around(mantissaBits)
		return valueRange{Span: span, zero: span.Lo | mantissaBias, perUnit: float64(powerOfTen(scale))}
	}
	span := around(fractionShift)
	f := valueRange{Span: span, zero: span.Lo, start: float64(span.Lo.moment().UnixMilli) / 1000, perUnit: 1}
	if id.tag() == tagDate {
		f.perUnit /= secondsPerDay
	}
	return f
}

// within returns the IDs whose values are in an interval, and perhaps a few beside them.
func (f valueRange) within(values Interval) Span {
	const rounding = 1e-14 // more than the relative error of the arithmetic here
	// steps counts the IDs from zero to a value, up to just outside the range, and errs outward.
	steps := func(value, outward float64) float64 {
		n := (value - f.start) * f.perUnit
		n = min(max(n, -float64(f.zero-f.Lo)-1), float64(f.Hi-f.zero)+1)
		return n + outward*rounding*(math.Abs(n)+math.Abs(f.start)*f.perUnit)
	}
	lo, hi := int64(math.Ceil(steps(values.Least, -1))), int64(math.Floor(steps(values.Most, 1)))
	return Span{max(f.Lo, f.zero+ID(lo)), min(f.Hi, f.zero+ID(hi))}
}
