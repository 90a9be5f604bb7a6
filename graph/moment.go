package graph

import (
	"strings"
	"time"
)

// An inline date or date-time keeps its local days or seconds since 0001-01-01 in the low 40 bits,
// where neighbouring values pack well, and the way it was written above them:
//
//	zone (7 bits) | fraction digits (2) | fraction (10) | days or seconds (40)
const (
	fractionShift = 40
	digitsShift   = fractionShift + 10
	zoneShift     = digitsShift + 2

	zoneAbsent = 0
	zoneZ      = 1
	// Other zones count quarter hours from this code, which is "+00:00".
	zoneZeroOffset = 58

	secondsPerDay   = 86400
	yearOneToUnix   = 62135596800
	maxOffsetMinute = 14 * 60
)

// A Moment is the value of an inline date or date-time.
type Moment struct {
	// UnixMilli is the instant. A value without a time zone is read as if in UTC.
	UnixMilli     int64
	Zoned         bool
	OffsetMinutes int
}

// Date returns the first instant of an inline xsd:date.
func (id ID) Date() (Moment, bool) {
	if id.tag() != tagDate {
		return Moment{}, false
	}
	return id.moment(), true
}

// DateTime returns the value of an inline xsd:dateTime.
func (id ID) DateTime() (Moment, bool) {
	if id.tag() != tagDateTime {
		return Moment{}, false
	}
	return id.moment(), true
}

func (id ID) moment() Moment {
	m := Moment{Zoned: id.zone() != zoneAbsent}
	if id.zone() > zoneZ {
		m.OffsetMinutes = (id.zone() - zoneZeroOffset) * 15
	}
	m.UnixMilli = (id.localUnix() - int64(m.OffsetMinutes)*60) * 1000
	if fraction, digits := id.fraction(); digits > 0 {
		m.UnixMilli += int64(fraction) * powerOfTen(3-digits)
	}
	return m
}

func (id ID) zone() int { return int(id.payload() >> zoneShift) }

func (id ID) fraction() (value, digits int) {
	return int(id >> fractionShift & 1023), int(id >> digitsShift & 3)
}

func (id ID) localUnix() int64 {
	count := int64(id & (1<<fractionShift - 1))
	if id.tag() == tagDate {
		count *= secondsPerDay
	}
	return count - yearOneToUnix
}

func inlineDate(lexical string) (ID, bool) {
	days, rest, ok := cutDate(lexical)
	zone, zoneOK := parseZone(rest)
	if !ok || !zoneOK {
		return None, false
	}
	return tagDate | zone<<zoneShift | days, true
}

func inlineDateTime(lexical string) (ID, bool) {
	days, rest, ok := cutDate(lexical)
	if !ok || len(rest) < 9 || rest[0] != 'T' || rest[3] != ':' || rest[6] != ':' {
		return None, false
	}
	hour, minute, second := parseDigits(rest[1:3]), parseDigits(rest[4:6]), parseDigits(rest[7:9])
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 {
		return None, false
	}
	id := tagDateTime | (days*secondsPerDay + ID(hour*3600+minute*60+second))
	rest, fractional := strings.CutPrefix(rest[9:], ".")
	if fractional {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		if digits == 0 || digits > 3 {
			return None, false
		}
		id |= ID(digits)<<digitsShift | ID(parseDigits(rest[:digits]))<<fractionShift
		rest = rest[digits:]
	}
	zone, ok := parseZone(rest)
	if !ok {
		return None, false
	}
	return id | zone<<zoneShift, true
}

func cutDate(s string) (days ID, rest string, ok bool) {
	if len(s) < 10 || s[4] != '-' || s[7] != '-' {
		return 0, "", false
	}
	year, month, day := parseDigits(s[:4]), parseDigits(s[5:7]), parseDigits(s[8:10])
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return 0, "", false
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return ID((midnight.Unix() + yearOneToUnix) / secondsPerDay), s[10:], day <= 28 || midnight.Day() == day
}

func parseZone(s string) (ID, bool) {
	switch {
	case s == "":
		return zoneAbsent, true
	case s == "Z":
		return zoneZ, true
	case len(s) != 6 || s[3] != ':' || (s[0] != '+' && s[0] != '-') || s == "-00:00":
		return 0, false
	}
	hours, minutes := parseDigits(s[1:3]), parseDigits(s[4:])
	offset := hours*60 + minutes
	if hours < 0 || uint(minutes) > 59 || offset%15 != 0 || offset > maxOffsetMinute {
		return 0, false
	}
	if s[0] == '-' {
		offset = -offset
	}
	return ID(zoneZeroOffset + offset/15), true
}

// parseDigits returns -1 unless s is all digits.
func parseDigits(s string) int {
	n := 0
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return -1
		}
		n = n*10 + int(digit)
	}
	return n
}

func appendMoment(dst []byte, id ID) []byte {
	local := time.Unix(id.localUnix(), 0).UTC()
	year, month, day := local.Date()
	dst = appendPadded(dst, year, 4)
	dst = appendPadded(append(dst, '-'), int(month), 2)
	dst = appendPadded(append(dst, '-'), day, 2)
	if id.tag() == tagDateTime {
		hour, minute, second := local.Clock()
		dst = appendPadded(append(dst, 'T'), hour, 2)
		dst = appendPadded(append(dst, ':'), minute, 2)
		dst = appendPadded(append(dst, ':'), second, 2)
		if fraction, digits := id.fraction(); digits > 0 {
			dst = appendPadded(append(dst, '.'), fraction, digits)
		}
	}
	switch id.zone() {
	case zoneAbsent:
		return dst
	case zoneZ:
		return append(dst, 'Z')
	}
	sign, offset := byte('+'), id.moment().OffsetMinutes
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPadded(append(dst, sign), offset/60, 2)
	return appendPadded(append(dst, ':'), offset%60, 2)
}
