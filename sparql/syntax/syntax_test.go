package syntax_test

import (
	"slices"
	"testing"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

func mustParse(t testing.TB, text string) *algebra.Query {
	t.Helper()
	q, err := syntax.ParseQuery(text, options)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return q
}

var translations = map[string]string{
	// Groups.
	`ASK {}`: `BGP()`,
	`ASK { ?a :p 1 FILTER(?a) ?a :q 2 FILTER(?b) }`:           `Filter(BGP([?a :p 1, ?a :q 2]) (&& [?a, ?b]))`,
	`ASK { {} { ?a :p 1 } {} }`:                               `BGP([?a :p 1])`,
	`ASK { OPTIONAL { ?a :p 1 FILTER(?b) } }`:                 `LeftJoin(BGP() BGP([?a :p 1]) ?b)`,
	`ASK { OPTIONAL { { ?a :p 1 FILTER(?b) } } }`:             `LeftJoin(BGP() Filter(BGP([?a :p 1]) ?b))`,
	`ASK { { FILTER(?a) } OPTIONAL {} }`:                      `LeftJoin(Filter(BGP() ?a) BGP())`,
	`ASK { ?a :p 1 { OPTIONAL { ?a :q 2 } } }`:                `Join([BGP([?a :p 1]), LeftJoin(BGP() BGP([?a :q 2]))])`,
	`ASK { ?a :p 1 MINUS { ?b :p 2 } BIND(3 AS ?b) }`:         `Extend(Minus(BGP([?a :p 1]) BGP([?b :p 2])) ?b 3)`,
	`ASK { {} UNION { ?a :p 1 } UNION {} }`:                   `Union([BGP(), BGP([?a :p 1]), BGP()])`,
	`ASK { GRAPH ?g {} SERVICE SILENT :s { ?a :p 1 } }`:       `Join([Graph(?g BGP()), Service(:s Silent BGP([?a :p 1]))])`,
	`ASK { VALUES (?a ?b) { (1 UNDEF) (<<( :s a 1 )>> 2) } }`: `Values([?a, ?b] [[1, ], [<<( :s rdf:type "1"^^xsd:integer )>>, 2]])`,

	// Triples and paths.
	`ASK { _:x :p [ :q _:x ] }`:                 `BGP([_1 :q _2, _2 :p _1])`,
	`ASK { ?a :p (1), () }`:                     `BGP([_1 rdf:first 1, _1 rdf:rest rdf:nil, ?a :p _1, ?a :p rdf:nil])`,
	`ASK { ?a :p/^:q/:r* ?b }`:                  `Join([BGP([?a :p _1, _2 :q _1]), PathPattern(_2 ZeroOrMore(Link(:r)) ?b)])`,
	`ASK { ?a !(:p|^:q) ?b }`:                   `PathPattern(?a Alternative([NegatedSet([:p]), Inverse(NegatedSet([:q]))]) ?b)`,
	`ASK { ?a (^:p)+|^:q?/a ?b }`:               `PathPattern(?a Alternative([OneOrMore(Inverse(Link(:p))), Sequence([Inverse(ZeroOrOne(Link(:q))), Link(rdf:type)])]) ?b)`,
	`ASK { << ?a :p 1 >> :q 2 }`:                `BGP([_1 rdf:reifies {?a :p 1}, _1 :q 2])`,
	`ASK { ?a :p 1 ~:r {| :q 2 |} {| :q 3 |} }`: `BGP([?a :p 1, :r rdf:reifies {?a :p 1}, :r :q 2, _1 rdf:reifies {?a :p 1}, _1 :q 3])`,
	`ASK { ?a :p "x"@EN-gb--rtl, 1.50, 1E0, TRUE, "01"^^xsd:int, "s"^^xsd:string }`: `BGP([?a :p "x"@en-gb--rtl, ?a :p "1.50"^^xsd:decimal, ?a :p "1E0"^^xsd:double, ?a :p "true"^^xsd:boolean, ?a :p "01"^^xsd:int, ?a :p "s"])`,
	"\uFEFFBASE <http://example.org/a/b>\r\nPREFIX : <c/> ASK { <../x> : <#y> }":    `BGP([:x <http://example.org/a/c/> <http://example.org/a/b#y>])`,

	// Expressions.
	`ASK { FILTER(?a || ?b && !?c || ?d) }`:     `Filter(BGP() (|| [?a, (&& [?b, (! [?c])]), ?d]))`,
	`ASK { FILTER(?a -1 * 2 - (3 - -?b)) }`:     `Filter(BGP() (- [(- [?a, (* [1, 2])]), (- [3, (- [?b])])]))`,
	`ASK { FILTER((?a < 1) = (?b NOT IN ())) }`: `Filter(BGP() (= [(< [?a, 1]), (NOT IN [?b])]))`,
	`ASK { FILTER isuri(:f(<<( ?a a 1 )>>)) }`:  `Filter(BGP() (isIRI [([(TRIPLE [?a, rdf:type, 1])] :f)]))`,
	`ASK { FILTER NOT EXISTS { FILTER(?a) } }`:  `Filter(BGP() Exists(Filter(BGP() ?a) Not))`,

	// Query levels.
	`SELECT * { ?b :p [] FILTER(?c) MINUS { ?d :p 1 } } VALUES ?a {}`:        `Project(Join([Filter(Minus(BGP([?b :p _1]) BGP([?d :p 1])) ?c), Values([?a])]) [?b, ?a])`,
	`SELECT DISTINCT ?a ?a { ?a :p 1 } ORDER BY DESC(?a) OFFSET 2`:           `Slice(Distinct(Project(OrderBy(BGP([?a :p 1]) [?a Descending]) [?a])) 2 -1)`,
	`SELECT REDUCED ?a {} LIMIT 99999999999999999999`:                        `Slice(Reduced(Project(BGP() [?a])) 9223372036854775807)`,
	`SELECT (COUNT(*) AS ?n) {} ORDER BY COUNT(*) ?n`:                        `Project(OrderBy(Extend(Group(BGP() [(_1 COUNT)]) ?n _1) [_1, ?n]) [?n])`,
	`SELECT (SUM(RAND()) - SUM(RAND()) AS ?n) {}`:                            `Project(Extend(Group(BGP() [(_1 SUM (RAND)), (_2 SUM (RAND))]) ?n (- [_1, _2])) [?n])`,
	`SELECT ?k { ?a :p ?b } GROUP BY (?a) STR(?b) (1 AS ?k) HAVING(?b) (?a)`: `Project(Filter(Group(Extend(Extend(BGP([?a :p ?b]) _1 (STR [?b])) ?k 1) [?a, _1, ?k] [(_2 SAMPLE ?b)]) (&& [_2, ?a])) [?k])`,
	`ASK { ?a :p ?b { SELECT (?b + ?a AS ?c) ?a { ?a :q ?b } } }`:            `Join([BGP([?a :p ?b]), Project(Extend(BGP([?a :q ?b']) ?c (+ [?b', ?a])) [?c, ?a])])`,
	`ASK { ?a :p ?b { SELECT * { ?a :q 1 FILTER(?b) } } }`:                   `Join([BGP([?a :p ?b]), Project(Filter(BGP([?a :q 1]) ?b') [?a])])`,
	`ASK { SELECT DISTINCT (COUNT(*) AS ?n) {} LIMIT 1 }`:                    `Slice(Distinct(Project(Extend(Group(BGP() [(_1 COUNT)]) ?n _1) [?n])) 1)`,
	`CONSTRUCT WHERE { _:x :p _:x }`:                                         `BGP([_1 :p _1])`,
}

func TestTranslation(t *testing.T) {
	for text, want := range translations {
		q := mustParse(t, text)
		if got := dump(q.Pattern, q.Vars); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFormatKeepsTheTree(t *testing.T) {
	for text := range translations {
		q := mustParse(t, text)
		formatted := syntax.FormatQuery(q)
		again := mustParse(t, formatted)
		if got, want := dump(again.Pattern, again.Vars), dump(q.Pattern, q.Vars); got != want {
			t.Errorf("%s\n got %s\nwant %s", formatted, got, want)
		}
	}
}

func TestFormatKeepsTextAsText(t *testing.T) {
	for _, text := range []string{`" } DROP ALL #`, "a\nb\r\x00", `\u0022`, `\`, `'''"""`} {
		row := []rdf.Term{rdf.String(text), rdf.LangString(text, "en", rdf.RightToLeft)}
		values := &algebra.Values{Vars: []algebra.Var{0, 1}, Rows: [][]rdf.Term{row}}
		q := mustParse(t, syntax.FormatQuery(&algebra.Query{Form: algebra.Ask, Vars: algebra.Vars{{Name: "a"}, {Name: "b"}}, Pattern: values}))
		if got := q.Pattern.(*algebra.Values).Rows[0]; !slices.Equal(got, row) {
			t.Errorf("got %v, want %v", got, row)
		}
	}
}

func TestSubqueriesHideTheirOwnVariables(t *testing.T) {
	q := mustParse(t, `ASK { { SELECT ?a { ?a :p ?x } } { SELECT ?a { ?a :p ?x } } ?a :p ?x }`)
	inputs := q.Pattern.(*algebra.Join).Inputs
	a, _ := q.Vars.Lookup("a")
	for i, input := range inputs {
		shared := algebra.Mentioned(input).Intersect(algebra.Mentioned(inputs[(i+1)%len(inputs)]))
		if !slices.Equal(shared.Slice(), []algebra.Var{a}) {
			t.Errorf("pattern %d shares %v with the next", i, q.Vars.Names(shared.Slice()))
		}
	}
}

func TestQueryForms(t *testing.T) {
	q := mustParse(t, `PREFIX : <urn:x:> PREFIX : <http://example.org/> CONSTRUCT { _:x :p <<( _:x :p ?a )>>, [] } FROM :g FROM :g FROM NAMED :g {}`)
	if got, want := dump(q.Template, q.Vars), `[_:b1 :p {_:b1 :p ?a}, _:b1 :p _:b2]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := dump(q.Dataset, nil), `Dataset([:g] [:g])`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !slices.Equal(q.Prefixes, options.Prefixes) {
		t.Errorf("got prefixes %v", q.Prefixes)
	}
	q = mustParse(t, `DESCRIBE * { ?a :p [ :q ?b ] }`)
	if got, want := dump(q.Resources, q.Vars), `[?a, ?b]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUpdates(t *testing.T) {
	for text, want := range map[string]string{
		`INSERT DATA { _:x :p <<( _:x :p :o )>> GRAPH :g { :s :p [] } . :s :p 1 };`:    `InsertData([_:b1 :p <<( _:b1 :p :o )>>, :s :p _:b2 :g, :s :p 1])`,
		`DELETE DATA { :s :p :o ~:r }`:                                                 `DeleteData([:s :p :o, :r rdf:reifies <<( :s :p :o )>>])`,
		`DELETE WHERE { ?a :p 1 GRAPH ?g { ?a :q 2 } }`:                                `Modify([?a :p 1, ?a :q 2 ?g] Join([BGP([?a :p 1]), Graph(?g BGP([?a :q 2]))]))`,
		`WITH :w DELETE { ?a :p 1 } INSERT { GRAPH :g { [] :p 2 } } USING :u WHERE {}`: `Modify(:w Dataset([:u]) [?a :p 1 :w] [_:b1 :p 2 :g] BGP())`,
		`LOAD SILENT :s INTO GRAPH :g`:                                                 `Load(Silent :s :g)`,
		`DROP GRAPH :g`:                                                                `Drop(Target(:g))`,
		`CLEAR SILENT ALL`:                                                             `Clear(Silent Target(3))`,
		`MOVE DEFAULT TO :g`:                                                           `Transfer(2 :g)`,
	} {
		u, err := syntax.ParseUpdate(text, options)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var vars algebra.Vars
		if modify, ok := u.Operations[0].(*algebra.Modify); ok {
			vars = modify.Vars
		}
		if got := dump(u.Operations, vars); got != "["+want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", text, got, want)
		}
	}
}

const pointQuery = `PREFIX inst: <http://example.org/commerce/instances/2024/>
PREFIX shop: <http://example.org/commerce/vocabulary/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX dc: <http://purl.org/dc/elements/1.1/>
SELECT DISTINCT ?label ?comment ?maker ?price ?vendor ?review ?rating
WHERE {
    inst:Product4821 rdfs:label ?label ; rdfs:comment ?comment ; shop:producer ?producer .
    ?producer rdfs:label ?maker .
    ?offer shop:product inst:Product4821 .
    ?offer shop:price ?price .
    ?offer shop:vendor ?vendor .
    ?vendor shop:country <http://example.org/countries#KR> .
    ?offer shop:validTo ?date .
    FILTER (?date > "2024-06-20T00:00:00"^^xsd:dateTime && ?price < 250)
    OPTIONAL {
        ?review shop:reviewFor inst:Product4821 .
        ?review dc:title ?title .
        OPTIONAL { ?review shop:rating ?rating . }
    }
}
ORDER BY DESC(?rating) ?price
LIMIT 10`

const smallUpdate = `PREFIX shop: <http://example.org/commerce/vocabulary/>
INSERT DATA { <http://example.org/offer/1> a shop:Offer ; shop:price 12.50 ; shop:note "in stock"@en ; shop:days 3 }`

func TestParsingAllocatesLittle(t *testing.T) {
	if allocs := testing.AllocsPerRun(10, func() { mustParse(t, pointQuery) }); allocs > 40 {
		t.Errorf("a point query takes %v allocations", allocs)
	}
}

func BenchmarkParseQuery(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := syntax.ParseQuery(pointQuery, syntax.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParseUpdate(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := syntax.ParseUpdate(smallUpdate, syntax.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
