package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "ontic")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	catalog, err := dataset.Open(dir, dataset.Config{})
	check(err)
	defer func() { check(catalog.Close()) }()
	ctx, write := context.Background(), dataset.Write{Actor: "importer"}

	// Install shapes. ontology.Read takes a package's folder instead.
	pkg, err := ontology.ReadFS(fstest.MapFS{"shapes.ttl": {Data: []byte(`
		PREFIX sh: <http://www.w3.org/ns/shacl#>
		<urn:Total> sh:targetSubjectsOf <urn:total> ; sh:path <urn:total> ; sh:minInclusive 0 .`)}})
	check(err)
	_, err = catalog.Apply(ctx, "orders", dataset.Apply{Write: write, Package: pkg})
	check(err)
	orders, err := catalog.Get("orders")
	check(err)

	// Load data.
	turtle := rdfio.NewReader(strings.NewReader(`<urn:order:1> <urn:total> 340 .`), rdfio.Turtle, rdfio.Options{})
	_, err = orders.Load(ctx, dataset.Load{Write: write, Documents: slices.Values([]dataset.Document{turtle.Each})})
	check(err)

	// A write that breaks a shape is refused.
	update, err := syntax.ParseUpdate(`INSERT DATA { <urn:order:2> <urn:total> -5 }`, syntax.Options{})
	check(err)
	_, err = orders.Update(ctx, write, update, sparql.Options{})
	if refusal, ok := errors.AsType[*dataset.ViolationError](err); ok {
		fmt.Println("refused:", refusal.Report.Results[0].Focus)
	}

	// Query a snapshot.
	query, err := syntax.ParseQuery(`SELECT ?order ?total { ?order <urn:total> ?total }`, syntax.Options{})
	check(err)
	reader, err := orders.Read(ctx, dataset.At{})
	check(err)
	defer reader.Close()
	for row, err := range sparql.Query(ctx, reader.Snapshot(), query, sparql.Options{}).Rows() {
		check(err)
		fmt.Println(row[0], row[1].Value())
	}
	// Output:
	// refused: <urn:order:2>
	// <urn:order:1> 340
}
