package validation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
)

var seeds = flag.Uint64("seeds", 400, "number of random cases in each property test")

// A generator expands a grammar at random, over so few terms that triples often meet.
type generator struct{ *rand.Rand }

func forSeeds(t *testing.T, test func(t *testing.T, g generator)) {
	for seed := range *seeds {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, generator{rand.New(rand.NewPCG(seed, 0))}) }) {
			return
		}
	}
}

// The first production of each symbol is the one that ends a deep expansion.
var grammar = map[string][]string{
	"node":    {":a", ":b", ":c", ":d", ":e"},
	"class":   {":A", ":B", ":C"},
	"p":       {":p", ":q", ":r"},
	"literal": {"1", "2", "2.5", `"x"^^xsd:integer`, `"ab"`, `"a"@en`, `"abc"@en`, `"b"@de`, `"2020-01-01T00:00:00Z"^^xsd:dateTime`},
	"term":    {"<node>", "<node>", "<literal>"},
	"n":       {"0", "1", "2"},
	"triple": {
		"<node> <p> <term>", "<node> <p> <node>", "<node> <p> <node>", "<node> a <class>", "<node> a <class>",
		"<class> rdfs:subClassOf <class>", "<node> <p> <literal>",
	},
	"quad": {"<triple> .", "<triple> .", "<triple> .", ":g { <triple> }"},
	"schema": {
		"<p> rdfs:domain <class> .", "<p> rdfs:range <class> .", "<p> rdfs:subPropertyOf <p> .", "<class> rdfs:subClassOf <class> .",
		"<p> rdfs:subPropertyOf <builtin> .",
	},
	"builtin": {"rdf:type", "rdfs:subClassOf", "rdfs:subPropertyOf", "rdfs:domain"},
	"path": {
		"<p>", "<p>", "<p>", "rdf:type", "[ sh:inversePath <path> ]", "( <path> <path> )", "[ sh:alternativePath ( <path> <path> ) ]",
		"[ sh:zeroOrMorePath <path> ]", "[ sh:oneOrMorePath <path> ]", "[ sh:zeroOrOnePath <path> ]",
	},
	"target": {
		"sh:targetClass <class>", "sh:targetClass <class>", "sh:targetNode <term>", "sh:targetSubjectsOf <p>", "sh:targetObjectsOf <p>",
		`sh:target [ sh:select "SELECT ?this { <selecting> }" ]`,
	},
	"selecting": {
		"?this a <class>", "?this <p> ?x . ?x a <class>", "?this <p>* <node>", "?this <p>? ?x", "?this <p> ?x FILTER NOT EXISTS { ?x <p> ?y }",
		"<node> <p> ?x OPTIONAL { ?x <p> ?this }", "{ SELECT ?this { ?this <p> ?x } GROUP BY ?this HAVING (COUNT(*) > 1) }",
	},
	"shape":    {"[ <constraint> ]", "[ <constraint> ]", "<property>", "<property>", ":S1", ":S2", ":P"},
	"property": {"[ sh:path <path> ; <onPath> ]", "[ sh:path <path> ; <constraint> ]"},
	"constraint": {
		"sh:class <class>", "sh:class <class>", "sh:datatype xsd:integer", "sh:nodeKind sh:IRI", "sh:minExclusive 1", "sh:minInclusive 2",
		"sh:maxExclusive 2", "sh:maxInclusive 2", "sh:minLength 2", "sh:maxLength 2", `sh:pattern "[ab]$"`, `sh:languageIn ( "en" )`,
		"sh:equals <p>", "sh:disjoint <p>", "sh:hasValue <term>", "sh:in ( <term> <term> <term> )",
		"sh:closed true ; sh:ignoredProperties ( rdf:type <p> )", "sh:not <shape>", "sh:and ( <shape> <shape> )", "sh:or ( <shape> <shape> )",
		"sh:xone ( <shape> <shape> )", "sh:node <shape>", "sh:node <shape>", "sh:property <property>", "sh:property <property>",
		"sh:property <property>", "sh:property :P", "sh:property <qualified> , <qualified>", ":linkedBy <p>",
		`sh:sparql [ sh:select "SELECT $this ?value { <pattern> }" ]`, `sh:sparql [ sh:select "SELECT $this ?value { <pattern> }" ]`,
	},
	"onPath": {
		"sh:minCount <n>", "sh:maxCount <n>", "sh:uniqueLang true", "sh:lessThan <p>", "sh:lessThanOrEquals <p>",
		"sh:qualifiedValueShape <shape> ; sh:qualifiedMinCount 1", "sh:qualifiedValueShape <shape> ; sh:qualifiedMaxCount <n>",
		`sh:sparql [ sh:select "SELECT $this ?value { $this $PATH ?value . <link> }" ]`,
	},
	"qualified": {"[ sh:path <p> ; sh:qualifiedValueShape <shape> ; sh:qualifiedMinCount 1 ; sh:qualifiedValueShapesDisjoint true ]"},
	"var":       {"$this", "$this", "?value", "?value", "?x", "?y"},
	"link": {
		"$this <p> ?value .", "<var> <p> <var> .", "<var> <p> <var> .", "<var> a <class> .", "<var> a/rdfs:subClassOf* <class> .",
		"<var> <p>+ <var> .", "<var> (<p>|^<p>)? <var> .", "<var> ?any <var> .", "<var> !<p> <var> .", "<node> <p> <var> .",
	},
	"pattern": {
		"<link>", "<link> <link>", "<pattern> <link>", "<pattern> OPTIONAL { <pattern> }", "<pattern> FILTER NOT EXISTS { <pattern> }",
		"<pattern> FILTER EXISTS { <pattern> }", "{ <pattern> } UNION { <pattern> }", "<link> { <pattern> }", "<pattern> FILTER (!BOUND(?x))",
		"{ SELECT $this (COUNT(*) AS ?value) { $this <p> ?z } GROUP BY $this }", "GRAPH :g { <link> }",
	},
	"rule": {
		"[] <target> ; sh:rule [ <inferring> ] .", "[] <target> ; sh:rule [ <inferring> ] , [ <inferring> ; sh:order <n> ] .",
		"[] <target> ; sh:rule [ <inferring> ; sh:condition [ <condition> ] ] .",
	},
	"condition": {
		"sh:class <class>", "sh:not [ sh:class <class> ]", "sh:property [ sh:path <p> ; sh:minCount 2 ]", "sh:property [ sh:path <p> ; sh:maxCount 1 ]",
		"sh:property [ sh:path <p> ; sh:class <class> ]",
	},
	"written": {"<p>", ":s", ":s", ":t", ":t"},
	"inferring": {
		"sh:subject sh:this ; sh:predicate rdf:type ; sh:object <class>", "sh:subject <nodes> ; sh:predicate <written> ; sh:object <nodes>",
		"sh:subject <nodes> ; sh:predicate <written> ; sh:object <nodes>",
		`sh:construct "CONSTRUCT { <var> <written> <var> } WHERE { <body> }"`, `sh:construct "CONSTRUCT { <var> <written> <var> } WHERE { <body> }"`,
		`sh:construct "CONSTRUCT { ?value a <class> } WHERE { <body> }"`,
		`sh:construct "CONSTRUCT { $this :made [ :from ?value ] } WHERE { $this <written> ?value FILTER (!isBlank(?value) && !isBlank($this)) }"`,
		`sh:construct "CONSTRUCT { $this :count ?n } WHERE { SELECT $this (COUNT(*) AS ?n) { $this <written> ?x } GROUP BY $this }"`,
	},
	"default": {
		`[] <target> ; sh:rule [ sh:order <n> ; sh:construct "CONSTRUCT { $this :u <node> , ?value } WHERE { <body> FILTER NOT EXISTS { $this :u ?u } }" ] .`,
		"[] <target> ; sh:rule [ sh:order <n> ; sh:subject sh:this ; sh:predicate :u ; sh:object <nodes> ] .",
		"[] <target> ; sh:rule [ sh:subject <nodes> ; sh:predicate :v ; sh:object [ sh:path :u ] ] .",
		"[] <target> ; sh:rule [ sh:condition [ sh:not [ sh:class <class> ] ] ; sh:subject sh:this ; sh:predicate rdf:type ; sh:object <class> ] .",
	},
	"body": {
		"$this <written> ?value", "$this <written> ?x . ?x <written> ?value", "?value <written> $this", "<link> <link>",
		"$this <written> ?value FILTER NOT EXISTS { ?value <written> ?x }", "$this <p> ?value MINUS { ?value <written> ?x }", "<pattern>",
	},
	"nodes": {
		"sh:this", "sh:this", "<node>", "[ sh:path <path> ]", "[ sh:path <written> ; sh:nodes <nodes> ]", "[ sh:union ( <nodes> <nodes> ) ]",
		"[ sh:intersection ( <nodes> <nodes> ) ]", "[ sh:filterShape [ <condition> ] ; sh:nodes <nodes> ]",
	},
}

