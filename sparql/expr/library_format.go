package expr

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// conversion is one of Java's format specifiers: an argument's number, flags, a width, a precision and a letter.
var conversion = regexp.MustCompile(`%(?:([1-9]\d?)\$)?([-+ 0,]*)(\d{0,3})(?:\.(\d{1,3}))?(.?)`)

// sprintf is afn:sprintf, with Java's conversions s, S, b, d, x, X, o, f, e, E, n and %.
func sprintf(c *call) *value {
	format, ok := c.in[0].asString()
	var text strings.Builder
	for next := 1; ok; {
		bounds := conversion.FindStringIndex(format)
		if bounds == nil {
			return c.out.setString(text.String() + format)
		}
		spec := conversion.FindStringSubmatch(format[bounds[0]:bounds[1]])
		text.WriteString(format[:bounds[0]])
		format = format[bounds[1]:]
		piece := "%"
		switch spec[5] {
		case "%":
		case "n":
			piece = "\n"
		default:
			position, err := strconv.Atoi(spec[1])
			if err != nil {
				position, next = next, next+1
			}
			if ok = position < len(c.in); ok {
				piece, ok = convert(c.in[position], spec[2], spec[3], spec[4], spec[5])
			}
		}
		ok = ok && c.out.env.admitText(text.Len()+len(piece))
		text.WriteString(piece)
	}
	return nil
}

func convert(v *value, flags, width, precision, letter string) (text string, ok bool) {
	spec := "%" + strings.ReplaceAll(flags, ",", "") + width
	if precision != "" {
		spec += "." + precision
	}
	switch letter {
	case "s", "S", "b":
		if text, ok = v.lexical(); letter == "S" {
			text = strings.ToUpper(text)
		}
		return fmt.Sprintf(spec+"s", text), ok
	case "x", "X", "o":
		n, isInteger := v.asInteger()
		return fmt.Sprintf(spec+letter, n), isInteger
	case "e", "E":
		if !v.asTyped().Kind().IsNumeric() {
			return "", false
		}
		return fmt.Sprintf(spec+letter, v.typed.Float64()), true
	case "d", "f":
		layout := numberLayout{wholeDigits: 1}
		if letter == "f" {
			if layout.mostDecimals = 6; precision != "" {
				layout.mostDecimals, _ = strconv.Atoi(precision)
			}
			layout.leastDecimals = layout.mostDecimals
		} else if v.asTyped().Kind() != xsd.Integer {
			return "", false
		}
		if strings.Contains(flags, ",") {
			layout.grouping = 3
		}
		digits, negative, isNumber := layout.format(*v.asTyped())
		columns, _ := strconv.Atoi(width)
		return padNumber(digits, negative, flags, columns), isNumber
	default:
		return "", false
	}
}

func padNumber(digits string, negative bool, flags string, width int) string {
	sign := ""
	if negative {
		sign = "-"
	} else if i := strings.IndexAny(flags, "+ "); i >= 0 {
		sign = flags[i : i+1]
	}
	switch missing := max(width-len(sign)-len(digits), 0); {
	case strings.Contains(flags, "-"):
		return sign + digits + strings.Repeat(" ", missing)
	case strings.Contains(flags, "0"):
		return sign + strings.Repeat("0", missing) + digits
	default:
		return strings.Repeat(" ", missing) + sign + digits
	}
}

// A numberLayout says how to write the digits of a number.
type numberLayout struct {
	wholeDigits, leastDecimals, mostDecimals int
	grouping                                 int // digits between commas, or 0
	halfToEven                               bool
}

func (l numberLayout) format(v xsd.Value) (digits string, negative, ok bool) {
	if !v.Kind().IsNumeric() {
		return "", false, false
	}
	negative = v.Float64() < 0
	if f := v.Float64(); !v.Kind().IsExact() && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return strings.Replace(fmt.Sprint(math.Abs(f)), "+Inf", "Infinity", 1), negative, true
	}
	toDecimal, _ := xsd.NewCaster(vocab.XSDDecimal)
	rounded := xsd.RoundTo(xsd.Abs(toDecimal.Cast(v)), int64(l.mostDecimals), l.halfToEven)
	whole, decimals, _ := strings.Cut(string(rounded.AppendString(nil)), ".")
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(l.wholeDigits-len(whole), 0)) + whole
	decimals += strings.Repeat("0", max(l.leastDecimals-len(decimals), 0))
	var text []byte
	for i := range len(whole) {
		if i > 0 && l.grouping > 0 && (len(whole)-i)%l.grouping == 0 {
			text = append(text, ',')
		}
		text = append(text, whole[i])
	}
	if decimals != "" {
		text = append(append(text, '.'), decimals...)
	} else if whole == "" {
		text = append(text, '0')
	}
	return string(text), negative, true
}

// picture is a sub-picture of fn:format-number without an exponent: a prefix, the whole part, the fraction and a suffix.
var picture = regexp.MustCompile(`^([^#0-9,.;]*)([#,]*[0-9,]*)(?:\.([0-9]*)(#*))?([^#0-9,.;]*)$`)

func formatNumber(c *call) *value {
	const longestPicture = 1000
	text, ok := c.in[1].asString()
	number := *c.in[0].asTyped()
	if !ok || len(text) > longestPicture || !number.Kind().IsNumeric() {
		return nil
	}
	text, forNegative, hasTwo := strings.Cut(text, ";")
	sign := ""
	if number.Float64() < 0 && hasTwo {
		text = forNegative
	} else if number.Float64() < 0 {
		sign = "-"
	}
	parts := picture.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3]+parts[4] == "" {
		return nil
	}
	prefix, whole, suffix := parts[1], parts[2], parts[5]
	layout := numberLayout{leastDecimals: len(parts[3]), mostDecimals: len(parts[3]) + len(parts[4]), halfToEven: true}
	layout.wholeDigits = len(whole) - strings.Count(whole, "#") - strings.Count(whole, ",")
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		layout.grouping = len(whole) - comma - 1
	}
	if strings.Contains(prefix+suffix, "%") {
		number = xsd.Multiply(number, xsd.NewInteger(100))
	} else if strings.Contains(prefix+suffix, "‰") {
		number = xsd.Multiply(number, xsd.NewInteger(1000))
	}
	digits, _, ok := layout.format(number)
	if !ok {
		return nil
	}
	return c.out.setString(sign + prefix + digits + suffix)
}
