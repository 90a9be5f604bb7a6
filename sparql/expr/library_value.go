package expr

import (
	"math"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

func always(result xsd.Value) libraryEntry {
	return libraryEntry{0, 0, builtin{func(c *call) *value { return c.out.setTyped(result) }, readsValue}}
}

func ofValues(f func(a, b xsd.Value) xsd.Value) libraryEntry {
	return libraryEntry{2, 2, builtin{func(c *call) *value { return c.out.setTyped(f(*c.in[0].asTyped(), *c.in[1].asTyped())) }, readsValue}}
}

func ofDouble(f func(float64) float64) libraryEntry {
	return libraryEntry{1, 1, builtin{numeric(func(v xsd.Value) xsd.Value { return xsd.NewDouble(f(v.Float64())) }), readsValue}}
}

func ofDoubles(f func(x, y float64) float64) libraryEntry {
	return ofValues(func(x, y xsd.Value) xsd.Value {
		if !x.Kind().IsNumeric() || !y.Kind().IsNumeric() {
			return xsd.Value{}
		}
		return xsd.NewDouble(f(x.Float64(), y.Float64()))
	})
}

// log10 is exact for a power of ten, where math.Log10 gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	logarithm := math.Log10(x)
	if whole := math.Round(logarithm); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func effectiveBoolean(c *call) *value {
	truth, ok := c.in[0].truth()
	if !ok {
		return nil
	}
	return c.out.setBool(truth)
}

// number is a cast to xsd:double that gives NaN in place of an error.
func number(c *call) *value {
	toDouble, _ := xsd.NewCaster(vocab.XSDDouble)
	if result := toDouble.Cast(castSource(c.in[0], false)); result.Kind() != xsd.None {
		return c.out.setTyped(result)
	}
	return c.out.setTyped(xsd.NewDouble(math.NaN()))
}

// asInteger returns an xsd:integer that fits in 64 bits.
func (v *value) asInteger() (n int64, ok bool) {
	n, _, ok = v.asTyped().Unscaled()
	return n, ok && v.typed.Kind() == xsd.Integer
}

func roundTo(toEven bool) func(*call) *value {
	return func(c *call) *value {
		digits, ok := int64(0), true
		if len(c.in) > 1 {
			digits, ok = c.in[1].asInteger()
		}
		if !ok {
			return nil
		}
		return c.out.setWithoutPoint(xsd.RoundTo(*c.in[0].asTyped(), digits, toEven))
	}
}

// pickNumber returns the function that gives the first of two numbers, or the second if they are in this order.
func pickNumber(second xsd.Order) func(*call) *value {
	return func(c *call) *value {
		switch a, b := c.in[0].asTyped(), c.in[1].asTyped(); {
		case !a.Kind().IsNumeric() || !b.Kind().IsNumeric():
			return nil
		case xsd.Compare(*a, *b) == second:
			return c.in[1]
		default:
			return c.in[0]
		}
	}
}

// adjust is ADJUST. The zone is UTC if none is given, and the empty string, which stands for XPath's
// empty sequence, removes it.
func adjust(c *call) *value {
	moment, zone := *c.in[0].asTyped(), xsd.NewDayTimeDuration(0)
	if len(c.in) > 1 {
		if text, ok := c.in[1].asString(); ok && text == "" {
			return c.out.setTyped(xsd.WithoutZone(moment))
		}
		zone = *c.in[1].asTyped()
	}
	return c.out.setTyped(xsd.InZone(moment, zone))
}

func durationPart(i int) libraryEntry {
	return libraryEntry{1, 1, builtin{func(c *call) *value { return c.out.setWithoutPoint(c.in[0].asTyped().DurationParts()[i]) }, readsValue}}
}

// startOfDay is afn:date, which takes the text of a date.
func startOfDay(c *call) *value {
	text, ok := c.in[0].asString()
	if !ok {
		return nil
	}
	return c.out.setTyped(xsd.Parse(rdf.Typed(text+"T00:00:00Z", vocab.XSDDateTime)))
}
