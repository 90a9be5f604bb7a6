package validation_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
)

func turtle(text string) []rdf.Quad {
	const prefixes = "PREFIX : <urn:shop:> PREFIX sh: <http://www.w3.org/ns/shacl#> "
	quads, err := rdfio.NewReader(strings.NewReader(prefixes+text), rdfio.Turtle, rdfio.Options{}).All()
	if err != nil {
		log.Fatal(err)
	}
	return quads
}

const orderShape = `:OrderShape sh:targetClass :Order ;
	sh:property [ sh:path :total ; sh:minCount 1 ; sh:maxCount 1 ] .`

func ExampleValidator_Validate() {
	model, err := shapes.Compile(turtle(orderShape), shapes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	data := graph.FromQuads(turtle(`:o1 a :Order ; :total 340 . :o2 a :Order .`))

	report, err := validation.New(model).Validate(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("conforms:", report.Conforms)
	for _, result := range report.Results {
		fmt.Println(result.Focus, result.Path, result.Message)
	}
	// Output:
	// conforms: false
	// <urn:shop:o2> <urn:shop:total> must have at least 1 value, and has 0
}

// Check looks only at the nodes that a change can affect, so the old violation of :o2 is not reported.
func ExampleValidator_Check() {
	model, err := shapes.Compile(turtle(orderShape), shapes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	before := graph.FromQuads(turtle(`:o1 a :Order ; :total 340 . :o2 a :Order .`))
	txn := before.Begin()
	for _, quad := range turtle(`:o3 a :Order ; :total 5, 7 .`) {
		txn.InsertTerms(quad)
	}

	change := validation.Change{Before: before, After: txn.Snapshot(), Quads: validation.Changed(txn.Changes())}
	delta, err := validation.New(model).Check(context.Background(), change)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("nodes checked:", delta.FocusNodes)
	for _, result := range delta.Added {
		fmt.Println(result.Focus, result.Path, result.Message)
	}
	// Output:
	// nodes checked: 1
	// <urn:shop:o3> <urn:shop:total> must have at most 1 value, and has 2
}
