package sparql_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
)

const people = `
:ann :age 30 ; :knows :bob, :cy ; :name "Ann" .
:bob :age 30.0 ; :knows :cy ; :name "Bob" ; :nick "Ann" .
:cy :age 7 ; :knows :cy .
:claim rdf:reifies <<( :ann :knows :bob )>> .
:g1 { :ann :likes :tea . :bob :likes :tea }
:g2 { :ann :likes :tea, :jam . :g2 :by :cy }
`

// Each of these would change if bindings reached a pattern that the algebra evaluates without them.
func TestScopes(t *testing.T) {
	checkRows(t, readTriG(t, people), sparql.Options{}, []rowsCase{
		{"filter in a nested group", `SELECT ?p { ?p :age ?a { ?p :name ?n FILTER(BOUND(?a)) } }`, ""},
		{"filter in an optional", `SELECT ?p ?n { ?p :age ?a OPTIONAL { ?p :name ?n FILTER(sameTerm(?a, 30)) } }`, "ann Ann; bob -; cy -"},
		{"optional before its variable is bound", `SELECT ?p { ?p :name ?n { ?p :age ?a OPTIONAL { ?p :nick ?n } } }`, "ann"},
		{"join after an optional", `SELECT ?p ?q { ?p :knows :cy OPTIONAL { ?p :nick ?n } ?q :name ?n }`, "ann ann; ann bob; bob ann; cy ann; cy bob"},
		{"filter before an optional", `SELECT ?p ?n { { ?p :age ?a FILTER(!BOUND(?n)) } OPTIONAL { ?p :nick ?n } }`, "ann -; bob Ann; cy -"},
		{"minus without a shared variable", `SELECT ?p { ?p :name ?n MINUS { ?x :age ?y } }`, "ann; bob"},
		{"minus on a variable that may be unbound", `SELECT ?p { ?p :age ?a OPTIONAL { ?p :nick ?n } MINUS { ?x :name ?n } }`, "ann; cy"},
		{"bind in a nested group", `SELECT ?p ?b { ?p :nick ?n { BIND(?n AS ?b) } }`, "bob -"},
		{"join on a bind", `SELECT ?n { BIND(:bob AS ?p) ?p :name ?n }`, "Bob"},
		{"limit in a subquery", `SELECT ?p { ?p :name ?n { SELECT ?p { ?p :age ?a } ORDER BY ?a LIMIT 1 } }`, ""},
		{"filter on an aggregate of nothing", `SELECT ?c { { SELECT (COUNT(?x) AS ?c) { ?x :no ?y . ?y :no ?z } } FILTER(false) }`, ""},
		{"one blank node for one solution", `SELECT (COUNT(DISTINCT ?b) AS ?c) { ?p :age ?a { BIND(BNODE() AS ?b) } }`, "1"},
		{"undefined values", `SELECT ?p ?n { ?p :name ?n VALUES (?p ?n) { (UNDEF "Bob") (:ann UNDEF) (:ann "Bob") } }`, "ann Ann; bob Bob"},
	})
}

func TestExists(t *testing.T) {
	checkRows(t, readTriG(t, people), sparql.Options{}, []rowsCase{
		{"sees the row in its filters", `SELECT ?p { ?p :age ?a FILTER EXISTS { ?q :age ?b FILTER(?b > ?a) } }`, "cy"},
		{"sees the row in nested groups", `SELECT ?p { ?p :age ?a FILTER EXISTS { ?q :name ?n { FILTER(?a = 7) } } }`, "cy"},
		{"fixes a subquery", `SELECT ?p { ?p :age ?a FILTER EXISTS { { SELECT ?p { ?p :knows ?q } GROUP BY ?p HAVING(COUNT(*) > 1) } } }`, "ann"},
		{"leaves an unbound variable free", `SELECT ?p { ?p :age ?a OPTIONAL { ?p :nick ?n } FILTER EXISTS { :bob :name ?n } }`, "ann; cy"},
		{"as a value", `SELECT ?p (NOT EXISTS { ?p :nick ?n } AS ?plain) { ?p :name ?m }`, "ann true; bob false"},
		{"inside an expression", `SELECT ?p { ?p :age ?a FILTER(?a = 7 || EXISTS { ?p :nick ?n }) }`, "bob; cy"},
		{"inside an aggregate", `SELECT (SUM(IF(EXISTS { ?p :name ?n }, 1, 0)) AS ?c) { ?p :age ?a }`, "2"},
		{"equality with the row", `SELECT ?p { ?p :name ?n FILTER EXISTS { ?q :nick ?m FILTER(?m = ?n) } }`, "ann"},
	})
}

