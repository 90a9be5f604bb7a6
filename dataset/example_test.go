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
	"github.com/onticdb/ontic/policy"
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

func ExampleDataset_As() {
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
	ctx := context.Background()

	// The policy shows every employee, and their salaries to the payroll role alone.
	pkg, err := ontology.ReadFS(fstest.MapFS{
		"model.ttl": {Data: []byte(`PREFIX : <urn:hr:> PREFIX sh: <http://www.w3.org/ns/shacl#>
			:Employee a <http://www.w3.org/2000/01/rdf-schema#Class> .
			:Shape sh:targetClass :Employee ; sh:property [ sh:path :name ], [ sh:path :salary ] .`)},
		"read.rego": {Data: []byte(`package ontic.read
			allow contains {"type": "Employee"}
			hide contains {"type": "Employee", "property": "salary"} if not "payroll" in input.actor.roles`)},
	})
	check(err)
	_, err = catalog.Apply(ctx, "staff", dataset.Apply{Package: pkg})
	check(err)
	staff, err := catalog.Get("staff")
	check(err)
	update, err := syntax.ParseUpdate(`PREFIX : <urn:hr:> INSERT DATA { :e1 a :Employee ; :name "E1" ; :salary 52000 }`, syntax.Options{})
	check(err)
	_, err = staff.Update(ctx, dataset.Write{}, update, sparql.Options{})
	check(err)

	query, err := syntax.ParseQuery(`SELECT (COUNT(*) AS ?n) { ?employee <urn:hr:salary> ?salary }`, syntax.Options{})
	check(err)
	for _, role := range []string{"payroll", "sales"} {
		reader, err := staff.As(&policy.Actor{Roles: []string{role}}).Read(ctx, dataset.At{})
		check(err)
		for row, err := range sparql.Query(ctx, reader.Snapshot(), query, sparql.Options{}).Rows() {
			check(err)
			fmt.Println("salaries for", role+":", row[0].Value())
		}
		reader.Close()
	}
	// Output:
	// salaries for payroll: 1
	// salaries for sales: 0
}
