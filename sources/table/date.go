package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// datePattern takes a date's three parts, in any order, and what follows them.
	datePattern    = regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})(?:[-/]|\. ?| )(\d{1,2}|[A-Za-z]{3,9})(?:[-/]|[.,] ?| )(\d{1,4})(?:(?:T|,? +)(.+))?$`)
	compactPattern = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)()$`)
	timePattern    = regexp.MustCompile(`^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[ \x{202f}]?(?i:([AP])M)? ?(?:(Z|UTC|GMT)|([+-]\d\d):?(\d\d)?)?$`)
)

func dateNotation(order DateOrder) *notation {
	n := &notation{read: readDate, given: noConvention, advice: `write dates as in 2024-01-31, or give the mapping's source a csvw:format such as "dd/MM/yyyy"`}
	n.known = map[string][2]string{}
	switch order {
	case DayFirst:
		n.given = dayFirst
	case MonthFirst:
		n.given = monthFirst
	}
	// The countries that write 31.01.2024 with points all put the day first.
	n.usual = func(text string) convention {
		if strings.Contains(text[:3], ".") {
			return dayFirst
		}
		return noConvention
	}
	return n
}

// readDate returns a date, with its time if it has one, in the form of XML Schema, or "". A year needs all
// four digits, since its century would be a guess.
func readDate(text string, c convention) string {
	parts := datePattern.FindStringSubmatch(text)
	if parts == nil {
		if parts = compactPattern.FindStringSubmatch(text); parts == nil {
			return ""
		}
	}
	day, month, year := parts[1], parts[2], parts[3]
	if len(day) == 4 && isDigits(day) {
		year, day = day, year
	} else if !isDigits(day) || c == monthFirst && isDigits(month) {
		day, month = month, day
	}
	layout := "2006 1 2"
	if !isDigits(month) {
		layout = "2006 January 2"
		if len(month) == 3 || strings.EqualFold(month, "Sept") {
			layout, month = "2006 Jan 2", month[:3]
		}
	}
	date, err := time.Parse(layout, year+" "+month+" "+day)
	if err != nil {
		return ""
	}
	if parts[4] == "" {
		return date.Format(time.DateOnly)
	}
	if clock := readTime(parts[4]); clock != "" {
		return date.Format(time.DateOnly) + "T" + clock
	}
	return ""
}

// readTime returns a time of day in the form of XML Schema, or "". It does not check the ranges.
func readTime(text string) string {
	parts := timePattern.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	minute, second, fraction, half, utc, zoneHour, zoneMinute := parts[2], parts[3], parts[4], parts[5], parts[6], parts[7], parts[8]
	hour, _ := strconv.Atoi(parts[1])
	if half != "" {
		if hour > 12 {
			return ""
		}
		if hour %= 12; strings.EqualFold(half, "P") {
			hour += 12
		}
	}
	clock := fmt.Sprintf("%02d:%s:%s", hour, minute, cmp.Or(second, "00"))
	if fraction != "" {
		clock += "." + fraction
	}
	if utc != "" || zoneHour != "" && strings.Trim(zoneHour+zoneMinute, "+-0") == "" {
		clock += "Z"
	} else if zoneHour != "" {
		clock += zoneHour + ":" + cmp.Or(zoneMinute, "00")
	}
	return clock
}

// serialMoment returns the date of one of Excel's serial numbers, with its time unless that is midnight, or "".
// It keeps milliseconds, as Excel does; excelize.ExcelDateToTime rounds to seconds.
func serialMoment(serial float64, date1904 bool) string {
	const (
		leapDay1900 = 60 // Excel counts a 29 February 1900, which there was not.
		afterLast   = 2958466
	)
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case !(serial >= 0 && serial < afterLast):
		return ""
	case date1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case serial < 1 || math.Floor(serial) == leapDay1900:
		return ""
	case serial < leapDay1900:
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.UnixMilli(epoch.UnixMilli() + serialMillis(serial)).UTC()
	return strings.TrimSuffix(moment.Format("2006-01-02T15:04:05.999"), "T00:00:00")
}

// serialTime returns a number of days as hours, minutes and seconds. The hours may pass 24.
func serialTime(serial float64) string {
	millis := serialMillis(serial)
	return fmt.Sprintf("%02d", millis/time.Hour.Milliseconds()) + time.UnixMilli(millis).UTC().Format(":04:05.999")
}

func serialMillis(serial float64) int64 { return int64(math.Round(serial * 24 * 60 * 60 * 1000)) }
