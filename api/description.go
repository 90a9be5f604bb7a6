package api

import (
	"net/http"
	"strconv"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	sdNamespace      = "http://www.w3.org/ns/sparql-service-description#"
	voidNamespace    = "http://rdfs.org/ns/void#"
	formatsNamespace = "http://www.w3.org/ns/formats/"

	// maxDescribedGraphs keeps the description small where a dataset has a graph per record.
	maxDescribedGraphs = 1000
	// maxCountedUnion bounds the quads of named graphs that may have to be read to count a union.
	maxCountedUnion = 1 << 20
)

func sd(name string) rdf.Term { return rdf.IRI(sdNamespace + name) }

// describeService answers with a SPARQL 1.1 Service Description.
func describeService(c *call) error {
	chosen, err := c.negotiate(graphOffers)
	if err != nil {
		return err
	}
	reader, err := openReader(c)
	if err != nil {
		return err
	}
	defer reader.Close()
	var d description
	endpoint := rdf.IRI(c.datasetURL("/sparql"))
	d.service(endpoint, reader.Options())
	d.dataset(endpoint, rdf.IRI(c.datasetURL("")), reader)

	var prefixes rdf.Prefixes
	prefixes.Set("sd", sdNamespace)
	prefixes.Set("void", voidNamespace)
	prefixes.Set("formats", formatsNamespace)
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return rdfio.WriteAll(w, rdfio.Format(chosen.format), d, &prefixes)
	})
}

type description []rdf.Quad

func (d *description) add(s, p, o rdf.Term) { *d = append(*d, rdf.Quad{S: s, P: p, O: o}) }

func (d *description) service(endpoint rdf.Term, options wire.DatasetOptions) {
	d.add(endpoint, vocab.RDFType, sd("Service"))
	d.add(endpoint, sd("endpoint"), endpoint)
	for _, language := range []string{"SPARQL10Query", "SPARQL11Query", "SPARQL11Update"} {
		d.add(endpoint, sd("supportedLanguage"), sd(language))
	}
	d.add(endpoint, sd("feature"), sd("BasicFederatedQuery"))
	if options.UnionDefaultGraph {
		d.add(endpoint, sd("feature"), sd("UnionDefaultGraph"))
	}
	for _, format := range []string{"JSON", "XML", "CSV", "TSV"} {
		d.add(endpoint, sd("resultFormat"), rdf.IRI(formatsNamespace+"SPARQL_Results_"+format))
	}
	for _, format := range []string{"Turtle", "TriG", "N-Triples", "N-Quads", "RDF_XML", "JSON-LD"} {
		d.add(endpoint, sd("resultFormat"), rdf.IRI(formatsNamespace+format))
		d.add(endpoint, sd("inputFormat"), rdf.IRI(formatsNamespace+format))
	}
}

func (d *description) dataset(endpoint, name rdf.Term, reader service.Reader) {
	snapshot := reader.Snapshot()
	d.add(endpoint, sd("defaultDataset"), name)
	d.add(name, vocab.RDFType, sd("Dataset"))
	d.add(name, vocab.RDFType, rdf.IRI(voidNamespace+"Dataset"))
	d.add(name, rdf.IRI(voidNamespace+"sparqlEndpoint"), endpoint)
	d.count(name, snapshot.Len())

	defaultGraph := rdf.Blank("default")
	d.add(name, sd("defaultGraph"), defaultGraph)
	d.add(defaultGraph, vocab.RDFType, sd("Graph"))
	if !reader.Options().UnionDefaultGraph || snapshot.Count(graph.Quad{G: graph.AnyNamedGraph}) <= maxCountedUnion {
		d.count(defaultGraph, snapshot.CountRows(graph.Quad{G: snapshot.QueryGraph()}))
	}
	described := 0
	for id := range snapshot.Graphs() {
		graphName := snapshot.Term(id)
		if !graphName.IsIRI() {
			continue
		}
		if described++; described > maxDescribedGraphs {
			return
		}
		named, content := rdf.Blank("named"+strconv.Itoa(described)), rdf.Blank("graph"+strconv.Itoa(described))
		d.add(name, sd("namedGraph"), named)
		d.add(named, vocab.RDFType, sd("NamedGraph"))
		d.add(named, sd("name"), graphName)
		d.add(named, sd("graph"), content)
		d.add(content, vocab.RDFType, sd("Graph"))
		d.count(content, snapshot.Count(graph.Quad{G: id}))
	}
}

func (d *description) count(subject rdf.Term, triples int) {
	d.add(subject, rdf.IRI(voidNamespace+"triples"), rdf.Typed(strconv.Itoa(triples), vocab.XSDInteger))
}
