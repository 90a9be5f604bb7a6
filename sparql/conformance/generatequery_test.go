package conformance

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// grammar gives the choices for each {name}. Repeats make a choice likelier. Few variables, used
// everywhere, give the scoping and joining that optimisers get wrong. Nothing here multiplies by a
// negative number or zero, so no double is -0.
var grammar = map[string][]string{
	"query": {
		"{select}", "{select}", "{select}", "{select}", "{select}", "{select}", "{select}", "{select}", "{select}",
		"{summary}", "{summary}", "SELECT * {from} { {triples} { {plainSummary} } }",
		"{analytic}", "{analytic}", "{analytic}", "{columnar}", "{columnar}", "SELECT * { {compared} }", "SELECT * { ?a {repeated} ?a {joined} }",
		"ASK {from} {group}",
		"CONSTRUCT { {node} :out {var} . {var} :in {node} } {from} {group}",
		"DELETE { {plainTriple} } INSERT { {node} :out {var} GRAPH {graph} { {plainTriple} } } WHERE {group}",
	},
	"select": {
		"SELECT * {from} {group}", "SELECT * {from} {group}", "SELECT {distinct} {projection} {from} {group} {order} {slice}",
		"SELECT {distinct} {projection} {from} {group} {order} {slice} {trailing}", "{aggregation}",
	},
	"subselect": {
		"SELECT {distinct} * {group}", "SELECT {distinct} {projection} {group}", "{aggregation}",
		"SELECT {distinct} ?a {value} {group} ORDER BY {orderKey} ?a ?x ?y {slice}",
	},
	"aggregation": {
		"SELECT ({aggregate} AS {result}) {group}",
		"SELECT (COUNT({distinct} {counted}) AS {result}) { {triple} }",
		"SELECT ?a (COUNT({distinct} {counted}) AS ?k) { {triple} } GROUP BY ?a",
		"SELECT ?a ({aggregate} AS {result}) {group} GROUP BY ?a {having}",
		"SELECT {distinct} ?x ({aggregate} AS ?k) ({aggregate} AS ?m) {group} GROUP BY ?x {var} ORDER BY DESC(?k) ?x {slice}",
		"SELECT ?m ({aggregate} AS ?k) {group} GROUP BY ({expr} AS ?m) {having}",
		"SELECT ?b {group} GROUP BY ?b {having} {trailing}",
	},
	// Summaries of one pattern are what an index can answer without reading the matches.
	"summary": {
		"SELECT ?x (COUNT({counted}) AS ?k) {from} { {census} } GROUP BY ?x {having} {order}", "SELECT DISTINCT ?x {from} { {census} } {order} {slice}",
		"SELECT (COUNT({distinct} {counted}) AS ?k) {from} { {census} }", "SELECT (COUNT(DISTINCT ?x) AS ?k) {from} { {census} }",
	},
	// These count below joins, stream their groups, and keep the best few.
	"analytic": {
		"SELECT ({aggregate} AS ?k) (COUNT(*) AS ?m) { {scan} {joined} {joined} }", "SELECT (COUNT(*) AS ?k) { {plainTriple} . {plainTriple} {joined} {joined} }",
		"SELECT ?a ({aggregate} AS ?k) (COUNT(*) AS ?m) { ?a {link} ?b {joined} } GROUP BY ?a",
		"SELECT ?a ?x ({aggregate} AS ?k) { {scan} {joined} } GROUP BY ?a ?x", "SELECT DISTINCT {var} {node} { {scan} {joined} }",
		"SELECT ?x ({aggregate} AS ?k) { ?a {property} ?x {joined} } GROUP BY ?x", "SELECT DISTINCT {var} { ?a {property} ?x {joined} }",
		"SELECT (SUM({expr}) AS ?k) (MAX(?x) AS ?m) { { ?a :w ?x } UNION { ?a :v ?x } {joined} }",
		"SELECT (COUNT(*) AS ?k) { {scan} FILTER({kind}({var})) }", "SELECT (COUNT(*) AS ?k) { ?a {link} ?b FILTER(?a {compare} ?b) }",
		"SELECT ?x { ?a {property} ?x } ORDER BY DESC(?x) LIMIT 4", "SELECT ?x { ?a :w ?x FILTER(LANG(?x) = '' && isLITERAL(?x)) } ORDER BY ?x LIMIT 3",
	},
	"columnar": {
		"SELECT * { ?a {property} ?x FILTER({column}) }", "SELECT * { ?a :w ?x FILTER({column}) }", "SELECT * { ?a :w ?x BIND({column} AS ?k) }",
		"SELECT ?a (SUM(IF({column}, 1, 0)) AS ?k) (MIN(?x) AS ?m) { ?a {property} ?x } GROUP BY ?a",
	},
	"joined": {
		"", ". ?a {link} ?c", ". ?a {property} ?y", ". ?b {link} ?c", ". ?c {link} ?a", ". ?a {link} ?b", "OPTIONAL { ?a {link} ?c }",
		"OPTIONAL { ?a {link} ?c . ?c {property} ?y }", "MINUS { ?a :r ?c }", "FILTER EXISTS { ?a :r {iri} }", "FILTER EXISTS { {iri} {link} ?a }", "{filter}",
	},
	// A join that is written as a comparison.
	"compared": {
		"?a :r {iri} ; {property} ?x . ?b {property} ?y FILTER({ofX} {compare} {ofY})", "?a :r {iri} ; {property} ?x . ?b {property} ?y FILTER({ofY} = {ofX})",
		"?a :r :n0 ; :i ?x . ?b :i ?y FILTER(?y >= ?x && ?y < ?x + 3)", "?a :r :n1 ; {property} ?x OPTIONAL { ?b {property} ?y ; {link} ?c FILTER({ofX} = {ofY}) }",
		"?a :r :n2 ; {property} ?x FILTER NOT EXISTS { ?b {property} ?y FILTER({ofX} {compare} {ofY} && ?a != ?b) }",
		"?a :r :n0 ; {property} ?x BIND({ofX} AS ?k) ?b {property} ?y FILTER(?k = ?y)",
	},
	"ofX":          {"?x", "?x", "STR(?x)", "?x + 1"},
	"ofY":          {"?y", "?y", "STR(?y)", "?y * 2"},
	"repeated":     {"{link}+", "({link}|^{link})+", "(!:p)+", "({link}/{link})+"},
	"many":         {"{constant}, {constant}, {constant}, {number}, {number}, {number}", "{number}, {number}, {number}, {number}, {number}, {number}"},
	"plainSummary": {"SELECT ?x (COUNT(*) AS ?k) { {census} } GROUP BY ?x", "SELECT DISTINCT ?x { {census} }"},
	"census":       {"{scan}", "{scan}", "{scan}", "GRAPH {graph} { {scan} }", "{scan} {filter}"},
	"scan":         {"?a ?x ?b", "?a a ?x", "?a {property} ?x", "?a :r ?x", "?a ?x {iri}", "?a ?x ?a", "?a ?p ?x", "?x ?p ?b", "[] ?x []"},
	"aggregate": {
		"COUNT({distinct} *)", "COUNT({distinct} {var})", "COUNT({expr})", "SUM({distinct} {value})", "SUM({expr})",
		"AVG({distinct} {value})", "MIN({var})", "MAX({var})", "MAX({expr})", "SAMPLE({var})", "SUM(IF({test}, 1, 0))",
		"SUM(STRLEN({value}))", "STRLEN(GROUP_CONCAT({distinct} {var}; SEPARATOR='--'))",
	},
	"counted":    {"*", "{var}"},
	"having":     {"", "", "HAVING(COUNT(*) > 1)", "HAVING({aggregate} {compare} {number})", "HAVING(BOUND({var}))"},
	"distinct":   {"", "", "DISTINCT"},
	"projection": {"{node}", "{var} {var}", "?a ?b ?x", "?a {var} ({expr} AS {result})"},
	"order":      {"", "ORDER BY {orderKey}", "ORDER BY {orderKey} {orderKey}"},
	"orderKey":   {"{var}", "{value}", "DESC({var})", "ASC({expr})"},
	"slice":      {"", "", "LIMIT 1", "LIMIT 4", "OFFSET 2", "OFFSET 1 LIMIT 3", "LIMIT 0", "OFFSET 30 LIMIT 1100"},
	"trailing":   {"", "{values}"},
	"from": {
		"", "", "", "", "", "", "", "", "", "", "FROM :g0", "FROM :g0 FROM :g1 FROM NAMED :g1", "FROM NAMED :g0",
	},

	"group": {
		"{ {triples} }", "{ {triples} {element} }", "{ {triples} {element} }", "{ {plainTriple} . {element} }", "{ {triples} {element} {element} }",
		"{ {triples} {element} {triple} }", "{ {element} {element} }", "{ {element} }", "{ {triples} {filter} }",
	},
	"element": {
		"OPTIONAL {group}", "OPTIONAL {group}", "OPTIONAL { {triple} }", "OPTIONAL { {triple} {filter} }",
		"{group} UNION {group}", "{ {triple} } UNION { {triple} } UNION {group}", "MINUS {group}", "{group}", "LATERAL {group}",
		"GRAPH {graph} {group}", "GRAPH {graph} { {triple} }", "{ {subselect} }", "{ {subselect} }",
		"{filter}", "{filter}", "{filter}", "FILTER {exists}", "BIND({expr} AS {result})", "BIND({term} AS {var})",
		"SERVICE {endpoint} {group}", "{ VALUES ?e { :remote :local } SERVICE ?e {group} }", "{values}", "{node} {path} {node} .", "{subject} {path} {object} .",
	},
	"endpoint": {":remote", ":local"},
	"values": {
		"VALUES {node} { {iri} {iri} {iri} }", "VALUES {value} { {constant} {constant} UNDEF }",
		"VALUES (?a ?x) { ({iri} UNDEF) (UNDEF {constant}) ({iri} {number}) }", "VALUES {var} { {iri} }", "VALUES {var} {}",
	},
	"triples": {
		"{triple}", "{triple}", "{triple} {triple}", "?a {link} ?b . ?a {property} ?x .", "?a {link} ?b . ?b {property} {value} .",
		"?a {property} ?x ; {property} ?y ; {link} {node} .", "?a {link} ?b . ?b {link} ?c . ?c {link} {node} .",
	},
	"triple": {
		"{plainTriple} .", "{plainTriple} .", "{plainTriple} .", "{plainTriple} .", "{plainTriple} .", "{plainTriple} .",
		"{subject} {link} {object} .", "{subject} {property} {term} .", "{subject} {predicate} {object} .",
		"{node} a {iri} .", "{node} {link} [ {property} {value} ] .", "{node} :w <<( {subject} {predicate} {var} )>> .",
	},
	"plainTriple": {"{node} {link} {node}", "{node} {property} {value}", "?a {link} ?b", "?b {link} ?c", "?a {property} ?x", "?b {property} ?y"},
	"subject":     {"{node}", "{node}", "{iri}", "[]", "{var}"},
	"object":      {"{node}", "{node}", "{iri}", "{iri}", "[]", "{var}"},
	"predicate":   {"?p", "?p", "{var}"},
	"link":        {":p", ":p", ":q", ":q", ":r"},
	"property":    {":i", ":v", ":w"},
	"graph":       {"?g", "?g", "?g", ":g0", ":g1", ":g2", "{var}"},
	"path": {
		"{link}*", "{link}+", "{link}?", "^{link}", "{step}/{step}", "{step}|{step}", "({path})*", "({path})+", "({path})?",
		"^({path})", "!({link}|:w)", "!({link}|^{link})",
	},
	"step": {"{link}", "{link}", "^{link}", "{property}", ":absent", "({path})"},

	"filter": {"FILTER({test})"},
	"exists": {"EXISTS {group}", "NOT EXISTS {group}", "EXISTS { {triple} {filter} }", "NOT EXISTS { {triple} }"},
	"test": {
		"{value} {compare} {number}", "{value} {compare} {constant}", "{constant} {compare} {value}", "{var} {compare} {var}",
		"{node} = {iri}", "{iri} = {var}", "{node} != {iri}", "{value} = {constant}", "{node} = {node}", "{node} != {node}",
		"?x = ?y", "sameTerm({var}, {term})", "{node} IN ({iri}, {iri})", "{value} IN ({constant}, {term})",
		"{var} NOT IN ({term}, {iri})", "{var} NOT IN ()", "{node} = {iri} || {node} = {iri}",
		"?x > {number} && ?x <= {number}", "BOUND({var})", "!BOUND({var})", "!BOUND({var}) || {test}",
		"({test}) && ({test})", "({test}) || ({test})", "!({test})", "{exists}", "{kind}({var})", "{expr}", "true", "false",
		"{expr} {compare} {expr}", "{match}({value}, 'a')", "{match}(STR({var}), '1')", "REGEX({value}, '^a.?$')",
		"{value} IN ({many}, {many}, {many})", "{value} NOT IN ({many}, {many}, {many})", "{value} {compare} 'b'",
		"LANG({value}) = 'en'", "STR({var}) = '1'", "DATATYPE({value}) = xsd:integer", "{column}",
	},
	// These are worked out a column at a time, if there are enough rows.
	"column": {
		"{rounding}(?x) {compare} {number}", "?x * 1.5e0 {compare} ?x + {number}", "DAY(?x) = 1", "YEAR(?x) > MONTH(?x)",
		"{match}(?x, 'ab')", "{match}(?x, 'b')", "{match}(STR(?x), 'a')", "REGEX(?x, '^[ab]a')", "?x {compare} 'ab'", "LANG(?x) = 'fr'",
		"STRLEN(?x) = 2", "UCASE(?x) = 'AB'", "CONCAT(?x, 'b') {compare} 'ab'", "LANG(CONCAT(?x, ?x)) = 'en'",
	},
	"expr": {
		"{var}", "{value}", "{constant}", "({value} + {number})", "({expr} - {value})", "({value} * 2)", "({value} / 4)",
		"COALESCE({var}, {term})", "IF({test}, {term}, {term})", "({test})", "STR({var})", "STRLEN(STR({var}))",
		"OBJECT({value})", "TRIPLE({node}, :v, {term})",
	},
	"compare":  {"=", "!=", "<", "<=", ">", ">="},
	"kind":     {"isIRI", "isBLANK", "isLITERAL", "isNUMERIC", "isTRIPLE"},
	"rounding": {"ABS", "CEIL", "FLOOR", "ROUND"},
	"match":    {"CONTAINS", "STRSTARTS", "STRENDS"},

	"term":   {"{var}", "{var}", "{iri}", "{constant}"},
	"var":    {"{node}", "{node}", "{node}", "{value}", "{value}", "{value}", "?k", "?g"},
	"node":   {"?a", "?a", "?b", "?b", "?c"},
	"value":  {"?x", "?x", "?y"},
	"result": {"?k", "?k", "?m", "?y"},
	"iri":    {":n0", ":n0", ":n1", ":n1", ":n2", ":n3", ":n4", ":absent"},
}

