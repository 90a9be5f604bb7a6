package outline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
)

const plant = `PREFIX : <urn:plant:> PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:Pump rdfs:subClassOf :Machine . :Site <http://www.w3.org/2002/07/owl#equivalentClass> :Works . :Works a rdfs:Class .
:MachineShape sh:targetClass :Machine ; sh:property [ sh:path :site ; sh:class :Site ; sh:maxCount 1 ] .
:PumpShape sh:targetClass :Pump ;
	sh:property [ sh:path :feeds ; sh:class :Pump ] , [ sh:path :size ; sh:in (1 2 3 4 5 6 7 8 9 10 11 12 13) ] ;
	sh:or ( _:loop :MachineShape ) .
_:loop sh:path :feeds ; sh:node _:loop .
:p1 a :Pump . :p2 a :Pump . :m a :Machine .`

func compile(t *testing.T) outline.Ontology {
	var quads []rdf.Quad
	prefixes := new(rdf.Prefixes)
	prefixes.Set("", "urn:plant:")
	err := rdfio.NewReader(strings.NewReader(plant), rdfio.Turtle, rdfio.Options{}).Each(func(q rdf.Quad) error {
		quads = append(quads, q.Clone())
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: prefixes})
	if err != nil {
		t.Fatal(err)
	}
	return outline.Ontology{View: objects.View{Schema: objects.NewSchema(model, quads), Data: graph.FromQuads(quads)}, Model: model}
}

func TestAnInheritedLinkIsListedOnce(t *testing.T) {
	const want = "[{Machine urn:plant:Machine [] [] [{site Site}] 1} {Pump urn:plant:Pump [Machine] [] [{feeds Pump}] 2} " +
		"{Site urn:plant:Site [] [Works] [] 0} {Works urn:plant:Works [] [Site] [] 0}]"
	if got := fmt.Sprint(compile(t).Overview().Types); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConstraintsAreInheritedAndBounded(t *testing.T) {
	detail, err := compile(t).Detail("Pump")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, shape := range detail.Shapes {
		for _, c := range shape.Constraints {
			got = append(got, strings.Join([]string{shape.Type, shape.Path, c.Name, c.Value}, " "))
		}
	}
	slices.Sort(got)
	want := []string{
		"Machine :site sh:class :Site",
		"Machine :site sh:maxCount 1",
		"Pump  sh:or (" + strings.Repeat("[sh:path :feeds; sh:node ", 3) + "[…]]]] :MachineShape)",
		"Pump :feeds sh:class :Pump",
		"Pump :size sh:in (1 2 3 4 5 6 7 8 9 10 11 12 …)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
