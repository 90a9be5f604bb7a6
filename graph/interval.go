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

// maxFamilies bounds the seeks of SpansWithin. Every zone and fraction of a second is a family.
const maxFamilies = 64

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
	for range maxFamilies {
		c.SeekRange(pattern, rest.Lo, rest.Hi)
		q, found := c.Next()
		if !found {
			return spans, count
		}
		f := valueFamilyOf(q.O)
		add(f.within(values))
		rest.Lo = f.Hi + 1
	}
	add(rest)
	return spans, count
}

// A valueFamily is consecutive inline IDs whose values ascend in equal steps.
type valueFamily struct {
	Span
	// The ID that is n after origin has the value start + n/perUnit.
	origin         ID
	start, perUnit float64
}

// valueFamilyOf takes an inline number, date or date-time.
func valueFamilyOf(id ID) valueFamily {
	around := func(bits int) Span { return Span{id &^ (1<<bits - 1), id | (1<<bits - 1)} }
	switch id.tag() {
	case tagInteger:
		return valueFamily{Span: around(payloadBits), origin: tagInteger | integerBias, perUnit: 1}
	case tagDecimal:
		_, scale, _ := id.Decimal()
		span := around(mantissaBits)
		return valueFamily{Span: span, origin: span.Lo | mantissaBias, perUnit: float64(powerOfTen(scale))}
	}
	span := around(fractionShift)
	f := valueFamily{Span: span, origin: span.Lo, start: float64(span.Lo.moment().UnixMilli) / 1000, perUnit: 1}
	if id.tag() == tagDate {
		f.perUnit /= secondsPerDay
	}
	return f
}

// within returns the IDs whose values are in an interval, and perhaps a few beside them.
func (f valueFamily) within(values Interval) Span {
	const rounding = 1e-14 // more than the relative error of the arithmetic here
	// steps counts the IDs from the origin to a value, up to just outside the family, and errs outward.
	steps := func(value, outward float64) float64 {
		n := (value - f.start) * f.perUnit
		n = min(max(n, -float64(f.origin-f.Lo)-1), float64(f.Hi-f.origin)+1)
		return n + outward*rounding*(math.Abs(n)+math.Abs(f.start)*f.perUnit)
	}
	lo, hi := int64(math.Ceil(steps(values.Least, -1))), int64(math.Floor(steps(values.Most, 1)))
	return Span{max(f.Lo, f.origin+ID(lo)), min(f.Hi, f.origin+ID(hi))}
}
