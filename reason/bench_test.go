package reason

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
)

func BenchmarkLUBM(b *testing.B) {
	quads, _ := shacltest.ReadFiles(b, shareddata.Path(b, "bench/data/univ-bench.owl"), shareddata.Path(b, "bench/data/lubm-10.ttl.zst"))
	data, r := graph.FromQuads(quads), New(shacltest.CompileWith(b, "", shapes.Options{OWL: true}))
	inferred := 0
	for b.Loop() {
		inferred = must(r.Closure(b.Context(), data))(b).Size() - data.Size()
	}
	b.ReportMetric(float64(inferred), "inferred")
	b.ReportMetric(float64(inferred)*float64(b.N)/b.Elapsed().Seconds(), "inferred/s")
}

const sodaHall = "https://brickschema.org/schema/1.0.2/building_example#"

// brickCampus returns Brick's reasoner, and the closure of some copies of Soda Hall.
func brickCampus(t testing.TB, buildings int) (*Reasoner, *graph.Snapshot) {
	t.Helper()
	quads, prefixes := shacltest.ReadFiles(t, shareddata.Path(t, "real/brick/shapes/Brick.ttl"))
	r := New(must(shapes.Compile(quads, shapes.Options{Prefixes: prefixes, Rules: true}))(t))
	building, _ := shacltest.ReadFiles(t, shareddata.Path(t, "real/brick/data/soda_brick.ttl"))
	for i := range buildings {
		rename := func(term rdf.Term) rdf.Term {
			if i > 0 && term.IsIRI() && strings.HasPrefix(term.Value(), sodaHall) {
				return rdf.IRI(fmt.Sprint(term.Value(), "_", i))
			}
			return term
		}
		for _, q := range building {
			quads = append(quads, rdf.Quad{S: rename(q.S), P: q.P, O: rename(q.O)})
		}
	}
	return r, must(r.Closure(t.Context(), graph.FromQuads(quads)))(t)
}

// brickChanges are pairs of what to delete and what to insert.
func brickChanges() map[string][2]string {
	const prefixes = "PREFIX brick: <https://brickschema.org/schema/Brick#> PREFIX soda: <" + sodaHall + "> "
	return map[string][2]string{
		"unrelated": {"", ":a :b :c ."},
		"sensor":    {"", prefixes + ":t a brick:Zone_Air_Temperature_Sensor ; brick:isPointOf soda:vav_C180 ."},
		"retype":    {prefixes + "soda:vav_C180 a brick:VAV .", prefixes + "soda:vav_C180 a brick:AHU ."},
		"unlink":    {prefixes + "soda:ahu_A1 brick:feeds soda:vav_C180 .", ""},
		"default":   {"", prefixes + ":s a brick:Electric_Vehicle_Charging_Station ; brick:hasPart :p . :p a brick:Electric_Vehicle_Charging_Port ."},
	}
}

func BenchmarkBrickCommit(b *testing.B) {
	for _, buildings := range []int{1, 100} {
		r, data := brickCampus(b, buildings)
		for name, change := range brickChanges() {
			b.Run(fmt.Sprint(buildings, "/", name), func(b *testing.B) {
				for b.Loop() {
					txn := shacltest.Edit(b, data, change[0], change[1])
					if err := r.Infer(b.Context(), txn, data, validation.Changed(txn.Changes())); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// Two hundred chains of a hundred edges give a million triples.
func BenchmarkTransitiveRule(b *testing.B) {
	var chains strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&chains, ":n%d_%d a :Node ; :next :n%d_%d .\n", i/100, i%100, i/100, i%100+1)
	}
	data := shacltest.Snapshot(b, chains.String())
	r := reasoner(b, `[] sh:targetClass :Node ; sh:rule [ sh:construct "CONSTRUCT { $this :next ?z } WHERE { $this :next ?y . ?y :next ?z }" ] .`, false)
	for b.Loop() {
		if inferred := must(r.Closure(b.Context(), data))(b).Size() - data.Size(); inferred != 200*99*100/2 {
			b.Fatalf("inferred %d triples", inferred)
		}
	}
}
