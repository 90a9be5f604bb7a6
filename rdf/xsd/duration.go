package xsd

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// durationUnit is one designator of a duration, and its worth in months or seconds.
type durationUnit struct {
	designator byte
	size       int64
}

var (
	monthUnits = []durationUnit{{'Y', 12}, {'M', 1}}
	dayUnits   = []durationUnit{{'D', secondsPerDay}}
	clockUnits = []durationUnit{{'H', 3600}, {'M', 60}}
)

// NewDayTimeDuration returns an xsd:dayTimeDuration of whole seconds.
func NewDayTimeDuration(seconds int64) Value { return newDuration(DayTimeDuration, 0, seconds, 0) }

// newDuration carries nanos into seconds and gives both the same sign.
func newDuration(kind Kind, months, seconds, nanos int64) Value {
	carry, nanos := floorDivide(nanos, nanosPerSecond)
	if seconds += carry; seconds < 0 && nanos > 0 {
		seconds, nanos = seconds+1, nanos-nanosPerSecond
	}
	if magnitude(months) > math.MaxInt32 || magnitude(seconds) > maxSeconds {
		return Value{}
	}
	return Value{kind: kind, months: int32(months), n: seconds, nanos: int32(nanos)}
}

func parseDuration(kind Kind, s string) (v Value, wellFormed bool) {
	s, negative := strings.CutPrefix(s, "-")
	s, ok := strings.CutPrefix(s, "P")
	date, clock, hasClock := strings.Cut(s, "T")
	if !ok || s == "" || hasClock && (clock == "" || kind == YearMonthDuration) {
		return Value{}, false
	}
	var months, days int64
	if kind != DayTimeDuration {
		months, date = cutUnits(date, monthUnits)
	}
	if kind != YearMonthDuration {
		days, date = cutUnits(date, dayUnits)
	}
	seconds, clock := cutUnits(clock, clockUnits)
	n, rest, ok := cutNumeral(clock)
	if date != "" || clock != "" && (!ok || rest != "S" || clock[0] == '+' || n.negative) {
		return Value{}, false
	}
	seconds += days + saturated(n.whole, 1)
	nanos, beyond := splitFraction(n.fraction)
	switch {
	case beyond != "":
		return Value{}, true
	case negative:
		return newDuration(kind, -months, -seconds, -int64(nanos)), true
	}
	return newDuration(kind, months, seconds, int64(nanos)), true
}

func cutUnits(s string, units []durationUnit) (total int64, rest string) {
	for _, unit := range units {
		if digits, after := cutDigits(s); digits != "" && after != "" && after[0] == unit.designator {
			total, s = total+saturated(digits, unit.size), after[1:]
		}
	}
	return total, s
}

// saturated returns digits × size, or a number just past every limit if that is larger.
func saturated(digits string, size int64) int64 {
	digits = strings.TrimLeft(digits, "0")
	if len(digits) > maxSmallScale || accumulate(0, digits) > maxSeconds/size {
		return maxSeconds + 1
	}
	return accumulate(0, digits) * size
}

func (v *Value) appendDuration(dst []byte) []byte {
	months, seconds, nanos := int64(v.months), v.n, v.nanos
	switch {
	case months < 0 || seconds < 0 || nanos < 0:
		dst, months, seconds, nanos = append(dst, '-'), -months, -seconds, -nanos
	case months == 0 && v.kind == YearMonthDuration:
		return append(dst, "P0M"...)
	case months == 0 && seconds == 0 && nanos == 0:
		return append(dst, "PT0S"...)
	}
	dst, _ = appendUnits(append(dst, 'P'), months, monthUnits)
	dst, seconds = appendUnits(dst, seconds, dayUnits)
	if seconds == 0 && nanos == 0 {
		return dst
	}
	dst, seconds = appendUnits(append(dst, 'T'), seconds, clockUnits)
	if seconds == 0 && nanos == 0 {
		return dst
	}
	return append(appendFraction(strconv.AppendInt(dst, seconds, 10), nanos, ""), 'S')
}

func appendUnits(dst []byte, total int64, units []durationUnit) (out []byte, remainder int64) {
	for _, unit := range units {
		if total >= unit.size {
			dst = append(strconv.AppendInt(dst, total/unit.size, 10), unit.designator)
			total %= unit.size
		}
	}
	return dst, total
}

// Span returns a duration's length from the first of the reference dates by which XML Schema
// orders durations. Sorting by it agrees with Compare wherever that gives an order.
func (v *Value) Span() (seconds int64, nanos int) {
	return v.spanFrom(durationOrigins[0]), int(v.nanos)
}

// inSeconds returns the length of a day-time duration as a decimal.
func (v *Value) inSeconds() Value {
	if v.nanos == 0 {
		return NewInteger(v.n)
	}
	return Add(NewInteger(v.n), NewDecimal(int64(v.nanos), 9))
}

// durationOrigins are the months of XML Schema 1.1 Part 2, 3.3.6.1.
var durationOrigins = [...]Fields{{Year: 1696, Month: 9}, {Year: 1697, Month: 2}, {Year: 1903, Month: 3}, {Year: 1903, Month: 7}}

func (v *Value) spanFrom(origin Fields) int64 {
	start := time.Date(origin.Year, time.Month(origin.Month), 1, 0, 0, 0, 0, time.UTC)
	return start.AddDate(0, int(v.months), 0).Unix() - start.Unix() + v.n
}

func addTemporal(a, b Value) Value {
	if b.kind.IsMoment() {
		a, b = b, a
	}
	switch {
	case !b.kind.IsDuration():
		return Value{}
	case a.kind == b.kind && a.kind != Duration:
		return newDuration(a.kind, int64(a.months)+int64(b.months), a.n+b.n, int64(a.nanos)+int64(b.nanos))
	case a.kind == DateTime || a.kind == Date || a.kind == Time && b.months == 0:
		return shift(a, b)
	default:
		return Value{}
	}
}

// shift adds the months first, keeping the day within its month (XML Schema 1.1 Part 2, E.3.3).
func shift(moment, by Value) Value {
	f := moment.Fields()
	year, month := floorDivide(int64(f.Year)*12+int64(f.Month-1)+int64(by.months), 12)
	f.Year, f.Month = int(year), int(month)+1
	f.Day = min(f.Day, daysIn(f.Year, f.Month))
	moment = moment.withFields(f)
	carry, nanos := floorDivide(int64(moment.nanos)+int64(by.nanos), nanosPerSecond)
	moment.n, moment.nanos = moment.n+by.n+carry, int32(nanos)
	if f = moment.Fields(); magnitude(int64(f.Year)) >= uint64(powersOfTen[maxYearDigits]) {
		return Value{}
	}
	return moment.withFields(f)
}

// between returns the time from one moment to another. It is unknown if only one has a zone.
func between(from, to Value) Value {
	if from.kind != to.kind || from.kind > Time || from.zoned != to.zoned || from.text != to.text {
		return Value{}
	}
	return newDuration(DayTimeDuration, 0, to.n-from.n, int64(to.nanos)-int64(from.nanos))
}
