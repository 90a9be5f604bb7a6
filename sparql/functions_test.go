package sparql_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

func ExampleFunctions() {
	var functions sparql.Functions
	functions.Add(rdf.IRI("https://example.org/fn#initial"), sparql.Function{
		MinArgs: 1, MaxArgs: 1,
		Call: func(_ context.Context, _ *graph.Snapshot, args []rdf.Term) (rdf.Term, error) {
			for _, first := range args[0].Value() {
				return rdf.String(string(first) + "."), nil
			}
			return rdf.Term{}, nil // An expression error: the variable stays unbound.
		},
	})
	query, _ := syntax.ParseQuery(`SELECT (<https://example.org/fn#initial>("Ada") AS ?i) {}`, syntax.Options{})
	for row, err := range sparql.Query(context.Background(), graph.FromQuads(nil), query, sparql.Options{Functions: &functions}).Rows() {
		if err != nil {
			panic(err)
		}
		fmt.Println(row[0].Value())
	}
	// Output: A.
}

func TestAddedFunctions(t *testing.T) {
	var functions sparql.Functions
	var ticks atomic.Int64
	broken := errors.New("broken")
	add := func(name string, f sparql.Function, call func([]rdf.Term) (rdf.Term, error)) {
		f.Call = func(_ context.Context, _ *graph.Snapshot, args []rdf.Term) (rdf.Term, error) { return call(args) }
		functions.Add(rdf.IRI("f:"+name), f)
	}
	isUnbound := func(args []rdf.Term) (rdf.Term, error) { return rdf.String(fmt.Sprint(args[0].IsZero())), nil }
	add("strict", sparql.Function{MinArgs: 1, MaxArgs: 1}, isUnbound)
	add("lenient", sparql.Function{MinArgs: 1, MaxArgs: 1, TakesUnbound: true}, isUnbound)
	add("tick", sparql.Function{Volatile: true}, func([]rdf.Term) (rdf.Term, error) { return rdf.String(fmt.Sprint(ticks.Add(1))), nil })
	add("fail", sparql.Function{}, func([]rdf.Term) (rdf.Term, error) { return rdf.Term{}, broken })
	run := func(text string, functions *sparql.Functions) (string, error) {
		query, err := syntax.ParseQuery(text, syntax.Options{})
		require.NoError(t, err)
		var cells []string
		for row, err := range sparql.Query(t.Context(), graph.FromQuads(nil), query, sparql.Options{Functions: functions}).Rows() {
			if err != nil {
				return "", err
			}
			for _, term := range row {
				cells = append(cells, strings.Clone(term.Value()))
			}
		}
		return strings.Join(cells, ","), nil
	}
	for text, want := range map[string]string{
		`SELECT (<f:strict>(?x) AS ?a) (<f:lenient>(?x) AS ?b) (<f:strict>(1) AS ?c) {}`:  ",true,false",
		`SELECT (COUNT(DISTINCT <f:tick>()) AS ?n) { VALUES ?x {1 2} VALUES ?y {1 2 3} }`: "6",
		`SELECT (IF(1 < 2, 1, <f:fail>()) AS ?a) {}`:                                      "1",
	} {
		got, err := run(text, &functions)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	_, err := run(`SELECT (<f:fail>() AS ?a) {}`, &functions)
	require.ErrorIs(t, err, broken)
	_, err = run(`SELECT (<f:strict>() AS ?a) {}`, &functions)
	require.ErrorContains(t, err, "takes 1 argument, not 0")
	_, err = run(`SELECT (<f:strict>(1) AS ?a) {}`, nil)
	require.ErrorContains(t, err, "unknown function <f:strict>")
}
