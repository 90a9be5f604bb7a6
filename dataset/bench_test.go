package dataset

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/internal/rafttest"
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

func BenchmarkRead(b *testing.B) {
	d := newDataset(b)
	b.ReportAllocs()
	for b.Loop() {
		r, err := d.Read(b.Context(), At{})
		must(b, err)
		r.Close()
	}
}
