package dataset

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// people is a document of four quads a person, which conform to personShapes.
func people(count int) Document {
	return func(add func(rdf.Quad) error) error {
		const companies = 100
		class, name, employer, spouse := iri("Person"), iri("name"), iri("employer"), iri("spouse")
		for n := range count {
			person, company := iri(fmt.Sprint("person", n)), iri(fmt.Sprint("company", n%companies))
			quads := []rdf.Quad{
				{S: person, P: vocab.RDFType, O: class},
				{S: person, P: name, O: rdf.String(fmt.Sprint("Name ", n))},
				{S: person, P: employer, O: company},
				{S: person, P: spouse, O: iri(fmt.Sprint("person", n^1))},
			}
			if n < companies {
				quads = append(quads, rdf.Quad{S: company, P: vocab.RDFType, O: iri("Company")})
			}
			for _, q := range quads {
				if err := add(q); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// BenchmarkValidatedCommit times durable, validated SPARQL updates of three triples.
func BenchmarkValidatedCommit(b *testing.B) {
	for _, quads := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("quads=", quads), func(b *testing.B) {
			d := newDataset(b)
			apply(b, d, personShapes)
			_, err := d.Load(b.Context(), loadOf(people(quads/4)))
			must(b, err)
			must(b, d.replica.Shard.TrimLog(b.Context(), 0))
			var serial atomic.Int64
			for _, clients := range []int{1, 16} {
				b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) { commitConcurrently(b, d, clients, &serial) })
			}
		})
	}
}

func commitConcurrently(b *testing.B, d *Dataset, clients int, serial *atomic.Int64) {
	rafttest.CommitConcurrently(b, clients, serial, func(n int64) error {
		_, err := tryUpdate(d, fmt.Sprintf(`INSERT DATA { :new%d a :Person; :name "New %[1]d"; :employer :company7 }`, n))
		return err
	})
}

// BenchmarkLoadLUBM loads the same quads with OWL off and on.
func BenchmarkLoadLUBM(b *testing.B) {
	quads, _ := shacltest.ReadFiles(b, shareddata.Path(b, "bench/data/lubm-10.ttl.zst"))
	axioms, err := os.ReadFile(shareddata.Path(b, "bench/data/univ-bench.owl"))
	must(b, err)
	document := func(add func(rdf.Quad) error) error {
		for _, q := range quads {
			if err := add(q); err != nil {
				return err
			}
		}
		return nil
	}
	for _, settings := range []string{"owl: false", "owl: true"} {
		pkg, err := ontology.ReadFS(fstest.MapFS{ontology.ManifestFile: {Data: []byte(settings)}, "axioms.owl": {Data: axioms}})
		must(b, err)
		b.Run(settings, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				d := newDataset(b)
				_, err := d.Apply(b.Context(), Apply{Write: tester, Package: pkg})
				must(b, err)
				b.StartTimer()
				_, err = d.Load(b.Context(), loadOf(document))
				must(b, err)
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	d := newDataset(b)
	b.ReportAllocs()
	for b.Loop() {
		r, err := d.Read(b.Context(), At{})
		must(b, err)
		r.Close()
	}
}

// BenchmarkReservations evaluates a write and a reservation that touch none of those that stand.
func BenchmarkReservations(b *testing.B) {
	for _, settings := range []string{"", "rdfs: true"} {
		d := newDataset(b)
		_, err := d.Apply(b.Context(), Apply{Write: tester, Package: pack(b, settings, boxShapes+":colour rdfs:domain :Item .")})
		must(b, err)
		var data strings.Builder
		for n := range 10_001 {
			fmt.Fprintf(&data, ":item%d a :Item . :colour%[1]d a :Colour . ", n)
		}
		update(b, d, "INSERT DATA {"+data.String()+"}")
		held := 0
		for _, standing := range []int{0, 1, 10_000} {
			for ; held < standing; held++ {
				must(b, d.Control(b.Context(), "", paint("reserve", held).make))
			}
			for _, kind := range []string{"write", "reserve"} {
				b.Run(fmt.Sprintf("%s/%d/%s", settings, standing, kind), func(b *testing.B) {
					for b.Loop() {
						must(b, d.Inspect(b.Context(), paint(kind, 10_000).make))
					}
				})
			}
		}
	}
}