func TestEqualityKeepsItsMeaningAsAJoin(t *testing.T) {
	checkRows(t, readTriG(t, people), sparql.Options{}, []rowsCase{
		{"numbers", `SELECT ?q { :ann :age ?a . ?q :age ?b FILTER(?a = ?b) }`, "ann; bob"},
		{"a number and a constant", `SELECT ?p { ?p :age ?a FILTER(?a = 30) }`, "ann; bob"},
		{"same terms", `SELECT ?q { :ann :age ?a . ?q :age ?b FILTER(sameTerm(?a, ?b)) }`, "ann"},
		{"strings", `SELECT ?p ?q { ?p :name ?a . ?q :nick ?b FILTER(?a = ?b) }`, "ann bob"},
		{"across an optional", `SELECT ?p ?q { ?p :name ?a OPTIONAL { ?q :nick ?b FILTER(?a = ?b) } }`, "ann bob; bob -"},
		{"a repeated choice", `SELECT ?p { ?p :name ?n FILTER(?p IN (:ann, :ann) || ?p = :ann) }`, "ann"},
		{"an unbound variable", `SELECT ?p { ?p :age ?a OPTIONAL { ?p :nick ?n } FILTER(?n = "Ann") }`, "bob"},
	})
}

func TestPaths(t *testing.T) {
	checkRows(t, readTriG(t, people), sparql.Options{}, []rowsCase{
		{"each pair once", `SELECT ?q { :ann :knows+ ?q }`, "bob; cy"},
		{"backwards", `SELECT ?p { ?p :knows* :bob }`, "ann; bob"},
		{"both ends free", `SELECT ?p ?q { ?p (:knows/:knows)+ ?q }`, "ann cy; bob cy; cy cy"},
		{"a cycle", `SELECT ?p { ?p :knows+ ?p }`, "cy"},
		{"alternatives are a bag", `SELECT ?q { :bob :knows|:knows ?q }`, "cy; cy"},
		{"an inverse sequence in a closure", `SELECT ?p { "Bob" (^(:knows/:name))? ?p }`, "Bob; ann"},
		{"a negated set", `SELECT ?o { :bob !(:age|:name|:nick|^:age) ?o }`, "ann; cy"},
		{"length zero from a constant", `SELECT ?q { :nobody :knows* ?q }`, "nobody"},
		{"length zero from a variable", `SELECT ?q { VALUES ?p { :nobody 7 } ?p :knows* ?q }`, "7"},
		{"length zero from a row of EXISTS", `SELECT ?p { VALUES ?p { :nobody } FILTER EXISTS { ?p :knows* ?q } }`, "nobody"},
		{"deeply nested", `SELECT ?q { :ann ` + strings.Repeat("(", 100) + ":knows" + strings.Repeat(")*", 100) + ` ?q }`, "ann; bob; cy"},
	})
}

func TestTripleTerms(t *testing.T) {
	checkRows(t, readTriG(t, people), sparql.Options{}, []rowsCase{
		{"taken apart", `SELECT ?s ?o { ?r rdf:reifies <<( ?s :knows ?o )>> }`, "ann bob"},
		{"joined", `SELECT ?r ?o { ?s :name "Ann" ; ?p ?o . ?r rdf:reifies <<( ?s ?p ?o )>> }`, "claim bob"},
		{"a repeated variable", `SELECT ?s { ?r rdf:reifies <<( ?s ?p ?s )>> }`, ""},
		{"other terms", `SELECT ?s { :ann ?p <<( ?s ?q ?o )>> }`, ""},
	})
}

