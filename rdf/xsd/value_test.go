package xsd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/rdf"
)

// literal reads the tests' notation, "datatype lexical".
func literal(s string) rdf.Term {
	name, lexical, _ := strings.Cut(s, " ")
	return rdf.Typed(lexical, rdf.IRI(Namespace+name))
}

func value(s string) Value { return Parse(literal(s)) }

func show(v Value) string {
	if v.kind == None {
		return "error"
	}
	return kindNames[v.kind] + " " + v.Term().Value()
}

func TestCanonicalForms(t *testing.T) {
	for in, want := range map[string]string{
		"int +007": "integer 7", "integer -0": "integer 0", "decimal -.50": "decimal -0.5", "decimal 3.": "decimal 3.0",
		"long -9223372036854775808":         "integer -9223372036854775808",
		"unsignedLong 18446744073709551615": "integer 18446744073709551615",
		"decimal 0.00000000000000000000120": "decimal 0.0000000000000000000012",
		"decimal 1000000000000000000000.0":  "decimal 1000000000000000000000.0",
		"double 100":                        "double 1.0E2", "double -0": "double -0.0E0", "double 1e400": "double INF", "double 12.5e-101": "double 1.25E-100",
		"float 0.1": "float 1.0E-1", "float 16777217": "float 1.6777216E7", "boolean 1": "boolean true",
		"dateTime 1999-12-31T24:00:00+00:00":            "dateTime 2000-01-01T00:00:00Z",
		"dateTime -0044-03-15T01:02:03.12345678912300Z": "dateTime -0044-03-15T01:02:03.123456789123Z",
		"time 24:00:00": "time 00:00:00", "date 2024-02-29-14:00": "date 2024-02-29-14:00", "gYear 12345": "gYear 12345",
		"gMonthDay --02-29": "gMonthDay --02-29", "gDay ---31Z": "gDay ---31Z", "gMonth --11": "gMonth --11",
		"duration P14MT36H": "duration P1Y2M1DT12H", "duration -PT0.50S": "duration -PT0.5S", "duration P0Y": "duration PT0S",
		"yearMonthDuration P0Y": "yearMonthDuration P0M", "dayTimeDuration PT90M": "dayTimeDuration PT1H30M",
		"hexBinary 0fb7": "hexBinary 0FB7", "base64Binary YW Jj": "base64Binary YWJj", "NCName é-1": "string é-1",
	} {
		if got := show(value(in)); got != want || !Valid(literal(in)) {
			t.Errorf("%s: got %s, want %s", in, got, want)
		}
	}
}

func TestIllFormedLiterals(t *testing.T) {
	for _, in := range []string{
		"integer ", "integer  1", "integer 1.0", "integer 1_0", "byte 128", "unsignedLong 18446744073709551616",
		"positiveInteger 0", "negativeInteger -0", "long 9223372036854775808", "decimal .", "decimal 1e1",
		"double inf", "double 0x1p2", "double 1e", "double 1e1.0", "float -NaN", "boolean TRUE",
		"date 2023-02-29", "date 1900-02-29", "date 999-01-01", "date 02023-01-01", "date 2023-1-01", "date 2023-01-01+14:01",
		"dateTime 2023-01-01", "dateTime 2023-01-01T24:00:01", "time 10:00:60", "time 10:00:00.", "gMonthDay --04-31",
		"dateTimeStamp 2023-01-01T00:00:00", "duration P", "duration PT", "duration P1DT", "duration P1M1Y", "duration P1.5D",
		"duration PT-1S", "duration P1S", "dayTimeDuration P1Y", "yearMonthDuration P1D", "hexBinary abc", "hexBinary 0g00",
		"base64Binary YQ=", "base64Binary YR==", "token a  b", "language en_US", "NCName a:b", "Name 1a", "normalizedString a\tb",
	} {
		if Valid(literal(in)) || value(in).kind != None {
			t.Errorf("%q is accepted", in)
		}
	}
}

