package conformance

const (
	computedNumber = "an operator, cast or set function gives a value, and any lexical form of it is right " +
		"(SPARQL 1.2, 17.3, 17.5 and the set functions). Ontic writes the canonical one, as other tests of the suite expect"
	respelledMinimum = "MIN gives one of its input terms, and the data has 2E-1, not 2.0E-1"
	respelledData    = "a pattern binds the graph's own term, and the data has 1.0E6, not 1.0e6 (RDF 1.2 Concepts, literal term equality)"
)

// otherSpellings lists the tests whose expected results spell some number differently. Each must fail
// on exact terms, and pass when numbers of the same datatype are compared by value.
var otherSpellings = map[string]string{
	"sparql10/expr-ops/add-numbers-cast":      computedNumber,
	"sparql10/expr-ops/subtract-numbers-cast": computedNumber,
	"sparql10/expr-ops/multiply-numbers-cast": computedNumber,
	"sparql10/expr-ops/divide-numbers-cast":   computedNumber,
	"sparql10/expr-ops/unplus-2":              computedNumber,
	"sparql10/expr-ops/unminus-2":             computedNumber,
	"sparql11/aggregates/agg-avg-distinct":    computedNumber,
	"sparql11/aggregates/agg-sum-distinct":    computedNumber,
	"sparql11/cast/cast-decimal":              computedNumber,
	"sparql11/cast/cast-double":               computedNumber,
	"sparql11/cast/cast-float":                computedNumber,
	"sparql11/aggregates/agg-min-02":          respelledMinimum,
	"sparql11/csv-tsv-res/tsv03":              respelledData,
}
