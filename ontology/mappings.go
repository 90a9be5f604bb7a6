package ontology

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A MappingFile is the R2RML or RML mapping of one source, in Turtle.
type MappingFile struct {
	Source, Path, Base, Text string
	// Hash is the SHA-256 of Text, in hexadecimal.
	Hash string
}

// Mappings returns the mappings of the package's sources, in order of name.
func (p *Package) Mappings() (list []MappingFile) {
	for name, text := range p.Files() {
		if source := sourceOf(name); source != "" {
			list = append(list, MappingFile{source, name, baseOf(name), text, fmt.Sprintf("%x", sha256.Sum256([]byte(text)))})
		}
	}
	return list
}

// checkIsMapping refuses shapes in the place of a mapping, as they would not be enforced.
func checkIsMapping(name, base, text string) error {
	return rdfio.NewReader(strings.NewReader(text), rdfio.Turtle, rdfio.Options{Name: name, Base: base}).Each(func(q rdf.Quad) error {
		if strings.HasPrefix(q.P.Value(), "http://www.w3.org/ns/shacl#") || strings.HasPrefix(q.P.Value(), "http://www.w3.org/2000/01/rdf-schema#sub") {
			return fault.New(fault.InvalidArguments, "%s has %v, but %s/ is for mappings: move shapes and vocabulary to another folder", name, q.P, SourcesFolder)
		}
		return nil
	})
}