func TestValuesPastTheLimitsAreWellFormedButHaveNoValue(t *testing.T) {
	for _, in := range []string{"integer " + strings.Repeat("9", MaxDigits+1), "gYear 12345678901234567890", "duration P99999999999999999999Y"} {
		if !Valid(literal(in)) || value(in).kind != None {
			t.Errorf("%.40s: valid %v, value %.40s", in, Valid(literal(in)), show(value(in)))
		}
	}
	v := NewInteger(10)
	for range 40 {
		v = Multiply(v, v)
	}
	if v.kind != None {
		t.Error("repeated squaring did not overflow")
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want Order
	}{
		{"integer 1", "decimal 1.0", Equal}, {"decimal 0.1", "float 0.1", Equal}, {"float 0.1", "double 0.1", Greater},
		{"double NaN", "double NaN", Unordered}, {"integer 1", "string 1", Incomparable}, {"string Z", "string a", Less},
		{"dateTime 2020-01-01T12:00:00Z", "dateTime 2020-01-01T13:00:00+01:00", Equal},
		{"dateTime 2020-01-01T14:00:00Z", "dateTime 2020-01-01T00:00:00", Indeterminate},
		{"dateTime 2020-01-01T14:00:01Z", "dateTime 2020-01-01T00:00:00", Greater},
		{"time 00:00:00.0000000001", "time 00:00:00", Greater}, {"date 2020-01-01", "dateTime 2020-01-01T00:00:00", Incomparable},
		{"duration P1M", "duration P30D", Unordered}, {"duration P1M", "dayTimeDuration P32D", Less},
		{"duration P1Y", "yearMonthDuration P12M", Equal}, {"duration -PT0.5S", "duration PT0.1S", Less},
		{"hexBinary ab", "hexBinary AB", Equal}, {"boolean 0", "boolean true", Less},
	} {
		if got := Compare(value(c.a), value(c.b)); got != c.want {
			t.Errorf("%s against %s: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
}

func TestArithmetic(t *testing.T) {
	operators := map[string]func(a, b Value) Value{"+": Add, "-": Subtract, "*": Multiply, "/": Divide}
	for _, c := range [][4]string{
		{"integer 45", "/", "integer 60", "decimal 0.75"}, {"integer 2", "/", "integer 3", "decimal 0.666666666666666667"},
		{"integer 1", "/", "integer 0", "error"}, {"integer 1", "/", "double 0", "double INF"},
		{"float 16777216", "+", "integer 1", "float 1.6777216E7"}, {"string 1", "+", "integer 1", "error"},
		{"date 2024-01-31", "+", "yearMonthDuration P1M", "date 2024-02-29"}, {"date 2024-03-01Z", "-", "dayTimeDuration PT1H", "date 2024-02-29Z"},
		{"time 23:30:00", "+", "dayTimeDuration PT1H", "time 00:30:00"}, {"date 2024-03-01", "-", "date 2024-02-01", "dayTimeDuration P29D"},
		{"dateTime 2024-01-01T00:00:00.25Z", "-", "dateTime 2024-01-01T00:00:01Z", "dayTimeDuration -PT0.75S"},
		{"date 2024-03-01Z", "-", "date 2024-02-01", "error"}, {"dayTimeDuration P1D", "-", "dayTimeDuration PT1H", "dayTimeDuration PT23H"},
	} {
		if got := show(operators[c[1]](value(c[0]), value(c[2]))); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestCasts(t *testing.T) {
	for _, c := range [][3]string{
		{"string  12\n", "integer", "integer 12"}, {"string 1.5", "integer", "error"}, {"decimal -1.9", "integer", "integer -1"},
		{"double 1e20", "integer", "integer 100000000000000000000"}, {"double NaN", "integer", "error"}, {"double INF", "decimal", "error"},
		{"float 0.1", "decimal", "decimal 0.1"}, {"double NaN", "boolean", "boolean false"}, {"boolean true", "double", "double 1.0E0"},
		{"decimal 1.0", "string", "string 1"}, {"double 1e6", "string", "string 1.0E6"}, {"float 1.25", "string", "string 1.25"},
		{"integer 300", "byte", "error"}, {"dateTime 2020-05-06T23:00:00-05:00", "date", "date 2020-05-06-05:00"},
		{"date 2020-05-06", "dateTime", "dateTime 2020-05-06T00:00:00"}, {"date 2020-05-06", "time", "error"},
		{"date 2020-05-06", "gYear", "gYear 2020"}, {"duration P1Y2D", "dayTimeDuration", "dayTimeDuration P2D"}, {"integer 1", "date", "error"},
	} {
		caster, _ := NewCaster(rdf.IRI(Namespace + c[1]))
		if got := show(caster.Cast(value(c[0]))); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func randomDecimal(r *rand.Rand) string {
	digits := strconv.FormatUint(r.Uint64()>>r.IntN(64), 10)
	switch r.IntN(6) {
	case 0:
		digits = strconv.FormatUint(math.MaxInt64+uint64(r.IntN(3))-1, 10)
	case 1:
		digits += strings.Repeat("0", r.IntN(12))
	}
	if scale := r.IntN(44) - 22; scale > 0 {
		digits = strings.Repeat("0", scale) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	return []string{"", "-"}[r.IntN(2)] + digits
}

func TestExactNumbersAgreeWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	rational := func(s string) *big.Rat { x, _ := new(big.Rat).SetString(s); return x }
	floor := func(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
	for range 10_000 {
		left, right := randomDecimal(r), randomDecimal(r)
		a, b, x, y := value("decimal "+left), value("decimal "+right), rational(left), rational(right)
		check := func(operation string, got Value, want, tolerance *big.Rat) {
			difference := rational(got.Term().Value())
			if difference == nil || difference.Abs(difference.Sub(difference, want)).Cmp(tolerance) > 0 {
				t.Fatalf("%s %s %s = %s, want %s", left, operation, right, show(got), want.FloatString(40))
			}
		}
		exact := new(big.Rat)
		check("+", Add(a, b), new(big.Rat).Add(x, y), exact)
		check("-", Subtract(a, b), new(big.Rat).Sub(x, y), exact)
		check("*", Multiply(a, b), new(big.Rat).Mul(x, y), exact)
		check("floor", Floor(a), floor(x), exact)
		check("round", Round(a), floor(new(big.Rat).Add(x, big.NewRat(1, 2))), exact)
		if y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			check("/", Divide(a, b), quotient, rational("0.5e-18"))
			check("/", Divide(a, b), quotient, new(big.Rat).Mul(new(big.Rat).Abs(quotient), rational("0.5e-17")))
		}
		double, _ := x.Float64()
		single, _ := x.Float32()
		if int(Compare(a, b)) != x.Cmp(y) || a.Float64() != double || a.promote(Float) != float64(single) {
			t.Fatalf("%s against %s: order %d, as double %v, as float %v", left, right, Compare(a, b), a.Float64(), a.promote(Float))
		}
	}
}

func TestOrdinaryValuesDoNotAllocate(t *testing.T) {
	terms := []rdf.Term{literal("int 42"), literal("decimal 4.50"), literal("double 1.5e3"), literal("dateTime 2020-01-01T00:00:00.5Z")}
	buf := make([]byte, 0, 128)
	allocations := testing.AllocsPerRun(10, func() {
		for _, term := range terms {
			v := Parse(term)
			Compare(Add(v, v), v)
			buf = v.AppendKey(buf[:0])
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
