package sparql_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

func orders() *graph.Snapshot {
	quads, err := rdfio.NewReader(strings.NewReader(`PREFIX : <urn:shop:>
		:o1 :total 340 ; :region "KR" .
		:o2 :total 25 ; :region "US" .`), rdfio.Turtle, rdfio.Options{}).All()
	if err != nil {
		log.Fatal(err)
	}
	return graph.FromQuads(quads)
}

func ExampleQuery() {
	query, err := syntax.ParseQuery(`PREFIX : <urn:shop:>
		SELECT ?order ?total { ?order :total ?total } ORDER BY ?total`, syntax.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for row, err := range sparql.Query(context.Background(), orders(), query, sparql.Options{}).Rows() {
		if err != nil {
			log.Fatal(err)
		}
		// A row is valid until the next: Clone a term to keep it.
		fmt.Println(row[0], row[1].Value())
	}
	// Output:
	// <urn:shop:o2> 25
	// <urn:shop:o1> 340
}

func ExamplePrepare() {
	query, err := syntax.ParseQuery(`ASK { ?order <urn:shop:total> ?total FILTER (?total > 100) }`, syntax.Options{})
	if err != nil {
		log.Fatal(err)
	}
	isLarge, data := sparql.Prepare(query, "order"), orders()
	for _, order := range []rdf.Term{rdf.IRI("urn:shop:o1"), rdf.IRI("urn:shop:o2")} {
		large, err := isLarge.Query(context.Background(), data, []rdf.Term{order}, sparql.Options{}).Boolean()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order, large)
	}
	// Output:
	// <urn:shop:o1> true
	// <urn:shop:o2> false
}

func ExampleUpdate() {
	ctx, txn := context.Background(), orders().Begin()
	update, err := syntax.ParseUpdate(`PREFIX : <urn:shop:>
		INSERT { ?order :priority true } WHERE { ?order :region "KR" }`, syntax.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := sparql.Update(ctx, txn, update, sparql.Options{}); err != nil {
		log.Fatal(err)
	}

	query, err := syntax.ParseQuery(`SELECT ?order { ?order <urn:shop:priority> true }`, syntax.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := sparql.Query(ctx, txn.Snapshot(), query, sparql.Options{}).Write(os.Stdout, "tsv"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ?order
	// <urn:shop:o1>
}
