package reason_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
)

func ExampleReasoner_InferAll() {
	quads, err := rdfio.NewReader(strings.NewReader(`PREFIX : <urn:shop:> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
		:placedBy rdfs:subPropertyOf :involves .
		:o1 :placedBy :ana .`), rdfio.Turtle, rdfio.Options{}).All()
	if err != nil {
		log.Fatal(err)
	}
	model, err := shapes.Compile(nil, shapes.Options{RDFS: true})
	if err != nil {
		log.Fatal(err)
	}
	txn := graph.FromQuads(quads).Begin()
	if err := reason.New(model).InferAll(context.Background(), txn); err != nil {
		log.Fatal(err)
	}

	data := txn.Snapshot()
	inferred, _ := data.Lookup(rdf.IRI(reason.Graph))
	for quad := range data.Match(graph.Quad{G: inferred}) {
		fmt.Println(data.Decode(quad))
	}
	// Output:
	// <urn:shop:o1> <urn:shop:involves> <urn:shop:ana> <urn:ontic:inferred> .
}
