package expr

import (
	"crypto/sha1"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/onticdb/ontic/rdf/xsd"
)

// A libraryEntry is a function that every query can call by IRI.
type libraryEntry struct {
	least, most int
	builtin
}

// library holds XPath's and Jena's functions by their [algebra.LibraryName]. Those that are only another name for
// one of SPARQL's own never get here: the parser replaces them.
var library = map[string]libraryEntry{
	"math:pi":    always(xsd.NewDouble(math.Pi)),
	"math:exp":   ofDouble(math.Exp),
	"math:exp10": ofDouble(func(x float64) float64 { return math.Pow(10, x) }),
	"math:log":   ofDouble(math.Log),
	"math:log10": ofDouble(log10),
	"math:pow":   ofDoubles(math.Pow),
	"math:sqrt":  ofDouble(math.Sqrt),
	"math:sin":   ofDouble(math.Sin),
	"math:cos":   ofDouble(math.Cos),
	"math:tan":   ofDouble(math.Tan),
	"math:asin":  ofDouble(math.Asin),
	"math:acos":  ofDouble(math.Acos),
	"math:atan":  ofDouble(math.Atan),
	"math:atan2": ofDoubles(math.Atan2),

	"fn:true":                   always(xsd.NewBoolean(true)),
	"fn:false":                  always(xsd.NewBoolean(false)),
	"fn:boolean":                {1, 1, builtin{effectiveBoolean, readsValue}},
	"fn:error":                  {0, 3, builtin{func(*call) *value { return nil }, readsID}},
	"fn:number":                 {1, 1, builtin{number, readsValue}},
	"fn:round":                  {1, 2, builtin{roundTo(false), readsValue}},
	"fn:round-half-to-even":     {1, 2, builtin{roundTo(true), readsValue}},
	"fn:numeric-integer-divide": ofValues(xsd.IntegerDivide),
	"fn:numeric-mod":            ofValues(xsd.Modulo),
	"fn:format-number":          {2, 2, builtin{formatNumber, readsText}},

	"fn:concat":            {0, AnyNumber, builtin{joinLexical(false), readsText}},
	"fn:compare":           ofStrings(2, 2, func(out *value, s []string) *value { return out.setInteger(int64(strings.Compare(s[0], s[1]))) }),
	"fn:codepoint-equal":   ofStrings(2, 2, func(out *value, s []string) *value { return out.setBool(s[0] == s[1]) }),
	"fn:normalize-space":   ofStrings(1, 1, normalizeSpace),
	"fn:normalize-unicode": ofStrings(1, 2, normalizeUnicode),
	"fn:translate":         ofStrings(3, 3, translate),
	"fn:iri-to-uri":        ofStrings(1, 1, percentEncode(" <>\"{}|\\^`")),
	"fn:escape-html-uri":   ofStrings(1, 1, percentEncode("")),

	"fn:dateTime":                    ofValues(xsd.CombineDateTime),
	"fn:implicit-timezone":           always(xsd.NewDayTimeDuration(0)),
	"fn:adjust-dateTime-to-timezone": {1, 2, builtin{adjust, readsValue}},
	"fn:adjust-date-to-timezone":     {1, 2, builtin{adjust, readsValue}},
	"fn:adjust-time-to-timezone":     {1, 2, builtin{adjust, readsValue}},
	"fn:years-from-duration":         durationPart(0),
	"fn:months-from-duration":        durationPart(1),
	"fn:days-from-duration":          durationPart(2),
	"fn:hours-from-duration":         durationPart(3),
	"fn:minutes-from-duration":       durationPart(4),
	"fn:seconds-from-duration":       durationPart(5),

	"afn:pi":                 always(xsd.NewDouble(math.Pi)),
	"afn:e":                  always(xsd.NewDouble(math.E)),
	"afn:sqrt":               ofDouble(math.Sqrt),
	"afn:min":                {2, 2, builtin{pickNumber(xsd.Greater), readsValue}},
	"afn:max":                {2, 2, builtin{pickNumber(xsd.Less), readsValue}},
	"afn:localname":          {1, 1, builtin{splitIRI(true), readsText}},
	"afn:namespace":          {1, 1, builtin{splitIRI(false), readsText}},
	"afn:bnode":              {1, 1, builtin{blankLabelOf, readsText}},
	"afn:sha1sum":            {1, 1, builtin{ofLexical(digest(sha1.New)), readsText}},
	"afn:substr":             {2, 3, builtin{zeroBasedSubstring, readsText}},
	"afn:substring":          {2, 3, builtin{zeroBasedSubstring, readsText}},
	"afn:strjoin":            {1, AnyNumber, builtin{joinLexical(true), readsText}},
	"afn:sprintf":            {1, AnyNumber, builtin{sprintf, readsText}},
	"afn:langeq":             {2, 2, builtin{hasLanguage, readsText}},
	"afn:date":               {1, 1, builtin{startOfDay, readsText}},
	"afn:timezone":           always(xsd.NewDayTimeDuration(0)),
	"afn:system-timezone":    always(xsd.NewDayTimeDuration(0)),
	"afn:adjust-to-timezone": {1, 2, builtin{adjust, readsValue}},
}

var normalizationForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}
