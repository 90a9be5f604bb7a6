package algebra

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// functionPrefixes has the usual prefix of each namespace whose functions a query can call by IRI.
var functionPrefixes = map[string]string{
	"http://www.w3.org/2005/xpath-functions#":        "fn:",
	"http://www.w3.org/2005/xpath-functions/math#":   "math:",
	"http://jena.apache.org/ARQ/function#":           "afn:",
	"http://jena.hpl.hp.com/ARQ/function#":           "afn:",
	"http://jena.apache.org/ARQ/function/aggregate#": "agg:",
	"http://rdf4j.org/aggregate#":                    "rdf4j:",
}

// LibraryName returns the usual name of a function of XPath, Jena or RDF4J, such as "fn:abs". It is empty
// for an IRI of any other namespace.
func LibraryName(iri rdf.Term) string {
	end := strings.LastIndexByte(iri.Value(), '#') + 1
	if prefix, known := functionPrefixes[iri.Value()[:end]]; known {
		return prefix + iri.Value()[end:]
	}
	return ""
}

// synonyms are the library's names for SPARQL's own functions and operators.
var synonyms = map[string]Func{
	"fn:not": FuncNot, "fn:string": FuncStr, "fn:string-length": FuncStrLen, "fn:substring": FuncSubstr,
	"fn:upper-case": FuncUCase, "fn:lower-case": FuncLCase, "fn:starts-with": FuncStrStarts, "fn:ends-with": FuncStrEnds,
	"fn:contains": FuncContains, "fn:substring-before": FuncStrBefore, "fn:substring-after": FuncStrAfter,
	"fn:encode-for-uri": FuncEncodeForURI, "fn:matches": FuncRegex, "fn:replace": FuncReplace,

	"fn:abs": FuncAbs, "fn:ceiling": FuncCeil, "fn:floor": FuncFloor, "fn:round": FuncRound,
	"fn:numeric-add": FuncAdd, "fn:numeric-subtract": FuncSubtract, "fn:numeric-multiply": FuncMultiply, "fn:numeric-divide": FuncDivide,
	"fn:numeric-unary-plus": FuncUnaryPlus, "fn:numeric-unary-minus": FuncUnaryMinus,
	"fn:numeric-equal": FuncEqual, "fn:numeric-less-than": FuncLess, "fn:numeric-greater-than": FuncGreater,

	"fn:current-dateTime":   FuncNow,
	"fn:year-from-dateTime": FuncYear, "fn:month-from-dateTime": FuncMonth, "fn:day-from-dateTime": FuncDay,
	"fn:years-from-dateTime": FuncYear, "fn:months-from-dateTime": FuncMonth, "fn:days-from-dateTime": FuncDay,
	"fn:year-from-date": FuncYear, "fn:month-from-date": FuncMonth, "fn:day-from-date": FuncDay,
	"fn:years-from-date": FuncYear, "fn:months-from-date": FuncMonth, "fn:days-from-date": FuncDay,
	"fn:hours-from-dateTime": FuncHours, "fn:minutes-from-dateTime": FuncMinutes, "fn:seconds-from-dateTime": FuncSeconds,
	"fn:hours-from-time": FuncHours, "fn:minutes-from-time": FuncMinutes, "fn:seconds-from-time": FuncSeconds,
	"fn:timezone-from-dateTime": FuncTimezone, "fn:timezone-from-date": FuncTimezone, "fn:timezone-from-time": FuncTimezone,

	"afn:now": FuncNow, "afn:nowtz": FuncNow, "afn:uuid": FuncUUID, "afn:struuid": FuncStrUUID, "afn:strlen": FuncStrLen,
	"afn:triple": FuncTriple, "afn:subject": FuncSubject, "afn:predicate": FuncPredicate, "afn:object": FuncObject, "afn:isTriple": FuncIsTriple,
}

// FuncNamed returns the function of SPARQL's own for which an IRI is another name, or FuncCustom.
func FuncNamed(iri rdf.Term) Func { return synonyms[LibraryName(iri)] }

var aggregateSynonyms = map[string]AggregateFunc{
	"agg:stdev": StdevSample, "agg:stdev_samp": StdevSample, "agg:stdev_pop": StdevPopulation,
	"agg:variance": VarianceSample, "agg:var_samp": VarianceSample, "agg:var_pop": VariancePopulation,
	"afn:stdev": StdevSample, "afn:stdev_samp": StdevSample, "afn:stdev_pop": StdevPopulation,
	"afn:variance": VarianceSample, "afn:var_samp": VarianceSample, "afn:var_pop": VariancePopulation,
	"rdf4j:stdev": StdevSample, "rdf4j:stdev_population": StdevPopulation,
	"rdf4j:variance": VarianceSample, "rdf4j:variance_population": VariancePopulation,
}

// AggregateNamed returns the set function that an IRI names.
func AggregateNamed(iri rdf.Term) (f AggregateFunc, ok bool) {
	f, ok = aggregateSynonyms[LibraryName(iri)]
	return f, ok
}

// DescribeArity puts a number of arguments into words, such as "2 or 3 arguments".
func DescribeArity(least, most int) string {
	switch {
	case most == many:
		return fmt.Sprintf("%d or more arguments", least)
	case most == least+1:
		return fmt.Sprintf("%d or %d arguments", least, most)
	case most != least:
		return fmt.Sprintf("%d to %d arguments", least, most)
	case least == 1:
		return "1 argument"
	default:
		return fmt.Sprintf("%d arguments", least)
	}
}
