package sparql_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

const fuzzData = `:a :p :b, 1, 2.5, "x"@en . :b :p :a ; :q ( 1 2 ) . :g { :a :q <<( :a :p :b )>> }`

func requireFault(t *testing.T, err error) {
	t.Helper()
	if known, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || known.Code == fault.Internal) {
		t.Fatalf("not an error for a caller: %v", err)
	}
}

// fuzzText gives each input a prefix, a time limit and a budget.
func fuzzText(f *testing.F, seeds []string, run func(ctx context.Context, t *testing.T, text string, options sparql.Options)) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		run(ctx, t, "PREFIX : <"+namespace+"> "+text, sparql.Options{Memory: memory.Budget{Limit: 32 << 20}})
	})
}

// FuzzQuery takes a query through the parser, the formatter, the planner and the executor.
func FuzzQuery(f *testing.F) {
	data := readTriG(f, fuzzData)
	fuzzText(f, []string{
		`SELECT DISTINCT ?s (SUM(?o) AS ?n) { ?s :p ?o OPTIONAL { ?o :q ?x } } GROUP BY ?s HAVING (COUNT(*) > 1) ORDER BY DESC(?n) LIMIT 2`,
		`SELECT * FROM NAMED :g { GRAPH ?g { ?s ?p <<( ?a ?b ?c )>> } VALUES (?s ?z) { (:a UNDEF) } }`,
		`ASK { { ?s (:p/^:p|!(:q))+ ?o } UNION { ?s :q ( ?x [] ) } MINUS { ?s :p 1 } FILTER NOT EXISTS { ?o :p? ?s } }`,
		`CONSTRUCT { [] :p ?v ~ ?s {| :q 1e0 |} } { ?s :p ?o BIND(IF(?o IN (1, "x"@en--ltr), -?o / 3, REPLACE(STR(?o), "(a)\\w", "$1", "i")) AS ?v) }`,
		`DESCRIBE ?s { { SELECT ?s (GROUP_CONCAT(?o; SEPARATOR="\u00e9") AS ?t) { ?s ?p ?o } GROUP BY ?s } SERVICE SILENT :e { ?s ?p ?o } }`,
		`SELECT * {`,
	}, func(ctx context.Context, t *testing.T, text string, options sparql.Options) {
		query, err := syntax.ParseQuery(text, syntax.Options{})
		requireFault(t, err)
		if err != nil {
			return
		}
		formatted := syntax.FormatQuery(query)
		if _, err := syntax.ParseQuery(formatted, syntax.Options{}); fault.Is(err, fault.SyntaxError) {
			t.Fatalf("formatted as %s: %v", formatted, err)
		}
		format := "json"
		if query.Form == algebra.Construct || query.Form == algebra.Describe {
			format = "ntriples"
		}
		requireFault(t, sparql.Query(ctx, data, query, options).Write(io.Discard, format))
	})
}

func FuzzUpdate(f *testing.F) {
	data := readTriG(f, fuzzData)
	fuzzText(f, []string{
		`INSERT DATA { :c :p [ :q ( 1 ) ] GRAPH :h { :c :p <<( :a :p 1 )>> } } ; DELETE DATA { :a :p 1 }`,
		`WITH :g DELETE { ?s ?p ?o } INSERT { GRAPH ?o { [] ?p ?s {| :q 1 |} } } USING NAMED :g WHERE { GRAPH ?g { ?s ?p ?o } }`,
		`DELETE WHERE { ?s :p ?o } ; MOVE :g TO DEFAULT ; COPY SILENT :no TO :g ; ADD DEFAULT TO :h`,
		`CREATE GRAPH :g ; LOAD SILENT :d INTO GRAPH :g ; CLEAR NAMED ; DROP ALL`,
	}, func(ctx context.Context, t *testing.T, text string, options sparql.Options) {
		update, err := syntax.ParseUpdate(text, syntax.Options{})
		requireFault(t, err)
		if err != nil {
			return
		}
		txn := data.Begin()
		requireFault(t, sparql.Update(ctx, txn, update, options))
		replica := data.Begin()
		if err := replica.ApplyPatch(txn.AppendPatch(nil)); err != nil || contents(replica.Snapshot()) != contents(txn.Snapshot()) {
			t.Fatalf("a replica would differ: %v", err)
		}
	})
}