func TestDatasets(t *testing.T) {
	data := readTriG(t, people)
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"the default graph alone", `SELECT ?p { ?p :likes ?x }`, ""},
		{"every graph", `SELECT ?g { GRAPH ?g {} }`, "g1; g2"},
		{"a missing graph", `SELECT (1 AS ?n) { GRAPH :none {} }`, ""},
		{"the name is not bound inside", `SELECT ?g { GRAPH ?g { ?s :by ?o FILTER(!BOUND(?g)) } }`, "g2"},
		{"the name is joined afterwards", `SELECT ?g { GRAPH ?g { ?g ?p ?o } }`, "g2"},
		{"a subquery for each graph", `SELECT ?g ?c { GRAPH ?g { SELECT (COUNT(*) AS ?c) { ?s ?p ?o } } }`, "g1 2; g2 3"},
		{"minus does not share the graph", `SELECT ?g { GRAPH ?g { ?s :by ?o MINUS { ?x :likes ?y } } }`, "g2"},
		{"a merge has each triple once", `SELECT ?p ?x FROM :g1 FROM :g2 { ?p :likes ?x }`, "ann jam; ann tea; bob tea"},
		{"a merge is counted as such", `SELECT (COUNT(*) AS ?c) FROM :g1 FROM :g2 { ?p :likes ?x }`, "3"},
		{"FROM hides named graphs", `SELECT ?g FROM :g1 { GRAPH ?g { ?s ?p ?o } }`, ""},
		{"FROM NAMED", `SELECT ?g ?p FROM NAMED :g1 { { GRAPH ?g { ?p :likes ?x } } UNION { ?p :age ?a } }`, "g1 ann; g1 bob"},
	})
	checkRows(t, data, sparql.Options{UnionDefaultGraph: true}, []rowsCase{
		{"a union has each triple once", `SELECT ?n ?x { ?p :likes ?x ; :name ?n }`, "Ann jam; Ann tea; Bob tea"},
		{"a union is counted as such", `SELECT (COUNT(*) AS ?c) { ?p :likes ?x }`, "3"},
	})
	checkRows(t, data, sparql.Options{DefaultGraphs: []rdf.Term{iri("g2")}}, []rowsCase{
		{"the protocol wins", `SELECT ?x FROM :g1 { ?p :likes ?x }`, "jam; tea"},
	})
}

func TestGraphAnswers(t *testing.T) {
	data := readTriG(t, people+`:shop :at [ :in [ :name "Town" ] ; :near :ann ] .`)
	for _, c := range []rowsCase{
		{"no repeats", `CONSTRUCT { ?q a :Known } { ?p :knows ?q }`, "bob type Known; cy type Known"},
		{"no invalid triples", `CONSTRUCT { ?n :of ?p . ?p ?n ?p . ?p :is ?unbound . ?p :is ?n } { ?p :nick ?n }`, "bob is Ann"},
		{"new blank nodes", `CONSTRUCT { [] :about ?q } { ?p :knows ?q }`, "_ about bob; _ about cy; _ about cy; _ about cy"},
		{"triple terms", `CONSTRUCT { :x :says <<( ?p :is ?n )>>, <<( ?n :is ?p )>> } { ?p :nick ?n }`, "x says (bob is Ann)"},
		{"blank nodes are followed", `DESCRIBE :shop`, "_ in _; _ name Town; _ near ann; shop at _"},
		{"reifiers are described", `DESCRIBE ?p { ?p :name "Ann" ; :knows ?q }`,
			"ann age 30; ann knows bob; ann knows cy; ann name Ann; claim reifies (ann knows bob)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var triples []string
			for triple, err := range answer(t, data, c.query, sparql.Options{}).Triples() {
				if err != nil {
					t.Fatal(err)
				}
				triples = append(triples, brief(triple.S, triple.P, triple.O))
			}
			if got := sorted(triples); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestWrite(t *testing.T) {
	data := readTriG(t, people)
	for _, c := range []struct{ query, format, want string }{
		{`SELECT ?n { ?p :name ?n } ORDER BY DESC(?n)`, "csv", "n\r\nBob\r\nAnn\r\n"},
		{`ASK { :ann :knows :bob }`, "json", `"boolean":true`},
		{`CONSTRUCT WHERE { ?p :nick ?n }`, "turtle", `:bob :nick "Ann"`},
	} {
		var out strings.Builder
		if err := answer(t, data, c.query, sparql.Options{}).Write(&out, c.format); err != nil || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s gave %q, %v; want it to have %q", c.query, &out, err, c.want)
		}
	}
	for query, format := range map[string]string{`SELECT * {}`: "turtle", `DESCRIBE :ann`: "csv"} {
		var out strings.Builder
		wantCode(t, answer(t, data, query, sparql.Options{}).Write(&out, format), fault.InvalidArguments)
		if out.Len() > 0 {
			t.Errorf("%s wrote %q before failing", query, &out)
		}
	}
}

func TestTablesUseGivenPrefixesAfterTheQuerysOwn(t *testing.T) {
	given := new(rdf.Prefixes)
	given.Set("", "urn:other:")
	given.Set("id", "urn:id:")
	var out strings.Builder
	err := answer(t, readTriG(t, ""), `SELECT * { VALUES ?x { :a <urn:id:b> <urn:other:c> } }`, sparql.Options{Prefixes: given}).Write(&out, "table")
	if words := strings.Fields(out.String()); err != nil || !slices.Contains(words, ":a") || !slices.Contains(words, "id:b") || slices.Contains(words, ":c") {
		t.Errorf("got %v and the table\n%s", err, &out)
	}
}

func TestPreparedQueriesRunConcurrently(t *testing.T) {
	data := readTriG(t, repeat(200, ":n%[1]d :next :n%[2]d ."))
	prepared := sparql.Prepare(parse(t, `SELECT $this (COUNT(*) AS ?c) { $this :next+ ?later } GROUP BY $this`), "this")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 200 {
				rows, err := readRows(prepared.Query(t.Context(), data, []rdf.Term{iri(fmt.Sprint("n", i))}, sparql.Options{}))
				if want := fmt.Sprintf("n%d %d", i, 200-i); err != nil || sorted(rows) != want {
					t.Errorf("got %q, %v; want %q", rows, err, want)
				}
			}
		})
	}
	group.Wait()
}

