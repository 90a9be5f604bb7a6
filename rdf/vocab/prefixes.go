package vocab

import "github.com/onticdb/ontic/rdf"

// Prefixes returns a new table of the customary prefixes of these vocabularies.
func Prefixes() *rdf.Prefixes {
	prefixes := new(rdf.Prefixes)
	prefixes.Set("rdf", RDF)
	prefixes.Set("rdfs", RDFS)
	prefixes.Set("xsd", XSD)
	prefixes.Set("owl", OWL)
	prefixes.Set("sh", SH)
	return prefixes
}
