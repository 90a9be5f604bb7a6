package rdfio_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const orderTurtle = `@prefix c: <https://example.org/ns#> .
c:order1 a c:Order ;
    c:total 340.00 .`

func ExampleReader_Each() {
	reader := rdfio.NewReader(strings.NewReader(orderTurtle), rdfio.Turtle, rdfio.Options{})
	err := reader.Each(func(q rdf.Quad) error {
		fmt.Println(reader.Line(), q.P.Value(), q.O.Value())
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 http://www.w3.org/1999/02/22-rdf-syntax-ns#type https://example.org/ns#Order
	// 3 https://example.org/ns#total 340.00
}

// A writer's Write is a visitor, so a document is converted without being held in memory.
func ExampleWriter() {
	reader := rdfio.NewReader(strings.NewReader(orderTurtle), rdfio.Turtle, rdfio.Options{Reuse: true})
	writer := rdfio.NewWriter(os.Stdout, rdfio.NTriples, nil)
	if err := reader.Each(writer.Write); err != nil {
		log.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <https://example.org/ns#order1> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <https://example.org/ns#Order> .
	// <https://example.org/ns#order1> <https://example.org/ns#total> "340.00"^^<http://www.w3.org/2001/XMLSchema#decimal> .
}

// An error in the input says where it is.
func ExampleReader_All() {
	const broken = "<urn:a> <urn:p> 1 .\n<urn:a> <urn:p> ."
	_, err := rdfio.NewReader(strings.NewReader(broken), rdfio.Turtle, rdfio.Options{Name: "a.ttl"}).All()
	if syntax, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		fmt.Println(syntax.File, syntax.Line, syntax.Column)
	}
	// Output: a.ttl 2 17
}
