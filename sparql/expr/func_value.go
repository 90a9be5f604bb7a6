package expr

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

func numeric(f func(xsd.Value) xsd.Value) func(*call) *value {
	return func(c *call) *value {
		if !c.in[0].asTyped().Kind().IsNumeric() {
			return nil
		}
		return c.out.setTyped(f(c.in[0].typed))
	}
}

func rounding(f func(xsd.Value) xsd.Value) func(*call) *value {
	return func(c *call) *value { return c.out.setWithoutPoint(f(*c.in[0].asTyped())) }
}

// setWithoutPoint is setTyped, but writes a whole decimal as "3" and not "3.0". That is how the
// specification shows the results of ROUND, CEIL, FLOOR and SECONDS.
func (v *value) setWithoutPoint(typed xsd.Value) *value {
	if typed.Kind() != xsd.Decimal {
		return v.setTyped(typed)
	}
	v.setKey(typed.AppendString(rdf.AppendTyped(v.buf[:0], "", xsd.Decimal.Datatype())))
	v.typed, v.parsed = typed, true
	return v
}

func random(c *call) *value {
	return c.out.setTyped(xsd.NewDouble(rand.Float64()))
}

func now(c *call) *value {
	options := &c.out.env.options
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	return c.out.setTyped(xsd.NewMoment(xsd.DateTime, options.Now.UnixMilli(), true, 0))
}

// field returns the function that takes one field of an xsd:dateTime, or of the other kinds given.
func field(pick func(xsd.Fields) int, others ...xsd.Kind) func(*call) *value {
	return func(c *call) *value {
		moment := c.in[0].asTyped()
		if moment.Kind() != xsd.DateTime && !slices.Contains(others, moment.Kind()) {
			return nil
		}
		return c.out.setInteger(int64(pick(moment.Fields())))
	}
}

func seconds(c *call) *value {
	moment := c.in[0].asTyped()
	if moment.Kind() != xsd.DateTime && moment.Kind() != xsd.Time {
		return nil
	}
	return c.out.setWithoutPoint(moment.Seconds())
}

func timezone(c *call) *value {
	minutes, ok := c.in[0].asTyped().Zone()
	if !ok {
		return nil
	}
	return c.out.setTyped(xsd.NewDayTimeDuration(int64(minutes) * 60))
}

func tz(c *call) *value {
	moment := c.in[0].asTyped()
	if !moment.Kind().IsMoment() {
		return nil
	}
	return c.out.setKey(moment.AppendZone(c.out.begin(rdf.KindString)))
}
