package expr

import (
	"math"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A libraryEntry is a function that every query can call by IRI.
type libraryEntry struct {
	least, most int
	builtin
}

func libraryEntryOf(iri rdf.Term) (entry libraryEntry, found bool) {
	if name, ok := strings.CutPrefix(iri.Value(), algebra.MathNamespace); ok {
		entry, found = mathFunctions[name]
	}
	return entry, found
}

// mathFunctions are those of XPath Functions and Operators 3.1, 4.8.
var mathFunctions = map[string]libraryEntry{
	"pi":    doubleConstant(math.Pi),
	"exp":   ofDouble(math.Exp),
	"exp10": ofDouble(func(x float64) float64 { return math.Pow(10, x) }),
	"log":   ofDouble(math.Log),
	"log10": ofDouble(log10),
	"pow":   ofDoubles(math.Pow),
	"sqrt":  ofDouble(math.Sqrt),
	"sin":   ofDouble(math.Sin),
	"cos":   ofDouble(math.Cos),
	"tan":   ofDouble(math.Tan),
	"asin":  ofDouble(math.Asin),
	"acos":  ofDouble(math.Acos),
	"atan":  ofDouble(math.Atan),
	"atan2": ofDoubles(math.Atan2),
}

// log10 is exact for a power of ten, where math.Log10 gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	logarithm := math.Log10(x)
	if whole := math.Round(logarithm); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func doubleConstant(x float64) libraryEntry {
	return libraryEntry{0, 0, builtin{func(c *call) *value { return c.out.setTyped(xsd.NewDouble(x)) }, readsValue}}
}

func ofDouble(f func(float64) float64) libraryEntry {
	return libraryEntry{1, 1, builtin{numeric(func(v xsd.Value) xsd.Value { return xsd.NewDouble(f(v.Float64())) }), readsValue}}
}

func ofDoubles(f func(x, y float64) float64) libraryEntry {
	return libraryEntry{2, 2, builtin{cost: readsValue, apply: func(c *call) *value {
		x, y := c.in[0].asTyped(), c.in[1].asTyped()
		if !x.Kind().IsNumeric() || !y.Kind().IsNumeric() {
			return nil
		}
		return c.out.setTyped(xsd.NewDouble(f(x.Float64(), y.Float64())))
	}}}
}
