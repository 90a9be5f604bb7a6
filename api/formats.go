package api

import (
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// What each kind of answer can be sent as, the default first.
var (
	jsonOffer   = newOffer("json", "application/json")
	textOffer   = newOffer("text", "text/plain")
	patchOffer  = newOffer("patch", wire.PatchType, "text/rdf-patch")
	eventsOffer = newOffer("events", "text/event-stream")

	solutionOffers = []offer{
		newOffer("json", "application/sparql-results+json", "application/json"),
		newOffer("xml", "application/sparql-results+xml", "application/xml", "text/xml"),
		newOffer("tsv", "text/tab-separated-values"),
		newOffer("csv", "text/csv"),
		newOffer("table", "text/plain"),
	}
	graphOffers  = rdfOffers(rdfio.Turtle, rdfio.NTriples, rdfio.RDFXML, rdfio.JSONLD, rdfio.NQuads, rdfio.TriG)
	quadOffers   = rdfOffers(rdfio.TriG, rdfio.NQuads, rdfio.JSONLD)
	planOffers   = []offer{jsonOffer, textOffer}
	diffOffers   = []offer{jsonOffer, patchOffer}
	feedOffers   = []offer{jsonOffer, patchOffer, eventsOffer}
	reportOffers = []offer{
		jsonOffer,
		newOffer("turtle", "text/turtle"),
		textOffer,
		newOffer("sarif", "application/sarif+json"),
		newOffer("junit", "application/junit+xml", "application/xml"),
	}
)

func rdfOffers(formats ...rdfio.Format) []offer {
	offers := make([]offer, len(formats))
	for i, format := range formats {
		offers[i] = newOffer(string(format), format.MediaType(), format.MediaTypes()[1:]...)
	}
	return offers
}

// rdfUploads are the media types in which RDF can be sent.
func rdfUploads() []string {
	types := []string{multipartType}
	for _, o := range graphOffers {
		types = append(types, o.mediaType)
	}
	return types
}
