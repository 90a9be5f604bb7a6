package xsd

import (
	"strings"
	"time"
)

const (
	secondsPerDay    = 24 * 60 * 60
	nanosPerSecond   = 1_000_000_000
	nanoDigits       = 9
	maxOffsetMinutes = 14 * 60
	maxYearDigits    = 9
	// maxSeconds bounds moments and durations, far below where their sums could overflow.
	maxSeconds = 1_000_000_000 * 366 * secondsPerDay
	// referenceYear is the leap year in which XML Schema places values that have no year.
	referenceYear = 1972
)

// layouts gives each kind's fields: Year, Month, Day and the clock, c.
var layouts = [...]string{
	DateTime: "Y-M-DTc", Date: "Y-M-D", Time: "c", GYearMonth: "Y-M", GYear: "Y",
	GMonthDay: "--M-D", GMonth: "--M", GDay: "---D",
}

// Fields are the parts of a moment, in its own time zone.
type Fields struct {
	Year, Month, Day, Hour, Minute, Second int
}

// NewMoment returns a Date or DateTime. Without a time zone, unixMilli is read as if in UTC.
func NewMoment(kind Kind, unixMilli int64, zoned bool, offsetMinutes int) Value {
	seconds, millis := floorDivide(unixMilli, 1000)
	return Value{kind: kind, n: seconds, nanos: int32(millis) * 1e6, zoned: zoned, offset: int16(offsetMinutes)}
}

// Instant returns a moment's place in time, as if in UTC when it has no zone. beyond holds the
// digits of its fraction after the ninth.
func (v *Value) Instant() (unixSeconds int64, nanos int, beyond string) {
	return v.n, int(v.nanos), v.text
}

// Zone returns a moment's time zone in minutes east of UTC, if it has one.
func (v *Value) Zone() (offsetMinutes int, ok bool) { return int(v.offset), v.zoned }

// Fields returns the parts of a moment.
func (v *Value) Fields() Fields {
	local := time.Unix(v.n+int64(v.offset)*60, 0).UTC()
	year, month, day := local.Date()
	hour, minute, second := local.Clock()
	return Fields{year, int(month), day, hour, minute, second}
}

// Seconds returns the seconds of a moment's minute, with their fraction, as a Decimal.
func (v *Value) Seconds() Value {
	_, second := floorDivide(v.n, 60)
	if v.text == "" {
		return NewDecimal(second*nanosPerSecond+int64(v.nanos), nanoDigits)
	}
	seconds, _ := parseExact(Decimal, string(appendFraction(appendPadded(nil, second, 2), v.nanos, v.text)))
	return seconds
}

