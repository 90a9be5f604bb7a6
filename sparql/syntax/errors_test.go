package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql/syntax"
)

func parse(text string) (err error) {
	if strings.HasPrefix(text, "INSERT") || strings.HasPrefix(text, "DELETE") {
		_, err = syntax.ParseUpdate(text, options)
	} else {
		_, err = syntax.ParseQuery(text, options)
	}
	return err
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		``:                                     `line 1, column 1: expected SELECT, CONSTRUCT, DESCRIBE or ASK, found the end of the input`,
		"ASK {\r\n  ?é :p ?o\r\n  ?é :q ?o }":  `line 3, column 3: expected '.' between triples, found "?é"`,
		`ASK { ?é ex:p ?o }`:                   `line 1, column 10: the prefix ex: is not declared: "ex:p"`,
		`ASK { ?s <p> ?o }`:                    `line 1, column 10: a relative IRI needs a BASE: "<p>"`,
		`ASK { FILTER(STRLEN(1, 2)) }`:         `line 1, column 14: this function takes 1 argument, not 2: "STRLEN"`,
		`ASK { ?s :p ?o BIND(1 AS ?o) }`:       `line 1, column 26: AS cannot assign a variable that is already in scope: "?o"`,
		`SELECT ?a (1 AS ?a) {}`:               `line 1, column 17: AS cannot assign a variable that is already in scope: "?a"`,
		`SELECT (1 AS ?a) {} VALUES ?a { 2 }`:  `line 1, column 14: AS cannot assign a variable that is already in scope: "?a"`,
		`SELECT (?o + 1 AS ?n) {} GROUP BY ?s`: `line 1, column 19: ?o must be in GROUP BY or inside an aggregate: "?n"`,
		`SELECT * {} HAVING(COUNT(*))`:         `line 1, column 8: SELECT * cannot be used with GROUP BY or aggregates: "*"`,
		`ASK { FILTER(SUM(1)) }`:               `line 1, column 14: an aggregate can only stand in SELECT, HAVING or ORDER BY, and not inside another: "SUM"`,
		`ASK { VALUES (?a ?b) { (1) } }`:       `line 1, column 24: this row has 1 values for 2 variables: "("`,
		`ASK { _:x :p 1 {} _:x :p 2 }`:         `line 1, column 19: a blank node label cannot be used in two basic graph patterns: "_:x"`,
		`ASK {} LIMIT -1`:                      `line 1, column 14: expected a whole number without a sign, found "-1"`,
		`INSERT DATA { :s :p ?o }`:             `line 1, column 21: INSERT DATA and DELETE DATA cannot have variables: "?o"`,
		`INSERT DATA { "s" :p :o }`:            `line 1, column 15: a subject must be an IRI or a blank node: "\"s\""`,
		`INSERT DATA { :s :p <<( 1 :p 2 )>> }`: `line 1, column 25: a subject must be an IRI or a blank node: "1"`,
		`DELETE WHERE { ?s :p (1) }`:           `line 1, column 22: DELETE cannot have blank nodes, nor syntax that stands for one: "("`,
	} {
		if err := parse(text); !fault.Is(err, fault.SyntaxError) || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

// numbered repeats a format, with the count so far as its argument.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const many = 100_000
	repeat := func(s string) string { return strings.Repeat(s, many) }
	chain := strings.Repeat("+1", syntax.MaxChain-1)
	for name, text := range map[string]string{
		"groups":           "ASK " + repeat("{"),
		"subqueries":       "ASK " + repeat("{ SELECT ?a "),
		"select clauses":   "ASK " + repeat("{ SELECT (EXISTS "),
		"exists":           "ASK " + repeat("{ FILTER EXISTS "),
		"brackets":         "ASK { FILTER" + repeat("("),
		"negations":        "ASK { FILTER(" + repeat("!"),
		"calls":            "ASK { FILTER " + repeat("STR("),
		"paths":            "ASK { ?s " + repeat("("),
		"collections":      "ASK { ?s :p " + repeat("("),
		"property lists":   "ASK { ?s :p " + repeat("[ :p "),
		"annotations":      "ASK { ?s :p 1 " + repeat("{| :p 1 "),
		"reified triples":  "ASK { " + repeat("<< "),
		"triple terms":     "INSERT DATA { " + repeat(":s :p <<( "),
		"values":           "ASK { VALUES ?a { " + repeat("<<( :s :p "),
		"sums":             "ASK { FILTER(1" + repeat("+1"),
		"products":         "ASK { FILTER(1" + repeat("*1"),
		"chains of chains": "ASK { FILTER((1" + chain + ")" + chain + ") }",
		"optionals":        "ASK { " + repeat("OPTIONAL {} "),
		"minuses":          "ASK { " + repeat("MINUS {} "),
		"binds":            "ASK { " + numbered("BIND(1 AS ?v%d)", many),
		"assignments":      "SELECT " + numbered("(1 AS ?v%d)", 2*syntax.MaxChain) + "{}",
		"grouping keys":    "ASK {} GROUP BY " + repeat("(1)"),
		"variables":        "ASK { " + numbered("?v%d :p 1 .", many),
		"long prefixes":    "PREFIX : <urn:" + repeat("x") + "> ASK { " + repeat(": : : ."),
	} {
		if err := parse(text); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func TestLongFlatListsAreAccepted(t *testing.T) {
	const many = 20_000
	for name, text := range map[string]string{
		"or":           "ASK { FILTER(" + numbered("?a + 1 = %d || ", many) + "false) }",
		"in":           "ASK { FILTER(?a IN (" + numbered("%d + 1, ", many) + "0)) }",
		"filters":      "ASK { " + numbered("?a :p ?v%d FILTER(?a + 1) ", many) + "}",
		"unions":       "ASK { " + numbered("{ ?a :p %d OPTIONAL {} } UNION ", many) + "{} }",
		"joins":        "ASK { " + numbered("{ SELECT * { ?v%d :p 1 } } ", many) + "}",
		"alternatives": "ASK { ?a " + numbered(":p%d|", many) + ":p ?b }",
		"prefixes":     numbered("PREFIX p%d: <urn:x:> ", many) + "ASK { p19999: p0: 1 }",
		"operations":   numbered("DELETE WHERE { ?a :p %d } ; ", many),
	} {
		if err := parse(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Cutting a valid request anywhere leads the parser into most of its failures.
func TestEveryPrefixParsesOrFailsCleanly(t *testing.T) {
	for text := range translations {
		for end := range len(text) {
			if err := parse(text[:end]); err != nil && !fault.Is(err, fault.SyntaxError) {
				t.Errorf("%q: %v", text[:end], err)
			}
		}
	}
}
