package table

import (
	"math"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// A numberFormat is what the format of an Excel cell says about the meaning of its number. Rounding, currency
// signs and the like only change its look, and are left out.
type numberFormat struct {
	date, clock bool
	// digits has the literal text before, between and after the zeros of a format such as 00000 or 000-0000.
	digits []string
}

func (w *workbook) format(style int) numberFormat {
	format, known := w.formats[style]
	if known {
		return format
	}
	if styles := w.file.Styles; styles.CellXfs != nil && style >= 0 && style < len(styles.CellXfs.Xf) {
		if id := styles.CellXfs.Xf[style].NumFmtID; id != nil {
			format = parseFormat(w.formatCode(*id))
		}
		w.formats[style] = format
	}
	return format
}

// formatCode returns a format's code, or for a built-in one a code of the same sort (ECMA-376 part 1, 18.8.30).
func (w *workbook) formatCode(id int) string {
	if custom := w.file.Styles.NumFmts; custom != nil {
		for _, format := range custom.NumFmt {
			if format.NumFmtID == id {
				return format.FormatCode
			}
		}
	}
	switch {
	case id == 22:
		return "yyyy-mm-dd hh:mm"
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return "hh:mm"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return "yyyy-mm-dd"
	}
	return ""
}

func parseFormat(code string) (f numberFormat) {
	const longest = 255 // Excel's own limit
	if len(code) > 4*longest {
		return f
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return f
	}
	digits, onlyDigits, months := []string{""}, true, false
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes:
			letters := strings.ToLower(token.TValue)
			f.date = f.date || strings.ContainsAny(letters, "yde")
			f.clock = f.clock || strings.ContainsAny(letters, "hs") || token.TType == nfp.TokenTypeElapsedDateTimes
			months = true
		case nfp.TokenTypeZeroPlaceHolder:
			digits = append(digits, make([]string, len(token.TValue))...)
		case nfp.TokenTypeLiteral:
			digits[len(digits)-1] += token.TValue
		case nfp.TokenTypeColor, nfp.TokenTypeCurrencyLanguage, nfp.TokenTypeAlignment:
		default:
			onlyDigits = false
		}
	}
	f.date = f.date || months && !f.clock // The letter m alone is a month, and beside h or s a minute.
	if onlyDigits && len(digits) > 2 {
		f.digits = digits
	}
	return f
}

func (f numberFormat) cell(stored string, date1904 bool) cell {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return cell{text: stored}
	}
	switch {
	case f.clock && !f.date && value >= 0 && !isSerialDate(stored), f.clock && value > 0 && value < 1 && !date1904:
		return cell{text: serialTime(value), kind: momentCell}
	case f.date || f.clock:
		moment := serialMoment(value, date1904)
		if moment == "" {
			return cell{text: stored + " as a date", kind: errorCell}
		}
		if f.clock && !strings.Contains(moment, "T") {
			moment += "T00:00:00"
		}
		return cell{text: moment, kind: momentCell}
	}
	number := stored
	if !isDigits(strings.TrimPrefix(stored, "-")) {
		// Excel shows 15 digits; the 17 that it stores hold the noise of binary fractions.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
		number = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return cell{text: f.pad(number), number: number, kind: numberCell}
}

// pad shows a whole number in a format of zeros, in which it is a code.
func (f numberFormat) pad(number string) string {
	if f.digits == nil || !isDigits(number) {
		return number
	}
	places := len(f.digits) - 1
	number = strings.Repeat("0", max(0, places-len(number))) + number
	extra := len(number) - places
	text := []byte(f.digits[0] + number[:extra])
	for i, literal := range f.digits[1:] {
		text = append(append(text, number[extra+i]), literal...)
	}
	return strings.TrimSpace(string(text))
}