// withFields returns v moved to f, with the fields that its kind lacks at their reference values.
func (v *Value) withFields(f Fields) Value {
	switch v.kind {
	case Time:
		f.Year, f.Month, f.Day, f.Hour = referenceYear, 12, 31, f.Hour%24
	case GYear:
		f.Month, f.Day = 1, 1
	case GYearMonth:
		f.Day = 1
	case GMonthDay:
		f.Year = referenceYear
	case GMonth:
		f.Year, f.Day = referenceYear, 1
	case GDay:
		f.Year, f.Month = referenceYear, 12
	}
	moved := *v
	if v.kind != DateTime && v.kind != Time {
		f.Hour, f.Minute, f.Second, moved.nanos, moved.text = 0, 0, 0, 0, ""
	}
	local := time.Date(f.Year, time.Month(f.Month), f.Day, f.Hour, f.Minute, f.Second, 0, time.UTC)
	moved.n = local.Unix() - int64(v.offset)*60
	return moved
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// momentScanner reads a moment's fields. After a mismatch it carries on harmlessly.
type momentScanner struct {
	rest            string
	failed, tooLong bool
}

func parseMoment(kind Kind, lexical string) (v Value, wellFormed bool) {
	s := momentScanner{rest: lexical}
	f := Fields{Year: referenceYear, Month: 12, Day: 1}
	v.kind = kind
	for _, field := range []byte(layouts[kind]) {
		switch field {
		case 'Y':
			f.Year = s.year()
		case 'M':
			f.Month = s.twoDigits(1, 12)
		case 'D':
			f.Day = s.twoDigits(1, 31)
		case 'c':
			s.clock(&f, &v)
		default:
			s.expect(field)
		}
	}
	s.zone(&v)
	if s.failed || s.rest != "" || f.Day > 28 && f.Day > daysIn(f.Year, f.Month) {
		return Value{}, false
	}
	if s.tooLong {
		return Value{}, true
	}
	return v.withFields(f), true
}

func (s *momentScanner) accept(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *momentScanner) require(condition bool) { s.failed = s.failed || !condition }

func (s *momentScanner) expect(c byte) { s.require(s.accept(c)) }

func (s *momentScanner) digits() (digits string) {
	digits, s.rest = cutDigits(s.rest)
	return digits
}

func (s *momentScanner) twoDigits(lo, hi int) int {
	digits := s.digits()
	n := int(accumulate(0, digits))
	s.require(len(digits) == 2 && lo <= n && n <= hi)
	return n
}

func (s *momentScanner) year() int {
	negative := s.accept('-')
	digits := s.digits()
	s.require(len(digits) == 4 || len(digits) > 4 && digits[0] != '0')
	if len(digits) > maxYearDigits {
		// The last four digits still say whether it is a leap year.
		s.tooLong, digits = true, digits[len(digits)-4:]
	}
	if negative {
		return -int(accumulate(0, digits))
	}
	return int(accumulate(0, digits))
}

func (s *momentScanner) clock(f *Fields, v *Value) {
	f.Hour = s.twoDigits(0, 24)
	s.expect(':')
	f.Minute = s.twoDigits(0, 59)
	s.expect(':')
	f.Second = s.twoDigits(0, 59)
	if s.accept('.') {
		digits := s.digits()
		s.require(digits != "")
		v.nanos, v.text = splitFraction(digits)
	}
	s.require(f.Hour < 24 || f.Minute == 0 && f.Second == 0 && v.nanos == 0 && v.text == "")
}

func (s *momentScanner) zone(v *Value) {
	v.zoned = s.rest != ""
	if !v.zoned || s.accept('Z') {
		return
	}
	sign := -1
	if !s.accept('-') {
		s.expect('+')
		sign = 1
	}
	minutes := s.twoDigits(0, 14) * 60
	s.expect(':')
	minutes += s.twoDigits(0, 59)
	s.require(minutes <= maxOffsetMinutes)
	v.offset = int16(sign * minutes)
}

func splitFraction(digits string) (nanos int32, beyond string) {
	n := min(len(digits), nanoDigits)
	return int32(accumulate(0, digits[:n]) * powersOfTen[nanoDigits-n]), strings.TrimRight(digits[n:], "0")
}

func (v *Value) appendMoment(dst []byte) []byte {
	f := v.Fields()
	for _, field := range []byte(layouts[v.kind]) {
		switch field {
		case 'Y':
			if f.Year < 0 {
				dst = append(dst, '-')
			}
			dst = appendPadded(dst, int64(max(f.Year, -f.Year)), 4)
		case 'M':
			dst = appendPadded(dst, int64(f.Month), 2)
		case 'D':
			dst = appendPadded(dst, int64(f.Day), 2)
		case 'c':
			dst = append(appendPadded(dst, int64(f.Hour), 2), ':')
			dst = append(appendPadded(dst, int64(f.Minute), 2), ':')
			dst = appendFraction(appendPadded(dst, int64(f.Second), 2), v.nanos, v.text)
		default:
			dst = append(dst, field)
		}
	}
	return v.AppendZone(dst)
}

func appendFraction(dst []byte, nanos int32, beyond string) []byte {
	if nanos == 0 && beyond == "" {
		return dst
	}
	dst = append(appendPadded(append(dst, '.'), int64(nanos), nanoDigits), beyond...)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendZone appends a moment's time zone to dst: nothing, "Z" or the like of "-05:00".
func (v *Value) AppendZone(dst []byte) []byte {
	minutes := int64(v.offset)
	switch {
	case !v.zoned:
		return dst
	case minutes == 0:
		return append(dst, 'Z')
	case minutes < 0:
		dst, minutes = append(dst, '-'), -minutes
	default:
		dst = append(dst, '+')
	}
	return appendPadded(append(appendPadded(dst, minutes/60, 2), ':'), minutes%60, 2)
}
