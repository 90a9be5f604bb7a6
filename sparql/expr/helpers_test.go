package expr

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

const prologue = "PREFIX fn: <http://www.w3.org/2005/xpath-functions#> PREFIX math: <http://www.w3.org/2005/xpath-functions/math#> " +
	"PREFIX afn: <http://jena.apache.org/ARQ/function#> " +
	"PREFIX : <http://e/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> " +
	"PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> "

// parse reads an expression in which ?a and ?b are variables 0 and 1.
func parse(t testing.TB, text string) algebra.Expr {
	t.Helper()
	query, err := syntax.ParseQuery(prologue+"ASK { ?a ?b 0 FILTER("+text+") }", syntax.Options{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	var found algebra.Expr
	algebra.Walk(query.Pattern, func(p algebra.Pattern) bool {
		if exprs := algebra.Exprs(p); len(exprs) > 0 {
			found = exprs[0]
		}
		return true
	})
	return found
}

func compile(t testing.TB, env *Env, text string) *Expr {
	t.Helper()
	x, err := env.Compile(parse(t, text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return x
}

// terms reads Turtle terms with " , " between them, where ERROR is the zero Term.
func terms(t testing.TB, list string) (all []rdf.Term) {
	t.Helper()
	for text := range strings.SplitSeq(list, " , ") {
		if text == "ERROR" {
			all = append(all, rdf.Term{})
			continue
		}
		quads, err := rdfio.NewReader(strings.NewReader(prologue+":s :p "+text+" ."), rdfio.Turtle, rdfio.Options{}).All()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, quads[0].O)
	}
	return all
}

// storing returns an environment whose snapshot holds the terms, and their IDs.
func storing(all []rdf.Term, options Options) (*Env, []graph.ID) {
	var quads []rdf.Quad
	for _, term := range slices.DeleteFunc(slices.Clone(all), rdf.Term.IsZero) {
		quads = append(quads, rdf.Quad{S: rdf.IRI("http://e/s"), P: rdf.IRI("http://e/p"), O: term})
	}
	env := NewEnv(graph.FromQuads(quads), options)
	ids := make([]graph.ID, len(all))
	for i, term := range all {
		ids[i] = env.ID(term)
	}
	return env, ids
}

func evaluate(t testing.TB, x *Expr, columns [][]graph.ID, n int) []graph.ID {
	t.Helper()
	results := make([]graph.ID, n)
	if err := x.Eval(columns, n, results); err != nil {
		t.Fatal(err)
	}
	return results
}

// variedTerms holds terms of every kind and at the edges of every fast path.
const variedTerms = `ERROR , :x , :y , _:n , 0 , 1 , -1 , 7 , "07"^^xsd:integer , "7"^^xsd:int , 2147483648 , 576460752303423487 , ` +
	`-576460752303423488 , 9007199254740993 , 9007199254740992 , 9007199254740992e0 , 100000000000000000000 , 1.0 , 1.00 , 0.1 , ` +
	`-2.5 , 0.10000000000000000001 , 1e-1 , -0e0 , 2.5e0 , -2.5e0 , 1e308 , "16777217"^^xsd:long , "-2.5"^^xsd:float , "300"^^xsd:byte , "0.1"^^xsd:float , "NaN"^^xsd:double , "INF"^^xsd:float , true , false , ` +
	`"1"^^xsd:boolean , "" , "a" , "7" , "abcdefghi" , "abcdefgh" , "a\u0000" , "ab" , "éa" , "Az@[` + "`" + `{ZéAZaz09Q" , "abcde" , "a"@en , "b"@en-gb , "a"@en--ltr , "a"^^xsd:token , "a"^^:t , "a"^^xsd:integer , ` +
	`"1969-12-31T23:59:59.5-02:00"^^xsd:dateTime , "1969-12-31T23:59:59.5Z"^^xsd:dateTime , "2020-01-01"^^xsd:date , "2020-01-01Z"^^xsd:date , "2020-01-02+14:00"^^xsd:date , "2020-01-01T00:00:00"^^xsd:dateTime , ` +
	`"2020-01-01T00:00:00.5Z"^^xsd:dateTime , "2020-01-01T01:00:00.500+01:00"^^xsd:dateTime , "2020-01-01T00:00:00.5001Z"^^xsd:dateTime , ` +
	`"P1M"^^xsd:duration , "P30D"^^xsd:dayTimeDuration , "-PT0.5S"^^xsd:duration , "10:00:00"^^xsd:time , <<( :x :y 1 )>> , <<( :x :y 1.0 )>>`
