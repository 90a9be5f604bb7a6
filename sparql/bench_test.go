package sparql_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// socialNetwork generates about 900,000 triples about 100,000 people.
func socialNetwork() *graph.Snapshot { return graph.FromQuads(socialQuads()) }

func socialQuads() []rdf.Quad {
	const size = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	person := func(i int) rdf.Term { return iri("person" + strconv.Itoa(i%size)) }
	var quads []rdf.Quad
	for i := range size {
		add := func(predicate, object rdf.Term) {
			quads = append(quads, rdf.Quad{S: person(i), P: predicate, O: object})
		}
		add(vocab.RDFType, iri("Person"))
		add(iri("name"), rdf.String(fmt.Sprintf("Name %x", random.Uint32())))
		add(iri("age"), rdf.Typed(strconv.Itoa(random.IntN(90)), vocab.XSDInteger))
		add(iri("city"), iri("city"+strconv.Itoa(random.IntN(500))))
		add(iri("manager"), person(i/10))
		if i%3 == 0 {
			add(iri("email"), rdf.String(fmt.Sprintf("p%d@example.org", i)))
		}
		for range 4 {
			add(iri("knows"), person(i+size-20+random.IntN(40)))
		}
	}
	return quads
}

// BenchmarkQuery times parsing, planning, running and writing.
func BenchmarkQuery(b *testing.B) { benchmarkQueries(b, socialNetwork(), sparql.Options{}) }

// BenchmarkDefaultGraph compares the readings of the default graph on data that has an ontology, and
// that lies in the unnamed graph or in a named one.
func BenchmarkDefaultGraph(b *testing.B) {
	withOntology := func(quads []rdf.Quad) *graph.Snapshot {
		txn := graph.FromQuads(quads).Begin()
		for i, name := range []string{"Person", "name", "age", "city", "manager", "email", "knows"} {
			shape := iri("shape" + strconv.Itoa(i))
			txn.InsertTerms(rdf.Quad{S: shape, P: vocab.RDFType, O: iri("Shape"), G: iri("ontology")})
			txn.InsertTerms(rdf.Quad{S: shape, P: iri("path"), O: iri(name), G: iri("ontology")})
			txn.InsertTerms(rdf.Quad{S: iri(name), P: vocab.RDFSLabel, O: rdf.String(name), G: iri("ontology")})
		}
		return txn.Snapshot()
	}
	run := func(name string, data *graph.Snapshot, options sparql.Options) {
		b.Run(name, func(b *testing.B) {
			benchmarkQueries(b, data, options)
			b.Run("rename", func(b *testing.B) {
				for b.Loop() {
					if _, err := applyUpdate(b, data, `DELETE { ?p :email ?e } INSERT { ?p :mail ?e } WHERE { ?p :email ?e }`, options); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
	quads := socialQuads()
	data := withOntology(quads)
	run("strict", data, sparql.Options{})
	run("union", data, sparql.Options{UnionDefaultGraph: true})
	for i := range quads {
		quads[i].G = iri("people")
	}
	run("named", withOntology(quads), sparql.Options{UnionDefaultGraph: true})
}

func benchmarkQueries(b *testing.B, data *graph.Snapshot, options sparql.Options) {
	b.Helper()
	for _, c := range [][2]string{
		{"point", `SELECT * { :person77 ?p ?o }`},
		{"count", `SELECT (COUNT(*) AS ?n) { ?s ?p ?o }`},
		{"tally", `SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p`},
		{"range", `SELECT ?p { ?p :age ?a FILTER(?a > 88) }`},
		{"star", `SELECT * { ?p :city :city7 ; :age ?a ; :name ?n FILTER(?a > 80) OPTIONAL { ?p :email ?e } } ORDER BY ?n LIMIT 10`},
		{"limit", `SELECT * { ?p :knows ?q . ?q :name ?n } LIMIT 10`},
		{"group", `SELECT ?c (AVG(?a) AS ?mean) { ?p :city ?c ; :knows/:age ?a } GROUP BY ?c`},
		{"triangles", `SELECT (COUNT(*) AS ?n) { ?a :knows ?b . ?b :knows ?c . ?c :knows ?a }`},
		{"optionals", `SELECT (COUNT(?f) AS ?n) { ?p a :Person OPTIONAL { ?p :email ?e } OPTIONAL { ?p :manager ?m OPTIONAL { ?m :email ?f } } }`},
		{"minus", `SELECT (COUNT(*) AS ?n) { ?p a :Person MINUS { ?p :knows/:email ?e } }`},
		{"path", `SELECT (COUNT(*) AS ?n) { ?p :manager+ :person1 }`},
		{"all paths", `SELECT (COUNT(*) AS ?n) { ?p :manager+ ?q }`},
		{"regex", `SELECT ?p { ?p :name ?n FILTER REGEX(?n, "ab.*cd") }`},
		{"distinct", `SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?a ?c { ?a :knows/:knows ?c } }`},
		{"sort", `SELECT ?p ?n { ?p :name ?n } ORDER BY ?n`},
		{"export", `CONSTRUCT WHERE { ?s ?p ?o }`},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				query, format := parse(b, c[1]), "json"
				if query.Form == algebra.Construct {
					format = "ntriples"
				}
				if err := sparql.Query(b.Context(), data, query, options).Write(io.Discard, format); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkPrepared(b *testing.B) {
	data := socialNetwork()
	prepared := sparql.Prepare(parse(b, `SELECT $this ?m { $this :age ?a ; :manager ?m . ?m :age ?b FILTER(?a > ?b + 80) }`), "this")
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		rowsOf(b, prepared.Query(b.Context(), data, []rdf.Term{iri("person" + strconv.Itoa(i%100_000))}, sparql.Options{}))
	}
}

func BenchmarkInsertData(b *testing.B) {
	data := socialNetwork()
	request, err := syntax.ParseUpdate(prologue+`INSERT DATA { :new a :Person ; :name "New" ; :age 5 ; :knows :person1 }`, syntax.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := sparql.Update(b.Context(), data.Begin(), request, sparql.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