// shallow replaces the recursive rules once a query is deep or long enough.
var shallow = map[string]string{
	"group": "{ {triple} }", "element": "{filter}", "test": "{value} {compare} {number}", "expr": "{var}", "path": "{link}*",
}

// request returns the text of a query or an update, which may break a rule of scope.
func (g generator) request() string {
	var text strings.Builder
	g.expand(&text, "{query}", 2+g.IntN(6))
	return text.String()
}

func (g generator) expand(text *strings.Builder, template string, depth int) {
	for {
		before, after, found := strings.Cut(template, "{")
		text.WriteString(before)
		if !found {
			return
		}
		name, rest, _ := strings.Cut(after, "}")
		if name == "" || name[0] == ' ' {
			text.WriteString("{")
			template = after
			continue
		}
		g.symbol(text, name, depth)
		template = rest
	}
}

func (g generator) symbol(text *strings.Builder, name string, depth int) {
	simple, recursive := shallow[name]
	switch {
	case name == "number":
		text.WriteString(constantText(pick(g, numbers...)))
	case name == "constant":
		text.WriteString(constantText(g.value()))
	case grammar[name] == nil:
		panic(fmt.Sprintf("no rule for {%s}", name))
	case recursive && (depth <= 0 || text.Len() > 400):
		g.expand(text, simple, 0)
	case recursive:
		g.expand(text, pick(g, grammar[name]...), depth-1)
	default:
		g.expand(text, pick(g, grammar[name]...), depth)
	}
}

func constantText(t rdf.Term) string { return prefixes().Format(t) }
