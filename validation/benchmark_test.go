package validation

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
)

const orderShapes = `
:Order a sh:NodeShape, rdfs:Class ; sh:closed true ; sh:ignoredProperties ( rdf:type ) ; sh:property
	[ sh:path :customer ; sh:minCount 1 ; sh:maxCount 1 ; sh:class :Customer ] ,
	[ sh:path :total ; sh:minCount 1 ; sh:datatype xsd:integer ; sh:minInclusive 0 ] ,
	[ sh:path :code ; sh:maxCount 1 ; sh:pattern "^O[0-9]+$" ] .
:Customer a sh:NodeShape, rdfs:Class ; sh:property [ sh:path [ sh:inversePath :customer ] ; sh:maxCount 20 ] .
`

func order(i int) string {
	return fmt.Sprintf(":o%d a :Order ; :customer :c%d ; :total %d ; :code 'O%d' . :c%[2]d a :Customer .\n", i, i/10, i, i)
}

// BenchmarkSmallChange checks one new order. The time should depend neither on the size of the
// graph nor on the number of other shapes.
func BenchmarkSmallChange(b *testing.B) {
	for _, size := range []struct{ orders, otherShapes int }{{25_000, 0}, {250_000, 0}, {250_000, 2000}} {
		b.Run(fmt.Sprintf("orders=%d/shapes=%d", size.orders, size.otherShapes+2), func(b *testing.B) {
			var data, others strings.Builder
			for i := range size.orders {
				data.WriteString(order(i))
			}
			for i := range size.otherShapes {
				fmt.Fprintf(&others, "[] sh:targetClass :K%d ; sh:closed true ; sh:property [ sh:path :total ; sh:class :K%[1]d ] .\n", i)
			}
			v, before := validator(b, orderShapes+others.String()), shacltest.Snapshot(b, data.String())
			changes := make([]Change, 1000)
			for i := range changes {
				customer := i * 7919 % (size.orders / 10)
				changes[i] = changeOf(before, shacltest.Edit(b, before, "", fmt.Sprintf(":new a :Order ; :customer :c%d ; :total 5 ; :code 'O1' .", customer)))
			}
			must(v.Check(b.Context(), changes[0]))(b)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if delta, err := v.Check(b.Context(), changes[i%len(changes)]); err != nil || delta.Violates() || delta.FocusNodes != 2 {
					b.Fatal(delta, err)
				}
			}
		})
	}
}

func BenchmarkValidateBSBM(b *testing.B) {
	quads, prefixes := shacltest.ReadFiles(b, shareddata.Path(b, "bench/shacl/bsbm-shapes.ttl"))
	v := New(must(shapes.Compile(quads, shapes.Options{Prefixes: prefixes}))(b))
	reader := must(rdfio.Open(shareddata.Path(b, "bench/data/bsbm-1m.ttl.zst"), rdfio.Options{Reuse: true}))(b)
	defer reader.Close()
	load := graph.NewLoad(nil)
	if err := errors.Join(reader.Each(load.Add), load.Close()); err != nil {
		b.Fatal(err)
	}
	data := load.Snapshot()
	b.ReportAllocs()
	for b.Loop() {
		if r := must(v.Validate(b.Context(), data))(b); len(r.Results) != 4404 {
			b.Fatal(r.Summary())
		}
	}
}