func TestPreBinding(t *testing.T) {
	data, other := readTriG(t, people), readTriG(t, `:ann :knows :dee .`)
	for _, c := range []struct{ query, ann, bob string }{
		{`SELECT $this ?q { $this :knows ?q }`, "ann bob; ann cy", "bob cy"},
		{`SELECT $this { FILTER(BOUND($this) && $this = :ann) }`, "ann", ""},
		{`SELECT ?x { { BIND($this AS ?x) } UNION { { FILTER($this = :bob) } } }`, "ann", "-; bob"},
		{`SELECT $this ?c { :cy :age ?a { SELECT $this (COUNT(*) AS ?c) { $this :knows ?q } GROUP BY $this } }`, "ann 2", "bob 1"},
		{`SELECT $this ?c { { SELECT (COUNT(*) AS ?c) { $this :knows ?q } } }`, "ann 2", "bob 1"},
		{`SELECT $this { FILTER NOT EXISTS { $this :nick ?n } }`, "ann", ""},
		{`SELECT DISTINCT ?q { $this :knows+ ?q } ORDER BY ?q LIMIT 1`, "bob", "cy"},
	} {
		prepared := sparql.Prepare(parse(t, c.query), "unused", "this")
		for _, run := range [][2]string{{"ann", c.ann}, {"bob", c.bob}, {"ann", c.ann}} {
			if got := sorted(rowsOf(t, prepared.Query(t.Context(), data, []rdf.Term{iri("x"), iri(run[0])}, sparql.Options{}))); got != run[1] {
				t.Errorf("%s for %s: got %q, want %q", c.query, run[0], got, run[1])
			}
		}
	}
	prepared := sparql.Prepare(parse(t, `SELECT ?q { $this :knows ?q }`), "this")
	got := []string{
		sorted(rowsOf(t, prepared.Query(t.Context(), data, []rdf.Term{iri("ann")}, sparql.Options{}))),
		sorted(rowsOf(t, prepared.Query(t.Context(), other, []rdf.Term{iri("ann")}, sparql.Options{}))),
		sorted(rowsOf(t, prepared.Query(t.Context(), data, []rdf.Term{{}}, sparql.Options{}))),
	}
	if want := "bob; cy | dee | bob; cy; cy; cy"; strings.Join(got, " | ") != want {
		t.Errorf("with another snapshot and then no value: got %q, want %q", got, want)
	}
}

func TestAConstantPatternThatDoesNotCompileIsRefused(t *testing.T) {
	data := readTriG(t, `:a :p "todo" ; :pattern "(" .`)
	for _, test := range []string{
		`REGEX(?o, "(")`, `!REGEX(?o, CONCAT("[", "a"))`, `REGEX(?o, "a", "z")`, `REGEX(?o, "a"@en)`,
		`REPLACE(?o, "x*", "") = ?o`, `REPLACE(?o, "(", ?o) = ?o`, `REPLACE(?o, "a", "$") = ?o`,
		`NOT EXISTS { ?s :p ?x FILTER REGEX(?x, "(") }`,
	} {
		where := `{ ?s :p ?o FILTER(` + test + `) }`
		_, err := readRows(answer(t, data, `SELECT ?s `+where, sparql.Options{}))
		wantCode(t, err, fault.InvalidArguments)
		_, err = applyUpdate(t, data, `DELETE { ?s :p ?o } WHERE `+where, sparql.Options{})
		wantCode(t, err, fault.InvalidArguments)
		rowsOf(t, sparql.Prepare(parse(t, `SELECT ?s `+where)).Query(t.Context(), data, nil, sparql.Options{}))
	}
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"a constant text", `SELECT (REGEX("a", "(") AS ?r) {}`, "-"},
		{"a pattern in the data", `SELECT ?s { ?s :p ?o ; :pattern ?x FILTER REGEX(?o, ?x) }`, ""},
		{"a replacement in the data", `SELECT (REPLACE(?o, "d", ?x) AS ?r) { ?s :p ?o ; :pattern ?x }`, "to(o"},
	})
}