var symbol = regexp.MustCompile(`<\w+>`)

func (g generator) expand(text string) string { return g.expandAt(text, 0) }

func (g generator) expandAt(text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(match string) string {
		productions := grammar[strings.Trim(match, "<>")]
		production := productions[g.IntN(len(productions))]
		if depth > 5 && symbol.MatchString(production) {
			production = productions[0]
		}
		return g.expandAt(production, depth+1)
	})
}

func (g generator) shapes() string {
	return g.expand(`
		:S1 <target> ; <constraint> .
		:S2 <target> ; <target> ; sh:property <property> .
		:P sh:path <path> ; <constraint> .
		:Linked a sh:ConstraintComponent ; sh:parameter [ sh:path :linkedBy ] ;
			sh:validator [ sh:ask "ASK { $value $linkedBy ?x . ?x <p> ?y }" ] .`)
}

// change returns a transaction that inserts a few quads drawn from a template and deletes a few
// asserted ones.
func (g generator) change(t *testing.T, before *graph.Snapshot, template string) *graph.Txn {
	txn := edit(t, before, "", g.expand(strings.Repeat(template+" ", g.IntN(3))))
	var asserted []graph.Quad
	for q := range before.All() {
		if before.Term(q.G).Value() != InferredGraph {
			asserted = append(asserted, q)
		}
	}
	for n := g.IntN(3); n > 0 && len(asserted) > 0; n-- {
		txn.Delete(asserted[g.IntN(len(asserted))])
	}
	return txn
}

func describeChange(txn *graph.Txn) string {
	var text strings.Builder
	after := txn.Snapshot()
	for q := range after.All() {
		fmt.Fprintln(&text, " ", after.Decode(q))
	}
	for q := range txn.Changes().Added() {
		fmt.Fprintln(&text, "+", after.Decode(q))
	}
	for q := range txn.Changes().Removed() {
		fmt.Fprintln(&text, "-", after.Decode(q))
	}
	return strings.ReplaceAll(text.String(), "http://example.org/", "")
}
